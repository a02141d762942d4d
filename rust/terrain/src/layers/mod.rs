//! Layers: what each makes of the heights so far, and how that is blended in.

mod curve;
mod elevation;
mod erosion;
mod flatten;
mod function;
mod interface;
mod island;
mod learned;
mod mixing;
mod noise;
mod peaks;
mod prepared;
mod script;
mod stamps;
mod terrace;

use karst_base::{SettingError, check_range};
use serde::{Deserialize, Serialize};

pub use self::elevation::{ElevationLayer, ElevationScale};
pub use self::flatten::{FlattenLayer, Footprint, MAX_ROAD_POINTS};
pub use self::function::{FunctionTile, HeightFunction};
use self::interface::LayerSettings;
pub(crate) use self::interface::{Dependence, Effort, LandBelow, LevelArea, MAX_HEIGHT, Reach};
pub use self::learned::{Landform, LearnedLayer};
pub use self::mixing::{Blend, MaskKind, Mixing};
pub use self::noise::NoiseLayer;
pub(crate) use self::prepared::PreparedLayer;
pub use self::script::{ScriptLayer, ScriptSource, ScriptValue};
pub(crate) use self::stamps::StampLayer;
use crate::fields::{Field, Fields};
use crate::masks::{self, MaskInput};

pub(crate) const MAX_LAYERS: usize = 64;
/// Each tile of endless land is computed with this many more cells on every side, at most.
const MAX_RINGS_READ: usize = 64;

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
    Noise(NoiseLayer),
    Peaks(peaks::PeaksLayer),
    Curve(curve::CurveLayer),
    Terrace(terrace::TerraceLayer),
    Island(island::IslandLayer),
    Flatten(FlattenLayer),
    Elevation(ElevationLayer),
    Erosion(crate::erosion::ErosionLayer),
    Learned(LearnedLayer),
    Script(ScriptLayer),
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
        masks::check(&self.mixing.masks)?;
        masks::refuse(&self.mixing.masks, MaskInput::Surface, "a layer")?;
        masks::refuse(&self.mixing.masks, MaskInput::Water, "a layer")?;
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

    /// Lists the name of each map, picture, model, noise or script that is set, with its path if it is in a file.
    pub fn sources(&mut self) -> Vec<(&'static str, Option<String>)> {
        [sources_in(&mut self.mixing), sources_in(self.kind.fields_mut())].concat()
    }

    /// The script or the engine's noise that it calls.
    pub fn function(&self) -> Option<&HeightFunction> {
        self.kind.settings().function().filter(|_| self.is_in_use())
    }

    /// Whether it gives the layers after it a flow to read.
    pub fn makes_flow(&self) -> bool {
        self.is_in_use() && self.is_erosion()
    }

    pub fn reads_biomes(&self) -> bool {
        self.is_in_use() && masks::any_reads(&self.mixing.masks, MaskInput::Biome)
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

    pub(crate) fn is_slow(&self) -> bool {
        matches!(self.effort(), Effort::Slow(_))
    }

    pub(crate) fn effort(&self) -> Effort {
        self.kind.settings().effort()
    }

    pub(crate) fn dependence(&self) -> Dependence {
        self.kind.settings().dependence()
    }

    pub(crate) fn reach(&self) -> Option<Reach> {
        // Erosion replaces the flow everywhere, whatever its masks.
        if let Some([low, high]) = masks::bounds(&self.mixing.masks).filter(|_| !self.is_erosion()) {
            // The bounds must still hold all of the shape after rounding.
            let slack = |corner: glam::DVec2| corner.abs().min(glam::DVec2::splat(1e30)) * 1e-6;
            let bounds = [low - slack(low), high + slack(high)].map(|corner| corner.as_vec2());
            return Some(Reach { bounds, rounds_elsewhere: false });
        }
        // Adding the land to itself or multiplying it by itself changes it everywhere, whatever the kind's reach.
        let settings = self.kind.settings();
        settings.reach().filter(|_| self.mixing.blend_mode.keeps_equal_heights(settings.adds()))
    }
}

pub(crate) fn sources_in(settings: &mut dyn Fields) -> Vec<(&'static str, Option<String>)> {
    let mut sources = Vec::new();
    for (name, field) in settings.fields() {
        match field {
            Field::Picture(source) if source.is_set() => sources.push((name, source.path.clone())),
            Field::Elevation(source) if source.is_set() => sources.push((name, source.path.clone())),
            Field::Model(source) if source.is_set() => sources.push((name, source.path.clone())),
            Field::Noise(source) if source.is_set() => sources.push((name, source.path.clone())),
            Field::Texture(source) if !source.is_unset() => sources.push((name, source.path.clone())),
            Field::Script(script) if script.function.is_set() => {
                sources.push((name, script.function.path.clone()));
                for value in script.properties.values() {
                    if let ScriptValue::File(path) = value {
                        sources.push((name, Some(path.clone())));
                    }
                }
            }
            Field::Masks(masks) => sources.extend(masks.iter_mut().flat_map(|mask| sources_in(mask))),
            _ => {}
        }
    }
    sources
}

/// Counts the layers at the start of two lists that are the same in both.
pub(crate) fn unchanged_layers(before: &[Layer], after: &[Layer]) -> usize {
    before.iter().zip(after).take_while(|(old, new)| old == new).count()
}

/// Counts the rings of cells around a cell that decide its height after all layers.
pub(crate) fn rings_read(layers: &[Layer]) -> usize {
    layers.iter().map(|layer| layer.mixing.rings().max(layer.kind.settings().rings())).sum()
}

pub(crate) fn check_rings(layers: &[Layer]) -> Result<(), SettingError> {
    let name = "the sum of each layer's curvature_radius or margin, with 1 for a slope mask,";
    check_range(name, rings_read(layers), 0..=MAX_RINGS_READ).map(drop)
}
