//! Finite land: each layer is applied to the whole terrain, and its result is kept.

use glam::{DVec2, I64Vec2, Vec2};
use karst_base::Cancelled;

use super::interface::{Evaluator, Extent, LandRecipe};
use super::stored_erosion::{ErosionInputs, StoredErosion};
use crate::Raster;
use crate::canvas::{BaseTerrain, Canvas};
use crate::channels::{Channels, Selection};
use crate::layers::{LandBelow, Layer, LevelArea, PreparedLayer, unchanged_layers};
use crate::noise::Window;
use crate::raster::Workers;

/// Past this many cached heights, the results of the earliest layers are dropped.
const MAX_CACHED_CELLS: usize = 64 << 20;

/// The land before the first layer, and after each.
#[derive(Clone)]
pub struct LayerResults {
    base: BaseTerrain,
    layers: Vec<Layer>,
    /// These are the results of the layers before the last, as far as there is room for them.
    earlier: Vec<Option<Channels>>,
    last: Channels,
}

impl LayerResults {
    fn of_noise(base: BaseTerrain, canvas: &Canvas) -> Result<Self, Cancelled> {
        let mut heights = Raster::filled(canvas.size(), 0.0);
        base.noise().fill(
            canvas.window,
            &mut heights.values,
            canvas.workers.threads,
            canvas.workers.progress,
        )?;
        Ok(Self { base, layers: Vec::new(), earlier: Vec::new(), last: heights.into() })
    }

    /// Returns the results up to the last layer that the recipe still has and that is still cached.
    pub fn reusable_for(&self, recipe: &LandRecipe) -> Option<Self> {
        let unchanged = unchanged_layers(&self.layers, &recipe.layers);
        let last = self.earlier.get(unchanged).cloned().unwrap_or_else(|| Some(self.last.clone()))?;
        (self.base == recipe.base).then(|| Self {
            base: self.base,
            layers: self.layers[..unchanged].to_vec(),
            earlier: self.earlier[..unchanged].to_vec(),
            last,
        })
    }

    fn push(&mut self, layer: Layer, result: Channels) {
        let room = (MAX_CACHED_CELLS / result.heights.values.len()).max(2);
        self.layers.push(layer);
        self.earlier.push(Some(std::mem::replace(&mut self.last, result)));
        self.earlier.iter_mut().rev().skip(room - 1).for_each(|early| *early = None);
    }
}

/// Applies the layers that `reused` lacks, and calls `keep` after each.
pub fn evaluate(
    recipe: &LandRecipe,
    reused: Option<LayerResults>,
    stored: &StoredErosion,
    workers: Workers,
    later_work: u64,
    keep: impl Fn(&LayerResults),
) -> Result<FiniteLand, Cancelled> {
    let canvas = Canvas::new(&recipe.base, workers);
    let rows = canvas.size().y as u64;
    let remaining = &recipe.layers[reused.as_ref().map_or(0, |reused| reused.layers.len())..];
    let effort =
        remaining.iter().map(|layer| layer.effort().per_row()).sum::<u64>() + u64::from(reused.is_none());
    workers.progress.set_total(effort * rows + later_work);

    let mut results = reused.map_or_else(|| LayerResults::of_noise(recipe.base, &canvas), Ok)?;
    for layer in remaining {
        let canvas = canvas.for_layer(layer.mixing.seed);
        let prepared = PreparedLayer::new(
            layer,
            &WholeTerrain { canvas, terrain_seed: recipe.base.seed, heights: &results.last.heights },
        )?;
        let below = &results.last;
        let result = match prepared.as_erosion() {
            Some(layer) => {
                let slot = stored.slot(ErosionInputs {
                    layer,
                    canvas: &canvas,
                    scale: None,
                    rasters: vec![&below.heights],
                });
                let eroded = slot.get_or_compute(&canvas, || layer.erode_whole(&canvas, &below.heights))?;
                prepared.mix(&canvas, below, eroded)?
            }
            None => prepared.apply(&canvas, below)?,
        };
        results.push(layer.clone(), result);
        keep(&results);
        workers.progress.advance(layer.effort().uncounted_per_row() * rows)?;
    }
    Ok(FiniteLand { window: recipe.base.window, padded: results.last })
}

/// The land below a layer, all of which is at hand.
struct WholeTerrain<'a> {
    canvas: Canvas<'a>,
    terrain_seed: u64,
    heights: &'a Raster,
}

impl LandBelow for WholeTerrain<'_> {
    fn home(&self) -> Canvas<'_> {
        self.canvas
    }

    fn terrain_seed(&self) -> u64 {
        self.terrain_seed
    }

    fn height_range(&self) -> Result<(f32, f32), Cancelled> {
        Ok(self.heights.without_rim().range())
    }

    fn height_at(&self, position: Vec2) -> f32 {
        let cell = (position - self.canvas.place(0, 0)) / self.canvas.cell_size + 0.5;
        let cell = cell.as_usizevec2().min(self.canvas.size() - 1);
        self.heights.at(cell.x, cell.y)
    }

    fn mean_height(&self, area: &LevelArea) -> f32 {
        let size = self.canvas.size();
        let cells = (0..size.y).flat_map(|z| (0..size.x).map(move |x| (x, z)));
        let inside = cells.filter(|&(x, z)| area.distance_to(self.canvas.place(x, z)) == 0.0);
        let (sum, count) = inside
            .fold((0.0, 0.0), |(sum, count), (x, z)| (sum + f64::from(self.heights.at(x, z)), count + 1.0));
        if count > 0.0 { (sum / count) as f32 } else { self.height_at(area.middle) }
    }
}

pub struct FiniteLand {
    /// The world cells that the terrain covers.
    window: Window,
    /// These have one more vertex on every side than the terrain.
    padded: Channels,
}

impl Evaluator for FiniteLand {
    fn extent(&self) -> Extent {
        let last = (self.window.size - 1).as_dvec2();
        Extent {
            limits: [DVec2::ZERO, last],
            origin: self.window.first,
            home_centre: last / 2.0,
            is_bounded: true,
        }
    }

    fn evaluate(
        &self,
        level: u32,
        window: Window,
        selection: Selection,
        workers: Workers,
    ) -> Result<Channels, Cancelled> {
        if level == 0 && window == (Window { first: I64Vec2::ZERO, size: self.window.size }).grown(1) {
            return Ok(self.padded.clone());
        }
        // Only level 0 has a vertex that lies exactly on the padding.
        let padding = i64::from(level == 0);
        let last = self.window.size.as_i64vec2() - 1;
        let padded_cell = |x: usize, z: usize| {
            let cell = (window.first + I64Vec2::new(x as i64, z as i64)) << level;
            (cell.clamp(I64Vec2::splat(-padding), last + padding) + 1).as_usizevec2()
        };
        self.padded.try_map(selection, |raster| {
            workers.cells(window.size, |x, z| {
                let cell = padded_cell(x, z);
                raster.at(cell.x, cell.y)
            })
        })
    }

    fn quad(&self, first: I64Vec2, _threads: usize) -> [f32; 4] {
        self.padded.heights.quad((first + 1).as_usizevec2())
    }
}
