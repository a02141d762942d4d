//! The heights and slopes of a chunk's square.

use std::sync::Arc;

use glam::{DVec2, USizeVec2, Vec2};
use karst_base::Cancelled;

use crate::channels::{Channel, Selection};
use crate::noise::Window;
use crate::raster::Workers;
use crate::shading::{erosion_bytes, has_vertex_erosion};
use crate::{Landscape, Raster};

/// The vertices that a chunk's square has on one level.
pub struct ChunkGrid {
    pub size: USizeVec2,
    /// The position of each column and each row, in metres from the middle.
    pub lines: [Vec<f32>; 2],
    /// The heights, with one more vertex on every side.
    pub padded: Arc<Raster>,
    /// The rise over a metre along X and along Z.
    pub slopes: Vec<Vec2>,
    pub erosion: Vec<[u8; 2]>,
}

impl ChunkGrid {
    pub fn new(
        land: &Landscape,
        level: u32,
        [low, high]: [DVec2; 2],
        workers: Workers,
    ) -> Result<Self, Cancelled> {
        let stride = f64::from(1 << level);
        let cell_size = f64::from(land.cell_size());
        let window = Window {
            first: (low / stride).as_i64vec2(),
            size: ((high - low) / stride).ceil().as_usizevec2() + 1,
        };
        let size = window.size;
        let selection = if has_vertex_erosion(land) {
            Selection::Only(&[Channel::Flow, Channel::Sediment])
        } else {
            Selection::HEIGHTS
        };
        let uncounted = Workers { progress: &workers.progress.uncounted(), ..workers };
        let channels = land.sampler.sample(level, window.grown(1), selection, uncounted)?;
        let [first, last] = land.limits();
        let rim = f64::from(level == 0);
        let padded_lines = [0, 1].map(|axis| {
            let cell = |index: usize| {
                (low[axis] + (index as f64 - 1.0) * stride).clamp(first[axis] - rim, last[axis] + rim)
            };
            let line = |index| ((cell(index) - (low + high)[axis] / 2.0) * cell_size) as f32;
            (0..size[axis] + 2).map(line).collect::<Vec<_>>()
        });
        // Whole runs are taken as they are, so that neighbours get the same bits.
        let whole = 2.0 * (stride * cell_size) as f32;
        let run =
            |lines: &[f32]| Some(lines[2] - lines[0]).filter(|run| *run < 0.999 * whole).unwrap_or(whole);
        let [runs_x, runs_z] = [0, 1].map(|axis| padded_lines[axis].windows(3).map(run).collect::<Vec<_>>());
        let padded = Arc::clone(&channels.heights);
        let mut slopes = Vec::with_capacity(size.element_product());
        for (z, run_z) in runs_z.iter().enumerate() {
            let north = &padded.row(z)[1..];
            let here = padded.row(z + 1);
            let south = &padded.row(z + 2)[1..];
            let cells = runs_x.iter().zip(here.windows(3)).zip(north.iter().zip(south));
            slopes.extend(cells.map(|((run_x, row), (north, south))| {
                Vec2::new((row[2] - row[0]) / run_x, (south - north) / run_z)
            }));
        }
        let erosion = match channels
            .get(Channel::Flow)
            .zip(channels.get(Channel::Sediment))
            .filter(|_| has_vertex_erosion(land))
        {
            Some((flow, sediment)) => (1..=size.y)
                .flat_map(|z| flow.row(z)[1..=size.x].iter().zip(&sediment.row(z)[1..]))
                .map(|(&flow, &sediment)| erosion_bytes(flow, sediment, (stride * cell_size) as f32, None))
                .collect(),
            None => vec![[0; 2]; size.element_product()],
        };
        let lines = [0, 1].map(|axis| padded_lines[axis][1..=size[axis]].to_vec());
        Ok(Self { size, lines, padded, slopes, erosion })
    }

    pub fn heights(&self) -> Raster {
        self.padded.without_rim()
    }
}
