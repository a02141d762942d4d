//! The `KarstNavAgent` node.

mod collision_exceptions;
mod grid_handle;

use glam::{DVec3, Vec3};
use godot::classes::notify::NodeNotification;
use godot::classes::{CharacterBody3D, PhysicsBody3D};
use godot::prelude::*;
use karst_movement::MotorState;
use karst_nav::agent::{AgentEvent, AgentSettings, NavAgent};
use karst_nav::team::ConvoyMember;
use karst_nav::{PathStatus, QueryError, QueryStatus};
use karst_scene::character::motor::move_character;
use karst_scene::convert::{ToEngine, ToGlam, precise};
use karst_scene::objects::{emit, in_editor, members, set_ticking};
use karst_scene::threads::{Guarded, threads};

use self::collision_exceptions::CollisionExceptions;
use self::grid_handle::GridHandle;
use crate::grid::{GRID_GROUP, NavGrid3D};
use crate::path::KarstPath;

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

    pub(crate) state: NavAgent,
    /// Grids are kept by id, because they may be freed.
    nav_grid_id: Option<InstanceId>,
    /// The grid whose convoy the agent has joined.
    convoy_grid_id: Option<InstanceId>,
    collision_exceptions: CollisionExceptions,
    /// Events that a signal handler causes wait for the next update. Otherwise a handler that asks for a new path
    /// would never end.
    is_emitting: bool,
    motor_state: MotorState,
    base: Base<Node>,
}

impl Guarded for KarstNavAgent {}

