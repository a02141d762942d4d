//! The `KarstDirector` node.

mod search;

use std::time::{Duration, Instant};

use godot::global::Error;
use godot::prelude::*;
use karst_base::{SettingError, check_range, mix};
use karst_levels::director::{Pacing, SearchSettings};

use self::search::{Search, genes_of, is_generator};
use super::DUNGEON_GROUP;
use super::draws::warnings;
use super::platform::PLATFORM_GROUP;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::objects::{emit, lend, members, set_ticking};
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::LooseDictionary;

const CLASS: &str = "KarstDirector";
/// For which `choose_async()` goes on rating in one frame.
const FRAME_SHARE: Duration = Duration::from_millis(2);

/// Keeps levels as hard as the player can take.
///
/// After a level, `report()` how the player did, which moves `wanted_difficulty`. Then `choose()` searches the generator's seeds and
/// settings for a level near that, and has it made.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstDirector {
    /// A `KarstDungeon`, a `KarstPlatformLevel`, or any node with `seed`, `measure_difficulty()` and `generate()`. Without one, it takes
    /// its parent, or else the scene's first level.
    #[export]
    #[var(get, set)]
    generator: PhantomVar<Option<Gd<Node>>>,
    /// The same seed and the same reports give the same levels.
    #[export]
    seed: i64,
    /// In the units of the generator's `measure_difficulty()`. Set it for the first level, and save it with a game.
    #[export(range = (0.0, 100.0, 0.1, or_greater))]
    #[init(val = 20.0)]
    wanted_difficulty: f64,
    /// No level is easier.
    #[export(range = (0.0, 100.0, 0.1, or_greater))]
    min_difficulty: f64,
    /// No level is harder.
    #[export(range = (0.0, 1000.0, 0.1, or_greater))]
    #[init(val = 1000.0)]
    max_difficulty: f64,
    /// The generator's properties that it may change, each with its least and its most. Without any, it changes `enemy_chance`, or
    /// `enemy_density` and `trap_density`.
    #[export]
    bounds: LooseDictionary<GString, Vector2>,
    /// The mean of the reports that it steers toward. With 1 for a win and 0 for a loss, it is the share of levels won.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 0.7)]
    target_performance: f64,
    /// How far a report moves `wanted_difficulty`. At 0 that stays.
    #[export(range = (0.0, 4.0, 0.01))]
    #[init(val = 1.0)]
    adaptation_rate: f64,

    /// The candidate levels of one generation.
    #[export_group(name = "Search")]
    #[export(range = (2.0, 64.0, 1.0))]
    #[init(val = 8)]
    population: i64,
    /// It ends sooner when a level is within 2% of what is wanted.
    #[export(range = (1.0, 64.0, 1.0))]
    #[init(val = 6)]
    generations: i64,
    /// How many levels it has chosen. With `seed`, this decides the next search.
    #[var]
    levels_chosen: i64,

    /// By its id, since it may be freed.
    named: Option<InstanceId>,
    pacing: Pacing,
    /// That of the level that the next report is about.
    played: Option<f64>,
    search: Option<Search>,
    /// Changes when a search is started or dropped.
    revision: u64,
    last_error: LastError,
    base: Base<Node>,
}

guarded!(KarstDirector, last_error);

#[godot_api]
impl INode for KarstDirector {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        // In the editor, a script that is no tool shows no properties or methods for certain.
        if self
            .get_generator()
            .or_else(|| self.base().get_parent())
            .is_some_and(|node| node.get_script().is_some())
        {
            return PackedStringArray::new();
        }
        warnings(
            self.find_generator().and_then(|node| genes_of(&node, &self.bounds.0)).map_err(Failure::from),
        )
    }
}

#[threads(any)]
#[godot_api]
impl KarstDirector {
    /// The generator has made the chosen level.
    #[signal]
    fn level_chosen(difficulty: f64);

    /// No level was chosen, and the generator is as it was.
    #[signal]
    fn choice_failed(message: GString);

    /// How far `choose_async()` has got, from 0 to 1.
    #[signal]
    fn choice_progressed(ratio: f64);

    /// Says how the player did, from 0 (lost) to 1 (won with ease). Health that is left makes a good measure.
    #[func]
    fn report(&mut self, performance: f64) -> Error {
        let outcome = self.follow(performance).map_err(Failure::from);
        self.last_error.settle(CLASS, outcome).err().unwrap_or(Error::OK)
    }

    /// Finds a level near `wanted_difficulty`, sets the generator's properties to it, and calls its `generate()`.
    #[threads(main)]
    #[func(gd_self)]
    fn choose(this: Gd<Self>) -> Error {
        let search = Self::start(&this).map(|mut search| {
            while search.step() {}
            search
        });
        Self::end(this, search)
    }

