//! Land from a model that was trained on real elevation.

use std::sync::{Arc, LazyLock};

use glam::{I64Vec2, USizeVec2};
use karst_base::Cancelled;

use super::interface::{Dependence, Effort, LandBelow, LayerSettings, Operation};
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::fields::{Source, choices, settings};
use crate::learned::{Cascade, TerrainModel};
use crate::noise::Window;
use crate::raster::{Workers, cubic};
use crate::tiles::Lattice;

/// One row takes about as long as this many rows of noise.
const EFFORT: u64 = 200;
/// A large window is computed in these blocks, so that the tiles of one block all fit into the cache.
const BLOCKS: Lattice = Lattice { pitch: 512, fade: 0, margin: 0 };

choices! {
    Landform:
    /// The central Pyrenees.
    Mountains,
    /// The hills of central Catalonia.
    Hills,
}

settings! {
    /// Makes land without end, with a network that was trained on real elevation.
    ///
    /// At its default scales, a [member ProceduralTerrain.cell_size] of 90 m gives land of true size.
    /// Any other gives the same land, smaller or larger.
    LearnedLayer {
        /// Which of Karst's own models it uses.
        #[constants = "LANDFORM"]
        #[hidden_by = "model"]
        landform: Landform = Landform::Mountains;
        /// A [code].safetensors[/code] file that you have trained, in place of those.
        model: Source<TerrainModel> = Source::default();
        /// How many cells apart the network's samples are. Higher makes the land wider and taller alike, and
        /// smooth between the samples.
        #[hint = "0.125,64,0.001,exp,or_greater"]
        horizontal_scale: f32 = 1.0, 0.125..=1024.0;
        /// Multiplies the heights. At 1, slopes are as steep as those that it was trained on.
        #[hint = "0,4,0.01,or_less,or_greater"]
        vertical_scale: f32 = 1.0, -1000.0..=1000.0;
        /// Lays out rivers first, and gives hollows a way out. Without it, the land has many lake beds.
        drains_hollows: bool = true;
    }
}

impl Landform {
    pub fn model(self) -> Arc<TerrainModel> {
        const FILES: [&[u8]; 2] = [
            include_bytes!("../../../../addons/karst/models/mountains.safetensors"),
            include_bytes!("../../../../addons/karst/models/hills.safetensors"),
        ];
        static MODELS: LazyLock<[Arc<TerrainModel>; 2]> = LazyLock::new(|| {
            FILES.map(|bytes| Arc::new(TerrainModel::read(bytes).expect("the tests read both")))
        });
        Arc::clone(&MODELS[self as usize])
    }
}

impl LayerSettings for LearnedLayer {
    fn prepare(&self, below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled> {
        let model = self.model.data.clone().unwrap_or_else(|| self.landform.model());
        let cascade = Cascade::new(model, below.home().seed, self.drains_hollows);
        Ok(Box::new(PreparedLearned {
            cascade,
            horizontal_scale: self.horizontal_scale,
            vertical_scale: self.vertical_scale,
        }))
    }

    fn dependence(&self) -> Dependence {
        Dependence::SameCell
    }

    fn effort(&self) -> Effort {
        Effort::Slow(EFFORT)
    }
}

struct PreparedLearned {
    cascade: Cascade,
    horizontal_scale: f32,
    vertical_scale: f32,
}

impl Operation for PreparedLearned {
    fn make(&self, canvas: &Canvas, _below: &Raster) -> Result<Channels, Cancelled> {
        // It reads the coarsest level that has a sample for each cell.
        let samples_per_cell = canvas.stride / f64::from(self.horizontal_scale);
        let level = (samples_per_cell as u64).max(1).ilog2();
        let step = samples_per_cell / (1_u64 << level) as f64;
        let metres = (f64::from(canvas.cell_size) / samples_per_cell) as f32 * self.vertical_scale;
        let quiet = Workers { progress: &canvas.workers.progress.uncounted(), ..canvas.workers };
        let land = BLOCKS.assemble_parts(canvas.window, |part| {
            let heights = stretched(part, step, quiet, |window| self.cascade.land(level, window, quiet))?;
            let work = EFFORT * part.size.element_product() as u64 / canvas.size().x as u64;
            canvas.workers.progress.advance(work)?;
            Ok(heights.into())
        })?;
        Ok(land.into_heights().map(|height| height * metres).into())
    }

    fn cache_bytes(&self) -> usize {
        self.cascade.cache_bytes()
    }
}

/// Cell `c` lies at sample `c * step`. Its weights come from `c` alone, so its bits do not depend on the window.
fn stretched(
    cells: Window,
    step: f64,
    workers: Workers,
    samples_in: impl FnOnce(Window) -> Result<Raster, Cancelled>,
) -> Result<Raster, Cancelled> {
    if step == 1.0 {
        return samples_in(cells);
    }
    let taps = |cell: i64| {
        let place = cell as f64 * step;
        let beyond = (place - place.floor()) as f32;
        (place.floor() as i64 - 1, [1.0, 0.0, -1.0, -2.0].map(|tap| cubic(beyond + tap)))
    };
    let [columns, rows]: [Vec<_>; 2] =
        [0, 1].map(|axis| (cells.first[axis]..=cells.last()[axis]).map(taps).collect());
    let [first, last] = [cells.first, cells.last()].map(|cell| I64Vec2::new(taps(cell.x).0, taps(cell.y).0));
    let samples = samples_in(Window { first, size: (last - first + 4).as_usizevec2() })?;
    let mixed = |(start, weights): (i64, [f32; 4]), first: i64, value: &dyn Fn(usize) -> f32| {
        (0..4).map(|tap| value((start - first) as usize + tap) * weights[tap]).sum()
    };
    let across = USizeVec2::new(cells.size.x, samples.size().y);
    let across = workers.cells(across, |x, z| mixed(columns[x], first.x, &|x| samples.at(x, z)))?;
    workers.cells(cells.size, |x, z| mixed(rows[z], first.y, &|z| across.at(x, z)))
}
