//! The `KarstMask` resource.

use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_scene::objects::unborrowed;
use karst_scene::watched::Watched;
use karst_terrain::masks::Mask;

use crate::properties::{number, pair};

const KIND_NAMES: [&str; 11] = [
    "Height",
    "Slope",
    "Noise",
    "Image",
    "Flow",
    "Curvature",
    "Shape",
    "Sediment",
    "Biome",
    "Surface",
    "Water",
];

/// Says where something applies: by height, slope, noise, a picture, flow, curvature, the shape of a node, sediment, a
/// biome, a surface or water. Add any number to the `masks` of a layer, a surface, a biome, a scatter or grass, and they
/// combine in order.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstMask {
    /// What it reads. A layer's masks read the land before that layer, and all others the finished land.
    #[export(enum = (Height, Slope, Noise, Image, Flow, Curvature, Shape, Sediment, Biome, Surface, Water))]
    #[var(set)]
    kind: Watched<i64>,
    /// Turn it off to see the result without it.
    #[export]
    #[init(val = Watched::new(Mask::default().enabled))]
    enabled: Watched<bool>,
    /// How it meets the masks before it: Multiply is "and", Add is "or", and Subtract is "but not".
    #[export(enum = (Multiply, Add, Subtract))]
    operation: Watched<i64>,
    /// 0 leaves the result of the masks before it as it is, and 1 is the whole effect.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = number(Mask::default().strength))]
    strength: Watched<f64>,
    /// It covers everything else instead.
    #[export]
    invert: Watched<bool>,
    /// The lowest and the highest ground that it covers, above the terrain's node.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    #[init(val = pair(Mask::default().height_range))]
    height_range: Watched<Vector2>,
    /// It fades out over this much beyond `height_range`.
    #[export(range = (0.0, 50.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = number(Mask::default().height_falloff))]
    height_falloff: Watched<f64>,
    /// The flattest and the steepest ground that it covers.
    #[export]
    #[var(hint = RANGE, hint_string = "0,90,0.1,degrees")]
    #[init(val = pair(Mask::default().slope_range))]
    slope_range: Watched<Vector2>,
    /// It fades out over this much beyond `slope_range`.
    #[export(range = (0.0, 90.0, 0.1, degrees))]
    #[init(val = number(Mask::default().slope_falloff))]
    slope_falloff: Watched<f64>,
    /// The frequency of the patches: 0.01 puts them about 100 m apart.
    #[export(range = (0.0001, 1.0, 0.0001, exp, or_less, or_greater, suffix = "/m"))]
    #[init(val = number(Mask::default().noise_frequency))]
    noise_frequency: Watched<f64>,
    /// About the share of the land that the patches cover.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = number(Mask::default().noise_coverage))]
    noise_coverage: Watched<f64>,
    /// Varies the patches, as the terrain's seed does. They are the same for every layer and scatter of a terrain.
    #[export]
    noise_seed: Watched<i64>,
    /// A `Texture2D` or an `Image`, stretched over the terrain. It covers where the red channel is bright.
    #[export]
    #[var(hint = RESOURCE_TYPE, hint_string = "Texture2D,Image")]
    image: Watched<Option<Gd<Resource>>>,
    /// The least and the most land that drains through a place. That is 0 until there has been an erosion layer.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m²")]
    #[init(val = pair(Mask::default().flow_range))]
    flow_range: Watched<Vector2>,
    /// It has faded out where the flow is this many times less or more than `flow_range`.
    #[export(range = (1.0, 100.0, 0.01, exp, or_greater))]
    #[init(val = number(Mask::default().flow_falloff))]
    flow_falloff: Watched<f64>,
    /// The least and the most angle at which the ground falls away, on average over all directions. It is positive
    /// on ridges and tops, negative in valleys and hollows, and 0 on any even slope.
    #[export]
    #[var(hint = RANGE, hint_string = "-90,90,0.1,degrees")]
    #[init(val = pair(Mask::default().curvature_range))]
    curvature_range: Watched<Vector2>,
    /// It fades out over this much beyond `curvature_range`.
    #[export(range = (0.0, 90.0, 0.1, degrees))]
    #[init(val = number(Mask::default().curvature_falloff))]
    curvature_falloff: Watched<f64>,
    /// How far away the ground is compared. A larger radius finds broader ridges and valleys.
    #[export(range = (1.0, 16.0, 1.0, suffix = "cells"))]
    #[init(val = Watched::new(Mask::default().curvature_radius))]
    curvature_radius: Watched<i64>,
    /// The node whose shape it covers, as seen from above: a `CollisionShape3D` or `CollisionPolygon3D`, a node that
    /// has those as children, a `Path3D`, or any other `Node3D` for a rectangle. The path begins at the terrain for a
    /// mask of a layer, a surface or a biome, and at the scatter or the grass for one of theirs.
    #[export]
    #[var(hint = NODE_PATH_VALID_TYPES, hint_string = "Node3D")]
    node: Watched<NodePath>,
    /// The size of the rectangle along X and Z of a `node` that has no shape.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    #[init(val = pair(Mask::default().shape_size))]
    shape_size: Watched<Vector2>,
    /// The width of the strip along a `Path3D`. A closed path also covers what it encloses.
    #[export(range = (0.0, 50.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = number(Mask::default().shape_path_width))]
    shape_path_width: Watched<f64>,
    /// It fades out over this much beyond the shape.
    #[export(range = (0.0, 100.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = number(Mask::default().shape_falloff))]
    shape_falloff: Watched<f64>,
    /// The least and the most depth of scree and silt. That is 0 until there has been an erosion layer.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    #[init(val = pair(Mask::default().sediment_range))]
    sediment_range: Watched<Vector2>,
    /// It fades out over this much beyond `sediment_range`.
    #[export(range = (0.0, 5.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = number(Mask::default().sediment_falloff))]
    sediment_falloff: Watched<f64>,
    /// The index in the terrain's `biomes` of the one that it covers.
    #[export(range = (0.0, 31.0, 1.0))]
    biome: Watched<i64>,
    /// The index in the terrain's `surfaces` of the one that it covers. The built-in ones are the terrain's `SURFACE_`
    /// constants.
    #[export(range = (0.0, 31.0, 1.0))]
    surface: Watched<i64>,
    /// The least and the greatest height of the ground above the water. Below 0 is under water, and the default is its banks.
    #[export]
    #[var(hint = NONE, hint_string = "suffix:m")]
    #[init(val = pair(Mask::default().water_range))]
    water_range: Watched<Vector2>,
    /// The metres of height over which it fades out beyond that.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = number(Mask::default().water_falloff))]
    water_falloff: Watched<f64>,
    /// It covers fully where its biome or surface has this share of the ground. Lower it to take in a soft border too,
    /// such as to keep trees well off a painted path.
    #[export(range = (0.01, 1.0, 0.01))]
    #[init(val = number(Mask::default().full_share))]
    full_share: Watched<f64>,
    base: Base<Resource>,
}

