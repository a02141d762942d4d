//! Putting generated land in place.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use glam::DVec2;
use godot::classes::{ArrayMesh, Image, Material, MeshInstance3D, StaticBody3D};
use godot::global::Error;
use godot::prelude::*;
use karst_base::{Progress, SettingError};
use karst_terrain::elevation::{self, ExportFormat};
use karst_terrain::{Carved, Landscape};

use super::ProceduralTerrain;
use super::making::{Drawn, Made, Whole};
use super::settings::Described;
use crate::chunks::Chunks;
use crate::collider::Ground;
use crate::look::Look;
use crate::mesh::EngineBytes;
use crate::streaming::{Change, Site};
use crate::{collider, mesh};
use karst_scene::children::{
    add_generated_child, child_or_new, generated_child, is_generated, remove_generated_child,
};
use karst_scene::files::write_file;
use karst_scene::last_error::{Failure, fail};
use karst_scene::objects::{emit, in_editor};
use karst_scene::physics;
use karst_scene::threads;

/// The editor gets no collider for more vertices than this, since building it would stall the view.
const EDITOR_COLLIDER_VERTICES: usize = 1025 * 1025;

const QUICK_PREVIEW: Duration = Duration::from_millis(250);
/// A preview gets its collider only when its settings have rested this long.
const COLLIDER_DELAY: Duration = Duration::from_millis(400);

pub struct Land {
    pub described: Described,
    pub scape: Arc<Landscape>,
    /// The cell under the node, which a shift of the origin changes.
    pub centre: DVec2,
    id: u64,
    look: Look,
    /// Of the whole mesh.
    material: Option<Gd<Material>>,
    /// Land that is drawn in chunks makes it only when asked.
    whole: OnceLock<(Gd<ArrayMesh>, Carved)>,
    pub heightmap: Option<Gd<Image>>,
}

impl std::ops::Deref for Land {
    type Target = Landscape;

    fn deref(&self) -> &Landscape {
        &self.scape
    }
}

impl Land {
    pub fn whole(&self) -> &(Gd<ArrayMesh>, Carved) {
        self.whole.get_or_init(|| match Whole::<EngineBytes>::of(self, &Progress::default()) {
            Ok(whole) => self.meshed(whole.in_engine(|bytes| bytes.0)),
            Err(_) => (ArrayMesh::new_gd(), Carved::default()),
        })
    }

    fn meshed(
        &self,
        Whole { ground, caves, cave_surface }: Whole<PackedByteArray>,
    ) -> (Gd<ArrayMesh>, Carved) {
        let (low, high) = self.field.bounds();
        let below = cave_surface.map(|surface| {
            mesh::chunk_surface(
                surface.map(mesh::bytes_of),
                (caves.corners().fold(low, glam::Vec3::min), high),
                None,
            )
        });
        let mesh = mesh::array_mesh([mesh::plain_surface(ground, (low, high))].into_iter().chain(below));
        self.dress(&mesh);
        (mesh, caves)
    }

    fn dress(&self, mesh: &Gd<ArrayMesh>) {
        (0..mesh.get_surface_count())
            .for_each(|surface| mesh.clone().surface_set_material(surface, self.material.as_ref()));
    }
}

impl ProceduralTerrain {
    /// Does what entering a running game calls for, unless that has been done.
    pub fn generate_if_due(this: Gd<Self>) {
        let node = this.bind();
        let is_current = node
            .land
            .as_ref()
            .is_some_and(|land| Self::describe(&this).is_ok_and(|now| now == land.described));
        let is_due = node.generate_on_ready && !is_current && !node.job.is_running() && !in_editor();
        drop(node);
        if is_due {
            // Cameras and players may not be in place until the first frame.
            Self::generate_for(this, &[]);
        }
    }

