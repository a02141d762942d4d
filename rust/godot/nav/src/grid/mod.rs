//! The `NavGrid3D` node: its properties, constants and signals.
//!
//! Its state is in parts that do not know the node. The files that add methods to it only connect those parts to
//! the scene.

mod background;
mod bake_job;
mod baking;
mod changes;
mod editor;
mod editor_state;
mod far_travel;
mod flow;
mod following;
mod lifecycle;
mod links;
mod obstacle_scan;
mod provider_changes;
mod queries;
mod roster;
mod scene_sync;
mod searchers;
mod settings;
mod teams;

use godot::global::Error;
use godot::prelude::*;
use karst_base::Stream;
use karst_nav::team::TeamSettings;
use karst_nav::{Algorithm, DynamicVolume};
use karst_scene::background::Background;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::model::KarstModel;
use karst_scene::threads::{guarded, threads};

pub use self::background::register_monitors;
use self::bake_job::BakeResult;
use self::editor_state::EditorState;
use self::links::LinkWarnings;
use self::obstacle_scan::ObstacleScan;
use self::provider_changes::ProviderTracker;
use self::roster::ConvoyRoster;
use self::searchers::Searchers;
use crate::bake_data::KarstNavBake;
use crate::overlay::CellOverlay;

pub const GRID_GROUP: &str = "karst_nav_grids";

/// Finds paths through 3D space, for characters that fly, swim or walk.
///
/// It bakes the static colliders in its box into cells, and then answers `find_path()`. A
/// `KarstNavAgent` or a `DebtCollectorAI` follows its paths. It keeps up with each `KarstNavObstacle`,
/// `KarstCostVolume`, `NavigationLink3D` and `ProceduralTerrain` by itself.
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
    /// Workers do the bakes after a change, follow the obstacles, and search for agents and characters. No frame then
    /// waits for those, but their results come some frames later. Turn it on in a new game.
    #[export]
    works_in_background: bool,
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
    /// How high a walker steps from one cell to the next. Stairs need a `cell_size` of at most 0.3 m, or 0.5 m for a
    /// straight flight that is 1.2 m wide.
    #[export(range = (0.0, 2.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 0.3)]
    step_height: f64,
    /// The steepest ground that a walker uses, in degrees. A cell at this limit may differ between machines,
    /// unless the bake is saved in `bake_data`.
    #[export(range = (0.0, 80.0, 0.1, degrees))]
    #[init(val = 45.0)]
    max_slope: f64,

    /// A walker keeps out of a `KarstWater` that is deeper than this. Counts from the next bake, as all of this group does.
    #[export_group(name = "Water and Roads")]
    #[export(range = (0.0, 3.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 0.8)]
    max_wade_depth: f64,
    /// What a metre in shallower water costs a walker, relative to one on open ground.
    #[export(range = (0.001, 1000.0, 0.001, exp))]
    #[init(val = 4.0)]
    wade_weight: f64,
    /// What a metre on a `KarstRoad` costs a walker. Below 1 it prefers roads.
    #[export(range = (0.001, 1000.0, 0.001, exp))]
    #[init(val = 0.6)]
    road_weight: f64,
    /// In `MODE_FLY`, only the cells under water are free, which suits swimmers.
    #[export]
    confined_to_water: bool,

    /// The grid uses each `NavigationLink3D` that is on one of these layers. It can change at any time.
    #[export_group(name = "Links")]
    #[export(flags_3d_navigation)]
    link_layers: i64,
    /// How far down a walker drops or jumps from a ledge. 0 is never. Counts from the next bake.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "m"))]
    max_drop: f64,
    /// How high a walker jumps onto a ledge. 0 is never. Counts from the next bake.
    #[export(range = (0.0, 5.0, 0.01, or_greater, suffix = "m"))]
    max_jump_height: f64,
    /// The widest gap that a walker jumps, from edge to edge. 0 is none. Counts from the next bake.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "m"))]
    max_jump_distance: f64,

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
    #[export]
    #[var(set, hint = ENUM, hint_string = &planner_names())]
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
    /// Agents and characters that head for about the same goal share one search, once there are enough of them.
    #[export]
    #[init(val = true)]
    shares_searches: bool,

    /// A network steers A* and focal search. They then expand fewer cells, but it takes a millisecond or more, and A* keeps no bound.
    #[export]
    #[var(set)]
    learned_guidance: bool,
    /// Your own weights for that. Without any, it uses Karst's.
    #[export]
    guide_model: Option<Gd<KarstModel>>,

    /// How `plan_agents()` plans, and agents with `avoidance_enabled` whose `avoidance_mode` is `AVOIDANCE_TEAM_PLAN`.
    /// LaCAM always finds a plan if there is one, given the effort.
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

    /// Draws the cells and links in the editor, after Bake.
    #[export_group(name = "Debug")]
    #[export]
    #[init(val = true)]
    shows_cells_in_editor: bool,
    /// Draws the cells and links in the game. Each change then takes much longer.
    #[export]
    shows_cells_in_game: bool,
    /// Keeps up to 200,000 expanded cells for `KarstPath.get_searched_cells()`.
    #[export]
    records_searches: bool,

    cells: DynamicVolume,
    /// The revisions of the terrains, scatters and levels that the cells reflect.
    provider_changes: ProviderTracker,
    bake_job: Background<BakeResult>,
    searchers: Searchers,
    obstacle_scan: ObstacleScan,
    #[init(val = Stream::new(0, "reachable points"))]
    random_points: Stream,
    /// The target is kept by its id, because it may be freed.
    follow_target_id: Option<InstanceId>,
    pub(crate) convoy: ConvoyRoster,
    /// Whether the tree tells this grid of new nodes.
    tracks_links: bool,
    link_warnings: LinkWarnings,
    overlay: CellOverlay,
    editor_state: EditorState,
    last_error: LastError,
    base: Base<Node3D>,
}

