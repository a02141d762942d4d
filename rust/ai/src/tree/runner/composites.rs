//! How each composite goes through its children.

use super::{Host, Memory, Pass, Runner};
use crate::tree::{Finish, Outcome};

impl Runner {
    /// A selector goes on after a failure, and a sequence after a success.
    pub(super) fn run_in_order(
        &self,
        host: &mut impl Host,
        index: usize,
        mut pass: Pass,
        goes_on: Outcome,
    ) -> Outcome {
        let (nodes, slot) = (&self.tree.nodes, &self.slots[index]);
        let mut child = slot.child.get() as usize;
        if child == 0 {
            child = index + 1;
            // A selector tries its earlier children anyway, so that they keep observing.
            while goes_on == Outcome::Succeeded
                && (nodes[child].end..nodes[index].end).contains(&pass.heading_for)
            {
                child = nodes[child].end;
            }
        } else if let Some((top, observer)) = self.urgent_branch(host, index, child) {
            self.leave(host, child);
            (child, pass.heading_for) = (top, observer);
        }
        loop {
            slot.child.set(child as u32);
            let outcome = self.run(host, child, pass);
            child = nodes[child].end;
            if outcome != goes_on || child == nodes[index].end {
                return outcome;
            }
        }
    }

    /// Draws its children by weight, without putting any back, until one succeeds.
    pub(super) fn run_at_random(&self, host: &mut impl Host, index: usize, pass: Pass) -> Outcome {
        let slot = &self.slots[index];
        let mut running = Some(slot.child.get() as usize).filter(|&child| child != 0);
        if running.is_none() {
            self.tree.children(index).for_each(|child| self.slots[child].was_drawn.set(false));
        }
        while let Some(child) = running.take().or_else(|| self.draw_child(host, index)) {
            slot.child.set(child as u32);
            self.slots[child].was_drawn.set(true);
            match self.run(host, child, pass) {
                Outcome::Failed => {}
                outcome => return outcome,
            }
        }
        Outcome::Failed
    }

    fn draw_child(&self, host: &mut impl Host, index: usize) -> Option<usize> {
        let weight = |child: usize| self.tree.nodes[child].weight;
        let left = self
            .tree
            .children(index)
            .filter(|&child| !self.slots[child].was_drawn.get() && weight(child) > 0.0);
        let mut draw = host.draw() * left.clone().map(weight).sum::<f32>();
        let drawn = left.clone().find(|&child| {
            draw -= weight(child);
            draw < 0.0
        });
        drawn.or(left.last())
    }

    /// The background starts again each time that it ends, for as long as the main branch runs.
    pub(super) fn run_in_parallel(
        &self,
        host: &mut impl Host,
        index: usize,
        pass: Pass,
        finish: Finish,
    ) -> Outcome {
        let (slot, main) = (&self.slots[index], index + 1);
        let background = self.tree.nodes[main].end;
        if slot.child.get() as usize != background {
            slot.child.set(main as u32);
            let outcome = self.run(host, main, pass);
            if outcome == Outcome::Running {
                let was_running = self.slots[background].is_active.get();
                if self.run(host, background, pass) != Outcome::Running && was_running {
                    self.wake_by(host.now());
                }
                return outcome;
            }
            if finish == Finish::Immediate || !self.slots[background].is_active.get() {
                return outcome;
            }
            slot.child.set(background as u32);
            slot.memory.set(Memory { count: (outcome == Outcome::Succeeded).into(), ..Memory::default() });
        }
        match self.run(host, background, pass) {
            Outcome::Running => Outcome::Running,
            _ => (slot.memory.get().count == 1).into(),
        }
    }
}