    /// The same over some frames. Await `level_chosen`, and connect `choice_failed`. It replaces a search that is under way.
    #[threads(deferred)]
    #[func(gd_self)]
    fn choose_async(mut this: Gd<Self>) {
        match Self::start(&this) {
            Ok(search) => {
                this.bind_mut().search = Some(search);
                set_ticking(&this, "process_frame", "_go_on", true);
            }
            failed => _ = Self::end(this, failed),
        }
    }

    /// Drops a search that is under way, without a signal.
    #[func]
    fn cancel_choice(&mut self) {
        (self.search, self.revision) = (None, self.revision + 1);
    }

    /// Whether `choose_async()` is under way.
    #[func]
    fn is_choosing(&self) -> bool {
        self.search.is_some()
    }

    /// Why the last call failed, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[func]
    fn get_generator(&self) -> Option<Gd<Node>> {
        Gd::try_from_instance_id(self.named?).ok()
    }

    #[func]
    fn set_generator(&mut self, generator: Option<Gd<Node>>) {
        self.named = generator.map(|node| node.instance_id());
    }

    #[func(gd_self)]
    fn _go_on(mut this: Gd<Self>) {
        let (deadline, revision) = (Instant::now() + FRAME_SHARE, this.bind().revision);
        let work = |search: &mut Search| {
            while search.step() {
                if Instant::now() >= deadline {
                    return Some(search.progress());
                }
            }
            None
        };
        match lend(&this, |node| &mut node.search, |node| node.revision, work) {
            None => set_ticking(&this, "process_frame", "_go_on", false),
            _ if !this.is_instance_valid() || this.bind().revision != revision => {}
            Some(Some(ratio)) => _ = emit(&this, "choice_progressed", vslice![ratio]),
            Some(None) => {
                let search = this.bind_mut().search.take();
                search.map(|search| Self::end(this, Ok(search)));
            }
        }
    }
}

impl KarstDirector {
    fn find_generator(&self) -> Result<Gd<Node>, SettingError> {
        let needs =
            "a KarstDungeon, a KarstPlatformLevel, or a node with seed, measure_difficulty() and generate()";
        if self.named.is_some() {
            return self
                .get_generator()
                .filter(|node| is_generator(node))
                .ok_or_else(|| SettingError(format!("generator must be {needs}")));
        }
        let levels = [DUNGEON_GROUP, PLATFORM_GROUP].into_iter().flat_map(members::<Node>);
        // One in its own viewport goes first. A director may also stand outside the viewport of the only level.
        let mut levels: Vec<_> = levels.collect();
        let is_here = |level: &Gd<Node>| level.get_viewport() == self.base().get_viewport();
        if self.base().is_inside_tree() {
            levels.sort_by_key(|level| !is_here(level));
        }
        let found = self.base().get_parent().into_iter().chain(levels).find(|node| is_generator(node));
        found.ok_or_else(|| SettingError(format!("there is no generator; add {needs}")))
    }

    fn follow(&mut self, performance: f64) -> Result<(), SettingError> {
        let error = check_range("performance", performance, 0.0..=1.0)?
            - check_range("target_performance", self.target_performance, 0.0..=1.0)?;
        let rate = check_range("adaptation_rate", self.adaptation_rate, 0.0..=4.0)?;
        let mut wanted = check_range("wanted_difficulty", self.wanted_difficulty, 0.0..=1e9)?;
        // A wish that the generator cannot meet must not run away from what it can.
        if let Some(played) = self.played.take().filter(|_| rate > 0.0) {
            wanted = wanted.clamp(played * 0.8 - 1.0, played * 1.25 + 1.0);
        }
        self.wanted_difficulty = self
            .pacing
            .follow(wanted, error, rate)
            .min(self.max_difficulty)
            .max(self.min_difficulty)
            .max(0.0);
        Ok(())
    }

    fn start(this: &Gd<Self>) -> Result<Search, Failure> {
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
        Ok(Search::new(
            node.find_generator()?,
            &node.bounds.0,
            settings,
            mix(node.seed as u64) ^ node.levels_chosen as u64,
        )?)
    }

    fn end(mut this: Gd<Self>, search: Result<Search, Failure>) -> Error {
        let outcome = search.and_then(Search::finish);
        if !this.is_instance_valid() {
            return outcome.err().map_or(Error::OK, |failure| failure.code);
        }
        let mut node = this.bind_mut();
        let outcome = node.last_error.settle(CLASS, outcome);
        let (signal, argument) = match outcome {
            Ok(difficulty) => {
                (node.played, node.levels_chosen) = (Some(difficulty), node.levels_chosen.wrapping_add(1));
                ("level_chosen", difficulty.to_variant())
            }
            Err(_) => ("choice_failed", node.last_error.get().to_variant()),
        };
        drop(node);
        emit(&this, signal, &[argument]);
        outcome.err().unwrap_or(Error::OK)
    }
}