    /// The viewers are in metres from the node.
    pub(super) fn generate_for(mut this: Gd<Self>, viewers: &[DVec2]) -> Error {
        this.bind_mut().job.cancel();
        let (described, stages) = (Self::describe_afresh(&this), this.bind().stages.clone());
        let result = described
            .map_err(Failure::from)
            .and_then(|described| Made::of(described, &stages, viewers, &Progress::default()));
        Self::finish(this, result.map(|made| made.in_engine(|bytes: EngineBytes| bytes.0)), false)
    }

    /// For those who ask before the terrain's turn to get ready has come.
    pub fn generate_early(this: Gd<Self>) {
        if !threads::is_main() || !this.is_inside_tree() {
            return;
        }
        let is_early = !this.is_node_ready() || this.bind().awaits_ready_signal;
        if is_early && this.bind().last_error.get().is_empty() {
            Self::generate_if_due(this);
        }
    }

    /// Differs for each land that it has had.
    pub fn land_id(&self) -> Option<u64> {
        self.land.as_ref().map(|land| land.id)
    }

    pub(super) fn try_heightmap(this: &Gd<Self>) -> Result<Option<Gd<Image>>, Failure> {
        let (terrain, stages) = (Self::describe_afresh(this)?.settings.check()?, this.bind().stages.clone());
        Ok(mesh::image(
            terrain.resolution(),
            &terrain.heightmap::<EngineBytes>(&stages, &Progress::default())?.0,
        ))
    }

    pub(super) fn start(mut this: Gd<Self>, described: Result<Described, SettingError>) {
        let (owner, viewers) = (this.clone().upcast(), Self::viewer_places(&this));
        let stages = this.bind().stages.clone();
        this.bind_mut().job.start(&owner, move |progress| Made::of(described?, &stages, &viewers, progress));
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
                Self::rebuild_collider(this);
                return;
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
        let Made { described, land: scape, shading, drawn } = match result {
            Ok(made) => made,
            Err(failure) => return fail(&this, |node| &mut node.last_error, "generation_failed", failure),
        };
        for lack in described.lacks.iter().filter(|_| !in_editor()) {
            godot::global::push_warning(vslice![format!("ProceduralTerrain: {lack}")]);
        }
        let standing = Self::bodies_above_ground(&this);
        let (look, heightmap) =
            (Look::new(&described.settings, &scape, shading), mesh::heightmap(&scape.field));
        let (id, centre) = (this.bind().revision, scape.centre());
        let land = Land {
            described,
            scape,
            centre,
            id,
            look,
            material: None,
            whole: OnceLock::new(),
            heightmap: heightmap.clone(),
        };
        let mut node = this.bind_mut();
        let (is_first, old_chunks) = (node.land.replace(land).is_none(), node.chunks.take());
        (node.revision, node.is_collider_stale, node.ground) = (node.revision + 1, true, None);
        node.last_error.clear();
        node.watchers.doubt();
        node.apply_material();
        drop(node);

        let gone = old_chunks
            .into_iter()
            .flat_map(|mut chunks| chunks.plan.take_all())
            .map(|(_, members)| Change::Went(members.into()));
        let changes: Vec<_> = gone.chain(Self::draw(&mut this, drawn)).collect();
        let code = if is_preview { Error::OK } else { Self::rebuild_collider(this.clone()) };
        Self::update_ticking(&this, this.is_inside_tree());
        Self::refresh_navmesh(&this, is_first);
        standing.into_iter().for_each(|(body, height)| Self::set_down(&this, body, height));
        Self::announce(&this, changes);
        let is_current = this.is_instance_valid() && this.bind().land_id() == Some(id);
        // Land in chunks makes its whole mesh only for a listener.
        if is_current && this.has_connections("generated") {
            emit(&this, "generated", vslice![Self::get_mesh(this.clone()), heightmap]);
        }
        code
    }

