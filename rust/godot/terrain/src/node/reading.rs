//! What can be asked of the land.

use glam::{DAffine3, DVec3};
use godot::classes::{ArrayMesh, Image};
use godot::prelude::*;
use karst_base::{SettingError, check_range};

use super::ProceduralTerrain;
use super::land::Land;
use crate::mesh::raster_image;
use karst_scene::colliders::{DeferredColliders, Shape};
use karst_scene::convert::{ToEngine, precise};
use karst_scene::threads::threads;

/// Of endless land under one `NavGrid3D`.
const MAX_BAKED_VERTICES: u64 = 4097 * 4097;
/// Each is two triangles, and has a column of caves under it.
const MAX_BAKED_COLUMNS: u64 = 2049 * 2049;

#[threads(any)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// The lowest and the highest generated height, in metres above the node.
    #[func(gd_self)]
    fn get_height_range(this: Gd<Self>) -> Vector2 {
        Self::with_land(this, |land| Some(Vector2::new(land.field.bounds().0.y, land.field.bounds().1.y)))
            .unwrap_or_default()
    }

    /// `FORMAT_RF`: the square metres that drain through each vertex. Null without an erosion layer.
    #[func(gd_self)]
    fn get_flow_map(this: Gd<Self>) -> Option<Gd<Image>> {
        Self::with_land(this, |land| raster_image(&land.maps.as_ref()?.flow))
    }

    /// `FORMAT_RF`: the metres of scree and silt on each vertex. Null without an erosion layer.
    #[func(gd_self)]
    fn get_sediment_map(this: Gd<Self>) -> Option<Gd<Image>> {
        Self::with_land(this, |land| raster_image(&land.maps.as_ref()?.sediment))
    }

    /// `FORMAT_RF`: the slope at each vertex, in degrees. Null before the first generation.
    #[func(gd_self)]
    fn get_slope_map(this: Gd<Self>) -> Option<Gd<Image>> {
        Self::with_land(this, |land| raster_image(&land.field.slopes()))
    }

    /// How many layers it has computed in all. An edit adds those from the edited one on.
    #[func]
    fn get_computed_layer_count(&self) -> i64 {
        self.stages.layers_run() as i64
    }

    /// The mesh, with normals, tangents and UVs, and caves as a second surface. Of endless land, the window at `offset`.
    /// Null before the first generation.
    #[func(gd_self)]
    pub(super) fn get_mesh(this: Gd<Self>) -> Option<Gd<ArrayMesh>> {
        Self::with_land(this, |land| Some(land.whole().0.clone()))
    }

    /// `FORMAT_RF`, in metres above the node, a pixel per vertex. Null before the first generation.
    #[func(gd_self)]
    fn get_heightmap(this: Gd<Self>) -> Option<Gd<Image>> {
        Self::with_land(this, |land| land.heightmap.clone())
    }

    /// The global height of the ground above or below a global position, loaded or not, and as if it had no cave
    /// mouths. `NAN` off the terrain.
    #[func(gd_self)]
    pub fn get_height_at(this: Gd<Self>, position: Vector3) -> f64 {
        Self::surface_at(this, position).map_or(f64::NAN, |(point, _)| point.y)
    }

    /// The global normal of the triangle above or below a global position. `Vector3.UP` off the terrain.
    #[func(gd_self)]
    fn get_normal_at(this: Gd<Self>, position: Vector3) -> Vector3 {
        Self::surface_at(this, position).map_or(Vector3::UP, |(_, normal)| normal.engine())
    }

    /// Whether a global position is in the air of a cave, loaded or not.
    #[func(gd_self)]
    pub fn is_in_cave(this: Gd<Self>, position: Vector3) -> bool {
        Self::generate_early(this.clone());
        Self::outlook(&this).is_some_and(|outlook| {
            let to_land = outlook.to_world_from(outlook.land.centre()).inverse();
            outlook.land.has_caves() && outlook.land.is_in_cave(to_land.transform_point3(precise(position)))
        })
    }

    /// A global point on the ground in each cave mouth within `radius` of a position, nearest first. It looks at most 1,024 cells far.
    #[func(gd_self)]
    fn find_cave_mouths(this: Gd<Self>, position: Vector3, radius: f64) -> PackedVector3Array {
        Self::generate_early(this.clone());
        let Some(outlook) = Self::outlook(&this) else { return PackedVector3Array::new() };
        let (around, to_world) =
            (outlook.mover_at(position, radius), outlook.to_world_from(outlook.land.centre()));
        outlook
            .land
            .mouths_near(around.place, around.size)
            .into_iter()
            .map(|mouth| to_world.transform_point3(mouth).engine())
            .collect()
    }
}

