//! The `KarstDirector` node.

mod search;

use std::time::{Duration, Instant};

use godot::global::Error;
use godot::prelude::*;
use karst_base::{SettingError, mix};
use karst_levels::director::{Pacing, PacingSettings, SearchSettings};
use karst_scene::last_error::{Failure, LastError};
use karst_scene::lendable::{Lendable, lend};
use karst_scene::objects::{emit, members, set_ticking};
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::LooseDictionary;

use self::search::{LevelSearch, is_generator, read_genes};
use crate::dungeon::KarstDungeon;
use crate::level_node::LevelNode;
use crate::node_ref::NodeRef;
use crate::platform::KarstPlatformLevel;
use crate::reporting::{error_code, warnings};

const CLASS: &str = "KarstDirector";
/// `choose_async()` rates candidates for this long in each frame.
const FRAME_BUDGET: Duration = Duration::from_millis(2);

/// Adapts the difficulty of generated levels to the player.
///
/// After a level, call `report()` with how the player did, which moves `wanted_difficulty`. Then `choose()`
/// searches the generator's seeds and settings for a level near that difficulty, and generates it.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstDirector {
    /// A `KarstDungeon`, a `KarstPlatformLevel`, or any node with `seed`, `measure_difficulty()` and
    /// `generate()`. If this is empty, the director uses its parent, or else the scene's first level.
    #[export]
    #[var(get, set)]
    generator: PhantomVar<Option<Gd<Node>>>,
    /// The same seed and the same reports give the same levels.
    #[export]
    seed: i64,
    /// The difficulty to search for, in the units of the generator's `measure_difficulty()`. Set it for the
    /// first level, and store it in saved games.
    #[export(range = (0.0, 100.0, 0.1, or_greater))]
    #[init(val = 20.0)]
    wanted_difficulty: f64,
    /// The lowest difficulty that a chosen level may have.
    #[export(range = (0.0, 100.0, 0.1, or_greater))]
    min_difficulty: f64,
    /// The highest difficulty that a chosen level may have.
    #[export(range = (0.0, 1000.0, 0.1, or_greater))]
    #[init(val = 1000.0)]
    max_difficulty: f64,
    /// The generator's properties that the search may change, each with its minimum and maximum. If this is
    /// empty, the search changes `enemy_chance`, or `enemy_density` and `trap_density`.
    #[export]
    bounds: LooseDictionary<GString, Vector2>,
    /// The mean of the reports that the director steers toward. With 1 for a win and 0 for a loss, this is
    /// the share of levels won.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 0.7)]
    target_performance: f64,
    /// How far a report moves `wanted_difficulty`. At 0, reports do not change it.
    #[export(range = (0.0, 4.0, 0.01))]
    #[init(val = 1.0)]
    adaptation_rate: f64,

    /// The number of candidate levels in each generation.
    #[export_group(name = "Search")]
    #[export(range = (2.0, 64.0, 1.0))]
    #[init(val = 8)]
    population: i64,
    /// The number of generations. The search ends sooner when a level is within 2% of `wanted_difficulty`.
    #[export(range = (1.0, 64.0, 1.0))]
    #[init(val = 6)]
    generations: i64,
    /// The number of levels chosen so far. Together with `seed`, this decides the next search.
    #[var]
    levels_chosen: i64,

    generator_ref: Option<NodeRef<Node>>,
    pacing: Pacing,
    /// A script can start or cancel a search in the middle of a step.
    search: Lendable<LevelSearch>,
    last_error: LastError,
    base: Base<Node>,
}

guarded!(KarstDirector, last_error);

#[godot_api]
impl INode for KarstDirector {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        // The editor does not reliably show the methods of a script that is not a tool, so it is not checked.
        if self
            .get_generator()
            .or_else(|| self.base().get_parent())
            .is_some_and(|node| node.get_script().is_some())
        {
            return PackedStringArray::new();
        }
        warnings(
            self.find_generator().and_then(|node| read_genes(&node, &self.bounds.0)).map_err(Failure::from),
        )
    }
}

#[threads(any)]
#[godot_api]
impl KarstDirector {
    /// Emitted when the generator has made the chosen level.
    #[signal]
    fn level_chosen(difficulty: f64);

    /// Emitted when no level could be chosen. The generator is unchanged.
    #[signal]
    fn choice_failed(message: GString);

    /// Emitted during `choose_async()`, with its progress from 0 to 1.
    #[signal]
    fn choice_progressed(ratio: f64);

    /// Reports how the player did, from 0 (lost) to 1 (won with ease). The remaining health makes a good
    /// measure.
    #[func]
    fn report(&mut self, performance: f64) -> Error {
        let settings = PacingSettings {
            target_performance: self.target_performance,
            adaptation_rate: self.adaptation_rate,
            min_difficulty: self.min_difficulty,
            max_difficulty: self.max_difficulty,
        };
        let wanted = self.pacing.report(&settings, self.wanted_difficulty, performance);
        let result = wanted.map(|wanted| self.wanted_difficulty = wanted);
        error_code(self.last_error.settle(CLASS, result.map_err(Failure::from)))
    }

