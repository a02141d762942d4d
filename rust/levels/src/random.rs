//! Random draws that the generators share. Saved seeds depend on how many numbers each one takes from its
//! stream.

use std::collections::BTreeMap;

use karst_base::{Stream, derive_seed};

/// Picks an item with a probability in proportion to its weight. Returns `None` if no weight is positive.
pub fn choose_weighted<T>(random: &mut Stream, items: impl Iterator<Item = (T, f32)> + Clone) -> Option<T> {
    let mut remaining = random.between(0.0, items.clone().map(|(_, weight)| weight).sum());
    // Rounding can leave a remainder after the last item, which is then the one that is chosen.
    let mut chosen = None;
    for (item, weight) in items.filter(|(_, weight)| *weight > 0.0) {
        remaining -= weight;
        chosen = Some(item);
        if remaining < 0.0 {
            break;
        }
    }
    chosen
}

pub fn between_inclusive(random: &mut Stream, (min, max): (i64, i64)) -> i64 {
    min + random.below(max.abs_diff(min) + 1) as i64
}

/// Returns true with the given probability.
pub fn chance(random: &mut Stream, probability: f32) -> bool {
    random.between(0.0, 1.0) < probability
}

/// Numbers the draws that a script makes without a key of its own.
///
/// Each table or rule has its own count, so that drawing from one never changes the results of another.
#[derive(Default)]
pub struct DrawCounter {
    /// The seed and the level that the counts belong to.
    seed_and_level: (i64, i64),
    counts: BTreeMap<String, u64>,
}

impl DrawCounter {
    /// Returns the text that is hashed into the seed of the next draw from `name`. A draw with an explicit key
    /// is not counted. All counts restart when the seed or the level changes.
    pub fn next_key(&mut self, seed: i64, level: i64, name: &str, explicit_key: &str) -> String {
        if !explicit_key.is_empty() {
            return format!("key {explicit_key}");
        }
        if (seed, level) != self.seed_and_level {
            self.seed_and_level = (seed, level);
            self.reset();
        }
        let count = self.counts.entry(name.into()).or_default();
        *count += 1;
        format!("turn {count}")
    }

    /// Returns the seed of the next draw from `name`, for a source that has no levels.
    pub fn next_seed(&mut self, seed: i64, name: &str, explicit_key: &str) -> u64 {
        derive_seed(seed as u64, &self.next_key(seed, 0, name, explicit_key))
    }

    pub fn reset(&mut self) {
        self.counts.clear();
    }
}