impl ProceduralTerrain {
    pub(super) fn with_land<T>(this: Gd<Self>, read: impl FnOnce(&Land) -> Option<T>) -> Option<T> {
        if this.bind().land.is_none() {
            Self::generate_early(this.clone());
        }
        this.is_instance_valid().then(|| read(this.bind().land.as_ref()?))?
    }

    /// The global point and normal where the vertical through `position` meets the surface.
    fn surface_at(this: Gd<Self>, position: Vector3) -> Option<(DVec3, DVec3)> {
        Self::with_land(this.clone(), |_| Some(()))?;
        let outlook = Self::outlook(&this)?;
        let to_world = outlook.to_world_from(outlook.land.centre());
        let to_local = to_world.inverse();
        let start = to_local.transform_point3(precise(position).with_y(outlook.to_world.translation.y));
        let hit = outlook.land.meet_line(start, to_local.transform_vector3(DVec3::NEG_Y))?;
        let normal = to_local.matrix3.transpose() * hit.normal.as_dvec3();
        Some((to_world.transform_point3(hit.position), normal.normalize()))
    }

    /// Its land in a global box as a collider, if it has one on a layer of `mask`. Not read from the physics shapes,
    /// which differ by engine and may be absent.
    pub fn collider(
        this: &Gd<Self>,
        mask: u32,
        region: [DVec3; 2],
    ) -> Result<Option<DeferredColliders>, SettingError> {
        let is_seen = this.bind().collision_enabled && this.bind().collision_layer as u32 & mask != 0;
        let Some(outlook) = Self::outlook(this).filter(|_| is_seen) else { return Ok(None) };
        let land = outlook.land.clone();
        let [low, high] = if land.world().is_none() && !land.has_caves() {
            land.limits()
        } else {
            outlook.cells_under(region)
        };
        // Caves are walled up at the rim, which must not reach into the box.
        let Some(vertices) = land.vertices_between(low - 2.0, high + 2.0) else { return Ok(None) };
        let count = (vertices.1.as_dvec2() * land.cave_steps() as f64).element_product() as u64;
        check_range(
            "the number of a terrain's vertices under the box",
            count,
            0..=if land.has_caves() { MAX_BAKED_COLUMNS } else { MAX_BAKED_VERTICES },
        )
        .map_err(|cause| SettingError(format!("{cause}; shrink size")))?;
        let to_world = outlook.to_world_from(vertices.0.as_dvec2() + (vertices.1 - 1).as_dvec2() / 2.0);
        let deepest = to_world.inverse().transform_point3(region[0]).y
            - region[0].distance(region[1]) / to_world.y_axis.length();
        Ok(Some(Box::new(move |progress| {
            let piece = land.piece(vertices, true, land.threads(), &progress.silenced())?;
            if piece.caves.triangles.is_empty() {
                let shape = Shape::HeightMap { width: vertices.1.x, heights: piece.field.heights().values };
                return Ok(vec![(
                    shape,
                    to_world * DAffine3::from_scale(DVec3::splat(land.cell_size().into()).with_y(1.0)),
                )]);
            }
            let floor = piece
                .caves
                .corners()
                .fold(piece.field.bounds().0.y.min(deepest as f32), |floor, corner| floor.min(corner.y));
            Ok(vec![(Shape::Triangles { corners: piece.skin(floor - 1.0), filled: true }, to_world)])
        })))
    }
}
