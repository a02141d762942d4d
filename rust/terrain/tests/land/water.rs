use glam::{DVec2, DVec3, I64Vec2, USizeVec2, Vec3Swizzles};
use karst_base::Progress;
use karst_terrain::water::{DrawnRiver, PlacedLake, WaterMesh, WaterSettings};
use karst_terrain::{Landscape, TerrainSettings, WaterField};

use crate::{described, fingerprint, generated};

const HILLS: &str = "amplitude: 60, frequency: 0.002";

pub fn watered(mut settings: TerrainSettings, water: WaterSettings) -> TerrainSettings {
    settings.geography.water = Some(water);
    settings
}

/// Finite land of each kind, and endless land around the corner at which four of the water's tiles meet.
fn many_lands() -> impl Iterator<Item = (String, Landscape)> {
    let kinds = [
        ("", "", false),
        ("amplitude: 70", "(kind: Erosion())", false),
        ("cell_size: 4, amplitude: 200, frequency: 0.002", "(kind: Erosion(method: Ridges))", false),
        (
            "resolution: (513, 513), offset: (1024, -1024), cell_size: 2, amplitude: 150, frequency: 0.0008",
            "",
            true,
        ),
    ];
    kinds.into_iter().flat_map(|kind| (0..6).map(move |seed| (kind, seed))).map(
        |((terrain, layers, endless), seed)| {
            let settings =
                TerrainSettings { endless, ..described(&format!("seed: {seed}, {terrain}"), layers) };
            let water = WaterSettings {
                sea_enabled: seed % 3 == 2,
                sea_level: -6.0,
                river_density: 0.65,
                ..WaterSettings::default()
            };
            (format!("seed {seed}, {terrain} {layers}"), generated(&watered(settings, water)))
        },
    )
}

/// The first and the last world cell of the window.
fn corners(land: &Landscape) -> [DVec2; 2] {
    let half = (land.size() - 1).as_dvec2() / 2.0;
    [-half, half].map(|reach| land.centre() + land.origin().as_dvec2() + reach)
}

fn rivers(land: &Landscape, margin: f64) -> Vec<[DVec3; 2]> {
    let [low, high] = corners(land);
    land.overlay().geography.water.as_ref().unwrap().river_segments([low - margin, high + margin])
}

fn field(land: &Landscape) -> WaterField {
    let first = (corners(land)[0] - land.origin().as_dvec2()).as_i64vec2();
    land.water_field(0, first, land.size(), &Progress::default()).unwrap().unwrap()
}

fn depth_at(land: &Landscape, cell: DVec2) -> f32 {
    let column = land.column_at(cell - land.origin().as_dvec2()).unwrap();
    column.level - column.ground
}

#[test]
fn no_river_runs_uphill_or_dry_or_stops_and_no_water_hangs_in_the_air() {
    let mut border_crossings = 0;
    for (name, land) in many_lands() {
        let column = |point: DVec3| land.column_at(point.xz() - land.origin().as_dvec2()).unwrap();
        let [low, high] = corners(&land);
        let all = rivers(&land, 40.0);
        assert!(land.is_bounded() && all.len() > 10 || !land.is_bounded(), "{name}");
        for [from, to] in rivers(&land, 0.0) {
            let [above, below] = [from, to].map(column);
            assert!(from.y >= to.y && above.is_wet() && below.is_wet(), "{name}: {from}");
            assert!(
                below.level < above.level + 0.05 * land.cell_size(),
                "{name}: it rises by {} at {from}",
                below.level - above.level
            );
            let goes_on = all.iter().any(|[next, end]| next.distance(to) < 0.01 && next != end);
            let leaves = land.is_bounded() && (to.xz() - low).min(high - to.xz()).min_element() < 1.0;
            assert!(goes_on || leaves || below.flow.length() < 0.3, "{name}: it stops at {to}");
            border_crossings +=
                usize::from((from.x < 1024.0) != (to.x < 1024.0) || (from.z < -1024.0) != (to.z < -1024.0));
        }
        let water = field(&land);
        let width = land.size().x;
        for index in (width + 1..water.flows.len() - width - 1)
            .filter(|&index| !water.is_wet(index) && !matches!((index + 1) % width, 0 | 1))
        {
            // Beside a steep river, a bank is lower than the water upstream, but never than all water around it.
            let around =
                [index - width, index, index + width].into_iter().flat_map(|middle| middle - 1..=middle + 1);
            let levels: Vec<_> =
                around.filter(|&other| water.is_wet(other)).map(|other| water.levels.values[other]).collect();
            let drop =
                levels.iter().fold(f32::MAX, |lowest, level| lowest.min(*level)) - water.ground.values[index];
            assert!(
                levels.len() < 3 || drop < 0.25 * land.cell_size(),
                "{name}: {drop} m at {} {}",
                index % width,
                index / width
            );
        }
    }
    assert!(border_crossings >= 3, "{border_crossings}");
}

#[test]
fn rivers_get_wider_and_deeper_downstream() {
    let land = generated(&watered(described("amplitude: 70", "(kind: Erosion())"), WaterSettings::default()));
    let all = rivers(&land, 0.0);
    let next = |point: &DVec3| all.iter().find(|[from, to]| from == point && from != to).map(|[_, to]| *to);
    let courses = all.iter().map(|[from, _]| std::iter::successors(Some(*from), next).collect::<Vec<_>>());
    let longest = courses.max_by_key(Vec::len).unwrap();
    let [spring, mouth] = [longest[3], longest[longest.len() - 8]].map(|point| {
        let around = (0..441)
            .map(|index| point.xz() + DVec2::new(f64::from(index % 21), f64::from(index / 21)) - 10.0);
        let wet = around.filter(|cell| cell.abs().max_element() <= 128.0 && depth_at(&land, *cell) > 0.0);
        (depth_at(&land, point.xz()), wet.count())
    });
    assert!(mouth.0 > 2.0 * spring.0 && mouth.1 > 2 * spring.1, "{spring:?} {mouth:?}");
}

