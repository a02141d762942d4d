//! Gives an agent's mover its body, its map and its crowd.

use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;
use godot::classes::Engine;
use godot::prelude::*;
use karst_base::lock;
use karst_movement::{AvoidanceSettings, FlightLimits, MAX_DISTANCE, MoveRequest, MoverSettings};
use karst_nav::agent::{Surroundings, agent_settings};
use karst_scene::character::crowd::{CROWD, KarstCrowdKeeper};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::objects::members;

use super::KarstNavAgent;
use super::parent::{Parent, ParentRays, Pose};
use super::stepping::SteadyShift;
use crate::grid::{GRID_GROUP, NavGrid3D};
use crate::maps::{GridHandle, Navmesh, NavmeshFallback};

/// The parent's shapes are measured, and an agent without a grid looks for one, once in this many physics frames.
pub const SLOW_CHECK_PERIOD: u64 = 64;
/// An agent whose script has not moved it for this many seconds counts as standing.
const IDLE_TIME: f32 = 0.05;

/// Where the parent is, and what it travels on.
pub struct Situation {
    pub parent: Rc<Parent>,
    pub pose: Pose,
    pub grid: Option<Gd<NavGrid3D>>,
    navmesh: Option<Arc<Navmesh>>,
    radius: f64,
    layers: u32,
    steers_without_map: bool,
}

impl Situation {
    fn surroundings(&self) -> Surroundings<GridHandle, NavmeshFallback<ParentRays<'_>>> {
        let Self { radius, layers, steers_without_map, .. } = *self;
        Surroundings {
            grid: self.grid.clone().map(|grid| GridHandle { grid, radius, layers }),
            fallback: NavmeshFallback {
                rays: self.parent.rays(),
                navmesh: self.navmesh.clone(),
                layers,
                steers_without_map,
            },
        }
    }
}

/// The last velocity that a script has asked for.
#[derive(Clone, Copy)]
pub struct LastStep {
    pub frame: u64,
    /// The parent's position, the target, and the speed and the step that were asked with.
    inputs: (Vec3, Vector3, f32, f32),
    velocity: Vec3,
}

impl LastStep {
    pub fn repeat(&mut self, frame: u64, request: MoveRequest) {
        self.frame = frame;
        self.inputs = (request.position, request.goal.engine(), request.speed, request.step);
    }
}

impl KarstNavAgent {
    fn avoids_by_velocity(&self) -> bool {
        self.avoidance_enabled && self.avoidance_mode == Self::AVOIDANCE_VELOCITY
    }

    /// A value that is negative or not a number counts as the least that is allowed.
    fn mover_settings(&self) -> MoverSettings {
        let amount = |value: f64| if value.is_nan() { 0.0 } else { (value as f32).clamp(0.0, MAX_DISTANCE) };
        MoverSettings {
            avoidance: AvoidanceSettings {
                is_enabled: true,
                layers: self.avoidance_layers as u32,
                mask: self.avoidance_mask as u32,
                priority: amount(self.avoidance_priority).min(1.0),
            },
            flight: FlightLimits {
                acceleration: amount(self.flight_max_acceleration),
                turn_rate: amount(self.flight_max_turn_rate).to_radians(),
            },
            ..agent_settings(
                self.path_desired_distance as f32,
                self.target_desired_distance as f32,
                self.path_max_distance as f32,
            )
        }
    }

    /// Returns the grid that is set, or else the one in use, or else the best one in the parent's world.
    fn find_grid(&mut self, parent: &Gd<Node3D>) -> Option<Gd<NavGrid3D>> {
        let path_grid_id = || InstanceId::try_from_i64(self.state.path_grid_id()? as i64);
        let grid_in_use = || Gd::try_from_instance_id(self.convoy_grid().or_else(path_grid_id)?).ok();
        self.get_nav_grid().or_else(grid_in_use).or_else(|| {
            if self.goes_without_grid {
                return None;
            }
            let mut grids = members::<NavGrid3D>(GRID_GROUP);
            grids.retain(|grid| grid.get_world_3d() == parent.get_world_3d());
            let position = parent.get_global_transform().origin;
            let containing = grids.iter_mut().position(|grid| grid.bind_mut().contains_position(position));
            grids.into_iter().nth(containing.unwrap_or(0))
        })
    }

