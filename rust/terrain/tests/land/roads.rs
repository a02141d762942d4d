use std::sync::Arc;

use glam::{DVec2, Vec3Swizzles};
use karst_base::Progress;
use karst_terrain::roads::{Road, RoadProblem, RoadSettings};
use karst_terrain::water::{DrawnRiver, PlacedLake, WaterSettings};
use karst_terrain::{Landscape, LayerCache, TerrainSettings};

use crate::water::watered;
use crate::{described, fingerprint, generated};

const CONE: &str = "(kind: Island(rise: 45, sea_floor: 0, inland: 0, irregularity: 0))";

fn road(finds_route: bool, points: &[[f64; 2]]) -> RoadSettings {
    RoadSettings {
        finds_route,
        points: points.iter().copied().map(DVec2::from).collect(),
        ..RoadSettings::default()
    }
}

fn with_roads(mut settings: TerrainSettings, roads: &[RoadSettings]) -> TerrainSettings {
    settings.geography.roads =
        (0..).zip(roads).map(|(node, road)| RoadSettings { node, ..road.clone() }).collect();
    settings
}

fn planned(land: &Landscape, index: usize) -> &Arc<Road> {
    &land.overlay().geography.roads[index]
}

fn length(road: &Road) -> f64 {
    road.center_line().collect::<Vec<_>>().windows(2).map(|pair| pair[0].xz().distance(pair[1].xz())).sum()
}

#[test]
fn every_road_keeps_its_grade_stays_dry_and_meets_the_ground_and_other_roads() {
    let lands = [
        ("", "", false),
        ("amplitude: 50", "(kind: Erosion())", false),
        ("cell_size: 2, amplitude: 40, frequency: 0.004", "", true),
    ];
    let mut bridges = 0;
    for ((terrain, layers, endless), seed) in
        lands.into_iter().flat_map(|land| (0..8).map(move |seed| (land, seed)))
    {
        let settings = TerrainSettings { endless, ..described(&format!("seed: {seed}, {terrain}"), layers) };
        let roads = [
            road(true, &[[-105.0, 95.0], [100.0, -90.0]]),
            road(false, &[[-115.0, -80.0], [0.0, -20.0], [115.0, 90.0]]),
        ];
        let land = generated(&with_roads(watered(settings, WaterSettings::default()), &roads));
        for index in 0..2 {
            let (road, name) = (planned(&land, index), format!("road {index}, seed {seed}, {terrain}"));
            let (place, grade) = road.steepest_on(&land).unwrap();
            let has_step = matches!(road.problem, Some(RoadProblem::Step { .. }));
            let ends_in_water = matches!(road.problem, Some(RoadProblem::EndsInWater(_)));
            assert!(grade <= 0.12 * 1.02 || has_step && index == 1, "{name}: {grade} at {place}");
            assert!(index == 1 || road.problem.is_none() || ends_in_water, "{name}: {:?}", road.problem);
            for point in road.center_line_on(&land) {
                let column = land.column_at(point.xz() - land.origin().as_dvec2()).unwrap();
                assert!(
                    point.y > column.level.into() && point.y > f64::from(column.ground) - 0.1,
                    "{name}: {point}"
                );
            }
            bridges += road.bridges().len();
        }
    }
    assert!(bridges > 10, "{bridges}");
}

#[test]
fn it_climbs_in_switchbacks_or_says_how_far_it_gets() {
    let up = road(true, &[[-120.0, 0.0], [0.0, 0.0]]);
    let land = generated(&with_roads(
        described("amplitude: 0", CONE),
        &[up.clone(), road(false, &[[120.0, 0.0], [40.0, 0.0]])],
    ));
    assert!(planned(&land, 0).problem.is_none() && (350.0..700.0).contains(&length(planned(&land, 0))));
    assert!(matches!(
        planned(&land, 1).problem,
        Some(RoadProblem::DeepCut { .. } | RoadProblem::Step { .. })
    ));

    let mesa = format!("{CONE}, (kind: Terrace(step_height: 40, flatness: 0.98))");
    let land =
        generated(&with_roads(described("amplitude: 0", &mesa), &[RoadSettings { max_cut: 2.0, ..up }]));
    let Some(RoadProblem::NoRoute { from: 0, reached }) = planned(&land, 0).problem else {
        panic!("{:?}", planned(&land, 0).problem)
    };
    assert!(reached.y < 5.0 && reached.xz().length() < 80.0, "{reached}");
}

