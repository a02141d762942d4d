//! Land from a model that was trained on real elevation.

use std::sync::{Arc, LazyLock};

use glam::{I64Vec2, USizeVec2};
use karst_base::Cancelled;

use super::{Canvas, Stage};
use crate::Raster;
use crate::fields::{Source, choices, settings};
use crate::learned::{Cascade, TerrainModel};
use crate::noise::Window;
use crate::raster::{Workers, cubic};
use crate::tiles::Lattice;

/// In the time that a row of noise takes, for each row.
pub(super) const EFFORT: u64 = 200;
/// A large window is worked out in these, so that the tiles of one can all be kept.
const BLOCKS: Lattice = Lattice { pitch: 512, fade: 0, margin: 0 };

choices!(Landform: Mountains, Hills);

settings! {
    LearnedLayer {
        landform: Landform = Landform::Mountains;
        model: Source<TerrainModel> = Source::default();
        horizontal_scale: f32 = 1.0, 0.125..=1024.0;
        vertical_scale: f32 = 1.0, -1000.0..=1000.0;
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

impl LearnedLayer {
    pub(crate) fn cascade(&self, seed: u64) -> Arc<Cascade> {
        let model = self.model.data.clone().unwrap_or_else(|| self.landform.model());
        Arc::new(Cascade::new(model, seed, self.drains_hollows))
    }

    /// A world's layer has a cascade that its tiles share. Any other counts its progress.
    pub(super) fn make(&self, canvas: &Canvas, shared: Option<&Arc<Cascade>>) -> Result<Raster, Cancelled> {
        let cascade = shared.cloned().unwrap_or_else(|| self.cascade(canvas.seed));
        // The coarsest level that has a sample for each cell.
        let samples_per_cell = canvas.stride / f64::from(self.horizontal_scale);
        let level = (samples_per_cell as u64).max(1).ilog2();
        let step = samples_per_cell / (1_u64 << level) as f64;
        let metres = (f64::from(canvas.cell_size) / samples_per_cell) as f32 * self.vertical_scale;
        let quiet = Workers { progress: &canvas.workers.progress.silenced(), ..canvas.workers };
        let land = BLOCKS.assemble_parts(canvas.window, |part| {
            let heights = stretched(part, step, quiet, |window| cascade.land(level, window, quiet))?;
            let work = EFFORT * part.size.element_product() as u64 / canvas.size().x as u64;
            canvas.workers.progress.advance(if shared.is_some() { 0 } else { work })?;
            Ok(Stage { heights, maps: None })
        })?;
        Ok(land.heights.map(|height| height * metres))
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
