//! The methods that find, remove, restore and add single instances.

use glam::{DVec2, Vec3Swizzles};
use godot::classes::{CollisionObject3D, PhysicsServer3D};
use godot::global::Error;
use godot::prelude::*;
use karst_base::{SettingError, check_range, derive_seed};
use karst_godot_terrain::{ProceduralTerrain, TerrainView};
use karst_scene::children::generated_child;
use karst_scene::convert::{ToEngine, precise};
use karst_scene::last_error::Failure;
use karst_scene::threads::threads;
use karst_terrain::{Edits, MAX_BRUSH_CELLS, ScatterSettings};

use super::KarstScatter;
use super::queries::GlobalInstance;
use super::streaming::COLLIDERS_CHILD;

/// What stands for no instance.
const NO_ID: i64 = 0;
/// An instance's foot is within this many metres of where it is looked for, apart from its lean.
const FOOT_TOLERANCE: f64 = 0.01;
const HIT_TOLERANCE: f32 = 0.1;

#[threads(main)]
#[godot_api(secondary)]
impl KarstScatter {
    /// The id of the instance whose foot is nearest to a global position, whatever its height. 0 if none is within `radius`.
    #[func(gd_self)]
    fn find_instance(this: Gd<Self>, position: Vector3, #[opt(default = 2.0)] radius: f64) -> i64 {
        let nearest = Self::standing_near(&this, position, radius).map(|near| near.into_iter().next());
        Self::settle(&this, nearest).ok().flatten().map_or(NO_ID, |one| one.instance.id as i64)
    }

    /// The id of the instance that a ray has hit, by its collider or by a body in its scene. `hit` is what
    /// `intersect_ray()` of a physics space gave. 0 if that was something else.
    #[func(gd_self)]
    fn find_instance_from_hit(this: Gd<Self>, hit: VarDictionary) -> i64 {
        let Some(collider) = hit.get("collider").and_then(|value| value.try_to::<Gd<Node>>().ok()) else {
            return NO_ID;
        };
        let holder = generated_child::<Node>(&this, COLLIDERS_CHILD);
        if !holder.is_some_and(|holder| holder.is_ancestor_of(&collider)) {
            return this.bind().id_of_scene_with(collider).unwrap_or(NO_ID);
        }
        let foot = || {
            let body = collider.try_cast::<CollisionObject3D>().ok()?;
            let shape_count = PhysicsServer3D::singleton().body_get_shape_count(body.get_rid());
            let index = hit.get("shape")?.try_to().ok().filter(|index| (0..shape_count).contains(index))?;
            let pose =
                body.get_global_transform() * body.shape_owner_get_transform(body.shape_find_owner(index));
            let (shape, offset, _) = this.bind().recipe.as_ref()?.collision.clone()?;
            // In a hit from before an edit, the index may now be that of another instance.
            let bounds = shape.get_debug_mesh()?.get_aabb().grow(HIT_TOLERANCE);
            let point = hit.get("position").and_then(|point| point.try_to::<Vector3>().ok());
            let is_on_it = point.is_none_or(|point| bounds.contains_point(pose.affine_inverse() * point));
            is_on_it.then(|| pose * -offset.engine())
        };
        foot().map_or(NO_ID, |foot| Self::find_instance(this.clone(), foot, 10.0 * FOOT_TOLERANCE))
    }

    /// Whether the instance stands now, in view or not.
    #[func(gd_self)]
    fn has_instance(this: Gd<Self>, id: i64) -> bool {
        Self::standing_with(&this, id).is_ok()
    }

    /// The instance's global transform. If it does not stand, this is the identity, and `get_last_error()` says so.
    #[func(gd_self)]
    fn get_instance_transform(this: Gd<Self>, id: i64) -> Transform3D {
        let found = Self::standing_with(&this, id);
        Self::settle(&this, found).map_or(Transform3D::IDENTITY, |one| one.transform.engine())
    }

    /// What an instance with this id is, counted through `meshes`, then `scenes`, then the children, without empty
    /// entries. It need not stand. -1 while nothing has been placed.
    #[func(gd_self)]
    fn get_instance_kind(this: Gd<Self>, id: i64) -> i64 {
        Self::follow_land(&this);
        let kind = || Some(this.bind().recipe.as_ref()?.kinds.index_of(id as u64) as i64);
        this.is_instance_valid().then(kind).flatten().unwrap_or(-1)
    }