#[test]
fn it_goes_round_a_lake_and_crosses_a_river_where_that_is_narrow() {
    let plain = described("amplitude: 0.5", "");
    let lakes = vec![PlacedLake { centre: DVec2::ZERO, radius: 30.0, depth: 4.0 }];
    let water = WaterSettings {
        river_density: 0.0,
        lake_min_size: 1e6,
        river_width: 30.0,
        ..WaterSettings::default()
    };
    let across = [road(true, &[[0.0, -110.0], [0.0, 110.0]])];
    let land =
        generated(&with_roads(watered(plain.clone(), WaterSettings { lakes, ..water.clone() }), &across));
    assert!(planned(&land, 0).bridges().is_empty() && length(planned(&land, 0)) > 230.0);

    let river =
        |from: f64, to: f64, width| DrawnRiver { points: vec![DVec2::X * from, DVec2::X * to], width };
    let rivers = vec![river(-128.0, 128.0, 4.0), river(-25.0, 25.0, 30.0)];
    let tilted = described("amplitude: 3, frequency: 0.0005, octaves: 1, offset: (0, 0)", "");
    let land = generated(&with_roads(watered(tilted, WaterSettings { rivers, ..water }), &across));
    let [bridge] = &planned(&land, 0).bridges()[..] else { panic!() };
    assert!(
        bridge.line[0].distance(bridge.line[bridge.line.len() - 1]) < 22.0 && bridge.line[0].x.abs() > 25.0,
        "{bridge:?}"
    );
    let [start, end] = [bridge.line[0], bridge.line[bridge.line.len() - 1]];
    assert!(
        bridge.line.iter().all(|point| (point - start).reject_from(end - start).length() < 0.05),
        "{bridge:?}"
    );
}

#[test]
fn it_leaves_a_level_site_level() {
    let settings = described("", "(kind: Flatten(size: (30, 30)))");
    let before = generated(&settings);
    let after = generated(&with_roads(settings, &[road(false, &[[-120.0, 3.0], [120.0, -3.0]])]));
    for position in (0..25).map(|x| DVec2::new(f64::from(x) - 12.0, 1.0)) {
        let [old, new] = [&before, &after].map(|land| land.surface_at(position).unwrap().position.y);
        assert!((old - new).abs() < 0.03, "{position}");
    }
}

#[test]
fn one_that_is_off_the_land_ends_in_water_or_has_one_point_says_so() {
    let land = generated(&with_roads(
        described("", ""),
        &[road(true, &[[500.0, 0.0], [600.0, 0.0]]), road(false, &[[100.0, 0.0], [600.0, 0.0]])],
    ));
    assert_eq!(planned(&land, 0).problem, Some(RoadProblem::OffTheLand));
    assert!(matches!(planned(&land, 1).problem, Some(RoadProblem::LeavesTheLand(place)) if place.x > 125.0));
    let sea = WaterSettings { sea_enabled: true, sea_level: 10.0, ..WaterSettings::default() };
    let seaward = [road(false, &[[70.0, 0.0], [127.0, 0.0]])];
    let island = generated(&with_roads(watered(described("amplitude: 0", CONE), sea), &seaward));
    assert!(matches!(planned(&island, 0).problem, Some(RoadProblem::EndsInWater(place)) if place.x > 125.0));
    assert!(road(false, &[[0.0, 0.0]]).check(1.0).unwrap_err().0.contains("two points"));
}

#[test]
fn moving_one_road_plans_and_changes_only_that_one() {
    let settings = watered(described("", ""), WaterSettings::default());
    let south = road(false, &[[-100.0, 100.0], [100.0, 100.0]]);
    let before = generated(&with_roads(
        settings.clone(),
        &[road(false, &[[-100.0, -100.0], [0.0, -100.0]]), south.clone()],
    ));
    let moved = with_roads(settings, &[road(false, &[[-100.0, -100.0], [0.0, -90.0]]), south]);
    let after = moved
        .check()
        .unwrap()
        .with_overlay(before.overlay().clone())
        .generate(&LayerCache::default(), &Progress::default(), 0)
        .unwrap();
    assert!(Arc::ptr_eq(planned(&before, 1), planned(&after, 1)));
    assert_eq!(after.field().heights(), generated(&moved).field().heights());
    let area = after.change_since(&before).unwrap();
    let [old, new] = [&before, &after].map(|land| land.field().heights());
    for index in (0..old.values.len()).filter(|&index| old.values[index] != new.values[index]) {
        assert!(area.touches([DVec2::new((index % 257) as f64, (index / 257) as f64); 2], 0));
    }
    assert!(area.rectangles.iter().all(|[_, high]| high.y < 128.0));
}

#[test]
fn a_seed_keeps_its_road() {
    let land = generated(&with_roads(
        watered(described("", ""), WaterSettings::default()),
        &[road(true, &[[-100.0, 90.0], [100.0, -90.0]])],
    ));
    assert_eq!(fingerprint(&land.field().heights().values), 5102418643360055505);
}
