//! A query once it has been checked.

use std::sync::Arc;

use karst_base::{RonText, TextError, check_above_zero, check_range, derive_seed};

use super::generator::{Generator, MAX_CANDIDATES, Shape};
use super::syntax::{GeneratorKind, Preset, QuerySyntax, TEST_FIELDS, TestKind, TestSyntax};
use crate::blackboard::{Blackboard, BlackboardKey};
use crate::environment::ScriptCall;
use crate::task_support::compiler::{CompileResult, TaskCompiler};

pub const MAX_RADIUS: f32 = 500.0;
const MAX_TESTS: usize = 32;

/// Whom or what a test is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reference {
    Asker,
    /// The place that the whole query is about.
    Subject,
    Key(BlackboardKey),
}

#[derive(Clone, Debug)]
pub struct QueryTest {
    pub kind: TestKind,
    pub reference: Reference,
    /// A candidate whose value lies outside is dropped. A test of yes or no has the values 1 and 0.
    pub min: f32,
    pub max: f32,
    /// With one, a candidate scores less the further its value is from this.
    pub ideal: Option<f32>,
    pub weight: f32,
    /// How tall the asker will be on the spot. Without one, it stands upright.
    pub height: Option<f32>,
    pub eye_height: Option<f32>,
    pub surface: usize,
    pub script: Option<ScriptCall>,
}

#[derive(Clone, Debug)]
pub struct PointQuery {
    pub(super) generator: Generator,
    pub(crate) subject_key: BlackboardKey,
    pub(super) center: Reference,
    /// Without one, the character's search radius applies.
    pub(crate) radius: Option<f32>,
    /// The cheap ones come first.
    pub(super) tests: Vec<QueryTest>,
    pub(crate) reserves: bool,
}

impl QueryTest {
    fn new(kind: TestKind) -> Self {
        Self {
            kind,
            reference: Reference::Asker,
            min: f32::NEG_INFINITY,
            max: f32::INFINITY,
            ideal: None,
            weight: 0.0,
            height: None,
            eye_height: None,
            surface: 0,
            script: None,
        }
    }

    fn compile(syntax: TestSyntax, height: Option<f32>, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        let kind = syntax.test;
        let takes = |name: &str| {
            TEST_FIELDS.iter().any(|field| field.name == name && field.applies_to(&format!("{kind:?}")))
        };
        let given = [
            ("key", syntax.key.is_some()),
            ("from_self", syntax.from_self),
            ("min", syntax.min.is_some()),
            ("max", syntax.max.is_some()),
            ("ideal", syntax.ideal.is_some()),
            ("height", syntax.height.is_some()),
            ("eye_height", syntax.eye_height.is_some()),
            ("surface", syntax.surface.is_some()),
            ("path", syntax.path.is_some()),
            ("properties", syntax.properties.is_some()),
        ];
        if let Some((name, _)) = given.into_iter().find(|&(name, is_given)| is_given && !takes(name)) {
            return Err(format!("the test {kind:?} takes no `{name}`").into());
        }
        let reference = match (syntax.key, syntax.from_self) {
            (Some(_), true) => {
                return Err(format!("the test {kind:?} cannot have both a `key` and `from_self`").into());
            }
            (Some(key), false) => Reference::Key(compiler.place_key(&key)?),
            (None, false) if takes("key") => Reference::Subject,
            (None, _) => Reference::Asker,
        };
        let number =
            |name, value: Option<f32>| value.map(|value| check_range(name, value, -1e6..=1e6)).transpose();
        let size =
            |name, value: Option<f32>| value.map(|value| check_range(name, value, 0.0..=1000.0)).transpose();
        let mut min = number("min", syntax.min)?.unwrap_or(f32::NEG_INFINITY);
        let max = number("max", syntax.max)?.unwrap_or(f32::INFINITY);
        if min > max {
            return Err(format!("the test {kind:?} has a `min` above its `max`, so nothing can pass").into());
        }
        let weight = number("weight", syntax.weight)?.or(syntax.ideal.map(|_| 1.0));
        match kind {
            _ if weight.is_some() || syntax.min.is_some() || syntax.max.is_some() => {}
            TestKind::PathLength => {}
            TestKind::Script => min = f32::MIN_POSITIVE,
            _ if takes("min") => {
                return Err(format!("the test {kind:?} needs a `min`, `max`, `ideal` or `weight`").into());
            }
            _ => min = 1.0,
        }
        let script = (kind == TestKind::Script).then(|| {
            compiler.script_call(&syntax.path.unwrap_or_default(), syntax.properties.unwrap_or_default())
        });
        Ok(Self {
            kind,
            reference,
            min,
            max,
            ideal: number("ideal", syntax.ideal)?,
            weight: weight.unwrap_or(0.0),
            height: size("height", syntax.height.or(height))?,
            eye_height: size("eye_height", syntax.eye_height)?,
            surface: syntax.surface.unwrap_or(0),
            script: script.transpose()?,
        })
    }
}

