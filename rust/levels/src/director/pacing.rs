//! Adapts the wanted difficulty to the player's results.

use karst_base::{SettingError, check_range};

/// The gain never falls below this, so that the difficulty keeps up with a player who improves.
const MIN_GAIN: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PacingSettings {
    /// The mean performance to steer toward, from 0 to 1.
    pub target_performance: f64,
    /// This scales every step. It ranges from 0 to 4.
    pub adaptation_rate: f64,
    pub min_difficulty: f64,
    pub max_difficulty: f64,
}

/// Stochastic approximation with Kesten's rule: the steps shrink each time that the error changes its sign.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pacing {
    sign_changes: i64,
    last_error: f64,
    /// The difficulty of the level that the next report is about.
    played_difficulty: Option<f64>,
}

impl Pacing {
    pub fn start_level(&mut self, difficulty: f64) {
        self.played_difficulty = Some(difficulty);
    }

    /// Takes the player's performance, from 0 to 1, and returns the next wanted difficulty.
    pub fn report(
        &mut self,
        settings: &PacingSettings,
        wanted: f64,
        performance: f64,
    ) -> Result<f64, SettingError> {
        let error = check_range("performance", performance, 0.0..=1.0)?
            - check_range("target_performance", settings.target_performance, 0.0..=1.0)?;
        let rate = check_range("adaptation_rate", settings.adaptation_rate, 0.0..=4.0)?;
        let mut wanted = check_range("wanted_difficulty", wanted, 0.0..=1e9)?;
        // Without this clamp, the wanted difficulty would drift ever further from what the generator can make.
        if let Some(played) = self.played_difficulty.take().filter(|_| rate > 0.0) {
            wanted = wanted.clamp(played * 0.8 - 1.0, played * 1.25 + 1.0);
        }
        Ok(self.step(wanted, error, rate).min(settings.max_difficulty).max(settings.min_difficulty).max(0.0))
    }

    /// A step is relative to the difficulty, because each game measures difficulty on its own scale.
    fn step(&mut self, difficulty: f64, error: f64, rate: f64) -> f64 {
        self.sign_changes = self.sign_changes.clamp(0, 1000) + i64::from(error * self.last_error < 0.0);
        self.last_error = error;
        let step = error * rate * (2.0 / (2.0 + self.sign_changes as f64)).max(MIN_GAIN);
        // The offset of 1 lets a relative step move a difficulty of 0.
        let base = difficulty + 1.0;
        (if step < 0.0 { base / (1.0 - step) } else { base * (1.0 + step) }) - 1.0
    }
}
