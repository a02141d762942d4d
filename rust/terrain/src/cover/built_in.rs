//! The six surfaces of a terrain that has none of its own.

use glam::Vec3;

use super::{Detiling, MAX_SURFACES, SurfaceSettings};
use crate::channels::Channel;
use crate::fields::{Name, choices, settings};
use crate::masks::{Mask, MaskInput, MaskOperation};
use crate::shading::flow_of_river;
use crate::textures::{to_linear, to_srgb};
use crate::{Landscape, layers::MAX_HEIGHT};

choices!(Palette: Temperate, Arid);
choices!(BuiltInTexture: None, Grass, Dirt, Sand, Scree, Rock, Snow);

settings! {
    /// These are named as the terrain's properties are.
    BuiltInLook {
        rock_slope: f32 = 33.0, 0.0..=90.0;
        lush_color: [f32; 3] = [0.26, 0.34, 0.15], 0.0..=16.0;
        dry_color: [f32; 3] = [0.43, 0.44, 0.23], 0.0..=16.0;
        dirt_color: [f32; 3] = [0.41, 0.35, 0.24], 0.0..=16.0;
        sand_color: [f32; 3] = [0.66, 0.58, 0.43], 0.0..=16.0;
        scree_color: [f32; 3] = [0.5, 0.47, 0.41], 0.0..=16.0;
        rock_color: [f32; 3] = [0.47, 0.44, 0.38], 0.0..=16.0;
        snow_color: [f32; 3] = [0.78, 0.8, 0.84], 0.0..=16.0;
        arid_ground_color: [f32; 3] = [0.68, 0.53, 0.35], 0.0..=16.0;
        arid_rock_color: [f32; 3] = [0.57, 0.35, 0.23], 0.0..=16.0;
        river_color: [f32; 3] = [0.17, 0.27, 0.29], 0.0..=16.0;
        draws_rivers: bool = true;
        texture_size: i64 = 1024, 256..=2048;
        cave_surface: i64 = -1, -1..=MAX_SURFACES as i64 - 1;
    }
}

settings! {
    /// A preset holds these with the terrain's shape, and not with the rest of its look.
    PaletteLines {
        palette: Palette = Palette::Temperate;
        shore_line: f32 = 0.29, -1e6..=1e6;
        snow_line: f32 = 0.75, -1e6..=1e6;
    }
}

impl BuiltInTexture {
    pub const ALL: [Self; 6] = [Self::Grass, Self::Dirt, Self::Sand, Self::Scree, Self::Rock, Self::Snow];

    /// The mean colour of its albedo in sRGB, which a test compares with the file's.
    pub fn mean_color(self) -> [f32; 3] {
        match self {
            Self::None => [1.0; 3],
            Self::Grass => [0.317, 0.398, 0.173],
            Self::Dirt => [0.404, 0.324, 0.234],
            Self::Sand => [0.723, 0.621, 0.452],
            Self::Scree => [0.511, 0.491, 0.45],
            Self::Rock => [0.45, 0.43, 0.389],
            Self::Snow => [0.801, 0.82, 0.861],
        }
    }

    /// Makes a surface of it that has these mean colours where it is lush and where it is dry.
    fn surface(self, tile_size: f32, [lush, dry]: [[f32; 3]; 2], masks: Vec<Mask>) -> SurfaceSettings {
        let ratio = |color: [f32; 3], base: [f32; 3]| {
            to_srgb(to_linear(color) / to_linear(base).max(Vec3::splat(1e-3))).map(|part| part.min(16.0))
        };
        SurfaceSettings {
            resource_name: Name(format!("{self:?}")),
            built_in: self,
            tile_size,
            tint: ratio(lush, self.mean_color()),
            dry_tint: ratio(dry, lush),
            masks,
            detiling: if matches!(self, Self::Sand | Self::Snow) {
                Detiling::Shift
            } else {
                Detiling::ShiftAndTurn
            },
            border_noise: 0.8,
            ..SurfaceSettings::default()
        }
    }
}

fn steeper(than: f32, falloff: f32) -> Mask {
    let slope_range = [than.clamp(0.0, 90.0), 90.0];
    Mask { kind: MaskInput::Slope, slope_range, slope_falloff: falloff, ..Mask::default() }
}

/// It covers half of the ground at `height`, and all of it `blur` further up.
fn above(height: f32, blur: f32) -> Mask {
    let height_range = [(height + blur).clamp(-MAX_HEIGHT, MAX_HEIGHT), MAX_HEIGHT];
    Mask {
        kind: MaskInput::Height,
        height_range,
        height_falloff: (2.0 * blur).min(MAX_HEIGHT),
        ..Mask::default()
    }
}

