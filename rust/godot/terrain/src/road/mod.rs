//! The `KarstRoad` node.

mod bridges;

use std::sync::{Arc, Weak};

use godot::classes::notify::Node3DNotification;
use godot::classes::{IPath3D, Material, Path3D};
use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::convert::{ToEngine, shortest};
use karst_scene::last_error::LastError;
use karst_scene::objects::{in_editor, set_ticking};
use karst_scene::threads::{guarded, threads};
use karst_terrain::Landscape;
use karst_terrain::roads::{Road, RoadSettings};

use self::bridges::BridgeLook;
use crate::geography::{Fingerprint, cells_under, child_warnings, terrain_above};
use crate::problems::{left_out, report_problem};
use crate::stamp_roster::CellFrame;
use crate::{ProceduralTerrain, TerrainView};

/// No two points of the centre line are further apart than this many metres.
const LONGEST_STEP: f64 = 4.0;

/// A road on a `ProceduralTerrain`, finite or endless. Add it below the terrain, and draw its curve.
///
/// It cuts and fills the ground to keep its grade, paints its surface, clears plants, and bridges water. The heights of its
/// points do not count. It follows its curve and its properties by itself, in a game too.
#[derive(GodotClass)]
#[class(init, tool, base = Path3D)]
pub struct KarstRoad {
    /// Turn it off to see the land without it.
    #[export]
    #[init(val = true)]
    enabled: bool,
    /// Its width without the verges.
    #[export(range = (0.5, 20.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = shortest(RoadSettings::default().width))]
    width: f64,
    /// The steepest that it may be, as rise over run.
    #[export(range = (0.01, 0.5, 0.001, or_greater))]
    #[init(val = shortest(RoadSettings::default().max_grade))]
    max_grade: f64,
    /// It finds its own way from each of its points to the next, with switchbacks where the land is steep.
    #[export]
    finds_route: bool,
    /// The deepest cutting and the highest embankment that a route may have. A drawn road that needs more shows a warning.
    #[export(range = (0.5, 30.0, 0.1, or_greater, suffix = "m"))]
    #[init(val = shortest(RoadSettings::default().max_cut))]
    max_cut: f64,

    /// The index of the terrain's surface that it is painted with. -1 takes one with "road" in its name, or else dirt.
    #[export_group(name = "Look")]
    #[export(range = (-1.0, 31.0, 1.0))]
    #[init(val = -1)]
    surface: i64,
    /// The width over which that surface fades out on each side.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = shortest(RoadSettings::default().verge_width))]
    verge_width: f64,
    /// Scatters keep this far from its edges, unless their `avoids_flattened` is off.
    #[export(range = (0.0, 20.0, 0.01, or_greater, suffix = "m"))]
    #[init(val = shortest(RoadSettings::default().clearance))]
    clearance: f64,

    /// Stands in place of each plain bridge, with its deck at its origin and along its Z axis. It is stretched along that
    /// to the crossing's length. The road still gives it a deck to walk on.
    #[export_group(name = "Bridges", prefix = "bridge_")]
    #[export]
    bridge_scene: Option<Gd<PackedScene>>,
    /// Replaces the wood of the plain bridges.
    #[export]
    bridge_material: Option<Gd<Material>>,

    fingerprint: Fingerprint,
    curve_revision: u32,
    /// Why the terrain last left it out.
    refusal: Option<SettingError>,
    plan: Option<Arc<Road>>,
    built_bridges: Option<BridgeLook>,
    /// The centre line in world cells, and the land that it was read from.
    line: (Weak<Landscape>, Vec<glam::DVec3>),
    last_error: LastError,
    base: Base<Path3D>,
}

guarded!(KarstRoad, last_error);

#[godot_api]
impl IPath3D for KarstRoad {
    fn on_notification(&mut self, what: Node3DNotification) {
        use Node3DNotification as Note;
        if matches!(what, Note::ENTER_TREE | Note::EXTENSION_RELOADED | Note::EXIT_TREE) {
            let this = self.to_gd();
            set_ticking(&this, "process_frame", "_poll", what != Note::EXIT_TREE && this.is_inside_tree());
            let on_change = Callable::from_object_method(&this, "_note_curve");
            if !this.is_connected("curve_changed", &on_change) {
                self.base_mut().connect("curve_changed", &on_change);
            }
            if let Some(terrain) = terrain_above(&self.base()) {
                terrain.bind().note_geography_change();
            }
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        child_warnings(&self.base(), &self.last_error)
    }
}

#[threads(main)]
#[godot_api]
impl KarstRoad {
    /// Global points along its middle and over its bridges, at most 4 m apart. Empty while it is not built.
    #[func(gd_self)]
    fn get_center_line(mut this: Gd<Self>) -> PackedVector3Array {
        let Some((road, view)) = Self::current_plan(&this) else { return PackedVector3Array::new() };
        let mut node = this.bind_mut();
        if !node.line.0.ptr_eq(&Arc::downgrade(&view.land)) {
            node.line = (Arc::downgrade(&view.land), road.center_line_on(&view.land));
        }
        let points: Vec<_> = node.line.1.iter().map(|&point| view.global_of(point)).collect();
        let steps = |ends: &[glam::DVec3]| {
            let (from, to) = (ends[0], ends[1]);
            let count = (from.distance(to) / LONGEST_STEP).ceil().clamp(1.0, 64.0);
            (0..count as u32).map(move |step| from.lerp(to, f64::from(step) / count))
        };
        points.windows(2).flat_map(steps).chain(points.last().copied()).map(ToEngine::engine).collect()
    }

