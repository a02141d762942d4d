//! The `NavGrid3D` node: its properties, constants and signals.

mod baking;
mod changes;
mod editing;
mod following;
mod queries;
mod teams;

use std::sync::Arc;

use glam::DAffine3;
use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_base::{SettingError, Stream, check_range};
use karst_nav::team::TeamSettings;
use karst_nav::{Algorithm, BakeSettings, Heuristic, NavVolume, SearchSettings, Searcher, WalkSettings};

use self::baking::Baked;
use self::changes::{Edit, Watch};
use self::editing::Preview;
use super::bake_data::KarstNavBake;
use karst_scene::background::Background;
use karst_scene::convert::{ToGlam, choose};
use karst_scene::last_error::LastError;
use karst_scene::model::KarstModel;
use karst_scene::objects::{global_transform, in_editor, set_ticking};
use karst_scene::threads::{guarded, threads};

pub const GRID_GROUP: &str = "karst_nav_grids";

/// Finds paths through 3D space, for characters that fly, swim or walk.
///
/// It bakes the static colliders in its box into cells, and then answers `find_path()`. A
/// `KarstNavAgent` or a `DebtCollectorAI` follows its paths. It keeps up with each `KarstNavObstacle`,
/// `KarstCostVolume` and `ProceduralTerrain` by itself.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct NavGrid3D {
    /// The box, centred on the node and rounded up to whole cells. Counts from the next bake.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    #[init(val = Vector3::new(128.0, 64.0, 128.0))]
    size: Vector3,
    /// The side of a cell. Smaller cells find narrower gaps. Counts from the next bake.
    #[export(range = (0.05, 8.0, 0.001, or_less, or_greater, suffix = "m"))]
    #[init(val = 1.0)]
    cell_size: f64,
    /// In a game, the box moves along with this node, and bakes only what comes into it. The grid must not be its child.
    #[export]
    #[var(get, set)]
    follow_target: PhantomVar<Option<Gd<Node3D>>>,
    /// The editor's Bake button. It shows the cells, and stores them in `bake_data` if there is one.
    #[var(no_set, get, usage_flags = [EDITOR], hint = TOOL_BUTTON, hint_string = "Bake,Bake")]
    bake_button: PhantomVar<Callable>,

    /// Whether paths lead through the air or over floors. Counts from the next bake.
    #[export_group(name = "Agent")]
    #[export(enum = (Fly, Walk))]
    #[var(set)]
    mode: i64,
    /// How far paths keep from colliders. Counts from the next bake.
    #[export(range = (0.0, 4.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 0.5)]
    agent_radius: f64,
    /// Up to 7 more radii to bake, for queries and agents that name a radius.
    #[export]
    extra_radii: PackedFloat32Array,
    /// The headroom that a walker needs.
    #[export(range = (0.1, 5.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 1.8)]
    agent_height: f64,
    /// How high a walker steps from one cell to the next. Stairs need cells no larger than this.
    #[export(range = (0.0, 2.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 0.3)]
    step_height: f64,
    /// The steepest ground that a walker uses, in degrees. A cell at this limit may differ between machines,
    /// unless the bake is saved in `bake_data`.
    #[export(range = (0.0, 80.0, 0.1, degrees))]
    #[init(val = 45.0)]
    max_slope: f64,

    /// The physics layers whose colliders are baked.
    #[export_group(name = "Baking")]
    #[export(flags_3d_physics)]
    #[init(val = 1)]
    collision_mask: i64,
    /// Makes closed trimeshes solid inside, as rocks are. For single bodies, use the group `karst_filled`.
    #[export]
    fills_closed_meshes: bool,
    /// Bakes, or loads `bake_data`, at the end of the frame in which the node gets ready.
    #[export]
    #[init(val = true)]
    bake_on_ready: bool,
    /// Cells baked ahead of time, which are loaded in place of the first bake.
    #[export]
    bake_data: Option<Gd<KarstNavBake>>,

    /// The planner. JPS is both exact and fast, and rarely needs changing.
    #[export_group(name = "Search")]
    #[export(enum = (JPS, AStar, Dijkstra, Octree, HPA, PRA, Focal))]
    #[var(set)]
    algorithm: i64,
    /// A*'s estimate. Manhattan gives shortest paths only without diagonal moves.
    #[export(enum = (Octile, Euclidean, Manhattan))]
    heuristic: i64,
    /// Above 1, A* is faster and its paths cost up to this many times the optimum.
    #[export(range = (0.0, 5.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    heuristic_weight: f64,
    /// Focal search's paths cost at most this many times the optimum.
    #[export(range = (1.0, 5.0, 0.01, or_greater))]
    #[init(val = 1.2)]
    focal_bound: f64,
    /// Whether a move may go to all 26 neighbours, or only to the 6 along the axes.
    #[export]
    #[init(val = true)]
    diagonal_moves: bool,
    /// Added to the cost for each cell that a path rises.
    #[export(range = (0.0, 10.0, 0.01, or_greater))]
    climb_cost: f64,
    /// After this many expansions, a query returns a partial path. 0 is no limit.
    #[export(range = (0.0, 1000000.0, 1.0, or_greater))]
    max_expansions: i64,

    /// A network steers A* and focal search. They then expand fewer cells, but it takes a millisecond or more, and A* keeps no bound.
    #[export]
    #[var(set)]
    learned_guidance: bool,
    /// Your own weights for that. Without any, it uses Karst's.
    #[export]
    guide_model: Option<Gd<KarstModel>>,

    /// How `plan_agents()` plans, and agents with `avoidance_enabled`. LaCAM always finds a plan if there is one, given the effort.
    #[export_group(name = "Team", prefix = "team_")]
    #[export(enum = (LaCAM, Windowed, LocalRepair, RePlan, Learned, Switching))]
    #[var(set)]
    team_planner: i64,
    /// The budget of one plan. More gives shorter paths and solves harder cases. At 1, a plan is given up after a few seconds.
    #[export(range = (0.01, 10.0, 0.01, or_greater))]
    #[init(val = TeamSettings::default().effort)]
    team_effort: f64,
    /// Any number. It breaks ties.
    #[export]
    team_seed: i64,
    /// After so many steps, agents that have not arrived get partial paths. At 0 it follows from the longest path and the team's size.
    #[export(range = (0.0, 1000.0, 1.0, or_greater))]
    team_max_steps: i64,
    /// How many steps ahead agents reserve.
    #[export(range = (2.0, 64.0, 1.0))]
    #[init(val = TeamSettings::default().window.into())]
    team_window: i64,
    /// How far an agent sees obstacles and others, along each axis.
    #[export(range = (3.0, 32.0, 1.0, suffix = "cells"))]
    #[init(val = TeamSettings::default().sight_radius.into())]
    team_sight_radius: i64,
    /// Your own weights for the learned policy. Without any, it uses Karst's.
    #[export]
    team_model: Option<Gd<KarstModel>>,

    /// Draws the cells in the editor, after Bake.
    #[export_group(name = "Debug")]
    #[export]
    #[init(val = true)]
    shows_cells_in_editor: bool,
    /// Draws the cells in the game. Each change then takes much longer.
    #[export]
    shows_cells_in_game: bool,
    /// Keeps up to 200,000 expanded cells for `KarstPath.get_searched_cells()`.
    #[export]
    records_searches: bool,

    /// Shared with the queries that run on workers, and copied if it changes under them.
    volume: Option<Arc<NavVolume>>,
    /// The transform that the volume was last moved to.
    placed: Option<DAffine3>,
    /// Counts the changes of the cells.
    revision: u64,
    watch: Watch,
    preview: Preview,
    searcher: Option<Box<Searcher>>,
    #[init(val = Stream::new(0, "reachable points"))]
    random: Stream,
    job: Background<Baked>,
    /// By its id, since it may be freed.
    target: Option<InstanceId>,
    moving: Option<following::Move>,
    /// Made while a worker bakes, and so to be made again in its cells.
    late_edits: Vec<(Vector3i, Edit)>,
    team: teams::Team,
    last_error: LastError,
    base: Base<Node3D>,
}