guarded!(NavGrid3D, last_error);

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

    /// Obstacles, edits, links, blocking cost volumes or `rebake_region()` may have changed the ways within this global box.
    #[signal]
    fn cells_changed(region: Aabb);

    /// The box has followed its target by this many cells. What was cell `c` is now cell `c - cells`.
    #[signal]
    fn moved(cells: Vector3i);

    #[func]
    fn get_follow_target(&self) -> Option<Gd<Node3D>> {
        Gd::try_from_instance_id(self.follow_target_id?).ok()
    }

    #[func]
    fn set_follow_target(&mut self, target: Option<Gd<Node3D>>) {
        self.follow_target_id = target.map(|target| target.instance_id());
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

    /// Grows with every change of the cells, the links or the barriers.
    pub fn revision(&self) -> u64 {
        self.cells.revision()
    }

    /// The baked cells decide, because `mode` only counts from the next bake.
    pub fn is_for_walking(&self) -> bool {
        self.cells.volume().map_or(self.mode == Self::MODE_WALK, |volume| volume.is_for_walking())
    }

    /// Returns the highest step that the baked paths take, which is 0 for flyers.
    pub fn baked_step_height(&self) -> f32 {
        self.cells
            .volume()
            .and_then(|volume| volume.walk_settings())
            .map_or(0.0, |walking| walking.step_height)
    }

    fn report(&self, failure: impl Into<Failure>) -> Error {
        self.last_error.report("NavGrid3D", failure.into())
    }
}

fn not_baked() -> Failure {
    Failure::new(
        Error::ERR_UNCONFIGURED,
        "the grid is not baked yet; await its `baked` signal, or call bake()",
    )
}

/// Returns the inspector's choices for `algorithm`.
fn planner_names() -> String {
    let names: Vec<_> = Algorithm::ALL.iter().map(|algorithm| algorithm.planner().name).collect();
    names.join(",")
}
