//! Lazy Theta* over the octree's free cubes, from the largest down to
//! single cells. A cube is entered at the cell nearest to the line toward the goal.

use glam::{DVec3, IVec3};
use rustc_hash::FxHashMap;

use crate::moves::STRAIGHT;
use crate::octree::{Brick, Cube, Leaf, cells_between};
use crate::search::budget::{CellPath, ClosestCell, SearchBudget};
use crate::search::lines::{LineTracer, covering_line, shortest_line};
use crate::search::planner::{Planner, SearchContext};
use crate::search::queue::Queue;
use crate::sight_line::is_clear;
use crate::{Octree, PathStatus};

pub const PLANNER: Planner = Planner { needs_uniform_costs: true, ..Planner::new("Octree", search) };

const MAX_NODES: usize = 1 << 23;
/// Entry cells make paths look a little longer than they are. With an unweighted estimate, the search would
/// spread in every direction to make up for that.
const ESTIMATE_WEIGHT: f64 = 1.1;

/// A box of free cells, given by its lowest and its highest cell.
type FreeBox = (IVec3, IVec3);

/// A corner of a path.
#[derive(Clone, Copy)]
struct Corner {
    cell: IVec3,
    cost: f64,
    previous: usize,
}

struct Node {
    free_box: FreeBox,
    /// The entry cell, as reached by a line from an earlier corner. That line has not been checked yet.
    unchecked_entry: Corner,
    /// The cell just before the entry cell. It is the fallback if the line turns out to be blocked.
    exit: Corner,
    is_closed: bool,
}

#[derive(Default)]
struct AnyAngle {
    by_corner: FxHashMap<IVec3, u32>,
    nodes: Vec<Node>,
    corners: Vec<Corner>,
    queue: Queue,
}

fn distance(a: IVec3, b: IVec3) -> f64 {
    (a - b).as_dvec3().length()
}

fn has_line_of_sight(tree: &Octree, a: IVec3, b: IVec3) -> bool {
    is_clear(tree, a.as_dvec3() + 0.5, b.as_dvec3() + 0.5)
}

fn search(context: SearchContext) -> CellPath {
    AnyAngle::find(context.space.tree, context.ends, context.budget)
}

impl AnyAngle {
    fn find(tree: &Octree, [start, goal]: [IVec3; 2], budget: &mut SearchBudget) -> CellPath {
        let origin = Corner { cell: start, cost: 0.0, previous: 0 };
        let mut search = Self { corners: vec![origin], ..Self::default() };
        let (cube, leaf) = tree.leaf_at(start);
        search.relax(
            free_box_at(tree, cube, leaf, start).ok_or(PathStatus::StartBlocked)?,
            origin,
            origin,
            goal,
        );
        let mut closest = ClosestCell::new(start);
        let mut last_corner = 0;
        while let Some(index) = search.queue.pop() {
            let node = &mut search.nodes[index as usize];
            if std::mem::replace(&mut node.is_closed, true) {
                continue;
            }
            let free_box = node.free_box;
            let unchecked_entry = node.unchecked_entry;
            let exit = node.exit;
            let entry = search.verify_entry(tree, unchecked_entry, exit);
            if goal.clamp(free_box.0, free_box.1) == goal {
                search.corners.push(Corner { cell: goal, cost: 0.0, previous: entry });
                return Ok(search.cells(tree, search.corners.len() - 1));
            }
            closest.offer(unchecked_entry.cell, distance(unchecked_entry.cell, goal) as u64);
            last_corner = if closest.cell == unchecked_entry.cell { entry } else { last_corner };
            if !budget.spend(unchecked_entry.cell, search.nodes.len() > MAX_NODES)? {
                return Ok(search.cells(tree, last_corner));
            }
            search.expand(tree, free_box, entry, goal);
        }
        Err(PathStatus::Unreachable)
    }

    /// Checks the line to the entry cell, and returns the index of the corner there.
    fn verify_entry(&mut self, tree: &Octree, unchecked_entry: Corner, exit: Corner) -> usize {
        let entry =
            if has_line_of_sight(tree, self.corners[unchecked_entry.previous].cell, unchecked_entry.cell) {
                unchecked_entry
            } else {
                let pivot = self.corners[unchecked_entry.previous];
                let direct = Corner {
                    cost: pivot.cost + distance(pivot.cell, exit.cell),
                    previous: unchecked_entry.previous,
                    ..exit
                };
                let exit = if has_line_of_sight(tree, pivot.cell, exit.cell) { direct } else { exit };
                self.corners.push(exit);
                Corner { cell: unchecked_entry.cell, cost: exit.cost + 1.0, previous: self.corners.len() - 1 }
            };
        self.corners.push(entry);
        self.corners.len() - 1
    }

