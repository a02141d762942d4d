//! The `KarstSteering` node.

mod behavior;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use karst_ai::{
    BehaviorKind, MAX_BEHAVIORS, SteeringBehavior, SteeringContext, SteeringGoal, SteeringLimits,
    SteeringTarget, intercept_time, tiles,
};
use karst_base::check_range;
use karst_movement::{AgentBody, MoveIntent, MovementMode};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::{SPEEDS, SettingChecks, Watched, WatchedArray};

use crate::character::mover::MoverPart;
use crate::character::steering::SteeringTick;
use crate::character::{CharacterParts, NodeAdapter, SettingsReader};
use crate::scene_index::SceneIndex;
use crate::steering::behavior::KarstSteeringBehavior;
use crate::systems::handle::CharacterHandle;
use crate::systems::{commands, settings};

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
    /// The global point that stands in for `target` while none is set. It does not replace a target that was freed.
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

    /// These are `target` and `other_target`.
    targets: [Option<FollowedNode>; 2],
    /// These are the last limits that passed their checks.
    limits: SteeringLimits,
    goals: Vec<SteeringGoal>,
    #[init(val = CharacterHandle::new(&SteeringAdapter, base.to_init_gd().instance_id()))]
    character: CharacterHandle,
    base: Base<Node>,
}

guarded!(KarstSteering, character.last_error);

#[godot_api]
impl INode for KarstSteering {
    fn on_notification(&mut self, what: NodeNotification) {
        self.character.on_notification(what.into());
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let mut checks = settings::find_mistakes(&self.character, |reader| self.read_settings(reader));
        self.read_limits(&mut SteeringLimits::default(), &mut checks);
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
        fields.kind = kind;
        fields.weight = weight;
        fields.priority = priority;
        drop(fields);
        self.behaviors.0.push(&behavior);
        behavior
    }

    /// Stops it, and makes the place where it is the one that it wanders around.
    #[threads(deferred)]
    #[func(gd_self)]
    fn reset(this: Gd<Self>) {
        let character = this.bind().character.clone();
        commands::reset(&character);
    }

    /// The last setting that it could not use, and why.
    #[func]
    fn get_last_error(&self) -> GString {
        self.character.last_error.get()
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
        tiles::chase(from.glam(), target.glam(), diagonal).engine()
    }

    /// The neighbouring tile away from `threat`.
    #[func]
    fn get_flee_step(from: Vector2i, threat: Vector2i, #[opt(default = true)] diagonal: bool) -> Vector2i {
        tiles::flee(from.glam(), threat.glam(), diagonal).engine()
    }

    /// The tiles of Bresenham's line, from the one after `from` to `target`. At most 1,048,576.
    #[func]
    fn get_line_chase(from: Vector2i, target: Vector2i) -> Array<Vector2i> {
        tiles::line(from.glam(), target.glam()).take(MAX_LINE).map(ToEngine::engine).collect()
    }

    #[func]
    fn get_target(&self) -> Option<Gd<Node3D>> {
        Gd::try_from_instance_id(self.targets[0]?.id).ok()
    }

    #[func]
    fn set_target(&mut self, target: Option<Gd<Node3D>>) {
        self.follow(0, target);
    }

    #[func]
    fn get_other_target(&self) -> Option<Gd<Node3D>> {
        Gd::try_from_instance_id(self.targets[1]?.id).ok()
    }

    #[func]
    fn set_other_target(&mut self, target: Option<Gd<Node3D>>) {
        self.follow(1, target);
    }

    #[threads(group)]
    #[func]
    fn get_desired_velocity(&self) -> Vector3 {
        self.character
            .parts
            .steering
            .as_ref()
            .map_or(Vector3::ZERO, |part| part.steerer.borrow().velocity.engine())
    }

    #[threads(group)]
    #[func]
    fn set_desired_velocity(&self, velocity: Vector3) {
        if velocity.is_finite()
            && let Some(part) = &self.character.parts.steering
        {
            part.steerer.borrow_mut().velocity = velocity.glam();
        }
    }
}

struct SteeringAdapter;

impl NodeAdapter for SteeringAdapter {
    fn class_name(&self) -> &'static str {
        "KarstSteering"
    }

    fn parts(&self) -> CharacterParts {
        CharacterParts {
            steering: Some(Box::default()),
            mover: Some(MoverPart::default()),
            ..CharacterParts::default()
        }
    }

    fn read_settings(&self, node: Gd<Node>, reader: &mut SettingsReader) {
        node.cast::<KarstSteering>().bind().read_settings(reader);
    }

    fn steer(&self, node: Gd<Node>, tick: SteeringTick) -> MoveIntent {
        node.cast::<KarstSteering>().bind_mut().steer(tick)
    }
}

/// A target node, which is held by its id since it may be freed first.
#[derive(Clone, Copy)]
struct FollowedNode {
    id: InstanceId,
    last_seen: Option<SteeringTarget>,
}

