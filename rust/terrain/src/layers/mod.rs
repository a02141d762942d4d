//! Layers: what each makes of the heights so far, and how that is blended in.

mod curve;
mod elevation;
mod erosion;
mod flatten;
mod interface;
mod island;
mod learned;
mod mixing;
mod noise;
mod peaks;
mod prepared;
mod stamps;
mod terrace;

use karst_base::SettingError;
use serde::{Deserialize, Serialize};

pub use self::elevation::{ElevationLayer, ElevationScale};
pub use self::flatten::{FlattenLayer, Footprint, MAX_ROAD_POINTS};
use self::interface::LayerSettings;
pub(crate) use self::interface::{Dependence, Effort, LandBelow, LevelArea, MAX_HEIGHT, Reach};
pub use self::learned::{Landform, LearnedLayer};
pub(crate) use self::mixing::within;
pub use self::mixing::{Blend, MaskKind, Mixing};
pub(crate) use self::prepared::PreparedLayer;
pub(crate) use self::stamps::StampLayer;
use crate::fields::{Field, Fields};

pub(crate) const MAX_LAYERS: usize = 64;

macro_rules! kinds {
    ($($kind:ident($settings:ty),)*) => {
        #[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
        #[serde(rename = "kind")]
        pub enum LayerKind {
            $($kind($settings),)*
            #[serde(skip)]
            Stamps(StampLayer),
        }

        impl LayerKind {
            /// Lists every kind with its defaults.
            pub fn all() -> Vec<Self> {
                vec![$(Self::$kind(Default::default())),*]
            }

            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$kind(_) => stringify!($kind),)*
                    Self::Stamps(_) => "Stamps",
                }
            }

            pub fn fields_mut(&mut self) -> &mut dyn Fields {
                match self {
                    $(Self::$kind(settings) => settings,)*
                    Self::Stamps(settings) => settings,
                }
            }

            fn settings(&self) -> &dyn LayerSettings {
                match self {
                    $(Self::$kind(settings) => settings,)*
                    Self::Stamps(settings) => settings,
                }
            }
        }
    };
}

// A kind's name is its name in a preset. Its class is `Karst<name>Layer`.
kinds! {
    Noise(noise::NoiseLayer),
    Peaks(peaks::PeaksLayer),
    Curve(curve::CurveLayer),
    Terrace(terrace::TerraceLayer),
    Island(island::IslandLayer),
    Flatten(FlattenLayer),
    Elevation(ElevationLayer),
    Erosion(crate::erosion::ErosionLayer),
    Learned(LearnedLayer),
}

impl LayerKind {
    /// The file name of the script that stands for this kind in the addon's `layers` folder.
    pub fn script_name(&self) -> String {
        format!("karst_{}_layer.gd", self.name().to_lowercase())
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    pub kind: LayerKind,
    #[serde(default, skip_serializing_if = "Mixing::is_default")]
    pub mixing: Mixing,
}

impl From<LayerKind> for Layer {
    fn from(kind: LayerKind) -> Self {
        Self { kind, mixing: Mixing::default() }
    }
}

impl Layer {
    pub fn check(&self, cell_size: f32) -> Result<(), SettingError> {
        self.kind.settings().check_ranges()?;
        self.mixing.check_ranges()?;
        self.kind.settings().check(cell_size)
    }

    /// Names what the designer has still to fill in. Until then that part of the layer does nothing.
    pub fn missing_input(&self) -> Option<&'static str> {
        let lacks_mask = self.mixing.mask == MaskKind::Image && self.mixing.mask_image.data.is_none();
        self.kind
            .settings()
            .missing_input()
            .or(lacks_mask.then_some("a mask_image"))
            .filter(|_| self.mixing.enabled)
    }

    /// Lists the name of each map, picture or model that is set, with its path if it is in a file.
    pub fn sources(&mut self) -> Vec<(&'static str, Option<String>)> {
        let source = |(name, field)| match field {
            Field::Picture(source) if source.is_set() => Some((name, source.path.clone())),
            Field::Elevation(source) if source.is_set() => Some((name, source.path.clone())),
            Field::Model(source) if source.is_set() => Some((name, source.path.clone())),
            _ => None,
        };
        self.mixing.fields().into_iter().chain(self.kind.fields_mut().fields()).filter_map(source).collect()
    }

    pub fn flatten_mut(&mut self) -> Option<&mut FlattenLayer> {
        if let LayerKind::Flatten(flatten) = &mut self.kind { Some(flatten) } else { None }
    }

    pub(crate) fn is_in_use(&self) -> bool {
        self.mixing.enabled && self.mixing.strength != 0.0
    }

    pub(crate) fn is_erosion(&self) -> bool {
        matches!(self.kind, LayerKind::Erosion(_))
    }

    pub(crate) fn effort(&self) -> Effort {
        self.kind.settings().effort()
    }

    pub(crate) fn dependence(&self) -> Dependence {
        self.kind.settings().dependence()
    }

    /// Adding the land to itself or multiplying it by itself changes it everywhere, whatever the kind's reach.
    pub(crate) fn reach(&self) -> Option<Reach> {
        let settings = self.kind.settings();
        settings.reach().filter(|_| self.mixing.blend_mode.keeps_equal_heights(settings.adds()))
    }
}

/// Counts the layers at the start of two lists that are the same in both.
pub(crate) fn unchanged_layers(before: &[Layer], after: &[Layer]) -> usize {
    before.iter().zip(after).take_while(|(old, new)| old == new).count()
}

/// Counts the layers that have a slope mask, each of which reads one more ring of cells.
pub(crate) fn slope_masks(layers: &[Layer]) -> usize {
    layers.iter().filter(|layer| layer.mixing.mask == MaskKind::Slope).count()
}
