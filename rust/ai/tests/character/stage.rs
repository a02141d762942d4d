//! One character among boxes, driven as the engine would.

use std::cell::{RefCell, RefMut};
use std::sync::Arc;

use glam::Vec3;
use karst_ai::*;
use karst_movement::{NavigationMap, RayCaster, RayHit};

pub const STEP: f32 = 1.0 / 60.0;
pub const PLAYER: ObjectId = ObjectId(1);
pub const OTHER: ObjectId = ObjectId(2);
pub const PLAYERS: Tag = Tag(1);

pub struct Boxes {
    /// As their lowest and highest corners.
    pub boxes: Vec<(Vec3, Vec3)>,
}

impl Boxes {
    pub fn floor() -> Self {
        Self { boxes: vec![(Vec3::new(-99.0, -1.0, -99.0), Vec3::new(99.0, 0.0, 99.0))] }
    }
}

impl RayCaster for Boxes {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        let hits = self.boxes.iter().filter_map(|&(low, high)| {
            let (a, b) = ((low - from) / (to - from), (high - from) / (to - from));
            let (entry, axis) = (a.min(b).max_element(), a.min(b).max_position());
            ((0.0..=1.0).contains(&entry) && entry <= a.max(b).min_element()).then_some((entry, axis))
        });
        let (entry, axis) = hits.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(RayHit { position: from.lerp(to, entry), normal: Vec3::AXES[axis] * (from - to)[axis].signum() })
    }
}

impl NavigationMap for Boxes {
    fn find_path(&mut self, _: Vec3, _: Vec3) -> PathResult {
        PathResult::NoMap
    }

    fn map_revision(&mut self) -> u64 {
        0
    }
}

impl World for Boxes {
    fn occluder(&mut self, eye: Vec3, point: Vec3, _: Option<ObjectId>) -> Option<Occluder> {
        self.cast_ray(eye, point).map(|hit| Occluder { id: ObjectId(-1), position: hit.position })
    }

    fn locate(&mut self, _: ObjectId) -> Option<Presence> {
        None
    }

    fn is_solid(&mut self, _: ObjectId) -> bool {
        true
    }

    /// The entries of a schedule are 5 m apart along X.
    fn read_post(&mut self, entry: Option<usize>, stops: &mut Vec<Stop>) {
        stops.extend(
            entry.map(|entry| Stop { position: Vec3::X * 5.0 * (entry + 1) as f32, ..Stop::default() }),
        );
    }

    fn act(&mut self, _: &Action, _: Hook) -> Outcome {
        Outcome::Failed
    }

    fn is_interrupted(&self) -> bool {
        false
    }
}

pub fn person(x: f32, z: f32) -> UprightCapsule {
    UprightCapsule { feet: Vec3::new(x, 0.0, z), height: 1.8, radius: 0.4 }
}

pub struct Stage {
    pub character: Character,
    pub perception: RefCell<Perception>,
    pub settings: CharacterSettings,
    pub body: AgentBody,
    /// All in the group `PLAYERS`.
    pub targets: Vec<Presence>,
    pub roster: Roster,
    pub world: Boxes,
    pub events: RefCell<Vec<Event>>,
    pub speed: f32,
    pub hour: f32,
    pub think_every: u32,
    /// Ticks since the last turn, and the seconds after which a timer wants the next.
    pace: (u32, f64),
}

impl Stage {
    /// A guard at the origin of a wide floor, looking along -Z.
    pub fn new() -> Self {
        let stage = Self {
            character: Character::new(Arc::clone(&DEFAULT_TREE), 7),
            perception: RefCell::default(),
            settings: CharacterSettings { patrol_radius: 0.0, ..CharacterSettings::default() },
            body: AgentBody::new(ObjectId(100), person(0.0, 0.0), Vec3::NEG_Z),
            targets: Vec::new(),
            roster: Roster::default(),
            world: Boxes::floor(),
            events: RefCell::default(),
            speed: 0.0,
            hour: 12.0,
            think_every: 1,
            pace: (0, 0.0),
        };
        stage.senses().settings.target_group = PLAYERS;
        stage
    }