    fn expand(&mut self, tree: &Octree, free_box: FreeBox, entry: usize, goal: IVec3) {
        let here = self.corners[entry];
        let pivot = self.corners[here.previous];
        for (axis, side) in (0..3).flat_map(|axis| [(axis, -1), (axis, 1)]) {
            let outward = IVec3::AXES[axis] * side;
            let mut slab = free_box;
            slab.0[axis] = if side < 0 { free_box.0[axis] - 1 } else { free_box.1[axis] + 1 };
            slab.1[axis] = slab.0[axis];
            let ideal = crossing(pivot.cell, here.cell, goal, axis, slab.0[axis]);
            for_each_free_box(tree, slab, |next| {
                let cell = ideal.clamp(next.0.max(slab.0), next.1.min(slab.1));
                let unchecked_entry =
                    Corner { cell, cost: pivot.cost + distance(pivot.cell, cell), previous: here.previous };
                let exit = Corner {
                    cell: cell - outward,
                    cost: here.cost + distance(here.cell, cell - outward),
                    previous: entry,
                };
                self.relax(next, unchecked_entry, exit, goal);
            });
        }
    }

    fn relax(&mut self, free_box: FreeBox, unchecked_entry: Corner, exit: Corner, goal: IVec3) {
        let key = |corner: &Corner| corner.cost + distance(corner.cell, goal) * ESTIMATE_WEIGHT;
        let node = Node { free_box, unchecked_entry, exit, is_closed: false };
        let count = self.nodes.len() as u32;
        let index = *self.by_corner.entry(free_box.0).or_insert(count);
        match self.nodes.get_mut(index as usize) {
            Some(known) if known.is_closed || key(&known.unchecked_entry) <= key(&unchecked_entry) => return,
            Some(known) => *known = node,
            None => self.nodes.push(node),
        }
        self.queue.push(
            (key(&unchecked_entry) * STRAIGHT as f64) as u64,
            (unchecked_entry.cost * STRAIGHT as f64) as u64,
            index,
        );
    }

    fn cells(&self, tree: &Octree, last: usize) -> Vec<IVec3> {
        let chain =
            std::iter::successors(Some(last), |&corner| (corner != 0).then(|| self.corners[corner].previous));
        let corners: Vec<IVec3> = chain.map(|corner| self.corners[corner].cell).collect();
        let mut tracer = LineTracer::new(tree);
        let mut cells = vec![self.corners[0].cell];
        for leg in corners.windows(2).rev() {
            if tracer.is_open(leg[1], leg[0]) {
                cells.extend(shortest_line(leg[1], leg[0]));
            } else {
                cells.extend(covering_line(leg[1], leg[0]));
            }
        }
        tracer.straighten(&cells)
    }
}

/// Where the line from `pivot` to `goal` crosses a layer, or if it does not, the cell level with `here`.
fn crossing(pivot: IVec3, here: IVec3, goal: IVec3, axis: usize, layer: i32) -> IVec3 {
    let share = f64::from(layer - pivot[axis]) / f64::from(goal[axis] - pivot[axis]);
    if (0.0..=1.0).contains(&share) {
        DVec3::lerp(pivot.as_dvec3(), goal.as_dvec3(), share).round().as_ivec3()
    } else {
        here
    }
}

fn for_each_free_box(tree: &Octree, (low, high): FreeBox, mut visit: impl FnMut(FreeBox)) {
    let low = low.max(IVec3::ZERO);
    let high = high.min(tree.size() - 1);
    tree.for_each_leaf(low, high, |cube, leaf| {
        let first = cube.corner.max(low);
        let last = if matches!(leaf, Leaf::Mixed(_)) { cube.last().min(high) } else { first };
        for cell in cells_between(first, last) {
            // A box is visited once, at its first cell within the range.
            if let Some(free_box) = free_box_at(tree, cube, leaf, cell)
                && free_box.0.max(low) == cell
            {
                visit(free_box);
            }
        }
    });
}

/// The largest free cube around a cell of a leaf, cut to the grid.
fn free_box_at(tree: &Octree, cube: Cube, leaf: Leaf, cell: IVec3) -> Option<FreeBox> {
    let side = match leaf {
        Leaf::Solid => return None,
        Leaf::Free => cube.side(),
        Leaf::Mixed(brick) => {
            [1, 2, 4].into_iter().take_while(|&side| is_free(brick, cell & (8 - side), side)).last()?
        }
    };
    let low: IVec3 = cell & !(side - 1);
    Some((low, (low + side).min(tree.size()) - 1))
}

fn is_free(brick: &Brick, low: IVec3, side: i32) -> bool {
    let square = (((1 << side) - 1) * 0x0101_0101_u64) & ((1 << (8 * side)) - 1);
    brick[low.z as usize..][..side as usize].iter().all(|word| word >> (low.y * 8 + low.x) & square == 0)
}
