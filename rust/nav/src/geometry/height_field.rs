//! A height map as a solid: everything below its triangles.

use glam::{DAffine3, DVec2, DVec3, IVec2, Vec3Swizzles};

use super::Bounds;

pub struct HeightField {
    /// Maps sample space, in which samples are one unit apart and the first is at the origin, to frame
    /// space.
    transform: DAffine3,
    inverse: DAffine3,
    size: IVec2,
    /// A height that is not finite makes a hole.
    heights: Vec<f32>,
}

impl HeightField {
    /// Returns `None` if the height field has no area.
    pub fn new(centred: DAffine3, width: usize, heights: Vec<f32>) -> Option<Self> {
        let size = IVec2::new(width as i32, heights.len().checked_div(width)? as i32);
        let half = (size - 1).as_dvec2() / 2.0;
        let transform = centred * DAffine3::from_translation(DVec3::new(-half.x, 0.0, -half.y));
        let inverse = transform.inverse();
        (size.min_element() > 1 && inverse.is_finite()).then_some(Self { transform, inverse, size, heights })
    }

    /// Returns the first and last sample of the quads under a box in sample space.
    fn samples_under(&self, local: Bounds) -> Option<(IVec2, IVec2)> {
        let first = local.low.xz().floor().max(DVec2::ZERO).as_ivec2();
        let last = (local.high.xz().floor() + 1.0).as_ivec2().min(self.size - 1);
        first.cmplt(last).all().then_some((first, last))
    }

    fn heights_under(&self, local: Bounds) -> impl Iterator<Item = f64> {
        let rows = self.samples_under(local).into_iter().flat_map(move |(first, last)| {
            (first.y..=last.y)
                .map(move |z| &self.heights[(z * self.size.x) as usize..][first.x as usize..=last.x as usize])
        });
        rows.flatten().map(|&height| f64::from(height))
    }

    /// This test is conservative: it may also be true for a box just above the surface.
    pub fn may_touch(&self, bounds: Bounds) -> bool {
        let local = bounds.transformed(&self.inverse);
        self.heights_under(local).any(|height| height >= local.low.y)
    }

    /// This test is conservative: it may be false for a box just below the surface.
    pub fn surely_contains(&self, bounds: Bounds) -> bool {
        let local = bounds.transformed(&self.inverse);
        local.low.xz().cmpge(DVec2::ZERO).all()
            && local.high.xz().cmplt((self.size - 1).as_dvec2()).all()
            && self.heights_under(local).all(|height| height >= local.high.y && height.is_finite())
    }

    /// Visits the triangles that may reach into `bounds`, each extruded downward to the bottom of those
    /// bounds.
    pub fn for_each_prism(&self, bounds: Bounds, mut visit: impl FnMut([DVec3; 6])) {
        let local = bounds.transformed(&self.inverse);
        let Some((first, last)) = self.samples_under(local) else { return };
        let sample = |x: i32, z: i32| {
            DVec3::new(f64::from(x), f64::from(self.heights[(z * self.size.x + x) as usize]), f64::from(z))
        };
        for (x, z) in (first.y..last.y).flat_map(|z| (first.x..last.x).map(move |x| (x, z))) {
            for corner in [sample(x, z), sample(x + 1, z + 1)] {
                let top = [corner, sample(x + 1, z), sample(x, z + 1)];
                if top.iter().all(|point| point.is_finite()) && top.iter().any(|point| point.y >= local.low.y)
                {
                    let floor = top.iter().fold(local.low.y, |floor, point| floor.min(point.y));
                    let corner =
                        |index: usize| if index < 3 { top[index] } else { top[index - 3].with_y(floor) };
                    visit(std::array::from_fn(|index| self.transform.transform_point3(corner(index))));
                }
            }
        }
    }
}
