//! A layer whose heights a script makes.

use std::collections::BTreeMap;
use std::sync::Arc;

use karst_base::Cancelled;
use serde::{Deserialize, Serialize};

use super::function::HeightFunction;
use super::interface::{Dependence, Effort, LandBelow, LayerSettings, Operation};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::fields::{Source, settings};
use crate::masks::MAX_RINGS;

/// A plain loop in GDScript takes about this many times as long as noise.
const EFFORT: u64 = 50;

/// The value of a property that a script exports, as a preset holds it.
#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
pub enum ScriptValue {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    /// The parts of a vector or a colour, or a list of floats.
    Numbers(Vec<f64>),
    /// The path of a resource.
    File(String),
    /// A preset cannot hold this value.
    #[serde(skip)]
    Other,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct ScriptSource {
    #[serde(rename = "path")]
    pub function: Source<HeightFunction>,
    pub properties: BTreeMap<String, ScriptValue>,
}

settings! {
    /// A layer of your own. Extend it with a [code]@tool[/code] script that defines [method _make_heights].
    ///
    /// Each generation takes a copy of the layer with its variables, and runs that copy on worker threads and on the
    /// main thread, one call at a time.
    ScriptLayer {
        /// How many cells around a cell the script reads for it, as a blur does. Tiles then overlap by that much.
        #[hint = "0,16,1"]
        margin: i64 = 0, 0..=MAX_RINGS;
        script: ScriptSource = ScriptSource::default();
    }
}

impl LayerSettings for ScriptLayer {
    fn prepare(&self, _below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        let function =
            self.script.function.data.clone().expect("a layer that lacks an input is not prepared");
        Ok(Box::new(PreparedScript { function, margin: self.rings() }))
    }

    fn dependence(&self) -> Dependence {
        Dependence::SameCell
    }

    fn rings(&self) -> usize {
        self.margin as usize
    }

    fn missing_input(&self) -> Option<&'static str> {
        self.script.function.data.is_none().then_some("a script that extends KarstScriptLayer")
    }

    fn effort(&self) -> Effort {
        Effort::Slow(EFFORT)
    }

    fn function(&self) -> Option<&HeightFunction> {
        self.script.function.data.as_deref()
    }
}

struct PreparedScript {
    function: Arc<HeightFunction>,
    margin: usize,
}

impl Operation for PreparedScript {
    fn make(&self, canvas: &Canvas, below: &Raster) -> Result<Channels, Cancelled> {
        // A script runs one call at a time, so more threads would only wait.
        let mut canvas = *canvas;
        canvas.workers.threads = 1;
        let count =
            |cells: usize| canvas.workers.progress.advance(EFFORT * cells as u64 / canvas.size().x as u64);
        Ok(self.function.fill(&canvas, canvas.window, Some(below), self.margin, count)?.into())
    }
}
