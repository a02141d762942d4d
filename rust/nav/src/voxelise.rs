//! From colliders to solid cells. A cell is solid when any of it is nearer to a collider than the
//! agent's radius. The work follows the colliders' surfaces: cubes that are wholly inside or
//! outside are settled without looking at their cells.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::{DVec3, IVec3};
use karst_base::{Cancelled, Progress, SettingError, in_pool};
use rayon::prelude::*;

use crate::Frame;
use crate::geometry::{Bounds, Convex, Piece, Scene, off_grid, separation, winding_change};
use crate::octree::{Brick, Cube, Draft, EMPTY_BRICK, FULL_BRICK, cells_between};

/// Bricks that a surface may pass through. They take 128 MB.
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

/// Counts a unit of progress for each cell.
pub(crate) fn voxelise(
    scene: &Scene,
    frame: &Frame,
    radius: f64,
    cube: Cube,
    progress: &Progress,
) -> Result<Draft, BakeError> {
    let slack = frame.cell.min_element() * 2e-4;
    let baker = Baker { frame, progress, slack, reach: radius + slack };
    let pieces = scene.pieces_near(baker.bounds(cube).grown(baker.thin_reach() + 2.0 * slack));
    let work = || {
        let blocks = ((frame.size() - cube.corner).clamp(IVec3::ZERO, IVec3::splat(cube.side())) + 7) / 8;
        if blocks.as_usizevec3().element_product() > MAX_BRICKS {
            baker.count_bricks(cube, &pieces, &AtomicUsize::new(0))?;
        }
        baker.cube(cube, &pieces, scene.winding(baker.probe(cube.corner)))
    };
    if cube.level > SERIAL_LEVEL { in_pool(work) } else { work() }
}

struct Baker<'a> {
    frame: &'a Frame,
    progress: &'a Progress,
    /// Cells are tested this much smaller, twice over, so that a collider which ends exactly on
    /// the side of one does not take it by a rounding error.
    slack: f64,
    reach: f64,
}

