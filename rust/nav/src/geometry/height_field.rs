//! A height map as a solid: everything below its triangles.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3, IVec2, UVec2, Vec3Swizzles};

use super::Bounds;

/// Two height fields share a lattice if their samples are within this share of a quad of each other.
const LATTICE_TOLERANCE: f64 = 0.01;
/// A hole is bottomless, but bounds must be finite to be transformed.
const HOLE_BOTTOM: f64 = -1e7;

#[derive(Clone)]
struct Row {
    /// A height that is not finite makes a hole of the triangles around it.
    heights: Vec<f32>,
    /// The missing quads between this row and the next, in rising order.
    holes: Vec<i32>,
}

impl Row {
    /// Returns the indices of the holes from `first` up to, but without, `end`.
    fn holes_between(&self, first: i32, end: i32) -> std::ops::Range<usize> {
        self.holes.partition_point(|&x| x < first)..self.holes.partition_point(|&x| x < end)
    }
}

#[derive(Clone)]
pub struct HeightField {
    /// Maps sample space, in which samples are one unit apart and the first is at the origin, to frame
    /// space.
    transform: DAffine3,
    inverse: DAffine3,
    size: IVec2,
    /// A clone shares the rows, so a change under a running query copies only those that it touches.
    rows: Vec<Arc<Row>>,
}

impl HeightField {
    /// Returns `None` if the height field has no area.
    pub fn new(centred: DAffine3, width: usize, heights: &[f32], holes: &[UVec2]) -> Option<Self> {
        let size = IVec2::new(width as i32, heights.len().checked_div(width)? as i32);
        let half = (size - 1).as_dvec2() / 2.0;
        let transform = centred * DAffine3::from_translation(DVec3::new(-half.x, 0.0, -half.y));
        let inverse = transform.inverse();
        let mut rows: Vec<_> =
            heights.chunks_exact(width).map(|row| Row { heights: row.into(), holes: Vec::new() }).collect();
        for hole in holes.iter().filter(|hole| hole.as_i64vec2().cmplt((size - 1).into()).all()) {
            rows[hole.y as usize].holes.push(hole.x as i32);
        }
        rows.iter_mut().for_each(|row| row.holes.sort_unstable());
        let rows = rows.into_iter().map(Arc::new).collect();
        (size.min_element() > 1 && inverse.is_finite()).then_some(Self { transform, inverse, size, rows })
    }

    /// Returns the sample at which another height field begins, or `None` if it has another lattice.
    pub fn position_of(&self, other: &Self) -> Option<IVec2> {
        let between = self.inverse * other.transform;
        let first = between.translation.round().with_y(0.0);
        let is_aligned = between.matrix3.abs_diff_eq(DMat3::IDENTITY, 1e-6)
            && between.translation.abs_diff_eq(first, LATTICE_TOLERANCE);
        is_aligned.then(|| first.xz().as_ivec2())
    }

    /// Takes the heights and holes of a field that begins at the sample `start`. Returns a box in frame space
    /// around all that this makes solid or empty.
    pub fn overwrite(&mut self, start: IVec2, other: &Self) -> Option<Bounds> {
        let first = start.max(IVec2::ZERO);
        let last = start.saturating_add(other.size - 1).min(self.size - 1);
        if first.cmpgt(last).any() {
            return None;
        }
        let mut changed = Bounds::NOTHING;
        let mut note = |x: i32, height: f32, z: i32| {
            let height = if height.is_finite() { height.into() } else { HOLE_BOTTOM };
            changed = changed.merged(Bounds::around(&[DVec3::new(x.into(), height, z.into())]));
        };
        for z in first.y..=last.y {
            let row = &mut self.rows[z as usize];
            let source = &other.rows[(z - start.y) as usize];
            for x in first.x..=last.x {
                let height = source.heights[(x - start.x) as usize];
                if row.heights[x as usize].to_bits() != height.to_bits() {
                    note(x, std::mem::replace(&mut Arc::make_mut(row).heights[x as usize], height), z);
                    note(x, height, z);
                }
            }
            let old = row.holes_between(first.x, last.x);
            let new = &source.holes[source.holes_between(first.x - start.x, last.x - start.x)];
            let new: Vec<i32> = new.iter().map(|x| x + start.x).collect();
            if z < last.y && row.holes[old.clone()] != new {
                let before: Vec<i32> = Arc::make_mut(row).holes.splice(old, new.iter().copied()).collect();
                for (these, those) in [(&before, &new), (&new, &before)] {
                    let differing = these.iter().filter(|x| those.binary_search(x).is_err());
                    differing.for_each(|&x| note(x, f32::NAN, z));
                }
            }
        }
        changed.low.is_finite().then(|| self.around_samples(changed).transformed(&self.transform))
    }

    /// Grows a box around some samples to enclose every triangle that has one of them.
    fn around_samples(&self, samples: Bounds) -> Bounds {
        let quads = Bounds { low: samples.low - DVec3::new(1.0, 0.0, 1.0), ..samples };
        let heights = self.heights_under(quads).filter(|height| height.is_finite());
        let all = heights.fold(quads, |all, y| all.merged(Bounds::around(&[samples.low.with_y(y)])));
        Bounds { high: all.high + DVec3::new(1.0, 0.0, 1.0), ..all }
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
                .map(move |z| &self.rows[z as usize].heights[first.x as usize..=last.x as usize])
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
            && !self.has_hole_under(local)
    }

    /// Whether `normal · point` is less than `level` for all of the ground under `bounds`.
    pub fn is_below_plane(&self, bounds: Bounds, normal: DVec3, level: f64) -> bool {
        let Some((first, last)) = self.samples_under(bounds.transformed(&self.inverse)) else { return true };
        let level = level - normal.dot(self.transform.translation);
        let normal = self.transform.matrix3.transpose() * normal;
        let is_below = |x: i32, z: i32| {
            normal.dot(DVec3::new(x.into(), self.rows[z as usize].heights[x as usize].into(), z.into()))
                < level
        };
        normal.y >= 0.0 && (first.y..=last.y).all(|z| (first.x..=last.x).all(|x| is_below(x, z)))
    }

    fn has_hole_under(&self, local: Bounds) -> bool {
        self.samples_under(local).is_some_and(|(first, last)| {
            (first.y..last.y).any(|z| !self.rows[z as usize].holes_between(first.x, last.x).is_empty())
        })
    }

    /// Visits the triangles that may reach into `bounds`, each extruded downward to the bottom of those
    /// bounds.
    pub fn for_each_prism(&self, bounds: Bounds, mut visit: impl FnMut([DVec3; 6])) {
        let local = bounds.transformed(&self.inverse);
        let Some((first, last)) = self.samples_under(local) else { return };
        let sample = |x: i32, z: i32| {
            DVec3::new(f64::from(x), f64::from(self.rows[z as usize].heights[x as usize]), f64::from(z))
        };
        for (x, z) in (first.y..last.y).flat_map(|z| (first.x..last.x).map(move |x| (x, z))) {
            if self.rows[z as usize].holes.binary_search(&x).is_ok() {
                continue;
            }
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
