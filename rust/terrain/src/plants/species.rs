//! The presets that have textured bark, and cards of foliage.

use super::{BarkStyle, LeafStyle, PlantSettings};

fn species(axiom: &str, rules: &str, iterations: i64) -> PlantSettings {
    PlantSettings {
        axiom: axiom.into(),
        rules: rules.into(),
        iterations,
        bark_style: BarkStyle::Furrowed,
        leaf_width: 0.95,
        ..PlantSettings::default()
    }
}

pub fn spruce() -> PlantSettings {
    let rules = "\
# The leader adds a whorl of boughs. The low ones hang, and the high ones reach up.
T(s) : s > 0.3 -> !(0.012+s*0.075) F(0.16+s*0.07) W(s) /(90) W(s) /(90) W(s) /(90) W(s) /(53) T(s-0.068)
T(s) : s <= 0.3 -> F(0.2) [L(0.6)] /(90) [L(0.6)]
W(s) -> [!(0.006+s*0.008) &(min(58+s*30, 108)+rand(-7, 7)) $ B(s*rand(0.7, 1))]
B(s) : s > 1 -> F(0.6) S(0.75+s*0.12) ^(7) B(s-0.6)
B(s) : s <= 1 -> [/(rand(-25, 25)) L(0.35+s*0.6)] [&(14) /(rand(60, 120)) L(0.3+s*0.55)]
S(s) -> [+(42) &(22) \\(35) L(s)] [-(42) &(22) /(35) L(s)] [&(30) /(rand(60, 120)) L(s*0.85)]
";
    PlantSettings {
        variation: 0.14,
        sides: 8,
        leaf_style: LeafStyle::Needles,
        leaf_length: 1.3,
        leaf_width: 0.85,
        ..species("!(0.4) F(0.35) !(0.28) F(1.7) T(3.2)", rules, 50)
    }
}

pub fn birch() -> PlantSettings {
    let rules = "\
# A slender leader bears steep boughs, from which the twigs hang.
T(s) : s > 0.5 -> F(0.44) W(s) W(s) &(rand(-3, 3)) T(s-0.16)
W(s) -> [!(0.008+s*0.004) &(rand(30, 55)) B(min(s+0.3, 5.4-s*0.75)*rand(0.65, 1))] /(137)
T(s) : s <= 0.5 -> F(0.4) K L
B(s) : s > 0.7 -> F(0.7) [/(rand(0, 360)) &(60) f(0.15) K] &(4) B(s-0.66)
B(s) : s <= 0.7 -> F(0.4) K [$ &(30) L]
K -> [$ +(55) &(rand(30, 90)) /(rand(-50, 50)) L] [$ -(55) &(rand(30, 90)) /(rand(-50, 50)) L] [$ &(rand(70, 130)) /(rand(0, 180)) L]
";
    PlantSettings {
        variation: 0.2,
        radius: 0.19,
        sides: 8,
        bark_style: BarkStyle::Papery,
        leaf_style: LeafStyle::Small,
        leaf_length: 1.3,
        ..species("F(1.2) &(3) F(1.2) ^(4) F(0.8) T(4)", rules, 40)
    }
}

pub fn oak() -> PlantSettings {
    let rules = "\
# Crooked limbs leave a short trunk, and fork until their twigs are short.
T(s) : s > 1.5 -> F(0.4) [&(s*s*8+rand(5, 14)) A(s*0.45+1)] /(137) &(rand(-6, 6)) T(s-0.11)
T(s) : s <= 1.5 -> A(1.7)
A(s) : s > 0.75 -> F(s*0.5) +(rand(-20, 20)) F(s*0.5) [&(44) A(s*0.66)] C(s) /(110) &(18) A(s*0.76)
A(s) : s <= 0.75 -> F(s) K [&(15) L]
C(s) : s < 1.8 -> K
K -> [&(65) /(rand(-60, 60)) L] /(120) [&(65) /(rand(-60, 60)) L] /(120) [&(65) /(rand(-60, 60)) L]
";
    PlantSettings {
        variation: 0.22,
        droop: -8.0,
        radius: 0.42,
        sides: 10,
        leaf_style: LeafStyle::Lobed,
        leaf_length: 1.55,
        ..species("!(0.62) F(0.4) ! F(1.2) F(1) T(2.6)", rules, 20)
    }
}

pub fn shrub() -> PlantSettings {
    let rules = "\
S -> [&(rand(10, 72)) A(rand(0.3, 0.45))] /(137)
A(s) : s > 0.25 -> F(s) K [&(35) A(s*0.62)] /(137) &(12) A(s*0.7)
A(s) : s <= 0.25 -> F(s) K L
K -> [/(rand(0, 360)) &(55) /(rand(-50, 50)) L]
";
    PlantSettings {
        radius: 0.022,
        sides: 4,
        leaf_style: LeafStyle::Small,
        leaf_length: 0.62,
        ..species("SSSSSSSSSSS", rules, 7)
    }
}

pub fn sagebrush() -> PlantSettings {
    let rules = "\
S -> [&(rand(15, 78)) A(rand(0.2, 0.32))] /(137)
A(s) : s > 0.15 -> F(s) [&(32) A(s*0.66)] /(137) &(20) A(s*0.72)
A(s) : s <= 0.15 -> F(s) [/(rand(0, 360)) &(25) L] [/(rand(0, 360)) &(45) L(0.8)]
";
    PlantSettings {
        droop: -6.0,
        radius: 0.018,
        sides: 3,
        leaf_style: LeafStyle::Small,
        leaf_length: 0.42,
        ..species("SSSSSSSSSSSS", rules, 6)
    }
}

pub fn cactus() -> PlantSettings {
    let rules = "\
# An arm leaves the column level and bends up. Each ends in a dome.
A -> [!(0.13) &(88) F(0.35) !(0.16) ^(22) F(0.2) !(0.18) ^(24) F(0.2) ^(24) F(0.2) ^(16) F(rand(0.7, 1.5)) D(0.18)] : 4
A -> : 1
D(r) -> !(r) F(r*0.5) !(r*0.87) F(r*0.35) !(r*0.53) F(r*0.15) !(0.001) F(0.001)
";
    let axiom = "!(0.21) F(0.8) !(0.26) F(0.9) A /(150) F(0.5) A /(110) F(0.5) A !(0.25) F(1.9) D(0.23)";
    PlantSettings { variation: 0.1, sides: 12, bark_style: BarkStyle::Ribbed, ..species(axiom, rules, 2) }
}

pub fn boulder() -> PlantSettings {
    let rules = "\
# A ball is stacked from rings. The stone style cuts faces off it.
B(y) : y < 0.99 -> !(1.35*sqrt(1-y*y)+0.001) F(0.02+0.1*sqrt(1-y*y)) B(min(y+0.02+0.11*sqrt(1-y*y), 1))
B(y) : y >= 0.99 -> !(0.001) F(0.001)
";
    PlantSettings {
        variation: 0.1,
        sides: 32,
        bark_style: BarkStyle::Stone,
        ..species("f(-0.6) B(-0.85)", rules, 30)
    }
}
