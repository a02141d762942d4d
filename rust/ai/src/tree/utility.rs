//! The curves by which a utility selector scores its children.

use karst_base::check_range;
use serde::Deserialize;

use crate::blackboard::BlackboardKey;
use crate::task_support::compiler::{CompileResult, TaskCompiler, default_one};

/// Each maps a share from 0 to 1 to a score from 0 to 1.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
pub enum Curve {
    #[default]
    Linear,
    Quadratic,
    Root,
    Smooth,
    Bell,
    Step,
}

#[derive(Deserialize)]
#[serde(rename = "Score", deny_unknown_fields)]
pub struct ConsiderationSyntax {
    key: String,
    #[serde(default)]
    from: f32,
    #[serde(default = "default_one")]
    to: f32,
    #[serde(default)]
    curve: Curve,
}

/// One factor of a score.
#[derive(Debug)]
pub struct Consideration {
    pub key: BlackboardKey,
    /// These values of the key are the two ends of the curve. Either may be the higher.
    from: f32,
    to: f32,
    curve: Curve,
}

impl Consideration {
    pub fn compile(syntax: ConsiderationSyntax, compiler: &TaskCompiler) -> CompileResult<Self> {
        let ConsiderationSyntax { key, from, to, curve } = syntax;
        if check_range("from", from, -1e18..=1e18)? == check_range("to", to, -1e18..=1e18)? {
            return Err(format!("the score of `{key}` needs `from` and `to` to differ").into());
        }
        Ok(Self { key: compiler.schema.find(&key)?, from, to, curve })
    }

    pub fn score(&self, value: f32) -> f32 {
        let share = ((value - self.from) / (self.to - self.from)).clamp(0.0, 1.0);
        match self.curve {
            Curve::Linear => share,
            Curve::Quadratic => share * share,
            Curve::Root => share.sqrt(),
            Curve::Smooth => share * share * (3.0 - 2.0 * share),
            Curve::Bell => 4.0 * share * (1.0 - share),
            Curve::Step => share.floor(),
        }
    }
}
