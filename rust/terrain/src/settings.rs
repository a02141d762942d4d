//! What a designer sets on a terrain, and its checks.

use glam::{I64Vec2, IVec2};
use karst_base::{Progress, SettingError, check_above_zero, check_range};

use crate::canvas::{BaseTerrain, Canvas};
use crate::cover::PaintedBiomes;
use crate::evaluator::{LandRecipe, check_erosion_cost};
use crate::layers::{FlattenLayer, Footprint, Layer, LayerKind, MAX_LAYERS, StampLayer, check_rings};
use crate::noise::{Fractal, NoiseKind, NoiseSettings, Window};
use crate::raster::Workers;
use crate::{CaveSettings, GeographySettings, Overlay, Stamps, TerrainGenerator};

const MAX_SIDE: i32 = 16_385;
/// The mesh of this many vertices takes 870 MB.
const MAX_VERTICES: i64 = 4097 * 4097;
const ONE_MESH_VERTICES: usize = 1025 * 1025;
const ONE_MESH_CAVE_COLUMNS: usize = 513 * 513;

#[derive(Clone, Debug, PartialEq)]
pub struct TerrainSettings {
    pub seed: i64,
    /// Vertices along X and Z: 2 to 16,385 each, and 4097² in all.
    pub resolution: IVec2,
    /// Metres between vertices: 0.001 to 10,000.
    pub cell_size: f32,
    /// The world cell under the middle vertex.
    pub offset: IVec2,
    pub noise: NoiseKind,
    pub fractal: Fractal,
    /// Heights stay within this many metres of zero: 0 to 100,000.
    pub amplitude: f32,
    /// The first octave's frequency, per metre: above 0, at most 1,000.
    pub frequency: f32,
    /// The number of octaves: 1 to 16.
    pub octaves: i64,
    /// Each octave's frequency over that of the one before: above 0, at most 16.
    pub lacunarity: f32,
    /// Each octave's strength over that of the one before: 0 to 4.
    pub persistence: f32,
    /// These are applied in order on top of the noise.
    pub layers: Vec<Layer>,
    /// These are applied before the first erosion layer, or else after the last layer.
    pub early_stamps: Stamps,
    /// This is what the layers' biome masks read.
    pub biomes: Option<PaintedBiomes>,
    pub caves: Option<CaveSettings>,
    pub geography: GeographySettings,
    pub endless: bool,
    /// 0 uses all cores. The result does not depend on it.
    pub threads: i64,
    /// These settings are the result of [`Self::coarse`].
    pub is_coarse: bool,
}

impl Default for TerrainSettings {
    fn default() -> Self {
        Self {
            seed: 0,
            resolution: IVec2::splat(257),
            cell_size: 1.0,
            offset: IVec2::ZERO,
            noise: NoiseKind::Perlin,
            fractal: Fractal::Fbm,
            amplitude: 24.0,
            frequency: 0.01,
            octaves: 5,
            lacunarity: 2.0,
            persistence: 0.45,
            layers: Vec::new(),
            early_stamps: Stamps::default(),
            biomes: None,
            caves: None,
            geography: GeographySettings::default(),
            endless: false,
            threads: 0,
            is_coarse: false,
        }
    }
}

impl TerrainSettings {
    pub fn check(&self) -> Result<TerrainGenerator, SettingError> {
        check_range("resolution.x", self.resolution.x, 2..=MAX_SIDE)?;
        check_range("resolution.y", self.resolution.y, 2..=MAX_SIDE)?;
        let vertices = self.resolution.as_i64vec2().element_product();
        check_range("the number of vertices (resolution.x * resolution.y)", vertices, 4..=MAX_VERTICES)?;
        check_range("cell_size", self.cell_size, 0.001..=10_000.0)?;
        check_range("amplitude", self.amplitude, 0.0..=100_000.0)?;
        check_above_zero("frequency", self.frequency, 1000.0)?;
        check_range("octaves", self.octaves, 1..=16)?;
        check_above_zero("lacunarity", self.lacunarity, 16.0)?;
        check_range("persistence", self.persistence, 0.0..=4.0)?;
        let threads = check_range("max_threads", self.threads, 0..=1024)? as usize;
        // The window is centred, so that a change of resolution adds or removes land around what is there.
        let first = self.offset.as_i64vec2() - (self.resolution.as_i64vec2() - 1) / 2;
        check_range("the number of layers", self.layers.len(), 0..=MAX_LAYERS)?;
        for (index, layer) in self.layers.iter().enumerate() {
            layer
                .check(self.cell_size)
                .map_err(|cause| SettingError(format!("in layer {index}, {cause}")))?;
        }
        self.geography.check(self.cell_size)?;
        self.caves.map_or(Ok(()), |caves| caves.check(self.cell_size, self.vertices_in_full_detail()))?;
        let Self { noise: kind, fractal, amplitude, frequency, octaves, lacunarity, persistence, .. } = *self;
        let window = Window { first, size: self.resolution.as_usizevec2() };
        let base = BaseTerrain {
            seed: self.seed as u64,
            noise: NoiseSettings { kind, fractal, amplitude, frequency, octaves, lacunarity, persistence },
            window,
            cell_size: self.cell_size,
        };
        let mut recipe = LandRecipe {
            base,
            layers: self.layers.iter().filter(|layer| layer.is_in_use()).cloned().collect(),
            is_endless: self.endless,
        };
        for layer in recipe.layers.iter_mut().filter(|layer| layer.reads_biomes()) {
            layer.mixing.biomes = self.biomes.clone();
        }
        check_rings(&recipe.layers)?;
        if self.endless {
            check_erosion_cost(&recipe.layers)?;
        }
        pass_on_map_cells(&mut recipe);
        if !self.early_stamps.is_empty() {
            let place = recipe.layers.iter().position(Layer::is_erosion).unwrap_or(recipe.layers.len());
            recipe
                .layers
                .insert(place, LayerKind::Stamps(StampLayer { stamps: self.early_stamps.clone() }).into());
        }
        let clearings = if self.endless {
            self.detach_from_window(&mut recipe)
        } else {
            recipe.layers.iter_mut().filter_map(|layer| layer.flatten_mut().cloned()).collect()
        };
        Ok(TerrainGenerator {
            recipe,
            window,
            clearings,
            caves: self.caves,
            geography: self.geography.clone(),
            threads,
            is_coarse: self.is_coarse,
            overlay: Overlay::default(),
        })
    }

