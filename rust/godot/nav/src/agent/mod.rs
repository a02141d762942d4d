//! The `KarstNavAgent` node.

mod membership;
mod trip;

use godot::classes::CharacterBody3D;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use karst_movement::{MotorState, PathFollower};
use karst_nav::PathStatus;

use self::membership::Membership;
use self::trip::Journey;
use super::NavGrid3D;
use super::path::{KarstPath, Refusal};
use karst_scene::character::motor::move_character;
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::objects::{in_editor, set_ticking};
use karst_scene::threads::{Guarded, threads};

/// Leads its parent along the paths of a `NavGrid3D`, as `NavigationAgent3D` does on a navmesh.
///
/// Set `target_position`, and in each physics frame call `move_parent()` or use `get_next_velocity()`. It plans
/// again when the target moves, the path is cut, or the parent strays.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstNavAgent {
    /// The grid to plan on. Without one, it takes the first whose box holds the parent.
    #[export]
    #[var(get, set)]
    nav_grid: PhantomVar<Option<Gd<NavGrid3D>>>,
    /// The parent's radius. 0 uses the grid's `agent_radius`; others need its `extra_radii`.
    #[export(range = (0.0, 4.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    radius: f64,
    /// It keeps clear of all others on its grid that have this on, by the grid's `team_planner`. They go from cell to cell in step.
    #[export]
    #[var(set)]
    avoidance_enabled: bool,
    /// A corner counts as passed from this near. More cuts corners, and uses up the path's clearance.
    #[export(range = (0.001, 2.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = 0.05)]
    path_desired_distance: f64,
    /// The trip ends this near to the end of the path.
    #[export(range = (0.001, 10.0, 0.001, or_greater, suffix = "m"))]
    #[init(val = 0.25)]
    target_desired_distance: f64,
    /// Further than this from the path, it plans again.
    #[export(range = (0.1, 20.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 3.0)]
    path_max_distance: f64,
    /// The global position to go to.
    #[var(set)]
    target_position: Vector3,

    grid: Option<InstanceId>,
    journey: Journey,
    membership: Membership,
    motor_state: MotorState,
    base: Base<Node>,
}

impl Guarded for KarstNavAgent {}

#[godot_api]
impl INode for KarstNavAgent {
    fn on_notification(&mut self, what: NodeNotification) {
        if matches!(what, NodeNotification::ENTER_TREE | NodeNotification::EXIT_TREE) && !in_editor() {
            set_ticking(&self.to_gd(), "physics_frame", "_tick", what == NodeNotification::ENTER_TREE);
            self.membership.leave();
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let is_placed = self.base().get_parent().is_some_and(|parent| parent.is_class("Node3D"));
        (!is_placed)
            .then(|| GString::from("Make this a child of the Node3D that it should lead."))
            .into_iter()
            .collect()
    }
}

#[threads(group)]
#[godot_api]
impl KarstNavAgent {
    /// It has a new path.
    #[signal]
    fn path_changed();

    /// Something now blocks the path. `path_changed` or `navigation_failed` follows.
    #[signal]
    fn path_cut();

    /// The parent is within `target_desired_distance` of the target. `navigation_finished` follows.
    #[signal]
    fn target_reached();

    /// The parent is at the end of its path, which is as near to the target as it can get.
    #[signal]
    fn navigation_finished();

    /// There is no path, for the reason of a `KarstPath` status. It keeps trying as the grid and the
    /// target change, but says so only once.
    #[signal]
    fn navigation_failed(status: i64);

    /// The global position to head for. The parent's own when there is nowhere to go.
    #[func(gd_self)]
    fn get_next_path_position(mut this: Gd<Self>) -> Vector3 {
        this.bind_mut().membership.speed.get_or_insert(0.0);
        let own =
            Self::read(this.clone(), |follower, position| *follower.remaining().first().unwrap_or(&position));
        own.map_or(glam::Vec3::ZERO, |own| {
            this.bind().membership.order.map_or(own, |order| order.corner.as_vec3())
        })
        .engine()
    }

    /// The velocity toward the next point, of at most `speed`, that does not overshoot that point
    /// within `delta` seconds. On a walking grid it is level.
    #[func(gd_self)]
    fn get_next_velocity(mut this: Gd<Self>, speed: f32, delta: f32) -> Vector3 {
        if this.bind().avoidance_enabled {
            this.bind_mut().membership.speed = Some(speed);
            let position = Self::read(this.clone(), |_, position| position);
            return position.map_or(Vector3::ZERO, |position| {
                this.bind().membership.velocity(position, speed, delta).engine()
            });
        }
        let velocity = |follower: &PathFollower, position| {
            (speed > 0.0 && delta > 0.0).then(|| follower.velocity(position, speed, delta))?
        };
        Self::read(this, velocity).flatten().unwrap_or_default().engine()
    }

