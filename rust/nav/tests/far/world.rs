//! Land from a formula, with blocks on it, and a traveller who goes wherever its legs lead.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

use glam::{DAffine3, DVec2, I64Vec2, Vec2, Vec3, Vec3Swizzles};
use karst_base::{Cancelled, Progress};
use karst_movement::{RayCaster, RayHit};
use karst_nav::far::{
    FarTrip, HeightSource, Land, LandVersion, LandingSite, Leg, LegRequest, Traveller, TripFailure,
    VertexSquare,
};
use karst_nav::{
    BakeSettings, JumpSettings, NavVolume, PathStatus, SearchSettings, Searcher, Shape, WalkSettings,
};

use crate::common::{at, bake_with, block};

pub const WALKER: Traveller = Traveller {
    radius: 0.35,
    height: 1.8,
    step_height: 0.3,
    max_grade: 1.0,
    flies: false,
    footing: karst_nav::FootingSettings::DEFAULT,
};
pub const FLYER: Traveller = Traveller { height: 0.7, flies: true, ..WALKER };
const BOX: Vec3 = Vec3::new(64.0, 48.0, 64.0);
const TILE_LEVEL: u32 = 6;

/// Its cells are a metre wide. It caches tiles as a terrain does.
pub struct Formula {
    height: Box<dyn Fn(Vec2) -> f32 + Send + Sync>,
    is_costly: bool,
    pub tiles: Mutex<HashSet<(u32, I64Vec2)>>,
    pub computing_threads: Mutex<HashSet<ThreadId>>,
}

impl Formula {
    fn tiles_in(square: VertexSquare) -> impl Iterator<Item = (u32, I64Vec2)> {
        let [low, high] =
            [square.first, square.first + square.side as i64 - 1].map(|vertex| vertex >> TILE_LEVEL);
        (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| (square.level, I64Vec2::new(x, z))))
    }

    fn values(&self, VertexSquare { level, first, side }: VertexSquare) -> Vec<f32> {
        let vertex =
            |index: usize| (first + I64Vec2::new((index % side) as i64, (index / side) as i64)) << level;
        (0..side * side).map(|index| (self.height)(vertex(index).as_vec2())).collect()
    }
}

impl HeightSource for Formula {
    fn limits(&self) -> [DVec2; 2] {
        [DVec2::splat(-1e6), DVec2::splat(1e6)]
    }

    fn is_costly(&self) -> bool {
        self.is_costly
    }

    fn heights(&self, square: VertexSquare, _: &Progress) -> Result<Vec<f32>, Cancelled> {
        self.computing_threads.lock().unwrap().insert(std::thread::current().id());
        self.tiles.lock().unwrap().extend(Self::tiles_in(square));
        Ok(self.values(square))
    }

    fn cached_heights(&self, square: VertexSquare) -> Option<Vec<f32>> {
        let is_cached = Self::tiles_in(square).all(|tile| self.tiles.lock().unwrap().contains(&tile));
        is_cached.then(|| self.values(square))
    }
}

/// Each block is its lowest corner and its highest.
#[derive(Default)]
pub struct Blocks(pub Vec<[Vec3; 2]>);

impl RayCaster for Blocks {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        let entry = |&[low, high]: &[Vec3; 2]| {
            let [first, second] = [low, high].map(|corner| (corner - from) / (to - from));
            let near = first.min(second);
            let share = near.max_element();
            let normal = Vec3::AXES[near.max_position()] * -(to - from).signum();
            ((0.0..=1.0).contains(&share) && share <= first.max(second).min_element())
                .then_some((share, normal))
        };
        let (share, normal) = self.0.iter().filter_map(entry).min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(RayHit { position: from.lerp(to, share), normal })
    }
}

impl LandingSite for Blocks {
    fn load_colliders(&mut self, _: Vec3) {}

