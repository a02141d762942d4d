//! Layers: what each makes of the heights so far, and how that is blended in.

mod canvas;
mod elevation;
mod flatten;
mod learned;
mod mask;
mod noise;
mod peaks;
mod shaping;
mod stages;

use std::sync::Arc;

pub(crate) use canvas::{Base, Canvas};
pub use elevation::{ElevationLayer, ElevationScale};
pub use flatten::{FlattenLayer, Footprint, MAX_ROAD_POINTS};
use karst_base::{Cancelled, SettingError, check_range};
pub use learned::{Landform, LearnedLayer};
pub(crate) use mask::within;
pub use mask::{Blend, MaskKind, Mixing};
pub use noise::NoiseLayer;
pub use peaks::PeaksLayer;
use serde::{Deserialize, Serialize};
pub use shaping::{CurveLayer, IslandLayer, TerraceLayer};
pub use stages::{Stage, Stages};

use crate::Raster;
pub use crate::erosion::ErosionLayer;
use crate::fields::{Field, Fields};
use crate::learned::Cascade;
use crate::math::lerp;

pub(crate) const MAX_LAYERS: usize = 64;
/// No layer takes a height further from zero, in metres.
pub(crate) const MAX_HEIGHT: f32 = 1e6;

const QUICK_EFFORT: u64 = 4;

macro_rules! kinds {
    ($($kind:ident($settings:ident)),*) => {
        #[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
        #[serde(rename = "kind")]
        pub enum LayerKind {
            $($kind($settings)),*
        }

        impl LayerKind {
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$kind(_) => stringify!($kind)),*
                }
            }

            /// With its defaults.
            pub fn named(name: &str) -> Option<Self> {
                [$(Self::$kind($settings::default())),*].into_iter().find(|kind| kind.name() == name)
            }

            pub fn settings(&mut self) -> &mut dyn Fields {
                match self {
                    $(Self::$kind(settings) => settings),*
                }
            }

            fn check_ranges(&self) -> Result<(), SettingError> {
                match self {
                    $(Self::$kind(settings) => settings.check_ranges()),*
                }
            }
        }
    };
}

kinds!(
    Noise(NoiseLayer),
    Peaks(PeaksLayer),
    Curve(CurveLayer),
    Terrace(TerraceLayer),
    Island(IslandLayer),
    Flatten(FlattenLayer),
    Elevation(ElevationLayer),
    Erosion(ErosionLayer),
    Learned(LearnedLayer)
);

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    pub kind: LayerKind,
    #[serde(default, skip_serializing_if = "Mixing::is_default")]
    pub mixing: Mixing,
    /// Where a flattening layer's node is. The engine fills it in.
    #[serde(skip)]
    pub footprint: Footprint,
    #[serde(skip)]
    pub(crate) survey: Option<Arc<elevation::Survey>>,
    #[serde(skip)]
    pub(crate) cascade: Option<Arc<Cascade>>,
}

impl From<LayerKind> for Layer {
    fn from(kind: LayerKind) -> Self {
        Self { kind, mixing: Mixing::default(), footprint: Footprint::default(), survey: None, cascade: None }
    }
}

impl Layer {
    /// A flatten layer without a node lies in the middle of the world, as an island does. On endless land that is
    /// `offset` metres from the terrain's node, and stays there when the origin shifts.
    pub(crate) fn on_endless_land(mut self, offset: glam::Vec2) -> Self {
        let has_no_node = matches!(&self.kind, LayerKind::Flatten(flatten) if flatten.node.is_empty());
        if has_no_node && self.footprint == Footprint::default() {
            self.footprint = self.footprint.shifted(-offset);
        }
        self
    }

