//! Straight lines as legal moves.

use glam::IVec3;

use crate::Octree;
use crate::moves::{STAY, STEPS, SWEPT, move_of, moves_in};
use crate::octree::{Brick, word_and_bit};
use crate::sight_line::shortcut;

/// Tests lines of moves. It caches the last brick, because the next cell is usually in the same one.
pub struct LineTracer<'a> {
    tree: &'a Octree,
    recent: (IVec3, Brick),
}

impl<'a> LineTracer<'a> {
    pub fn new(tree: &'a Octree) -> Self {
        Self { tree, recent: (IVec3::ZERO, tree.brick(IVec3::ZERO)) }
    }

    fn is_solid(&mut self, cell: IVec3) -> bool {
        if self.recent.0 != cell >> 3 {
            self.recent = (cell >> 3, self.tree.brick(cell >> 3));
        }
        let (word, bit) = word_and_bit(cell);
        self.recent.1[word] & bit != 0
    }

    /// Whether [`shortest_line`] is all legal moves.
    pub fn is_open(&mut self, from: IVec3, to: IVec3) -> bool {
        let mut at = from;
        shortest_line(from, to).all(|next| {
            let swept = SWEPT[move_of(next - at)] & !(1 << STAY);
            let before = std::mem::replace(&mut at, next);
            moves_in(swept).all(|part| !self.is_solid(before + STEPS[part]))
        })
    }

    /// Replaces parts of a path by lines of the least possible cost, where those are unobstructed.
    pub fn straighten(&mut self, cells: &[IVec3]) -> Vec<IVec3> {
        let kept = shortcut(cells.len(), |from, to| self.is_open(cells[from], cells[to]));
        [cells[0]]
            .into_iter()
            .chain(kept.windows(2).flat_map(|leg| shortest_line(cells[leg[0]], cells[leg[1]])))
            .collect()
    }
}

/// Lists the cells after `from` on a cheapest line of moves. Each axis moves only together with the next
/// longer one, so the cost is the octile distance.
pub fn shortest_line(from: IVec3, to: IVec3) -> impl Iterator<Item = IVec3> {
    let apart = (to - from).abs();
    let mut axes = [0, 1, 2];
    axes.sort_by_key(|&axis| -apart[axis]);
    let [long, middle, short] = axes;
    let share = |done: i32, part: i32, whole: i32| (done * part + whole / 2) / whole.max(1);
    (1..=apart[long]).map(move |steps| {
        let mut done = IVec3::ZERO;
        done[long] = steps;
        done[middle] = share(steps, apart[middle], apart[long]);
        done[short] = share(done[middle], apart[short], apart[middle]);
        from + done * (to - from).signum()
    })
}

/// Lists the cells after `from` that the line between the two centres passes through. Consecutive cells
/// share a side.
pub fn covering_line(from: IVec3, to: IVec3) -> impl Iterator<Item = IVec3> {
    let apart = (to - from).abs();
    let mut done = IVec3::ZERO;
    std::iter::from_fn(move || {
        let crossing = |axis: usize| (f64::from(done[axis]) + 0.5) / f64::from(apart[axis]);
        let axis = (0..3)
            .filter(|&axis| done[axis] < apart[axis])
            .min_by(|&a, &b| crossing(a).total_cmp(&crossing(b)))?;
        done[axis] += 1;
        Some(from + done * (to - from).signum())
    })
}