#[godot_api]
impl IResource for KarstMask {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let kind = match property.property_name.to_string().split('_').next() {
            Some("height") => Self::KIND_HEIGHT,
            Some("slope") => Self::KIND_SLOPE,
            Some("noise") => Self::KIND_NOISE,
            Some("image") => Self::KIND_IMAGE,
            Some("flow") => Self::KIND_FLOW,
            Some("curvature") => Self::KIND_CURVATURE,
            Some("node" | "shape") => Self::KIND_SHAPE,
            Some("sediment") => Self::KIND_SEDIMENT,
            Some("biome") => Self::KIND_BIOME,
            Some("surface") => Self::KIND_SURFACE,
            Some("water") => Self::KIND_WATER,
            Some("full") if *self.kind == Self::KIND_BIOME => return,
            Some("full") => Self::KIND_SURFACE,
            _ => return,
        };
        if kind != *self.kind {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }
}

#[godot_api]
impl KarstMask {
    /// It covers the ground within `height_range`.
    #[constant]
    const KIND_HEIGHT: i64 = 0;
    /// It covers the ground within `slope_range`.
    #[constant]
    const KIND_SLOPE: i64 = 1;
    /// It covers patches.
    #[constant]
    const KIND_NOISE: i64 = 2;
    /// It covers the ground where `image` is bright.
    #[constant]
    const KIND_IMAGE: i64 = 3;
    /// It covers the ground within `flow_range`, such as the beds of streams.
    #[constant]
    const KIND_FLOW: i64 = 4;
    /// It covers the ground within `curvature_range`, such as ridges or hollows.
    #[constant]
    const KIND_CURVATURE: i64 = 5;
    /// It covers the ground above and below `node`.
    #[constant]
    const KIND_SHAPE: i64 = 6;
    /// It covers the ground within `sediment_range`, such as scree and valley floors.
    #[constant]
    const KIND_SEDIMENT: i64 = 7;
    /// It covers the land that `biome` has, with that biome's soft border.
    #[constant]
    const KIND_BIOME: i64 = 8;
    /// It covers the ground on which `surface` lies, painted or not. Only scatters and grass can have it.
    #[constant]
    const KIND_SURFACE: i64 = 9;
    /// It covers the ground beside and under a `KarstWater`, by `water_range`. Layers cannot have it.
    #[constant]
    const KIND_WATER: i64 = 10;
    /// Keeps only what both this mask and those before it cover.
    #[constant]
    const OPERATION_MULTIPLY: i64 = 0;
    /// Also takes what this mask covers.
    #[constant]
    const OPERATION_ADD: i64 = 1;
    /// Leaves out what this mask covers.
    #[constant]
    const OPERATION_SUBTRACT: i64 = 2;

    #[func]
    fn set_kind(&mut self, kind: i64) {
        if self.kind.replace(kind) != kind {
            unborrowed(self, |mut this| this.notify_property_list_changed());
        }
        // The inspector lists a mask by its name. A name that the designer has given it stays.
        let name = self.base().get_name().to_string();
        let kind_name = usize::try_from(kind).ok().and_then(|index| KIND_NAMES.get(index));
        if let Some(kind_name) = kind_name.filter(|_| name.is_empty() || KIND_NAMES.contains(&name.as_str()))
        {
            self.base_mut().set_name(*kind_name);
        }
    }
}
