//! One shape on the land.

use std::sync::Arc;

use glam::{DAffine2, DVec2, Vec2};
use karst_base::{SettingError, check_range};

use super::shapes::{StampShape, VARIANTS};
use crate::Raster;
use crate::change::CellRect;
use crate::elevation::Elevation;
use crate::fields::{Fields, Source, choices, settings};
use crate::layers::MAX_HEIGHT;
use crate::math::{lerp, smoothstep};
use crate::raster::cubic;

choices!(StampBlend: Auto, Add, Subtract, Max, Min, Replace);

settings! {
    /// These are named as the node's properties are.
    StampSettings {
        shape: StampShape = StampShape::Mountain;
        variant: i64 = 0, 0..=VARIANTS as i64 - 1;
        map: Source<Elevation> = Source::default();
        size: [f32; 2] = [120.0; 2], 0.001..=1e6;
        height: f32 = 30.0, -MAX_HEIGHT..=MAX_HEIGHT;
        blend_mode: StampBlend = StampBlend::Auto;
        strength: f32 = 1.0, 0.0..=1.0;
        falloff: f32 = 0.25, 0.0..=1.0;
        before_erosion: bool = false;
    }
    resolved { node: i64 }
}

/// Where a stamp's node is on its terrain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StampPose {
    /// From the node's own metres to world cells.
    pub to_cells: DAffine2,
    /// The node's height, and the scale of heights.
    pub level: f32,
    pub height_scale: f32,
}

#[derive(Debug)]
pub struct Stamp {
    pub settings: StampSettings,
    pose: StampPose,
    /// From world cells to a square that goes from -1 to 1.
    to_square: DAffine2,
    pub(super) bounds: CellRect,
    picture: Option<Arc<Raster>>,
    /// The samples of a map are stretched from this range to that from 0 to 1.
    map_range: (f32, f32),
}

impl PartialEq for Stamp {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings && self.pose == other.pose
    }
}

impl Stamp {
    /// `earlier` spares it reading a map again.
    pub fn new(
        settings: StampSettings,
        pose: StampPose,
        earlier: Option<&Self>,
    ) -> Result<Self, SettingError> {
        settings.check_ranges()?;
        if settings.shape == StampShape::Map && settings.map.data.is_none() {
            return Err(SettingError("it needs an elevation file as its map".into()));
        }
        let from_square = pose.to_cells * DAffine2::from_scale(Vec2::from(settings.size).as_dvec2() / 2.0);
        let to_square = from_square.inverse();
        if !to_square.is_finite() || !from_square.is_finite() {
            return Err(SettingError(
                "its transform is not finite, or leaves it no area on the ground".into(),
            ));
        }
        check_range(
            "its height with its scale",
            settings.height * pose.height_scale,
            -MAX_HEIGHT..=MAX_HEIGHT,
        )?;
        check_range("its position's height", pose.level, -MAX_HEIGHT..=MAX_HEIGHT)?;
        let half = from_square.matrix2.x_axis.abs() + from_square.matrix2.y_axis.abs();
        let map_range = match earlier.filter(|earlier| earlier.settings.map == settings.map) {
            Some(earlier) => earlier.map_range,
            None => settings.map.data.as_ref().map_or((0.0, 1.0), |map| map.samples.range()),
        };
        Ok(Self {
            bounds: [from_square.translation - half, from_square.translation + half],
            picture: settings.shape.picture(settings.variant as usize),
            settings,
            pose,
            to_square,
            map_range,
        })
    }

    /// It takes the ground no further from zero, or from where that was, than this.
    pub(super) fn reach(&self) -> f32 {
        1.2 * (self.settings.height * self.pose.height_scale).abs() + self.pose.level.abs()
    }

    fn weight(&self, place: Vec2) -> f32 {
        let fade = |distance: f32| smoothstep(0.0, self.settings.falloff, 1.0 - distance);
        match self.settings.shape {
            StampShape::SquarePad | StampShape::Map => fade(place.x.abs()) * fade(place.y.abs()),
            _ => fade(place.length()),
        }
    }

    /// Whether a world cell is on the level part of a pad, or on the first half of its banks.
    pub(super) fn is_pad_at(&self, cell: DVec2) -> bool {
        self.settings.shape.is_pad() && self.weight(self.to_square.transform_point2(cell).as_vec2()) >= 0.5
    }

    /// Returns the shape's height as a share of the stamp's.
    fn shape_at(&self, place: Vec2) -> f32 {
        match (&self.picture, &self.settings.map.data) {
            (Some(picture), _) => bicubic(picture, place),
            (None, Some(map)) if self.settings.shape == StampShape::Map => {
                let (low, high) = self.map_range;
                let place = if map.is_south_first { place.with_y(-place.y) } else { place };
                (bicubic(&map.samples, place) - low) / (high - low).max(1e-12)
            }
            _ => 1.0,
        }
    }

    /// Returns what it makes of the ground at a world cell.
    pub(super) fn apply(&self, cell: DVec2, ground: f32) -> f32 {
        let StampSettings { shape, blend_mode, strength, height, .. } = self.settings;
        let place = self.to_square.transform_point2(cell).as_vec2();
        let weight = self.weight(place) * strength;
        if weight == 0.0 {
            return ground;
        }
        let share = self.shape_at(place);
        let height = height * self.pose.height_scale;
        let surface = self.pose.level + if shape.is_pad() { 0.0 } else { share * height };
        let result = match blend_mode {
            StampBlend::Auto if shape.is_pad() => surface,
            // The top of a mesa is level, whatever it stands on.
            StampBlend::Auto if shape == StampShape::Mesa => lerp(ground, self.pose.level + height, share),
            StampBlend::Auto | StampBlend::Add => ground + share * height,
            StampBlend::Subtract => ground - share * height,
            StampBlend::Max => ground.max(surface),
            StampBlend::Min => ground.min(surface),
            StampBlend::Replace => surface,
        };
        if weight == 1.0 { result } else { lerp(ground, result, weight) }.clamp(-MAX_HEIGHT, MAX_HEIGHT)
    }
}

/// `place` goes from -1 to 1 over the picture.
fn bicubic(picture: &Raster, place: Vec2) -> f32 {
    let last = picture.size() - 1;
    let spot = (place.clamp(Vec2::NEG_ONE, Vec2::ONE) + 1.0) / 2.0 * last.as_vec2();
    let [columns, rows] = [0, 1].map(|axis| {
        let whole = spot[axis] as usize;
        [0, 1, 2, 3].map(|tap| {
            let distance = spot[axis] - whole as f32 + 1.0 - tap as f32;
            ((whole + tap).saturating_sub(1).min(last[axis]), cubic(distance))
        })
    });
    let along = |z| columns.iter().map(|&(x, weight)| picture.at(x, z) * weight).sum::<f32>();
    rows.iter().map(|&(z, weight)| along(z) * weight).sum()
}