    pub(super) fn situation(&mut self) -> Option<Situation> {
        if self.parent_body.is_none() {
            self.parent_body = Some(Rc::new(Parent::new(self.parent()?)));
        }
        let parent = self.parent_body.clone()?;
        let node = &parent.body_node.node;
        let grid = self.find_grid(node);
        let navmesh = grid.is_none().then(|| Navmesh::of(node, parent.body_node.world_id)).flatten();
        let steers_without_map = self.avoidance_mode == Self::AVOIDANCE_VELOCITY;
        self.goes_without_grid = grid.is_none() && (navmesh.is_some() || steers_without_map);
        let (grid_flies, grid_radius, step_height) =
            grid.as_ref().map(Gd::bind).map_or((None, 0.0, 0.0), |grid| {
                (Some(!grid.is_for_walking()), grid.clearance(), grid.baked_step_height())
            });
        let flies = grid_flies.unwrap_or_else(|| navmesh.is_none() && parent.floats());
        self.flies = flies;
        let own_radius =
            Some(self.radius as f32).filter(|radius| (f32::MIN_POSITIVE..MAX_DISTANCE).contains(radius));
        let grid_radius = Some(grid_radius).filter(|&radius| radius > 0.0 && !parent.body_node.has_shapes());
        let mut pose = parent.measure(flies, own_radius.or(grid_radius), self.motor_state)?;
        pose.body.step_height = pose.body.step_height.max(step_height);
        self.step_height = pose.body.step_height;
        pose.body.is_scripted = !self.moves_parent || parent.body_node.character.is_none();
        let layers = self.navigation_layers as u32;
        Some(Situation { parent, pose, grid, navmesh, radius: self.radius, layers, steers_without_map })
    }

    pub(super) fn update(&mut self) -> Option<Situation> {
        let situation = self.situation()?;
        self.state.mover_mut().settings = self.mover_settings();
        match &situation.grid {
            _ if !self.state.needs_grid() => {}
            Some(grid) if self.uses_convoy() => self.join_convoy(grid.clone()),
            None if self.uses_convoy() || !self.goes_without_grid => {
                if self.state.report_missing_grid() {
                    let advice = if self.uses_convoy() {
                        "a team needs one, but AVOIDANCE_VELOCITY does not"
                    } else {
                        "it has no navmesh either"
                    };
                    godot::global::push_warning(vslice![format!(
                        "KarstNavAgent: the scene has no NavGrid3D to plan on; {advice}"
                    )]);
                }
            }
            _ => self.state.update(&mut situation.surroundings(), &situation.pose.body),
        }
        Some(situation)
    }

    pub(super) fn start_trip(&mut self, target: Vector3) {
        self.state.mover_mut().settings = self.mover_settings();
        // Any thread may set the target, so the parent is measured only if that has been prepared.
        let parent = self.parent_body.as_ref().filter(|_| self.state.has_ended_trip());
        let flies = self.flies;
        let pose = parent.and_then(|parent| parent.measure(flies, None, Default::default()));
        self.state.set_target(target.glam(), pose.as_ref().map(|pose| &pose.body));
    }

    /// Asking twice in a frame gives the same answer, and does not count as time.
    pub(super) fn next_velocity(&mut self, situation: &Situation, speed: f32, step: f32) -> Vec3 {
        let speed = speed.max(0.0);
        if self.uses_convoy() {
            return self.state.convoy_velocity(situation.pose.origin(), speed, step);
        }
        let frame = Engine::singleton().get_physics_frames();
        let inputs = (situation.pose.origin(), self.target_position, speed, step);
        let known = self
            .last_step
            .filter(|last| last.frame == frame && last.inputs == inputs && !self.state.is_finished());
        if !(step > 0.0 && step.is_finite()) || known.is_some() {
            return known.map_or(Vec3::ZERO, |known| known.velocity);
        }
        let mut crowd = self.avoids_by_velocity().then(|| lock(&CROWD));
        let speed = speed.min(f32::MAX.sqrt());
        let velocity = self.state.steer(
            &mut situation.surroundings(),
            crowd.as_deref_mut(),
            &situation.pose.body,
            speed,
            step,
        );
        self.last_step = Some(LastStep { frame, inputs, velocity });
        self.steady_shift = SteadyShift::Unknown;
        if self.avoids_by_velocity() {
            let request = self.move_request(inputs.0, speed, step);
            self.state.keep_move(&situation.pose.body, request);
        }
        self.waive_next_turn();
        velocity
    }