    /// Returns the chunks that have come.
    fn draw(this: &mut Gd<Self>, drawn: Drawn<PackedByteArray>) -> Vec<Change<crate::chunks::Chunk>> {
        let Some((scape, centre)) = this.bind().land.as_ref().map(|land| (land.scape.clone(), land.centre))
        else {
            return Vec::new();
        };
        match drawn {
            Drawn::Whole(whole) => {
                let mesh = this
                    .bind()
                    .land
                    .as_ref()
                    .map(|land| land.whole.get_or_init(|| land.meshed(whole)).0.clone());
                remove_generated_child(this, "Chunks");
                child_or_new::<MeshInstance3D>(this, "Mesh").set_mesh(mesh.as_ref());
                Vec::new()
            }
            Drawn::Chunks(layout, families) => {
                remove_generated_child(this, "Mesh");
                let Some(material) = this.bind().material_for(true) else { return Vec::new() };
                let mut chunks = Chunks::of_land(Site::new(this, "Chunks", &scape, centre), layout, material);
                let (came, is_unsettled) =
                    (families.iter().map(|(family, _)| Change::Came(*family)).collect(), families.is_empty());
                families.into_iter().for_each(|(family, parts)| chunks.add(family, parts));
                if let Some(outlook) = Self::outlook(this).filter(|_| !is_unsettled) {
                    chunks.look(&Self::viewers(this, &outlook), 0.0);
                    chunks.tell_material(outlook.to_world);
                }
                let mut node = this.bind_mut();
                (node.chunks, node.is_unsettled, node.was_streaming) =
                    (Some(chunks), is_unsettled && !in_editor(), true);
                came
            }
        }
    }

    fn material_for(&self, chunks: bool) -> Option<Gd<Material>> {
        let (land, is_arid) = (self.land.as_ref()?, self.palette == Self::PALETTE_ARID);
        let built_in =
            || land.look.material(chunks && land.world().is_some(), is_arid, self.shore_line, self.snow_line);
        Some(self.material.clone().unwrap_or_else(built_in))
    }

    pub(super) fn apply_material(&mut self) {
        let (whole, of_chunks) =
            (self.material_for(false), self.chunks.as_ref().and_then(|_| self.material_for(true)));
        if let Some(land) = &mut self.land {
            land.material = whole;
            land.whole.get().inspect(|(mesh, _)| land.dress(mesh));
        }
        if let Some((chunks, material)) = self.chunks.as_mut().zip(of_chunks) {
            chunks.set_material(material);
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

    pub(super) fn rebuild_collider(mut this: Gd<Self>) -> Error {
        let mut node = this.bind_mut();
        (node.is_collider_stale, node.ground) = (false, None);
        let is_streamed =
            |land: &Land| land.world().is_some() || land.described.chunks.is_some() && land.has_caves();
        let fits = |land: &&Land| {
            !in_editor()
                || is_streamed(land)
                || land.field.size().element_product() <= EDITOR_COLLIDER_VERTICES
        };
        let land = node.land.as_ref().filter(fits).filter(|_| node.collision_enabled);
        let (plan, layer) = (
            land.map(|land| (is_streamed(land), land.scape.clone(), land.centre)),
            node.collision_layer as u32,
        );
        drop(node);
        match plan {
            None => remove_generated_child(&mut this, "Collider"),
            Some((true, land, centre)) => {
                let ground = Ground::of_land(Site::new(&mut this, "Collider", &land, centre), layer);
                this.bind_mut().ground = Some(ground);
            }
            Some((false, ..)) => {
                let mut body = generated_child(&this, "Collider").unwrap_or_else(StaticBody3D::new_alloc);
                body.set_collision_layer(layer);
                if let Some(land) = &this.bind().land {
                    let none = Carved::default();
                    collider::set_shapes(
                        &mut body,
                        &land.field,
                        if land.has_caves() { &land.whole().1 } else { &none },
                    );
                }
                if !is_generated(&body) {
                    remove_generated_child(&mut this, "Collider");
                    add_generated_child(&mut this, "Collider", &body);
                }
                if physics::is_refused(&body) {
                    // The next generation then tries a new body.
                    remove_generated_child(&mut this, "Collider");
                    return this.bind().last_error.report("ProceduralTerrain", physics::out_of_bodies());
                }
            }
        }
        Error::OK
    }
}
