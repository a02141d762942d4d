//! Searches a generator's seeds and settings for a level of a given difficulty.

use karst_base::{SettingError, Stream, check_range};

use crate::random::chance;

/// The search ends when a level is within this fraction of the wanted difficulty.
const TOLERANCE: f64 = 0.02;
/// This penalty ranks a level outside the allowed range below every level inside it.
const OUT_OF_RANGE_PENALTY: f64 = 1e10;

/// A numeric setting of the generator that the search may change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gene {
    pub min: f64,
    pub max: f64,
    pub is_integer: bool,
    pub current: f64,
}

impl Gene {
    /// An integer setting's bounds are rounded inward. Returns `None` if no value lies within the bounds.
    pub fn new(min: f64, max: f64, is_integer: bool, current: f64) -> Option<Self> {
        let (min, max) = if is_integer { (min.ceil(), max.floor()) } else { (min, max) };
        (min.is_finite() && max.is_finite() && min <= max).then_some(Self { min, max, is_integer, current })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub seed: i64,
    /// There is one value for each gene.
    pub values: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SearchSettings {
    pub wanted: f64,
    pub min_difficulty: f64,
    pub max_difficulty: f64,
    pub population: i64,
    pub generations: i64,
    pub genes: Vec<Gene>,
}

/// An elitist evolution strategy with an ask-and-tell interface, so that the caller can rate candidates at
/// its own pace.
pub struct Evolution {
    settings: SearchSettings,
    random: Stream,
    /// The best candidates so far and their difficulties, sorted with the best first.
    rated: Vec<(Candidate, f64)>,
    asked: i64,
}

impl Evolution {
    pub fn new(settings: SearchSettings, seed: u64) -> Result<Self, SettingError> {
        check_range("min_difficulty", settings.min_difficulty, 0.0..=1e9)?;
        check_range("max_difficulty", settings.max_difficulty, settings.min_difficulty..=1e9)?;
        check_range("wanted_difficulty", settings.wanted, 0.0..=1e9)?;
        check_range("population", settings.population, 2..=64)?;
        check_range("generations", settings.generations, 1..=64)?;
        Ok(Self { settings, random: Stream::new(seed, "director"), rated: Vec::new(), asked: 0 })
    }

    fn is_allowed(&self, difficulty: f64) -> bool {
        (self.settings.min_difficulty..=self.settings.max_difficulty).contains(&difficulty)
    }

    fn cost(&self, difficulty: f64) -> f64 {
        let SearchSettings { wanted, min_difficulty, max_difficulty, .. } = self.settings;
        (difficulty - wanted.clamp(min_difficulty, max_difficulty)).abs()
            + if self.is_allowed(difficulty) { 0.0 } else { OUT_OF_RANGE_PENALTY }
    }

    pub fn progress(&self) -> f64 {
        self.asked as f64 / (self.settings.population * self.settings.generations) as f64
    }

    /// Returns the next candidate to rate, or `None` after the last generation or once a level is close
    /// enough.
    pub fn ask(&mut self) -> Option<Candidate> {
        let is_near = |best: &(Candidate, f64)| {
            self.cost(best.1) <= TOLERANCE * self.settings.wanted.min(self.settings.max_difficulty)
        };
        if self.progress() >= 1.0 || self.rated.first().is_some_and(is_near) {
            return None;
        }
        let Self { settings, random, rated, asked } = self;
        let generation = *asked / settings.population;
        // Each parent is the winner of a tournament between two rated candidates.
        let mut parent = || {
            (0..2).map(|_| random.below(rated.len() as u64) as usize).min().and_then(|index| rated.get(index))
        };
        let parents = parent().zip(parent()).filter(|_| generation > 0);
        // A child that keeps its parent's seed fine-tunes a level that was nearly right.
        let seed_parent = parents.filter(|_| !settings.genes.is_empty() && chance(random, 0.5));
        let seed =
            seed_parent.map_or_else(|| random.below(1_000_000_000) as i64, |(parent, _)| parent.0.seed);
        let value = |(index, gene): (usize, &Gene)| {
            let mut unit_random = || f64::from(random.between(0.0, 1.0));
            let span = gene.max - gene.min;
            let margin = if gene.is_integer { 0.5 } else { 0.0 };
            let value = match parents {
                Some((a, b)) => {
                    let inherited = if unit_random() < 0.5 { a } else { b }.0.values[index];
                    inherited
                        + (unit_random() - unit_random()) * (span / (1 + generation) as f64 + 2.0 * margin)
                }
                None if *asked == 0 => gene.current,
                None => gene.min - margin + unit_random() * (span + 2.0 * margin),
            };
            if gene.is_integer { value.round() } else { value }.max(gene.min).min(gene.max)
        };
        let values = settings.genes.iter().enumerate().map(value).collect();
        *asked += 1;
        Some(Candidate { seed, values })
    }

    /// Records a candidate's difficulty. The caller skips this for a candidate that failed to generate.
    pub fn tell(&mut self, candidate: Candidate, difficulty: f64) {
        let rank = self.rated.partition_point(|better| self.cost(better.1) <= self.cost(difficulty));
        self.rated.insert(rank, (candidate, difficulty));
        self.rated.truncate(self.settings.population as usize);
    }

    /// Returns the best candidate and its difficulty, or `None` if none was rated. It is an error if no
    /// candidate lies within the allowed range.
    pub fn best(&self) -> Option<Result<(Candidate, f64), SettingError>> {
        let best = self.rated.first()?.clone();
        let SearchSettings { min_difficulty, max_difficulty, .. } = &self.settings;
        Some(if self.is_allowed(best.1) {
            Ok(best)
        } else {
            Err(SettingError(format!(
                "none of {} levels had a difficulty from {min_difficulty} to {max_difficulty}, and the nearest had {}; widen those, or the bounds",
                self.asked, best.1
            )))
        })
    }
}