    /// A dictionary for each bridge, with the global `start` and `end` of its deck.
    #[func(gd_self)]
    fn get_bridges(this: Gd<Self>) -> Array<VarDictionary> {
        let Some((road, view)) = Self::current_plan(&this) else { return Array::new() };
        let describe = |bridge: karst_terrain::roads::Bridge| {
            let [start, end] =
                [0, bridge.line.len() - 1].map(|index| view.global_of(bridge.line[index]).engine());
            vdict! { "start" => start, "end" => end }
        };
        road.bridges().into_iter().map(describe).collect()
    }

    /// Why it is left out, ends early or does not keep its grade, with the global place. Empty if all is well.
    #[func(gd_self)]
    fn get_last_error(this: Gd<Self>) -> GString {
        Self::current_plan(&this);
        if this.is_instance_valid() { this.bind().last_error.get() } else { GString::new() }
    }

    #[func(gd_self)]
    fn _poll(mut this: Gd<Self>) {
        let fingerprint = this.bind().fingerprint();
        if std::mem::replace(&mut this.bind_mut().fingerprint, fingerprint) != fingerprint
            && let Some(terrain) = terrain_above(&this)
        {
            terrain.bind().note_geography_change();
        }
    }

    #[func]
    fn _note_curve(&mut self) {
        self.curve_revision = self.curve_revision.wrapping_add(1);
    }
}

impl KarstRoad {
    fn fingerprint(&self) -> Fingerprint {
        let switches = [self.enabled, self.finds_route].map(f64::from);
        let numbers = [
            self.width,
            self.max_grade,
            self.max_cut,
            self.verge_width,
            self.clearance,
            self.surface as f64,
            self.curve_revision.into(),
        ];
        let resources = [
            self.bridge_scene.as_ref().map(Gd::instance_id),
            self.bridge_material.as_ref().map(Gd::instance_id),
        ];
        let resources = resources.map(|id| f64::from_bits(id.map_or(0, InstanceId::to_i64) as u64));
        Fingerprint::default().with(switches).with(numbers).with(resources).with_place_of(&self.base())
    }

    /// Has the terrain take up any change first.
    fn current_plan(this: &Gd<Self>) -> Option<(Arc<Road>, TerrainView)> {
        let terrain = terrain_above(this)?;
        Self::_poll(this.clone());
        ProceduralTerrain::current_view(&terrain)?;
        ProceduralTerrain::follow_geography(&terrain);
        this.is_instance_valid().then(|| this.bind().plan.clone())?.zip(ProceduralTerrain::view(&terrain))
    }

    /// Returns `None` while it is off.
    pub fn settings(
        this: &Gd<Self>,
        terrain: &Gd<Node3D>,
        frame: CellFrame,
    ) -> Result<Option<RoadSettings>, SettingError> {
        let node = this.bind();
        if !node.enabled {
            return Ok(None);
        }
        let settings = RoadSettings {
            width: node.width as f32,
            max_grade: node.max_grade as f32,
            finds_route: node.finds_route,
            max_cut: node.max_cut as f32,
            verge_width: node.verge_width as f32,
            clearance: node.clearance as f32,
            surface: node.surface,
            node: this.instance_id().to_i64(),
            points: cells_under(&this.clone().upcast(), terrain, frame, !node.finds_route),
        };
        settings.check(frame.cell_size).map(|()| Some(settings))
    }

    pub fn note_refusal(mut this: Gd<Self>, refusal: Option<SettingError>) {
        let message = refusal.as_ref().map(left_out);
        if std::mem::replace(&mut this.bind_mut().refusal, refusal.clone()) != refusal {
            Self::set_problem(&this, message);
        }
    }

    fn set_problem(this: &Gd<Self>, message: Option<String>) {
        report_problem(this, |road| &road.last_error, &message.unwrap_or_default());
    }

    pub fn follow_land(mut this: Gd<Self>, view: &TerrainView) {
        let id = this.instance_id().to_i64();
        let plan = view.land.overlay().geography.roads.iter().find(|road| road.settings.node == id).cloned();
        let is_new = this.bind().plan.as_ref().map(Arc::as_ptr) != plan.as_ref().map(Arc::as_ptr);
        this.bind_mut().plan.clone_from(&plan);
        if this.bind().refusal.is_none() && (is_new || in_editor()) {
            let describe =
                |road: &Arc<Road>| road.describe_problem(&view.land, |point| view.global_of(point));
            Self::set_problem(&this, plan.as_ref().and_then(describe));
        }
        let look = BridgeLook::of(&this.bind(), terrain_above(&this));
        let bridges = plan.map(|road| road.bridges()).unwrap_or_default();
        if this.bind_mut().built_bridges.replace(look.clone()).as_ref() != Some(&look) || is_new {
            look.build(&mut this, &bridges, view);
        }
        if this.is_instance_valid() {
            bridges::place(&this, &bridges, view);
        }
    }
}
