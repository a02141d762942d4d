//! Characters without an engine: behaviour trees, senses, steering and the debt collector's rules.
//!
//! A [`Perception`] senses, a [`Brain`] runs a tree on what was sensed, and a [`Steerer`] blends steering behaviours.
//! Each works without the others. `karst-movement` carries out the moves that they choose.

mod blackboard;
mod brain;
mod brain_host;
mod brain_requests;
mod brain_settings;
mod brain_state;
mod catalog;
mod claims;
mod collector;
mod conditions;
mod environment;
mod event;
mod locomotion;
mod patrol;
mod query;
mod saved;
mod saved_values;
mod scheduling;
mod senses;
mod slots;
mod spots;
mod squad;
mod states;
mod steering;
mod tag;
mod task_support;
mod tasks;
mod tree;

pub use blackboard::{
    Blackboard, BlackboardError, BlackboardKey, BlackboardValue, KeyDeclaration, MAX_ARRAY_LENGTH, ValueType,
};
pub use brain::{Brain, RestoredBrain};
pub use brain_requests::QueryAbout;
pub use brain_settings::{BrainSettings, ScheduleEntry};
pub use brain_state::PLACES_STREAM;
pub use catalog::{CatalogEntry, PartCategory};
pub use collector::annoyance::{Annoyance, AnnoyanceProfile};
pub use collector::catcher::Catcher;
pub use collector::debt::{AnnoyanceModifiers, DebtSettings, DebtTracker};
pub use collector::rules::CollectorRules;
pub use environment::{BrainEnvironment, SceneAccess, ScriptCall, ScriptHook, TaskArgument};
pub use event::CharacterEvent;
pub use patrol::{PatrolOrder, PatrolStop};
pub use query::CandidateReport;
pub use query::definition::PointQuery;
pub use query::world::QueryWorld;
pub use saved::format::NodeName;
pub use saved::state::{SavedPlacement, SavedState};
pub use scheduling::timer::{ThinkTimer, TickWork};
pub use scheduling::turns::TurnScheduler;
pub use senses::contact::Contact;
pub use senses::inbox::NoiseEvent;
pub use senses::index::{CrowdIndex, IndexFilter};
pub use senses::neighbor::Neighbor;
pub use senses::perceivable::{Perceivable, SharedSighting, StimulusTraits};
pub use senses::perception::Perception;
pub use senses::queries::{Occluder, SenseQueries};
pub use senses::settings::{Attitude, SenseSettings, SightByDebt, SightRadii, SuspicionSettings};
pub use senses::sight::SightResult;
pub use senses::tracking::TrackedTarget;
pub use senses::zone::{AlarmMode, Zone};
pub use slots::{Slot, SlotAccess, SlotChange, SlotEvent, SlotHolder, SlotTable};
pub use squad::Squad;
pub use states::{AlertStage, BehaviorState, Sense, TaskStatus};
pub use steering::behavior::{BehaviorKind, MAX_BEHAVIORS, SteeringBehavior, SteeringGoal, SteeringTarget};
pub use steering::pursuit::intercept_time;
pub use steering::steerer::{Steerer, SteeringContext, SteeringLimits};
pub use steering::tiles;
pub use tag::NameTag;
pub use task_support::context::ThinkInput;
pub use tree::catalog::CATALOG;
pub use tree::definition::BehaviorTree;
pub use tree::draft::editing::{KeyRow, OutlineRow, PartKind, TreeDraft};
pub use tree::draft::form::{FormField, FormWidget};
pub use tree::file::reader::{DEFAULT_TREE, IDLE_TREE};
pub use tree::runner::trace::{NodeResult, TraceEvent, TraceNode, TreeTrace};
