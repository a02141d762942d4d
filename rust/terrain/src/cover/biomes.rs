//! The climate, and the biomes that claim land by it.

use glam::DVec2;
use karst_base::{Cancelled, SettingError, check_range, derive_seed, mix};

use super::describe;
use super::shares::{Shares, paint_over, stack};
use crate::canvas::Canvas;
use crate::channels::Channel;
use crate::fields::{Fields, Name, settings};
use crate::masks::{self, Mask, MaskField, MaskInput, MaskedLand, within};
use crate::math::{log2, smoothstep};
use crate::noise::NoiseSettings;
use crate::{Edits, PaintKind, Raster, TerrainSettings};

pub const MAX_BIOMES: usize = 32;
/// Zones of endless land are this many metres apart, unless `climate_size` is set.
const ENDLESS_CLIMATE_SIZE: f32 = 3000.0;
/// Land begins to be moister where the first of these square metres drain through it, and is fully so at the second.
const DRAINED_AREAS: [f32; 2] = [300.0, 100_000.0];

settings! {
    /// These are named as the terrain's properties are.
    Climate {
        climate_size: f32 = 0.0, 0.0..=1e7;
        climate_seed: i64 = 0;
        climate_cooling: f32 = 0.05, -100.0..=100.0;
        climate_drainage: f32 = 0.1, 0.0..=1.0;
    }
}

settings! {
    /// These are named as the properties of `KarstBiome` are.
    Biome {
        resource_name: Name = Name::default();
        paint_only: bool = false;
        temperature_range: [f32; 2] = [0.0, 1.0], 0.0..=1.0;
        moisture_range: [f32; 2] = [0.0, 1.0], 0.0..=1.0;
        falloff: f32 = 0.08, 0.0..=1.0;
        masks: Vec<Mask> = Vec::new() => "Vec::is_empty";
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Biomes {
    pub climate: Climate,
    /// Each covers those before it.
    pub list: Vec<Biome>,
}

/// Biomes with their paint as it was when the layers were read.
#[derive(Clone)]
pub struct PaintedBiomes {
    pub biomes: Biomes,
    pub edits: Edits,
}

impl PartialEq for PaintedBiomes {
    fn eq(&self, other: &Self) -> bool {
        self.biomes == other.biomes && self.edits.has_same_paint(&other.edits, PaintKind::Biome)
    }
}

impl std::fmt::Debug for PaintedBiomes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.biomes.fmt(formatter)
    }
}

impl Climate {
    /// Makes a noise whose values are spread about evenly from 0 to 1, so that a range claims about as much land as it is wide.
    fn zones(&self, canvas: &Canvas, terrain_seed: u64, purpose: &str) -> Result<Raster, Cancelled> {
        let seed = derive_seed(terrain_seed, "climate") ^ mix(self.climate_seed as u64);
        let frequency = 1.0 / self.climate_size.max(1e-3);
        let recipe = NoiseSettings { persistence: 0.42, ..NoiseSettings::unit(frequency, 6) };
        let noise = Canvas { seed, ..*canvas }.noise(&recipe, purpose, 0)?;
        Ok(noise.map(|value| 0.5 + 0.56 * value / (0.06 + value * value).sqrt()))
    }

    pub(super) fn temperatures(&self, canvas: &Canvas, land: &MaskedLand) -> Result<Raster, Cancelled> {
        let cooling = self.climate_cooling / 100.0;
        let zones = self.zones(canvas, land.terrain_seed, "temperature")?;
        Ok(zones.zip(&land.channels.heights, |zone, height| (zone - height * cooling).clamp(0.0, 1.0)))
    }

