//! A search over a generator node's seed and properties.

use godot::global::Error;
use godot::prelude::*;
use karst_base::SettingError;
use karst_levels::director::{Candidate, Evolution, Gene, SearchSettings};

use karst_scene::last_error::Failure;

/// What is tuned when the designer gives no bounds, as far as the generator has it.
const USUAL_BOUNDS: [(&str, Vector2); 3] = [
    ("enemy_chance", Vector2::new(0.0, 1.0)),
    ("enemy_density", Vector2::new(0.0, 5.0)),
    ("trap_density", Vector2::new(0.0, 5.0)),
];

pub fn is_generator(node: &Node) -> bool {
    node.has_method("measure_difficulty")
        && node.has_method("generate")
        && node.get("seed").get_type() == VariantType::INT
}

pub struct Search {
    generator: Gd<Node>,
    /// For each gene, its property and whether that is whole.
    properties: Vec<(StringName, bool)>,
    evolution: Evolution,
    /// Why a candidate could not be made.
    last_cause: String,
}

/// The bounds as properties and genes.
pub fn genes_of(
    generator: &Node,
    bounds: &Dictionary<GString, Vector2>,
) -> Result<Vec<(StringName, Gene)>, SettingError> {
    let usual =
        USUAL_BOUNDS.into_iter().filter(|(name, _)| bounds.is_empty() && !generator.get(*name).is_nil());
    let gene = |(name, span): (GString, Vector2)| {
        let (name, value) = (StringName::from(&name), generator.get(&StringName::from(&name)));
        let (is_whole, [least, most]) =
            (value.get_type() == VariantType::INT, span.to_array().map(karst_scene::convert::shortest));
        let (least, most) = if is_whole { (least.ceil(), most.floor()) } else { (least, most) };
        match value.try_to_relaxed::<f64>() {
            _ if !span.is_finite() || least > most => {
                Err(format!("bounds has {span} for \"{name}\", but needs a least and a most value"))
            }
            Ok(current) if value.get_type() != VariantType::BOOL => {
                Ok((name, Gene { least, most, is_whole, current }))
            }
            _ => Err(format!("bounds has \"{name}\", but {} has no such number", generator.get_name())),
        }
    };
    let mut all: Vec<_> = usual.map(|(name, span)| (name.into(), span)).chain(bounds.iter_shared()).collect();
    // The editor sorts a dictionary when it saves one.
    all.sort_by_key(|(name, _)| name.to_string());
    all.into_iter().map(gene).collect::<Result<_, _>>().map_err(SettingError)
}

impl Search {
    pub fn new(
        generator: Gd<Node>,
        bounds: &Dictionary<GString, Vector2>,
        settings: SearchSettings,
        seed: u64,
    ) -> Result<Self, SettingError> {
        let (properties, genes) = genes_of(&generator, bounds)?
            .into_iter()
            .map(|(name, gene)| ((name, gene.is_whole), gene))
            .unzip();
        let evolution = Evolution::new(SearchSettings { genes, ..settings }, seed)?;
        Ok(Self { generator, properties, evolution, last_cause: String::new() })
    }

    pub fn progress(&self) -> f64 {
        self.evolution.progress()
    }

    /// Calls a method of the generator with a candidate's values set. They stay only if `keeps` says so of its result.
    fn try_out(
        &mut self,
        candidate: &Candidate,
        method: &str,
        keeps: fn(&Variant) -> bool,
    ) -> Option<Variant> {
        let value = |((name, is_whole), value): (&(StringName, bool), &f64)| {
            (name.clone(), if *is_whole { (*value as i64).to_variant() } else { value.to_variant() })
        };
        let values = self.properties.iter().zip(&candidate.values).map(value);
        let values: Vec<_> =
            [("seed".into(), candidate.seed.to_variant())].into_iter().chain(values).collect();
        // Any of these calls may run a script that frees it.
        let node = || self.generator.is_instance_valid().then(|| self.generator.clone());
        let set = |values: &[(StringName, Variant)]| {
            values.iter().try_for_each(|(name, value)| node().map(|mut node| node.set(name, value)))
        };
        let before: Vec<_> =
            values.iter().map(|(name, _)| Some((name.clone(), node()?.get(name)))).collect::<Option<_>>()?;
        set(&values)?;
        let result = node()?.call(method, &[]);
        if !keeps(&result) {
            let cause = node()?
                .has_method("get_last_error")
                .then(|| Some(node()?.call("get_last_error", &[]).to_string()))
                .flatten();
            set(&before)?;
            self.last_cause = cause
                .filter(|cause| !cause.is_empty())
                .unwrap_or_else(|| format!("its {method}() gave {result}"));
        }
        Some(result)
    }

    /// Rates one candidate, and leaves the generator as it was. False once there is none left.
    pub fn step(&mut self) -> bool {
        let Some(candidate) = self.evolution.ask() else { return false };
        let Some(rating) = self.try_out(&candidate, "measure_difficulty", |_| false) else { return false };
        if let Some(difficulty) =
            rating.try_to_relaxed::<f64>().ok().filter(|difficulty| (0.0..=1e9).contains(difficulty))
        {
            self.evolution.tell(candidate, difficulty);
        }
        true
    }

    /// Has the generator make the best level, and returns its difficulty.
    pub fn finish(mut self) -> Result<f64, Failure> {
        let is_made = |result: &Variant| result.is_nil() || *result == Error::OK.to_variant();
        if let Some((candidate, difficulty)) = self.evolution.best().transpose()?
            && self.try_out(&candidate, "generate", is_made).as_ref().is_some_and(is_made)
        {
            return Ok(difficulty);
        }
        let cause = if self.generator.is_instance_valid() { &self.last_cause } else { "it has been freed" };
        Err(Failure::new(Error::ERR_CANT_CREATE, format!("the generator made no level: {cause}")))
    }
}
