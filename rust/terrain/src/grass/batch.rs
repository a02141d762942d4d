//! A tile's tufts as the engine gets them.

use glam::{Mat4, Vec3};

use super::{GrassSettings, Tuft};
use crate::chunks::TileLayout;

/// A MultiMesh's transform and its custom data.
const FLOATS_PER_TUFT: usize = 16;

pub struct TuftBatch {
    /// The tufts that are seen from furthest away come first.
    pub buffer: Vec<f32>,
    /// No blade leaves the box between these corners, however it bends.
    pub bounds: [Vec3; 2],
    pub ranges: TuftRanges,
}

/// It tells how much of a batch needs drawing.
pub struct TuftRanges {
    /// For each tuft, the metres at which it has shrunk away.
    ends: Vec<f32>,
    /// The corners of the box around their feet.
    feet: [Vec3; 2],
}

impl TuftRanges {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    /// A viewer sees none but this many of the first tufts. Its position is in the tile's space.
    pub fn count_seen_from(&self, viewer: Vec3) -> usize {
        let distance = viewer.distance(viewer.max(self.feet[0]).min(self.feet[1]));
        self.ends.partition_point(|&end| end > distance)
    }
}

/// The Compatibility renderer keeps these as half floats, which hold whole numbers of 11 bits.
fn custom_data(tuft: &Tuft) -> [f32; 4] {
    let look = tuft.surface as u32 | ((tuft.dryness * 15.0).round() as u32) << 5 | tuft.bloom << 9;
    let detail = tuft.level | tuft.rank << 3 | tuft.room << 8;
    [look as f32, detail as f32, tuft.normal.x, tuft.normal.z]
}

impl TuftBatch {
    pub fn new(settings: &GrassSettings, layout: &TileLayout, mut tufts: Vec<Tuft>) -> Self {
        // The shader has the same formula.
        let end = |tuft: &Tuft| {
            let reach = settings.view_distance * (layout.reach_of(tuft.level) / layout.view) as f32;
            reach * (0.55 + 0.45 * tuft.rank as f32 / 31.0)
        };
        tufts.sort_by(|a, b| end(b).total_cmp(&end(a)));
        let mut buffer = Vec::with_capacity(tufts.len() * FLOATS_PER_TUFT);
        let mut feet = [Vec3::MAX, Vec3::MIN];
        let mut bounds = feet;
        for tuft in &tufts {
            buffer.extend_from_slice(&Mat4::from(tuft.transform).transpose().to_cols_array()[..12]);
            buffer.extend(custom_data(tuft));
            let foot = Vec3::from(tuft.transform.translation);
            let reach = 1.7 * settings.radius() * (1 << tuft.room) as f32 + 2.5 * settings.height;
            feet = [feet[0].min(foot), feet[1].max(foot)];
            bounds = [bounds[0].min(foot - reach), bounds[1].max(foot + reach)];
        }
        Self { buffer, bounds, ranges: TuftRanges { ends: tufts.iter().map(end).collect(), feet } }
    }
}
