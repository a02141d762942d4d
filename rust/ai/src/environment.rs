//! What a brain needs from the engine.

use karst_movement::ObjectId;

use crate::blackboard::{Blackboard, BlackboardKey, BlackboardValue};
use crate::patrol::PatrolStop;
use crate::query::world::QueryWorld;
use crate::senses::queries::SenseQueries;
use crate::slots::SlotAccess;
use crate::states::TaskStatus;

/// A script that a tree names, with the properties to set on it.
#[derive(Clone, Debug, PartialEq)]
pub struct ScriptCall {
    /// This is unique within the tree. Each character has its own instance of the script for each index.
    pub index: usize,
    pub path: String,
    pub properties: Vec<(String, BlackboardValue)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScriptHook {
    Enter,
    /// A task ticks, this many seconds after it last did.
    Tick(f32),
    /// A service ticks likewise. Its result does not count.
    Serve(f32),
    Check,
    /// A decorator watches its running node, this many seconds after it last did.
    Watch(f32),
    /// A decorator is told how its node has ended, and gives the result.
    Finish(TaskStatus),
    Exit,
}

/// A value that a task hands to the scene.
#[derive(Clone, Debug, PartialEq)]
pub enum TaskArgument {
    Literal(BlackboardValue),
    /// The argument is whatever this key holds at the time.
    Key(BlackboardKey),
}

impl TaskArgument {
    pub fn resolve<'a>(&'a self, blackboard: &'a Blackboard) -> &'a BlackboardValue {
        match self {
            Self::Literal(value) => value,
            Self::Key(key) => blackboard.get(*key),
        }
    }
}

/// Lets tasks act on the scene. Node paths start from the character, and an error is a message for the designer.
///
/// Any of these may run a script that uses the character, so no cell of the brain may be borrowed mutably meanwhile.
pub trait SceneAccess {
    fn run_script(&mut self, script: &ScriptCall, hook: ScriptHook) -> Result<TaskStatus, String>;

    /// Returns the method's result if `wants_result`. Otherwise it returns whether that is anything but `false`.
    fn call_method(
        &mut self,
        node: &str,
        method: &str,
        arguments: &[TaskArgument],
        wants_result: bool,
    ) -> Result<BlackboardValue, String>;

    /// Without a path, the player is the first below the character.
    fn play_animation(&mut self, player: Option<&str>, name: &str) -> Result<(), String>;

    fn is_animation_playing(&mut self, player: Option<&str>, name: &str) -> Result<bool, String>;

    /// Keeps the name and the value for the next [`Emitted`](crate::CharacterEvent::Emitted) event.
    fn queue_event(&mut self, name: &str, value: &TaskArgument);

    /// Gives the character another tree, once its turn is over.
    fn set_tree(&mut self, path: &str) -> Result<(), String>;

    fn report_error(&mut self, message: String);
}

pub trait BrainEnvironment: QueryWorld + SenseQueries + SceneAccess + SlotAccess {
    /// Checks whether an object is a physics body, which cannot be walked into.
    fn is_solid(&mut self, id: ObjectId) -> bool;

    /// Appends the stops of an entry of the schedule, or with `None` those of the patrol route.
    fn read_patrol_stops(&mut self, schedule_entry: Option<usize>, stops: &mut Vec<PatrolStop>);

    /// Checks whether a script has freed or reset the character, or given it another tree, in this turn.
    fn is_interrupted(&self) -> bool;
}
