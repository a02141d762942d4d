//! The `KarstWater` node.

mod look;
mod reading;
mod streaming;
mod tiles;

use glam::{DVec3, Vec3Swizzles};
use godot::classes::notify::Node3DNotification;
use godot::classes::{Material, ShaderMaterial};
use godot::prelude::*;
use godot::register::info::{PropertyInfo, PropertyUsageFlags};
use karst_scene::convert::{ToEngine, shortest};
use karst_scene::last_error::LastError;
use karst_scene::lendable::Lendable;
use karst_scene::objects::set_ticking;
use karst_scene::threads::{guarded, threads};
use karst_terrain::Column;
use karst_terrain::water::WaterSettings;

pub use self::streaming::register;
use self::tiles::WaterTiles;
use crate::geography::{Fingerprint, child_warnings, terrain_above};
use crate::{ProceduralTerrain, TerrainView};

const WATER_GROUP: &str = "karst_waters";

/// Rivers, lakes and a sea for the `ProceduralTerrain` above it, finite or endless.
///
/// Rivers run where the land drains, in beds that they carve, and lakes fill its hollows. Each `Marker3D` child places a
/// lake, and each `Path3D` child draws a river. It follows those and its properties by itself, in a game too.
#[derive(GodotClass)]
#[class(init, tool, base = Node3D)]
pub struct KarstWater {
    /// Turn it off to see the land without it.
    #[export]
    #[init(val = true)]
    enabled: bool,

    /// How far up the valleys rivers reach. At 0 there are only those that you draw.
    #[export_group(name = "Rivers", prefix = "river_")]
    #[export(range = (0.0, 1.0, 0.01))]
    #[init(val = shortest(WaterSettings::default().river_density))]
    river_density: f64,
    /// The width of the largest rivers. None is narrower than about two cells.
    #[export(range = (1.0, 60.0, 0.1, or_greater, suffix = "m"))]
    #[init(val = shortest(WaterSettings::default().river_width))]
    river_width: f64,
    /// The depth in the middle of the largest rivers.
    #[export(range = (0.1, 10.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = shortest(WaterSettings::default().river_depth))]
    river_depth: f64,

    /// A hollow that is narrower than about this stays dry, unless a river runs through it.
    #[export_group(name = "Lakes", prefix = "lake_")]
    #[export(range = (0.0, 500.0, 0.1, or_greater, suffix = "m"))]
    #[init(val = shortest(WaterSettings::default().lake_min_size))]
    lake_min_size: f64,
    /// On endless land, a lake stops filling when it is this wide, and then has no outlet. It counts up to about 1,000 m.
    #[export(range = (64.0, 1024.0, 1.0, or_greater, suffix = "m"))]
    #[init(val = shortest(WaterSettings::default().lake_max_size))]
    lake_max_size: f64,
    /// The radius of the lake at a `Marker3D` child. The marker's scale multiplies it. It is never less than about 8 m on
    /// finite land, and 32 m on endless land.
    #[export(range = (2.0, 300.0, 0.1, or_greater, suffix = "m"))]
    #[init(val = 30.0)]
    lake_radius: f64,
    /// The depth of such a lake. The marker's scale along Y multiplies it.
    #[export(range = (0.5, 30.0, 0.1, or_greater, suffix = "m"))]
    #[init(val = 4.0)]
    lake_depth: f64,

    /// Floods all land below `sea_level`. Around finite land, the sea reaches the horizon.
    #[export_group(name = "Sea", prefix = "sea_")]
    #[export]
    sea_enabled: bool,
    /// Its height above the terrain's node.
    #[export(range = (-100.0, 100.0, 0.01, or_less, or_greater, suffix = "m"))]
    sea_level: f64,

    /// The colour of deep water.
    #[export_group(name = "Look")]
    #[export(color_no_alpha)]
    #[init(val = Color::from_rgb(0.04, 0.17, 0.22))]
    deep_color: Color,
    /// The colour of the shallows.
    #[export(color_no_alpha)]
    #[init(val = Color::from_rgb(0.2, 0.42, 0.38))]
    shallow_color: Color,
    /// The depth at which the bed can hardly be seen any more.
    #[export(range = (0.1, 30.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = 3.0)]
    clarity: f64,
    /// How much foam there is at banks and in rapids.
    #[export(range = (0.0, 2.0, 0.01))]
    #[init(val = 1.0)]
    foam: f64,
    /// Tints and fogs the view while the viewport's camera is under water.
    #[export]
    #[init(val = true)]
    shows_underwater: bool,
    /// Replaces the built-in material. A `ShaderMaterial` gets the same uniforms.
    #[export]
    material: Option<Gd<Material>>,

    fingerprint: Fingerprint,
    /// Whether it is the one that its terrain has last read.
    is_in_use: bool,
    tiles: Lendable<WaterTiles>,
    built_in_material: Option<Gd<ShaderMaterial>>,
    /// The material that the tiles have, and the properties that it was given.
    applied_look: Option<(InstanceId, Fingerprint)>,
    /// A script has asked for the meshes, so they are built without a display too.
    is_asked_for: bool,
    last_error: LastError,
    base: Base<Node3D>,
}

