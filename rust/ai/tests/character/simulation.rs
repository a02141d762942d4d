//! One character among boxes, driven as the engine would.

use std::cell::{RefCell, RefMut};
use std::sync::Arc;

use glam::Vec3;
use karst_ai::*;
use karst_movement::{AgentBody, NavigationMap, ObjectId, PathResult, RayCaster, RayHit, UprightCapsule};

pub const STEP: f32 = 1.0 / 60.0;
pub const PLAYER: ObjectId = ObjectId(1);
pub const OTHER: ObjectId = ObjectId(2);
pub const PLAYERS: NameTag = NameTag(1);
const NO_SCENE: &str = "there is no scene";

pub struct BoxWorld {
    /// Each box is given by its lowest and its highest corner.
    pub boxes: Vec<(Vec3, Vec3)>,
}

impl BoxWorld {
    pub fn floor() -> Self {
        Self { boxes: vec![(Vec3::new(-99.0, -1.0, -99.0), Vec3::new(99.0, 0.0, 99.0))] }
    }
}

impl RayCaster for BoxWorld {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        let hits = self.boxes.iter().filter_map(|&(low, high)| {
            let a = (low - from) / (to - from);
            let b = (high - from) / (to - from);
            let entry = a.min(b).max_element();
            let axis = a.min(b).max_position();
            ((0.0..=1.0).contains(&entry) && entry <= a.max(b).min_element()).then_some((entry, axis))
        });
        let (entry, axis) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(RayHit { position: from.lerp(to, entry), normal: Vec3::AXES[axis] * (from - to)[axis].signum() })
    }
}

impl NavigationMap for BoxWorld {
    fn find_path(&mut self, _: Vec3, _: Vec3) -> PathResult {
        PathResult::NoMap
    }

    fn map_revision(&mut self) -> u64 {
        0
    }
}

impl SenseQueries for BoxWorld {
    fn find_occluder(&mut self, eye: Vec3, point: Vec3, _: Option<ObjectId>) -> Option<Occluder> {
        self.cast_ray(eye, point).map(|hit| Occluder { id: ObjectId(-1), position: hit.position })
    }

    fn locate(&mut self, _: ObjectId) -> Option<Perceivable> {
        None
    }
}

/// There is no scene, so whatever needs one fails.
impl SceneAccess for BoxWorld {
    fn run_script(&mut self, _: &ScriptCall, _: ScriptHook) -> Result<TaskStatus, String> {
        Err(NO_SCENE.into())
    }

    fn call_method(
        &mut self,
        _: &str,
        _: &str,
        _: &[TaskArgument],
        _: bool,
    ) -> Result<BlackboardValue, String> {
        Err(NO_SCENE.into())
    }

    fn play_animation(&mut self, _: Option<&str>, _: &str) -> Result<(), String> {
        Err(NO_SCENE.into())
    }

    fn is_animation_playing(&mut self, _: Option<&str>, _: &str) -> Result<bool, String> {
        Err(NO_SCENE.into())
    }

    fn queue_event(&mut self, _: &str, _: &TaskArgument) {}

    fn set_tree(&mut self, _: &str) -> Result<(), String> {
        Err(NO_SCENE.into())
    }

    fn report_error(&mut self, _: String) {}
}

impl QueryWorld for BoxWorld {}

impl SlotAccess for BoxWorld {}

impl BrainEnvironment for BoxWorld {
    fn is_solid(&mut self, _: ObjectId) -> bool {
        true
    }

    /// The entries of a schedule are 5 m apart along X.
    fn read_patrol_stops(&mut self, entry: Option<usize>, stops: &mut Vec<PatrolStop>) {
        stops.extend(entry.map(|entry| PatrolStop {
            position: Vec3::X * 5.0 * (entry + 1) as f32,
            ..PatrolStop::default()
        }));
    }

    fn is_interrupted(&self) -> bool {
        false
    }
}

pub fn collector_brain(tree: Arc<BehaviorTree>) -> Brain {
    Brain::new(tree, 7, Some(CollectorRules::with_debt()))
}

pub fn person(x: f32, z: f32) -> UprightCapsule {
    UprightCapsule { feet: Vec3::new(x, 0.0, z), height: 1.8, radius: 0.4 }
}

pub struct Simulation {
    pub brain: Brain,
    pub perception: RefCell<Perception>,
    pub settings: BrainSettings,
    pub body: AgentBody,
    /// These are all in the group `PLAYERS`.
    pub targets: Vec<Perceivable>,
    pub crowd_index: CrowdIndex,
    pub world: BoxWorld,
    pub events: RefCell<Vec<CharacterEvent>>,
    pub speed: f32,
    pub hour: f32,
    pub think_every: u32,
    /// The ticks since the last turn, and the seconds after which a timer wants the next.
    pace: (u32, f64),
}

impl Simulation {
    /// Makes a guard at the origin of a wide floor, looking along -Z.
    pub fn new() -> Self {
        let simulation = Self {
            brain: collector_brain(Arc::clone(&DEFAULT_TREE)),
            perception: RefCell::default(),
            settings: BrainSettings { patrol_radius: 0.0, ..BrainSettings::default() },
            body: AgentBody::new(ObjectId(100), person(0.0, 0.0), Vec3::NEG_Z),
            targets: Vec::new(),
            crowd_index: CrowdIndex::default(),
            world: BoxWorld::floor(),
            events: RefCell::default(),
            speed: 0.0,
            hour: 12.0,
            think_every: 1,
            pace: (0, 0.0),
        };
        simulation.senses().settings.target_group = PLAYERS;
        simulation
    }

