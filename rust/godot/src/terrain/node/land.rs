//! Putting generated land in place, and reading it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use glam::{DAffine3, DVec3};
use godot::classes::{ArrayMesh, Image, MeshInstance3D, StaticBody3D};
use godot::global::Error;
use godot::prelude::*;
use karst_base::{Progress, SettingError};
use karst_terrain::elevation::{self, ExportFormat};
use karst_terrain::layers::Stages;
use karst_terrain::{ByteBuffer, ErosionMaps, Generated, Heightfield, TerrainSettings};

use super::ProceduralTerrain;
use super::settings::Described;
use crate::convert::precise;
use crate::files::write_file;
use crate::last_error::Failure;
use crate::objects::{
    add_generated_child, child_or_new, emit, generated_child, global_transform, in_editor,
    remove_generated_child,
};
use crate::terrain::look::Look;
use crate::terrain::mesh::EngineBytes;
use crate::terrain::{collider, mesh};

/// The editor gets no collider for more vertices than this, since building it would stall the view.
const EDITOR_COLLIDER_VERTICES: usize = 1025 * 1025;

const QUICK_PREVIEW: Duration = Duration::from_millis(250);
/// A preview gets its collider only when its settings have rested this long.
const COLLIDER_DELAY: Duration = Duration::from_millis(400);

static GENERATIONS: AtomicU64 = AtomicU64::new(0);

/// Changes whenever any terrain gets new land.
pub fn generation_count() -> u64 {
    GENERATIONS.load(Relaxed)
}

pub struct Land {
    settings: TerrainSettings,
    pub field: Heightfield,
    pub maps: Option<Arc<ErosionMaps>>,
    look: Look,
    pub mesh: Gd<ArrayMesh>,
    pub heightmap: Option<Gd<Image>>,
}

/// All that can be made away from the main thread.
pub struct Made<B> {
    described: Described,
    generated: Generated<B>,
    shading: Option<Vec<u8>>,
}

impl<B: ByteBuffer> Made<B> {
    pub fn of(described: Described, stages: &Stages, progress: &Progress) -> Result<Self, Failure> {
        let generated = described.settings.check()?.generate(stages, progress)?;
        let shading = generated.maps.as_ref().map(|maps| maps.shading(described.settings.cell_size));
        Ok(Self { described, generated, shading })
    }

    pub fn map<C>(self, convert: impl Fn(B) -> C) -> Made<C> {
        let Self { described, generated: Generated { field, surface, maps }, shading } = self;
        Made { described, generated: Generated { field, surface: surface.map(convert), maps }, shading }
    }
}

impl ProceduralTerrain {
    /// Does what entering a running game calls for, unless that has been done.
    pub fn generate_if_due(this: Gd<Self>) {
        let node = this.bind();
        let is_current = node
            .land
            .as_ref()
            .is_some_and(|land| Self::describe(&this).is_ok_and(|now| now.settings == land.settings));
        let is_due = node.generate_on_ready && !is_current && !node.job.is_running() && !in_editor();
        drop(node);
        if is_due {
            Self::generate(this);
        }
    }

    /// For those who ask before the terrain's turn to get ready has come.
    pub fn generate_early(this: Gd<Self>) {
        if this.is_inside_tree() && !this.is_node_ready() && this.bind().last_error.get().is_empty() {
            Self::generate_if_due(this);
        }
    }

    /// Its heights as a collider, if it has one on a layer of `mask`. Not read from the physics shapes,
    /// which differ by engine and may be absent in the editor.
    pub fn collider(&self, mask: u32) -> Option<karst_nav::Collider> {
        let Land { field, .. } = self
            .land
            .as_ref()
            .filter(|_| self.collision_enabled && self.collision_layer as u32 & mask != 0)?;
        let shape = karst_nav::Shape::HeightMap {
            width: field.size().x,
            heights: field.rows().flatten().copied().collect(),
        };
        let spacing = DAffine3::from_scale(DVec3::splat(field.cell_size().into()).with_y(1.0));
        Some((shape, global_transform(&self.base()) * spacing))
    }

    /// Differs for each land that it has had.
    pub fn land_id(&self) -> Option<InstanceId> {
        self.land.as_ref().map(|land| land.mesh.instance_id())
    }

    pub(super) fn try_heightmap(this: &Gd<Self>) -> Result<Option<Gd<Image>>, Failure> {
        let (terrain, stages) = (Self::describe_afresh(this)?.settings.check()?, this.bind().stages.clone());
        Ok(mesh::image(
            terrain.resolution(),
            &terrain.heightmap::<EngineBytes>(&stages, &Progress::default())?.0,
        ))
    }

    pub(super) fn start(mut this: Gd<Self>, described: Result<Described, SettingError>) {
        let (owner, stages) = (this.clone().upcast(), this.bind().stages.clone());
        this.bind_mut().job.start(&owner, move |progress| Made::of(described?, &stages, progress));
    }

