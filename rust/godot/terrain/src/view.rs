//! A terrain's land as it stands in the scene, and questions about it in global positions.

use std::sync::Arc;

use glam::{BVec3, DAffine3, DVec2, DVec3, Vec3Swizzles};
use godot::builtin::{Aabb, Vector3};
use karst_scene::changes::{EVERYWHERE, Region};
use karst_scene::convert::{ToEngine, precise};
use karst_terrain::chunks::TrackedBody;
use karst_terrain::{
    CellRect, ChangedArea, HeightEstimate, Landscape, find_cave_mouths, meet_line, rect_around,
};

pub struct TerrainView {
    pub land: Arc<Landscape>,
    /// The cell under the node.
    pub centre: DVec2,
    /// The node's global transform.
    pub to_world: DAffine3,
}

impl TerrainView {
    /// The transform from global positions to cells. It gives heights in cells too.
    pub fn to_cells(&self) -> DAffine3 {
        let shift = DAffine3::from_translation(DVec3::new(self.centre.x, 0.0, self.centre.y));
        shift
            * DAffine3::from_scale(DVec3::splat(1.0 / f64::from(self.land.cell_size())))
            * self.to_world.inverse()
    }

    /// The transform from metres around a cell to global positions.
    pub fn to_world_from(&self, cell: DVec2) -> DAffine3 {
        let metres = (cell - self.centre) * f64::from(self.land.cell_size());
        self.to_world * DAffine3::from_translation(DVec3::new(metres.x, 0.0, metres.y))
    }

    /// The transform from the land's own positions to global ones. It differs from the node's after an origin shift.
    pub fn land_to_world(&self) -> DAffine3 {
        self.to_world_from(self.land.centre())
    }

    /// The first and last cell under a global box, cut to the land.
    pub fn cells_under(&self, [low, high]: Region) -> CellRect {
        let corner =
            |index: u8| DVec3::select(BVec3::new(index & 1 > 0, index & 2 > 0, index & 4 > 0), high, low);
        let cells = (0..8).map(|index| self.to_cells().transform_point3(corner(index)).xz());
        let [first, last] = rect_around(cells);
        [first.max(self.land.limits()[0]), last.min(self.land.limits()[1])]
    }

    /// The global boxes around a change, at any height and `margin` of the terrain's metres wider on each side.
    pub fn regions_of(&self, area: &ChangedArea, margin: f64) -> Vec<Region> {
        // The column over a rectangle of a tilted terrain has no bounds along any axis.
        if self.to_world.y_axis.xz().length() > 1e-6 * self.to_world.y_axis.y.abs() {
            return vec![EVERYWHERE];
        }
        let margin = margin / f64::from(self.land.cell_size());
        let region = |[low, high]: CellRect| {
            let [low, high] = [low - margin, high + margin];
            let corners = [low, low.with_x(high.x), low.with_y(high.y), high]
                .map(|cell| self.to_world_from(cell).translation);
            let [low, high] = corners
                .iter()
                .fold([DVec3::MAX, DVec3::MIN], |[low, high], &corner| [low.min(corner), high.max(corner)]);
            [low.with_y(f64::NEG_INFINITY), high.with_y(f64::INFINITY)]
        };
        area.on_level(0).map(region).collect()
    }

    /// The global box around a change, with room for any height that the ground there has.
    pub fn box_around(&self, area: &ChangedArea) -> Option<Aabb> {
        let cells = area.on_level(0).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        let (low, high) = self.land.height_bounds(cells);
        let half = (cells[1] - cells[0]) / 2.0 * f64::from(self.land.cell_size());
        let corner = DVec3::new(-half.x, low.into(), -half.y);
        let size = DVec3::new(half.x, high.into(), half.y) - corner;
        Some(
            self.to_world_from(cells[0].midpoint(cells[1])).engine()
                * Aabb::new(corner.engine(), size.engine()),
        )
    }

