//! The plants and fractals that Karst comes with.

use super::{BarkStyle, LeafStyle, PlantSettings, species};

/// The colours are in sRGB.
#[derive(Clone, Copy)]
pub struct PlantColors {
    pub leaves: [f32; 3],
    /// Presets with plain bark leave its colour alone.
    pub bark: Option<[f32; 3]>,
    /// How much the leaves differ from one plant to the next.
    pub variation: f32,
}

type Preset = (&'static str, fn() -> PlantSettings, PlantColors);

const fn leaves(leaves: [f32; 3]) -> PlantColors {
    PlantColors { leaves, bark: None, variation: 0.0 }
}

const fn varied(leaves: [f32; 3], bark: [f32; 3]) -> PlantColors {
    PlantColors { leaves, bark: Some(bark), variation: 0.5 }
}

const GREEN: PlantColors = leaves(PlantSettings::LEAF_COLOR);

pub const PRESETS: [Preset; 16] = [
    ("broadleaf", PlantSettings::default, GREEN),
    ("conifer", conifer, leaves([0.15, 0.33, 0.18])),
    ("bush", bush, leaves([0.26, 0.42, 0.15])),
    ("fern", fern, leaves([0.3, 0.52, 0.2])),
    ("koch", || fractal("F--F--F", "F -> F+F--F+F", 4, 60.0, 0.05), GREEN),
    ("dragon", || fractal("F", "F -> F+G\nG -> F-G", 10, 90.0, 0.12), GREEN),
    ("hilbert", || fractal("X", "X -> +YF-XFX-FY+\nY -> -XF+YFY+FX-", 5, 90.0, 0.13), GREEN),
    ("sierpinski", || fractal("F", "F -> G-F-G\nG -> F+G+F", 6, 60.0, 0.07), GREEN),
    ("weed", || fractal("X", "X -> F[+X]F[-X]+X\nF -> FF", 6, 20.0, 0.035), GREEN),
    ("spruce", species::spruce, varied([0.23, 0.34, 0.2], [0.36, 0.29, 0.24])),
    ("birch", species::birch, varied([0.36, 0.49, 0.21], [0.8, 0.79, 0.75])),
    ("oak", species::oak, varied([0.3, 0.41, 0.18], [0.38, 0.33, 0.27])),
    ("shrub", species::shrub, varied([0.28, 0.39, 0.18], [0.34, 0.28, 0.22])),
    ("sagebrush", species::sagebrush, varied([0.44, 0.5, 0.39], [0.42, 0.36, 0.3])),
    ("cactus", species::cactus, varied(GREEN.leaves, [0.35, 0.45, 0.28])),
    ("boulder", species::boulder, varied(GREEN.leaves, [0.47, 0.46, 0.43])),
];

impl Default for PlantSettings {
    fn default() -> Self {
        Self {
            seed: 0,
            axiom: "F(1.2) F(1) A(1.5)".into(),
            rules: "\
# A bud forks in three or in two, and the crown is leafy where its twigs are short.
A(s) -> F(s) [&(42) A(s*0.74)] /(137) [&(36) A(s*0.7)] /(137) &(12) A(s*0.8) K(s) : 3
A(s) -> F(s) [&(38) A(s*0.78)] /(170) &(20) A(s*0.8) K(s) : 1
K(s) : s < 0.9 -> [&(70) $ L] /(120) [&(60) $ L] /(120) [&(75) $ L]
A(s) : s < 0.42 -> F(s) [&(55) $ L] /(120) [&(55) $ L] /(120) [&(55) $ L] L : 1000
"
            .into(),
            iterations: 9,
            max_symbols: 1_000_000,
            angle: 25.0,
            step: 1.0,
            variation: 0.25,
            droop: 0.0,
            radius: 0.26,
            sides: 7,
            leaf_length: 0.6,
            leaf_width: 0.7,
            leaf_style: LeafStyle::Diamond,
            bark_style: BarkStyle::Plain,
        }
    }
}

fn plant(axiom: &str, rules: &str, iterations: i64) -> PlantSettings {
    PlantSettings { axiom: axiom.into(), rules: rules.into(), iterations, ..PlantSettings::default() }
}

fn conifer() -> PlantSettings {
    let rules = "\
# The leader adds a whorl of boughs, each shorter than the last.
T(s) : s > 0.3 -> F(0.18+s*0.19) W(s) /(72) W(s) /(72) W(s) /(72) W(s) /(72) W(s) /(41) T(s-0.16)
T(s) : s <= 0.3 -> [&(45) L] /(120) [&(45) L] /(120) [&(45) L] L
W(s) -> [&(rand(85, 105)) $ B(s)]
B(s) : s > 0.45 -> F(0.45) [+(48) &(12) L(0.7+s*0.25)] [-(48) &(12) L(0.7+s*0.25)] B(s-0.45)
B(s) : s <= 0.45 -> [+(30) L(0.7)] [-(30) L(0.7)] L
";
    PlantSettings {
        variation: 0.15,
        droop: 3.0,
        radius: 0.2,
        leaf_length: 0.75,
        leaf_width: 0.42,
        ..plant("F(1.2) T(2.7)", rules, 24)
    }
}

fn bush() -> PlantSettings {
    let rules = "\
S -> [&(rand(15, 65)) A(0.4)] /(72)
A(s) : s > 0.17 -> F(s) [&(60) $ L] /(137) [&(35) A(s*0.72)] /(137) [&(60) $ L] &(15) A(s*0.8)
A(s) : s <= 0.17 -> F(s) [+(50) $ L] [-(50) $ L] L
";
    PlantSettings { radius: 0.025, sides: 4, leaf_length: 0.22, ..plant("SSSSSS", rules, 7) }
}

fn fern() -> PlantSettings {
    let rules = "\
S -> [&(rand(18, 45)) F(0.15) A(1)] /(137)
A(s) : s > 0.15 -> F(0.02+s*0.05) [+(72) L(s)] [-(72) L(s)] A(s-0.06)
A(s) : s <= 0.15 -> L(0.3)
";
    PlantSettings {
        variation: 0.12,
        droop: 7.0,
        radius: 0.008,
        sides: 3,
        leaf_length: 0.22,
        leaf_width: 0.3,
        ..plant("SSSSSSSSSSS", rules, 18)
    }
}

fn fractal(axiom: &str, rules: &str, iterations: i64, angle: f32, step: f32) -> PlantSettings {
    PlantSettings {
        angle,
        step,
        variation: 0.0,
        droop: 0.0,
        sides: 4,
        ..plant(&format!("!(0.012) {axiom}"), rules, iterations)
    }
}
