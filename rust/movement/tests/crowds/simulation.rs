//! Walkers who move exactly as their movers say, with no physics to keep them apart.

use glam::Vec3;
use karst_base::Stream;
use karst_movement::{AgentBody, Crowd, MoveRequest, Mover, ObjectId, TravelStatus, UprightCapsule};

use crate::level::Level;

pub const STEP: f32 = 1.0 / 60.0;

pub struct Walker {
    pub body: AgentBody,
    pub mover: Mover,
    pub goal: Vec3,
    pub speed: f32,
    pub status: TravelStatus,
    pub travel_time: f32,
    pub trail: Vec<Vec3>,
}

pub struct Simulation {
    pub level: Level,
    pub crowd: Crowd,
    pub walkers: Vec<Walker>,
    /// Agents do, and characters that physics moves do not.
    pub repeats_moves: bool,
    pub deepest_overlap: f32,
    pub furthest_off_map: f32,
}

impl Simulation {
    /// Each trip is a start and a goal. Radii are from 0.25 to 0.45 m, and speeds from 1 to 3 m/s.
    pub fn new(level: Level, seed: u64, trips: impl IntoIterator<Item = (Vec3, Vec3)>) -> Self {
        let mut random = Stream::new(seed, "walkers");
        let walkers = (1..).zip(trips).map(|(id, (feet, goal))| {
            let capsule = UprightCapsule { feet, height: 1.8, radius: random.between(0.25, 0.45) };
            Walker {
                body: AgentBody::new(ObjectId(id), capsule, Vec3::NEG_Z),
                mover: Mover::default(),
                goal,
                speed: random.between(1.0, 3.0),
                status: TravelStatus::Moving,
                travel_time: 0.0,
                trail: vec![feet],
            }
        });
        Self {
            level,
            crowd: Crowd::default(),
            walkers: walkers.collect(),
            repeats_moves: seed % 2 == 1,
            deepest_overlap: 0.0,
            furthest_off_map: 0.0,
        }
    }

    pub fn tick(&mut self) {
        self.crowd.advance_clock(STEP);
        let map = &mut &self.level;
        for walker in &mut self.walkers {
            let Walker { body, mover, goal, speed, status, .. } = walker;
            let request = MoveRequest { position: body.position(), goal: *goal, speed: *speed, step: STEP };
            walker.travel_time += if status.is_moving() { STEP } else { 0.0 };
            let velocity = mover.repeat_move(request).unwrap_or_else(|| {
                if status.is_moving() {
                    *status = mover.go_to(map, body, *goal, *speed, STEP);
                }
                let velocity = mover.commit(map, &mut self.crowd, body, STEP);
                if self.repeats_moves {
                    mover.keep_move(body, request);
                }
                velocity
            });
            body.capsule.feet += velocity * STEP;
            walker.trail.push(walker.body.capsule.feet);
            self.furthest_off_map =
                self.furthest_off_map.max(self.level.depth_outside(walker.body.capsule.feet));
        }
        for (index, walker) in
            self.walkers.iter().enumerate().filter(|(_, walker)| walker.trail.len() % 8 == 0)
        {
            for other in &self.walkers[..index] {
                self.deepest_overlap =
                    self.deepest_overlap.max(-walker.body.capsule.gap(&other.body.capsule));
            }
        }
    }

    /// Runs until all stand still, or for this many seconds.
    pub fn run(&mut self, seconds: f32) {
        for _ in 0..(seconds / STEP) as u32 {
            self.tick();
            if self.walkers.iter().all(|walker| !walker.status.is_moving() && !walker.mover.is_unsettled()) {
                return;
            }
        }
    }

    pub fn arrived_count(&self) -> usize {
        self.walkers.iter().filter(|walker| walker.status == TravelStatus::Arrived).count()
    }

    pub fn median_time(&self) -> f32 {
        let mut times: Vec<f32> = self.walkers.iter().map(|walker| walker.travel_time).collect();
        times.sort_by(f32::total_cmp);
        times[times.len() / 2]
    }

    /// Returns how often a second, on average, a walker's velocity swings by more than 0.5 m/s and back within 0.2 s.
    pub fn shake_rate(&self) -> f32 {
        let shakes = self.walkers.iter().map(|walker| {
            let places: Vec<Vec3> = walker.trail.iter().copied().step_by(4).collect();
            let changes: Vec<Vec3> =
                places.windows(3).map(|at| (at[0] - 2.0 * at[1] + at[2]) / (4.0 * STEP)).collect();
            changes.windows(3).filter(|run| run[1..].iter().any(|later| run[0].dot(*later) < -0.125)).count()
        });
        shakes.sum::<usize>() as f32 / self.walkers.iter().map(|walker| walker.travel_time).sum::<f32>()
    }
}
