use glam::{DVec2, I64Vec2, Vec3, Vec3Swizzles};
use karst_base::Progress;
use karst_terrain::Landscape;
use karst_terrain::chunks::Tile;
use karst_terrain::grass::{Bender, GrassSettings, Tuft, TuftBatch};

use crate::{described, endless, fingerprint, generated};

fn everywhere() -> GrassSettings {
    GrassSettings { needs_grassy_surface: false, density: 10.0, ..Default::default() }
}

/// The tufts of a family, each with the metres from the land's centre to the middle of its tile.
fn tufts(settings: &GrassSettings, land: &Landscape, family: Tile) -> Vec<(DVec2, Tuft)> {
    let layout = settings.layout(land).unwrap();
    let tiles = settings.place(land, &layout, family, &Progress::default()).unwrap();
    let with_middle = |(tile, tufts): (Tile, Vec<Tuft>)| {
        let [low, high] = layout.corners(tile);
        let middle = (low.midpoint(high) - land.centre()) * f64::from(land.cell_size());
        tufts.into_iter().map(move |tuft| (middle, tuft))
    };
    family.children().into_iter().zip(tiles).flat_map(with_middle).collect()
}

fn foot((middle, tuft): &(DVec2, Tuft)) -> DVec2 {
    middle + tuft.transform.translation.xz().as_dvec2()
}

fn family(level: u32, x: i64, z: i64) -> Tile {
    Tile { level, place: I64Vec2::new(x, z) }
}

#[test]
fn a_level_has_just_those_tufts_of_the_level_below_that_are_marked_to_stay() {
    let land = endless(&described("", ""));
    for level in 2..=4 {
        let coarse = tufts(&everywhere(), &land, family(level, -1, 2));
        let children = family(level, -1, 2).children().into_iter();
        let fine: Vec<_> = children.flat_map(|child| tufts(&everywhere(), &land, child)).collect();
        let staying: Vec<_> = fine.iter().filter(|(_, tuft)| tuft.level >= level - 1).collect();
        assert_eq!(staying.len(), coarse.len());
        assert!((3.8..4.2).contains(&(fine.len() as f64 / coarse.len() as f64)));
        for one in staying {
            let (_, same) = coarse.iter().find(|other| foot(other).distance(foot(one)) < 1e-4).unwrap();
            assert_eq!((same.level, same.rank, same.room), (one.1.level, one.1.rank, one.1.room));
            assert!(same.transform.matrix3.abs_diff_eq(one.1.transform.matrix3, 1e-4));
        }
    }
}

#[test]
fn tufts_have_their_density_and_their_roots_are_in_the_drawn_triangles_at_any_cell_size() {
    for cell_size in [0.5, 1.0, 7.0, 30.0] {
        let land =
            endless(&described(&format!("cell_size: {cell_size:?}, amplitude: 30, frequency: 0.04"), ""));
        let all = tufts(&everywhere(), &land, family(1, 3, -2));
        let side = 2.0 * everywhere().layout(&land).unwrap().side * cell_size;
        assert!((all.len() as f64 / side / side - 10.0).abs() < 0.4, "{cell_size}");
        for (middle, tuft) in all {
            let gap = |local: Vec3| {
                let root = tuft.transform.transform_point3(local).as_dvec3();
                (root.y - land.surface_at(middle + root.xz()).unwrap().position.y) as f32
            };
            assert!(gap(Vec3::ZERO).abs() < 1e-3);
            for rim in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
                assert!(gap(rim) < 0.2 * tuft.transform.y_axis.y, "{cell_size}: {}", gap(rim));
            }
        }
    }
}

#[test]
fn no_blade_stands_beyond_finite_land_however_far_its_tuft_spreads() {
    let land = generated(&described("resolution: (33, 33), amplitude: 0", ""));
    let all = tufts(&everywhere(), &land, family(4, 0, 0));
    assert!(all.iter().any(|(_, tuft)| tuft.room == 3) && all.iter().any(|(_, tuft)| tuft.room < 2));
    for one in &all {
        let radius = one.1.transform.x_axis.length() * (1 << one.1.room) as f32;
        assert!(foot(one).abs().max_element() + f64::from(radius) <= 16.001);
    }
    assert_eq!(everywhere().density_at(&land, DVec2::splat(32.0)), 10.0);
    for outside in [DVec2::new(-0.1, 5.0), DVec2::new(5.0, 40.0), DVec2::NAN] {
        assert_eq!(everywhere().density_at(&land, outside), 0.0);
    }
}

#[test]
fn a_seed_keeps_its_places() {
    let land = endless(&described("", ""));
    let places = |seed| {
        let all = tufts(&GrassSettings { seed, ..everywhere() }, &land, family(2, 0, 0));
        fingerprint(
            &all.iter().flat_map(|(_, tuft)| tuft.transform.translation.to_array()).collect::<Vec<_>>(),
        )
    };
    assert_ne!(places(0), places(1));
    assert_eq!(places(0), 3977011125659028525);
}

#[test]
fn the_custom_data_that_is_packed_fits_a_half_float() {
    let land = endless(&described("", ""));
    let (_, tuft) = tufts(&everywhere(), &land, family(1, 0, 0))[0];
    let largest = Tuft { surface: 31, dryness: 1.0, bloom: 3, level: 7, rank: 31, room: 7, ..tuft };
    let batch = TuftBatch::new(&everywhere(), &everywhere().layout(&land).unwrap(), vec![largest]);
    assert_eq!(batch.buffer[12..14], [2047.0; 2]);
}

#[test]
fn a_trail_lags_behind_a_body_and_goes_when_that_stops_or_is_teleported() {
    let mut bender = Bender::new(Vec3::ZERO, 0.4);
    (1..=120).for_each(|frame| bender.follow(Vec3::X * 0.05 * frame as f32, 0.4, 1.0 / 60.0));
    assert!((-2.0..-1.5).contains(&bender.trail.x));
    let mut teleported = bender;
    teleported.follow(Vec3::Z * 100.0, 0.4, 1.0 / 60.0);
    (0..300).for_each(|_| bender.follow(bender.feet, 0.4, 1.0 / 60.0));
    assert_eq!([bender.trail, teleported.trail], [Vec3::ZERO; 2]);
}