    /// A running preview that is quick or nearly done is left to finish, so that dragging a slider keeps showing land.
    pub(super) fn preview(mut this: Gd<Self>) {
        let (described, node) = (Self::describe(&this), this.bind());
        if let Some((shown, since)) = &node.previewed {
            let is_worth_finishing =
                node.job.is_running() && (since.elapsed() < QUICK_PREVIEW || node.job.ratio() > 0.6);
            let is_settled =
                *shown == described && !node.job.is_running() && since.elapsed() > COLLIDER_DELAY;
            if is_settled && node.is_collider_stale {
                drop(node);
                return Self::rebuild_collider(this);
            }
            if is_worth_finishing || *shown == described {
                return;
            }
        }
        drop(node);
        this.bind_mut().previewed = Some((described.clone(), Instant::now()));
        this.update_configuration_warnings();
        if described.is_ok() {
            Self::start(this, described);
        }
    }

    pub(super) fn finish(
        mut this: Gd<Self>,
        result: Result<Made<PackedByteArray>, Failure>,
        is_preview: bool,
    ) -> Error {
        let Made {
            described: Described { settings, lacks },
            generated: Generated { field, surface, maps },
            shading,
        } = match result {
            Ok(made) => made,
            Err(failure) => {
                let message = failure.message.to_variant();
                let code = this.bind_mut().last_error.report("ProceduralTerrain", failure);
                emit(&this, "generation_failed", &[message]);
                return code;
            }
        };
        for lack in lacks.iter().filter(|_| !in_editor()) {
            godot::global::push_warning(vslice![format!("ProceduralTerrain: {lack}")]);
        }
        let (mesh, heightmap) = (mesh::array_mesh(&field, surface), mesh::heightmap(&field));
        let (arguments, look) =
            ([mesh.to_variant(), heightmap.to_variant()], Look::new(&settings, &field, shading));
        let mut node = this.bind_mut();
        let is_first =
            node.land.replace(Land { settings, field, maps, look, mesh: mesh.clone(), heightmap }).is_none();
        node.last_error.clear();
        node.apply_material();
        node.is_collider_stale = true;
        drop(node);

        child_or_new::<MeshInstance3D>(&mut this, "Mesh").set_mesh(&mesh);
        if !is_preview {
            Self::rebuild_collider(this.clone());
        }
        GENERATIONS.fetch_add(1, Relaxed);
        Self::refresh_navmesh(&this, is_first);
        emit(&this, "generated", &arguments);
        Error::OK
    }

    pub(super) fn apply_material(&mut self) {
        if let Some(land) = &mut self.land {
            let built_in =
                || land.look.material(self.palette == Self::PALETTE_ARID, self.shore_line, self.snow_line);
            let material = self.material.clone().unwrap_or_else(built_in);
            land.mesh.surface_set_material(0, &material);
        }
    }

    pub(super) fn write_heightmap(this: Gd<Self>, path: &GString) -> Result<(), Failure> {
        let refuse = |code, cause: &str| Failure::new(code, format!("cannot export {path}: {cause}"));
        let format = ExportFormat::of_path(&path.to_string());
        let format = format.ok_or_else(|| {
            refuse(Error::ERR_FILE_UNRECOGNIZED, "its name must end in .exr, .png, .r16 or .raw")
        })?;
        let heights = Self::with_land(this, |land| Some(land.field.heights()));
        let heights = heights
            .ok_or_else(|| refuse(Error::ERR_UNCONFIGURED, "there is no land yet; call generate() first"))?;
        write_file(
            path,
            &elevation::write(&heights, format).map_err(|cause| refuse(Error::FAILED, &cause.to_string()))?,
        )
    }

    pub(super) fn rebuild_collider(mut this: Gd<Self>) {
        this.bind_mut().is_collider_stale = false;
        let node = this.bind();
        let fits =
            |land: &&Land| !in_editor() || land.field.size().element_product() <= EDITOR_COLLIDER_VERTICES;
        let Some(land) = node.land.as_ref().filter(fits).filter(|_| node.collision_enabled) else {
            drop(node);
            return remove_generated_child(&mut this, "Collider");
        };
        let mut body = generated_child(&this, "Collider").unwrap_or_else(StaticBody3D::new_alloc);
        body.set_collision_layer(node.collision_layer as u32);
        collider::set_shapes(&mut body, &land.field);
        drop(node);
        if body.get_parent().is_none() {
            add_generated_child(&mut this, "Collider", &body);
        }
    }

    pub(super) fn with_land<T>(this: Gd<Self>, read: impl FnOnce(&Land) -> Option<T>) -> Option<T> {
        if this.bind().land.is_none() {
            Self::generate_early(this.clone());
        }
        this.is_instance_valid().then(|| read(this.bind().land.as_ref()?))?
    }

    /// The global point and normal where the vertical through `position` meets the surface.
    pub(super) fn surface_at(this: Gd<Self>, position: Vector3) -> Option<(DVec3, DVec3)> {
        let to_world = global_transform(&this);
        let to_local = Some(to_world.inverse()).filter(|inverse| inverse.is_finite())?;
        let start = to_local.transform_point3(precise(position).with_y(to_world.translation.y));
        let hit = Self::with_land(this, |land| {
            land.field.meet_line(start, to_local.transform_vector3(DVec3::NEG_Y))
        })?;
        let normal = to_local.matrix3.transpose() * hit.normal.as_dvec3();
        Some((to_world.transform_point3(hit.position), normal.normalize()))
    }
}
