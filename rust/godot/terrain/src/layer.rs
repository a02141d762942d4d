//! The `KarstLayer` resource. Its kinds are scripts in the addon, since a class of an extension cannot
//! extend another.

use glam::{DAffine3, DVec3, Vec2, Vec3Swizzles};
use godot::classes::{BoxShape3D, CollisionShape3D, Path3D};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyInfo, PropertyUsageFlags};
use karst_base::SettingError;
use karst_terrain::layers::{FlattenLayer, Footprint, Layer, LayerKind, MAX_ROAD_POINTS, Mixing};

use super::fields::Reader;
use karst_scene::convert::{ToGlam, precise};
use karst_scene::objects::unborrowed;
use karst_scene::threads::check_access;

/// A step in making a terrain. Add one of its kinds, such as `KarstErosionLayer`, to a
/// `ProceduralTerrain`'s `layers`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstLayer {
    /// Turn it off to see the land without it.
    #[export]
    #[init(val = true)]
    enabled: bool,
    /// How its result meets the heights so far. Auto adds noise and peaks, and replaces otherwise.
    #[export(enum = (Auto, Add, Multiply, Min, Max, Replace))]
    blend_mode: i64,
    /// 0 leaves the land as it was, and 1 is the whole effect.
    #[export(range = (0.0, 1.0, 0.01, or_less, or_greater))]
    #[init(val = 1.0)]
    strength: f64,
    /// Varies this layer alone. The terrain's seed varies them all.
    #[export]
    seed: i64,

    /// Where it works. Height and slope are those of the land before this layer.
    #[export_group(name = "Mask", prefix = "mask_")]
    #[export(enum = (None, Height, Slope, Noise, Image))]
    #[var(set)]
    mask: i64,
    /// It works between these two heights, in metres.
    #[export]
    #[init(val = Vector2::from_array(Mixing::default().mask_height_range))]
    mask_height_range: Vector2,
    /// It works between these two slopes, in degrees.
    #[export]
    #[init(val = Vector2::from_array(Mixing::default().mask_slope_range))]
    mask_slope_range: Vector2,
    /// The metres or degrees beyond that range over which it fades out.
    #[export(range = (0.0, 50.0, 0.01, or_greater))]
    #[init(val = 5.0)]
    mask_falloff: f64,
    /// Of the patches, per metre.
    #[export(range = (0.0001, 1.0, 0.0001, exp, or_less, or_greater, suffix = "/m"))]
    #[init(val = 0.005)]
    mask_frequency: f64,
    /// About the share of the land that the patches cover.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 0.5)]
    mask_coverage: f64,
    /// A `Texture2D` or an `Image`, stretched over the terrain. It works where the red channel is bright.
    #[export]
    mask_image: Option<Gd<Resource>>,
    /// It works everywhere else instead.
    #[export]
    mask_invert: bool,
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
            (property.hint_info.hint, property.hint_info.hint_string) =
                (PropertyHint::RESOURCE_TYPE, "Texture2D,Image".into());
        }
        if !masks.contains(&self.mask) {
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
        if std::mem::replace(&mut self.mask, mask) != mask {
            unborrowed(self, |mut this| this.notify_property_list_changed());
        }
    }
}

/// A layer's settings, or `None` for one of no kind, and what a designer has still to fill in.
pub fn read(
    resource: &Gd<KarstLayer>,
    reader: &Reader,
) -> Result<(Option<Layer>, Option<String>), SettingError> {
    let mut object = resource.clone().upcast::<Object>();
    let name = object.has_method("_get_kind").then(|| object.call("_get_kind", &[]).to_string());
    let Some(mut layer) = name.and_then(|name| LayerKind::named(&name)).map(Layer::from) else {
        return Ok((None, Some("a kind, such as KarstNoiseLayer, in place of a plain KarstLayer".into())));
    };
    reader.read(&object, &mut layer.mixing)?;
    reader.read(&object, layer.kind.settings())?;
    let mut lack = layer.lack().map(String::from);
    if let LayerKind::Flatten(flatten) = &mut layer.kind {
        if !flatten.node.is_empty() {
            check_access(&reader.terrain, "its node")?;
        }
        layer.footprint = footprint(flatten, &reader.terrain).unwrap_or_else(|| {
            lack = layer.mixing.enabled.then(|| format!("a Node3D at {}, from the terrain", flatten.node));
            Footprint::Road(Vec::new())
        });
    }
    Ok((Some(layer), lack))
}

/// Also right outside the tree, where the engine knows no global transform.
fn placement(node: &Node3D) -> DAffine3 {
    let parent = node
        .get_parent()
        .and_then(|parent| parent.try_cast::<Node3D>().ok())
        .filter(|_| !node.is_set_as_top_level());
    parent.map_or(DAffine3::IDENTITY, |parent| placement(&parent)) * node.get_transform().glam()
}

fn footprint(layer: &FlattenLayer, terrain: &Gd<Node3D>) -> Option<Footprint> {
    if layer.node.is_empty() {
        return Some(Footprint::default());
    }
    let is_reachable = terrain.is_inside_tree() || !layer.node.starts_with('/');
    let node = is_reachable
        .then(|| terrain.get_node_or_null(&NodePath::from(&layer.node)))??
        .try_cast::<Node3D>()
        .ok()?;
    let to_terrain = |node: &Node3D| placement(terrain).inverse() * placement(node);
    if let Ok(path) = node.clone().try_cast::<Path3D>() {
        let (points, to_terrain) =
            (path.get_curve().map(|curve| curve.get_baked_points()).unwrap_or_default(), to_terrain(&node));
        // A point to every metre or so is plenty.
        let kept = points
            .as_slice()
            .iter()
            .step_by((points.len() / (MAX_ROAD_POINTS - 2) + 1).max(4))
            .chain(points.as_slice().last());
        return Some(Footprint::Road(
            kept.map(|&point| to_terrain.transform_point3(precise(point)).as_vec3()).collect(),
        ));
    }
    let boxed = |node: Gd<Node>| {
        let holder = node.try_cast::<CollisionShape3D>().ok()?;
        Some((to_terrain(&holder), precise(holder.get_shape()?.try_cast::<BoxShape3D>().ok()?.get_size())))
    };
    let shape =
        std::iter::once(node.clone().upcast()).chain(node.get_children().iter_shared()).find_map(boxed);
    let (place, size) = shape.map_or((to_terrain(&node), None), |(place, size)| (place, Some(size)));
    let [along, across] = [DVec3::X, DVec3::Z].map(|axis| place.transform_vector3(axis).xz().as_vec2());
    Some(Footprint::Area {
        middle: place.transform_point3(DVec3::NEG_Y * size.map_or(0.0, |size| size.y / 2.0)).as_vec3(),
        along: along.normalize_or(Vec2::X),
        size: size.map(|size| size.xz().as_vec2() * Vec2::new(along.length(), across.length())),
    })
}
