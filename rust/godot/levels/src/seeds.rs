//! What `check_seeds()` returns.

use std::collections::BTreeMap;

use godot::prelude::*;
use karst_base::{check_range, for_each_parallel};

use karst_scene::convert::dictionary;
use karst_scene::last_error::Failure;

/// `check` gives a level's size and difficulty, or the rule that it breaks. It runs on all cores.
pub fn survey(
    count: i64,
    first_seed: i64,
    check: impl Fn(i64) -> Result<[i64; 2], String> + Sync,
) -> Result<VarDictionary, Failure> {
    let seeds = (0..check_range("count", count, 1..=1_000_000)?).map(|index| first_seed.wrapping_add(index));
    let mut outcomes: Vec<_> = seeds.map(|seed| (seed, Ok([0; 2]))).collect();
    for_each_parallel(0, outcomes.iter_mut(), |(seed, outcome)| {
        *outcome = check(*seed);
        Ok(())
    })?;
    let (mut failures, mut histograms) = (VarDictionary::new(), [BTreeMap::new(), BTreeMap::new()]);
    for (seed, outcome) in outcomes {
        match outcome {
            Ok(values) => (0..2).for_each(|index| *histograms[index].entry(values[index]).or_insert(0) += 1),
            Err(cause) => failures.set(seed, cause),
        }
    }
    let [sizes, difficulties] = histograms.map(|histogram| {
        let mut counts = VarDictionary::new();
        histogram.into_iter().for_each(|(value, count): (i64, i64)| counts.set(value, count));
        counts.to_variant()
    });
    Ok(dictionary([("failures", failures.to_variant()), ("sizes", sizes), ("difficulties", difficulties)]))
}
