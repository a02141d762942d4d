//! Maps world cells to an octave's lattice, and gives the gradient at each lattice point.
//!
//! Lattice positions are 32.32 fixed-point numbers. They are exact at any distance from the origin, and the
//! lattice repeats only after 2³² points.

use karst_base::Stream;

pub const FIXED_ONE: f64 = (1u64 << 32) as f64;
pub const X_PRIME: u32 = 0x9E37_79B1;
pub const Z_PRIME: u32 = 0x85EB_CA77;

#[derive(Clone, Copy)]
pub struct Octave {
    /// The number of lattice units in one cell.
    pub step: f64,
    /// The lattice position of cell (0, 0). It is random, so that no two octaves' lattices line up.
    pub origin: [u64; 2],
    pub key: u32,
    pub weight: f32,
}

impl Octave {
    pub fn new(step: f64, weight: f32, stream: &mut Stream) -> Self {
        // Any step this large gives white noise, and the cap keeps later products in range.
        let step = step % 65_536.0;
        Self { step, origin: [stream.bits(), stream.bits()], key: stream.bits() as u32, weight }
    }
}

pub fn to_fixed(value: f64) -> u64 {
    (value * FIXED_ONE + 0.5) as u64
}

#[inline(always)]
pub fn lattice_position(origin: u64, step: u64, cell: i64) -> u64 {
    origin.wrapping_add(step.wrapping_mul(cell as u64))
}

#[inline(always)]
pub fn integer_part(lattice_position: u64) -> u32 {
    (lattice_position >> 32) as u32
}

/// Returns the low half of a lattice position as a number in 0..1.
#[inline(always)]
pub fn fraction(low: u32) -> f32 {
    (low >> 8) as i32 as f32 * (1.0 / (1 << 24) as f32)
}

/// Returns a direction of length 1 to 1.061, from a point's coordinates times their primes. Two parabolas
/// approximate the sine and cosine, since a table would need slow gathers.
#[inline(always)]
pub fn gradient(key: u32, x_hash: u32, z_hash: u32) -> (f32, f32) {
    let mut hash = (key ^ x_hash ^ z_hash.rotate_left(16)).wrapping_mul(0x7FEB_352D);
    hash = (hash ^ (hash >> 15)).wrapping_mul(0x846C_A68B);
    let turn = (hash << 1) as i32 as f32 * (1.0 / (1u32 << 31) as f32);
    let cosine = f32::from_bits((1.0 - turn * turn).to_bits() ^ (hash & 0x8000_0000));
    (turn * (2.0 - turn.abs()), cosine)
}

/// The quintic that eases from 0 to 1 with no jump in slope or curvature.
#[inline(always)]
pub fn fade(t: f32) -> f32 {
    t * t * t * (t * (t * 6.0 - 15.0) + 10.0)
}