impl Baker<'_> {
    /// For colliders that could hide in the slack between two cells.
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

    /// Of the part that is in the grid.
    fn bounds(&self, cube: Cube) -> Bounds {
        self.span(cube.corner, (cube.corner + cube.side()).min(self.frame.size()))
    }

    /// The point of a cell at which filled meshes are tested.
    fn probe(&self, cell: IVec3) -> DVec3 {
        off_grid(cell.as_dvec3() + 0.5, 1.0) * self.frame.cell
    }

    fn is_near(&self, piece: Piece, bounds: Bounds) -> bool {
        match piece {
            Piece::Ground(ground) => ground.may_touch(bounds.grown(self.reach)),
            _ => piece.touches(&bounds, bounds, self.thin_reach()),
        }
    }

    fn covers(&self, piece: Piece, bounds: Bounds) -> bool {
        match piece {
            Piece::Ground(ground) => ground.surely_holds(bounds),
            Piece::Triangle { .. } => false,
            _ => bounds
                .corners()
                .iter()
                .all(|&corner| piece.touches(&[corner], Bounds::around(&[corner]), self.reach)),
        }
    }

    fn pieces_near<'a>(&self, candidates: &[Piece<'a>], bounds: Bounds) -> Vec<Piece<'a>> {
        candidates.iter().copied().filter(|&piece| self.is_near(piece, bounds)).collect()
    }

    /// Refuses too many before any is filled, which is most of the work.
    fn count_bricks(&self, cube: Cube, candidates: &[Piece], count: &AtomicUsize) -> Result<(), BakeError> {
        let bounds = self.bounds(cube);
        let pieces = self.pieces_near(candidates, bounds);
        if pieces.is_empty() || pieces.iter().any(|&piece| self.covers(piece, bounds)) {
            return Ok(());
        } else if cube.level == 0 {
            return (count.fetch_add(1, Relaxed) < MAX_BRICKS).then_some(()).ok_or(BakeError::TooDetailed);
        }
        self.progress.advance(0)?;
        let part = |index| match cube.octant(index) {
            part if self.cells_in(part) == 0 => Ok(()),
            part => self.count_bricks(part, &pieces, count),
        };
        if cube.level > SERIAL_LEVEL {
            (0..8).into_par_iter().try_for_each(part)
        } else {
            (0..8).try_for_each(part)
        }
    }

    /// `winding` is that of the cube's first cell.
    fn cube(&self, cube: Cube, candidates: &[Piece], winding: i32) -> Result<Draft, BakeError> {
        let bounds = self.bounds(cube);
        let pieces = self.pieces_near(candidates, bounds);
        let draft = if pieces.is_empty() {
            if winding > 0 { Draft::Full } else { Draft::Empty }
        } else if pieces.iter().any(|&piece| self.covers(piece, bounds)) {
            Draft::Full
        } else if cube.level > 0 {
            return self.split(cube, &pieces, winding);
        } else {
            Draft::Brick(Box::new(self.brick(cube, &pieces, winding)))
        };
        self.progress.advance(self.cells_in(cube))?;
        Ok(draft)
    }

    fn split(&self, cube: Cube, pieces: &[Piece], winding: i32) -> Result<Draft, BakeError> {
        let part = |index| match cube.octant(index) {
            part if self.cells_in(part) == 0 => Ok(Draft::Empty),
            part => {
                let change = winding_change(pieces, self.probe(cube.corner), self.probe(part.corner));
                self.cube(part, pieces, winding + change)
            }
        };
        let parts: Result<_, _> = if cube.level > SERIAL_LEVEL {
            (0..8).into_par_iter().map(part).collect()
        } else {
            (0..8).map(part).collect()
        };
        parts.map(Draft::Split)
    }

    fn brick(&self, cube: Cube, pieces: &[Piece], winding: i32) -> Brick {
        let mut brick = EMPTY_BRICK;
        for &piece in pieces {
            match piece {
                _ if brick == FULL_BRICK => return brick,
                Piece::Convex((solid, bounds)) => self.mark_convex(&mut brick, cube, solid, *bounds),
                Piece::Triangle { corners, .. } => {
                    self.mark_convex(&mut brick, cube, corners, Bounds::around(corners))
                }
                Piece::Ground(ground) => {
                    ground.for_each_prism(self.bounds(cube).grown(self.reach), |prism| {
                        self.mark_convex(&mut brick, cube, &prism, Bounds::around(&prism));
                    })
                }
                Piece::HalfSpace(half_space) => {
                    self.mark_rows(&mut brick, cube, self.bounds(cube), |cell| {
                        half_space.gap(&cell) <= self.reach
                    });
                }
            }
        }
        if winding > 0 || pieces.iter().any(|piece| matches!(piece, Piece::Triangle { filled: true, .. })) {
            self.fill_insides(&mut brick, cube, pieces, winding);
        }
        brick
    }

    fn mark_convex(&self, brick: &mut Brick, cube: Cube, solid: &impl Convex, bounds: Bounds) {
        let is_thin = (bounds.high - bounds.low).min_element() < 4.0 * self.slack;
        let reach = if is_thin { self.thin_reach() } else { self.reach };
        // A plane that kept one cell apart from the shape mostly does so for the next.
        let mut plane: Option<(DVec3, f64)> = None;
        self.mark_rows(brick, cube, bounds.grown(reach), |cell| {
            if plane.is_some_and(|(normal, limit)| normal.dot(cell.support(-normal)) > limit) {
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

    fn fill_insides(&self, brick: &mut Brick, cube: Cube, pieces: &[Piece], winding: i32) {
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
                    winding + winding_change(pieces, self.probe(cube.corner), self.probe(cube.corner + at))
                        > 0
                }
            };
            brick[at.z as usize] |= u64::from(inside) << (at.y * 8 + at.x);
        }
    }
}
