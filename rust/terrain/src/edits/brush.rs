//! The shape of a brush, and the tools that it can have.

use std::sync::Arc;

use glam::{DVec2, Vec2};
use karst_base::{SettingError, check_above_zero, check_range};

use super::PaintKind;
use crate::Raster;
use crate::change::CellRect;
use crate::layers::MAX_HEIGHT;
use crate::math::smoothstep;

/// A radius is at most this many cells, and a ramp twice as long.
pub const MAX_BRUSH_CELLS: f32 = 1024.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BrushTool {
    /// Its strength is in metres. That of the others is a share, from 0 to 1.
    Raise,
    Smooth,
    /// Brings the ground to this height.
    Flatten(f32),
    /// Brings the ground to a line, from the cell `start` to the brush's own. `heights` are those of its ends.
    Ramp {
        start: DVec2,
        heights: [f32; 2],
    },
    Erode,
    CutHole,
    FillHole,
    /// Takes back height changes, holes and paint.
    Erase,
    /// Paints the surface or the biome with this index. Without one, it takes that kind of paint off.
    Paint(PaintKind, Option<u8>),
}

/// Its lengths are in the terrain's metres.
#[derive(Clone, Debug)]
pub struct Brush {
    pub tool: BrushTool,
    /// The land's cell under its middle.
    pub cell: DVec2,
    pub radius: f32,
    pub strength: f32,
    /// The share of the radius over which it fades out.
    pub falloff: f32,
    /// Values from 0 to 1 on the square around it, whose first row runs along the unit vector.
    pub image: Option<(Arc<Raster>, Vec2)>,
}

impl Brush {
    pub(super) fn check(&self, cell_size: f32) -> Result<(), SettingError> {
        let check_cell = |cell: DVec2| {
            cell.is_finite().then_some(()).ok_or_else(|| SettingError("the position is not finite".into()))
        };
        let check_height = |height| check_range("the height", height, -MAX_HEIGHT..=MAX_HEIGHT).map(drop);
        check_cell(self.cell)?;
        check_above_zero("radius", self.radius, MAX_BRUSH_CELLS * cell_size)?;
        check_range("falloff", self.falloff, 0.0..=1.0)?;
        match self.tool {
            BrushTool::Raise => return check_height(self.strength),
            BrushTool::Flatten(height) => check_height(height)?,
            BrushTool::Ramp { start, heights } => {
                check_cell(start)?;
                heights.into_iter().try_for_each(check_height)?;
                let length = start.distance(self.cell) as f32 * cell_size;
                check_range("the ramp's length", length, 0.0..=2.0 * MAX_BRUSH_CELLS * cell_size)?;
            }
            _ => {}
        }
        check_range("strength", self.strength, 0.0..=1.0).map(drop)
    }

    pub(super) fn bounds(&self, cell_size: f32) -> CellRect {
        let start = if let BrushTool::Ramp { start, .. } = self.tool { start } else { self.cell };
        let corner = self.image.as_ref().map_or(1.0, |(_, along)| along.abs().element_sum());
        let reach = f64::from(self.radius * corner / cell_size);
        [self.cell.min(start) - reach, self.cell.max(start) + reach]
    }

    /// Returns how far along a ramp the point is that is nearest to a cell, from 0 to 1.
    pub(super) fn share_along(&self, cell: DVec2) -> f64 {
        let BrushTool::Ramp { start, .. } = self.tool else { return 1.0 };
        let line = self.cell - start;
        ((cell - start).dot(line) / line.length_squared().max(1e-12)).clamp(0.0, 1.0)
    }

    /// Returns how strongly it works at a cell, from 0 to 1.
    pub(super) fn weight(&self, cell: DVec2, cell_size: f32) -> f32 {
        let middle = match self.tool {
            BrushTool::Ramp { start, .. } => start.lerp(self.cell, self.share_along(cell)),
            _ => self.cell,
        };
        let offset = (cell - middle).as_vec2() * (cell_size / self.radius);
        let fade = |distance: f32| smoothstep(0.0, self.falloff, 1.0 - distance);
        let Some((image, along)) = &self.image else { return fade(offset.length()) };
        let turned = Vec2::new(offset.dot(*along), along.perp_dot(offset));
        let pixel = (turned + 1.0) / 2.0 * (image.size() - 1).as_vec2();
        fade(turned.x.abs()) * fade(turned.y.abs()) * image.bilinear(pixel)
    }
}
