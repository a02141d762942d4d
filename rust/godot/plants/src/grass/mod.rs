//! The `KarstGrass` node.

mod bodies;
mod look;
mod recipe;
mod streaming;
mod uniforms;

use glam::Vec3Swizzles;
use godot::classes::Mesh;
use godot::classes::notify::Node3DNotification;
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_godot_terrain::{KarstMask, Pictures, ProceduralTerrain};
use karst_scene::last_error::LastError;
use karst_scene::lendable::{Lendable, lend};
use karst_scene::threads::{guarded, threads};
use karst_scene::watched::WatchedArray;

use self::bodies::NearBodies;
use self::recipe::{GrassRecipe, GrassTiles};
use self::streaming::Attempt;
use self::uniforms::Style;
use crate::terrain_lookup::{missing_terrain_warning, terrain_of};

/// Grows grass on a `ProceduralTerrain`, finite or endless, wherever its surfaces have a `grass_density`.
///
/// The grass takes the ground's colour, sways in the wind and bends from bodies. It follows edits and its own properties at once.
/// A game without a display builds none, unless it calls `finish_streaming()` or `generate()`.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstGrass {
    /// A plant to draw in place of each tuft of blades, with its foot at its origin. It is scaled to `height`.
    #[export]
    #[var(set)]
    mesh: Option<Gd<Mesh>>,
    /// Any number. Give each grass on a terrain its own, or they pick the same places.
    #[export]
    seed: i64,
    /// How many tufts or meshes stand on a square metre, close to a viewer. A tuft has 20 blades.
    #[export(range = (0.01, 60.0, 0.01, exp, or_less, or_greater, suffix = "/m²"))]
    #[init(val = 14.0)]
    density: f64,
    /// The usual height. It varies in patches.
    #[export(range = (0.02, 3.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 0.45)]
    height: f64,
    /// How far from the terrain's viewers the last of it has faded out.
    #[export(range = (5.0, 400.0, 1.0, exp, or_less, or_greater, suffix = "m"))]
    #[init(val = 80.0)]
    view_distance: f64,
    /// It has its full density up to here, and a quarter as much with each doubling of the distance.
    #[export(range = (1.0, 50.0, 0.1, exp, or_less, or_greater, suffix = "m"))]
    #[init(val = 5.0)]
    detail_distance: f64,

    /// It follows the `grass_density` of the terrain's surfaces. Without that, only `masks` decide.
    #[export_group(name = "Where")]
    #[export]
    #[init(val = true)]
    needs_grassy_surface: bool,
    /// It keeps out of a `KarstWater`. Turn this off for reeds, and give them a mask of `KIND_WATER`.
    #[export]
    #[init(val = true)]
    avoids_water: bool,
    /// It grows only as much as these, combined in order, allow. After a script has changed one of them, call `generate()`.
    #[export]
    masks: WatchedArray<Option<Gd<KarstMask>>>,

    /// Multiplies its colour.
    #[export_group(name = "Look")]
    #[export(color_no_alpha)]
    #[init(val = Color::WHITE)]
    tint: Color,
    /// The width of a blade, close to a viewer.
    #[export(range = (0.002, 0.1, 0.001, or_greater, suffix = "m"))]
    #[init(val = 0.017)]
    blade_width: f64,
    /// About this share of the tufts has a flower or a seed head.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 0.25)]
    flower_share: f64,
    /// At 0 `mesh` keeps its own colours. At 0.5 it takes the ground's at its foot and from afar, and at 1 all over.
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = 0.4)]
    ground_blend: f64,
    /// Whether it casts shadows. That draws it again for each split of the sun's shadow map.
    #[export]
    casts_shadows: bool,

    /// How much the wind moves it.
    #[export_group(name = "Motion")]
    #[export(range = (0.0, 4.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    sway: f64,
    /// The 16 `CharacterBody3D`s and `RigidBody3D`s that are nearest to the viewers press it aside.
    #[export]
    #[init(val = true)]
    bends_from_bodies: bool,

    last_attempt: Option<Attempt>,
    /// The recipe of the tiles that are shown. It stays after an error.
    recipe: Option<GrassRecipe>,
    /// This stays after an error too.
    valid_style: Style,
    tiles: Lendable<GrassTiles>,
    bodies: NearBodies,
    /// A script has asked for the grass, so it is built without a display too.
    is_asked_for: bool,
    has_ticked: bool,
    mask_warning: Option<String>,
    pictures: Pictures,
    last_error: LastError,
    base: Base<Node3D>,
}