fn or(mask: Mask) -> Mask {
    Mask { operation: MaskOperation::Add, ..mask }
}

fn not(mask: Mask) -> Mask {
    Mask { invert: true, ..mask }
}

impl BuiltInLook {
    /// Lists grass, dirt, sand, scree, rock and snow. The two lines are shares of `height_range`.
    pub(super) fn surfaces(
        &self,
        lines: &PaletteLines,
        [low, high]: [f32; 2],
        land: &Landscape,
    ) -> Vec<SurfaceSettings> {
        let span = (high - low).abs();
        let level = |share: f32, blur: f32| above(low + share * (high - low), blur * span);
        let is_arid = lines.palette == Palette::Arid;
        let is_eroded = land.padded_window.get(Channel::Flow).is_some();
        // Erosion leaves long slopes near the angle of loose rock, which plants still hold on to.
        let bare_slope = self.rock_slope
            + if !is_eroded {
                3.0
            } else if is_arid {
                -2.0
            } else {
                11.0
            };
        let patches = Mask {
            kind: MaskInput::Noise,
            noise_frequency: 0.035 / land.cell_size().max(1.0).sqrt(),
            noise_coverage: if is_arid { 0.8 } else { 0.1 },
            strength: if is_arid { 0.9 } else { 0.47 },
            ..Mask::default()
        };
        let dirt = vec![Mask { strength: 0.5, ..or(steeper(bare_slope - 3.0, 12.0)) }, or(patches)];
        let mut scree = vec![or(level(lines.snow_line - 0.06, 0.045))];
        if is_eroded {
            let sediment = Mask {
                kind: MaskInput::Sediment,
                sediment_range: [0.35 * land.cell_size(), MAX_HEIGHT],
                sediment_falloff: 0.3 * land.cell_size(),
                ..Mask::default()
            };
            let flow_range = [flow_of_river(0.58, land), f32::INFINITY];
            let bed = Mask { kind: MaskInput::Flow, flow_range, flow_falloff: 6.0, ..Mask::default() };
            scree.splice(0..0, [sediment, steeper(bare_slope - 6.0, 10.0), or(bed)]);
        }
        scree.push(or(Mask {
            kind: MaskInput::Water,
            water_range: [-MAX_HEIGHT, 0.03],
            water_falloff: 0.2,
            ..Mask::default()
        }));
        let rock = vec![
            steeper(bare_slope - 8.0, 10.0),
            level(lines.snow_line - 0.08, 0.08),
            or(steeper(bare_slope + 8.0, 16.0)),
        ];
        let snow = vec![level(lines.snow_line, 0.05), not(steeper(bare_slope + 16.0, 18.0))];

        let mix = |from: [f32; 3], to: [f32; 3], share| Vec3::from(from).lerp(to.into(), share).to_array();
        let Self { arid_ground_color: ground, arid_rock_color: red_rock, .. } = *self;
        let [grass_colors, dirt_colors, sand_colors, scree_colors, rock_colors] = if is_arid {
            [
                [mix(self.dry_color, ground, 0.2), mix(self.dry_color, ground, 0.75)],
                [mix(ground, red_rock, 0.35), ground],
                [mix(ground, [1.0; 3], 0.12); 2],
                [mix(red_rock, ground, 0.55); 2],
                [mix(red_rock, [0.0; 3], 0.15), mix(red_rock, ground, 0.75)],
            ]
        } else {
            let damp = |color: [f32; 3]| [mix(color, [0.0; 3], 0.27), color];
            let [dirt, scree, rock] = [self.dirt_color, self.scree_color, self.rock_color].map(damp);
            [[self.lush_color, self.dry_color], dirt, [self.sand_color; 2], scree, rock]
        };
        vec![
            SurfaceSettings {
                grass_density: 1.0,
                ..BuiltInTexture::Grass.surface(2.0, grass_colors, Vec::new())
            },
            BuiltInTexture::Dirt.surface(2.5, dirt_colors, dirt),
            BuiltInTexture::Sand.surface(3.0, sand_colors, vec![not(level(lines.shore_line, 0.03))]),
            BuiltInTexture::Scree.surface(3.0, scree_colors, scree),
            BuiltInTexture::Rock.surface(8.0, rock_colors, rock),
            BuiltInTexture::Snow.surface(4.0, [self.snow_color; 2], snow),
        ]
    }
}
