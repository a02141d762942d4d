use glam::DVec2;
use karst_terrain::Wind;

fn places() -> impl Iterator<Item = DVec2> {
    (0..10_000).map(|index| DVec2::new(f64::from(index % 100), f64::from(index / 100)) * 7.2)
}

#[test]
fn gusts_vary_the_wind_around_its_mean_and_never_turn_it_back() {
    let wind = Wind { gusts: 1.0, ..Wind::BREEZE };
    let speeds: Vec<f64> = places().map(|place| wind.at(place).x).collect();
    assert!((speeds.iter().sum::<f64>() / 10_000.0 - 3.0).abs() < 0.05);
    assert!(
        speeds.iter().all(|speed| (0.0..=6.0).contains(speed)) && speeds.iter().any(|&speed| speed > 5.0)
    );
    assert!(places().all(|place| Wind { gusts: 0.0, ..wind }.at(place) == wind.velocity));
}

#[test]
fn gusts_travel_downwind_and_stay_on_the_land_when_the_origin_shifts() {
    let mut later = Wind::BREEZE;
    later.advance(500.0);
    let by = DVec2::new(-4096.0, 1000.5);
    later.shift(by);
    let downwind = DVec2::new(3000.0, 0.0);
    assert!(places().all(|place| later.at(place + downwind + by).distance(Wind::BREEZE.at(place)) < 1e-6));
}
