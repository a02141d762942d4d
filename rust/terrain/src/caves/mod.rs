//! Tunnels under the ground, and the mouths at which they meet it.
//!
//! They are meshed on a grid that hangs from the ground: its columns stand on the terrain's vertices, and its
//! layers are depths. The top of that grid is the drawn surface itself, so a mouth's rim is one line, which the
//! ground and the walls share.

mod carving;
mod cubes;
mod tunnels;

use karst_base::{SettingError, check_range};

pub use self::carving::{CaveMesh, CaveVertex};
pub(crate) use self::tunnels::Tunnels;

/// The grid has at least this many steps across a tunnel.
const STEPS_ACROSS: f32 = 4.0;
const MAX_STEPS_IN_CELL: f32 = 8.0;
const MAX_LAYERS: f32 = 256.0;
/// One core takes about a minute over this many points of the grid, and their triangles take gigabytes.
const MAX_POINTS: usize = 400_000_000;

/// Lengths are in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CaveSettings {
    /// The range of depths below the ground. Tunnels have mouths only if it starts at 0.
    pub depth_range: [f32; 2],
    pub tunnel_width: f32,
    /// The density ranges from 0 for no tunnels to 1 for a maze.
    pub density: f32,
    /// The share of the land on which tunnels break through.
    pub mouth_share: f32,
}

impl Default for CaveSettings {
    fn default() -> Self {
        Self { depth_range: [0.0, 40.0], tunnel_width: 8.0, density: 0.5, mouth_share: 0.3 }
    }
}

impl CaveSettings {
    /// `vertices` is how many of the terrain's must be meshed with caves before a game can start.
    pub(crate) fn check(&self, cell_size: f32, vertices: usize) -> Result<(), SettingError> {
        let with_hint = |hint: &'static str| move |cause| SettingError(format!("{cause}; {hint}"));
        let narrowest = (cell_size * STEPS_ACROSS / MAX_STEPS_IN_CELL).max(0.01);
        check_range("cave_tunnel_width", self.tunnel_width, narrowest..=10_000.0)
            .map_err(with_hint("a tunnel is at least half of cell_size wide"))?;
        let deepest = MAX_LAYERS * self.tunnel_width / STEPS_ACROSS;
        check_range("cave_depth_range.y", self.depth_range[1], 0.0..=deepest)
            .map_err(with_hint("caves are at most 64 tunnel widths deep"))?;
        check_range("cave_depth_range.x", self.depth_range[0], 0.0..=self.depth_range[1])?;
        check_range("cave_density", self.density, 0.0..=1.0)?;
        check_range("cave_mouth_share", self.mouth_share, 0.0..=1.0)?;
        let layers = ((self.depth_range[1] - self.depth_range[0]) / self.step()) as usize;
        let points = vertices * self.steps_in_cell(cell_size).pow(2) * layers;
        if points > MAX_POINTS && self.density > 0.0 {
            return Err(SettingError(format!(
                "these caves would take minutes, since the first view needs {} million points of their grid and the \
                 limit is {} million; raise cave_tunnel_width, or make cave_depth_range narrower",
                points / 1_000_000,
                MAX_POINTS / 1_000_000
            )));
        }
        Ok(())
    }

    /// Returns the distance between two layers of the grid.
    fn step(&self) -> f32 {
        self.tunnel_width / STEPS_ACROSS
    }

    /// Returns the number of grid columns along one terrain cell.
    pub fn steps_in_cell(&self, cell_size: f32) -> usize {
        (cell_size / self.step()).ceil().max(1.0) as usize
    }
}
