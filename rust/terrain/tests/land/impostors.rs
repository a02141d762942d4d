use glam::{I64Vec2, Vec2, Vec3, Vec4};
use karst_base::Progress;
use karst_terrain::chunks::Tile;
use karst_terrain::impostors::{
    FLOATS_PER_IMPOSTOR, ImpostorAtlas, ModelBounds, ModelSurface, ModelVertex, Sides,
};
use karst_terrain::plants::{Picture, TextureBytes};
use karst_terrain::{ScatterMask, ScatterSettings};

use crate::{described, endless};

const RED: Vec4 = Vec4::new(1.0, 0.0, 0.0, 1.0);
const BLUE: Vec4 = Vec4::new(0.0, 0.0, 1.0, 1.0);

/// An upright square that faces +Z.
fn wall(z: f32, color: Vec4, sides: Sides) -> ModelSurface {
    let vertex = |(u, v)| ModelVertex {
        position: Vec3::new(2.0 * u - 1.0, 2.0 - 2.0 * v, z),
        normal: Vec3::Z,
        uv: Vec2::new(u, v),
        color,
    };
    let vertices = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)].map(vertex).into();
    ModelSurface { vertices, indices: vec![0, 1, 2, 0, 2, 3], picture: None, alpha_cut: 0.5, sides }
}

fn baked(surfaces: &[ModelSurface]) -> ImpostorAtlas {
    ImpostorAtlas::bake(surfaces, &ModelBounds::of(surfaces), &Progress::default()).unwrap()
}

/// Reads a texel of a level picture. Column 0 is seen from +Z, and column 4 from -Z.
fn texel(texture: &TextureBytes, column: usize, [x, y]: [usize; 2]) -> [u8; 4] {
    texture.bytes[4 * (y * texture.width + 128 * column + x)..][..4].try_into().unwrap()
}

#[test]
fn each_side_shows_what_is_nearest_with_the_normal_that_its_material_gives() {
    let atlas = baked(&[wall(0.2, RED, Sides::Both), wall(-0.2, BLUE, Sides::Both)]);
    assert_eq!(
        [0, 4].map(|column| texel(&atlas.albedo, column, [64; 2])),
        [[255, 0, 0, 255], [0, 0, 255, 255]]
    );
    assert_eq!([0, 4].map(|column| texel(&atlas.normals, column, [64; 2])[2]), [255, 0]);
    assert!(texel(&atlas.normals, 0, [64; 2])[3] > 135);
    assert_eq!(texel(&baked(&[wall(0.0, RED, Sides::Front)]).albedo, 4, [64; 2])[3], 0);
    assert_eq!(texel(&baked(&[wall(0.0, RED, Sides::BothAlike)]).normals, 4, [64; 2])[2], 255);
}

#[test]
fn a_texture_is_cut_out_the_right_way_up_and_leaves_no_dark_rim() {
    let top_left = Picture::from_fn(2, 2, |x, y| if x + y == 0 { Vec4::ONE } else { Vec4::ZERO });
    let atlas = baked(&[ModelSurface { picture: Some(top_left), ..wall(0.0, RED, Sides::Both) }]);
    let quarters = [[32, 32], [96, 32], [32, 96]].map(|place| texel(&atlas.albedo, 0, place));
    assert_eq!(quarters, [[255, 0, 0, 255], [255, 0, 0, 0], [255, 0, 0, 0]]);
}

#[test]
fn broken_and_empty_models_give_pictures_too() {
    let mut broken = wall(0.0, RED, Sides::Both);
    broken.vertices[3].position = Vec3::NAN;
    broken.indices.extend([0, 1, 99, 2]);
    assert_eq!(texel(&baked(&[broken]).albedo, 0, [90, 30])[3], 255);
    assert!(baked(&[]).albedo.bytes.iter().all(|&byte| byte == 0));
}

fn forest() -> ScatterSettings {
    ScatterSettings {
        mask: ScatterMask::None,
        slope_range: [0.0, 90.0],
        spacing: 6.0,
        density: 0.8,
        view_distance: 4000.0,
        impostor_distance: 120.0,
        ..Default::default()
    }
}

#[test]
fn a_far_tile_keeps_just_the_lowest_ranks_in_batches_of_a_bounded_size() {
    let land = endless(&described("", ""));
    let layout = forest().impostor_layout(&land, u64::MAX).unwrap();
    let ranks = |level| {
        let tile = Tile { level, place: I64Vec2::ZERO };
        let corners = layout.corners(tile);
        let sorted_ranks = |places: Vec<_>| {
            let batches = forest().impostor_batches(&land, corners, &places, &[1.0]);
            assert!(batches.iter().all(|batch| batch.buffer.len() <= 4096 * FLOATS_PER_IMPOSTOR));
            let all = batches.iter().flat_map(|batch| batch.buffer.chunks(FLOATS_PER_IMPOSTOR));
            let mut ranks: Vec<f32> = all.map(|floats| floats[13]).collect();
            ranks.sort_by(f32::total_cmp);
            ranks
        };
        let land_level = ScatterSettings::land_level(&land, &layout, level);
        let all = forest().place(&land, land_level, corners, &Progress::default()).unwrap();
        let thinned = forest().place_thinned(&land, &layout, tile, &Progress::default()).unwrap();
        [all, thinned].map(sorted_ranks)
    };
    let [all, near] = ranks(2);
    assert!(all.len() > 100 && all == near && all[all.len() - 1] <= 1.0);
    let [all, far] = ranks(layout.top);
    assert!(all.starts_with(&far) && (all.len() / 6..all.len() / 4).contains(&far.len()));
}
