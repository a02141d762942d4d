//! What a designer sets on anything that moves. Distances are in metres and times in seconds.

/// A character has arrived when it is this near to its goal.
pub const ARRIVAL_DISTANCE: f32 = 0.25;
/// A character goes this far beyond the end of its path, since maps keep clear of walls and targets do not.
pub const OFF_MAP_REACH: f32 = 1.5;

/// When a goal that moves gets a new path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReplanPolicy {
    /// The goal must have moved this far.
    pub distance: f32,
    /// It must also have moved by this share of its distance from the body.
    pub share: f32,
    /// The path must be this old.
    pub interval: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AvoidanceSettings {
    pub is_enabled: bool,
    /// Others avoid the body if their mask has one of these bits.
    pub layers: u32,
    pub mask: u32,
    /// From 0 to 1. Of two who meet, the one with the lower priority does most of the avoiding.
    pub priority: f32,
}

impl Default for AvoidanceSettings {
    fn default() -> Self {
        Self { is_enabled: true, layers: 1, mask: 1, priority: 0.5 }
    }
}

/// Zero stands for no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FlightLimits {
    /// In metres a second squared.
    pub acceleration: f32,
    /// How fast the direction of flight changes, in radians a second.
    pub turn_rate: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MoverSettings {
    /// The trip ends this near to its end.
    pub arrival_distance: f32,
    /// A corner counts as passed from this near.
    pub corner_distance: f32,
    /// Further than this from its path, the body plans again.
    pub max_path_distance: f32,
    /// Whether the body goes on from the end of its path to a goal within [`OFF_MAP_REACH`].
    pub leaves_map: bool,
    /// Whether a body that leaves the map has arrived once it is beside those who stand on its goal.
    pub shares_goal: bool,
    pub replan: ReplanPolicy,
    pub avoidance: AvoidanceSettings,
    pub flight: FlightLimits,
}

impl Default for MoverSettings {
    fn default() -> Self {
        Self {
            arrival_distance: ARRIVAL_DISTANCE,
            corner_distance: 0.05,
            max_path_distance: 3.0,
            leaves_map: true,
            shares_goal: true,
            replan: ReplanPolicy { distance: 0.5, share: 0.0, interval: 0.3 },
            avoidance: AvoidanceSettings::default(),
            flight: FlightLimits::default(),
        }
    }
}