    /// Returns the global point at which a ray comes down through the ground.
    pub fn cast_ray(&self, from: Vector3, to: Vector3) -> Option<DVec3> {
        let to_land = self.land_to_world().inverse();
        let [start, end] = [from, to].map(|point| to_land.transform_point3(precise(point)));
        let direction = (end - start).try_normalize()?;
        let along = self.land.cast_ray(start, direction, start.distance(end))?;
        Some(self.land_to_world().transform_point3(start + direction * along))
    }

    /// Describes a body that stands at a global position, and may touch all within `radius` metres.
    pub fn body_at(&self, position: Vector3, radius: f64) -> TrackedBody {
        let size = radius * self.to_cells().x_axis.length();
        TrackedBody {
            place: self.to_cells().transform_point3(precise(position)).xz(),
            velocity: DVec2::ZERO,
            size,
            reach: size,
        }
    }

    /// Finds the global point and normal where the vertical through `position` meets the surface.
    pub fn surface_at(&self, position: Vector3) -> Option<(DVec3, DVec3)> {
        let to_world = self.land_to_world();
        let to_land = to_world.inverse();
        let start = to_land.transform_point3(precise(position).with_y(self.to_world.translation.y));
        let hit = meet_line(&self.land, start, to_land.transform_vector3(DVec3::NEG_Y))?;
        let normal = to_land.matrix3.transpose() * hit.normal.as_dvec3();
        Some((to_world.transform_point3(hit.position), normal.normalize()))
    }

    /// Finds the surface above or below a global position in the land's own space, and gives it that position's height.
    pub fn point_on_land(&self, position: Vector3) -> Option<DVec3> {
        let to_land = self.land_to_world().inverse();
        let height = to_land.transform_point3(precise(position)).y;
        Some(to_land.transform_point3(self.surface_at(position)?.0).with_y(height))
    }

    /// Returns the global position of a point that has a world cell in X and Z, and a height of the land in Y.
    pub fn global_of(&self, point: DVec3) -> DVec3 {
        self.to_world_from(point.xz() - self.land.origin().as_dvec2()).transform_point3(DVec3::Y * point.y)
    }

    /// Returns NaN off the terrain.
    pub fn height_at(&self, position: Vector3) -> f64 {
        self.surface_at(position).map_or(f64::NAN, |(point, _)| point.y)
    }

    /// Never waits for land to be computed. On a tilted terrain that could, it goes along the terrain's own vertical.
    pub fn estimate_height(&self, position: Vector3) -> HeightEstimate {
        if !self.land.may_keep_waiting() {
            return HeightEstimate { height: self.height_at(position), is_exact: !self.land.is_coarse() };
        }
        let to_world = self.land_to_world();
        let point =
            to_world.inverse().transform_point3(precise(position).with_y(self.to_world.translation.y));
        let off_the_land = HeightEstimate { height: f64::NAN, is_exact: true };
        self.land.estimate_height(point.xz()).map_or(off_the_land, |estimate| HeightEstimate {
            height: to_world.transform_point3(point.with_y(estimate.height)).y,
            is_exact: estimate.is_exact && to_world.y_axis.xz() == DVec2::ZERO,
        })
    }

    pub fn is_hole_at(&self, position: Vector3) -> bool {
        let is_hole = |(point, _): (DVec3, _)| self.land.is_hole_at(self.cell_under(point.engine()));
        self.land.has_holes() && self.surface_at(position).is_some_and(is_hole)
    }

    pub fn is_in_cave(&self, position: Vector3) -> bool {
        self.land.has_caves()
            && self.land.is_in_cave(self.land_to_world().inverse().transform_point3(precise(position)))
    }

    pub fn cave_mouths(&self, position: Vector3, radius: f64) -> impl Iterator<Item = DVec3> + use<> {
        let around = self.body_at(position, radius);
        let to_world = self.land_to_world();
        find_cave_mouths(&self.land, around.place, around.size)
            .into_iter()
            .map(move |mouth| to_world.transform_point3(mouth))
    }
}