#[godot_api]
impl INode for KarstNavAgent {
    fn on_notification(&mut self, what: NodeNotification) {
        if matches!(what, NodeNotification::ENTER_TREE | NodeNotification::EXIT_TREE) && !in_editor() {
            set_ticking(&self.to_gd(), "physics_frame", "_tick", what == NodeNotification::ENTER_TREE);
            self.leave_convoy();
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        if self.base().get_parent().is_some_and(|parent| parent.is_class("Node3D")) {
            return PackedStringArray::new();
        }
        [GString::from("Make this a child of the Node3D that it should lead.")].into()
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
        this.bind_mut().state.announce_steering();
        Self::read_updated(&this, NavAgent::next_position).unwrap_or_default().engine()
    }

    /// The velocity toward the next point, of at most `speed`, that does not overshoot that point
    /// within `delta` seconds. On a walking grid it is level.
    #[func(gd_self)]
    fn get_next_velocity(mut this: Gd<Self>, speed: f32, delta: f32) -> Vector3 {
        this.bind_mut().state.announce_speed(speed);
        Self::read_updated(&this, |state, position| state.velocity(position, speed, delta))
            .unwrap_or_default()
            .engine()
    }

    /// Moves the parent along the path for one physics frame. A `CharacterBody3D` collides, and on a
    /// walking grid it falls and takes steps of up to 0.3 m. Any other parent is put on the path.
    #[func(gd_self)]
    fn move_parent(mut this: Gd<Self>, speed: f32) {
        let delta = this.get_physics_process_delta_time() as f32;
        let velocity = Self::get_next_velocity(this.clone(), speed, delta).glam();
        // A signal handler may have freed the agent.
        let parent = if this.is_instance_valid() && delta > 0.0 { this.bind().parent() } else { None };
        let Some(mut parent) = parent else { return };
        let position = parent.get_global_position().glam();
        match parent.clone().try_cast::<CharacterBody3D>() {
            Ok(character) => {
                let walks = this.bind().find_grid(position).is_some_and(|grid| grid.bind().is_for_walking());
                let previous = this.bind().motor_state;
                let motor_state = move_character(character, velocity, !walks, previous, delta);
                this.bind_mut().motor_state = motor_state;
            }
            Err(_) => {
                let rise = this.bind().state.rise_onto_path(position, velocity, speed, delta);
                parent.set_global_position((position + velocity * delta + Vec3::Y * rise).engine());
            }
        }
    }

    /// Whether there is nowhere to go: it has arrived, has no target, or has no path.
    #[func(gd_self)]
    fn is_navigation_finished(this: Gd<Self>) -> bool {
        Self::read_updated(&this, |state, _| state.is_finished()).unwrap_or(true)
    }

    /// Whether a path leads to the target, or toward it.
    #[func(gd_self)]
    fn is_target_reachable(this: Gd<Self>) -> bool {
        matches!(Self::updated_status(&this), Ok(PathStatus::Found | PathStatus::Partial))
    }

    /// The `KarstPath` status of its last query.
    #[func(gd_self)]
    fn get_path_status(this: Gd<Self>) -> i64 {
        KarstPath::status_code(Self::updated_status(&this))
    }

    /// The global points of its path, or with PRA* or a budget, of the current stretch.
    #[threads(any)]
    #[func]
    fn get_current_navigation_path(&self) -> PackedVector3Array {
        self.state.path_points().map(|point| point.engine()).collect()
    }

    /// Which of those points it is heading for.
    #[threads(any)]
    #[func]
    fn get_current_navigation_path_index(&self) -> i64 {
        self.state.next_point_index() as i64
    }

    /// Forgets the target.
    #[threads(any)]
    #[func]
    fn stop(&mut self) {
        self.state.stop();
    }

    /// Plans again, as after a change of weights or of the planner.
    #[threads(any)]
    #[func]
    fn repath(&mut self) {
        self.state.repath();
    }

    #[threads(any)]
    #[func]
    fn set_target_position(&mut self, position: Vector3) {
        self.state.set_target(position.glam(), self.position(), &self.settings());
        self.target_position = position;
    }

    #[func]
    fn _shift_origin(&mut self, by: Vector3) {
        self.target_position += by;
        self.state.shift_origin(precise(by));
    }

    #[func]
    fn set_avoidance_enabled(&mut self, is_on: bool) {
        if self.avoidance_enabled != is_on {
            self.avoidance_enabled = is_on;
            self.state.set_uses_convoy(is_on);
            self.leave_convoy();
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
        Gd::try_from_instance_id(self.nav_grid_id?).ok()
    }

    #[threads(any)]
    #[func]
    fn set_nav_grid(&mut self, grid: Option<Gd<NavGrid3D>>) {
        self.nav_grid_id = grid.map(|grid| grid.instance_id());
        self.repath();
    }

    #[func(gd_self)]
    fn _tick(this: Gd<Self>) {
        if this.is_inside_tree() && this.can_process() {
            Self::update_and_emit(&this);
        }
    }
}

impl KarstNavAgent {
    pub(crate) fn settings(&self) -> AgentSettings {
        AgentSettings {
            radius: self.radius,
            path_desired_distance: self.path_desired_distance as f32,
            target_desired_distance: self.target_desired_distance as f32,
            path_max_distance: self.path_max_distance as f32,
        }
    }

    pub(crate) fn parent(&self) -> Option<Gd<Node3D>> {
        self.base().get_parent()?.try_cast::<Node3D>().ok().filter(|parent| parent.is_inside_tree())
    }

    fn position(&self) -> Option<Vec3> {
        // Unlike the position alone, the transform can be read from any thread.
        Some(self.parent()?.get_global_transform().origin.glam())
    }

    /// Returns the grid that is set, or else the one in use, or else the best one in the parent's world.
    fn find_grid(&self, position: Vec3) -> Option<Gd<NavGrid3D>> {
        let path_grid_id = || InstanceId::try_from_i64(self.state.path_grid_id()? as i64);
        let grid_in_use = || Gd::try_from_instance_id(self.convoy_grid().or_else(path_grid_id)?).ok();
        self.get_nav_grid().or_else(grid_in_use).or_else(|| {
            let world = self.parent().map(|parent| parent.get_world_3d());
            let mut grids = members::<NavGrid3D>(GRID_GROUP);
            grids.retain(|grid| Some(grid.get_world_3d()) == world);
            let containing =
                grids.iter_mut().position(|grid| grid.bind_mut().contains_position(position.engine()));
            grids.into_iter().nth(containing.unwrap_or(0))
        })
    }

    fn update(&mut self) {
        let Some(position) = self.position().filter(|_| self.state.needs_grid()) else { return };
        match self.find_grid(position) {
            Some(grid) if self.avoidance_enabled => self.join_convoy(grid),
            Some(grid) => self.state.update(&mut GridHandle(grid), position, self.settings()),
            None => {
                if self.state.report_missing_grid() {
                    godot::global::push_warning(vslice![
                        "KarstNavAgent: the scene has no NavGrid3D to plan on"
                    ]);
                }
            }
        }
    }

    /// Returns whether it emitted any signal. A handler may have freed the agent by then.
    fn update_and_emit(this: &Gd<Self>) -> bool {
        let mut agent = this.clone();
        let mut node = agent.bind_mut();
        node.update();
        if node.is_emitting {
            return false;
        }
        node.is_emitting = true;
        let events = node.state.take_events();
        drop(node);
        let is_alive = events.iter().all(|&event| Self::emit_event(this, event));
        if is_alive {
            agent.bind_mut().is_emitting = false;
        }
        !events.is_empty()
    }

    /// Returns whether the agent is still alive.
    fn emit_event(this: &Gd<Self>, event: AgentEvent) -> bool {
        match event {
            AgentEvent::PathChanged => emit(this, "path_changed", &[]),
            AgentEvent::PathCut => emit(this, "path_cut", &[]),
            AgentEvent::TargetReached => emit(this, "target_reached", &[]),
            AgentEvent::Finished => emit(this, "navigation_finished", &[]),
            AgentEvent::Failed(status) => {
                emit(this, "navigation_failed", vslice![KarstPath::status_code(status)])
            }
        }
    }

    /// Updates the agent, and calls `read` with its state and position. Returns `None` if it was freed or has no
    /// position.
    fn read_updated<T>(this: &Gd<Self>, read: impl FnOnce(&NavAgent, Vec3) -> T) -> Option<T> {
        if Self::update_and_emit(this) && this.is_instance_valid() {
            // A handler may have set a new target.
            Self::update_and_emit(this);
        }
        let node = this.is_instance_valid().then(|| this.bind())?;
        Some(read(&node.state, node.position()?))
    }

    fn updated_status(this: &Gd<Self>) -> QueryStatus {
        Self::update_and_emit(this);
        if !this.is_instance_valid() {
            return Err(QueryError::NotBaked);
        }
        let node = this.bind();
        node.state.status(node.convoy_grid().is_some())
    }

    /// Returns the grid whose convoy the agent is in.
    pub(crate) fn convoy_grid(&self) -> Option<InstanceId> {
        self.convoy_grid_id.filter(|_| self.avoidance_enabled && self.parent().is_some())
    }

    fn join_convoy(&mut self, mut grid: Gd<NavGrid3D>) {
        if self.convoy_grid_id != Some(grid.instance_id()) {
            self.convoy_grid_id = Some(grid.instance_id());
            grid.bind_mut().add_convoy_agent(self.base().instance_id());
        }
    }

    /// The grid drops the agent from its roster in its next update.
    fn leave_convoy(&mut self) {
        self.convoy_grid_id = None;
        self.collision_exceptions.remove_all();
        self.state.leave_convoy();
    }

    pub(crate) fn convoy_member(&self) -> ConvoyMember {
        let position = self.parent().map_or(DVec3::ZERO, |parent| precise(parent.get_global_position()));
        self.state.convoy_member(self.base().instance_id().to_i64() as u64, position)
    }

    /// Returns the bodies that the parent slid along, if its last move fell short of its order.
    pub(crate) fn blocking_bodies(&self, position: DVec3) -> Vec<Gd<PhysicsBody3D>> {
        if !self.state.is_behind_order(position) {
            return Vec::new();
        }
        let Some(Ok(body)) = self.parent().map(Gd::try_cast::<CharacterBody3D>) else { return Vec::new() };
        let collider = |index| body.get_slide_collision(index)?.get_collider()?.try_cast().ok();
        (0..body.get_slide_collision_count()).filter_map(collider).collect()
    }

    pub(crate) fn stop_colliding_with(&mut self, teammate: &Gd<PhysicsBody3D>) {
        if let Some(Ok(body)) = self.parent().map(Gd::try_cast::<PhysicsBody3D>) {
            self.collision_exceptions.add(body, teammate);
        }
    }
}
