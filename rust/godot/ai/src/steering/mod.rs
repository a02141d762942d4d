//! The `KarstSteering` node.

mod behavior;
mod urges;

use glam::IVec2;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use karst_ai::steering::{Limits, MAX_BEHAVIORS, Mover, Urge, intercept_time, tiles};
use karst_base::check_range;
pub use urges::steer;

use self::behavior::KarstSteeringBehavior;
use super::member::{Membership, Reading, Role};
use karst_movement::MovementMode;
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::{Checks, SPEEDS, Watched, WatchedArray};

/// A longer line of tiles is cut off here.
const MAX_LINE: usize = 1 << 20;

/// Moves its parent by a blend of steering behaviours, on the ground or in flight.
///
/// With no behaviours it wanders, or goes to `target` if it has one, and keeps off obstacles.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstSteering {
    /// While off, it leaves its parent alone.
    #[export]
    #[init(val = Watched::new(true))]
    enabled: Watched<bool>,
    /// What it wants, all at once.
    #[export]
    behaviors: WatchedArray<Option<Gd<KarstSteeringBehavior>>>,
    /// What it seeks, flees or hides from.
    #[export]
    #[var(get, set)]
    target: PhantomVar<Option<Gd<Node3D>>>,
    /// The global point that stands in for `target` while that is null.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    target_position: Vector3,
    /// The second of the two that it interposes between.
    #[export]
    #[var(get, set)]
    other_target: PhantomVar<Option<Gd<Node3D>>>,
    /// Separation, alignment and cohesion heed only those of the same flock.
    #[export]
    flock: Watched<StringName>,
    /// With the node's path, decides how it wanders. Its moves may still differ between machines, since they
    /// use the platform's trigonometry.
    #[export]
    seed: Watched<i64>,

    /// Whether it moves up and down as well. If not, it keeps to the ground.
    #[export_group(name = "Movement")]
    #[export]
    flying: Watched<bool>,
    /// How it moves its parent. One that is no `CharacterBody3D` snaps instead of sliding.
    #[export(enum = (Physics, Snap, Manual))]
    movement_mode: Watched<i64>,
    /// Its top speed.
    #[export(range = (0.0, 50.0, 0.01, or_greater, suffix = "m/s"))]
    #[init(val = 4.0)]
    max_speed: f64,
    /// The most by which its velocity changes in a second.
    #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m/s²"))]
    #[init(val = 12.0)]
    max_force: f64,
    /// How fast its course turns, in degrees a second.
    #[export(range = (1.0, 1440.0, 1.0, or_greater, suffix = "°/s"))]
    #[init(val = 360.0)]
    turn_speed: f64,
    /// The time over which a change of force is spread.
    #[export(range = (0.0, 2.0, 0.01, or_greater, suffix = "s"))]
    smoothing: f64,
    /// Whether it turns its parent's -Z the way it goes.
    #[export]
    #[init(val = true)]
    faces_forward: bool,

    /// How it wants to move, without gravity. Set it to give it a push.
    #[var(get, set, usage_flags = [NONE])]
    desired_velocity: PhantomVar<Vector3>,

    /// Each by its id, since it may be freed first, and as last measured.
    targets: [Option<(InstanceId, Option<Mover>)>; 2],
    /// The last that passed their checks.
    limits: Limits,
    urges: Vec<Urge>,
    #[init(val = Membership::new(Role::Steering, base.to_init_gd().instance_id(), |node, reading| {
        node.clone().cast::<KarstSteering>().bind().read(reading)
    }))]
    member: Membership,
    base: Base<Node>,
}

guarded!(KarstSteering, member.last_error);

#[godot_api]
impl INode for KarstSteering {
    fn on_notification(&mut self, what: NodeNotification) {
        self.member.notice(what.into());
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut checks = Reading::trial(|reading| self.read(reading));
        self.read_limits(&mut Limits::default(), &mut checks);
        for behavior in self.behaviors.iter_shared().flatten() {
            checks.keep(&mut (), behavior.bind().checked().map(drop));
        }
        let mut warnings = checks.warnings();
        if !self.base().get_parent().is_some_and(|parent| parent.is_class("Node3D")) {
            warnings.push("It moves its parent, so make it the child of a Node3D.");
        }
        warnings
    }
}

#[threads(any)]
#[godot_api]
impl KarstSteering {
    /// It moves a `CharacterBody3D` with `move_and_slide()`.
    #[constant]
    const MOVEMENT_PHYSICS: i64 = 0;
    /// It moves its parent without colliding, and a ray keeps a walker on the ground.
    #[constant]
    const MOVEMENT_SNAP: i64 = 1;
    /// Your script moves the parent by `desired_velocity`.
    #[constant]
    const MOVEMENT_MANUAL: i64 = 2;