    /// Makes a recipe independent of `offset`, so that moving the window keeps all that is cached. Returns the flatten
    /// layers as they lie from the middle of the window.
    fn detach_from_window(&self, recipe: &mut LandRecipe) -> Vec<FlattenLayer> {
        let window = recipe.base.window;
        recipe.base.window.first = I64Vec2::ZERO;
        let cell_size = f64::from(self.cell_size);
        let middle = (window.first.as_dvec2() + (window.size - 1).as_dvec2() / 2.0) * cell_size;
        for Layer { mixing, .. } in &mut recipe.layers {
            crate::masks::shift(&mut mixing.masks, middle);
            mixing.biomes.iter_mut().for_each(|painted| painted.biomes.shift_shapes(middle));
        }
        let mut clearings = Vec::new();
        for flatten in recipe.layers.iter_mut().filter_map(Layer::flatten_mut) {
            // Without a node it lies in the middle of the world, as an island does, and stays there when the origin shifts.
            if flatten.node.is_empty() && flatten.footprint == Footprint::default() {
                flatten.footprint =
                    flatten.footprint.shifted(-(self.offset.as_dvec2() * cell_size).as_vec2());
            }
            clearings.push(flatten.clone());
            flatten.footprint = flatten.footprint.shifted(middle.as_vec2());
        }
        clearings
    }

    /// Returns settings for land of about the same shape that takes far less time, or `None` if there are none. It is
    /// eroded only at the coarsest scale, and has neither water nor roads.
    pub fn coarse(&self) -> Option<Self> {
        let mut coarse = Self { geography: GeographySettings::default(), ..self.clone() };
        for layer in coarse.layers.iter_mut().filter(|layer| layer.is_in_use()) {
            if let LayerKind::Erosion(erosion) = &mut layer.kind {
                erosion.is_coarse = true;
            }
        }
        (coarse != *self).then_some(Self { is_coarse: true, ..coarse })
    }

    /// About this many are meshed in full detail for the first view, with chunks of the usual size.
    fn vertices_in_full_detail(&self) -> usize {
        const AROUND_A_VIEWER: usize = 350 * 350;
        if self.endless {
            AROUND_A_VIEWER
        } else {
            self.resolution.as_usizevec2().element_product().min(AROUND_A_VIEWER)
        }
    }

    /// Whether the land has flow and sediment.
    pub fn has_erosion(&self) -> bool {
        self.layers.iter().any(Layer::makes_flow)
    }

    /// Counts the columns of the grid on which the caves under the whole window are meshed.
    pub fn cave_columns(&self) -> usize {
        let steps = self.caves.map_or(0, |caves| caves.steps_in_cell(self.cell_size));
        self.resolution.as_usizevec2().element_product() * steps * steps
    }

    /// Tells whether the land is better drawn in chunks than as one mesh.
    pub fn is_large(&self) -> bool {
        self.resolution.as_usizevec2().element_product() > ONE_MESH_VERTICES
            || self.cave_columns() > ONE_MESH_CAVE_COLUMNS
    }
}

/// Tells each erosion layer that has a `fidelity` how wide the cells of the last map below it are.
fn pass_on_map_cells(recipe: &mut LandRecipe) {
    let progress = Progress::default();
    let canvas = Canvas::new(&recipe.base, Workers { threads: 1, progress: &progress });
    let mut map_cell_size = None;
    for layer in &mut recipe.layers {
        match &mut layer.kind {
            LayerKind::Elevation(real) => map_cell_size = real.map_cell_size(&canvas),
            LayerKind::Erosion(erosion) if erosion.fidelity > 0.0 => erosion.map_cell_size = map_cell_size,
            _ => {}
        }
    }
}
