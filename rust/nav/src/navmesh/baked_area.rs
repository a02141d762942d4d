//! The area and the triangles that the bake of one tile sees.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::{TILE_CELLS, TileKey};

/// Recast needs this many cells around a tile, besides the agent's radius.
const EXTRA_BORDER_CELLS: f32 = 3.0;

/// Returns how many metres a bake must see around its tile, so that the tile's border is no edge to keep away from.
pub fn tile_border(cell_size: f32, agent_radius: f32) -> f32 {
    let cells = (agent_radius / cell_size).ceil() + EXTRA_BORDER_CELLS;
    // The engine warns of a border that rounding has left just short of whole cells.
    let border = cells * cell_size;
    if border % cell_size > cell_size / 2.0 { border.next_up() } else { border }
}

/// Returns a tile with its border, which the engine rounds up to whole cells.
pub fn baked_area(key: TileKey, cell_size: f32, border: f32) -> [Vec2; 2] {
    let border = (border / cell_size).ceil();
    let first = Vec2::new(key[0] as f32, key[1] as f32) * TILE_CELLS as f32;
    [first - border, first + TILE_CELLS as f32 + border].map(|cells| cells * cell_size)
}

/// Lists the clockwise triangles whose boxes reach into an area. One with an index out of range is left out.
pub fn triangles_near(
    coordinates: &[f32],
    indices: &[i32],
    [low, high]: [Vec2; 2],
) -> impl Iterator<Item = [Vec3; 3]> {
    let vertices = coordinates.as_chunks().0;
    let vertex = |index: i32| vertices.get(index as usize).copied().map(Vec3::from_array);
    // The engine has turned them counter-clockwise, as it will do again.
    let triangle = move |&[a, b, c]: &[i32; 3]| Some([vertex(a)?, vertex(c)?, vertex(b)?]);
    let is_near = move |&[a, b, c]: &[Vec3; 3]| {
        a.min(b).min(c).xz().cmple(high).all() && a.max(b).max(c).xz().cmpge(low).all()
    };
    indices.as_chunks().0.iter().filter_map(triangle).filter(is_near)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bake_sees_its_border_and_the_triangles_that_reach_it() {
        let area = baked_area([1, 0], 0.25, tile_border(0.25, 0.4));
        assert_eq!(area, [Vec2::new(14.75, -1.25), Vec2::new(33.25, 17.25)]);

        let corners = [Vec3::ZERO, Vec3::Z, Vec3::X, Vec3::X * 15.0];
        let coordinates = corners.map(|corner| corner.to_array());
        let indices = [0, 1, 2, 0, 1, 3, 0, 3, 9];
        let near: Vec<_> = triangles_near(coordinates.as_flattened(), &indices, area).collect();
        assert_eq!(near, [[corners[0], corners[3], corners[1]]]);
    }
}