guarded!(KarstGrass, last_error);

#[godot_api]
impl INode3D for KarstGrass {
    fn on_notification(&mut self, what: Node3DNotification) {
        use Node3DNotification as Note;
        if matches!(what, Note::ENTER_TREE | Note::EXTENSION_RELOADED | Note::EXIT_TREE) {
            self.update_ticking(what != Note::EXIT_TREE && self.base().is_inside_tree());
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let applies = match property.property_name.to_string().as_str() {
            "blade_width" | "flower_share" => self.mesh.is_none(),
            "ground_blend" => self.mesh.is_some(),
            _ => true,
        };
        if !applies {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let alone = missing_terrain_warning(&self.base());
        let incomplete = self.mask_warning.as_ref().map(GString::from);
        alone.into_iter().chain(incomplete).chain(self.last_error.as_warnings().to_vec()).collect()
    }
}

#[threads(main)]
#[godot_api]
impl KarstGrass {
    /// Reads its masks and its mesh again, and builds all that is in view now. On an error, the grass from before stays.
    #[func(gd_self)]
    fn generate(mut this: Gd<Self>) -> Error {
        this.bind().pictures.invalidate();
        this.bind_mut().last_attempt = None;
        Self::build_now(&this)
    }

    /// Builds all that is in view and still missing, now. From then on it streams even without a display.
    #[func(gd_self)]
    fn finish_streaming(this: Gd<Self>) {
        Self::build_now(&this);
    }

    /// Whether any that should be in view is still missing.
    #[func]
    fn is_streaming(&self) -> bool {
        self.tiles.get().is_some_and(|tiles| !tiles.is_complete())
    }

    /// How many tufts or meshes stand on a square metre above or below a global position, as a viewer finds it on
    /// getting there. It is 0 off the terrain. This builds nothing, so a server can ask too.
    #[func(gd_self)]
    fn get_density_at(this: Gd<Self>, position: Vector3) -> f64 {
        Self::refresh_cover(&this);
        let Ok((_, view)) = Self::follow_settings(&this) else { return 0.0 };
        let Some(point) = view.point_on_land(position) else { return 0.0 };
        let cell = view.land.cell_at(point.xz());
        let node = this.bind();
        let settings = node.recipe.as_ref().map(|recipe| &recipe.settings);
        settings.map_or(0.0, |settings| settings.density_at(&view.land, cell).into())
    }

    /// The terrain that it grows on: its nearest ancestor that is one, or else the first terrain in its world.
    #[func]
    fn get_terrain(&self) -> Option<Gd<ProceduralTerrain>> {
        terrain_of(&self.base())
    }

    /// How many tufts or meshes are in the tiles that it shows.
    #[func]
    fn get_instance_count(&self) -> i64 {
        let shown = self.tiles.get().into_iter().flat_map(GrassTiles::shown_parts);
        shown.map(|batch| batch.ranges.count() as i64).sum()
    }

    /// Why its settings were last refused, or nothing if they were not.
    #[threads(any)]
    #[func]
    fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[threads(deferred)]
    #[func]
    fn set_mesh(&mut self, mesh: Option<Gd<Mesh>>) {
        self.mesh = mesh;
        self.base_mut().notify_property_list_changed();
    }

    #[func]
    fn _invalidate_pictures(&self) {
        self.pictures.invalidate();
    }
}

impl KarstGrass {
    fn lend_tiles<T>(this: &Gd<Self>, work: impl FnOnce(&mut GrassTiles) -> T) -> Option<T> {
        lend(this, |node| &mut node.tiles, work)
    }
}
