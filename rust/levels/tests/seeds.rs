use karst_base::SettingError;
use karst_levels::{DrawCounter, LevelGenerator, LevelStats};

/// Its level is the seed itself. Seed 1 fails to generate, and seed 2 breaks a rule.
struct Identity;

impl LevelGenerator for Identity {
    type Level = i64;

    fn try_generate(&self, seed: i64) -> Result<i64, SettingError> {
        if seed == 1 { Err(SettingError("no level".into())) } else { Ok(seed) }
    }

    fn stats(level: &i64) -> LevelStats {
        LevelStats { size: 7, difficulty: level.rem_euclid(2) }
    }

    fn broken_rule(&self, level: &i64) -> Option<&'static str> {
        (*level == 2).then_some("a broken rule")
    }
}

#[test]
fn a_report_lists_the_failures_and_counts_the_other_levels() {
    let report = Identity.check_seeds(0, 5).unwrap();
    assert_eq!(report.failures, [(1, "no level".into()), (2, "a broken rule".into())]);
    assert_eq!(report.sizes, [(7, 3)].into());
    assert_eq!(report.difficulties, [(0, 2), (1, 1)].into());
    assert_eq!(Identity.check_seeds(i64::MAX, 2).unwrap().sizes, [(7, 2)].into());
    assert!(Identity.check_seeds(0, 0).unwrap_err().0.contains("count is 0"));
}

#[test]
fn draws_are_counted_for_each_name_until_the_seed_or_the_level_changes() {
    let mut counter = DrawCounter::default();
    assert_eq!(counter.next_key(5, 1, "chest", ""), "turn 1");
    assert_eq!(counter.next_key(5, 1, "enemy", ""), "turn 1");
    assert_eq!(counter.next_key(9, 9, "chest", "cellar"), "key cellar");
    assert_eq!(counter.next_key(5, 1, "chest", ""), "turn 2");
    assert_eq!(counter.next_key(5, 2, "chest", ""), "turn 1");
    assert_eq!(counter.next_key(6, 2, "chest", ""), "turn 1");
    counter.reset();
    assert_eq!(counter.next_key(6, 2, "chest", ""), "turn 1");
}