    /// An agent that has just been moved needs no turn, unless it glides or has yet to be set up.
    pub(super) fn waive_next_turn(&self) {
        let is_set_up = self.parent_body.as_ref().is_some_and(|parent| parent.can_cast_rays)
            && (self.crowd_keeper.is_some() || !self.avoids_by_velocity());
        if let Some(ticket) = self.ticket.as_ref().filter(|_| is_set_up && !self.far.is_gliding()) {
            ticket.waive_next_turn();
        }
    }

    pub(super) fn safe_velocity(&mut self, situation: &Situation, wanted: Vec3) -> Vec3 {
        let step = self.base().get_physics_process_delta_time() as f32;
        if !self.avoids_by_velocity() || !wanted.is_finite() || step <= 0.0 {
            return wanted;
        }
        let body = &situation.pose.body;
        let velocity = self.state.make_safe(
            &mut situation.surroundings(),
            Some(&mut lock(&CROWD)),
            body,
            wanted.clamp_length_max(karst_movement::MAX_SPEED),
            step,
        );
        let frame = Engine::singleton().get_physics_frames();
        self.last_step =
            Some(LastStep { frame, inputs: (Vec3::NAN, self.target_position, 0.0, step), velocity });
        if body.flies { velocity } else { velocity.with_y(wanted.y) }
    }

    /// Returns how far a parent that does not collide moves, and whether the next step can be the same.
    pub(super) fn shift_on_path(
        &self,
        situation: &Situation,
        velocity: Vec3,
        speed: f32,
        step: f32,
    ) -> (Vec3, bool) {
        let Situation { parent, pose, .. } = situation;
        let shift = velocity * step;
        let mover = self.state.mover();
        if pose.body.flies
            || mover.crossing.is_some()
            || speed <= 0.0
            || shift == Vec3::ZERO && !self.uses_convoy()
        {
            return (shift, true);
        }
        let rise = self.state.rise_onto_path(pose.origin(), shift);
        // A level path needs no ray, and neither does a grid's, while the parent is on it.
        let is_on_path = mover.follower().is_some()
            && (rise.abs() < 1e-4 || situation.grid.is_some() && !mover.is_deflected());
        if is_on_path || self.uses_convoy() {
            return (shift + Vec3::Y * rise, true);
        }
        (shift + Vec3::Y * parent.rise_onto_floor(*pose, shift).unwrap_or(rise), false)
    }

    /// Runs at the start of each physics frame. Returns whether the agent is to be updated now, which one that its
    /// script moves in every frame need not be.
    pub(super) fn begin_frame(&mut self) -> bool {
        let frame = Engine::singleton().get_physics_frames();
        let is_slow_check_due =
            frame.wrapping_add(self.base().instance_id().to_i64() as u64).is_multiple_of(SLOW_CHECK_PERIOD);
        if is_slow_check_due || self.parent_body.as_ref().is_none_or(|parent| !parent.can_cast_rays) {
            self.parent_body = self.parent().map(|node| Rc::new(Parent::new(node)));
            self.goes_without_grid = false;
        }
        if self.avoids_by_velocity() && self.crowd_keeper.is_none() {
            self.crowd_keeper = Some(KarstCrowdKeeper::shared());
        }
        let was_moved = self.last_step.is_some_and(|last| last.frame + 1 >= frame);
        !was_moved && (self.state.needs_grid() || self.avoids_by_velocity() || self.last_step.is_some())
    }

    /// Keeps the crowd informed of an agent that its script leaves alone.
    pub(super) fn stand_by(&mut self, situation: &Situation) {
        let frame = Engine::singleton().get_physics_frames();
        let tick = self.base().get_physics_process_delta_time() as f32;
        let is_moving =
            |last: LastStep| (frame - last.frame) as f32 * tick <= last.inputs.3.max(IDLE_TIME) + tick;
        if self.last_step.is_some_and(is_moving) {
            return;
        }
        if self.avoids_by_velocity() {
            // A script that has moved the agent before will do so again when it is no longer finished.
            let can_make_way = (self.last_step.is_some() || self.is_polled) && !self.state.needs_grid();
            self.state.mover_mut().report_idle(&mut lock(&CROWD), &situation.pose.body, can_make_way);
        } else {
            self.state.mover_mut().halt();
            self.last_step = None;
        }
    }

    pub(super) fn leave_crowd(&mut self) {
        if let Some(parent) =
            self.parent_body.as_ref().filter(|_| self.crowd_keeper.is_some() || self.last_step.is_some())
        {
            lock(&CROWD).remove(parent.body_node.id());
        }
    }
}