    pub fn check(&self, cell_size: f32) -> Result<(), SettingError> {
        self.kind.check_ranges()?;
        self.mixing.check_ranges()?;
        self.footprint.check()?;
        match &self.kind {
            LayerKind::Noise(noise) => {
                check_range("warp", noise.warp, 0.0..=noise::MAX_WARP_CELLS * cell_size).map(drop)
            }
            LayerKind::Curve(curve) => curve.check_points(),
            LayerKind::Elevation(elevation) => elevation.check_region(),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_in_use(&self) -> bool {
        self.mixing.enabled && self.mixing.strength != 0.0
    }

    pub(crate) fn erosion(&self) -> Option<&ErosionLayer> {
        if let LayerKind::Erosion(erosion) = &self.kind { Some(erosion) } else { None }
    }

    /// What a designer has still to fill in. Until then that part does nothing.
    pub fn lack(&self) -> Option<&'static str> {
        match &self.kind {
            _ if !self.mixing.enabled => None,
            LayerKind::Elevation(elevation) if elevation.map.data.is_none() => {
                Some("an elevation file as its map")
            }
            _ if self.mixing.mask == MaskKind::Image && self.mixing.mask_image.data.is_none() => {
                Some("a mask_image")
            }
            _ => None,
        }
    }

    /// The name of each map or picture that it has, and its path if it is in a file.
    pub fn sources(&mut self) -> Vec<(&'static str, Option<String>)> {
        let source = |(name, field)| match field {
            Field::Picture(source) if source.is_set() => Some((name, source.path.clone())),
            Field::Elevation(source) if source.is_set() => Some((name, source.path.clone())),
            Field::Model(source) if source.is_set() => Some((name, source.path.clone())),
            _ => None,
        };
        self.mixing.fields().into_iter().chain(self.kind.settings().fields()).filter_map(source).collect()
    }

    /// In the time that a row of noise takes, for each row. Slow layers count their own progress.
    fn effort(&self) -> u64 {
        match self.kind {
            LayerKind::Erosion(_) => crate::erosion::EFFORT,
            LayerKind::Learned(_) => learned::EFFORT,
            _ => QUICK_EFFORT,
        }
    }

    pub(crate) fn apply(&self, canvas: &Canvas, before: &Stage) -> Result<Stage, Cancelled> {
        let (heights, mut maps) = (&before.heights, None);
        let made = match &self.kind {
            LayerKind::Noise(layer) => layer.make(canvas)?,
            LayerKind::Peaks(layer) => layer.make(canvas)?,
            LayerKind::Curve(layer) => layer.make(canvas, heights)?,
            LayerKind::Terrace(layer) => layer.make(canvas, heights)?,
            LayerKind::Island(layer) => layer.make(canvas, heights)?,
            LayerKind::Flatten(layer) => layer.make(canvas, heights, &self.footprint)?,
            LayerKind::Elevation(layer) => match layer.make(canvas, self.survey.as_ref())? {
                Some((made, _)) => made,
                None => return Ok(before.clone()),
            },
            LayerKind::Learned(layer) => layer.make(canvas, self.cascade.as_ref())?,
            LayerKind::Erosion(layer) => {
                let (eroded, left) = layer.make(canvas, heights)?;
                maps = Some(left);
                eroded
            }
        };
        let (made, mask) = self.mixed(canvas, heights, made)?;
        let maps = maps.map(|maps| Arc::new(maps.masked(mask.as_ref(), self.mixing.strength).without_rim()));
        Ok(Stage { heights: made, maps: maps.or_else(|| before.maps.clone()) })
    }

    /// What it has made, blended into the heights, and its mask.
    pub(crate) fn mixed(
        &self,
        canvas: &Canvas,
        heights: &Raster,
        mut made: Raster,
    ) -> Result<(Raster, Option<Raster>), Cancelled> {
        let (mask, strength) = (self.mixing.mask(canvas, heights)?, self.mixing.strength);
        let adds = matches!(self.kind, LayerKind::Noise(_) | LayerKind::Peaks(_));
        canvas.workers.rows(&mut made.values, heights.size().x, |z, row| {
            for (x, (made, &height)) in row.iter_mut().zip(heights.row(z)).enumerate() {
                let share = mask.as_ref().map_or(strength, |mask| strength * mask.at(x, z));
                let blended = self.mixing.blend_mode.combine(height, *made, adds);
                *made = if share == 1.0 { blended } else { lerp(height, blended, share) }
                    .clamp(-MAX_HEIGHT, MAX_HEIGHT);
            }
        })?;
        Ok((made, mask))
    }
}