guarded!(KarstWater, last_error);

#[godot_api]
impl INode3D for KarstWater {
    fn on_notification(&mut self, what: Node3DNotification) {
        use Node3DNotification as Note;
        if matches!(what, Note::ENTER_TREE | Note::EXTENSION_RELOADED | Note::EXIT_TREE) {
            self.base_mut().add_to_group(WATER_GROUP);
            let this = self.to_gd();
            set_ticking(&this, "process_frame", "_stream", what != Note::EXIT_TREE && this.is_inside_tree());
            if let Some(terrain) = terrain_above(&self.base()) {
                terrain.bind().note_geography_change();
            }
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let is_endless =
            || terrain_above(&self.base()).is_none_or(|terrain| terrain.get("endless").booleanize());
        if property.property_name == "lake_max_size"
            && self.base().is_inside_tree()
            && karst_scene::threads::is_main()
            && !is_endless()
        {
            property.usage = PropertyUsageFlags::NO_EDITOR;
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        child_warnings(&self.base(), &self.last_error)
    }
}

#[threads(main)]
#[godot_api]
impl KarstWater {
    /// The global height of the water's surface above or below a global position. `NAN` where it is dry, and in a cave.
    #[func(gd_self)]
    fn get_level_at(this: Gd<Self>, position: Vector3) -> f64 {
        Self::water_at(&this, position).map_or(f64::NAN, |water| water.surface.y)
    }

    /// The metres from the surface down to the ground there. 0 where it is dry, and `INF` in the sea around finite land.
    #[func(gd_self)]
    fn get_depth_at(this: Gd<Self>, position: Vector3) -> f64 {
        Self::water_at(&this, position).map_or(0.0, |water| water.depth)
    }

    /// The global velocity of the water there, in metres a second. It is level, and zero in still water and on dry land.
    #[func(gd_self)]
    fn get_flow_at(this: Gd<Self>, position: Vector3) -> Vector3 {
        Self::water_at(&this, position).map_or(Vector3::ZERO, |water| water.flow.engine())
    }

    /// Builds all of its surface that is in view and still missing, now. From then on it does so even without a display.
    #[func(gd_self)]
    fn finish_streaming(mut this: Gd<Self>) {
        this.bind_mut().is_asked_for = true;
        Self::build_now(&this);
    }

    /// Whether any of its surface that should be in view is still missing.
    #[func]
    fn is_streaming(&self) -> bool {
        self.tiles.get().is_some_and(|tiles| !tiles.is_complete())
    }

    /// Why it is left out, or nothing if it is not.
    #[func(gd_self)]
    fn get_last_error(this: Gd<Self>) -> GString {
        Self::current_view(&this);
        if this.is_instance_valid() { this.bind().last_error.get() } else { GString::new() }
    }
}

/// All of it is global.
struct WaterAt {
    surface: DVec3,
    depth: f64,
    flow: DVec3,
}

impl KarstWater {
    /// Has the terrain take up any change first. Returns `None` unless this is the terrain's water.
    fn current_view(this: &Gd<Self>) -> Option<(Gd<ProceduralTerrain>, TerrainView)> {
        let terrain = terrain_above(this)?;
        Self::poll(this, &terrain);
        ProceduralTerrain::current_view(&terrain)?;
        ProceduralTerrain::follow_geography(&terrain);
        let view =
            ProceduralTerrain::view(&terrain).filter(|view| view.land.overlay().geography.water.is_some())?;
        (this.is_instance_valid() && this.bind().is_in_use).then_some((terrain, view))
    }

    fn water_at(this: &Gd<Self>, position: Vector3) -> Option<WaterAt> {
        water_on(&Self::current_view(this)?.1, position)
    }
}

/// Returns the global height of the surface, or `None` where it is dry.
pub fn level_on(view: &TerrainView, position: Vector3) -> Option<f32> {
    water_on(view, position).map(|water| water.surface.y as f32)
}

fn water_on(view: &TerrainView, position: Vector3) -> Option<WaterAt> {
    let cell = view.to_cells().transform_point3(karst_scene::convert::precise(position)).xz();
    let open_sea = || {
        let level =
            view.land.overlay().geography.water.as_ref()?.settings.sea().filter(|_| cell.is_finite())?;
        Some(Column { ground: f32::NEG_INFINITY, level, flow: glam::Vec2::ZERO })
    };
    let column = view
        .land
        .column_at(cell)
        .or_else(open_sea)
        .filter(|column| column.is_wet() && !view.is_in_cave(position))?;
    Some(WaterAt {
        surface: view.to_world_from(cell).transform_point3(DVec3::Y * f64::from(column.level)),
        depth: f64::from(column.level - column.ground) * view.to_world.y_axis.length(),
        flow: view.to_world.transform_vector3(DVec3::new(column.flow.x.into(), 0.0, column.flow.y.into())),
    })
}
