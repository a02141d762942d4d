//! Stairs, doors and ledges, at every offset from the cells.

mod common;

use common::{at, bake_with, block};
use glam::{DAffine3, DVec3, Vec3, Vec3Swizzles};
use karst_nav::{BakeSettings, Collider, NavVolume, SearchSettings, Searcher, Shape, WalkSettings};

/// Colliders that are turned and shifted against the cells.
struct Level {
    volume: NavVolume,
    place: DAffine3,
}

impl Level {
    fn new(cell_size: f32, agent_radius: f32, place: DAffine3, colliders: &[Collider]) -> Self {
        let settings = BakeSettings {
            transform: at(0.0, 2.93, 0.0),
            size: Vec3::new(12.0, 9.0, 12.0),
            cell_size,
            agent_radius,
            walking: Some(WalkSettings { height: 1.8, step_height: 0.3, max_slope: 45.0 }),
            ..BakeSettings::default()
        };
        let placed = colliders.iter().map(|(shape, transform)| (shape.clone(), place * *transform));
        Self { volume: bake_with(&settings, placed.collect()), place }
    }

    /// Returns the path in the colliders' own space. It is empty if there is none.
    fn path(&self, from: [f64; 3], to: [f64; 3]) -> Vec<DVec3> {
        let query = self.volume.query(SearchSettings::default(), 0.0).unwrap();
        let [from, to] = [from, to].map(|end| self.place.transform_point3(end.into()));
        let route = query.route_points(&mut Searcher::default(), from, to);
        assert!(query.is_open(&route, 0));
        route.points.iter().map(|&point| self.place.inverse().transform_point3(point)).collect()
    }

    fn reaches(&self, from: [f64; 3], to: [f64; 3]) -> bool {
        self.path(from, to).last().is_some_and(|end| end.distance(to.into()) < 0.05)
    }
}

fn placements() -> impl Iterator<Item = DAffine3> {
    [(0.0, 0.0), (0.0, 0.053), (0.0, 0.131), (0.0, 0.212), (0.3, 0.1), (0.785, 0.0), (2.1, 0.17), (3.9, 0.4)]
        .into_iter()
        .map(|(turn, shift)| DAffine3::from_rotation_y(turn) * at(shift, shift / 3.0, shift))
}

fn between(low: [f64; 3], high: [f64; 3]) -> Collider {
    let [low, high] = [low, high].map(DVec3::from);
    block((high - low).as_vec3().into(), DAffine3::from_translation((low + high) / 2.0))
}

fn ground() -> Collider {
    between([-9.0, -1.0, -9.0], [9.0, 0.0, 9.0])
}

fn as_triangles(boxes: &[Collider], filled: bool) -> Vec<Collider> {
    const FACES: [[usize; 4]; 6] =
        [[0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1], [2, 3, 7, 6], [0, 1, 3, 2], [4, 6, 7, 5]];
    let mut corners = Vec::new();
    for (shape, transform) in boxes {
        let Shape::Box { size } = shape else { unreachable!() };
        for index in FACES.into_iter().flat_map(|[a, b, c, d]| [a, b, c, a, c, d]) {
            let signs = Vec3::from([1, 2, 4].map(|bit| if index & bit == 0 { -0.5 } else { 0.5 }));
            corners.push(transform.transform_point3((*size * signs).as_dvec3()).as_vec3());
        }
    }
    vec![(Shape::Triangles { corners, filled }, DAffine3::IDENTITY)]
}

/// Ten steps lead along +X from X = -2 to a landing. With a `gap`, they are thin treads that far apart.
fn flight(riser: f64, tread: f64, gap: Option<f64>) -> Vec<Collider> {
    let step = |index: u32| {
        let front = -2.0 + f64::from(index) * tread;
        let top = f64::from(index + 1) * riser;
        between(
            [front, gap.map_or(0.0, |_| top - 0.04), -0.6],
            [front + tread - gap.unwrap_or(0.0), top, 0.6],
        )
    };
    let landing = between([-2.0 + 10.0 * tread, 10.0 * riser - 0.1, -1.5], [4.0, 10.0 * riser, 1.5]);
    (0..10).map(step).chain([landing, ground()]).collect()
}

/// Yields points about every 2 cm along a path.
fn samples(path: &[DVec3]) -> impl Iterator<Item = DVec3> {
    assert!(path.len() >= 2);
    path.windows(2).flat_map(|leg| {
        let count = (leg[0].distance(leg[1]) / 0.02) as u32 + 1;
        (0..=count).map(move |index| leg[0].lerp(leg[1], f64::from(index) / f64::from(count)))
    })
}

#[test]
fn stairs_with_risers_up_to_the_step_height_connect() {
    for (riser, tread) in [(0.17, 0.29), (0.2, 0.25), (0.3, 0.28), (0.33, 0.3)] {
        let solid = flight(riser, tread, None);
        let kinds = [
            as_triangles(&solid, false),
            as_triangles(&solid, true),
            flight(riser, tread, Some(-0.03)),
            flight(riser, tread, Some(0.04)),
            solid,
        ];
        for (kind, colliders) in kinds.iter().enumerate() {
            for (cell, radius) in [(0.15, 0.45), (0.25, 0.25), (0.3, 0.35), (0.5, 0.35)] {
                for (index, place) in placements().enumerate() {
                    let reaches = Level::new(cell, radius, place, colliders)
                        .reaches([-4.0, 0.0, 2.0], [3.0, 10.0 * riser, 0.0]);
                    assert_eq!(
                        reaches,
                        riser <= 0.3,
                        "riser {riser}, kind {kind}, cell {cell}, place {index}"
                    );
                }
            }
        }
    }
}

