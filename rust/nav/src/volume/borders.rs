//! Where a straight move leaves the free cells. Avoidance asks this for each agent in each tick.

use glam::{DVec3, IVec3};
use karst_movement::MapBorder;

use super::NavQuery;
use crate::cell_line::{CellLine, Crossing};
use crate::octree::cells_between;

impl NavQuery<'_> {
    /// Returns where the middle of an agent would first meet a wall or a drop on a straight move.
    ///
    /// A walker starts at its feet and follows the floor, so only the level part of its move counts. From just
    /// outside the free cells, an agent may move along them or back to them, but no further away. The grid knows
    /// of no border for an agent that is far from any free cell, and the sides of its box are not borders.
    pub fn find_border(&self, from: DVec3, to: DVec3) -> Option<MapBorder> {
        let frame = &self.volume.frame;
        let start = frame.in_cells(from);
        let mut along = frame.from_world.transform_vector3(to - from) / frame.cell;
        let is_in_box =
            start.cmpge(DVec3::new(0.0, -0.5, 0.0)).all() && start.cmplt(frame.size().as_dvec3()).all();
        if !is_in_box || !along.is_finite() {
            return None;
        }
        // The move is traced from the nearest free point, which is the start itself for most agents.
        let (free_start, crossing) = match self.floors() {
            Some(floors) => {
                along.y = 0.0;
                let (floor, point) =
                    floors.nearest_safe_point(start, self.layer.radius + 1.5 * frame.cell.x)?;
                (point, floors.walk(floor, point, along, |_, _| true).err()?)
            }
            None => {
                let point = self.nearest_point_in_free_cell(start)?;
                (point, self.fly(point, along)?)
            }
        };
        let step = crossing.step.as_dvec3();
        let fraction = crossing.fraction + (free_start - start).dot(step).max(0.0) / along.dot(step);
        (fraction < 1.0).then(|| MapBorder {
            distance: (fraction * (along * frame.cell).length()) as f32,
            normal: frame.to_world.transform_vector3(-step).as_vec3(),
        })
    }

    fn fly(&self, from: DVec3, along: DVec3) -> Option<Crossing> {
        let tree = self.layer.grid.cells();
        let mut cell = from.as_ivec3();
        let blocked = CellLine::new(cell, from, along).find(|crossing| {
            cell += crossing.step;
            tree.is_solid(cell)
        });
        blocked.filter(|_| tree.contains(cell))
    }

    fn nearest_point_in_free_cell(&self, point: DVec3) -> Option<DVec3> {
        let tree = self.layer.grid.cells();
        let own = point.floor().as_ivec3();
        if !tree.is_solid(own) {
            return Some(point);
        }
        let nearest_in = |cell: IVec3| point.clamp(cell.as_dvec3() + 1e-4, cell.as_dvec3() + (1.0 - 1e-4));
        let reach = (self.layer.radius / self.cell_size() + 1.0).ceil().min(4.0) as i32;
        (1..=reach).find_map(|ring| {
            cells_between(own - ring, own + ring)
                .filter(|&cell| !tree.is_solid(cell))
                .map(nearest_in)
                .min_by(|a, b| a.distance_squared(point).total_cmp(&b.distance_squared(point)))
        })
    }
}