    /// The root of the instance's scene. Null for a mesh, and for a scene that is out of view.
    #[func]
    fn get_instance_node(&self, id: i64) -> Option<Gd<Node3D>> {
        let mut batches = self.instances.get()?.tiles().flat_map(|tile| &tile.parts);
        let batch =
            batches.find(|batch| batch.scene.as_ref().is_some_and(|scene| scene.instance.id == id as u64))?;
        Gd::try_from_instance_id(batch.node?).ok()
    }

    /// Takes an instance away, with its collider, and keeps that in the terrain's `edits`.
    #[func(gd_self)]
    fn remove_instance(this: Gd<Self>, id: i64) -> Error {
        Self::set_removed(&this, id, true)
    }

    /// Undoes `remove_instance()`.
    #[func(gd_self)]
    fn restore_instance(this: Gd<Self>, id: i64) -> Error {
        Self::set_removed(&this, id, false)
    }

    /// Takes away all within `radius` of a global position, whatever their height. Returns their ids.
    #[func(gd_self)]
    fn remove_instances(this: Gd<Self>, position: Vector3, radius: f64) -> PackedInt64Array {
        let removed = Self::standing_near(&this, position, radius).and_then(|near| {
            let things: Vec<_> = near.iter().map(|one| (one.instance.id, one.instance.cell)).collect();
            Self::edit(&this, |settings, view| settings.set_removed(&view.land, &things, true))?;
            Ok(things.iter().map(|&(id, _)| id as i64).collect())
        });
        Self::settle(&this, removed).unwrap_or_default()
    }

    /// Brings back all that were removed within `radius` of a global position. Returns their ids.
    #[func(gd_self)]
    fn restore_instances(this: Gd<Self>, position: Vector3, radius: f64) -> PackedInt64Array {
        let mut things = Vec::new();
        let outcome = Self::edit(&this, |settings, view| {
            let (cell, reach) = circle_on(view, position, radius)?;
            things = settings.removed_within(&view.land, [cell - reach, cell + reach]);
            things.retain(|(_, own)| own.distance(cell) <= reach);
            settings.set_removed(&view.land, &things, false)
        });
        let ids = outcome.map(|()| things.iter().map(|&(id, _)| id as i64).collect());
        Self::settle(&this, ids).unwrap_or_default()
    }

    /// Puts one more on the ground above or below a global position, whatever the rules say. Returns its id, or 0 on an error.
    #[func(gd_self)]
    fn add_instance(this: Gd<Self>, position: Vector3) -> i64 {
        let mut added = 0;
        let outcome = Self::edit(&this, |settings, view| {
            let (edits, id) = settings.add(&view.land, view.cell_under(position))?;
            added = id as i64;
            Ok(edits)
        });
        Self::settle(&this, outcome).map_or(NO_ID, |()| added)
    }
}

/// Returns the middle and the radius in cells.
fn circle_on(view: &TerrainView, position: Vector3, radius: f64) -> Result<(DVec2, f64), SettingError> {
    let cells_per_metre = view.to_cells().x_axis.length();
    check_range("radius", radius, 0.0..=f64::from(MAX_BRUSH_CELLS) / cells_per_metre)?;
    let cell =
        Some(view.cell_under(position)).filter(|cell| cell.abs().max_element() < 1e12 && cell.is_finite());
    Ok((cell.ok_or_else(|| SettingError("the position is not finite".into()))?, radius * cells_per_metre))
}

/// A name that the engine has made up differs from run to run. `duplicate()` turns its `@` into `_`.
fn lasting_name(scatter: &Gd<Node>) -> Option<String> {
    let is_made_up = |name: &str| name.starts_with('@') || name.starts_with("_KarstScatter_");
    let own = Some(scatter.get_name().to_string()).filter(|name| !is_made_up(name));
    [Some(scatter.get("edit_name").to_string()), own].into_iter().flatten().find(|name| !name.is_empty())
}

fn unknown(id: i64) -> Failure {
    Failure::new(Error::ERR_DOES_NOT_EXIST, format!("it has no instance with the id {id}"))
}

