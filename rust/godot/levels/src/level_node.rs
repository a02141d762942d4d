//! The life cycle that `KarstDungeon` and `KarstPlatformLevel` share.
//!
//! A level node generates when it gets ready, or earlier if a script queries it first. In the editor, it compares
//! its settings in each frame and regenerates when they differ. The free functions take a `Gd` instead of a
//! borrow, because they run scripts that may call back into the node or free it.

use godot::classes::notify::NodeNotification;
use godot::global::Error;
use godot::obj::WithBaseField;
use godot::prelude::*;
use karst_scene::last_error::{Failure, LastError, fail};
use karst_scene::objects::{connect_ready, emit, in_editor, members_in_world_of, set_ticking, unborrowed};

use crate::map_writes::MapWrite;

pub struct LevelState<Settings, Level> {
    /// The last level that was built successfully.
    pub built: Option<Level>,
    pub last_error: LastError,
    /// The settings of the last attempt, even if it failed. This keeps the editor from retrying in every frame.
    attempted: Option<Settings>,
    map_write: Option<MapWrite>,
}

impl<Settings, Level> LevelState<Settings, Level> {
    /// Call this from the node's `init`, so that the node generates before any script's `ready` handler runs.
    pub fn new(node: &Gd<impl Inherits<Node>>) -> Self {
        connect_ready(node);
        Self { built: None, last_error: LastError::default(), attempted: None, map_write: None }
    }

    pub fn set_built(&mut self, built: Level, map_write: Option<MapWrite>) {
        self.built = Some(built);
        self.map_write = map_write;
    }

    /// Restores the cells of the designer's map that the current level overwrote.
    pub fn undo_map_write(&mut self) {
        if let Some(map_write) = self.map_write.take() {
            map_write.undo();
        }
    }

    /// Takes the editor's preview out of the designer's map. The next frame writes it again.
    fn withdraw_preview(&mut self) {
        self.undo_map_write();
        self.attempted = None;
    }
}

/// A node that generates a level.
///
/// The class must also declare the signals `generated` and `generation_failed`, a method `_get_ready` that calls
/// [`refresh`], and a method `_watch_targets`, which is called in each physics frame of a game.
pub trait LevelNode: WithBaseField + Inherits<Node> + Inherits<Object> {
    /// Every node of the class joins this group, so that directors and navigation grids can find it.
    const GROUP: &str;

    /// A snapshot of all properties that affect the level. It must hold no `Gd` of a node, which could be freed.
    type Settings: Clone + PartialEq;
    /// A level that is in the scene.
    type Level;

    fn state(&self) -> &LevelState<Self::Settings, Self::Level>;

    fn state_mut(&mut self) -> &mut LevelState<Self::Settings, Self::Level>;

    fn generates_on_ready(&self) -> bool;

    fn target_group(&self) -> &StringName;

    /// Returns the map that holds a level's tiles, if there is one. It may be in a viewport of its own.
    fn map_node(built: &Self::Level) -> Option<Gd<Node>>;

    fn read_settings(&self) -> Self::Settings;

    /// Generates a level, puts it into the scene, and stores it in the state. Every check must come before the
    /// first change, so that a failure leaves the previous level in place.
    fn build(this: &mut Gd<Self>, settings: &Self::Settings) -> Result<(), Failure>;

    /// Updates whatever is drawn over the level and needs no regeneration.
    fn refresh_overlays(_this: Gd<Self>) {}

    fn generates_automatically(&self) -> bool {
        self.generates_on_ready() || in_editor()
    }

    /// Stores the cause of a failure as the last error, or clears the last error on success.
    fn record<T>(&self, result: Result<T, Failure>) -> Result<T, Error> {
        self.state().last_error.settle(&Self::class_id().to_cow_str(), result)
    }

    /// Makes the inspector show or hide the properties that depend on the kind of output.
    fn refresh_inspector(&mut self) {
        unborrowed(self, |this| this.upcast::<Node>().call_thread_safe("notify_property_list_changed", &[]));
    }

    fn handle_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE
            | NodeNotification::EXTENSION_RELOADED
            | NodeNotification::EXIT_TREE => {
                unborrowed(self, |this| {
                    let mut node = this.upcast::<Node>();
                    let is_in_tree = what != NodeNotification::EXIT_TREE && node.is_inside_tree();
                    node.add_to_group(Self::GROUP);
                    node.set_process_internal(in_editor());
                    set_ticking(&node, "physics_frame", "_watch_targets", is_in_tree && !in_editor());
                });
                if in_editor() {
                    self.state_mut().withdraw_preview();
                }
            }
            // Generated cells must not be saved with the scene.
            NodeNotification::EDITOR_PRE_SAVE => self.state_mut().withdraw_preview(),
            // A node that blocks its signals does not emit `ready`, which normally starts the generation.
            NodeNotification::READY if self.to_gd().upcast::<Node>().is_blocking_signals() => {
                unborrowed(self, refresh)
            }
            NodeNotification::INTERNAL_PROCESS if in_editor() => unborrowed(self, refresh),
            _ => {}
        }
    }
}

/// Generates a level from the current properties, and emits the result.
pub fn generate<N: LevelNode>(mut this: Gd<N>) -> Error {
    let settings = this.bind().read_settings();
    this.bind_mut().state_mut().attempted = Some(settings.clone());
    let result = N::build(&mut this, &settings);
    // The script of a spawned scene may have freed the node.
    if !this.is_instance_valid() {
        return Error::OK;
    }
    if let Err(failure) = result {
        return fail(&this, |node| &mut node.state_mut().last_error, "generation_failed", failure);
    }
    this.bind().state().last_error.clear();
    this.clone().upcast::<Node>().update_configuration_warnings();
    emit(&this, "generated", &[]);
    Error::OK
}

/// Regenerates if the node generates automatically and its settings have changed since the last attempt.
pub fn refresh<N: LevelNode>(this: Gd<N>) {
    let is_stale = {
        let node = this.bind();
        node.generates_automatically() && node.state().attempted.as_ref() != Some(&node.read_settings())
    };
    if is_stale {
        generate(this);
    } else {
        N::refresh_overlays(this);
    }
}

/// Reads the current level, or returns the default if there is none. A node that generates automatically does so
/// first if it has never tried, since a child's `_ready()` runs before the node's own.
pub fn query<N: LevelNode, T: Default>(this: &Gd<N>, read: impl FnOnce(&N::Level) -> T) -> T {
    if this.bind().state().attempted.is_none() && this.bind().generates_automatically() {
        generate(this.clone());
    }
    if !this.is_instance_valid() {
        return T::default();
    }
    this.bind().state().built.as_ref().map(read).unwrap_or_default()
}

/// Returns the members of the target group that are in the same world as the level's tiles.
pub fn targets<N: LevelNode, T: Inherits<Node>>(this: &Gd<N>) -> Vec<Gd<T>> {
    let node = this.bind();
    let map = node.state().built.as_ref().and_then(N::map_node);
    members_in_world_of(&map.unwrap_or_else(|| this.clone().upcast()), &node.target_group().to_string())
}
