//! Plants and fractals from L-systems, in the notation of Prusinkiewicz and Lindenmayer, 1990.

mod bark;
mod crown;
mod formula;
mod grammar;
mod lod;
mod picture;
mod presets;
mod shapes;
mod species;
mod sprays;
mod stone;
mod turtle;

use karst_base::{Cancelled, Progress, SettingError, Stream, TextError, check_range};

use self::crown::CrownLight;
use self::grammar::{Grammar, Symbol};
pub use self::picture::{Picture, TextureBytes, linear_of_srgb};
pub use self::presets::{PRESETS, PlantColors};
pub use self::shapes::Shape;
pub use self::turtle::{Segment, Skeleton, sin_cos_degrees};

const MAX_SYMBOLS: i64 = 4_000_000;
const MAX_VERTICES: usize = 4_000_000;
const MAX_TEXT_BYTES: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PlantError {
    #[error("in the {0}, {1}")]
    Text(&'static str, TextError),
    #[error(
        "iteration {iteration} would give {length} symbols, but max_symbols is {limit}; lower iterations"
    )]
    TooLong { iteration: usize, length: usize, limit: usize },
    #[error("the mesh could have {0} vertices, but the limit is {MAX_VERTICES}; lower iterations or sides")]
    TooLarge(usize),
    #[error("{0} gives {1}, but numbers must be finite and within a billion")]
    Number(String, String),
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Each but the first is a card with a picture of a leafy twig.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LeafStyle {
    Diamond,
    Needles,
    Lobed,
    Small,
}

impl LeafStyle {
    pub const ALL: [Self; 4] = [Self::Diamond, Self::Needles, Self::Lobed, Self::Small];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BarkStyle {
    Plain,
    Furrowed,
    Papery,
    Ribbed,
    Stone,
}

impl BarkStyle {
    pub const ALL: [Self; 5] = [Self::Plain, Self::Furrowed, Self::Papery, Self::Ribbed, Self::Stone];
}

/// Lengths are in metres, and angles in degrees.
#[derive(Clone, Debug, PartialEq)]
pub struct PlantSettings {
    pub seed: i64,
    pub axiom: String,
    /// The rules, one on each line.
    pub rules: String,
    pub iterations: i64,
    pub max_symbols: i64,
    /// The angle of a turn that has no parameter.
    pub angle: f32,
    /// The length of a move that has no parameter.
    pub step: f32,
    /// The share by which each move, turn and leaf differs at random.
    pub variation: f32,
    /// The angle by which a horizontal branch bends down after each move.
    pub droop: f32,
    /// The radius of the trunk.
    pub radius: f32,
    pub sides: i64,
    pub leaf_length: f32,
    /// The width of a leaf, as a fraction of its length.
    pub leaf_width: f32,
    pub leaf_style: LeafStyle,
    pub bark_style: BarkStyle,
}

pub struct Plant {
    word: Vec<Symbol>,
    pub skeleton: Skeleton,
    pub wood: Shape,
    pub leaves: Shape,
    pub leaf_style: LeafStyle,
    pub bark_style: BarkStyle,
}

impl Plant {
    /// How high it reaches above its foot.
    pub fn height(&self) -> f32 {
        self.wood
            .positions
            .iter()
            .chain(&self.leaves.positions)
            .map(|position| position.y)
            .fold(0.0, f32::max)
    }

    pub fn word(&self) -> String {
        self.word.iter().map(Symbol::to_string).collect()
    }
}

impl PlantSettings {
    pub const LEAF_COLOR: [f32; 3] = [0.32, 0.5, 0.16];

    pub fn grow(&self, progress: &Progress) -> Result<Plant, PlantError> {
        check_range(
            "the length of the axiom and rules",
            self.axiom.len() + self.rules.len(),
            0..=MAX_TEXT_BYTES,
        )?;
        let iterations = check_range("iterations", self.iterations, 0..=64)? as usize;
        let limit = check_range("max_symbols", self.max_symbols, 1..=MAX_SYMBOLS)? as usize;
        let sides = check_range("sides", self.sides, 3..=32)? as usize;
        for (name, value, range) in [
            ("angle", self.angle, -360.0..=360.0),
            ("step", self.step, 0.0..=1e4),
            ("variation", self.variation, 0.0..=1.0),
            ("droop", self.droop, -90.0..=90.0),
            ("radius", self.radius, 0.0..=1e4),
            ("leaf_length", self.leaf_length, 0.0..=1e4),
            ("leaf_width", self.leaf_width, 0.0..=10.0),
        ] {
            check_range(name, value, range)?;
        }
        let grammar = Grammar::parse(&self.axiom, &self.rules)?;
        let random = |purpose| Stream::new(self.seed as u64, purpose);
        progress.set_total(iterations as u64 + 2);
        let word = grammar.expand(iterations, limit, &mut random("plant rules"), progress)?;
        let skeleton = Skeleton::trace(&word, self, &mut random("plant turtle"));
        let tips = skeleton.segments.iter().filter(|segment| segment.main_child.is_none()).count();
        let vertices = (skeleton.segments.len() + tips) * (sides + 1) + 4 * skeleton.leaves.len();
        if vertices > MAX_VERTICES {
            return Err(PlantError::TooLarge(vertices));
        }
        let mut wood = Shape::of_wood(&skeleton, sides as u32);
        if self.bark_style == BarkStyle::Stone {
            stone::chisel(&mut wood, &mut random("plant stone"));
        }
        if self.bark_style != BarkStyle::Plain {
            wood.follow_faces();
        }
        let has_cards = self.leaf_style != LeafStyle::Diamond && !skeleton.leaves.is_empty();
        let of_leaves = if has_cards { Shape::of_cards } else { Shape::of_leaves };
        let mut leaves = of_leaves(&skeleton, self.leaf_width, &mut random("plant leaves"));
        let crown = has_cards.then(|| CrownLight::new(&leaves));
        if let Some(crown) = &crown {
            leaves.lean_normals_to(crown);
            leaves.shade_by(crown);
        }
        if !skeleton.leaves.is_empty() {
            lod::add_lods(&skeleton, &mut wood, &mut leaves);
        }
        if let Some(crown) = &crown {
            wood.shade_by(crown);
        }
        progress.advance(1)?;
        Ok(Plant { word, skeleton, wood, leaves, leaf_style: self.leaf_style, bark_style: self.bark_style })
    }
}
