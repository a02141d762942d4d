use std::collections::{HashMap, HashSet};

use glam::{DVec2, I64Vec2, Vec3};
use karst_base::Progress;
use karst_terrain::chunks::mesh_family;
use karst_terrain::chunks::{
    Attributes, ChunkMesh, ColliderPlanner, Tile, TileLayout, TrackedBody, ViewPlanner, Viewer,
};
use karst_terrain::{Landscape, TerrainSettings};

use crate::{described, endless, generated};

const MOUNTAINS: &str = "seed: 3, resolution: (9, 9), amplitude: 900, frequency: 0.002, octaves: 8";

fn tile(level: u32, x: i64, z: i64) -> Tile {
    Tile { level, place: I64Vec2::new(x, z) }
}

fn chunk(land: &Landscape, layout: &TileLayout, tile: Tile) -> ChunkMesh {
    let family = Tile { level: tile.level + 1, place: tile.place >> 1 };
    let index = family.children().iter().position(|child| *child == tile).unwrap();
    mesh_family(land, layout, family, &Progress::default()).unwrap()[index].take().unwrap()
}

/// Its position, its packed normal and its attributes.
fn vertex(chunk: &ChunkMesh, x: usize, z: usize) -> (Vec3, u32, Attributes) {
    let (surface, index) = (&chunk.surface, z * chunk.heights.size().x + x);
    let (positions, frames) = surface.vertices.split_at(surface.vertex_count * 3);
    (
        bytemuck::cast_slice::<u32, [f32; 3]>(positions)[index].into(),
        bytemuck::cast_slice::<u32, [u32; 2]>(frames)[index][0],
        bytemuck::cast_slice::<u32, Attributes>(&surface.uvs)[index],
    )
}

#[test]
fn neighbours_share_heights_and_normals_exactly_whichever_is_built_first() {
    let settings = described(MOUNTAINS, "(kind: Erosion(scales: 2))");
    let (one, other) = (endless(&settings), endless(&settings));
    let layout = TileLayout::of_chunks(&one, 32, 2000.0);
    for level in [0, 1, 4] {
        let (west, east) =
            (chunk(&one, &layout, tile(level, 2, -3)), chunk(&other, &layout, tile(level, 3, -3)));
        for z in 0..33 {
            let [(a, a_normal, a_rest), (b, b_normal, b_rest)] = [vertex(&west, 32, z), vertex(&east, 0, z)];
            assert_eq!(
                (a.y, a_normal, a_rest.rise, a_rest.erosion),
                (b.y, b_normal, b_rest.rise, b_rest.erosion)
            );
        }
        assert!(chunk(&other, &layout, tile(level, 2, -3)).surface.vertices == west.surface.vertices);
    }
}

#[test]
fn a_chunk_that_has_slid_lies_on_the_triangles_of_the_level_above() {
    let settings = described(MOUNTAINS, "(kind: Erosion(scales: 2))");
    let finite = TerrainSettings { resolution: (600, 600).into(), ..described(MOUNTAINS, "") };
    for land in [endless(&settings), generated(&finite)] {
        let layout = TileLayout::of_chunks(&land, 32, 2000.0);
        for level in 0..layout.top {
            let (fine, coarse) =
                (chunk(&land, &layout, tile(level, 1, 0)), chunk(&land, &layout, tile(level + 1, 0, 0)));
            let mut furthest = 0.0_f32;
            for (x, z) in (0..33).flat_map(|z| (0..33).map(move |x: usize| (x, z))) {
                let (position, _, attributes) = vertex(&fine, x, z);
                let ends = [(x.div_ceil(2), z / 2), (x / 2, z.div_ceil(2))]
                    .map(|(x, z)| coarse.heights.at(16 + x, z));
                assert!((position.y + attributes.rise - ends[0].midpoint(ends[1])).abs() < 1e-3);
                furthest = furthest.max(attributes.rise.abs());
            }
            assert!(furthest > 0.05 && fine.bounds.0.y < fine.heights.range().0 - furthest);
        }
    }
}

#[test]
fn the_chunks_of_finite_land_are_its_heights_and_end_at_its_edge() {
    let land = generated(&described("resolution: (75, 34), cell_size: 2", ""));
    let (layout, heights) = (TileLayout::of_chunks(&land, 16, 1.0), land.field().heights());
    let last = chunk(&land, &layout, tile(0, 4, 2));
    assert_eq!(last.heights.size(), (11, 2).into());
    assert_eq!(last.heights.row(1), &heights.row(33)[64..]);
    for level in 0..=layout.top {
        let corner = chunk(&land, &layout, tile(level, 4 >> level, 2 >> level));
        let (position, ..) = vertex(&corner, corner.heights.size().x - 1, corner.heights.size().y - 1);
        assert_eq!(
            corner.centre + DVec2::new(position.x.into(), position.z.into()) / 2.0,
            DVec2::new(74.0, 33.0)
        );
        assert_eq!(position.y, heights.at(74, 33));
    }
}

struct Flight {
    plan: ViewPlanner<Tile>,
    shown: HashSet<Tile>,
}

impl Flight {
    fn new() -> Self {
        let layout = TileLayout::of_chunks(&endless(&described(MOUNTAINS, "")), 32, 2000.0);
        Self { plan: ViewPlanner::new(layout), shown: HashSet::new() }
    }

