//! Finds the nearest free slot, and holds it.

use glam::Vec3;
use karst_base::check_above_zero;
use karst_movement::{MAX_DISTANCE, PathResult};
use serde::Deserialize;

use super::{HeldSlot, Slot};
use crate::blackboard::{BlackboardKey, BlackboardValue};
use crate::catalog::{CatalogField, FieldInput};
use crate::conditions::path_arrives;
use crate::environment::BrainEnvironment;
use crate::task_support::compiler::{CompileResult, TaskCompiler};
use crate::task_support::context::TaskContext;

/// Only this many of the nearest slots are checked for a path in one turn.
const MAX_PATH_CHECKS: usize = 4;
/// A slot that could not be reached is left alone for this many seconds.
const RETRY_TIME: f64 = 10.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SlotFilterSyntax {
    #[serde(default)]
    pub tag: String,
    pub around: Option<String>,
    pub radius: Option<f32>,
}

/// Which slots a task looks for.
#[derive(Debug)]
pub struct SlotFilter {
    tag: String,
    /// If this key holds a smart object or a slot, only that counts. Without a key, it looks around the character.
    around: Option<BlackboardKey>,
    radius: f32,
}

impl SlotFilter {
    pub const DEFAULT_RADIUS: f32 = 30.0;
    pub const TAG: CatalogField = CatalogField::optional("tag", FieldInput::Text, r#""""#);
    pub const AROUND: CatalogField = CatalogField::optional("around", FieldInput::PlaceKey, "None");
    pub const RADIUS: CatalogField = CatalogField::optional("radius", FieldInput::Float, "30.0");

    pub fn compile(syntax: SlotFilterSyntax, compiler: &TaskCompiler) -> CompileResult<Self> {
        Ok(Self {
            tag: syntax.tag,
            around: syntax.around.map(|key| compiler.place_key(&key)).transpose()?,
            radius: check_above_zero("radius", syntax.radius.unwrap_or(Self::DEFAULT_RADIUS), MAX_DISTANCE)?,
        })
    }
}

impl<W: BrainEnvironment> TaskContext<'_, W> {
    pub fn find_slot(&mut self, filter: &SlotFilter) -> Option<Slot> {
        let center = match filter.around {
            Some(key) => self.locate(key)?.position,
            None => self.input.body?.position(),
        };
        let mut slots = self.world.free_slots(&filter.tag, center, filter.radius);
        if let Some(BlackboardValue::Object(id)) =
            filter.around.map(|key| self.blackboard.borrow().get(key).clone())
            && self.world.offers_slots(id)
        {
            slots.retain(|slot| slot.id == id || slot.object == id);
        }
        self.nearest_reachable(slots)
    }

    /// Claims a slot for the entry of the schedule that the character follows, if that names a tag.
    pub fn claim_scheduled_slot(&mut self, center: Vec3, scope: Option<usize>) -> Option<Vec3> {
        let index = self.state.borrow().schedule_entry.filter(|_| self.node_base == 0)?;
        let entry = self.input.settings.schedule.get(index).filter(|entry| !entry.tag.is_empty())?;
        let radius = if entry.radius > 0.0 { entry.radius } else { SlotFilter::DEFAULT_RADIUS };
        let slots = self.world.free_slots(&entry.tag, center, radius);
        let slot = self.nearest_reachable(slots).filter(|slot| self.claim_slot(slot, scope.unwrap_or(0)))?;
        self.state.borrow_mut().claims.slot.as_mut()?.schedule_entry = Some(index);
        Some(slot.position)
    }

    fn nearest_reachable(&mut self, mut slots: Vec<Slot>) -> Option<Slot> {
        let body = self.input.body?;
        let mut state = self.state.borrow_mut();
        let unreachable = &mut state.slot_memory.unreachable;
        unreachable.retain(|&(_, until)| self.now < until);
        slots.retain(|slot| unreachable.iter().all(|&(id, _)| id != slot.id));
        drop(state);
        let distance = |slot: &Slot| slot.position.distance_squared(body.position());
        slots.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        slots.into_iter().take(MAX_PATH_CHECKS).find(|slot| {
            // Without a map, and beyond a grid that follows the player, only the trip itself can tell.
            let is_reachable = match self.world.find_path_ends(body.position(), slot.position) {
                PathResult::Found(path) => path_arrives(&path, slot.position),
                PathResult::Unreachable(_) => self.world.is_beyond_map(body.position(), slot.position),
                PathResult::NoMap | PathResult::Pending => true,
            };
            if !is_reachable {
                self.avoid_slot(slot);
            }
            is_reachable
        })
    }

    pub(super) fn avoid_slot(&self, slot: &Slot) {
        self.state.borrow_mut().slot_memory.unreachable.push((slot.id, self.now + RETRY_TIME));
    }

    /// Holds a slot until the node `scope` ends, in place of any other.
    pub fn claim_slot(&mut self, slot: &Slot, scope: usize) -> bool {
        let mut state = self.state.borrow_mut();
        if let Some(held) = state.claims.slot.as_mut().filter(|held| held.id == slot.id && !held.is_lost) {
            held.scope = scope;
            return true;
        }
        drop(state);
        self.release_slot();
        let is_held = self.world.hold_slot(slot.id, false);
        self.state.borrow_mut().claims.slot =
            is_held.then(|| Box::new(HeldSlot::new(slot.id, slot.position, scope)));
        is_held
    }

    /// Takes its slot again, which it has lost for a while if it was loaded or disabled.
    pub fn renew_slot(&mut self) {
        if let Some(held) = self.state.borrow_mut().claims.slot.as_mut() {
            held.is_lost = !self.world.hold_slot(held.id, held.used_since.is_some());
        }
    }

    pub fn release_slot(&mut self) {
        self.stop_slot_tree();
        let held = self.state.borrow_mut().claims.slot.take();
        if let Some(held) = held {
            self.world.release_slot(held.id);
        }
    }
}
