//! Answers the questions of senses, brains and navigators from the engine's physics, navigation and scene.

use glam::Vec3;
use godot::classes::{AnimationPlayer, PhysicsBody3D};
use godot::prelude::*;
use karst_ai::{
    BlackboardValue, Brain, BrainEnvironment, Occluder, PatrolStop, Perceivable, SceneAccess, ScriptCall,
    ScriptHook, SenseQueries, TaskArgument, TaskStatus,
};
use karst_godot_nav::maps::{GridHandle, NavmeshFallback};
use karst_movement::{
    AgentBody, LateAnswer, MapBorder, NavigationMap, ObjectId, PathResult, RayCaster, RayHit, RouteCheck,
};
use karst_nav::agent::{Surroundings, TravelMap};
use karst_scene::character::body_node::BodyNode;
use karst_scene::character::far_body::FarBody;
use karst_scene::objects::object_of;

use crate::character::Character;
use crate::character::body::CountingRays;
use crate::crowd::Crowd;
use crate::route::read_route;
use crate::systems::scripts;
use crate::tree::KarstBehaviorTree;
use crate::values::{from_variant, to_variant};

type CharacterMap<'map, 'rays, 'body> =
    TravelMap<'map, GridHandle, NavmeshFallback<&'rays mut CountingRays<'body>>>;

pub struct EngineEnvironment<'a> {
    pub character: &'a Character,
    crowd: &'a Crowd,
    pub rays: CountingRays<'a>,
}

impl<'a> EngineEnvironment<'a> {
    pub fn new(character: &'a Character, crowd: &'a Crowd, body_node: Option<&'a BodyNode>) -> Self {
        let far = character.parts.mover.as_ref().map(|mover| &mover.far);
        Self { character, crowd, rays: CountingRays { body_node, far, count: 0 } }
    }

    pub fn grid(&self) -> Option<GridHandle> {
        let config = self.character.parts.mover.as_ref()?.config.borrow();
        Some(GridHandle { grid: config.grid()?, radius: 0.0, layers: config.navigation_layers })
    }

    /// Runs `work` on the character's grid, or else on the navmesh under it.
    fn with_map<T>(&mut self, work: impl FnOnce(&mut CharacterMap<'_, '_, 'a>) -> T) -> Option<T> {
        let mover = self.character.parts.mover.as_ref()?;
        let config = mover.config.borrow();
        let layers = config.navigation_layers;
        let grid = self.grid();
        let body_node = self.rays.body_node.filter(|_| grid.is_none());
        let navmesh = body_node.and_then(|body_node| self.crowd.navmesh(body_node));
        let fallback = NavmeshFallback { rays: &mut self.rays, navmesh, layers, steers_without_map: true };
        let planner = &mut mover.planner.borrow_mut();
        Some(work(&mut TravelMap { surroundings: &mut Surroundings { grid, fallback }, planner }))
    }

    fn patrol_node(&self, schedule_entry: Option<usize>) -> Option<Gd<Node3D>> {
        let config = self.character.parts.brain.as_ref()?.config.borrow();
        let Some(path) = schedule_entry.and_then(|entry| config.schedule_places.get(entry)) else {
            return Gd::try_from_instance_id(config.route?).ok();
        };
        if path.is_empty() {
            return None;
        }
        let place = self.character.owner().and_then(|owner| owner.try_get_node_as::<Node3D>(path));
        if place.is_none() {
            self.character.report_message(format!("its schedule names \"{path}\", which is no Node3D"));
        }
        place
    }

    fn find_node(&self, path: &str) -> Result<Gd<Node>, String> {
        let found = self.character.agent().and_then(|agent| agent.get_node_or_null(path));
        found.ok_or_else(|| format!("its tree names the node \"{path}\", which is not there"))
    }

    fn find_animation_player(
        &self,
        path: Option<&str>,
        animation: &str,
    ) -> Result<Gd<AnimationPlayer>, String> {
        let found = match path {
            Some(path) => Some(self.find_node(path)?),
            None => self
                .find_node(".")?
                .find_children_ex("*")
                .type_("AnimationPlayer")
                .owned(false)
                .done()
                .front(),
        };
        let found = found.and_then(|node| node.try_cast::<AnimationPlayer>().ok());
        let player = found.ok_or("PlayAnimation: it has no AnimationPlayer")?;
        if !player.has_animation(animation) {
            return Err(format!("PlayAnimation: \"{}\" has no animation \"{animation}\"", player.get_name()));
        }
        Ok(player)
    }

    fn argument_variant(&self, argument: &TaskArgument) -> Variant {
        let resolve = |brain: &Brain| to_variant(argument.resolve(&brain.blackboard().borrow()));
        self.character.brain().map(resolve).unwrap_or_default()
    }
}

impl RayCaster for EngineEnvironment<'_> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.rays.cast_ray(from, to)
    }

    fn water_depth(&mut self, point: Vec3) -> f32 {
        // A grid has its own rules for wading. Under a gliding body, the water may take long to work out.
        let is_gliding = self.rays.far.is_some_and(FarBody::is_gliding);
        let body_node = self.rays.body_node.filter(|_| !is_gliding && self.grid().is_none());
        body_node.map_or(0.0, |body_node| self.crowd.water_depth(body_node, point))
    }
}

