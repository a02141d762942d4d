//! The piece of the world that layers work on.

use glam::{DVec2, USizeVec2, Vec2};
use karst_base::{Cancelled, Progress, Stream, derive_seed};

use crate::Raster;
use crate::noise::{FractalNoise, NoiseSettings, Window};
use crate::raster::Workers;

/// The noise that lies under the first layer, and the grid that it fills.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BaseTerrain {
    pub seed: u64,
    pub noise: NoiseSettings,
    pub window: Window,
    pub cell_size: f32,
}

impl BaseTerrain {
    pub fn noise(&self) -> FractalNoise {
        FractalNoise::new(&self.noise, self.cell_size, Stream::new(self.seed, "terrain noise"))
    }
}

/// On finite land, the canvas holds the terrain's vertices and one more on every side, so that rim normals match
/// the next terrain's. On endless land it is one tile.
#[derive(Clone, Copy)]
pub struct Canvas<'a> {
    pub window: Window,
    pub cell_size: f32,
    /// This combines the terrain's seed with the layer's.
    pub seed: u64,
    /// The middle of the home square, in cells from the window's first cell.
    pub centre: DVec2,
    /// The cells that the home square spans. An island, an elevation map and a picture are stretched over that square.
    pub home_cells: DVec2,
    /// How many of the terrain's cells one of these is.
    pub stride: f64,
    pub workers: Workers<'a>,
}

impl<'a> Canvas<'a> {
    pub fn new(base: &BaseTerrain, workers: Workers<'a>) -> Self {
        let window = base.window.grown(1);
        let centre = (window.size - 1).as_dvec2() / 2.0;
        let home_cells = (base.window.size - 1).as_dvec2();
        Self { window, cell_size: base.cell_size, seed: base.seed, centre, home_cells, stride: 1.0, workers }
    }

    pub fn for_layer(self, seed: i64) -> Self {
        Self { seed: derive_seed(self.seed, "layer") ^ karst_base::mix(seed as u64), ..self }
    }

    pub fn size(&self) -> USizeVec2 {
        self.window.size
    }

    /// Half of the terrain's width and depth, in metres.
    pub fn half_extent(&self) -> Vec2 {
        self.home_cells.as_vec2() * self.cell_size / 2.0
    }

    /// A cell's position, in metres from the middle of the home square.
    #[inline(always)]
    pub fn place(&self, x: usize, z: usize) -> Vec2 {
        (Vec2::new(x as f32, z as f32) - self.centre.as_vec2()) * self.cell_size
    }

    /// Fills the canvas and `margin` more cells on every side.
    pub fn noise(&self, recipe: &NoiseSettings, purpose: &str, margin: usize) -> Result<Raster, Cancelled> {
        let window = self.window.grown(margin);
        let mut raster = Raster::filled(window.size, 0.0);
        let noise = FractalNoise::new(recipe, self.cell_size, Stream::new(self.seed, purpose));
        noise.fill(window, &mut raster.values, self.workers.threads, &Progress::default())?;
        self.workers.progress.check().map(|()| raster)
    }

    /// Makes two noises within ±1, by which a layer can shift its positions.
    pub fn drift(&self, frequency: f32, octaves: i64) -> Result<[Raster; 2], Cancelled> {
        let recipe = NoiseSettings::unit(frequency, octaves);
        Ok([self.noise(&recipe, "drift along x", 0)?, self.noise(&recipe, "drift along z", 0)?])
    }

    /// Stretches a picture over the home square, corner on corner. The result is kept from 0 to 1.
    pub fn picture(&self, picture: &Raster) -> Result<Raster, Cancelled> {
        let step = (picture.size() - 1).as_dvec2() / self.home_cells;
        Ok(picture
            .resampled(self.size(), (self.home_cells / 2.0 - self.centre) * step, step, self.workers)?
            .map(|value| value.clamp(0.0, 1.0)))
    }
}
