//! The `KarstMarkovChain` node.

use godot::prelude::*;
use karst_base::{Stream, derive_seed};
use karst_levels::markov::{Chain, ChainSettings, Unit};

use super::draws::{Turns, warnings};
use karst_scene::cached::Cached;
use karst_scene::convert::choose;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::threads::threads;

const PLACES: &str = "Ashmere\nBrackwell\nColdharrow\nDunmarsh\nElderfell\nFernhollow\nGreywater\nHartmoor\nIronwell\nKelmarrow\n\
    Larkfell\nMarlstone\nNettlemere\nOakharrow\nRavenmoor\nSaltmarsh\nThornwell\nWillowmere\nWinterholm\nYarrowdale";

/// Learns from a list of examples, and makes more in their style: names letter by letter, or sequences of events word by word.
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct KarstMarkovChain {
    /// Any number.
    #[export]
    seed: i64,
    /// One on each line.
    #[export(multiline)]
    #[init(val = PLACES.into())]
    examples: GString,
    /// What an example is a sequence of.
    #[export(enum = (Letters, Words))]
    unit: i64,
    /// How many units the next one depends on. More is nearer to the examples.
    #[export(range = (1.0, 8.0, 1.0))]
    #[init(val = ChainSettings::default().order)]
    order: i64,
    /// In units.
    #[export(range = (1.0, 200.0, 1.0))]
    #[init(val = ChainSettings::default().min_length)]
    min_length: i64,
    /// In units.
    #[export(range = (1.0, 200.0, 1.0))]
    #[init(val = ChainSettings::default().max_length)]
    max_length: i64,
    /// Whether a result may be one of the examples.
    #[export]
    allows_copies: bool,

    trained: Cached<(GString, ChainSettings), Chain>,
    turns: Turns,
    last_error: LastError,
    base: Base<Node>,
}

fn train((examples, settings): &(GString, ChainSettings)) -> Result<Chain, Failure> {
    let examples =
        examples.to_string().trim_start_matches('\u{feff}').split(['\n', '\r']).map(String::from).collect();
    Ok(Chain::new(&ChainSettings { examples, ..*settings })?)
}

#[godot_api]
impl INode for KarstMarkovChain {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings(self.wanted().and_then(|wanted| train(&wanted)))
    }
}

#[threads(any)]
#[godot_api]
impl KarstMarkovChain {
    /// For names.
    #[constant]
    const UNIT_LETTERS: i64 = 0;
    /// For sentences, or events with spaces between them.
    #[constant]
    const UNIT_WORDS: i64 = 1;

    /// A new name or sentence. Without a `key` it is the next one, and with one always the same. Empty on an error.
    #[func]
    fn sample(&mut self, #[opt(default = "")] key: GString) -> GString {
        self.draw(&key, |chain, random| GString::from(&chain.text(random)))
    }

    /// The same as its units, such as a sequence of events.
    #[func]
    fn sample_sequence(&mut self, #[opt(default = "")] key: GString) -> PackedStringArray {
        self.draw(&key, |chain, random| chain.units(random).into_iter().map(GString::from).collect())
    }

    /// Has the results without a key start again from the first. A new `seed` does that too.
    #[func]
    fn reset(&mut self) {
        self.turns = Turns::default();
    }

    /// Why the last call failed, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }
}

impl KarstMarkovChain {
    fn wanted(&self) -> Result<(GString, ChainSettings), Failure> {
        let Self { order, min_length, max_length, allows_copies, .. } = *self;
        let unit = choose("unit", self.unit, &[Unit::Letters, Unit::Words])?;
        Ok((
            self.examples.clone(),
            ChainSettings { examples: Vec::new(), unit, order, min_length, max_length, allows_copies },
        ))
    }

    fn draw<T: Default>(&mut self, key: &GString, draw: impl FnOnce(&Chain, &mut Stream) -> T) -> T {
        let seed = derive_seed(self.seed as u64, &self.turns.key([self.seed, 0], "", key));
        let chain = self.wanted().and_then(|wanted| self.trained.get(wanted, train));
        let result = chain.map(|chain| draw(chain, &mut Stream::new(seed, "markov")));
        self.last_error.settle("KarstMarkovChain", result).unwrap_or_default()
    }
}
