use std::collections::HashSet;

use glam::{DVec2, DVec3, I64Vec2, USizeVec2, Vec3, Vec3Swizzles};
use karst_base::Progress;
use karst_terrain::{Brush, BrushTool, Landscape, Overlay};

use crate::{described, generated};

const WHOLE: (I64Vec2, USizeVec2) = (I64Vec2::ZERO, USizeVec2::splat(97));

/// Land whose tunnels break through in many places, with a hole of this radius in its middle.
fn holed(terrain: &str, radius: f32) -> Landscape {
    let settings = "resolution: (97, 97), cave_enabled: true, cave_mouth_share: 1, cave_density: 0.8";
    let land = generated(&described(&format!("{settings}, {terrain}"), ""));
    let brush = Brush {
        tool: BrushTool::CutHole,
        cell: land.centre(),
        radius,
        strength: 1.0,
        falloff: 0.0,
        image: None,
    };
    land.with_overlay(Overlay { edits: land.brushed(&brush).unwrap(), ..Overlay::default() })
}

fn triangles(corners: Vec<Vec3>) -> Vec<[Vec3; 3]> {
    corners.as_chunks().0.to_vec()
}

#[test]
fn the_skin_stays_closed_under_a_hole_and_has_no_ground_there() {
    for terrain in ["seed: 1", "seed: 2, amplitude: 0", "seed: 3, cave_depth_range: (15, 40)"] {
        let land = holed(terrain, 36.0);
        let piece = land.piece(WHOLE, true, 0, &Progress::default()).unwrap();
        let mut sum = DVec3::ZERO;
        for corners in triangles(piece.closed_surface(-200.0)) {
            let [a, b, c] = corners.map(|corner| corner.as_dvec3());
            let face = (c - a).cross(b - a);
            sum += face;
            let middle = (a + b + c) / 3.0;
            if middle.xz().length() < 34.0 && face.normalize().y > 0.3 {
                assert!(
                    middle.y < land.surface_at(middle.xz()).unwrap().position.y - 1e-3,
                    "{terrain}: {middle}"
                );
            }
        }
        assert!(sum.length() < 0.01, "{terrain}: {sum}");
    }
}

#[test]
fn a_part_of_a_piece_has_the_bits_of_the_whole() {
    for terrain in ["seed: 1, cell_size: 0.7", "seed: 2, cell_size: 5.3"] {
        let land = holed(terrain, 11.0);
        let whole = land.piece(WHOLE, true, 0, &Progress::default()).unwrap();
        let part = (I64Vec2::new(27, 31), USizeVec2::new(45, 38));
        let part = land.part_of_piece(part, WHOLE, &Progress::default()).unwrap();
        let [from_whole, from_part] = [whole, part].map(|piece| {
            let is_near = |corner: &Vec3| corner.xz().abs().max_element() < 15.25 * land.cell_size();
            let near = triangles(piece.closed_surface(-500.0))
                .into_iter()
                .filter(|corners| corners.iter().all(is_near));
            near.map(|corners| corners.map(|corner| corner.to_array().map(f32::to_bits)))
                .collect::<HashSet<_>>()
        });
        assert!(from_whole.len() > 3000 && from_whole == from_part, "{terrain}");
    }
}

#[test]
fn coarse_triangles_leave_holes_out_and_are_the_same_in_any_rectangle() {
    let land = holed("seed: 1", 6.0);
    let coarse = |cells| triangles(land.coarse_triangles(21, cells, &Progress::default()).unwrap());
    let all = coarse([DVec2::NEG_INFINITY, DVec2::INFINITY]);
    assert!((2 * 384..2 * 396).contains(&all.len()), "{}", all.len());
    assert!(all.as_flattened().iter().all(|corner| corner.xz().length() > 4.0));
    let some = coarse([DVec2::new(33.0, 41.5), DVec2::new(200.0, 62.0)]);
    assert!(some.len() > 100 && some.iter().all(|triangle| all.contains(triangle)));
    assert!(coarse([DVec2::splat(100.0), DVec2::splat(120.0)]).is_empty());
}
