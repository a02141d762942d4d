//! Heights that come from code outside this crate, such as a script or the engine's noise.

use std::cell::Cell;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::{DVec2, I64Vec2, USizeVec2};
use karst_base::Cancelled;

use super::interface::MAX_HEIGHT;
use crate::Raster;
use crate::canvas::Canvas;
use crate::noise::Window;

/// A function gets at most this many cells a side besides its margin, so that cancelling waits for little.
const TILE: usize = 160;

#[derive(Clone, Copy, PartialEq)]
enum ThreadState {
    Idle,
    InFunction,
    /// The function that is running has asked for land.
    Refused,
}

thread_local!(static STATE: Cell<ThreadState> = const { Cell::new(ThreadState::Idle) });

/// What a function is asked for.
pub struct FunctionTile {
    pub size: USizeVec2,
    /// The world cell of the first height, in cells of `cell_size`.
    pub first: I64Vec2,
    pub cell_size: f32,
    /// This combines the terrain's seed with the layer's.
    pub seed: u64,
    /// The land below, row by row. It is empty for noise.
    pub heights: Vec<f32>,
}

impl FunctionTile {
    /// A cell's position in the world, in metres.
    pub fn position(&self, x: usize, z: usize) -> DVec2 {
        (self.first + I64Vec2::new(x as i64, z as i64)).as_dvec2() * f64::from(self.cell_size)
    }
}

type Compute = dyn Fn(FunctionTile) -> Result<Vec<f32>, String> + Send + Sync;

/// It is called on whichever thread needs a tile, and must never wait for another thread's tile.
pub struct HeightFunction {
    name: String,
    compute: Box<Compute>,
    failure: OnceLock<String>,
    is_failure_taken: AtomicBool,
}

impl fmt::Debug for HeightFunction {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl HeightFunction {
    /// An error's text continues a sentence that begins with `name`.
    pub fn new(
        name: String,
        compute: impl Fn(FunctionTile) -> Result<Vec<f32>, String> + Send + Sync + 'static,
    ) -> Self {
        Self { name, compute: Box::new(compute), failure: OnceLock::new(), is_failure_taken: false.into() }
    }

    /// Says why it first failed, if it has.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// Like [`Self::failure`], but it answers only once.
    pub fn take_failure(&self) -> Option<&str> {
        self.failure().filter(|_| !self.is_failure_taken.swap(true, Relaxed))
    }

    /// Fails within a function, and makes that function's tile fail. Its thread may hold the lock of the very tile
    /// that it would wait for.
    pub fn refuse_reentry() -> Result<(), Cancelled> {
        if STATE.get() == ThreadState::Idle {
            return Ok(());
        }
        STATE.set(ThreadState::Refused);
        Err(Cancelled)
    }

    fn checked(&self, tile: FunctionTile) -> Result<Vec<f32>, String> {
        struct Running;
        impl Drop for Running {
            fn drop(&mut self) {
                STATE.set(ThreadState::Idle);
            }
        }

        let count = tile.size.element_product();
        let _running = Running;
        STATE.set(ThreadState::InFunction);
        let values = (self.compute)(tile);
        if STATE.get() == ThreadState::Refused {
            return Err("asked a terrain for land while it was making land".into());
        }
        let values = values?;
        if values.len() != count {
            let hint = if values.is_empty() { ", perhaps after an error" } else { "" };
            return Err(format!("returned {} heights instead of {count}{hint}", values.len()));
        }
        match values.iter().find(|value| !value.is_finite()) {
            Some(value) => Err(format!("returned the height {value}")),
            None => Ok(values),
        }
    }

    /// Fills a window tile by tile. Each tile gets `margin` more cells of `below` on every side, as far as the window
    /// goes. A tile that fails is NaN. `after_tile` is told how many cells each has filled.
    pub(super) fn fill(
        &self,
        canvas: &Canvas,
        window: Window,
        below: Option<&Raster>,
        margin: usize,
        after_tile: impl Fn(usize) -> Result<(), Cancelled> + Sync,
    ) -> Result<Raster, Cancelled> {
        let width = window.size.x;
        let mut raster = Raster::filled(window.size, f32::NAN);
        let bands = raster.values.chunks_mut(width * TILE).enumerate();
        karst_base::for_each_parallel(canvas.workers.threads, bands, |(band, rows)| {
            for column in (0..width).step_by(TILE) {
                let start = USizeVec2::new(column, band * TILE);
                let end = (start + TILE).min(window.size);
                let low = start.saturating_sub(USizeVec2::splat(margin));
                let high = (end + margin).min(window.size);
                let heights =
                    below.into_iter().flat_map(|below| (low.y..high.y).map(|z| &below.row(z)[low.x..high.x]));
                let tile = FunctionTile {
                    size: high - low,
                    first: window.first + low.as_i64vec2(),
                    cell_size: canvas.cell_size,
                    seed: canvas.seed,
                    heights: heights.collect::<Vec<_>>().concat(),
                };
                let DVec2 { x, y: z } = tile.position(0, 0);
                match self.checked(tile) {
                    Ok(values) => {
                        let made = values.chunks(high.x - low.x).skip(start.y - low.y);
                        for (row, made) in rows.chunks_mut(width).zip(made) {
                            for (cell, value) in row[start.x..end.x].iter_mut().zip(&made[start.x - low.x..])
                            {
                                *cell = value.clamp(-MAX_HEIGHT, MAX_HEIGHT);
                            }
                        }
                    }
                    Err(cause) => {
                        self.failure
                            .get_or_init(|| format!("{} {cause}, for the tile at ({x}, {z})", self.name));
                    }
                }
                after_tile((end - start).element_product())?;
            }
            Ok(())
        })?;
        Ok(raster)
    }
}