    fn has_room(&mut self, feet: Vec3) -> bool {
        let reach = Vec3::new(WALKER.radius, 0.0, WALKER.radius);
        let [bottom, top] =
            [feet - reach + Vec3::Y * WALKER.step_height, feet + reach + Vec3::Y * WALKER.height];
        !self.0.iter().any(|&[low, high]| bottom.cmplt(high).all() && top.cmpgt(low).all())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Grid {
    None,
    Following,
    /// The box stays here, as it does with a player who stands.
    At(Vec3),
}

pub struct World {
    pub formula: Arc<Formula>,
    pub land: Land,
    pub blocks: Blocks,
    pub jumps: JumpSettings,
    pub trip: FarTrip,
    /// Every point that the traveller has passed.
    pub trail: Vec<Vec3>,
    pub legs_on_grid: usize,
}

impl World {
    pub fn new(is_costly: bool, height: impl Fn(Vec2) -> f32 + Send + Sync + 'static) -> Self {
        let formula = Arc::new(Formula {
            height: Box::new(height),
            is_costly,
            tiles: Mutex::default(),
            computing_threads: Mutex::default(),
        });
        let land =
            Land::new(formula.clone(), LandVersion { id: 1, revision: 1 }, DAffine3::IDENTITY).unwrap();
        Self {
            formula,
            land,
            blocks: Blocks::default(),
            jumps: JumpSettings::default(),
            trip: FarTrip::default(),
            trail: Vec::new(),
            legs_on_grid: 0,
        }
    }

    pub fn with_block(mut self, low: [f32; 3], high: [f32; 3]) -> Self {
        self.blocks.0.push([low.into(), high.into()]);
        self
    }

    pub fn on(&self, x: f32, z: f32) -> Vec3 {
        Vec3::new(x, (self.formula.height)(Vec2::new(x, z)), z)
    }

    fn bake(&self, middle: Vec3, traveller: Traveller) -> NavVolume {
        let middle = middle.round();
        let square = VertexSquare { level: 0, first: middle.xz().as_i64vec2() - 40, side: 81 };
        self.formula.tiles.lock().unwrap().extend(Formula::tiles_in(square));
        let ground = Shape::HeightMap { width: square.side, heights: self.formula.values(square) };
        let mut colliders = vec![(ground, at(middle.x.into(), 0.0, middle.z.into()))];
        for &[low, high] in &self.blocks.0 {
            colliders
                .push(block((high - low).into(), DAffine3::from_translation(low.midpoint(high).as_dvec3())));
        }
        let walking =
            (!traveller.flies).then_some(WalkSettings { height: 1.8, step_height: 0.3, max_slope: 45.0 });
        let transform = DAffine3::from_translation(middle.as_dvec3());
        let mut volume =
            bake_with(&BakeSettings { size: BOX, walking, transform, ..BakeSettings::default() }, colliders);
        volume.find_jumps(self.jumps, &Progress::default()).unwrap();
        volume
    }

    /// Asks until the answer is not pending. Walking takes no time here, so only a trip's first leg may be a guess.
    pub fn next_leg(
        &mut self,
        volume: Option<&NavVolume>,
        traveller: Traveller,
        from: Vec3,
        goal: Vec3,
    ) -> Leg {
        let may_guess = !self.trip.is_under_way();
        for attempt in 0..200_000 {
            let leg = self.trip.next_leg(LegRequest {
                land: &self.land,
                grid: volume.map(|volume| volume.query(SearchSettings::default(), 0.0).unwrap()),
                is_box_coming: false,
                rays: &mut self.blocks,
                probe_budget: &mut 500,
                traveller,
                from,
                goal,
                now: 0.0,
            });
            if leg != Leg::Pending && (!self.trip.is_routing() || may_guess && attempt == 0) {
                return leg;
            }
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
        panic!("it waits for ever at {from}");
    }

    pub fn travel(
        &mut self,
        grid: Grid,
        traveller: Traveller,
        start: Vec3,
        goal: Vec3,
    ) -> Result<(), TripFailure> {
        self.trail = vec![start];
        let mut volume = if let Grid::At(middle) = grid { Some(self.bake(middle, traveller)) } else { None };
        for _ in 0..1500 {
            let from = *self.trail.last().unwrap();
            if grid == Grid::Following {
                volume = Some(self.bake(from, traveller));
            }
            let (to, is_last) = match self.next_leg(volume.as_ref(), traveller, from, goal) {
                Leg::ToGoal => (goal, true),
                Leg::OnGrid(point) => (point, false),
                Leg::OffGrid(path) if path.is_partial => {
                    self.trail.extend(path.points);
                    continue;
                }
                Leg::OffGrid(path) => {
                    self.trail.extend(path.points);
                    return Ok(());
                }
                Leg::Failed(failure) => return Err(failure),
                Leg::Pending => unreachable!(),
            };
            let query = volume.as_ref().unwrap().query(SearchSettings::default(), 0.0).unwrap();
            let route = query.route_points(&mut Searcher::default(), from.as_dvec3(), to.as_dvec3());
            if is_last && route.status != PathStatus::Found {
                return Err(TripFailure::Blocked);
            }
            assert_eq!(route.status, PathStatus::Found, "from {from} to {to}");
            self.legs_on_grid += 1;
            self.trail.extend(route.points.iter().map(|point| point.as_vec3()));
            if is_last {
                return Ok(());
            }
        }
        panic!("it never arrives, and is at {:?}", &self.trail[self.trail.len() - 6..]);
    }

    pub fn assert_arrives(&mut self, grid: Grid, traveller: Traveller, start: Vec3, goal: Vec3) {
        assert_eq!(self.travel(grid, traveller, start, goal), Ok(()), "at {:?}", self.trail.last());
        assert!(self.trail.last().unwrap().distance(goal) < 1.0);
        for ends in self.trail.windows(2) {
            let chest = Vec3::Y * if traveller.flies { 0.0 } else { 1.0 };
            assert!(self.blocks.cast_ray(ends[0] + chest, ends[1] + chest).is_none(), "{ends:?} is blocked");
        }
    }

    pub fn trail_length(&self) -> f32 {
        self.trail.windows(2).map(|ends| ends[0].distance(ends[1])).sum()
    }

    /// Lists points of the trail that are half a metre apart.
    pub fn dense_trail(&self) -> Vec<Vec3> {
        let along = |ends: &[Vec3]| {
            let count = (ends[0].distance(ends[1]) * 2.0).ceil();
            (0..count as u32).map(|index| ends[0].lerp(ends[1], index as f32 / count)).collect::<Vec<_>>()
        };
        self.trail.windows(2).flat_map(along).collect()
    }
}
