//! Characters without an engine: behaviour trees, senses, steering and the debt collector's rules.

mod annoyance;
mod blackboard;
mod character;
mod event;
mod senses;
mod spatial;
pub mod steering;
mod travel;
mod tree;
mod turns;
mod world;

pub use annoyance::{Annoyance, Temper};
pub use blackboard::{Blackboard, BlackboardError, Key, Kind, Value};
pub use character::{
    Character, CharacterSettings, Intent, Mood, NodeName, Placement, SavedState, ScheduleEntry, Situation,
};
pub use event::Event;
pub use senses::{
    Alarm, Attitude, Band, Contact, Fellow, Meter, Noise, Perception, Presence, Roster, Sense, SenseSettings,
    Sighting, Stage, Tag, Traits, Verdict, Zone,
};
pub use travel::{MAX_DROP, PathFollower, PatrolOrder, STEP_HEIGHT, Stop};
pub use tree::{
    Action, ActionKind, Argument, DEFAULT_TREE, Ending, Hook, Outcome, State, Trace, Tree, draft,
};
pub use turns::Turns;
pub use world::{Body, Figure, Hit, ObjectId, Occluder, Plan, Space, World};

/// In metres a second.
pub const MAX_SPEED: f32 = 1000.0;
/// In metres.
pub const MAX_DISTANCE: f32 = 100_000.0;
