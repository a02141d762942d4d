//! The `KarstStamp` node.

use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_base::SettingError;
use karst_scene::convert::shortest;
use karst_scene::objects::{in_editor, unborrowed};
use karst_scene::threads::{Guarded, threads};
use karst_terrain::StampSettings;
use karst_terrain::fields::{Choice, Source};

use crate::elevation_map::KarstElevationMap;
use crate::problems::{NEEDS_TERRAIN_PARENT, left_out};

/// A terrain has a method of this name, which takes a stamp's id and whether that has come, gone or changed its place in the tree.
const NOTE_METHOD: &str = "_note_stamp";

/// A mountain, a crater, a building pad or any elevation map, as a node below a `ProceduralTerrain`.
///
/// Move, turn and scale it as any node. The land follows in the same frame, in a game too. Stamps are applied in the order
/// of the scene tree, after the layers and under the edits.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstStamp {
    /// Turn it off to see the land without it.
    #[export]
    #[var(set)]
    #[init(val = true)]
    enabled: bool,
    /// What it puts on the land.
    #[export(enum = (Mountain, Ridge, Mesa, Crater, Basin, RoundPad, SquarePad, Map))]
    #[var(set)]
    shape: i64,
    /// Picks one of 16 forms of a built-in shape.
    #[export(range = (0.0, 15.0, 1.0))]
    #[var(set)]
    variant: i64,
    /// An elevation file from the FileSystem dock. A PNG or EXR must first be imported as one.
    #[export]
    #[var(set)]
    map: Option<Gd<KarstElevationMap>>,
    /// Its width and depth with its falloff, before the node's scale.
    #[export]
    #[var(set, hint = NONE, hint_string = "suffix:m")]
    #[init(val = Vector2::from_array(StampSettings::default().size))]
    size: Vector2,
    /// How high or deep it is, before the node's scale. A negative height turns it over. Pads ignore it, unless
    /// `blend_mode` adds or subtracts.
    #[export(range = (-200.0, 200.0, 0.01, or_less, or_greater, suffix = "m"))]
    #[var(set)]
    #[init(val = shortest(StampSettings::default().height))]
    height: f64,
    /// How it meets the ground.
    #[export(enum = (Auto, Add, Subtract, Max, Min, Replace))]
    #[var(set)]
    blend_mode: i64,
    /// 0 leaves the land as it was, and 1 is the whole effect.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = shortest(StampSettings::default().strength))]
    strength: f64,
    /// The share of the way from its rim to its middle over which it fades in.
    #[export(range = (0.0, 1.0, 0.01))]
    #[var(set)]
    #[init(val = shortest(StampSettings::default().falloff))]
    falloff: f64,
    /// The first erosion layer weathers it. Each change then erodes all land again, and in a game it waits for the
    /// terrain's `generate()`.
    #[export]
    #[var(set)]
    before_erosion: bool,

    /// Why the terrain last left it out.
    problem: Option<SettingError>,
    base: Base<Node3D>,
}

impl Guarded for KarstStamp {}

#[godot_api]
impl INode3D for KarstStamp {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_TREE | Node3DNotification::EXTENSION_RELOADED => {
                self.base_mut().set_notify_transform(true);
                self.note_change(true);
            }
            Node3DNotification::EXIT_TREE => self.note_change(true),
            Node3DNotification::TRANSFORM_CHANGED => self.note_change(false),
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let applies = match property.property_name.to_string().as_str() {
            "variant" => self.shape < Self::SHAPE_ROUND_PAD,
            "map" => self.shape == Self::SHAPE_MAP,
            _ => true,
        };
        if !applies {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let alone = self.terrain().is_none().then(|| NEEDS_TERRAIN_PARENT.into());
        let problem = self.problem.as_ref().map(|cause| GString::from(&left_out(cause)));
        alone.into_iter().chain(problem).collect()
    }
}

