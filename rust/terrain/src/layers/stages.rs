//! The heights after each layer, kept so that an edit recomputes only from its layer on.

use std::sync::{Arc, Mutex};

use karst_base::{Cancelled, Progress, lock};

use super::{Base, Canvas, Layer, LayerKind, QUICK_EFFORT};
use crate::raster::Workers;
use crate::{ErosionMaps, Raster, Terrain, World};

/// Past this many kept heights, the earliest stages are let go.
const MAX_KEPT_CELLS: usize = 64 << 20;

#[derive(Clone)]
pub struct Stage {
    pub heights: Raster,
    /// Those of the last erosion layer.
    pub maps: Option<Arc<ErosionMaps>>,
}

type Source = (Base, Vec<Layer>);

#[derive(Default)]
struct Kept {
    base: Option<Base>,
    layers: Vec<Layer>,
    /// Before the first layer, and then after each.
    stages: Vec<Option<Arc<Stage>>>,
    layers_run: usize,
    /// With what it was made from.
    world: Option<(Source, Arc<World>)>,
}

/// Clones share their memory, so work that is cancelled still leaves what it finished.
#[derive(Clone, Default)]
pub struct Stages(Arc<Mutex<Kept>>);

impl Stages {
    /// How many layers have been computed in all.
    pub fn layers_run(&self) -> usize {
        lock(&self.0).layers_run
    }

    /// The one from before, with all that it has worked out, if only the window has moved.
    pub(crate) fn world(&self, terrain: &Terrain, progress: &Progress) -> Result<Arc<World>, Cancelled> {
        let mut source = (terrain.base, terrain.layers.clone());
        // A footprint lies where its node is, and so moves with the window.
        if !terrain.layers.iter().any(|layer| matches!(layer.kind, LayerKind::Flatten(_))) {
            source.0.window.first = glam::I64Vec2::ZERO;
        }
        if let Some((_, world)) = lock(&self.0).world.as_ref().filter(|(known, _)| *known == source) {
            return Ok(Arc::clone(world));
        }
        let (world, layers_run) = (Arc::new(World::new(terrain, progress)?), self.layers_run());
        *lock(&self.0) = Kept { layers_run, world: Some((source, Arc::clone(&world))), ..Kept::default() };
        Ok(world)
    }

    /// The stages that still hold, up to the last that is kept.
    fn reusable(&self, base: &Base, layers: &[Layer]) -> Vec<Option<Arc<Stage>>> {
        let kept = lock(&self.0);
        let same = kept.layers.iter().zip(layers).take_while(|(kept, layer)| kept == layer).count();
        let valid = &kept.stages[..if kept.base.as_ref() == Some(base) { same + 1 } else { 0 }];
        valid[..valid.iter().rposition(Option::is_some).map_or(0, |last| last + 1)].to_vec()
    }

    pub(crate) fn run(
        &self,
        base: &Base,
        layers: &[Layer],
        workers: Workers,
        later_work: u64,
    ) -> Result<Arc<Stage>, Cancelled> {
        let (canvas, mut stages) = (Canvas::new(base, workers), self.reusable(base, layers));
        let (rows, done) = (canvas.size().y as u64, stages.len().saturating_sub(1));
        let effort = layers[done..].iter().map(Layer::effort).sum::<u64>() + u64::from(stages.is_empty());
        workers.progress.expect(effort * rows + later_work);
        let mut stage = match stages.last().cloned().flatten() {
            Some(stage) => stage,
            None => {
                let mut heights = Raster::filled(canvas.size(), 0.0);
                base.noise().fill(canvas.window, &mut heights.values, workers.threads, workers.progress)?;
                let stage = Arc::new(Stage { heights, maps: None });
                stages.extend((!layers.is_empty()).then(|| Some(Arc::clone(&stage))));
                stage
            }
        };
        if layers.is_empty() {
            let layers_run = self.layers_run();
            *lock(&self.0) = Kept { layers_run, ..Kept::default() };
        }
        for (index, layer) in layers.iter().enumerate().skip(done) {
            stage = Arc::new(layer.apply(&canvas.for_layer(layer.mixing.seed), &stage)?);
            stages.push(Some(Arc::clone(&stage)));
            let room = (MAX_KEPT_CELLS / stage.heights.values.len()).max(2);
            stages.iter_mut().rev().skip(room).for_each(|early| *early = None);
            let mut kept = lock(&self.0);
            (kept.base, kept.layers, kept.stages) = (Some(*base), layers[..=index].to_vec(), stages.clone());
            (kept.layers_run, kept.world) = (kept.layers_run + 1, None);
            drop(kept);
            workers.progress.advance(if layer.effort() == QUICK_EFFORT { QUICK_EFFORT * rows } else { 0 })?;
        }
        Ok(stage)
    }
}
