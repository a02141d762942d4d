//! The `KarstNavAgent` node.

mod collision_exceptions;
mod far_travel;
mod parent;
mod signals;
mod stepping;
mod team;
mod ticker;
mod travel;

use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_movement::MotorState;
use karst_nav::agent::NavAgent;
use karst_nav::{PathStatus, QueryError, QueryStatus};
use karst_scene::character::crowd::KarstCrowdKeeper;
use karst_scene::character::far_body::FarBody;
use karst_scene::convert::{ToEngine, ToGlam, precise};
use karst_scene::objects::in_editor;
use karst_scene::threads::{Guarded, threads};

use self::collision_exceptions::CollisionExceptions;
use self::parent::Parent;
use self::stepping::SteadyShift;
use self::ticker::Ticket;
use self::travel::LastStep;
use crate::grid::NavGrid3D;
use crate::path::KarstPath;

/// Leads its parent along the paths of a `NavGrid3D` or a navmesh, across links and past others.
///
/// Set `target_position`, and in each physics frame call `move_parent()` or use `get_next_velocity()`. It plans
/// again when the target moves, the path is cut, or the parent strays.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstNavAgent {
    /// The grid to plan on. Without one, it takes the first whose box holds the parent, or else the navmesh.
    #[export]
    #[var(get, set)]
    nav_grid: PhantomVar<Option<Gd<NavGrid3D>>>,
    /// The parent's radius. On a grid, others than its `agent_radius` need its `extra_radii`. At 0 it plans with
    /// the grid's, and avoids others with that of the parent's shapes.
    #[export(range = (0.0, 4.0, 0.01, or_greater, suffix = "m"))]
    #[var(set)]
    radius: f64,
    /// It takes the links and the navmeshes that have one of these layers, and minds the cost volumes that do.
    #[export(flags_3d_navigation)]
    #[var(set)]
    #[init(val = 1)]
    navigation_layers: i64,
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

    /// It keeps clear of others, in the way that `avoidance_mode` says.
    #[export_group(name = "Avoidance", prefix = "avoidance_")]
    #[export]
    #[var(set)]
    avoidance_enabled: bool,
    /// `AVOIDANCE_VELOCITY` suits most games. With it, the agent also moves where there is no map at all.
    #[export(enum = (TeamPlan, Velocity))]
    #[var(set)]
    avoidance_mode: i64,
    /// Others avoid it if their `avoidance_mask` has one of these layers.
    #[export]
    #[var(hint = LAYERS_AVOIDANCE)]
    #[init(val = 1)]
    avoidance_layers: i64,
    /// It avoids those who are on one of these layers.
    #[export]
    #[var(hint = LAYERS_AVOIDANCE)]
    #[init(val = 1)]
    avoidance_mask: i64,
    /// Of two who meet, the one with the lower priority does most of the avoiding, and waits at doors.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 0.5)]
    avoidance_priority: f64,

    /// How fast a flyer's velocity can change. 0 is no limit.
    #[export_group(name = "Flight", prefix = "flight_")]
    #[export(range = (0.0, 100.0, 0.1, or_greater, suffix = "m/s²"))]
    flight_max_acceleration: f64,
    /// How fast a flyer's direction can change, in degrees a second. 0 is no limit.
    #[export(range = (0.0, 720.0, 1.0, or_greater, suffix = "°/s"))]
    flight_max_turn_rate: f64,

    pub(crate) state: NavAgent,
    /// Grids are kept by id, because they may be freed.
    nav_grid_id: Option<InstanceId>,
    /// The grid whose convoy the agent has joined.
    convoy_grid_id: Option<InstanceId>,
    collision_exceptions: CollisionExceptions,
    /// Events that a signal handler causes wait for the next update. Otherwise a handler that asks for a new path
    /// would never end.
    is_emitting: bool,
    /// This is shared, so that the parent can be moved while the agent is not borrowed.
    parent_body: Option<Rc<Parent>>,
    motor_state: MotorState,
    last_step: Option<LastStep>,
    /// `move_parent()` moves the body, and not the script.
    moves_parent: bool,
    far: Rc<FarBody>,
    /// A script has moved the parent while that was gliding.
    needs_colliders: bool,
    /// The script moves the body by `get_next_velocity()`, and so lets the mover cross links.
    asks_for_velocity: bool,
    /// The script asks `is_navigation_finished()`, and so may move the body once that is false.
    is_polled: bool,
    flies: bool,
    step_height: f32,
    steady_shift: SteadyShift,
    ticket: Option<Ticket>,
    /// It has found no grid and does without, so it need not look for one in every frame.
    goes_without_grid: bool,
    crowd_keeper: Option<Gd<KarstCrowdKeeper>>,
    base: Base<Node>,
}