#[test]
fn a_hollow_fills_to_its_outlet_and_on_endless_land_only_to_the_limit() {
    let crater = "(kind: Island(rise: -12, sea_floor: 0, irregularity: 0))";
    let land = generated(&watered(described("amplitude: 0", crater), WaterSettings::default()));
    let column = land.column_at(land.centre()).unwrap();
    assert!(
        column.ground < -10.0 && (-0.5..0.0).contains(&column.level) && column.flow.length() == 0.0,
        "{column:?}"
    );

    let wet_share = |lake_max_size| {
        let settings = TerrainSettings {
            endless: true,
            ..described(&format!("resolution: (600, 600), cell_size: 4, {HILLS}"), "")
        };
        let water = field(&generated(&watered(
            settings,
            WaterSettings { lake_max_size, river_density: 0.0, ..WaterSettings::default() },
        )));
        (0..water.flows.len()).filter(|&index| water.is_wet(index)).count()
    };
    assert!(wet_share(500.0) > 3 * wet_share(80.0));
}

#[test]
fn a_marker_gets_a_lake_and_a_path_a_river_on_any_land() {
    for (seed, endless) in (0..8).map(|seed| (seed, seed % 4 == 3)) {
        let lakes = vec![PlacedLake { centre: DVec2::new(60.0, -55.0), radius: 25.0, depth: 4.0 }];
        let points = vec![DVec2::new(-100.0, 90.0), DVec2::new(-40.0, 50.0), DVec2::new(20.0, 100.0)];
        let rivers = vec![DrawnRiver { points: points.clone(), width: 6.0 }];
        let water = WaterSettings {
            river_density: 0.0,
            lake_min_size: 1e6,
            lakes,
            rivers,
            ..WaterSettings::default()
        };
        let layers = if seed < 2 { "(kind: Erosion())" } else { "" };
        let land = generated(&watered(
            TerrainSettings { endless, ..described(&format!("seed: {seed}, {HILLS}"), layers) },
            water,
        ));
        assert!(depth_at(&land, DVec2::new(60.0, -55.0)) > 1.5, "{seed}");
        for share in [0.25, 0.5] {
            let across =
                |step: i32| depth_at(&land, points[0].lerp(points[1], share) + DVec2::Y * f64::from(step));
            assert!((-3..=3).map(across).any(|depth| depth > 0.4), "{seed}");
        }
    }
}

#[test]
fn level_land_stays_dry_and_land_of_any_size_works() {
    for endless in [false, true] {
        let water = field(&generated(&watered(
            TerrainSettings { endless, ..described("amplitude: 0", "") },
            WaterSettings::default(),
        )));
        assert!(
            water.ground.range() == (0.0, 0.0) && !(0..water.flows.len()).any(|index| water.is_wet(index))
        );
    }
    for terrain in [
        "resolution: (2, 2)",
        "resolution: (3, 300)",
        "resolution: (66, 7), cell_size: 0.1",
        "resolution: (40, 40), cell_size: 9000",
    ] {
        let land = generated(&watered(described(terrain, ""), WaterSettings::default()));
        assert!(land.field().heights().values.iter().all(|height| height.is_finite()), "{terrain}");
    }
}

#[test]
fn the_mesh_covers_the_wet_vertices_at_their_level() {
    let land = generated(&watered(described("", ""), WaterSettings::default()));
    let layout = WaterMesh::layout(&land, 1.0);
    let mut wet = rustc_hash::FxHashSet::default();
    for tile in layout.tiles_near(0, land.centre(), 1e3) {
        let [low, high] = layout.corners(tile);
        let mesh =
            WaterMesh::of_tile(&land, &layout, tile, &Progress::default()).unwrap().unwrap_or_default();
        for vertex in mesh.vertices {
            let cell = low.midpoint(high) + vertex.position.xz().as_dvec2();
            let column = land.column_at(cell).unwrap();
            assert!(
                (vertex.position.y - vertex.depth - column.ground).abs() < 1e-3
                    && (vertex.depth > 0.0) == column.is_wet()
            );
            wet.extend((vertex.depth > 0.0).then_some(cell.as_i64vec2()));
        }
    }
    let water = field(&land);
    assert_eq!(wet.len(), (0..water.flows.len()).filter(|&index| water.is_wet(index)).count());
}

#[test]
fn a_seed_keeps_its_water_from_any_window() {
    let land = |terrain: &str, endless| {
        generated(&watered(TerrainSettings { endless, ..described(terrain, "") }, WaterSettings::default()))
    };
    let hash = |land: &Landscape| {
        let water =
            land.water_field(0, I64Vec2::ZERO, USizeVec2::splat(257), &Progress::default()).unwrap().unwrap();
        fingerprint(&[water.ground.values, water.levels.values].concat())
    };
    assert_eq!(hash(&land("", true)), hash(&land("offset: (9000, 77)", true)));
    assert_eq!([hash(&land("", false)), hash(&land("", true))], [13727549398205399486, 12586436030409118359]);
}