    /// Finds a level near `wanted_difficulty`, sets the generator's properties to it, and calls its `generate()`.
    #[threads(main)]
    #[func(gd_self)]
    fn choose(this: Gd<Self>) -> Error {
        let search = Self::start_search(&this).map(|mut search| {
            while search.step() {}
            search
        });
        Self::finish_search(this, search)
    }

    /// Does the work of `choose()` over several frames. Await `level_chosen`, and connect `choice_failed`. It
    /// replaces a search that is under way.
    #[threads(deferred)]
    #[func(gd_self)]
    fn choose_async(mut this: Gd<Self>) {
        match Self::start_search(&this) {
            Ok(search) => {
                this.bind_mut().search.set(Some(search));
                set_ticking(&this, "process_frame", "_continue_search", true);
            }
            Err(failure) => {
                Self::finish_search(this, Err(failure));
            }
        }
    }

    /// Cancels a search that is under way, without a signal.
    #[func]
    fn cancel_choice(&mut self) {
        self.search.set(None);
    }

    /// Returns whether `choose_async()` is under way.
    #[func]
    fn is_choosing(&self) -> bool {
        self.search.get().is_some()
    }

    /// Returns why the last call failed, or an empty string if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[func]
    fn get_generator(&self) -> Option<Gd<Node>> {
        self.generator_ref?.get()
    }

    #[func]
    fn set_generator(&mut self, generator: Option<Gd<Node>>) {
        self.generator_ref = generator.as_ref().map(NodeRef::new);
    }

    #[func(gd_self)]
    fn _continue_search(mut this: Gd<Self>) {
        let deadline = Instant::now() + FRAME_BUDGET;
        let revision = this.bind().search.revision();
        let work = |search: &mut LevelSearch| {
            while search.step() {
                if Instant::now() >= deadline {
                    return Some(search.progress());
                }
            }
            None
        };
        let Some(progress) = lend(&this, |node| &mut node.search, work) else {
            return set_ticking(&this, "process_frame", "_continue_search", false);
        };
        // A generator's script may have freed the director or cancelled the search.
        if !this.is_instance_valid() || this.bind().search.revision() != revision {
            return;
        }
        if let Some(ratio) = progress {
            emit(&this, "choice_progressed", vslice![ratio]);
            return;
        }
        let finished = this.bind_mut().search.take();
        if let Some(search) = finished {
            Self::finish_search(this, Ok(search));
        }
    }
}

impl KarstDirector {
    fn find_generator(&self) -> Result<Gd<Node>, SettingError> {
        let requirements =
            "a KarstDungeon, a KarstPlatformLevel, or a node with seed, measure_difficulty() and generate()";
        if self.generator_ref.is_some() {
            return self
                .get_generator()
                .filter(|node| is_generator(node))
                .ok_or_else(|| SettingError(format!("generator must be {requirements}")));
        }
        let groups = [KarstDungeon::GROUP, KarstPlatformLevel::GROUP];
        let mut levels: Vec<_> = groups.into_iter().flat_map(members::<Node>).collect();
        // Levels in the director's own viewport come first. The others still count, since a director may be
        // outside the viewport of the only level.
        let shares_viewport = |level: &Gd<Node>| level.get_viewport() == self.base().get_viewport();
        if self.base().is_inside_tree() {
            levels.sort_by_key(|level| !shares_viewport(level));
        }
        let found = self.base().get_parent().into_iter().chain(levels).find(|node| is_generator(node));
        found.ok_or_else(|| SettingError(format!("there is no generator; add {requirements}")))
    }

    fn start_search(this: &Gd<Self>) -> Result<LevelSearch, Failure> {
        this.clone().bind_mut().cancel_choice();
        let node = this.bind();
        let Self { min_difficulty, max_difficulty, population, generations, .. } = *node;
        let settings = SearchSettings {
            wanted: node.wanted_difficulty,
            min_difficulty,
            max_difficulty,
            population,
            generations,
            genes: Vec::new(),
        };
        Ok(LevelSearch::new(
            &node.find_generator()?,
            &node.bounds.0,
            settings,
            mix(node.seed as u64) ^ node.levels_chosen as u64,
        )?)
    }

    /// Generates the best level of a search, and emits the result.
    fn finish_search(mut this: Gd<Self>, search: Result<LevelSearch, Failure>) -> Error {
        let result = search.and_then(LevelSearch::finish);
        if !this.is_instance_valid() {
            return error_code(result.map_err(|failure| failure.code));
        }
        let mut node = this.bind_mut();
        let result = node.last_error.settle(CLASS, result);
        let (signal, argument) = match result {
            Ok(difficulty) => {
                node.pacing.start_level(difficulty);
                node.levels_chosen = node.levels_chosen.wrapping_add(1);
                ("level_chosen", difficulty.to_variant())
            }
            Err(_) => ("choice_failed", node.last_error.get().to_variant()),
        };
        drop(node);
        emit(&this, signal, &[argument]);
        error_code(result)
    }
}