    /// A frame in which `built` families get done.
    fn frame(&mut self, viewers: &[Viewer], built: usize) {
        self.plan.update(viewers, 1.0 / 60.0);
        self.plan.show(|family, index, is_shown| {
            let member = family.children()[index];
            assert!(if is_shown { self.shown.insert(member) } else { self.shown.remove(&member) });
        });
        for family in self.plan.missing().iter().copied().take(built).collect::<Vec<_>>() {
            self.plan.insert(family, family);
        }
        while let Some((family, _)) = self.plan.take_stale() {
            assert!(family.children().iter().all(|member| !self.shown.contains(member)));
        }
    }

    fn levels_at(&self, place: DVec2) -> Vec<u32> {
        let over = |level: u32| Tile { level, place: (place / f64::from(32 << level)).floor().as_i64vec2() };
        (0..=self.plan.layout.top).filter(|&level| self.shown.contains(&over(level))).collect()
    }

    /// As the shader has it.
    fn slide(&self, level: u32, place: DVec2) -> f64 {
        let remoteness = self.plan.reaches(level).map(|(from, reach)| place.distance(from) / reach);
        if level == self.plan.layout.top {
            0.0
        } else {
            (remoteness.fold(9.0, f64::min) * 5.0 - 4.0).clamp(0.0, 1.0)
        }
    }
}

#[test]
fn where_two_levels_meet_the_finer_has_slid_all_the_way_and_the_coarser_not_at_all() {
    let (mut flight, mut meetings) = (Flight::new(), 0);
    for step in 0..40 {
        let at = |place: DVec2| Viewer {
            place: place + DVec2::new(37.3, 11.9) * f64::from(step),
            velocity: DVec2::ZERO,
        };
        let viewers = [at(DVec2::ZERO), at(DVec2::new(-700.0, 90.0))];
        flight.frame(&viewers, usize::MAX);
        flight.plan.update(&viewers, 10.0);
        flight.frame(&viewers, 0);
        assert!(flight.plan.is_complete() && flight.levels_at(viewers[1].place) == [0]);
        for &shown in &flight.shown {
            let [low, high] = flight.plan.layout.corners(shown);
            for (corner, outward) in
                [(low, -DVec2::ONE), (high, DVec2::ONE), (low.with_x(high.x), DVec2::new(1.0, -1.0))]
            {
                if let [other] = flight.levels_at(corner + outward)[..]
                    && other > shown.level
                {
                    assert_eq!(
                        (other, flight.slide(shown.level, corner), flight.slide(other, corner)),
                        (shown.level + 1, 1.0, 0.0)
                    );
                    meetings += 1;
                }
            }
        }
    }
    assert!(meetings > 1000);
}

#[test]
fn late_chunks_leave_no_hole_and_none_appears_before_it_has_slid() {
    let (mut flight, velocity, mut most) = (Flight::new(), DVec2::new(300.0, 140.0), 0);
    flight.frame(&[Viewer::default()], usize::MAX);
    for frame in 0..3000 {
        let (viewer, before) =
            (Viewer { place: velocity * f64::from(frame) / 60.0, velocity }, flight.shown.clone());
        flight.frame(&[viewer], usize::from(frame % 3 == 0 && frame % 500 > 60));
        let view = flight.plan.reaches(flight.plan.layout.top).next().unwrap().1;
        for spot in (0..50).map(|index| DVec2::from_angle(f64::from(index)) * view * f64::from(index) / 50.0)
        {
            assert_eq!(flight.levels_at(viewer.place + spot).len(), 1, "in frame {frame}");
        }
        for &new in
            flight.shown.difference(&before).filter(|new| frame > 0 && new.level < flight.plan.layout.top)
        {
            let ([low, high], parent) =
                (flight.plan.layout.corners(new), Tile { level: new.level + 1, place: new.place >> 1 });
            let is_far_in = flight
                .plan
                .reaches(new.level)
                .any(|(_, reach)| reach > 0.5 * flight.plan.layout.reach_of(new.level));
            if before.contains(&parent) && is_far_in {
                assert!(flight.slide(new.level, viewer.place.clamp(low, high)) > 0.6, "in frame {frame}");
            }
        }
        most = most.max(flight.plan.families().count());
    }
    assert!((100..400).contains(&most), "{most}");
}

#[test]
fn families_are_wanted_nearest_first_and_after_their_parents() {
    let (mut flight, viewer) =
        (Flight::new(), Viewer { place: DVec2::new(5e8, -3.0), velocity: DVec2::ZERO });
    flight.frame(&[viewer], 0);
    let (mut furthest, mut seen) = (HashMap::new(), HashSet::new());
    for &family in flight.plan.missing() {
        let distance = flight.plan.layout.distance(family, viewer.place);
        assert!(furthest.insert(family.level, distance).unwrap_or(0.0) <= distance);
        assert!(
            family.level > flight.plan.layout.top
                || seen.contains(&Tile { level: family.level + 1, place: family.place >> 1 })
        );
        seen.insert(family);
    }
    assert_eq!(furthest.len(), 5);
}

#[test]
fn colliders_are_wanted_along_the_way_and_dropped_behind() {
    let mut planner = ColliderPlanner::new(32.0, [DVec2::splat(-1e9), DVec2::splat(1e9)]);
    for frame in 0..1200 {
        let velocity = DVec2::new(80.0, -60.0);
        let mover =
            TrackedBody { place: velocity * f64::from(frame) / 60.0, velocity, size: 3.0, reach: 10.0 };
        assert_eq!(planner.missing_within_step(&mover, 1.0 / 60.0).count(), if frame == 0 { 4 } else { 0 });
        let missing = planner.update(&[mover], 1.0 / 60.0);
        missing.into_iter().take(if frame == 0 { 4 } else { 1 }).for_each(|tile| planner.insert(tile, ()));
        planner.take_stale();
        assert!(planner.colliders().len() < 60);
    }
}