    pub(super) fn moistures(&self, canvas: &Canvas, land: &MaskedLand) -> Result<Raster, Cancelled> {
        let mut moistures = self.zones(canvas, land.terrain_seed, "moisture")?;
        if let Some(flows) = land.channels.get(Channel::Flow) {
            let [dry, wet] = DRAINED_AREAS.map(log2);
            let drained = |flow: f32| self.climate_drainage * smoothstep(dry, wet, log2(flow.max(1.0)));
            moistures = moistures.zip(flows, |moisture, flow| moisture + drained(flow));
        }
        Ok(moistures.map(|moisture| moisture.clamp(0.0, 1.0)))
    }
}

impl Biome {
    pub fn check(&self) -> Result<(), SettingError> {
        self.check_ranges()?;
        masks::check(&self.masks)?;
        [MaskInput::Biome, MaskInput::Surface]
            .into_iter()
            .try_for_each(|input| masks::refuse(&self.masks, input, "a biome"))
    }

    /// Returns a test that gives one half at each end of a range. An end at 0 or 1 is no border.
    fn fitness(&self, [a, b]: [f32; 2]) -> impl Fn(f32) -> f32 + use<> {
        let half = self.falloff / 2.0;
        let low = if a.min(b) <= 0.0 { -2.0 } else { a.min(b) };
        let high = if a.max(b) >= 1.0 { 3.0 } else { a.max(b) };
        let [over_low, under_high] =
            [[low + half, 9.0], [-9.0, high - half]].map(|range| within(range, self.falloff));
        move |value| over_low(value) * under_high(value)
    }
}

impl Biomes {
    pub fn check(&self) -> Result<(), SettingError> {
        self.climate.check_ranges()?;
        check_range("the number of biomes", self.list.len(), 0..=MAX_BIOMES)?;
        self.list.iter().enumerate().try_for_each(|(index, biome)| {
            let name = describe("biome", index, &biome.resource_name.0);
            biome.check().map_err(|cause| SettingError(format!("in {name}, {cause}")))
        })
    }

    /// Fills in the size of the climate, and drops the names, so that renaming a biome changes no land.
    pub fn for_terrain(&self, terrain: &TerrainSettings) -> Self {
        let mut biomes = self.clone();
        biomes.list.iter_mut().for_each(|biome| biome.resource_name = Name::default());
        if self.climate.climate_size == 0.0 {
            let width = (terrain.resolution.max_element() - 1) as f32 * terrain.cell_size;
            biomes.climate.climate_size = if terrain.endless { ENDLESS_CLIMATE_SIZE } else { 0.7 * width };
        }
        biomes
    }

    pub(crate) fn shift_shapes(&mut self, by: DVec2) {
        self.list.iter_mut().for_each(|biome| masks::shift(&mut biome.masks, by));
    }

    pub(crate) fn rings(&self) -> usize {
        self.list.iter().map(|biome| masks::rings(&biome.masks)).max().unwrap_or(0)
    }

    pub(crate) fn shares(
        &self,
        canvas: &Canvas,
        land: &MaskedLand,
        edits: &Edits,
    ) -> Result<Shares, Cancelled> {
        if self.list.is_empty() {
            return Ok(Vec::new());
        }
        let temperatures = self.climate.temperatures(canvas, land)?;
        let moistures = self.climate.moistures(canvas, land)?;
        let mut claims = Vec::new();
        for biome in &self.list {
            if biome.paint_only {
                claims.push(None);
                continue;
            }
            let by_moisture = biome.fitness(biome.moisture_range);
            let by_temperature = temperatures.clone().map(biome.fitness(biome.temperature_range));
            let mut claim = by_temperature.zip(&moistures, |claim, moisture| claim * by_moisture(moisture));
            if let Some(field) = MaskField::new(&biome.masks, canvas, land)? {
                claim = claim.zip(&field.shares()?, |claim, share| claim * share);
            }
            claims.push(Some(claim));
        }
        // Where two ranges meet, each biome claims half, and the earlier one gets all that the later one leaves.
        let mut shares = stack(claims, f32::min);
        paint_over(&mut shares, edits, PaintKind::Biome, canvas);
        Ok(shares)
    }
}
