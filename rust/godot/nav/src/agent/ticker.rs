//! Gives a turn at the start of each physics frame to the agents that need one.
//!
//! Most agents are moved by their scripts in every frame, and a signal for each would cost as much as their moves.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};

use godot::classes::Engine;
use godot::prelude::*;
use karst_scene::character::far_body::UPDATE_PERIOD;
use karst_scene::far_grounds::far_grounds;
use karst_scene::objects::{scene_tree, set_ticking, shared};

use super::KarstNavAgent;
use super::travel::SLOW_CHECK_PERIOD;

thread_local!(static TICKER: Cell<Option<InstanceId>> = const { Cell::new(None) });

static FRAME: AtomicU64 = AtomicU64::new(0);
static STEP_BITS: AtomicU32 = AtomicU32::new(0);

/// Returns the number and the seconds of the physics frame that began last. Asking the engine takes far longer.
pub fn last_frame() -> (u64, f32) {
    (FRAME.load(Ordering::Relaxed), f32::from_bits(STEP_BITS.load(Ordering::Relaxed)))
}

#[derive(GodotClass)]
#[class(init, tool, internal)]
pub struct KarstAgentTicker {
    /// Each flag says that the agent needs no turn in the next frame.
    agents: Vec<(InstanceId, Arc<AtomicBool>)>,
}

#[godot_api]
impl KarstAgentTicker {
    #[func(gd_self)]
    fn tick(mut this: Gd<Self>) {
        let frame = Engine::singleton().get_physics_frames();
        let root = scene_tree().and_then(|tree| tree.get_root());
        let step = root.map_or(0.0, |root| root.get_physics_process_delta_time() as f32);
        FRAME.store(frame, Ordering::Relaxed);
        STEP_BITS.store(step.to_bits(), Ordering::Relaxed);
        let has_terrain = far_grounds().is_some_and(|grounds| !grounds.is_empty());
        let period = if has_terrain { UPDATE_PERIOD } else { SLOW_CHECK_PERIOD };
        let mut due = Vec::new();
        this.bind_mut().agents.retain(|(id, was_moved)| {
            let is_ticking = Arc::strong_count(was_moved) > 1;
            let needs_turn = !was_moved.swap(false, Ordering::Relaxed)
                || frame.wrapping_add(id.to_i64() as u64).is_multiple_of(period);
            due.extend((is_ticking && needs_turn).then_some(*id));
            is_ticking
        });
        // A handler of one agent's signal may free another.
        due.into_iter().filter_map(|id| Gd::try_from_instance_id(id).ok()).for_each(KarstNavAgent::take_turn);
    }
}

/// An agent gets turns for as long as it holds this.
pub struct Ticket {
    was_moved: Arc<AtomicBool>,
    _ticker: Gd<KarstAgentTicker>,
}

impl Ticket {
    pub fn new(agent: InstanceId) -> Self {
        let mut ticker = shared(&TICKER, || {
            let ticker = KarstAgentTicker::new_gd();
            set_ticking(&ticker, "physics_frame", "tick", true);
            ticker
        });
        let was_moved = Arc::default();
        ticker.bind_mut().agents.push((agent, Arc::clone(&was_moved)));
        Self { was_moved, _ticker: ticker }
    }

    pub fn waive_next_turn(&self) {
        self.was_moved.store(true, Ordering::Relaxed);
    }
}