#[threads(deferred)]
#[godot_api]
impl KarstStamp {
    /// A peak with spurs and gullies.
    #[constant]
    const SHAPE_MOUNTAIN: i64 = 0;
    /// A crest along its X axis.
    #[constant]
    const SHAPE_RIDGE: i64 = 1;
    /// A level top, `height` above the node, with cliffs and scree.
    #[constant]
    const SHAPE_MESA: i64 = 2;
    /// A bowl that is `height` deep, with a raised rim.
    #[constant]
    const SHAPE_CRATER: i64 = 3;
    /// A hollow that is `height` deep.
    #[constant]
    const SHAPE_BASIN: i64 = 4;
    /// Level ground at the node's height.
    #[constant]
    const SHAPE_ROUND_PAD: i64 = 5;
    /// The same, with straight sides.
    #[constant]
    const SHAPE_SQUARE_PAD: i64 = 6;
    /// The heights of `map`, stretched to span `height`.
    #[constant]
    const SHAPE_MAP: i64 = 7;
    /// Pads and mesas level the ground, and the other shapes are added to it.
    #[constant]
    const BLEND_AUTO: i64 = 0;
    /// The shape is added to the ground. The node's own height does not count.
    #[constant]
    const BLEND_ADD: i64 = 1;
    /// The shape is taken from the ground.
    #[constant]
    const BLEND_SUBTRACT: i64 = 2;
    /// The higher of the ground and the shape, which stands on the node.
    #[constant]
    const BLEND_MAX: i64 = 3;
    /// The lower of both.
    #[constant]
    const BLEND_MIN: i64 = 4;
    /// The shape, standing on the node.
    #[constant]
    const BLEND_REPLACE: i64 = 5;

    #[func]
    fn set_enabled(&mut self, enabled: bool) {
        self.enabled = enabled;
        self.note_change(false);
    }

    #[func]
    fn set_shape(&mut self, shape: i64) {
        self.shape = shape;
        self.note_change(false);
        unborrowed(self, |mut this| this.notify_property_list_changed());
    }

    #[func]
    fn set_variant(&mut self, variant: i64) {
        self.variant = variant;
        self.note_change(false);
    }

    #[func]
    fn set_map(&mut self, map: Option<Gd<KarstElevationMap>>) {
        self.map = map;
        self.note_change(false);
    }

    #[func]
    fn set_size(&mut self, size: Vector2) {
        self.size = size;
        self.note_change(false);
    }

    #[func]
    fn set_height(&mut self, height: f64) {
        self.height = height;
        self.note_change(false);
    }

    #[func]
    fn set_blend_mode(&mut self, blend_mode: i64) {
        self.blend_mode = blend_mode;
        self.note_change(false);
    }

    #[func]
    fn set_strength(&mut self, strength: f64) {
        self.strength = strength;
        self.note_change(false);
    }

    #[func]
    fn set_falloff(&mut self, falloff: f64) {
        self.falloff = falloff;
        self.note_change(false);
    }

    #[func]
    fn set_before_erosion(&mut self, before_erosion: bool) {
        self.before_erosion = before_erosion;
        self.note_change(false);
    }
}

impl KarstStamp {
    fn terrain(&self) -> Option<Gd<Node>> {
        let mut ancestors = std::iter::successors(self.base().get_parent(), |node| node.get_parent());
        ancestors.find(|node| node.is_class("ProceduralTerrain"))
    }

    fn note_change(&self, is_of_order: bool) {
        if let Some(mut terrain) = self.base().is_inside_tree().then(|| self.terrain()).flatten() {
            terrain.call(NOTE_METHOD, vslice![self.base().instance_id(), is_of_order]);
        }
    }

    /// Returns `None` while it is off.
    pub fn settings(&self) -> Result<Option<StampSettings>, SettingError> {
        let mut settings = StampSettings {
            variant: self.variant,
            size: self.size.to_array(),
            height: self.height as f32,
            strength: self.strength as f32,
            falloff: self.falloff as f32,
            before_erosion: self.before_erosion,
            node: self.base().instance_id().to_i64(),
            ..StampSettings::default()
        };
        settings.shape.choose("shape", self.shape)?;
        settings.blend_mode.choose("blend_mode", self.blend_mode)?;
        if let Some(map) = self.map.as_ref().filter(|_| self.enabled && self.shape == Self::SHAPE_MAP) {
            settings.map = Source { path: None, data: map.bind().elevation().map_err(SettingError)? };
        }
        Ok(self.enabled.then_some(settings))
    }

    /// Warns of each new cause once.
    pub fn set_problem(mut this: Gd<Self>, problem: Option<SettingError>) {
        if std::mem::replace(&mut this.bind_mut().problem, problem.clone()) == problem {
            return;
        }
        if in_editor() {
            this.call_deferred("update_configuration_warnings", &[]);
        } else if let Some(cause) = problem {
            godot::global::push_warning(vslice![format!(
                "KarstStamp: {} is left out, since {cause}",
                this.get_name()
            )]);
        }
    }
}
