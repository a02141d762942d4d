//! Keeps levels as hard as the player can take: a wanted difficulty that follows results, and a search for a level near it.

use karst_base::{SettingError, Stream, check_range};

use crate::dice::chance;

/// The gain is never less, so that it follows a player who learns.
const LEAST_GAIN: f64 = 0.3;

/// Stochastic approximation with Kesten's rule: steps shrink each time that the error changes its sign.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pacing {
    /// How often the error has changed its sign.
    pub turns: i64,
    pub last_error: f64,
}

impl Pacing {
    /// The next difficulty. `error` is the performance less the target, and steps are shares, since games differ in scale.
    pub fn follow(&mut self, difficulty: f64, error: f64, rate: f64) -> f64 {
        self.turns = self.turns.clamp(0, 1000) + i64::from(error * self.last_error < 0.0);
        self.last_error = error;
        let step = error * rate * (2.0 / (2.0 + self.turns as f64)).max(LEAST_GAIN);
        // The 1 lets it leave 0.
        let base = difficulty + 1.0;
        (if step < 0.0 { base / (1.0 - step) } else { base * (1.0 + step) }) - 1.0
    }
}

/// A setting that the search may move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gene {
    pub least: f64,
    pub most: f64,
    pub is_whole: bool,
    pub current: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub seed: i64,
    /// For each gene.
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

/// An evolution strategy that keeps its best. The caller rates each candidate, at whatever pace it likes.
pub struct Evolution {
    settings: SearchSettings,
    random: Stream,
    /// With their difficulties, the best first.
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

    fn miss(&self, difficulty: f64) -> f64 {
        let SearchSettings { wanted, min_difficulty, max_difficulty, .. } = self.settings;
        (difficulty - wanted.clamp(min_difficulty, max_difficulty)).abs()
            + if self.is_allowed(difficulty) { 0.0 } else { 1e10 }
    }

    pub fn progress(&self) -> f64 {
        self.asked as f64 / (self.settings.population * self.settings.generations) as f64
    }

    /// `None` when it has had its generations, or is as near as a player could tell.
    pub fn ask(&mut self) -> Option<Candidate> {
        let is_near = |best: &(Candidate, f64)| {
            self.miss(best.1) <= 0.02 * self.settings.wanted.min(self.settings.max_difficulty)
        };
        if self.progress() >= 1.0 || self.rated.first().is_some_and(is_near) {
            return None;
        }
        let Self { settings, random, rated, asked } = self;
        let generation = *asked / settings.population;
        let mut parent = || {
            (0..2).map(|_| random.below(rated.len() as u64) as usize).min().and_then(|index| rated.get(index))
        };
        let parents = parent().zip(parent()).filter(|_| generation > 0);
        // A child that keeps its seed tunes a level that was nearly right.
        let kept = parents.filter(|_| !settings.genes.is_empty() && chance(random, 0.5));
        let seed = kept.map_or_else(|| random.below(1_000_000_000) as i64, |(parent, _)| parent.0.seed);
        let value = |(index, gene): (usize, &Gene)| {
            let mut share = || f64::from(random.between(0.0, 1.0));
            let (span, margin) = (gene.most - gene.least, if gene.is_whole { 0.5 } else { 0.0 });
            let value = match parents {
                Some((a, b)) => {
                    let inherited = if share() < 0.5 { a } else { b }.0.values[index];
                    inherited + (share() - share()) * (span / (1 + generation) as f64 + 2.0 * margin)
                }
                None if *asked == 0 => gene.current,
                None => gene.least - margin + share() * (span + 2.0 * margin),
            };
            if gene.is_whole { value.round() } else { value }.max(gene.least).min(gene.most)
        };
        let values = settings.genes.iter().enumerate().map(value).collect();
        *asked += 1;
        Some(Candidate { seed, values })
    }

    /// A candidate that could not be made is not told.
    pub fn tell(&mut self, candidate: Candidate, difficulty: f64) {
        let place = self.rated.partition_point(|better| self.miss(better.1) <= self.miss(difficulty));
        self.rated.insert(place, (candidate, difficulty));
        self.rated.truncate(self.settings.population as usize);
    }

    /// With its difficulty. `None` if none was told, and an error if none is within the bounds.
    pub fn best(&self) -> Option<Result<(Candidate, f64), SettingError>> {
        let (best, SearchSettings { min_difficulty, max_difficulty, .. }) =
            (self.rated.first()?.clone(), &self.settings);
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
