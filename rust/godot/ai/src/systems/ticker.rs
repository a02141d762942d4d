//! Runs one physics tick for all characters.
//!
//! No script can replace it as it would `_physics_process`, and no node is in the middle of a call of its own when
//! a handler frees it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::prelude::*;

use karst_ai::TurnScheduler;
use karst_base::lock;
use karst_scene::changes::ChangeTracker;
use karst_scene::character::crowd::{CROWD, KarstCrowdKeeper};
use karst_scene::ground::GROUNDS;
use karst_scene::monitors::{Area, timed};
use karst_scene::objects::{scene_tree, set_ticking, shared};
use karst_scene::project_settings::CountSetting;

use crate::character::Character;
use crate::crowd::Crowd;
use crate::systems::census::Census;
use crate::systems::{far_travel, placement, turn};

pub const RAY_BUDGET: CountSetting =
    CountSetting { name: "karst/ai/rays_per_tick", default: 96, usual_max: 4096 };

/// Point queries may overdraw the budget of rays up to this many times, or a busy crowd would never finish one.
const QUERY_BUDGET_FACTOR: u32 = 4;

thread_local!(static TICKER: Cell<Option<InstanceId>> = const { Cell::new(None) });

/// Lives as long as a character holds it.
#[derive(GodotClass)]
#[class(init, tool, internal)]
pub struct KarstTicker {
    crowd: Rc<Crowd>,
    state: Rc<RefCell<TickerState>>,
    /// Made with the ticker, this ticks before it.
    crowd_keeper: Option<Gd<KarstCrowdKeeper>>,
}

#[godot_api]
impl KarstTicker {
    #[func(gd_self)]
    fn tick(this: Gd<Self>) {
        // The borrow must end before the tick, in which a script may add a character.
        let ticker = this.bind();
        let crowd = Rc::clone(&ticker.crowd);
        let state = Rc::clone(&ticker.state);
        drop(ticker);
        let root = scene_tree().and_then(|tree| tree.get_root());
        let step = root.map_or(0.0, |root| root.get_physics_process_delta_time()) as f32;
        if step > 0.0 {
            timed(Area::Characters, || state.borrow_mut().tick(&crowd, step));
        }
    }

    /// Adds a character to the crowd. The caller must hold the result for as long as the character lives.
    pub fn add(character: &Rc<Character>) -> Gd<Self> {
        let ticker = shared(&TICKER, || {
            let mut ticker = Self::new_gd();
            ticker.bind_mut().crowd_keeper = Some(KarstCrowdKeeper::shared());
            ticker.bind().crowd.make_current();
            set_ticking(&ticker, "physics_frame", "tick", true);
            ticker
        });
        ticker.bind().crowd.newcomers.borrow_mut().push(Rc::clone(character));
        ticker
    }
}

/// What one tick leaves for the next. Characters never see it.
#[derive(Default)]
struct TickerState {
    census: Census,
    turns: TurnScheduler,
    ground_changes: ChangeTracker,
}

impl TickerState {
    fn tick(&mut self, crowd: &Crowd, step: f32) {
        crowd.clear_tick_caches();
        let has_list_changed = crowd.needs_review.take() || !crowd.newcomers.borrow().is_empty();
        if has_list_changed {
            self.update_list(crowd);
        }
        let characters = crowd.characters.borrow();
        let changed_regions = self.ground_changes.poll(&GROUNDS.all());
        if !changed_regions.is_empty() {
            characters
                .iter()
                .for_each(|character| placement::note_ground_change(character, &changed_regions));
        }
        let mut has_spawns = false;
        for character in
            characters.iter().filter(|character| has_list_changed && character.is_waiting_to_spawn())
        {
            has_spawns |= turn::prepare(character, crowd);
        }
        far_travel::update_all(&characters);
        self.census.take(crowd, &characters, has_list_changed, step);
        if has_spawns {
            placement::spawn_all(&characters, &crowd.index());
        }
        self.census.spread_noises(crowd, &characters);

        wake_those_in_the_way(&characters);

        crowd.index().query_budget.set(RAY_BUDGET.get().max(1).saturating_mul(QUERY_BUDGET_FACTOR));
        for index in self.turns.begin(characters.len(), step, RAY_BUDGET.get()) {
            let ray_count = turn::tick(&characters[index], crowd, step, self.turns.grant());
            self.turns.spend(ray_count);
        }
    }

    fn update_list(&mut self, crowd: &Crowd) {
        let mut characters = crowd.characters.borrow_mut();
        characters.append(&mut crowd.newcomers.borrow_mut());
        let mut kept_count = 0;
        characters.retain(|character| {
            let is_gone = character.lifecycle.is_gone.get();
            if is_gone {
                self.turns.remove(kept_count);
                character.parts.mover.iter().for_each(|mover| mover.far.forget());
            } else {
                kept_count += 1;
            }
            !is_gone
        });
    }
}

/// A character that stands is left alone between its turns, until another asks it to make way.
fn wake_those_in_the_way(characters: &[Rc<Character>]) {
    let asked = lock(&CROWD).take_yield_requests();
    if asked.is_empty() {
        return;
    }
    for character in characters {
        if character.snapshot.get().is_some_and(|snapshot| asked.contains(&snapshot.neighbor.id)) {
            character.timer.set_steady_time(0.0);
        }
    }
}
