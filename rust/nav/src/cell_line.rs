//! The cells that a straight line passes through, in order.

use glam::{DVec3, IVec3};

/// Where a line passes from one cell into the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Crossing {
    /// The part of the line that lies before it, from 0 to 1.
    pub fraction: f64,
    /// The move to the next cell, which is along one axis.
    pub step: IVec3,
}

/// Yields the crossings of a line, by the method of Amanatides and Woo.
pub(crate) struct CellLine {
    next: [f64; 3],
    interval: [f64; 3],
    signs: IVec3,
}

impl CellLine {
    /// The line leads from `from`, which is in `cell` or on its border, to `from + along`.
    pub fn new(cell: IVec3, from: DVec3, along: DVec3) -> Self {
        let is_rising = along.cmpgt(DVec3::ZERO);
        let interval = along.recip().abs();
        let within = from - cell.as_dvec3();
        let gap = DVec3::select(is_rising, 1.0 - within, within).max(DVec3::ZERO);
        Self {
            next: DVec3::select(along.cmpeq(DVec3::ZERO), DVec3::INFINITY, gap * interval).to_array(),
            interval: interval.to_array(),
            signs: IVec3::select(is_rising, IVec3::ONE, IVec3::NEG_ONE),
        }
    }
}

impl Iterator for CellLine {
    type Item = Crossing;

    #[inline]
    fn next(&mut self) -> Option<Crossing> {
        let level_axis = if self.next[0] <= self.next[2] { 0 } else { 2 };
        let axis = if self.next[1] < self.next[level_axis] { 1 } else { level_axis };
        let fraction = self.next[axis];
        self.next[axis] += self.interval[axis];
        (fraction < 1.0).then(|| Crossing { fraction, step: IVec3::AXES[axis] * self.signs })
    }
}
