use karst_base::{Stream, mix};
use karst_levels::director::*;

/// Returns a difficulty from 0 to 120, which depends on two genes and on the seed.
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
        Gene { min: 0.0, max: 1.0, is_integer: false, current: 7.0 },
        Gene { min: 1.0, max: 10.0, is_integer: true, current: 1.0 },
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
    let cost = |sizes| {
        (0..200).map(|seed| (search(115.0, (0.0, 1e3), sizes, seed).unwrap() - 115.0).abs()).sum::<f64>()
    };
    assert!(cost((8, 6)) < cost((48, 1)) / 2.0, "{} {}", cost((8, 6)), cost((48, 1)));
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
        let mut pacing = Pacing::default();
        let mut random = Stream::new(skill as u64, "player");
        let mut wanted = 30.0;
        for skill in [skill, skill * 2.0] {
            let mut wins = 0;
            for level in 0..300 {
                let has_won = f64::from(random.between(0.0, 1.0)) < 1.0 / (1.0 + (wanted / skill).powi(4));
                wanted = pacing.report(&PACING, wanted, f64::from(has_won)).unwrap();
                wins += i32::from(has_won && level >= 100);
            }
            assert!((130..=150).contains(&wins), "{skill} {wins}");
        }
    }
}

const PACING: PacingSettings = PacingSettings {
    target_performance: 0.7,
    adaptation_rate: 1.0,
    min_difficulty: 0.0,
    max_difficulty: 1000.0,
};

#[test]
fn the_wanted_difficulty_stays_near_what_was_played_and_within_its_bounds() {
    let report = |settings: PacingSettings, performance| {
        let mut pacing = Pacing::default();
        pacing.start_level(20.0);
        pacing.report(&settings, 500.0, performance)
    };
    assert_eq!(report(PACING, 0.7), Ok(26.0));
    assert_eq!(report(PacingSettings { adaptation_rate: 0.0, ..PACING }, 0.0), Ok(500.0));
    assert_eq!(report(PacingSettings { max_difficulty: 27.0, ..PACING }, 1.0), Ok(27.0));
    assert_eq!(report(PacingSettings { min_difficulty: 25.0, ..PACING }, 0.0), Ok(25.0));
    assert!(report(PACING, f64::NAN).unwrap_err().0.contains("performance is NaN"));
}

#[test]
fn an_integer_gene_rounds_its_bounds_inward() {
    assert_eq!(Gene::new(0.5, 3.5, true, 2.0).map(|gene| [gene.min, gene.max]), Some([1.0, 3.0]));
    assert!(Gene::new(0.2, 0.8, false, 0.0).is_some());
    assert_eq!(Gene::new(0.2, 0.8, true, 0.0), None);
    assert_eq!(Gene::new(0.0, f64::INFINITY, false, 0.0), None);
}
