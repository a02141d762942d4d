//! What each kind of layer implements, and what an evaluator offers it.

use glam::Vec2;
use karst_base::{Cancelled, SettingError};

use super::function::HeightFunction;
use crate::Raster;
use crate::canvas::Canvas;
use crate::channels::Channels;
use crate::erosion::ErosionLayer;
use crate::fields::Fields;

/// No layer takes a height further from zero than this many metres.
pub const MAX_HEIGHT: f32 = 1e6;

/// The settings of one kind of layer. Positions are in metres from the middle of the home square.
pub trait LayerSettings: Fields {
    /// Makes the run-time form. All that needs the land as a whole must be read here, since the operation may see only
    /// one tile at a time.
    fn prepare(&self, below: &dyn LandBelow) -> Result<Box<dyn Operation>, Cancelled>;

    /// Tells which heights below the layer its result at one cell depends on.
    fn dependence(&self) -> Dependence;

    /// Counts the rings of cells that it reads around a cell, besides what [`Self::dependence`] says.
    fn rings(&self) -> usize {
        0
    }

    /// The code from outside this crate that it calls, which may fail.
    fn function(&self) -> Option<&HeightFunction> {
        None
    }

    /// Whether `BLEND_AUTO` adds the result to the land. Otherwise the result replaces the land.
    fn adds(&self) -> bool {
        false
    }

    /// Returns the rectangle outside which the result is the land below, if there is one.
    fn reach(&self) -> Option<Reach> {
        None
    }

    /// Checks what the ranges of single fields cannot.
    fn check(&self, _cell_size: f32) -> Result<(), SettingError> {
        Ok(())
    }

    /// Names what the designer has still to fill in. Until then the layer does nothing.
    fn missing_input(&self) -> Option<&'static str> {
        None
    }

    fn effort(&self) -> Effort {
        Effort::Quick
    }
}

/// The run-time form of a layer.
pub trait Operation: Send + Sync {
    /// Returns the layer's heights on a canvas, and any other channels that it makes. A cell's value must not depend on
    /// which canvas holds the cell, or endless land would have seams.
    fn make(&self, canvas: &Canvas, below: &Raster) -> Result<Channels, Cancelled>;

    /// Erosion cannot work on a lone tile, so endless land runs a kernel of its own for it.
    fn as_erosion(&self) -> Option<&ErosionLayer> {
        None
    }

    fn cache_bytes(&self) -> usize {
        0
    }
}

/// The land as the earlier layers have left it.
pub trait LandBelow {
    /// A canvas over the whole home square, with the layer's seed.
    fn home(&self) -> Canvas<'_>;

    fn terrain_seed(&self) -> u64;

    fn height_range(&self) -> Result<(f32, f32), Cancelled>;

    /// The height of the nearest vertex.
    fn height_at(&self, position: Vec2) -> f32;

    fn mean_height(&self, area: &LevelArea) -> f32;
}

/// This decides how far a change below a layer spreads through it.
pub enum Dependence {
    /// The result at a cell depends at most on the height of that cell.
    SameCell,
    /// Between these corners, the result also depends on any other height between them.
    Rectangle([Vec2; 2]),
    Everywhere,
}

pub struct Reach {
    /// The first and the last corner.
    pub bounds: [Vec2; 2],
    /// Whether the last bit of a height outside the bounds may still change.
    pub rounds_elsewhere: bool,
}

/// How long a layer takes, for the progress bar. One unit is the time of one row of noise.
#[derive(Clone, Copy)]
pub enum Effort {
    Quick,
    /// The layer takes this many units for each row, and counts them itself as it goes.
    Slow(u64),
}

impl Effort {
    pub fn per_row(self) -> u64 {
        match self {
            Self::Quick => 4,
            Self::Slow(units) => units,
        }
    }

    pub fn uncounted_per_row(self) -> u64 {
        match self {
            Self::Quick => self.per_row(),
            Self::Slow(_) => 0,
        }
    }
}

/// A rectangle on the ground, which may be turned.
pub struct LevelArea {
    pub middle: Vec2,
    /// The direction of its first side.
    pub along: Vec2,
    pub size: Vec2,
}

impl LevelArea {
    /// This is zero inside the area.
    pub fn distance_to(&self, position: Vec2) -> f32 {
        let away = position - self.middle;
        (Vec2::new(away.dot(self.along), away.perp_dot(self.along)).abs() - self.size / 2.0)
            .max(Vec2::ZERO)
            .length()
    }
}
