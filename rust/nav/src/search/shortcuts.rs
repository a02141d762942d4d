//! Keeps a search's estimate admissible when links cost less than the straight line, as a teleporter does.

use glam::IVec3;

use super::space::SearchSpace;

/// With more shortcuts than this, looking at each of them for every cell would cost more than it saves.
const MAX_LISTED: usize = 48;

pub enum Shortcuts {
    /// No link costs less than this share of the estimate between its ends.
    Scaled(f64),
    Listed {
        goal: IVec3,
        /// Where each useful shortcut is entered, and the least that the way from there to the goal can cost.
        to_goal: Vec<(IVec3, u64)>,
        /// Where each is left, and the least that the way from the start to there can cost.
        from_start: Vec<(IVec3, u64)>,
    },
}

/// A link as seen from one end of the search.
#[derive(Clone, Copy)]
struct Shortcut {
    near: IVec3,
    far: IVec3,
    cost: u64,
}

impl Shortcuts {
    /// Returns `None` if no link of `space` is a shortcut.
    pub fn find(space: &SearchSpace, [start, goal]: [IVec3; 2]) -> Option<Self> {
        let links = space.links?.discounted();
        let forward: Vec<Shortcut> = links
            .map(|link| Shortcut { near: link.from, far: link.to, cost: space.link_cost(link) })
            .filter(|link| link.cost < space.estimate(link.near, link.far))
            .collect();
        if forward.len() > MAX_LISTED {
            let share = |link: &Shortcut| link.cost as f64 / space.estimate(link.near, link.far) as f64;
            return Some(Self::Scaled(forward.iter().map(share).fold(1.0, f64::min)));
        }
        let backward =
            forward.iter().map(|link| Shortcut { near: link.far, far: link.near, ..*link }).collect();
        (!forward.is_empty()).then(|| Self::Listed {
            goal,
            to_goal: least_costs(goal, backward, |near, far| space.estimate(far, near)),
            from_start: least_costs(start, forward, |near, far| space.estimate(near, far)),
        })
    }

    /// Lowers an estimate that knows no links. Either `from` is the search's start, or `to` is its goal.
    pub fn lower(&self, from: IVec3, to: IVec3, estimate: impl Fn(IVec3, IVec3) -> u64) -> u64 {
        let direct = estimate(from, to);
        match self {
            Self::Scaled(share) => (direct as f64 * share) as u64,
            Self::Listed { goal, to_goal, .. } if to == *goal => {
                to_goal.iter().map(|&(entry, rest)| estimate(from, entry) + rest).fold(direct, u64::min)
            }
            Self::Listed { from_start, .. } => {
                from_start.iter().map(|&(exit, spent)| spent + estimate(exit, to)).fold(direct, u64::min)
            }
        }
    }
}

/// Runs Dijkstra's algorithm over the shortcuts, as if there were no walls. Returns the far end of each that is
/// the cheapest way there, with the cost from `origin`.
fn least_costs(
    origin: IVec3,
    links: Vec<Shortcut>,
    estimate: impl Fn(IVec3, IVec3) -> u64,
) -> Vec<(IVec3, u64)> {
    let mut open: Vec<(u64, Shortcut)> =
        links.into_iter().map(|link| (estimate(origin, link.near) + link.cost, link)).collect();
    let mut useful = vec![(origin, 0)];
    while let Some(index) = (0..open.len()).min_by_key(|&index| open[index].0) {
        let (cost, link) = open.swap_remove(index);
        if useful.iter().all(|&(place, spent)| cost < spent + estimate(place, link.far)) {
            useful.push((link.far, cost));
            for (known, next) in &mut open {
                *known = (*known).min(cost + estimate(link.far, next.near) + next.cost);
            }
        }
    }
    useful.split_off(1)
}