guarded!(NavGrid3D, last_error);

#[godot_api]
impl INode3D for NavGrid3D {
    fn on_notification(&mut self, what: Node3DNotification) {
        let (signal, method) = if in_editor() {
            ("process_frame", "_follow_editor")
        } else {
            ("physics_frame", "update_changes")
        };
        match what {
            Node3DNotification::ENTER_TREE | Node3DNotification::EXTENSION_RELOADED => {
                self.base_mut().add_to_group(GRID_GROUP);
                set_ticking(&self.to_gd(), signal, method, self.base().is_inside_tree());
            }
            Node3DNotification::EXIT_TREE => set_ticking(&self.to_gd(), signal, method, false),
            Node3DNotification::READY if !in_editor() => {
                drop(self.base_mut().call_deferred("_bake_when_settled", vslice![false]))
            }
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let applies = match property.property_name.to_string().as_str() {
            "agent_height" | "step_height" | "max_slope" => self.mode == Self::MODE_WALK,
            "heuristic" | "heuristic_weight" => {
                self.algorithm == Self::ALGORITHM_ASTAR && !self.learned_guidance
            }
            "learned_guidance" => [Self::ALGORITHM_ASTAR, Self::ALGORITHM_FOCAL].contains(&self.algorithm),
            "guide_model" => self.is_guided(),
            "team_max_steps" => self.team_planner != Self::TEAM_LACAM,
            "team_window" => self.team_planner == Self::TEAM_WINDOWED,
            "team_sight_radius" => self.team_planner >= Self::TEAM_REPLAN,
            "team_model" => self.team_planner >= Self::TEAM_LEARNED,
            "focal_bound" => self.algorithm == Self::ALGORITHM_FOCAL,
            _ => true,
        };
        if !applies {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.warnings().iter().map(|warning| GString::from(&format!("{warning}."))).collect()
    }
}

#[threads(any)]
#[godot_api]
impl NavGrid3D {
    /// Jump point search from both ends. Exact.
    #[constant]
    const ALGORITHM_JPS: i64 = 0;
    /// A*, with `heuristic` and `heuristic_weight`.
    #[constant]
    const ALGORITHM_ASTAR: i64 = 1;
    /// Exact, and slow.
    #[constant]
    const ALGORITHM_DIJKSTRA: i64 = 2;
    /// Any-angle search over the octree's own nodes, for huge open spaces.
    #[constant]
    const ALGORITHM_OCTREE: i64 = 3;
    /// A route over clusters, refined as a whole.
    #[constant]
    const ALGORITHM_HPA: i64 = 4;
    /// A route over clusters, which a `KarstNavAgent` refines a stretch at a time.
    #[constant]
    const ALGORITHM_PRA: i64 = 5;
    /// At most `focal_bound` times the optimal cost.
    #[constant]
    const ALGORITHM_FOCAL: i64 = 6;
    /// The exact cost through open space.
    #[constant]
    const HEURISTIC_OCTILE: i64 = 0;
    /// The straight line.
    #[constant]
    const HEURISTIC_EUCLIDEAN: i64 = 1;
    /// The sum over the axes.
    #[constant]
    const HEURISTIC_MANHATTAN: i64 = 2;
    /// Complete and quick, with short paths.
    #[constant]
    const TEAM_LACAM: i64 = 0;
    /// Windowed cooperative A*: agents reserve their next steps in turn.
    #[constant]
    const TEAM_WINDOWED: i64 = 1;
    /// Each plans alone, and again when it meets another.
    #[constant]
    const TEAM_LOCAL_REPAIR: i64 = 2;
    /// Each sees only what is near, and plans again in every step.
    #[constant]
    const TEAM_REPLAN: i64 = 3;
    /// Each sees only what is near, and a learned policy chooses its moves.
    #[constant]
    const TEAM_LEARNED: i64 = 4;
    /// The learned policy in crowds and where RePlan finds no way, and RePlan elsewhere.
    #[constant]
    const TEAM_SWITCHING: i64 = 5;
    /// Paths lead through all free space.
    #[constant]
    const MODE_FLY: i64 = 0;
    /// Paths keep to floors.
    #[constant]
    const MODE_WALK: i64 = 1;

    /// New cells are in place: from a bake, a file, or a terrain that has changed.
    #[signal]
    fn baked();

    /// `bake_async()` has come further. The ratio goes from 0 to 1.
    #[signal]
    fn bake_progressed(ratio: f64);

    /// A bake or a file failed, and the cells from before stay.
    #[signal]
    fn bake_failed(message: GString);

    /// Obstacles, edits or `rebake_region()` may have changed cells within this global box.
    #[signal]
    fn cells_changed(region: Aabb);

    /// The box has followed its target by this many cells. What was cell `c` is now cell `c - cells`.
    #[signal]
    fn moved(cells: Vector3i);

    #[func]
    fn get_follow_target(&self) -> Option<Gd<Node3D>> {
        Gd::try_from_instance_id(self.target?).ok()
    }

    #[func]
    fn set_follow_target(&mut self, target: Option<Gd<Node3D>>) {
        self.target = target.map(|target| target.instance_id());
    }

    /// Why the last bake, load or query failed, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[func]
    fn get_bake_button(&self) -> Callable {
        Callable::from_object_method(&self.to_gd(), "_bake_in_editor")
    }

    #[func]
    fn set_mode(&mut self, mode: i64) {
        self.mode = mode;
        self.base_mut().call_thread_safe("notify_property_list_changed", &[]);
    }

    #[func]
    fn set_team_planner(&mut self, planner: i64) {
        self.team_planner = planner;
        self.base_mut().call_thread_safe("notify_property_list_changed", &[]);
    }

    #[func]
    fn set_learned_guidance(&mut self, is_on: bool) {
        self.learned_guidance = is_on;
        self.base_mut().call_thread_safe("notify_property_list_changed", &[]);
    }

    #[func]
    fn set_algorithm(&mut self, algorithm: i64) {
        self.algorithm = algorithm;
        self.base_mut().call_thread_safe("notify_property_list_changed", &[]);
    }
}

impl NavGrid3D {
    pub fn clearance(&self) -> f32 {
        self.agent_radius as f32
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// By its cells if it has any, and else by its `mode`.
    pub fn is_for_walking(&self) -> bool {
        self.volume.as_ref().map_or(self.mode == Self::MODE_WALK, |volume| volume.is_for_walking())
    }

    fn is_guided(&self) -> bool {
        self.learned_guidance && [Self::ALGORITHM_ASTAR, Self::ALGORITHM_FOCAL].contains(&self.algorithm)
    }

    fn settings(&self) -> Result<BakeSettings, SettingError> {
        let walking = WalkSettings {
            height: self.agent_height as f32,
            step_height: self.step_height as f32,
            max_slope: self.max_slope as f32,
        };
        Ok(BakeSettings {
            transform: global_transform(&self.base()),
            size: self.size.glam(),
            cell_size: self.cell_size as f32,
            agent_radius: self.agent_radius as f32,
            extra_radii: self.extra_radii.to_vec(),
            walking: choose("mode", self.mode, &[None, Some(walking)])?,
        })
    }

    fn planner(&self) -> Result<SearchSettings, SettingError> {
        let budget = check_range("max_expansions", self.max_expansions, 0..=i64::MAX)?;
        SearchSettings {
            algorithm: choose("algorithm", self.algorithm, Algorithm::ALL)?,
            tuning: karst_nav::PlannerTuning {
                heuristic: choose(
                    "heuristic",
                    self.heuristic,
                    &[Heuristic::Octile, Heuristic::Euclidean, Heuristic::Manhattan],
                )?,
                heuristic_weight: self.heuristic_weight,
                focal_bound: self.focal_bound,
            },
            diagonal_moves: self.diagonal_moves,
            climb_cost: self.climb_cost,
            max_expansions: (budget > 0).then_some(budget as u64),
            records_search: self.records_searches,
        }
        .check()
    }

    /// The cells move with the node.
    fn follow_node(&mut self) -> Result<(), SettingError> {
        let transform = global_transform(&self.base());
        if let Some(volume) = self.volume.as_mut().filter(|_| self.placed != Some(transform)) {
            Arc::make_mut(volume).move_to(transform)?;
            self.placed = Some(transform);
        }
        Ok(())
    }
}