impl KarstScatter {
    pub(super) fn edit_key(&self) -> u64 {
        let own = self.to_gd().upcast::<Node>();
        if let Some(name) = lasting_name(&own) {
            return derive_seed(0, &name);
        }
        let siblings = own.get_parent().map(|parent| parent.get_children()).unwrap_or_default();
        let is_alike = |other: &Gd<Node>| {
            other.is_class("KarstScatter")
                && lasting_name(other).is_none()
                && ["seed", "spacing"].into_iter().all(|property| other.get(property) == own.get(property))
        };
        let earlier_twins = siblings.iter_shared().take_while(|other| *other != own).filter(is_alike).count();
        derive_seed(earlier_twins as u64, &format!("@{} {}", self.seed, self.spacing as f32))
    }

    fn settle<T>(this: &Gd<Self>, outcome: Result<T, Failure>) -> Result<T, Error> {
        if !this.is_instance_valid() {
            return outcome.map_err(|failure| failure.code);
        }
        this.bind().last_error.settle("KarstScatter", outcome)
    }

    /// Returns the settings of the instances that are shown, with their terrain.
    fn placed(this: &Gd<Self>) -> Result<(ScatterSettings, Gd<ProceduralTerrain>, TerrainView), Failure> {
        Self::follow_land(this);
        let found = Self::terrain_and_view(this)
            .and_then(|(terrain, view)| Some((this.bind().recipe.as_ref()?.settings.clone(), terrain, view)));
        found.ok_or_else(|| {
            Failure::new(
                Error::ERR_UNCONFIGURED,
                "nothing has been placed, for lack of land or valid settings",
            )
        })
    }

    fn edit(
        this: &Gd<Self>,
        make: impl FnOnce(&ScatterSettings, &TerrainView) -> Result<Edits, SettingError>,
    ) -> Result<(), Failure> {
        let (settings, terrain, _) = Self::placed(this)?;
        ProceduralTerrain::edit(&terrain, |view| make(&settings, view))
    }

    fn set_removed(this: &Gd<Self>, id: i64, is_removed: bool) -> Error {
        let outcome = Self::placed(this).and_then(|(settings, _, view)| {
            let cell = settings.locate(&view.land, id as u64, view.centre).ok_or_else(|| unknown(id))?;
            if !settings.is_removed(&view.land, id as u64, cell) {
                Self::standing_with(this, id)?;
            }
            Self::edit(this, |settings, view| {
                settings.set_removed(&view.land, &[(id as u64, cell)], is_removed)
            })
        });
        Self::settle(this, outcome).err().unwrap_or(Error::OK)
    }

    /// Lists those within `radius` of a position, nearest first.
    fn standing_near(
        this: &Gd<Self>,
        position: Vector3,
        radius: f64,
    ) -> Result<Vec<GlobalInstance>, Failure> {
        circle_on(&Self::placed(this)?.2, position, radius)?;
        let position = precise(position);
        let distance = |one: &GlobalInstance| one.transform.translation.xz().distance(position.xz());
        let mut near = Self::standing_under(this, [position - radius, position + radius])?;
        near.retain(|one| distance(one) <= radius);
        near.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        Ok(near)
    }

    fn standing_with(this: &Gd<Self>, id: i64) -> Result<GlobalInstance, Failure> {
        let (settings, _, view) = Self::placed(this)?;
        let cell = settings.locate(&view.land, id as u64, view.centre).ok_or_else(|| unknown(id))?;
        let place = view.to_world_from(cell).translation;
        let near = Self::standing_under(this, [place - FOOT_TOLERANCE, place + FOOT_TOLERANCE])?;
        near.into_iter().find(|one| one.instance.id == id as u64).ok_or_else(|| unknown(id))
    }

    fn id_of_scene_with(&self, part: Gd<Node>) -> Option<i64> {
        let line: Vec<_> = std::iter::successors(Some(part), |node| node.get_parent())
            .map(|node| node.instance_id())
            .collect();
        let mut batches = self.instances.get()?.tiles().flat_map(|tile| &tile.parts);
        let batch = batches.find(|batch| batch.node.is_some_and(|node| line.contains(&node)))?;
        Some(batch.scene.as_ref()?.instance.id as i64)
    }
}
