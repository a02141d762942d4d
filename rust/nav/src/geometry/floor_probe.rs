//! Finds the floors that a vertical line meets on its way down.

use glam::{DVec3, Vec3Swizzles};

use super::{Bounds, ColliderPart, Convex, separation};

/// A point within this many metres of a surface counts as touching it.
const CONTACT: f64 = 1e-5;

#[derive(Clone, Copy)]
pub struct FloorHit {
    pub height: f64,
    /// The normal always points upward.
    pub normal: DVec3,
}

impl ColliderPart<'_> {
    /// Appends each point where the line from `top` down to the height `bottom` lands on this part.
    pub fn add_floors(self, top: DVec3, bottom: f64, floors: &mut Vec<FloorHit>) {
        let line = Bounds { low: top.with_y(bottom), high: top };
        let mut add = |floor: Option<FloorHit>| {
            floors.extend(floor.filter(|floor| (bottom..=top.y).contains(&floor.height)))
        };
        match self {
            Self::Convex((solid, bounds)) if bounds.overlaps(line) => {
                add(land_on_convex(solid, top.with_y(bounds.high.y + 1.0)))
            }
            Self::Convex(_) => {}
            Self::Triangle { corners: &[a, b, c], filled } => {
                let is_underside = filled && (b - a).cross(c - a).y > 0.0;
                add(land_on_triangle([a, b, c], top).filter(|_| !is_underside));
            }
            Self::HalfSpace(plane) => add(land_on_plane(plane.point, plane.normal, top)),
            Self::HeightField(ground) => {
                ground.for_each_prism(line, |[a, b, c, ..]| add(land_on_triangle([a, b, c], top)))
            }
        }
    }

    /// Returns the height of the highest of those points. It skips a solid's normal, which takes most of the time.
    pub fn highest_floor(self, top: DVec3, bottom: f64) -> Option<f64> {
        if let Self::Convex((solid, bounds)) = self {
            let height = lower_onto_convex(solid, top.with_y(bounds.high.y + 1.0))?;
            return (bottom..=top.y).contains(&height).then_some(height);
        }
        let mut floors = Vec::new();
        self.add_floors(top, bottom, &mut floors);
        floors.iter().map(|floor| floor.height).reduce(f64::max)
    }
}

fn land_on_plane(point: DVec3, normal: DVec3, above: DVec3) -> Option<FloorHit> {
    (normal.y > 1e-9)
        .then(|| FloorHit { height: point.y - normal.xz().dot((above - point).xz()) / normal.y, normal })
}

fn land_on_triangle([a, b, c]: [DVec3; 3], above: DVec3) -> Option<FloorHit> {
    let sides = [(a, b), (b, c), (c, a)].map(|(from, to)| (to - from).xz().perp_dot((above - from).xz()));
    let is_over = sides.iter().all(|&side| side >= 0.0) || sides.iter().all(|&side| side <= 0.0);
    let normal = is_over.then(|| (b - a).cross(c - a).try_normalize())??;
    land_on_plane(a, normal * normal.y.signum(), above)
}

/// Lowers the point from one separating plane to the next, until it touches the solid.
fn lower_onto_convex(solid: &impl Convex, mut point: DVec3) -> Option<f64> {
    let mut floor = None;
    for _ in 0..64 {
        let Some(normal) = separation(solid, &[point], CONTACT) else { break };
        point.y = floor.insert(land_on_plane(solid.support(normal), normal, point)?).height;
    }
    floor.map(|floor| floor.height)
}

fn land_on_convex(solid: &impl Convex, above: DVec3) -> Option<FloorHit> {
    let height = lower_onto_convex(solid, above)?;
    // The last plane may only have grazed it, so the normal is taken from just above.
    let probe = [above.with_y(height + 0.01)];
    let nearest = (0..24).map_while(|step| separation(solid, &probe, 0.01 * f64::from(step) / 24.0)).last();
    Some(FloorHit { height, normal: nearest.filter(|normal| normal.y > 0.0)? })
}
