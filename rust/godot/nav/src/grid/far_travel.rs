//! Gives a trip beyond a following grid's box its terrain, its cells and its share of the frame.

use std::sync::Mutex;

use glam::Vec3;
use godot::classes::Engine;
use godot::prelude::*;
use karst_base::lock;
use karst_movement::RayCaster;
use karst_nav::far::{FarTrip, Land, Leg, LegRequest, Traveller};
use karst_scene::character::body_node::world_id_of;
use karst_scene::character::far_body::GlideRule;
use karst_scene::convert::{ToEngine, ToGlam, precise};
use karst_scene::far_grounds::far_grounds;

use super::NavGrid3D;

/// All travellers together probe this many steps in a physics frame, and none more than its share.
const PROBES_PER_FRAME: u32 = 300;
const PROBES_PER_TRAVELLER: u32 = 100;

/// The physics frame that last probed, and how many steps it has left.
static PROBE_BUDGET: Mutex<(u64, u32)> = Mutex::new((0, PROBES_PER_FRAME));

impl NavGrid3D {
    /// Whether the box follows a node, and a position is outside it.
    pub fn is_beyond_moving_box(&mut self, position: Vec3) -> bool {
        self.follow_target_position().is_some() && !self.contains_position(position.engine())
    }

    /// Says whether a body that travels on this grid glides at a position, should no viewer be near.
    pub fn glide_rule(&mut self, position: Vec3) -> GlideRule {
        if self.is_beyond_moving_box(position) { GlideRule::Always } else { GlideRule::RatherThanFall }
    }

    /// A grid that follows nothing, is for swimmers or cannot be asked leaves the whole trip to its ordinary search.
    pub(crate) fn next_leg(
        &mut self,
        trip: &mut FarTrip,
        rays: &mut impl RayCaster,
        [from, goal]: [Vec3; 2],
        radius: f64,
        layers: u32,
    ) -> Leg {
        let is_following = self.base().is_inside_tree()
            && self.cells.volume().is_some_and(|volume| {
                !volume.is_from_map() && !volume.footing_settings().is_confined_to_water
            });
        let Some(target) = self.follow_target_position().filter(|_| is_following) else { return Leg::ToGoal };
        let Some(land) = self.land_under([from, goal]) else { return Leg::Pending };
        let traveller = self.traveller(radius);
        let is_box_coming = self.cells.scroll_step_toward(precise(target)).is_some()
            && (target.glam() - from).abs().cmplt(self.size.glam() / 4.0).all();

        let engine = Engine::singleton();
        let frame = engine.get_physics_frames();
        let now = frame as f64 / f64::from(engine.get_physics_ticks_per_second());
        let mut probe_budget = take_probes(frame);
        let leg = self.with_query(radius, |query, _| {
            let grid = Some(query.with_layers(layers));
            let probe_budget = &mut probe_budget;
            trip.next_leg(LegRequest {
                land: &land,
                grid,
                is_box_coming,
                rays,
                probe_budget,
                traveller,
                from,
                goal,
                now,
            })
        });
        lock(&PROBE_BUDGET).1 += probe_budget;
        if let Ok(Leg::Failed(failure)) = leg {
            self.last_error.note(failure.message());
        }
        leg.unwrap_or(Leg::ToGoal)
    }

    /// Returns the terrain that has both ends, or else flat land. `None` means that this thread cannot know yet.
    fn land_under(&self, ends: [Vec3; 2]) -> Option<Land> {
        let world_id = world_id_of(&self.base());
        let mask = self.collision_mask as u32;
        let grounds = far_grounds()?;
        let ground =
            grounds.iter().find(|ground| ends.iter().all(|&end| ground.is_solid_under(world_id, mask, end)));
        Some(ground.map_or_else(Land::flat, |ground| ground.land.clone()))
    }

    /// Beyond the box, a body keeps to the same limits as the cells were baked with.
    fn traveller(&self, radius: f64) -> Traveller {
        let radius = if radius > 0.0 { radius } else { self.agent_radius } as f32;
        let footing = self.cells.volume().map_or(self.footing_settings(), |volume| volume.footing_settings());
        match self.cells.volume().and_then(|volume| volume.walk_settings()) {
            Some(walking) => Traveller {
                radius,
                height: walking.height,
                step_height: walking.step_height,
                max_grade: walking.max_slope.to_radians().tan(),
                flies: false,
                footing,
            },
            None => Traveller {
                radius,
                height: 2.0 * radius,
                step_height: 0.0,
                max_grade: 0.0,
                flies: true,
                footing,
            },
        }
    }
}

/// Takes one traveller's share of the frame's probes. What it does not use must be given back.
fn take_probes(frame: u64) -> u32 {
    let mut budget = lock(&PROBE_BUDGET);
    if budget.0 != frame {
        *budget = (frame, PROBES_PER_FRAME);
    }
    let share = budget.1.min(PROBES_PER_TRAVELLER);
    budget.1 -= share;
    share
}