    pub fn with_tree(root: &str) -> Self {
        let text = format!(r#"(version: 1, blackboard: {{"spot": Vector}}, root: ({root}))"#);
        Self { character: Character::new(Arc::new(Tree::parse(&text).unwrap()), 7), ..Self::new() }
    }

    pub fn chasing(z: f32) -> Self {
        let mut stage = Self::new();
        stage.put_player(0.0, z);
        let started = [
            Event::TargetSpotted(PLAYER),
            Event::StateChanged(State::Chase),
            Event::ChaseStarted(Some(PLAYER)),
        ];
        assert_eq!(stage.run(STEP), started);
        stage
    }

    pub fn senses(&self) -> RefMut<'_, Perception> {
        self.perception.borrow_mut()
    }

    pub fn target(&self) -> Option<ObjectId> {
        self.senses().target().map(|target| target.id)
    }

    pub fn set_temper(&mut self, level: Annoyance) {
        let temper = level.default_temper();
        self.settings.chase_speed = temper.chase_speed;
        self.senses().settings.sight = (temper.sight_radius, temper.lose_sight_radius);
    }

    pub fn put(&mut self, id: ObjectId, x: f32, z: f32) -> &mut Presence {
        if self.targets.iter().all(|target| target.id != id) {
            self.targets.push(Presence { id, heeds_zones: true, ..Presence::default() });
        }
        let target = self.targets.iter_mut().find(|target| target.id == id).unwrap();
        target.capsule = person(x, z);
        target
    }

    pub fn put_player(&mut self, x: f32, z: f32) -> &mut Presence {
        self.put(PLAYER, x, z)
    }

    pub fn with_situation<T>(&mut self, work: impl FnOnce(&Character, Situation, &mut Boxes) -> T) -> T {
        let Self { settings, body, perception, roster, events, hour, .. } = self;
        let situation = Situation {
            settings,
            body: Some(body),
            senses: perception,
            roster,
            events,
            hour: *hour,
            step: STEP,
        };
        work(&self.character, situation, &mut self.world)
    }

    /// `extra` may add to the roster.
    pub fn tick(&mut self, extra: impl FnOnce(&mut Roster)) {
        self.roster.clear();
        self.roster.clear_fellows();
        self.targets.iter().for_each(|&target| self.roster.add(target, [PLAYERS]));
        extra(&mut self.roster);
        self.roster.index();
        self.pace.0 += 1;
        let elapsed = self.pace.0 as f32 * STEP;
        let is_due = self.pace.0 >= self.think_every || f64::from(elapsed) >= self.pace.1;
        let carried =
            (!is_due).then(|| self.character.carry_on(&self.settings, &self.body, &mut self.world, STEP));
        let intent = carried.flatten().unwrap_or_else(|| {
            let (body, events) = (&self.body, self.events.get_mut());
            self.perception.get_mut().look(body, &self.roster, &mut self.world, elapsed, events);
            let (intent, wake_in) =
                self.with_situation(|character, situation, world| character.think(situation, world, elapsed));
            self.pace = (0, wake_in.min(self.perception.get_mut().time_to_next_deadline()));
            intent
        });
        let capsule =
            UprightCapsule { feet: self.body.capsule.feet + intent.velocity * STEP, ..self.body.capsule };
        self.body = AgentBody::new(self.body.id, capsule, intent.turned(self.body.forward).normalize());
        self.speed = intent.velocity.length();
    }

    pub fn run_all(&mut self, seconds: f32) -> Vec<Event> {
        (0..(seconds / STEP).round() as u32).for_each(|_| self.tick(|_| {}));
        self.events.take()
    }

    /// Only the events of a chase.
    pub fn run(&mut self, seconds: f32) -> Vec<Event> {
        use Event::*;
        let mut events = self.run_all(seconds);
        events.retain(|event| {
            !matches!(event, Sensed(..) | Forgotten(_) | TargetChanged(_) | StageChanged(_) | MoodChanged)
        });
        events
    }

    /// The seconds until the condition holds, if it does within a minute.
    pub fn time_until(&mut self, condition: impl Fn(&Self) -> bool) -> Option<f32> {
        let ticks = (1..3600).find(|_| {
            self.tick(|_| {});
            condition(self)
        });
        ticks.map(|ticks| ticks as f32 * STEP)
    }
}
