//! The `KarstMarkovChain` node.

use godot::prelude::*;
use karst_base::Stream;
use karst_levels::DrawCounter;
use karst_levels::markov::{Chain, ChainSettings, Unit};
use karst_scene::cached::Cached;
use karst_scene::convert::choose;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::threads::threads;

use crate::reporting::warnings;

const DEFAULT_EXAMPLES: &str = "Ashmere\nBrackwell\nColdharrow\nDunmarsh\nElderfell\nFernhollow\nGreywater\nHartmoor\nIronwell\nKelmarrow\n\
    Larkfell\nMarlstone\nNettlemere\nOakharrow\nRavenmoor\nSaltmarsh\nThornwell\nWillowmere\nWinterholm\nYarrowdale";

/// Learns from a list of examples, and makes more in their style: names letter by letter, or sequences of events word by word.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstMarkovChain {
    /// The random seed, which can be any number.
    #[export]
    seed: i64,
    /// The examples to learn from, one on each line.
    #[export(multiline)]
    #[init(val = DEFAULT_EXAMPLES.into())]
    examples: GString,
    /// Whether an example is a sequence of letters or of words.
    #[export(enum = (Letters, Words))]
    unit: i64,
    /// How many preceding units the next one depends on. A higher order stays closer to the examples.
    #[export(range = (1.0, 8.0, 1.0))]
    #[init(val = ChainSettings::default().order)]
    order: i64,
    /// The length of the shortest result, in units.
    #[export(range = (1.0, 200.0, 1.0))]
    #[init(val = ChainSettings::default().min_length)]
    min_length: i64,
    /// The length of the longest result, in units.
    #[export(range = (1.0, 200.0, 1.0))]
    #[init(val = ChainSettings::default().max_length)]
    max_length: i64,
    /// Whether a result may be one of the examples.
    #[export]
    allows_copies: bool,

    trained: Cached<TrainingInput, Chain>,
    draws: DrawCounter,
    last_error: LastError,
    base: Base<Node>,
}

#[derive(PartialEq)]
struct TrainingInput {
    /// The examples stay one engine string, which is cheap to compare, until the chain must be trained again.
    examples: GString,
    settings: ChainSettings,
}

impl TrainingInput {
    fn train(&self) -> Result<Chain, Failure> {
        let text = self.examples.to_string();
        let examples = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(String::from).collect();
        Ok(Chain::new(&ChainSettings { examples, ..self.settings })?)
    }
}

#[godot_api]
impl INode for KarstMarkovChain {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings(self.training_input().and_then(|input| input.train()))
    }
}

#[threads(any)]
#[godot_api]
impl KarstMarkovChain {
    /// Each letter is a unit, which suits names.
    #[constant]
    const UNIT_LETTERS: i64 = 0;
    /// Each word is a unit, which suits sentences, or events with spaces between them.
    #[constant]
    const UNIT_WORDS: i64 = 1;

    /// Returns a new name or sentence. Without a `key`, each call gives the next one. With one, it always
    /// gives the same. The result is empty on an error.
    #[func]
    fn sample(&mut self, #[opt(default = "")] key: GString) -> GString {
        self.draw(&key, |chain, random| GString::from(&chain.text(random)))
    }

    /// Works like `sample()`, but returns the separate units, such as a sequence of events.
    #[func]
    fn sample_sequence(&mut self, #[opt(default = "")] key: GString) -> PackedStringArray {
        self.draw(&key, |chain, random| chain.units(random).into_iter().map(GString::from).collect())
    }

    /// Restarts the sequence of results that have no key. Changing `seed` does that too.
    #[func]
    fn reset(&mut self) {
        self.draws.reset();
    }

    /// Returns why the last call failed, or an empty string if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstMarkovChain {
    fn training_input(&self) -> Result<TrainingInput, Failure> {
        let Self { order, min_length, max_length, allows_copies, .. } = *self;
        let unit = choose("unit", self.unit, &[Unit::Letters, Unit::Words])?;
        let settings =
            ChainSettings { examples: Vec::new(), unit, order, min_length, max_length, allows_copies };
        Ok(TrainingInput { examples: self.examples.clone(), settings })
    }

    fn draw<T: Default>(&mut self, key: &GString, draw: impl FnOnce(&Chain, &mut Stream) -> T) -> T {
        let seed = self.draws.next_seed(self.seed, "", &key.to_string());
        let chain = self.training_input().and_then(|input| self.trained.get(input, TrainingInput::train));
        let result = chain.map(|chain| draw(chain, &mut Stream::new(seed, "markov")));
        self.last_error.settle("KarstMarkovChain", result).unwrap_or_default()
    }
}
