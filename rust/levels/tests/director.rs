use karst_base::{Stream, mix};
use karst_levels::director::*;

/// From 0 to 120, by two genes and by chance.
fn difficulty(candidate: &Candidate) -> f64 {
    candidate.values[0] * candidate.values[1] * 10.0 + (mix(candidate.seed as u64) % 21) as f64
}

fn search(
    wanted: f64,
    (min_difficulty, max_difficulty): (f64, f64),
    sizes: (i64, i64),
    seed: u64,
) -> Result<f64, String> {
    let genes = vec![
        Gene { least: 0.0, most: 1.0, is_whole: false, current: 7.0 },
        Gene { least: 1.0, most: 10.0, is_whole: true, current: 1.0 },
    ];
    let settings = SearchSettings {
        wanted,
        min_difficulty,
        max_difficulty,
        population: sizes.0,
        generations: sizes.1,
        genes,
    };
    let mut evolution = Evolution::new(settings, seed).map_err(|cause| cause.0)?;
    while let Some(candidate) = evolution.ask() {
        assert!(
            (0.0..=1.0).contains(&candidate.values[0])
                && (1..=10).any(|whole| f64::from(whole) == candidate.values[1])
        );
        evolution.tell(candidate.clone(), difficulty(&candidate));
    }
    evolution.best().unwrap().map(|best| best.1).map_err(|cause| cause.0)
}

#[test]
fn evolving_gets_nearer_than_as_many_random_levels() {
    let miss = |sizes| {
        (0..200).map(|seed| (search(115.0, (0.0, 1e3), sizes, seed).unwrap() - 115.0).abs()).sum::<f64>()
    };
    assert!(miss((8, 6)) < miss((48, 1)) / 2.0, "{} {}", miss((8, 6)), miss((48, 1)));
}

#[test]
fn the_bounds_hold_or_the_search_says_that_they_cannot() {
    assert!((0..50).all(|seed| (20.0..=30.0).contains(&search(90.0, (20.0, 30.0), (8, 6), seed).unwrap())));
    assert!(search(50.0, (500.0, 600.0), (8, 6), 0).unwrap_err().contains("none of 48 levels"));
    assert!(search(50.0, (6.0, 5.0), (8, 6), 0).unwrap_err().contains("max_difficulty"));
}

#[test]
fn the_difficulty_settles_where_a_player_wins_as_often_as_is_wanted_and_follows_one_who_learns() {
    for skill in [8.0_f64, 40.0, 90.0] {
        let (mut pacing, mut random, mut wanted) =
            (Pacing::default(), Stream::new(skill as u64, "player"), 30.0);
        for skill in [skill, skill * 2.0] {
            let mut wins = 0;
            for level in 0..300 {
                let has_won = f64::from(random.between(0.0, 1.0)) < 1.0 / (1.0 + (wanted / skill).powi(4));
                wanted = pacing.follow(wanted, f64::from(has_won) - 0.7, 1.0);
                wins += i32::from(has_won && level >= 100);
            }
            assert!((130..=150).contains(&wins), "{skill} {wins}");
        }
    }
}
