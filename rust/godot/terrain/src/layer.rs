//! The `KarstLayer` resource. Its kinds are scripts in the addon, since a class of an extension cannot
//! extend another.

use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyInfo, PropertyUsageFlags};
use karst_base::SettingError;
use karst_scene::convert::shortest;
use karst_scene::objects::unborrowed;
use karst_scene::threads::check_access;
use karst_scene::watched::{Watched, WatchedArray};
use karst_terrain::layers::{Footprint, Layer, LayerKind, Mixing};
use karst_terrain::masks;

use crate::footprint::Anchor;
use crate::functions::check_script;
use crate::mask::KarstMask;
use crate::properties::PropertyReader;

/// A step in making a terrain. Add one of its kinds, such as `KarstErosionLayer`, to a
/// `ProceduralTerrain`'s `layers`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstLayer {
    /// Turn it off to see the land without it.
    #[export]
    #[init(val = Watched::new(Mixing::default().enabled))]
    enabled: Watched<bool>,
    /// How its result meets the heights so far. Auto adds noise and peaks, and replaces otherwise.
    #[export(enum = (Auto, Add, Multiply, Min, Max, Replace))]
    blend_mode: Watched<i64>,
    /// 0 leaves the land as it was, and 1 is the whole effect.
    #[export(range = (0.0, 1.0, 0.01, or_less, or_greater))]
    #[init(val = Watched::new(shortest(Mixing::default().strength)))]
    strength: Watched<f64>,
    /// Varies this layer alone. The terrain's seed varies them all.
    #[export]
    seed: Watched<i64>,
    /// Where it works: only where these, combined in order, and `mask` both allow.
    #[export]
    masks: WatchedArray<Option<Gd<KarstMask>>>,

    /// Where it works. Height and slope are those of the land before this layer.
    #[export_group(name = "Mask", prefix = "mask_")]
    #[export(enum = (None, Height, Slope, Noise, Image))]
    #[var(set)]
    mask: Watched<i64>,
    /// It works between these two heights, in metres.
    #[export]
    #[init(val = Watched::new(Vector2::from_array(Mixing::default().mask_height_range)))]
    mask_height_range: Watched<Vector2>,
    /// It works between these two slopes, in degrees.
    #[export]
    #[init(val = Watched::new(Vector2::from_array(Mixing::default().mask_slope_range)))]
    mask_slope_range: Watched<Vector2>,
    /// The metres or degrees beyond that range over which it fades out.
    #[export(range = (0.0, 50.0, 0.01, or_greater))]
    #[init(val = Watched::new(shortest(Mixing::default().mask_falloff)))]
    mask_falloff: Watched<f64>,
    /// The frequency of the patches, per metre.
    #[export(range = (0.0001, 1.0, 0.0001, exp, or_less, or_greater, suffix = "/m"))]
    #[init(val = Watched::new(shortest(Mixing::default().mask_frequency)))]
    mask_frequency: Watched<f64>,
    /// About the share of the land that the patches cover.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = Watched::new(shortest(Mixing::default().mask_coverage)))]
    mask_coverage: Watched<f64>,
    /// A `Texture2D` or an `Image`, stretched over the terrain. It works where the red channel is bright.
    #[export]
    mask_image: Watched<Option<Gd<Resource>>>,
    /// It works everywhere else instead.
    #[export]
    mask_invert: Watched<bool>,
    base: Base<Resource>,
}

#[godot_api]
impl IResource for KarstLayer {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let name = property.property_name.to_string();
        let masks: &[i64] = match &*name {
            "mask_height_range" => &[Self::MASK_HEIGHT],
            "mask_slope_range" => &[Self::MASK_SLOPE],
            "mask_falloff" => &[Self::MASK_HEIGHT, Self::MASK_SLOPE],
            "mask_frequency" | "mask_coverage" => &[Self::MASK_NOISE],
            "mask_image" => &[Self::MASK_IMAGE],
            "mask_invert" => &[Self::MASK_HEIGHT, Self::MASK_SLOPE, Self::MASK_NOISE, Self::MASK_IMAGE],
            _ => return,
        };
        if name == "mask_image" {
            property.hint_info.hint = PropertyHint::RESOURCE_TYPE;
            property.hint_info.hint_string = "Texture2D,Image".into();
        }
        if !masks.contains(&*self.mask) {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }
}

#[godot_api]
impl KarstLayer {
    /// Adding for noise and peaks, and replacing for the rest.
    #[constant]
    const BLEND_AUTO: i64 = 0;
    /// The sum of both.
    #[constant]
    const BLEND_ADD: i64 = 1;
    /// The product of both.
    #[constant]
    const BLEND_MULTIPLY: i64 = 2;
    /// The lower of both.
    #[constant]
    const BLEND_MIN: i64 = 3;
    /// The higher of both.
    #[constant]
    const BLEND_MAX: i64 = 4;
    /// The layer's own result.
    #[constant]
    const BLEND_REPLACE: i64 = 5;
    /// It works everywhere.
    #[constant]
    const MASK_NONE: i64 = 0;
    /// It works within `mask_height_range`.
    #[constant]
    const MASK_HEIGHT: i64 = 1;
    /// It works within `mask_slope_range`.
    #[constant]
    const MASK_SLOPE: i64 = 2;
    /// It works in patches.
    #[constant]
    const MASK_NOISE: i64 = 3;
    /// It works where `mask_image` is bright.
    #[constant]
    const MASK_IMAGE: i64 = 4;

    #[func]
    fn set_mask(&mut self, mask: i64) {
        if self.mask.replace(mask) != mask {
            unborrowed(self, |mut this| this.notify_property_list_changed());
        }
    }
}

/// Returns a layer's settings, or `None` for one of no kind, and what the designer has still to fill in.
pub fn read(
    resource: &Gd<KarstLayer>,
    reader: &mut PropertyReader,
) -> Result<(Option<Layer>, Option<String>), SettingError> {
    reader.dependencies.resources.push(resource.clone().upcast());
    let mut object = resource.clone().upcast::<Object>();
    if let Some(missing) = check_script(&object, &mut reader.dependencies)? {
        return Ok((None, Some(missing)));
    }
    let name = object.has_method("_get_kind").then(|| object.call("_get_kind", &[]).to_string());
    let kind = LayerKind::all().into_iter().find(|kind| Some(kind.name()) == name.as_deref());
    let Some(mut layer) = kind.map(Layer::from) else {
        return Ok((None, Some("a kind, such as KarstNoiseLayer, in place of a plain KarstLayer".into())));
    };
    reader.read(&object, &mut layer.mixing)?;
    reader.read(&object, layer.kind.fields_mut())?;
    let is_enabled = layer.mixing.enabled;
    let missing_for_masks = masks::missing_input(&layer.mixing.masks).filter(|_| is_enabled);
    let mut missing_input = layer.missing_input().map(String::from).or(missing_for_masks);
    if let Some(flatten) = layer.flatten_mut().filter(|flatten| !flatten.node.is_empty()) {
        check_access(&reader.owner, "its node")?;
        let anchor = Anchor::find(&reader.owner, &flatten.node);
        flatten.footprint = anchor.as_ref().map_or(Footprint::Road(Vec::new()), Anchor::footprint);
        if anchor.is_none() && is_enabled {
            missing_input = Some(format!("a Node3D at {}, from the terrain", flatten.node));
        }
        reader.dependencies.resources.extend(anchor.as_ref().and_then(Anchor::curve).map(Gd::upcast));
        reader.dependencies.anchors.push((flatten.node.clone(), anchor));
    }
    Ok((Some(layer), missing_input))
}
