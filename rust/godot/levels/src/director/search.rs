//! Runs the director's search on a generator node, by setting its seed and properties.

use godot::global::Error;
use godot::prelude::*;
use karst_base::SettingError;
use karst_levels::director::{Candidate, Evolution, Gene, SearchSettings};
use karst_scene::convert::shortest;
use karst_scene::last_error::Failure;

use crate::node_ref::NodeRef;

/// If the designer gives no bounds, the search changes whichever of these properties the generator has.
const DEFAULT_BOUNDS: [(&str, Vector2); 3] = [
    ("enemy_chance", Vector2::new(0.0, 1.0)),
    ("enemy_density", Vector2::new(0.0, 5.0)),
    ("trap_density", Vector2::new(0.0, 5.0)),
];

pub fn is_generator(node: &Node) -> bool {
    node.has_method("measure_difficulty")
        && node.has_method("generate")
        && node.get("seed").get_type() == VariantType::INT
}

pub struct LevelSearch {
    /// Any call into the generator may run a script that frees it.
    generator: NodeRef<Node>,
    /// The name of the property that each gene stands for.
    genes: Vec<(StringName, Gene)>,
    evolution: Evolution,
    /// The reason why the last rejected candidate was rejected.
    last_cause: String,
}

/// Pairs each bounded property of a generator with its gene.
pub fn read_genes(
    generator: &Node,
    bounds: &Dictionary<GString, Vector2>,
) -> Result<Vec<(StringName, Gene)>, SettingError> {
    let mut bounds: Vec<_> = bounds.iter_shared().collect();
    if bounds.is_empty() {
        let applicable = DEFAULT_BOUNDS.into_iter().filter(|(name, _)| !generator.get(*name).is_nil());
        bounds.extend(applicable.map(|(name, range)| (name.into(), range)));
    }
    // The editor sorts a dictionary when it saves one, and saving must not change the search.
    bounds.sort_by_key(|(name, _)| name.to_string());
    let read_gene = |(name, range): (GString, Vector2)| {
        let name = StringName::from(&name);
        let value = generator.get(&name);
        let current = value.try_to_relaxed::<f64>().ok().filter(|_| value.get_type() != VariantType::BOOL);
        let [min, max] = range.to_array().map(shortest);
        let is_integer = value.get_type() == VariantType::INT;
        let Some(gene) = Gene::new(min, max, is_integer, current.unwrap_or_default()) else {
            return Err(format!("bounds has {range} for \"{name}\", but needs a least and a most value"));
        };
        if current.is_none() {
            return Err(format!("bounds has \"{name}\", but {} has no such number", generator.get_name()));
        }
        Ok((name, gene))
    };
    bounds.into_iter().map(read_gene).collect::<Result<_, _>>().map_err(SettingError)
}

impl LevelSearch {
    pub fn new(
        generator: &Gd<Node>,
        bounds: &Dictionary<GString, Vector2>,
        settings: SearchSettings,
        seed: u64,
    ) -> Result<Self, SettingError> {
        let genes = read_genes(generator, bounds)?;
        let settings = SearchSettings { genes: genes.iter().map(|(_, gene)| *gene).collect(), ..settings };
        let evolution = Evolution::new(settings, seed)?;
        Ok(Self { generator: NodeRef::new(generator), genes, evolution, last_cause: String::new() })
    }

    pub fn progress(&self) -> f64 {
        self.evolution.progress()
    }

    /// Rates one candidate, and leaves the generator unchanged. Returns false once the search is over.
    pub fn step(&mut self) -> bool {
        let Some(candidate) = self.evolution.ask() else { return false };
        let Some(rating) = self.call_with(&candidate, "measure_difficulty", |_| false) else { return false };
        if let Ok(difficulty) = rating.try_to_relaxed::<f64>()
            && (0.0..=1e9).contains(&difficulty)
        {
            self.evolution.tell(candidate, difficulty);
        }
        true
    }

    /// Generates the best level, and returns its difficulty.
    pub fn finish(mut self) -> Result<f64, Failure> {
        let is_success = |result: &Variant| result.is_nil() || *result == Error::OK.to_variant();
        if let Some((candidate, difficulty)) = self.evolution.best().transpose()?
            && self.call_with(&candidate, "generate", is_success).as_ref().is_some_and(is_success)
        {
            return Ok(difficulty);
        }
        let cause = if self.generator.is_alive() { &self.last_cause } else { "it has been freed" };
        Err(Failure::new(Error::ERR_CANT_CREATE, format!("the generator made no level: {cause}")))
    }

    /// Sets a candidate's properties and calls a method of the generator. The old properties are restored unless
    /// `keep` accepts the method's result. Returns `None` if the generator has been freed.
    fn call_with(
        &mut self,
        candidate: &Candidate,
        method: &str,
        keep: fn(&Variant) -> bool,
    ) -> Option<Variant> {
        let mut properties = vec![(StringName::from("seed"), candidate.seed.to_variant())];
        for ((name, gene), &value) in self.genes.iter().zip(&candidate.values) {
            let value = if gene.is_integer { (value as i64).to_variant() } else { value.to_variant() };
            properties.push((name.clone(), value));
        }
        let mut old_properties = Vec::new();
        for (name, _) in &properties {
            old_properties.push((name.clone(), self.generator.get()?.get(name)));
        }
        self.set_properties(&properties)?;
        let result = self.generator.get()?.call(method, &[]);
        if !keep(&result) {
            let mut generator = self.generator.get()?;
            let cause = if generator.has_method("get_last_error") {
                generator.call("get_last_error", &[]).to_string()
            } else {
                String::new()
            };
            self.set_properties(&old_properties)?;
            self.last_cause = if cause.is_empty() { format!("its {method}() gave {result}") } else { cause };
        }
        Some(result)
    }

    fn set_properties(&self, properties: &[(StringName, Variant)]) -> Option<()> {
        for (name, value) in properties {
            self.generator.get()?.set(name, value);
        }
        Some(())
    }
}
