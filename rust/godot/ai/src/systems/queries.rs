//! Point queries: what they ask of the engine, and those that scripts run.

use std::sync::Arc;

use glam::Vec3;
use godot::classes::Engine;
use godot::global::Error;
use godot::prelude::*;
use karst_ai::{BlackboardValue, CandidateReport, PointQuery, QueryAbout, QueryWorld, ScriptCall};
use karst_movement::{MapFlood, ObjectId};
use karst_scene::character::body_node::{BodyNode, world_id_of};
use karst_scene::convert::{ToEngine, ToGlam};
use karst_scene::ground::GROUNDS;
use karst_scene::last_error::Failure;
use karst_scene::objects::{id_of, members, object_of, world_of};

use crate::character::Character;
use crate::character::mover::MoverPart;
use crate::crowd::Crowd;
use crate::systems::environment::EngineEnvironment;
use crate::systems::{commands, scripts, settings, signals, squads};
use crate::values::from_variant;

impl QueryWorld for EngineEnvironment<'_> {
    fn find_sight_blocker(&mut self, from: Vec3, to: Vec3, viewer: Option<ObjectId>) -> Option<Vec3> {
        let blocker = self.rays.body_node?.find_occluder(
            [from, to],
            self.character.sight_mask(),
            viewer,
            &mut self.rays.count,
        );
        blocker.map(|(_, position)| position)
    }

    fn start_flood(&mut self, from: Vec3) -> Option<Box<dyn MapFlood>> {
        let mut handle = self.grid()?;
        let flood = handle.grid.bind_mut().start_flood(from, handle.layers)?;
        Some(Box::new(flood))
    }

    fn group_members(&mut self, group: &str) -> Vec<(ObjectId, Vec3)> {
        let world_id = self.rays.body_node.map(|body_node| body_node.world_id);
        let here = members::<Node3D>(group).into_iter().filter(|node| Some(world_id_of(node)) == world_id);
        here.map(|node| (id_of(&node), node.get_global_position().glam())).collect()
    }

    fn facing_of(&mut self, id: ObjectId) -> Option<Vec3> {
        let node = object_of::<Node3D>(id).filter(|node| node.is_inside_tree())?;
        (-node.get_global_basis().col_c().glam()).with_y(0.0).try_normalize()
    }

    fn surface_at(&mut self, point: Vec3) -> Option<usize> {
        GROUNDS
            .in_world(world_of(&self.character.owner()?))
            .iter()
            .find_map(|ground| ground.surface_at(point.engine()))
    }

    fn score_by_script(&mut self, script: &ScriptCall, point: Vec3) -> Option<f32> {
        let part = self.character.parts.brain.as_ref()?;
        let score = scripts::score_point(self.character, part, script, point.engine());
        score.map_err(|message| self.character.report_message(message)).ok()
    }

    fn note_query_time(&mut self, time: std::time::Duration) {
        karst_scene::monitors::add_time(karst_scene::monitors::Area::Queries, time);
    }

    fn add_work(&mut self, rays: u32) {
        self.rays.count = self.rays.count.saturating_add(rays);
    }
}

fn invalid(cause: impl std::fmt::Display) -> Failure {
    Failure::new(Error::ERR_INVALID_PARAMETER, cause)
}

pub fn find_cover(character: &Character, threat: Vector3, radius: f32) -> Vector3 {
    let query = if threat.is_finite() {
        PointQuery::cover(radius)
    } else {
        Err(format!("the threat {threat} is not finite"))
    };
    answer(
        character,
        query.map_err(invalid).and_then(|query| run(character, &query, &QueryAbout::Eye(threat.glam()))),
    )
}

pub fn find_spot(character: &Character, text: &GString, about: &Variant) -> Vector3 {
    let found = || {
        let brain = character.brain().ok_or_else(|| invalid("it runs no tree"))?;
        let query = PointQuery::parse(&text.to_string(), &brain.blackboard().borrow());
        let query = query.map_err(|cause| Failure::in_file(&"the query".into(), cause))?;
        let about = match from_variant(about) {
            Ok(value @ BlackboardValue::Vector(point)) if point.is_finite() => value,
            Ok(value @ (BlackboardValue::Object(_) | BlackboardValue::Unset)) => value,
            _ => return Err(invalid("a query is about a Node3D, a finite Vector3 or null")),
        };
        run(character, &query, &QueryAbout::Place(about))
    };
    answer(character, found())
}

fn answer(character: &Character, found: Result<Option<Vec3>, Failure>) -> Vector3 {
    let found = found.unwrap_or_else(|failure| {
        character.report(failure);
        None
    });
    found.map_or(Vector3::INF, ToEngine::engine)
}

/// This also works before the character's first turn, and from one of its own tasks.
fn run(character: &Character, query: &Arc<PointQuery>, about: &QueryAbout) -> Result<Option<Vec3>, Failure> {
    let unavailable =
        |cause: &str| Failure::new(Error::ERR_UNAVAILABLE, format!("cannot run a query {cause}"));
    let node = character.agent_as::<Node3D>().filter(|node| node.is_inside_tree());
    let (Some(node), Some(crowd), Some(part)) = (node, Crowd::current(), &character.parts.brain) else {
        return Err(unavailable("without a Node3D in the tree of a running game"));
    };
    if karst_scene::physics::is_threaded() && !Engine::singleton().is_in_physics_frame() {
        return Err(unavailable("outside a physics frame while physics has its own thread"));
    }
    let body_node = BodyNode::new(node);
    if !body_node.can_cast_rays() {
        return Err(unavailable("before the first physics frame"));
    }
    let is_in_turn = character.is_tree_running();
    if !is_in_turn {
        settings::refresh(character, &crowd.scene_index.tags);
        squads::keep_joined(character, &crowd);
        if let Some(owner) =
            character.owner().filter(|_| character.parts.mover.as_ref().is_some_and(MoverPart::update_flight))
        {
            character.adapter.on_flight_changed(&owner);
        }
    }
    let body =
        character.measure(&body_node).ok_or_else(|| unavailable("while its transform is not finite"))?.body;
    let mut environment = EngineEnvironment::new(character, &crowd, Some(&body_node));
    let found = commands::with_running_tree(character, part, &crowd, Some(&body), 1.0, |input| {
        part.brain.find_spot(query, about, input, &mut environment)
    });
    if !is_in_turn && character.has_commands() {
        commands::carry_out(character);
        signals::emit_pending(character);
    }
    Ok(found)
}

/// A candidate that was dropped has a score of NaN, and a note that says why.
pub fn describe(candidates: &[CandidateReport], answer: Option<Vec3>) -> VarDictionary {
    let points: PackedVector3Array = candidates.iter().map(|candidate| candidate.position.engine()).collect();
    let scores: PackedFloat32Array =
        candidates.iter().map(|candidate| candidate.score.unwrap_or(f32::NAN)).collect();
    let notes: PackedStringArray = candidates.iter().map(|candidate| GString::from(candidate.note)).collect();
    vdict! {
        "points" => &points,
        "scores" => &scores,
        "notes" => &notes,
        "answer" => answer.map_or(Vector3::INF, ToEngine::engine),
    }
}