impl FollowedNode {
    fn observe(&mut self, step: f32) -> Option<SteeringTarget> {
        let node = Gd::<Node3D>::try_from_instance_id(self.id).ok().filter(|node| node.is_inside_tree());
        let position =
            node.map(|node| node.get_global_position().glam()).filter(|position| position.is_finite());
        self.last_seen = position.map(|position| SteeringTarget::observed(self.last_seen, position, step));
        self.last_seen
    }
}

impl KarstSteering {
    fn follow(&mut self, slot: usize, target: Option<Gd<Node3D>>) {
        let id = target.map(|target| target.instance_id());
        if id != self.targets[slot].map(|followed| followed.id) {
            self.targets[slot] = id.map(|id| FollowedNode { id, last_seen: None });
        }
    }

    fn steer(&mut self, tick: SteeringTick) -> MoveIntent {
        let SteeringTick { part, body, flock, scene_index, rays, step } = tick;
        let mut checks = SettingChecks::default();
        let mut limits = self.limits;
        self.read_limits(&mut limits, &mut checks);
        self.limits = limits;
        self.gather_goals(body, scene_index, step, &mut checks);
        if let Some(mistake) = checks.mistake {
            self.character.report(mistake.into());
        }
        let home = part.home.get().unwrap_or(body.position());
        part.home.set(Some(home));
        let crowd_index = &*scene_index.crowd_index.borrow();
        let random = &mut *part.random.borrow_mut();
        let mut steerer = part.steerer.borrow_mut();
        steerer.steer(
            &self.goals,
            &limits,
            &mut SteeringContext { body, home, flock, crowd_index, world: rays, random },
            step,
        );
        steerer.intent(body, &limits, self.faces_forward, step)
    }

    fn gather_goals(
        &mut self,
        body: &AgentBody,
        scene_index: &SceneIndex,
        step: f32,
        checks: &mut SettingChecks,
    ) {
        let has_target_node = self.targets[0].is_some();
        let [followed, other] = self.targets.each_mut().map(|followed| followed.as_mut()?.observe(step));
        // A target that was freed leaves nothing to go to. It must not send the body to the origin.
        let uses_point = !has_target_node && self.target_position.is_finite();
        let target = followed.or(uses_point.then(|| SteeringTarget::at(self.target_position.glam())));
        let goals = &mut self.goals;
        goals.clear();
        if self.behaviors.is_empty() {
            let has_goal = has_target_node || self.target_position != Vector3::ZERO;
            let main =
                SteeringBehavior::new(if has_goal { BehaviorKind::Arrive } else { BehaviorKind::Wander });
            let avoidance =
                SteeringBehavior { priority: 1, ..SteeringBehavior::new(BehaviorKind::AvoidObstacles) };
            goals.extend(SteeringGoal::new(main, target, other));
            goals.extend(SteeringGoal::new(avoidance, None, other));
        }
        for resource in self.behaviors.iter_shared().flatten().take(MAX_BEHAVIORS) {
            let resource = resource.bind();
            let mut behavior = None;
            checks.keep(&mut behavior, resource.checked().map(Some));
            let Some(behavior) = behavior else { continue };
            if !behavior.kind.has_target() || resource.group.is_empty() {
                goals.extend(SteeringGoal::new(behavior, target, other));
                continue;
            }
            let filter = scene_index.request_group(&resource.group);
            let index = scene_index.crowd_index.borrow();
            let members = index
                .matching(filter)
                .filter(|member| member.id != body.id && member.world_id == body.world_id)
                .map(|member| SteeringTarget { position: member.capsule.feet, velocity: member.velocity });
            SteeringGoal::add_for_group(goals, behavior, body, members, other);
        }
    }

    fn read_settings(&self, SettingsReader { character, checks, tags, .. }: &mut SettingsReader) {
        let Some(mover) = &character.parts.mover else { return };
        let mut config = mover.config.borrow_mut();
        character.settings.is_enabled.set(*self.enabled);
        character.settings.seed.set(*self.seed);
        config.flies = *self.flying;
        config.flock = tags.tag(&self.flock);
        checks.choice(&mut config.mode, "movement_mode", *self.movement_mode, &MovementMode::ALL);
    }

    fn read_limits(&self, limits: &mut SteeringLimits, checks: &mut SettingChecks) {
        checks.number(&mut limits.speed, "max_speed", self.max_speed, SPEEDS);
        checks.number(&mut limits.force, "max_force", self.max_force, 0.0..=1e6);
        checks.number(&mut limits.turn_speed, "turn_speed", self.turn_speed, 1.0..=100_000.0);
        checks.number(&mut limits.smoothing, "smoothing", self.smoothing, 0.0..=100.0);
        checks.keep(&mut 0, check_range("the number of behaviours", self.behaviors.len(), 0..=MAX_BEHAVIORS));
    }
}