    /// Adds a behaviour of one of `KarstSteeringBehavior`'s kinds, and returns it.
    #[func]
    fn add_behavior(
        &mut self,
        kind: i64,
        #[opt(default = 1.0)] weight: f64,
        #[opt(default = 0)] priority: i64,
    ) -> Gd<KarstSteeringBehavior> {
        let mut behavior = KarstSteeringBehavior::new_gd();
        let mut fields = behavior.bind_mut();
        (fields.kind, fields.weight, fields.priority) = (kind, weight, priority);
        drop(fields);
        self.behaviors.0.push(&behavior);
        behavior
    }

    /// Stops it, and makes the place where it is the one that it wanders around.
    #[threads(deferred)]
    #[func(gd_self)]
    fn reset(this: Gd<Self>) {
        let member = this.bind().member.clone();
        member.reset();
    }

    /// The last setting that it could not use, and why.
    #[func]
    fn get_last_error(&self) -> GString {
        self.member.last_error()
    }

    /// The seconds until something at `from`, of this speed, can first meet a target that keeps its
    /// velocity. `INF` if it never can.
    #[func]
    fn get_intercept_time(
        from: Vector3,
        speed: f32,
        target_position: Vector3,
        target_velocity: Vector3,
    ) -> f32 {
        intercept_time((target_position - from).glam(), target_velocity.glam(), speed)
            .unwrap_or(f32::INFINITY)
    }

    /// The neighbouring tile toward `target`, or `from` if that is the target.
    #[func]
    fn get_chase_step(from: Vector2i, target: Vector2i, #[opt(default = true)] diagonal: bool) -> Vector2i {
        to_tile(tiles::chase(of_tile(from), of_tile(target), diagonal))
    }

    /// The neighbouring tile away from `threat`.
    #[func]
    fn get_flee_step(from: Vector2i, threat: Vector2i, #[opt(default = true)] diagonal: bool) -> Vector2i {
        to_tile(tiles::flee(of_tile(from), of_tile(threat), diagonal))
    }

    /// The tiles of Bresenham's line, from the one after `from` to `target`. At most 1,048,576.
    #[func]
    fn get_line_chase(from: Vector2i, target: Vector2i) -> Array<Vector2i> {
        tiles::line(of_tile(from), of_tile(target)).take(MAX_LINE).map(to_tile).collect()
    }

    #[func]
    fn get_target(&self) -> Option<Gd<Node3D>> {
        Gd::try_from_instance_id(self.targets[0]?.0).ok()
    }

    #[func]
    fn set_target(&mut self, target: Option<Gd<Node3D>>) {
        self.aim(0, target);
    }

    #[func]
    fn get_other_target(&self) -> Option<Gd<Node3D>> {
        Gd::try_from_instance_id(self.targets[1]?.0).ok()
    }

    #[func]
    fn set_other_target(&mut self, target: Option<Gd<Node3D>>) {
        self.aim(1, target);
    }

    #[threads(group)]
    #[func]
    fn get_desired_velocity(&self) -> Vector3 {
        self.member.steerer.borrow().velocity.engine()
    }

    #[threads(group)]
    #[func]
    fn set_desired_velocity(&self, velocity: Vector3) {
        if velocity.is_finite() {
            self.member.steerer.borrow_mut().velocity = velocity.glam();
        }
    }
}

fn of_tile(tile: Vector2i) -> IVec2 {
    IVec2::new(tile.x, tile.y)
}

fn to_tile(tile: IVec2) -> Vector2i {
    Vector2i::new(tile.x, tile.y)
}

impl KarstSteering {
    fn aim(&mut self, slot: usize, target: Option<Gd<Node3D>>) {
        let id = target.map(|target| target.instance_id());
        if id != self.targets[slot].map(|(id, _)| id) {
            self.targets[slot] = id.map(|id| (id, None));
        }
    }

    fn read(&self, Reading { config, checks, names, .. }: &mut Reading) {
        (config.is_enabled, config.flies, config.seed) = (*self.enabled, *self.flying, *self.seed);
        config.flock = names.tag(&self.flock);
        checks.choice(&mut config.movement, "movement_mode", *self.movement_mode, &MovementMode::ALL);
    }

    fn read_limits(&self, limits: &mut Limits, checks: &mut Checks) {
        checks.number(&mut limits.speed, "max_speed", self.max_speed, SPEEDS);
        checks.number(&mut limits.force, "max_force", self.max_force, 0.0..=1e6);
        checks.number(&mut limits.turn_speed, "turn_speed", self.turn_speed, 1.0..=100_000.0);
        checks.number(&mut limits.smoothing, "smoothing", self.smoothing, 0.0..=100.0);
        checks.keep(&mut 0, check_range("the number of behaviours", self.behaviors.len(), 0..=MAX_BEHAVIORS));
    }
}
