//! Packs a scatter's instances of one mesh into the buffer of a MultiMesh.

use glam::{Affine3A, Mat4, Vec3};

use super::ScatterInstance;

/// A MultiMesh stores each transform as three rows of four numbers.
const FLOATS_PER_INSTANCE: usize = 12;

pub struct MeshBatch {
    pub buffer: Vec<f32>,
    /// These are the corners of a box around all of the instances.
    pub bounds: [Vec3; 2],
}

impl MeshBatch {
    /// `in_model` places the mesh in its model, and `radius` is how far it then reaches from the model's origin.
    pub fn new<'a>(
        instances: impl IntoIterator<Item = &'a ScatterInstance>,
        in_model: Affine3A,
        radius: f32,
    ) -> Self {
        let mut buffer = Vec::new();
        let mut bounds = [Vec3::MAX, Vec3::MIN];
        for ScatterInstance { transform, .. } in instances {
            let at = Vec3::from(transform.translation);
            let reach = radius * transform.x_axis.length();
            let rows = Mat4::from(*transform * in_model).transpose();
            buffer.extend_from_slice(&rows.to_cols_array()[..FLOATS_PER_INSTANCE]);
            bounds = [bounds[0].min(at - reach), bounds[1].max(at + reach)];
        }
        Self { buffer, bounds }
    }

    pub fn count(&self) -> usize {
        self.buffer.len() / FLOATS_PER_INSTANCE
    }

    /// Returns how far the furthest foot is from the middle of the box.
    pub fn spread(&self) -> f32 {
        let middle = self.bounds[0].midpoint(self.bounds[1]);
        let foot = |rows: &[f32]| Vec3::new(rows[3], rows[7], rows[11]).distance(middle);
        self.buffer.chunks(FLOATS_PER_INSTANCE).map(foot).fold(0.0, f32::max)
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::*;

    #[test]
    fn a_batch_holds_rows_and_bounds_its_scaled_meshes() {
        let instance = |x: f32, scale: f32| ScatterInstance {
            transform: Affine3A::from_translation(Vec3::X * x) * Affine3A::from_scale(Vec3::splat(scale)),
            id: 0,
            cell: DVec2::ZERO,
        };
        let batch = MeshBatch::new(&[instance(-4.0, 1.0), instance(5.0, 2.0)], Affine3A::IDENTITY, 1.0);
        assert_eq!(batch.count(), 2);
        assert_eq!(batch.buffer[FLOATS_PER_INSTANCE..][..4], [2.0, 0.0, 0.0, 5.0]);
        assert_eq!(batch.bounds, [Vec3::new(-5.0, -2.0, -2.0), Vec3::new(7.0, 2.0, 2.0)]);
        assert_eq!(batch.spread(), 5.0);
    }
}