impl NavigationMap for EngineEnvironment<'_> {
    fn find_path(&mut self, from: Vec3, to: Vec3) -> PathResult {
        self.with_map(|map| map.find_path(from, to)).unwrap_or(PathResult::NoMap)
    }

    fn plan_route(&mut self, from: Vec3, to: Vec3, continues: bool) -> PathResult {
        self.with_map(|map| map.plan_route(from, to, continues)).unwrap_or(PathResult::NoMap)
    }

    fn find_path_ends(&mut self, from: Vec3, to: Vec3) -> PathResult {
        self.with_map(|map| map.find_path_ends(from, to)).unwrap_or(PathResult::NoMap)
    }

    fn is_searching(&mut self) -> bool {
        self.with_map(|map| map.is_searching()) == Some(true)
    }

    fn late_answer(&mut self) -> Option<LateAnswer> {
        self.with_map(|map| map.late_answer())?
    }

    fn check_route(&mut self, next: usize) -> RouteCheck {
        self.with_map(|map| map.check_route(next)).unwrap_or(RouteCheck::Outdated)
    }

    fn map_revision(&mut self) -> u64 {
        self.with_map(|map| map.map_revision()).unwrap_or_default()
    }

    fn find_border(&mut self, body: &AgentBody, from: Vec3, to: Vec3) -> Option<MapBorder> {
        self.with_map(|map| map.find_border(body, from, to))?
    }
}

impl SenseQueries for EngineEnvironment<'_> {
    fn find_occluder(&mut self, eye: Vec3, point: Vec3, target: Option<ObjectId>) -> Option<Occluder> {
        let senses = self.character.parts.senses.as_ref()?;
        let CountingRays { body_node, count, .. } = &mut self.rays;
        senses.sight_cache.occluder(target, || {
            let (id, position) =
                (*body_node)?.find_occluder([eye, point], senses.sight_mask.get(), target, count)?;
            Some(Occluder { id, position })
        })
    }

    fn locate(&mut self, id: ObjectId) -> Option<Perceivable> {
        self.crowd.measure(&object_of::<Node3D>(id)?)
    }
}

impl SceneAccess for EngineEnvironment<'_> {
    fn run_script(&mut self, script: &ScriptCall, hook: ScriptHook) -> Result<TaskStatus, String> {
        let part = self.character.parts.brain.as_ref().ok_or("it runs no tree")?;
        scripts::run_hook(self.character, part, script, hook)
    }

    fn call_method(
        &mut self,
        node: &str,
        method: &str,
        arguments: &[TaskArgument],
        wants_result: bool,
    ) -> Result<BlackboardValue, String> {
        let mut callee = self.find_node(node)?;
        if !callee.has_method(method) {
            return Err(format!("CallMethod: \"{}\" has no method `{method}`", callee.get_name()));
        }
        let arguments: Vec<Variant> =
            arguments.iter().map(|argument| self.argument_variant(argument)).collect();
        let result = callee.try_call(method, &arguments).map_err(|cause| {
            format!("CallMethod: `{method}`: {}", cause.to_string().lines().last().unwrap_or_default().trim())
        })?;
        if wants_result {
            from_variant(&result)
        } else {
            Ok(BlackboardValue::Bool(result != false.to_variant()))
        }
    }

    fn play_animation(&mut self, player: Option<&str>, name: &str) -> Result<(), String> {
        self.find_animation_player(player, name)?.play_ex().name(name).done();
        Ok(())
    }

    fn is_animation_playing(&mut self, player: Option<&str>, name: &str) -> Result<bool, String> {
        // The type of this property differs between versions of the engine, so it is read by name.
        Ok(self.find_animation_player(player, name)?.get("current_animation").stringify() == name)
    }

    fn queue_event(&mut self, name: &str, value: &TaskArgument) {
        if let Some(part) = &self.character.parts.brain {
            let arguments = [StringName::from(name).to_variant(), self.argument_variant(value)];
            part.queued_events.borrow_mut().push_back(arguments);
        }
    }

    fn set_tree(&mut self, path: &str) -> Result<(), String> {
        let tree = KarstBehaviorTree::load_checked(path)?;
        if let Some(mut owner) = self.character.owner() {
            owner.set("behavior_tree", &tree.to_variant());
        }
        Ok(())
    }

    fn report_error(&mut self, message: String) {
        self.character.report_message(message);
    }
}

impl BrainEnvironment for EngineEnvironment<'_> {
    fn is_solid(&mut self, id: ObjectId) -> bool {
        object_of::<PhysicsBody3D>(id).is_some()
    }

    fn read_patrol_stops(&mut self, schedule_entry: Option<usize>, stops: &mut Vec<PatrolStop>) {
        if let Some(node) = self.patrol_node(schedule_entry) {
            read_route(&node, stops);
        }
    }

    fn is_interrupted(&self) -> bool {
        self.character.has_commands()
    }
}
