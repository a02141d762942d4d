//! What a character shows, which a peer or another thread can be told.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU8, AtomicU32};

use glam::Vec3;
use godot::prelude::*;
use karst_ai::{AlertStage, BehaviorState};
use karst_movement::ObjectId;

#[derive(Clone, Copy, Default)]
pub struct Readout {
    pub state: BehaviorState,
    pub stage: AlertStage,
    pub target: Option<ObjectId>,
    pub suspicion: f32,
    pub speed: f32,
    pub desired_velocity: Vec3,
}

/// A readout as of the last move, for other threads. It is made of atomics, since a lock would slow a crowd down.
#[derive(Default)]
pub struct SharedReadout {
    state: AtomicU8,
    stage: AtomicU8,
    /// Zero stands for no target.
    target: AtomicI64,
    /// The bits of the suspicion, the speed and the desired velocity.
    numbers: [AtomicU32; 5],
}

impl SharedReadout {
    pub fn load(&self) -> Readout {
        let [suspicion, speed, x, y, z] =
            self.numbers.each_ref().map(|bits| f32::from_bits(bits.load(Relaxed)));
        Readout {
            state: BehaviorState::ALL[usize::from(self.state.load(Relaxed))],
            stage: AlertStage::ALL[usize::from(self.stage.load(Relaxed))],
            target: Some(self.target.load(Relaxed)).filter(|&id| id != 0).map(ObjectId),
            suspicion,
            speed,
            desired_velocity: Vec3::new(x, y, z),
        }
    }

    pub fn store(&self, readout: Readout) {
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

/// Holds the readout for other threads, and that which another peer has sent.
#[derive(Default)]
pub struct Replication {
    /// The node's `MultiplayerAPI`, as of entering the scene tree.
    pub multiplayer: Cell<Option<InstanceId>>,
    /// The multiplayer authority last sent this. It is `None` while this peer runs the character.
    pub remote: Cell<Option<Readout>>,
    pub shared: SharedReadout,
    /// The tree's own name for the state, as of the last change or as the authority has sent it.
    pub state_name: std::sync::Mutex<Option<std::sync::Arc<str>>>,
}