    pub fn with_tree(root: &str) -> Self {
        let text = format!(r#"(version: 1, blackboard: {{"spot": Vector}}, root: ({root}))"#);
        Self { brain: collector_brain(Arc::new(BehaviorTree::parse(&text).unwrap())), ..Self::new() }
    }

    pub fn chasing(z: f32) -> Self {
        let mut simulation = Self::new();
        simulation.put_player(0.0, z);
        let started = [
            CharacterEvent::TargetSpotted(PLAYER),
            CharacterEvent::StateChanged(BehaviorState::Chase),
            CharacterEvent::ChaseStarted(Some(PLAYER)),
        ];
        assert_eq!(simulation.run(STEP), started);
        simulation
    }

    pub fn senses(&self) -> RefMut<'_, Perception> {
        self.perception.borrow_mut()
    }

    pub fn debt(&self) -> RefMut<'_, DebtTracker> {
        RefMut::map(self.brain.collector_rules().unwrap().borrow_mut(), |rules| rules.debt.as_mut().unwrap())
    }

    pub fn target(&self) -> Option<ObjectId> {
        self.senses().target().map(|target| target.id)
    }

    pub fn set_annoyance(&mut self, level: Annoyance) {
        let profile = level.default_profile();
        self.settings.chase_speed = profile.chase_speed;
        self.senses().settings.sight = profile.sight();
    }

    pub fn put(&mut self, id: ObjectId, x: f32, z: f32) -> &mut Perceivable {
        if self.targets.iter().all(|target| target.id != id) {
            self.targets.push(Perceivable { id, is_subject_to_zones: true, ..Perceivable::default() });
        }
        let target = self.targets.iter_mut().find(|target| target.id == id).unwrap();
        target.capsule = person(x, z);
        target
    }

    pub fn put_player(&mut self, x: f32, z: f32) -> &mut Perceivable {
        self.put(PLAYER, x, z)
    }

    pub fn with_input<T>(&mut self, work: impl FnOnce(&Brain, ThinkInput, &mut BoxWorld) -> T) -> T {
        let Self { settings, body, perception, crowd_index, events, hour, .. } = self;
        let input = ThinkInput {
            id: body.id,
            squad_name: NameTag::NONE,

            settings,
            body: Some(body),
            perception,
            crowd_index,
            crowd: None,
            events,
            hour: *hour,
            step: STEP,
        };
        work(&self.brain, input, &mut self.world)
    }

    /// `extra` may add to the crowd's index.
    pub fn tick(&mut self, extra: impl FnOnce(&mut CrowdIndex)) {
        self.crowd_index.clear();
        self.crowd_index.clear_neighbors();
        self.targets.iter().for_each(|&target| self.crowd_index.add(target, [PLAYERS]));
        extra(&mut self.crowd_index);
        self.crowd_index.sort();
        self.pace.0 += 1;
        let elapsed = self.pace.0 as f32 * STEP;
        let is_due = self.pace.0 >= self.think_every || f64::from(elapsed) >= self.pace.1;
        let carried = (!is_due)
            .then(|| self.brain.continue_moving(&self.settings, &self.body, &mut self.world, None, STEP));
        let intent = carried.flatten().unwrap_or_else(|| {
            let body = &self.body;
            let events = self.events.get_mut();
            self.perception.get_mut().update(body, &self.crowd_index, &mut self.world, elapsed, events);
            let (intent, wake_in) = self.with_input(|brain, input, world| brain.think(input, world, elapsed));
            self.pace = (0, wake_in.min(self.perception.get_mut().time_to_next_deadline()));
            intent
        });
        let capsule =
            UprightCapsule { feet: self.body.capsule.feet + intent.velocity * STEP, ..self.body.capsule };
        self.body = AgentBody::new(self.body.id, capsule, intent.turned(self.body.forward).normalize());
        self.speed = intent.velocity.length();
    }

    pub fn run_all(&mut self, seconds: f32) -> Vec<CharacterEvent> {
        (0..(seconds / STEP).round() as u32).for_each(|_| self.tick(|_| {}));
        self.events.take()
    }

    /// Runs, and returns only the events of a chase.
    pub fn run(&mut self, seconds: f32) -> Vec<CharacterEvent> {
        use CharacterEvent::*;
        let mut events = self.run_all(seconds);
        events.retain(|event| {
            !matches!(
                event,
                Sensed(..) | Forgotten(_) | TargetChanged(_) | StageChanged(_) | AnnoyanceModifiersChanged
            )
        });
        events
    }

    /// Returns the seconds until the condition holds, if it does within a minute.
    pub fn time_until(&mut self, condition: impl Fn(&Self) -> bool) -> Option<f32> {
        let ticks = (1..3600).find(|_| {
            self.tick(|_| {});
            condition(self)
        });
        ticks.map(|ticks| ticks as f32 * STEP)
    }
}
