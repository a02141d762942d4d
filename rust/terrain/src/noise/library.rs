//! Wraps the generators of the `noise` crate, and works around their faults.
//!
//! Only its single-octave generators are used, each with a seed of its own: its fractals overflow
//! on large seeds, share octaves between neighbouring seeds and give NaN at persistence 0. Inputs
//! are always finite, ranges are brought to ±1, and its period of 256 units is broken up.

use karst_base::mix;
use noise::NoiseFn;

use super::lattice::{FIXED_ONE, Octave, fade};
use super::{Kernel, Lanes, STRIP};

pub trait Source: NoiseFn<f64, 2> {
    const TO_UNIT_RANGE: f64;
    fn seeded(seed: u32) -> Self;
}

macro_rules! source {
    ($kind:ty, $largest:expr) => {
        impl Source for $kind {
            const TO_UNIT_RANGE: f64 = 1.0 / $largest;
            fn seeded(seed: u32) -> Self {
                Self::new(seed)
            }
        }
    };
}

source!(noise::OpenSimplex, 0.545);
source!(noise::SuperSimplex, 1.0);
source!(noise::Value, 1.0);

/// Returns a slow sideways offset that hides the period of the noise. It reaches 8 units either way, and
/// changes over 128.
fn drift(key: u64, along: f64) -> f64 {
    let knot = (along / 128.0).floor();
    let at = |knot: i64| (mix(key ^ knot as u64) as i64) as f64 * (8.0 / i64::MAX as f64);
    let from = at(knot as i64);
    let to = at(knot as i64 + 1);
    from + (to - from) * f64::from(fade((along / 128.0 - knot) as f32))
}

pub struct LibraryKernel<S> {
    source: S,
    octave: Octave,
    /// Each column's X, and the drift along Z there.
    columns: Lanes<(f64, f64)>,
}

fn coordinate(octave: &Octave, axis: usize, cell: i64) -> f64 {
    (octave.origin[axis] >> 24) as f64 / FIXED_ONE + cell as f64 * octave.step
}

impl<S: Source> Kernel for LibraryKernel<S> {
    fn new(octave: &Octave, first_column: i64) -> Self {
        let columns = std::array::from_fn::<_, STRIP, _>(|lane| {
            let x = coordinate(octave, 0, first_column + lane as i64);
            (x, drift(octave.origin[0], x))
        });
        Self { source: S::seeded(octave.key), octave: *octave, columns: Lanes(columns) }
    }

    fn add_row(&mut self, row: i64, sums: &mut Lanes<f32>, shape: impl Fn(f32) -> f32) {
        let z = coordinate(&self.octave, 1, row);
        let x_drift = drift(self.octave.origin[1], z);
        for (sum, (x, z_drift)) in sums.0.iter_mut().zip(&self.columns.0) {
            let noise = self.source.get([x + x_drift, z + z_drift]) * S::TO_UNIT_RANGE;
            *sum += shape(noise.clamp(-1.0, 1.0) as f32);
        }
    }
}