#[test]
fn spiral_stairs_connect() {
    let turned = |index: u32| DAffine3::from_rotation_y(f64::from(index) * 0.3);
    let tread = |index: u32| {
        block([1.6, 0.05, 0.5], turned(index) * at(0.9, f64::from(index + 1) * 0.18 - 0.025, 0.0))
    };
    let post = (Shape::Cylinder { radius: 0.15, height: 12.0 }, DAffine3::IDENTITY);
    let colliders: Vec<_> = (0..24).map(tread).chain([post, ground()]).collect();
    let top = turned(23).transform_point3(DVec3::new(1.1, 24.0 * 0.18, 0.0));
    for cell in [0.15, 0.2, 0.3] {
        for (index, place) in placements().enumerate() {
            let path = Level::new(cell, 0.35, place, &colliders).path([4.0, 0.0, 2.0], top.into());
            assert!(
                path.last().is_some_and(|end| end.distance(top) < 0.3),
                "cell {cell}, place {index}: {path:?}"
            );
        }
    }
}

#[test]
fn a_path_enters_a_flight_by_its_first_step() {
    for (cell, radius) in [(0.1, 0.25), (0.15, 0.35), (0.25, 0.45), (0.3, 0.35)] {
        for place in placements() {
            let path = Level::new(cell, radius, place, &flight(0.1875, 0.28, None))
                .path([0.0, 0.0, 2.5], [3.0, 1.875, 0.0]);
            // The side of the second step is too high to climb from the ground.
            for point in samples(&path).filter(|point| point.x < 0.8 && point.z > 0.62) {
                let gap = point.xz().distance([point.x.max(-1.72), 0.6].into());
                let is_on_first_step = point.x < -1.72 && point.z < 0.6 + f64::from(cell);
                assert!(
                    is_on_first_step || gap > f64::from(radius) - 0.06,
                    "cell {cell}: {point} in {path:?}"
                );
            }
        }
    }
}

fn wall_with_door(width: f64) -> Vec<Collider> {
    let half = width / 2.0;
    vec![
        ground(),
        between([-0.1, 0.0, half], [0.1, 3.0, 9.0]),
        between([-0.1, 0.0, -9.0], [0.1, 3.0, -half]),
        between([-0.1, 2.0, -half], [0.1, 3.0, half]),
    ]
}

#[test]
fn a_door_is_passed_with_room_for_the_body() {
    for (cell, radius) in [(0.25, 0.25), (0.25, 0.3), (0.2, 0.35), (0.125, 0.4), (0.07, 0.45)] {
        for (index, place) in placements().enumerate() {
            let path =
                Level::new(cell, radius, place, &wall_with_door(1.0)).path([-1.0, 0.0, 3.0], [1.5, 0.0, 2.0]);
            assert!(!path.is_empty() && path.len() < 12, "cell {cell}, place {index}: {path:?}");
            for point in samples(&path) {
                let gap = (point.x.abs() - 0.1).max(0.0).hypot((0.5 - point.z.abs()).max(0.0));
                assert!(gap > f64::from(radius) - 0.03, "cell {cell}, place {index}: {gap}");
            }
        }
    }
}

#[test]
fn a_door_along_the_cells_needs_one_cell_more_than_the_body() {
    for place in placements().take(4) {
        for (width, passes) in [(1.0, true), (0.68, false)] {
            let level = Level::new(0.3, 0.35, place, &wall_with_door(width));
            assert_eq!(level.reaches([-2.0, 0.0, 3.0], [2.0, 0.0, 2.0]), passes);
        }
    }
}

#[test]
fn a_path_over_a_bridge_keeps_away_from_its_edges() {
    let colliders = [
        between([-4.0, 2.8, -3.0], [-1.5, 3.0, 3.0]),
        between([-1.5, 2.8, -0.8], [1.5, 3.0, 0.8]),
        between([1.5, 2.8, -3.0], [4.0, 3.0, 3.0]),
        ground(),
    ];
    for cell in [0.1, 0.15, 0.25, 0.5, 1.0] {
        for (index, place) in placements().enumerate() {
            let level = Level::new(cell, 0.35, place, &colliders);
            for (from, to) in [(2.4, 2.4), (-2.4, 2.0), (0.9, 0.9)] {
                let path = level.path([-2.5, 3.0, from], [2.5, 3.0, to]);
                for point in samples(&path) {
                    let margin = (point.x.abs() - 1.5).max(0.8 - point.z.abs());
                    assert!(
                        margin > 0.03 && point.y > 2.9,
                        "cell {cell}, place {index}: {point} in {path:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_gap_between_two_large_cells_is_not_walked_over() {
    for (gap, passes) in [(0.05, true), (0.6, false)] {
        let colliders =
            [between([-5.0, 2.8, -2.0], [0.0, 3.0, 2.0]), between([gap, 2.8, -2.0], [5.0, 3.0, 2.0])];
        for place in placements() {
            assert_eq!(
                Level::new(1.0, 0.35, place, &colliders).reaches([-3.0, 3.0, 0.0], [3.0, 3.0, 0.0]),
                passes
            );
        }
    }
}

#[test]
fn legs_keep_near_the_height_of_the_floor() {
    let height = |x: f64| 2.5 - 0.06 * x * x;
    let heights = (0..13 * 13).map(|index| height(f64::from(index % 13 - 6)) as f32).collect();
    let hills = [(Shape::HeightMap { width: 13, heights }, DAffine3::IDENTITY)];
    for cell in [0.25, 1.0, 2.0] {
        let level = Level::new(cell, 0.35, DAffine3::IDENTITY, &hills);
        let path = level.path([-5.0, height(-5.0), 0.0], [5.0, height(5.0), 1.0]);
        assert!(samples(&path).all(|point| (point.y - height(point.x)).abs() < 0.6), "cell {cell}: {path:?}");
    }
}
