//! What a character shows, which a peer or another thread can be told.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU8, AtomicU32};

use glam::Vec3;
use karst_ai::{ObjectId, Stage, State};

use super::Member;
use karst_scene::threads;

pub const STAGES: [Stage; 3] = [Stage::Calm, Stage::Investigating, Stage::Alerted];

#[derive(Clone, Copy)]
pub struct Readout {
    pub state: State,
    pub stage: Stage,
    pub target: Option<ObjectId>,
    pub suspicion: f32,
    pub speed: f32,
    pub desired_velocity: Vec3,
}

/// Made of atomics, since a lock in each turn would slow a crowd down.
#[derive(Default)]
pub struct SharedReadout {
    state: AtomicU8,
    stage: AtomicU8,
    /// Zero for none.
    target: AtomicI64,
    /// The bits of the suspicion, the speed and the desired velocity.
    numbers: [AtomicU32; 5],
}

impl SharedReadout {
    fn load(&self) -> Readout {
        let [suspicion, speed, x, y, z] =
            self.numbers.each_ref().map(|bits| f32::from_bits(bits.load(Relaxed)));
        Readout {
            state: State::ALL[usize::from(self.state.load(Relaxed))],
            stage: STAGES[usize::from(self.stage.load(Relaxed))],
            target: Some(self.target.load(Relaxed)).filter(|&id| id != 0).map(ObjectId),
            suspicion,
            speed,
            desired_velocity: Vec3::new(x, y, z),
        }
    }

    fn store(&self, readout: Readout) {
        self.state.store(readout.state as u8, Relaxed);
        self.stage.store(readout.stage as u8, Relaxed);
        self.target.store(readout.target.map_or(0, |id| id.0), Relaxed);
        self.numbers[0].store(readout.suspicion.to_bits(), Relaxed);
        self.store_motion(readout.speed, readout.desired_velocity);
    }

    pub fn store_motion(&self, speed: f32, velocity: Vec3) {
        for (bits, number) in self.numbers[1..].iter().zip([speed, velocity.x, velocity.y, velocity.z]) {
            bits.store(number.to_bits(), Relaxed);
        }
    }
}

impl Member {
    pub fn readout(&self) -> Readout {
        if threads::is_main() { self.current_readout() } else { self.shared_readout.load() }
    }

    pub(super) fn share_readout(&self) {
        self.shared_readout.store(self.current_readout());
    }

    fn current_readout(&self) -> Readout {
        self.remote.get().unwrap_or_else(|| {
            let config = self.config.borrow();
            let senses = config.borrowed_senses.as_ref().unwrap_or(&self.senses).borrow();
            Readout {
                state: self.character.state(),
                stage: senses.stage(),
                target: senses.target().map(|target| target.id),
                suspicion: senses.suspicion(),
                speed: self.gait.get().speed,
                desired_velocity: self.desired_velocity.get(),
            }
        })
    }
}
