//! What covers the land: its biomes and its surfaces. Both are pure functions of the rules, the paint and the place.

mod biomes;
mod built_in;
mod field;
mod page;
mod page_layout;
mod roads;
mod sampling;
mod shares;
mod surface;
mod warnings;

use glam::DVec2;
use karst_base::{SettingError, check_range};

pub use self::biomes::{Biome, Biomes, Climate, MAX_BIOMES, PaintedBiomes};
pub use self::built_in::{BuiltInLook, BuiltInTexture, Palette, PaletteLines};
pub use self::field::SurfaceField;
pub use self::page::{PAGE_CELLS, Page};
pub use self::page_layout::{MAX_PAGES, PageLayout, TABLE_SIDE};
pub use self::sampling::LandMasks;
pub use self::surface::{Detiling, MAX_SURFACES, NormalConvention, SurfaceSettings, TEXTURE_PERIOD};
use crate::fields::Fields;
use crate::masks::{self, Mask, MaskInput};
use crate::{Landscape, PaintKind, TerrainSettings};

/// What a designer sets. The shapes of masks are in the terrain's space.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoverSettings {
    pub look: BuiltInLook,
    pub lines: PaletteLines,
    /// Without any, the built-in ones are used.
    pub surfaces: Vec<SurfaceSettings>,
    pub biomes: Biomes,
    /// This replaces the heights between which the shore and the snow line are shares.
    pub height_range: Option<[f32; 2]>,
}

/// The part of a surface that decides where things lie.
#[derive(Clone, Debug, Default, PartialEq)]
struct SurfaceRule {
    masks: Vec<Mask>,
    border_noise: f32,
    grass_density: f32,
}

/// The rules for one land. The shapes of masks are counted from the middle of the home square.
#[derive(Clone, Debug, PartialEq)]
pub struct Cover {
    /// There is at least one.
    surfaces: Vec<SurfaceRule>,
    biomes: Biomes,
    /// Ground gets drier from the first of these heights to the second.
    height_range: [f32; 2],
    /// The surfaces of the walls and of the floors of caves.
    cave_surfaces: [usize; 2],
    /// That of a road that names none.
    road_surface: usize,
    has_rivers: bool,
}

impl Default for Cover {
    fn default() -> Self {
        Self {
            surfaces: vec![SurfaceRule::default()],
            biomes: Biomes::default(),
            height_range: [0.0, 1.0],
            cave_surfaces: [0; 2],
            road_surface: 0,
            has_rivers: false,
        }
    }
}

impl CoverSettings {
    pub fn check(&self) -> Result<(), SettingError> {
        self.look.check_ranges()?;
        self.lines.check_ranges()?;
        self.biomes.check()?;
        self.surfaces.iter().enumerate().try_for_each(|(index, surface)| {
            let name = describe("surface", index, &surface.resource_name.0);
            surface.check().map_err(|cause| SettingError(format!("in {name}, {cause}")))
        })
    }

    pub fn height_range(&self, terrain: &TerrainSettings, land: &Landscape) -> [f32; 2] {
        self.height_range.unwrap_or_else(|| crate::shading::palette_range(terrain, land).into())
    }

    /// Returns the designer's surfaces up to the limit, or else the built-in ones for this land.
    pub fn surfaces_on(&self, terrain: &TerrainSettings, land: &Landscape) -> Vec<SurfaceSettings> {
        if self.surfaces.is_empty() {
            self.look.surfaces(&self.lines, self.height_range(terrain, land), land)
        } else {
            self.surfaces.iter().take(MAX_SURFACES).cloned().collect()
        }
    }

    /// `centre` is the cell under the terrain's node.
    pub fn cover_of(&self, terrain: &TerrainSettings, land: &Landscape, centre: DVec2) -> Cover {
        let shift = (centre - land.extent().home_centre) * f64::from(land.cell_size());
        let rule = |SurfaceSettings { mut masks, border_noise, grass_density, .. }| {
            masks::shift(&mut masks, shift);
            SurfaceRule { masks, border_noise, grass_density }
        };
        let all = self.surfaces_on(terrain, land);
        let dirt = all.iter().position(|surface| surface.built_in_in_use() == BuiltInTexture::Dirt);
        let named_road =
            all.iter().position(|surface| surface.resource_name.0.to_lowercase().contains("road"));
        let bare = all.iter().rposition(|surface| surface.grass_density == 0.0);
        let road_surface = named_road.or(dirt).or(bare).unwrap_or(all.len() - 1);
        let surfaces: Vec<_> = all.into_iter().map(rule).collect();
        let mut biomes = self.biomes.for_terrain(terrain);
        biomes.shift_shapes(shift);
        let chosen = usize::try_from(self.look.cave_surface).ok().filter(|&index| index < surfaces.len());
        let cliffs = cliff_surface(&surfaces);
        let cave_surfaces = chosen.map_or([cliffs, dirt.unwrap_or(cliffs)], |index| [index; 2]);
        Cover {
            surfaces,
            biomes,
            height_range: self.height_range(terrain, land),
            cave_surfaces,
            road_surface,
            // The rivers of coarse land would be far too wide.
            has_rivers: self.look.draws_rivers && !land.is_coarse(),
        }
    }
}

/// Finds the last surface whose rule asks for upright ground, or else the first surface.
fn cliff_surface(surfaces: &[SurfaceRule]) -> usize {
    let wants_cliffs = |mask: &Mask| {
        let has_cliffs = mask.slope_range[0].max(mask.slope_range[1]) >= 80.0;
        let is_negated = mask.invert != (mask.operation == masks::MaskOperation::Subtract);
        mask.reads(MaskInput::Slope) && has_cliffs != is_negated
    };
    surfaces.iter().rposition(|surface| surface.masks.iter().any(wants_cliffs)).unwrap_or(0)
}

/// Names a surface or a biome in a message, such as `surface 2 (Gravel)`.
pub fn describe(kind: &str, index: usize, name: &str) -> String {
    if name.is_empty() { format!("{kind} {index}") } else { format!("{kind} {index} ({name})") }
}

impl Cover {
    pub fn surface_count(&self) -> usize {
        self.surfaces.len()
    }

    pub fn biome_count(&self) -> usize {
        self.biomes.list.len()
    }

    pub fn cave_surfaces(&self) -> [usize; 2] {
        self.cave_surfaces
    }

    /// Returns an index that can be painted.
    pub fn check_index(&self, kind: PaintKind, index: i64) -> Result<u8, SettingError> {
        let (name, count) = match kind {
            PaintKind::Surface => ("surface", self.surface_count()),
            PaintKind::Biome => ("biome", self.biome_count()),
        };
        if count == 0 {
            return Err(SettingError(format!("the terrain has no {name}s")));
        }
        Ok(check_range(name, index, 0..=count as i64 - 1)? as u8)
    }

    /// Counts the rings of cells around a cell that decide what covers it.
    pub(crate) fn rings(&self) -> usize {
        self.surfaces.iter().map(|surface| masks::rings(&surface.masks)).fold(self.biomes.rings(), usize::max)
    }
}
