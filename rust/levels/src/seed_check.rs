//! Checks many seeds of any level generator against its rules.

use std::collections::BTreeMap;

use karst_base::{SettingError, check_range, for_each_parallel};

const MAX_SEEDS: i64 = 1_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LevelStats {
    /// The number of rooms that the generator counts as the level's size.
    pub size: i64,
    pub difficulty: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SeedReport {
    /// Each seed that failed, with the cause, in the order in which the seeds were given.
    pub failures: Vec<(i64, String)>,
    /// The number of valid levels of each size.
    pub sizes: BTreeMap<i64, i64>,
    /// The number of valid levels of each difficulty.
    pub difficulties: BTreeMap<i64, i64>,
}

pub trait LevelGenerator: Sync {
    type Level;

    fn try_generate(&self, seed: i64) -> Result<Self::Level, SettingError>;

    fn stats(level: &Self::Level) -> LevelStats;

    /// Describes the first rule that a level breaks, if it breaks any.
    fn broken_rule(&self, level: &Self::Level) -> Option<&'static str>;

    fn measure_difficulty(&self, seed: i64) -> Result<i64, SettingError> {
        Ok(Self::stats(&self.try_generate(seed)?).difficulty)
    }

    /// Generates and checks `count` consecutive seeds, on all cores.
    fn check_seeds(&self, first_seed: i64, count: i64) -> Result<SeedReport, SettingError> {
        check_range("count", count, 1..=MAX_SEEDS)?;
        let check = |seed| {
            let level = self.try_generate(seed).map_err(|cause| cause.0)?;
            match self.broken_rule(&level) {
                Some(rule) => Err(rule.to_owned()),
                None => Ok(Self::stats(&level)),
            }
        };
        let seeds = (0..count).map(|index| first_seed.wrapping_add(index));
        let mut results: Vec<_> = seeds.map(|seed| (seed, Ok(LevelStats::default()))).collect();
        for_each_parallel(0, results.iter_mut(), |(seed, result)| {
            *result = check(*seed);
            Ok(())
        })
        .expect("no task cancels");
        let mut report = SeedReport::default();
        for (seed, result) in results {
            match result {
                Ok(LevelStats { size, difficulty }) => {
                    *report.sizes.entry(size).or_default() += 1;
                    *report.difficulties.entry(difficulty).or_default() += 1;
                }
                Err(cause) => report.failures.push((seed, cause)),
            }
        }
        Ok(report)
    }
}

/// Takes rules as pairs of whether each holds and its description, and returns the first that does not hold.
pub(crate) fn first_broken(rules: impl IntoIterator<Item = (bool, &'static str)>) -> Option<&'static str> {
    rules.into_iter().find(|(holds, _)| !holds).map(|(_, cause)| cause)
}
