//! From colliders to solid cells. A cell is solid when any of it is nearer to a collider than the
//! agent's radius. The work follows the colliders' surfaces: cubes that are wholly inside or
//! outside are settled without looking at their cells.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::{DVec3, IVec3};
use karst_base::{Cancelled, Progress, SettingError, in_pool};
use rayon::prelude::*;

use crate::GridFrame;
use crate::geometry::{
    Bounds, ColliderPart, ColliderScene, Convex, HeightField, nudged, separation, winding_change,
};
use crate::octree::{Brick, Cube, EMPTY_BRICK, FULL_BRICK, Subtree, cells_between};

/// Surfaces may pass through at most this many bricks, which take 128 MB.
pub(crate) const MAX_BRICKS: usize = 1 << 21;
/// Cubes up to this level are too little work to share between threads.
const SERIAL_LEVEL: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BakeError {
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("colliders cross more than {MAX_BRICKS} blocks of 8x8x8 cells; raise cell_size or shrink size")]
    TooDetailed,
}

/// Bakes one cube, and counts a unit of progress for each of its cells.
pub(crate) fn voxelise(
    scene: &ColliderScene,
    frame: &GridFrame,
    radius: f64,
    cube: Cube,
    progress: &Progress,
) -> Result<Subtree, BakeError> {
    let slack = frame.cell.min_element() * 2e-4;
    let voxeliser = Voxeliser { frame, progress, slack, reach: radius + slack };
    let collider_parts = scene.parts_near(voxeliser.bounds(cube).grown(voxeliser.thin_reach() + 2.0 * slack));
    let work = || {
        let blocks = ((frame.size() - cube.corner).clamp(IVec3::ZERO, IVec3::splat(cube.side())) + 7) / 8;
        if blocks.as_usizevec3().element_product() > MAX_BRICKS {
            voxeliser.count_bricks(cube, &collider_parts, &AtomicUsize::new(0))?;
        }
        voxeliser.cube(cube, &collider_parts, scene.winding(voxeliser.probe(cube.corner)))
    };
    if cube.level > SERIAL_LEVEL { in_pool(work) } else { work() }
}

struct Voxeliser<'a> {
    frame: &'a GridFrame,
    progress: &'a Progress,
    /// Cells are tested this much smaller, twice over, so that a collider which ends exactly on
    /// the side of one does not take it by a rounding error.
    slack: f64,
    reach: f64,
}

