//! Seeds and random streams. Saved worlds depend on every bit here.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

/// Scrambles a number one-to-one (the SplitMix64 step).
pub const fn mix(value: u64) -> u64 {
    let mut bits = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// Undoes [`mix`].
pub const fn unmix(value: u64) -> u64 {
    let mut bits = (value ^ (value >> 31) ^ (value >> 62)).wrapping_mul(0x3196_42B2_D24D_8EC3);
    bits = (bits ^ (bits >> 27) ^ (bits >> 54)).wrapping_mul(0x96DE_1B17_3F11_9089);
    (bits ^ (bits >> 30) ^ (bits >> 60)).wrapping_sub(0x9E37_79B9_7F4A_7C15)
}

/// A seed for one purpose, unrelated to that of any other purpose or neighbouring seed.
pub fn derive_seed(seed: u64, purpose: &str) -> u64 {
    purpose.bytes().fold(mix(seed), |state, byte| mix(state ^ u64::from(byte)))
}

/// The random numbers of one purpose. Drawing from one stream never shifts another.
#[derive(Clone, Debug)]
pub struct Stream(ChaCha8Rng);

impl Stream {
    pub fn new(seed: u64, purpose: &str) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        let mut generator = ChaCha8Rng::from_seed(key);
        generator.set_stream(derive_seed(0, purpose));
        Self(generator)
    }

    /// How much has been drawn. With the seed and the purpose, that is all of its state.
    pub fn position(&self) -> u64 {
        self.0.get_word_pos() as u64
    }

    pub fn seek(&mut self, position: u64) {
        self.0.set_word_pos(position.into());
    }

    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `low..high`.
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        let unit = (self.0.next_u32() >> 8) as f32 / (1 << 24) as f32;
        low + (high - low) * unit
    }

    /// Uniform in `0..count`.
    pub fn below(&mut self, count: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(count)) >> 64) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mix_matches_the_first_output_of_splitmix64() {
        assert_eq!(mix(0), 0xE220_A839_7B1D_CDAF);
    }

    #[test]
    fn a_stream_depends_on_seed_and_purpose_alone() {
        let first = |seed, purpose| Stream::new(seed, purpose).bits();
        assert_eq!(first(7, "patrol"), first(7, "patrol"));
        assert_ne!(first(7, "patrol"), first(7, "wait"));
        assert_ne!(first(7, "patrol"), first(7 | 1 << 63, "patrol"));
    }

    #[test]
    fn draws_cover_their_range_and_stay_inside_it() {
        let mut stream = Stream::new(u64::MAX, "test");
        let draws: Vec<f32> = (0..1000).map(|_| stream.between(3.0, 5.0)).collect();
        assert!(draws.iter().all(|draw| (3.0..=5.0).contains(draw)));
        assert!(draws.iter().any(|&draw| draw < 3.05) && draws.iter().any(|&draw| draw > 4.95));
        assert_eq!((0..100).map(|_| stream.below(3)).max(), Some(2));
    }
}