    /// Moves the parent along the path for one physics frame. A `CharacterBody3D` collides, and on a
    /// walking grid it falls and takes steps of up to 0.3 m. Any other parent is put on the path.
    #[func(gd_self)]
    fn move_parent(mut this: Gd<Self>, speed: f32) {
        let step = this.get_physics_process_delta_time() as f32;
        let velocity = Self::get_next_velocity(this.clone(), speed, step).glam();
        let Some(mut parent) =
            this.is_instance_valid().then(|| this.bind().parent()).flatten().filter(|_| step > 0.0)
        else {
            return;
        };
        let (position, motor_state) = (parent.get_global_position().glam(), this.bind().motor_state);
        match parent.clone().try_cast::<CharacterBody3D>() {
            Ok(character) => {
                let walks = this.bind().find_grid(position).is_some_and(|grid| grid.bind().is_for_walking());
                let motor_state = move_character(character, velocity, !walks, motor_state, step);
                this.bind_mut().motor_state = motor_state;
            }
            Err(_) => {
                let ordered = this.bind().membership.order.map(|order| order.aim.y as f32 - position.y);
                let level_rise =
                    ordered.map(|rise| if velocity.y == 0.0 && speed > 0.0 { rise } else { 0.0 });
                let rise =
                    level_rise.unwrap_or_else(|| this.bind().journey.rise_along(position, velocity * step));
                parent.set_global_position((position + velocity * step + glam::Vec3::Y * rise).engine());
            }
        }
    }

    /// Whether there is nowhere to go: it has arrived, has no target, or has no path.
    #[func(gd_self)]
    fn is_navigation_finished(this: Gd<Self>) -> bool {
        let is_finished = Self::read(this.clone(), |follower, _| follower.remaining().is_empty());
        is_finished.is_none_or(|is_finished| {
            if this.bind().avoidance_enabled { this.bind().is_at_rest() } else { is_finished }
        })
    }

    /// Whether a path leads to the target, or toward it.
    #[func(gd_self)]
    fn is_target_reachable(this: Gd<Self>) -> bool {
        [PathStatus::Found, PathStatus::Partial]
            .map(|status| KarstPath::describe(status).0)
            .contains(&Self::get_path_status(this))
    }

    /// The `KarstPath` status of its last query.
    #[func(gd_self)]
    fn get_path_status(this: Gd<Self>) -> i64 {
        let status = Self::update(&this).then(|| {
            let node = this.bind();
            let awaited = node
                .team_grid()
                .and(node.membership.target)
                .map(|_| KarstPath::describe(PathStatus::Partial).0);
            node.journey.trip.as_ref().map(|trip| KarstPath::status_of(&trip.answer)).or(node
                .membership
                .status
                .or(awaited)
                .filter(|_| awaited.is_some()))
        });
        status.flatten().unwrap_or(KarstPath::status_of(&Err(Refusal::NotBaked)))
    }

    /// The global points of its path, or with PRA* or a budget, of the current stretch.
    #[threads(any)]
    #[func]
    fn get_current_navigation_path(&self) -> PackedVector3Array {
        let own =
            self.journey.trip.iter().flat_map(|trip| trip.follower.points()).map(|point| point.engine());
        own.chain(self.membership.points.iter().map(|point| point.engine())).collect()
    }

    /// Which of those points it is heading for.
    #[threads(any)]
    #[func]
    fn get_current_navigation_path_index(&self) -> i64 {
        let own = self.journey.trip.as_ref().map(|trip| trip.follower.next_index());
        own.or(self.membership.order.map(|order| order.next_index)).unwrap_or(0) as i64
    }

    /// Forgets the target.
    #[threads(any)]
    #[func]
    fn stop(&mut self) {
        self.journey.stop();
        self.membership.target = None;
    }

    /// Plans again, as after a change of weights or of the planner.
    #[threads(any)]
    #[func]
    fn repath(&mut self) {
        self.journey.trip.take_if(|_| self.journey.is_under_way);
    }

    #[threads(any)]
    #[func]
    fn set_target_position(&mut self, position: Vector3) {
        self.set_off_for(position.glam());
        self.target_position = position;
    }

    #[func]
    fn _shift_origin(&mut self, by: Vector3) {
        self.target_position += by;
        self.membership.target.iter_mut().for_each(|target| *target += karst_scene::convert::precise(by));
        self.repath();
    }

    #[func]
    fn set_avoidance_enabled(&mut self, is_on: bool) {
        if std::mem::replace(&mut self.avoidance_enabled, is_on) != is_on {
            self.journey.trip = None;
            self.membership.leave();
        }
    }

    #[threads(any)]
    #[func]
    fn set_radius(&mut self, radius: f64) {
        if std::mem::replace(&mut self.radius, radius) != radius {
            self.repath();
        }
    }

    #[threads(any)]
    #[func]
    fn get_nav_grid(&self) -> Option<Gd<NavGrid3D>> {
        Gd::try_from_instance_id(self.grid?).ok()
    }

    #[threads(any)]
    #[func]
    fn set_nav_grid(&mut self, grid: Option<Gd<NavGrid3D>>) {
        self.grid = grid.map(|grid| grid.instance_id());
        self.repath();
    }

    #[func(gd_self)]
    fn _tick(this: Gd<Self>) {
        if this.is_inside_tree() && this.can_process() {
            Self::update(&this);
        }
    }
}