impl Voxeliser<'_> {
    /// Returns the reach for colliders thin enough to hide in the slack between two cells.
    fn thin_reach(&self) -> f64 {
        self.reach.max(4.0 * self.slack)
    }

    fn cells_in(&self, cube: Cube) -> u64 {
        (self.frame.size() - cube.corner)
            .clamp(IVec3::ZERO, IVec3::splat(cube.side()))
            .as_u64vec3()
            .element_product()
    }

    fn span(&self, low: IVec3, end: IVec3) -> Bounds {
        Bounds { low: low.as_dvec3() * self.frame.cell, high: end.as_dvec3() * self.frame.cell }
            .grown(-2.0 * self.slack)
    }

    /// Returns the bounds of the part of a cube that is in the grid.
    fn bounds(&self, cube: Cube) -> Bounds {
        self.span(cube.corner, (cube.corner + cube.side()).min(self.frame.size()))
    }

    /// The point of a cell at which filled meshes are tested.
    fn probe(&self, cell: IVec3) -> DVec3 {
        nudged(cell.as_dvec3() + 0.5, 1.0) * self.frame.cell
    }

    fn is_near(&self, collider_part: ColliderPart, bounds: Bounds) -> bool {
        match collider_part {
            ColliderPart::HeightField(ground) => ground.may_touch(bounds.grown(self.reach)),
            _ => collider_part.touches(&bounds, bounds, self.thin_reach()),
        }
    }

    fn covers(&self, collider_part: ColliderPart, bounds: Bounds) -> bool {
        match collider_part {
            ColliderPart::HeightField(ground) => ground.surely_contains(bounds),
            ColliderPart::Triangle { .. } => false,
            _ => bounds
                .corners()
                .iter()
                .all(|&corner| collider_part.touches(&[corner], Bounds::around(&[corner]), self.reach)),
        }
    }

    fn parts_near<'a>(&self, candidates: &[ColliderPart<'a>], bounds: Bounds) -> Vec<ColliderPart<'a>> {
        candidates.iter().copied().filter(|&collider_part| self.is_near(collider_part, bounds)).collect()
    }

    /// Fails if there are too many bricks. Counting them is far cheaper than filling them, so it comes
    /// first.
    fn count_bricks(
        &self,
        cube: Cube,
        candidates: &[ColliderPart],
        count: &AtomicUsize,
    ) -> Result<(), BakeError> {
        let bounds = self.bounds(cube);
        let collider_parts = self.parts_near(candidates, bounds);
        if collider_parts.is_empty()
            || collider_parts.iter().any(|&collider_part| self.covers(collider_part, bounds))
        {
            return Ok(());
        } else if cube.level == 0 {
            return (count.fetch_add(1, Relaxed) < MAX_BRICKS).then_some(()).ok_or(BakeError::TooDetailed);
        }
        self.progress.advance(0)?;
        let part = |index| match cube.octant(index) {
            part if self.cells_in(part) == 0 => Ok(()),
            part => self.count_bricks(part, &collider_parts, count),
        };
        if cube.level > SERIAL_LEVEL {
            (0..8).into_par_iter().try_for_each(part)
        } else {
            (0..8).try_for_each(part)
        }
    }

    /// `winding` is the winding number at the cube's first cell.
    fn cube(&self, cube: Cube, candidates: &[ColliderPart], winding: i32) -> Result<Subtree, BakeError> {
        let bounds = self.bounds(cube);
        let collider_parts = self.parts_near(candidates, bounds);
        let subtree = if collider_parts.is_empty() {
            if winding > 0 { Subtree::Full } else { Subtree::Empty }
        } else if collider_parts.iter().any(|&collider_part| self.covers(collider_part, bounds)) {
            Subtree::Full
        } else if cube.level > 0 {
            return self.split(cube, &collider_parts, winding);
        } else {
            Subtree::Brick(Box::new(self.brick(cube, &collider_parts, winding)))
        };
        self.progress.advance(self.cells_in(cube))?;
        Ok(subtree)
    }

    fn split(&self, cube: Cube, collider_parts: &[ColliderPart], winding: i32) -> Result<Subtree, BakeError> {
        let part = |index| match cube.octant(index) {
            part if self.cells_in(part) == 0 => Ok(Subtree::Empty),
            part => {
                let change = winding_change(collider_parts, self.probe(cube.corner), self.probe(part.corner));
                self.cube(part, collider_parts, winding + change)
            }
        };
        let parts: Result<_, _> = if cube.level > SERIAL_LEVEL {
            (0..8).into_par_iter().map(part).collect()
        } else {
            (0..8).map(part).collect()
        };
        parts.map(Subtree::Split)
    }

    fn brick(&self, cube: Cube, collider_parts: &[ColliderPart], winding: i32) -> Brick {
        let mut brick = EMPTY_BRICK;
        for &collider_part in collider_parts {
            match collider_part {
                _ if brick == FULL_BRICK => return brick,
                ColliderPart::Convex((solid, bounds)) => {
                    self.mark_convex(&mut brick, cube, solid, *bounds, None)
                }
                ColliderPart::Triangle { corners, .. } => {
                    self.mark_convex(&mut brick, cube, corners, Bounds::around(corners), None)
                }
                ColliderPart::HeightField(ground) => self.mark_ground(&mut brick, cube, ground),
                ColliderPart::HalfSpace(half_space) => {
                    self.mark_rows(&mut brick, cube, self.bounds(cube), |cell| {
                        half_space.gap(&cell) <= self.reach
                    });
                }
            }
        }
        if winding > 0
            || collider_parts
                .iter()
                .any(|collider_part| matches!(collider_part, ColliderPart::Triangle { filled: true, .. }))
        {
            self.fill_insides(&mut brick, cube, collider_parts, winding);
        }
        brick
    }

    /// Most cells are either near the line under a vertex or above a triangle's plane. Only the rest need GJK.
    fn mark_ground(&self, brick: &mut Brick, cube: Cube, ground: &HeightField) {
        let mut prisms = Vec::with_capacity(256);
        ground.for_each_prism(self.bounds(cube).grown(self.reach), |prism| prisms.push(prism));
        // The two prisms of a quad share their second corner.
        for pair in prisms.chunk_by(|a, b| a[1] == b[1]) {
            self.mark_near_upright(brick, cube, pair[0][1], pair[0][4]);
        }
        for prism in &prisms {
            let [a, b, c, ..] = *prism;
            let upward = (b - a).cross(c - a).try_normalize().map(|normal| normal * normal.y.signum());
            self.mark_convex(brick, cube, prism, Bounds::around(prism), upward);
        }
    }

    /// Marks cells that are clearly within reach of a line from `top` down to `bottom`, unless that is slanted.
    fn mark_near_upright(&self, brick: &mut Brick, cube: Cube, top: DVec3, bottom: DVec3) {
        let bounds = self.bounds(cube);
        if !top.with_y(bottom.y).abs_diff_eq(bottom, self.slack / 4.0) || bottom.y > bounds.low.y.min(top.y) {
            return;
        }
        let reach = self.reach - self.slack;
        let within = |position: DVec3| (position / self.frame.cell).as_ivec3().saturating_sub(cube.corner);
        let last = (self.frame.size() - cube.corner - 1).min(IVec3::splat(7));
        let low = within(top - reach).max(IVec3::ZERO);
        let high = within(top + reach).min(last);
        for z in low.z..=high.z {
            for x in low.x..=high.x {
                let cell = cube.corner + IVec3::new(x, 0, z);
                let span = self.span(cell, cell + 1);
                let room = reach * reach - top.clamp(span.low, span.high).with_y(top.y).distance_squared(top);
                let layers = (top.y + room.max(0.0).sqrt() - span.low.y) / self.frame.cell.y;
                if room >= 0.0 && layers > 0.0 {
                    brick[z as usize] |=
                        (0x0101_0101_0101_0101 >> (8 * (7 - last.y.min(layers as i32)))) << x;
                }
            }
        }
    }

    /// `face` is a direction in which most of the cells that the solid misses lie beyond it.
    fn mark_convex(
        &self,
        brick: &mut Brick,
        cube: Cube,
        solid: &impl Convex,
        bounds: Bounds,
        face: Option<DVec3>,
    ) {
        let is_thin = (bounds.high - bounds.low).min_element() < 4.0 * self.slack;
        let reach = if is_thin { self.thin_reach() } else { self.reach };
        // A plane that kept one cell apart from the shape mostly does so for the next.
        let mut plane: Option<(DVec3, f64)> = None;
        let face = face.map(|normal| (normal, normal.dot(solid.support(normal)) + reach + self.slack));
        self.mark_rows(brick, cube, bounds.grown(reach), |cell| {
            let is_beyond = |(normal, limit): (DVec3, f64)| normal.dot(cell.support(-normal)) > limit;
            if face.is_some_and(is_beyond) || plane.is_some_and(is_beyond) {
                return false;
            }
            let Some(normal) = separation(solid, &cell, reach) else { return true };
            plane = Some((normal, normal.dot(solid.support(normal)) + reach));
            false
        });
    }

    /// Marks the cells within `bounds` that a convex region touches. Those of one row have no gaps,
    /// so only its two ends are searched for.
    fn mark_rows(
        &self,
        brick: &mut Brick,
        cube: Cube,
        bounds: Bounds,
        mut touches: impl FnMut(Bounds) -> bool,
    ) {
        let within =
            |position: DVec3| ((position / self.frame.cell).floor() - cube.corner.as_dvec3()).as_ivec3();
        let low = within(bounds.low).max(IVec3::ZERO);
        let high = within(bounds.high).min(IVec3::splat(7)).min(self.frame.size() - cube.corner - 1);
        for (y, z) in (low.z..=high.z).flat_map(|z| (low.y..=high.y).map(move |y| (y, z))) {
            let known = brick[z as usize] >> (y * 8);
            let mut open = (low.x..=high.x).filter(|x| known >> x & 1 == 0);
            let mut test = |x: &i32| {
                let cell = cube.corner + IVec3::new(*x, y, z);
                touches(self.span(cell, cell + 1))
            };
            if let Some(first) = open.find(&mut test) {
                let last = open.rfind(test).unwrap_or(first);
                brick[z as usize] |= ((2 << last) - (1 << first)) << (y * 8);
            }
        }
    }

    fn fill_insides(&self, brick: &mut Brick, cube: Cube, collider_parts: &[ColliderPart], winding: i32) {
        let surface = *brick;
        let get = |brick: &Brick, at: IVec3| brick[at.z as usize] >> (at.y * 8 + at.x) & 1 == 1;
        let last = (self.frame.size() - cube.corner - 1).min(IVec3::splat(7));
        for at in cells_between(IVec3::ZERO, last).filter(|&at| !get(&surface, at)) {
            // No surface runs between two open cells that share a side.
            let mut earlier =
                IVec3::AXES.iter().map(|&axis| at - axis).filter(|cell| cell.min_element() >= 0);
            let inside = match earlier.find(|&cell| !get(&surface, cell)) {
                Some(neighbour) => get(brick, neighbour),
                None => {
                    winding
                        + winding_change(
                            collider_parts,
                            self.probe(cube.corner),
                            self.probe(cube.corner + at),
                        )
                        > 0
                }
            };
            brick[at.z as usize] |= u64::from(inside) << (at.y * 8 + at.x);
        }
    }
}