impl PointQuery {
    pub(crate) fn compile(syntax: QuerySyntax, compiler: &mut TaskCompiler) -> CompileResult<Self> {
        let syntax = syntax.with_preset();
        let radius =
            syntax.radius.map(|radius| check_above_zero("radius", radius, MAX_RADIUS)).transpose()?;
        let generator = compile_generator(&syntax)?;
        check_range("the number of tests", syntax.tests.len(), 0..=MAX_TESTS)?;
        let tests = syntax.tests.into_iter().map(|test| QueryTest::compile(test, syntax.height, compiler));
        let mut tests = tests.collect::<CompileResult<Vec<_>>>()?;
        if generator.shape == Shape::Reachable && tests.iter().all(|test| test.kind != TestKind::PathLength) {
            tests.push(QueryTest::new(TestKind::PathLength));
        }
        tests.sort_by_key(|test| test.kind);
        let center = match (syntax.around, syntax.around_subject) {
            (Some(_), Some(true)) => {
                return Err("a query cannot have both `around` and `around_subject`".into());
            }
            (Some(key), _) => Reference::Key(compiler.place_key(&key)?),
            (None, Some(true)) => Reference::Subject,
            (None, _) => Reference::Asker,
        };
        let subject_key = compiler.place_key(syntax.about.as_deref().unwrap_or("target"))?;
        Ok(Self { generator, subject_key, center, radius, tests, reserves: syntax.reserves.unwrap_or(true) })
    }

    /// Reads a query that is in no tree. It may name the keys of `blackboard`.
    pub fn parse(text: &str, blackboard: &Blackboard) -> Result<Arc<Self>, TextError> {
        let mut compiler = TaskCompiler::new("res://");
        compiler.schema = blackboard.schema().clone();
        let syntax: QuerySyntax = RonText::new(text).parse()?;
        let mistake = |message: String| TextError::at(text, text, message);
        if syntax.key.is_some() {
            return Err(mistake("this query returns its spot, so it takes no `key`".into()));
        }
        let mut query = Self::compile(syntax, &mut compiler).map_err(|cause| mistake(cause.to_string()))?;
        // Each call finds the same instance of a script again, and none of a tree's.
        for script in query.tests.iter_mut().filter_map(|test| test.script.as_mut()) {
            script.index = derive_seed(0, &format!("{}{:?}", script.path, script.properties)) as usize
                | 1 << (usize::BITS - 1);
        }
        Ok(Arc::new(query))
    }

    /// Returns the query behind `find_cover`, which has no deadline and so looks more closely than a tree does.
    pub fn cover(radius: f32) -> Result<Arc<Self>, String> {
        let spacing = Some((radius / 16.0).max(0.5));
        let syntax = QuerySyntax {
            preset: Some(Preset::Cover),
            radius: Some(radius),
            spacing,
            ..QuerySyntax::default()
        };
        Self::compile(syntax, &mut TaskCompiler::default()).map(Arc::new).map_err(|cause| cause.to_string())
    }

    /// Reads a query that is part of Karst.
    pub(crate) fn built_in(text: &str) -> Self {
        let syntax = RonText::new(text).parse().expect("built-in queries are tested");
        Self::compile(syntax, &mut TaskCompiler::default()).expect("built-in queries are tested")
    }

    pub(crate) fn with_radius(&self, radius: Option<f32>) -> Self {
        Self { radius, ..self.clone() }
    }

    pub(super) fn has_test(&self, kind: TestKind) -> bool {
        self.tests.iter().any(|test| test.kind == kind)
    }
}

fn compile_generator(syntax: &QuerySyntax) -> CompileResult<Generator> {
    let shape = match (syntax.generator, syntax.group.as_deref()) {
        (None, _) => return Err("the query has no candidates; give it a `preset` or a `generator`".into()),
        (Some(GeneratorKind::Group), None | Some("")) => {
            return Err("the generator Group is empty without a `group`".into());
        }
        (Some(GeneratorKind::Group), Some(group)) => Shape::Group(group.into()),
        (Some(_), Some(_)) => return Err("only the generator Group takes a `group`".into()),
        (Some(GeneratorKind::Ring), None) => Shape::Ring,
        (Some(GeneratorKind::Grid), None) => Shape::Grid,
        (Some(GeneratorKind::Reachable), None) => Shape::Reachable,
    };
    let inner_radius = syntax
        .inner_radius
        .map(|inner| check_range("inner_radius", inner, 0.0..=syntax.radius.unwrap_or(MAX_RADIUS)));
    let spacing = syntax.spacing.map(|spacing| check_range("spacing", spacing, 0.05..=MAX_RADIUS));
    let generator =
        Generator { shape, inner_radius: inner_radius.transpose()?, spacing: spacing.transpose()? };
    if let Some(radius) = syntax.radius.filter(|_| !matches!(generator.shape, Shape::Group(_))) {
        if generator.spacing.is_some_and(|spacing| spacing < generator.least_spacing(radius, false)) {
            return Err(format!(
                "the generator would make more than {MAX_CANDIDATES} candidates; raise its `spacing`"
            )
            .into());
        }
        if generator.offsets(radius, false).is_empty() {
            return Err("the generator is empty; lower its `spacing` or its `inner_radius`".into());
        }
    }
    Ok(generator)
}
