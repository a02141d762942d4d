//! What the conditions of a tree ask of a character.

use super::actor::Actor;
use crate::tree::Condition;
use crate::{Hook, Outcome, PathResult, World};
use karst_movement::{OFF_MAP_REACH, walk_straight};

impl<W: World> Actor<'_, W> {
    pub(super) fn check(&mut self, condition: &Condition) -> bool {
        let board = self.board();
        match *condition {
            Condition::IsSet(key) => board.borrow().get(key).is_set(),
            Condition::Test { key, relation, ref value } => relation.holds(board.borrow().get(key), value),
            Condition::Compare { key, relation, other } => {
                relation.holds(board.borrow().get(key), board.borrow().get(other))
            }
            Condition::Act(action) => self.act(action, Hook::Check) == Outcome::Succeeded,
            Condition::InRange { key, .. }
            | Condition::InCone { key, .. }
            | Condition::PathExists { key } => {
                let Some((body, place)) = self.situation.body.zip(self.locate(key)) else { return false };
                let (from, to) = (body.position(), place.position);
                match *condition {
                    Condition::InRange { min, max, .. } => (min..=max).contains(&from.distance(to)),
                    Condition::InCone { least_cosine, .. } => {
                        body.bearing_of(to).is_none_or(|bearing| bearing.dot(body.forward) >= least_cosine)
                    }
                    _ => match self.world.find_path(from, to) {
                        PathResult::Found(points) => {
                            points.last().is_some_and(|end| end.distance(to) <= OFF_MAP_REACH)
                        }
                        PathResult::Unreachable => false,
                        PathResult::NoMap if body.flies => self.world.cast_ray(from, to).is_none(),
                        PathResult::NoMap => walk_straight(self.world, body, to).is_some(),
                    },
                }
            }
        }
    }
}