impl Guarded for KarstNavAgent {}

#[godot_api]
impl INode for KarstNavAgent {
    fn on_notification(&mut self, what: NodeNotification) {
        if matches!(what, NodeNotification::ENTER_TREE | NodeNotification::EXIT_TREE) && !in_editor() {
            self.ticket =
                (what == NodeNotification::ENTER_TREE).then(|| Ticket::new(self.base().instance_id()));
            self.leave_convoy();
            self.leave_crowd();
            self.far.forget();
            self.needs_colliders = false;
            self.parent_body = None;
            self.crowd_keeper = None;
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let applies = match property.property_name.to_string().as_str() {
            "avoidance_layers" | "avoidance_mask" | "avoidance_priority" => {
                self.avoidance_mode == Self::AVOIDANCE_VELOCITY
            }
            "flight_max_acceleration" | "flight_max_turn_rate" => !self.uses_convoy(),
            _ => true,
        };
        if !applies {
            property.usage = PropertyUsageFlags::NO_EDITOR;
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
    /// Agents on one grid go from cell to cell in step, by its `team_planner`. That suits turns, puzzles and warehouses.
    #[constant]
    const AVOIDANCE_TEAM_PLAN: i64 = 0;
    /// Each steers round others at its own speed, and they take turns at doors. Characters and agents avoid each other.
    #[constant]
    const AVOIDANCE_VELOCITY: i64 = 1;

    /// The parent is at the start of a link, and is carried across unless a handler calls `hold_link()`. The keys are
    /// `kind`, `owner`, `link_entry_position`, `link_exit_position`, `position` and `index`.
    #[signal]
    fn link_reached(details: VarDictionary);

    /// It cannot get to the target, for a reason in plain words.
    #[signal]
    fn move_failed(reason: GString);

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

    /// The global position to head for. The parent's own when there is nowhere to go. It takes no heed of
    /// `AVOIDANCE_VELOCITY`, so pass the velocity that you make of it through `get_safe_velocity()`.
    #[func(gd_self)]
    fn get_next_path_position(mut this: Gd<Self>) -> Vector3 {
        this.bind_mut().state.announce_steering();
        let position = Self::with_updated(&this, |agent, situation| {
            if !agent.moves_parent && !agent.asks_for_velocity {
                agent.state.leave_link_to_script(&situation.pose.body);
            }
            agent.state.next_position(situation.pose.origin())
        });
        position.filter(|_| Self::emit_pending(&this).is_some()).unwrap_or_default().engine()
    }

    /// The velocity toward the next point, of at most `speed`, that does not overshoot that point within `delta`
    /// seconds. A walker's is level, except on a link.
    #[func(gd_self)]
    fn get_next_velocity(mut this: Gd<Self>, speed: f32, delta: f32) -> Vector3 {
        if let Some((_, _, velocity)) = this.bind_mut().repeat_velocity(speed, delta) {
            return velocity.engine();
        }
        this.bind_mut().state.announce_speed(speed);
        let velocity = Self::with_updated(&this, |agent, situation| {
            agent.asks_for_velocity = true;
            agent.next_velocity(situation, speed, delta)
        });
        velocity.filter(|_| Self::emit_pending(&this).is_some()).unwrap_or_default().engine()
    }

    /// With `AVOIDANCE_VELOCITY`, the velocity nearest to one of your own that keeps clear of others and on the map
    /// for this physics frame. A walker keeps the upward part.
    #[func(gd_self)]
    fn get_safe_velocity(this: Gd<Self>, velocity: Vector3) -> Vector3 {
        let safe =
            Self::with_updated(&this, |agent, situation| agent.safe_velocity(situation, velocity.glam()));
        safe.map_or(velocity, ToEngine::engine)
    }

    /// Moves the parent along the path for one physics frame. A `CharacterBody3D` collides, and as a walker it falls
    /// and takes steps. Any other parent is put on the path.
    #[func(gd_self)]
    fn move_parent(mut this: Gd<Self>, speed: f32) {
        if !Self::repeat_step(&mut this, speed) {
            Self::take_step(&mut this, speed);
        }
    }

    /// Whether the parent is on a link. A script that moves it must then use all of `get_next_velocity()`, and no gravity.
    #[threads(any)]
    #[func]
    fn is_on_link(&self) -> bool {
        self.state.mover().crossing.is_some()
    }

    /// Leaves the parent to your script until `release_link()`. Call it from a handler of `link_reached`. Returns
    /// false if the parent is on no link.
    #[threads(any)]
    #[func]
    fn hold_link(&mut self) -> bool {
        self.state.mover_mut().hold_link()
    }

    /// Ends `hold_link()`. The parent is carried whatever is left of the link, and goes on.
    #[threads(any)]
    #[func]
    fn release_link(&mut self) {
        self.state.mover_mut().release_link();
    }

    /// Whether there is nowhere to go: it has arrived, has no target, or has no path. It is false while the agent
    /// makes way for another.
    #[func(gd_self)]
    fn is_navigation_finished(this: Gd<Self>) -> bool {
        let is_under_way = this.bind().state.is_steadily_under_way();
        !is_under_way
            && Self::with_updated(&this, |agent, _| {
                agent.is_polled = true;
                agent.state.is_finished()
            })
            .unwrap_or(true)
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
        self.start_trip(position);
        self.target_position = position;
    }

    #[func]
    fn _shift_origin(&mut self, by: Vector3) {
        self.target_position += by;
        self.far.shift_origin(by.glam());
        self.state.shift_origin(precise(by));
    }

    #[func]
    fn set_avoidance_enabled(&mut self, is_on: bool) {
        let used_convoy = self.uses_convoy();
        if std::mem::replace(&mut self.avoidance_enabled, is_on) != is_on {
            self.apply_avoidance_mode(used_convoy);
        }
    }

    #[func]
    fn set_avoidance_mode(&mut self, mode: i64) {
        let used_convoy = self.uses_convoy();
        if std::mem::replace(&mut self.avoidance_mode, mode) != mode {
            self.apply_avoidance_mode(used_convoy);
        }
    }

    #[threads(any)]
    #[func]
    fn set_navigation_layers(&mut self, layers: i64) {
        if std::mem::replace(&mut self.navigation_layers, layers) != layers {
            self.repath();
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
}

impl KarstNavAgent {
    fn take_turn(mut this: Gd<Self>) {
        if this.bind().ticket.is_none() {
            return;
        }
        let is_due = this.bind_mut().begin_frame();
        Self::update_gliding(&this);
        if is_due && this.is_instance_valid() && this.can_process() {
            Self::with_updated(&this, Self::stand_by);
        }
    }

    pub(crate) fn parent(&self) -> Option<Gd<Node3D>> {
        self.base().get_parent()?.try_cast::<Node3D>().ok().filter(|parent| parent.is_inside_tree())
    }

    fn updated_status(this: &Gd<Self>) -> QueryStatus {
        let status = Self::with_updated(this, |agent, _| agent.state.status(agent.convoy_grid().is_some()));
        status.unwrap_or(Err(QueryError::NotBaked))
    }

    fn apply_avoidance_mode(&mut self, used_convoy: bool) {
        if self.uses_convoy() != used_convoy {
            self.state.set_uses_convoy(self.uses_convoy());
            self.leave_convoy();
        }
        self.leave_crowd();
        self.base_mut().call_thread_safe("notify_property_list_changed", &[]);
    }
}
