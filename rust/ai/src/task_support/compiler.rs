//! Checks the fields of tasks and decorators while a tree is read.

use std::collections::BTreeMap;

use glam::Vec3;
use karst_base::{check_range, resolve_path};
use serde::Deserialize;

use crate::blackboard::{BlackboardKey, BlackboardSchema, BlackboardValue, ValueType};
use crate::environment::{ScriptCall, TaskArgument};

const MAX_SECONDS: f32 = 1e6;

/// The error is a mistake in a file. The reader adds its line and column.
pub type CompileResult<T> = Result<T, Box<dyn std::error::Error>>;

/// A value of any type, as it is written in a file.
#[derive(Clone, Default, Deserialize)]
#[serde(rename = "value")]
pub enum ValueSyntax {
    #[default]
    Unset,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Vector(f32, f32, f32),
    Array(Vec<Self>),
    /// This stands for whatever the key holds at the time.
    Key(String),
}

impl ValueSyntax {
    /// Returns the value, or else the name of the key that it stands for.
    pub fn literal(self) -> Result<BlackboardValue, String> {
        Ok(match self {
            Self::Unset => BlackboardValue::Unset,
            Self::Bool(value) => BlackboardValue::Bool(value),
            Self::Int(value) => BlackboardValue::Int(value),
            Self::Float(value) => BlackboardValue::Float(value),
            Self::Text(value) => BlackboardValue::Text(value),
            Self::Vector(x, y, z) => BlackboardValue::Vector(Vec3::new(x, y, z)),
            Self::Array(items) => {
                BlackboardValue::Array(items.into_iter().map(Self::literal).collect::<Result<_, _>>()?)
            }
            Self::Key(name) => return Err(name),
        })
    }
}

/// Knows the keys of the tree that is being read, and collects what its parts need.
#[derive(Default)]
pub struct TaskCompiler {
    pub schema: BlackboardSchema,
    /// The paths from the tree's own file down to the subtree that is being read.
    pub open_files: Vec<String>,
    /// Every file that the tree names.
    pub files: Vec<String>,
    pub has_moving_tasks: bool,
    pub calls_scene: bool,
    /// The next script gets this index.
    pub script_count: usize,
    /// What the part that is being read claims is released when the node of this index ends.
    pub claim_scope: Option<usize>,
    pub uses_slots: bool,
}

impl TaskCompiler {
    pub fn new(path: &str) -> Self {
        Self { open_files: vec![path.to_owned()], ..Self::default() }
    }

    /// Finds a key that holds a point or a node.
    pub fn place_key(&self, name: &str) -> CompileResult<BlackboardKey> {
        let key = self.schema.find(name)?;
        match self.schema.kind(key) {
            ValueType::Vector | ValueType::Object => Ok(key),
            kind => Err(format!("the key `{name}` is of type {kind:?}, not Vector or Object").into()),
        }
    }

    pub fn writable_point_key(&self, name: &str) -> CompileResult<BlackboardKey> {
        self.schema.find_writable(name)?;
        Ok(self.schema.find_of_kind(name, ValueType::Vector)?)
    }

    pub fn argument(&self, syntax: ValueSyntax) -> CompileResult<TaskArgument> {
        if matches!(&syntax, ValueSyntax::Array(items) if items.iter().any(|item| matches!(item, ValueSyntax::Key(_))))
        {
            return Err("an Array cannot have a Key among its items".into());
        }
        Ok(match syntax.literal() {
            Ok(value) => TaskArgument::Literal(value),
            Err(name) => TaskArgument::Key(self.schema.find(&name)?),
        })
    }

    /// Returns the whole path of a file that the text names, and notes that the tree depends on it.
    pub fn file_path(&mut self, path: &str) -> CompileResult<String> {
        if path.is_empty() {
            return Err("it needs a file as its `path`".into());
        }
        let path = resolve_path(self.open_files.last().map_or("", String::as_str), path);
        if !self.files.contains(&path) {
            self.files.push(path.clone());
        }
        Ok(path)
    }

    pub fn script_call(
        &mut self,
        path: &str,
        properties: BTreeMap<String, ValueSyntax>,
    ) -> CompileResult<ScriptCall> {
        let literal = |(name, value): (String, ValueSyntax)| match value.literal() {
            Ok(value) => Ok((name, value)),
            Err(_) => Err(format!("the property `{name}` needs a value; give a key's name as Text(\"…\")")),
        };
        let properties = properties.into_iter().map(literal).collect::<Result<_, _>>()?;
        let call = ScriptCall { index: self.script_count, path: self.file_path(path)?, properties };
        self.script_count += 1;
        self.calls_scene = true;
        Ok(call)
    }
}

pub fn check_seconds(name: &str, seconds: f32, deviation: f32) -> CompileResult<f32> {
    check_range(name, seconds, 0.0..=MAX_SECONDS)?;
    check_range("deviation", deviation, 0.0..=seconds)?;
    Ok(seconds)
}

/// This is for `#[serde(default = …)]`, which takes a function.
pub fn default_one() -> f32 {
    1.0
}
