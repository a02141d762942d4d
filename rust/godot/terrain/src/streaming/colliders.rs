//! The collider tiles around everything that moves.

use std::sync::Arc;

use glam::DVec2;
use karst_base::{Cancelled, Progress};
use karst_scene::last_error::Failure;
use karst_scene::physics;
use karst_terrain::chunks::{ColliderPlanner, Tile, TrackedBody};
use karst_terrain::{CellRect, ChangedArea, Landscape};

use super::bodies::{Attachment, BodyFactory, ShapeSource, detach};
use super::builder::{TileBuilder, TileHolder, TileKind, TileNodes, free_nodes};

/// The tiles ahead of the bodies are listed this often, in seconds.
const PLANNING_INTERVAL: f64 = 0.06;
/// With this many tiles waiting, the main thread is falling behind the workers.
const LONG_BACKLOG: usize = 4;

/// Computes the parts of the tile between two cells, on any thread.
pub trait ColliderSource<P>:
    Fn(&Landscape, CellRect, &Progress) -> Result<Vec<P>, Cancelled> + Send + Sync + 'static
{
}

impl<P, F: Fn(&Landscape, CellRect, &Progress) -> Result<Vec<P>, Cancelled> + Send + Sync + 'static>
    ColliderSource<P> for F
{
}

pub struct ColliderTiles<S: ShapeSource> {
    planner: ColliderPlanner<TileNodes<Attachment>>,
    pub builder: TileBuilder<BodyFactory<S>>,
    seconds_since_planning: f64,
    /// This counts the times that a body reached a tile before the workers did.
    pub stalls: u64,
}

fn unload(nodes: TileNodes<Attachment>) {
    free_nodes(&nodes);
    nodes.into_iter().flatten().for_each(|tile| detach(tile.parts));
}

impl<S: ShapeSource> ColliderTiles<S> {
    /// The tiles are `side` cells wide, and their bodies are on the physics layers of `layer`.
    pub fn new(
        shapes: S,
        layer: u32,
        holder: TileHolder,
        side: f64,
        source: impl ColliderSource<S::Part>,
    ) -> Self {
        let planner = ColliderPlanner::new(side, holder.land.limits());
        let layout = planner.layout;
        let source = move |land: &Landscape, tile, progress: &Progress| {
            Ok(source(land, layout.corners(tile), progress)?.into_iter().map(|part| (0, part)).collect())
        };
        let builder = TileBuilder::new(
            BodyFactory::new(shapes, layer),
            holder,
            layout,
            TileKind::Collider,
            Arc::new(source),
        );
        Self { planner, builder, seconds_since_planning: PLANNING_INTERVAL, stalls: 0 }
    }

    pub fn count(&self) -> usize {
        self.planner.colliders().len()
    }

    pub fn recentre(&mut self, centre: DVec2) {
        if self.builder.holder.centre != centre {
            self.builder.recentre(centre, self.planner.colliders().map(|(_, nodes)| nodes));
            self.builder.factory.recentre(&self.builder.holder, &self.planner.layout);
        }
    }

    /// Returns the error to report, if the engine has refused a body since the last call.
    pub fn take_refusal(&self) -> Option<Failure> {
        self.builder.factory.take_refusal().then(physics::out_of_bodies)
    }

    /// Moves to land that differs only within an area, and replaces the tiles there at once.
    pub fn apply_change(&mut self, land: &Arc<Landscape>, area: &ChangedArea) {
        let layout = self.planner.layout;
        let is_touched = |tile| area.touches(layout.corners(tile), 0);
        if let Some((tile, nodes)) = self.builder.set_land(land, is_touched) {
            self.planner.insert(tile, nodes);
        }
        let loaded = self.planner.colliders().map(|(tile, _)| tile);
        let touched: Vec<_> = loaded.filter(|&tile| is_touched(tile)).collect();
        touched.iter().filter_map(|&tile| self.planner.remove(tile)).for_each(unload);
        self.build_now(&touched);
    }

    fn build_now(&mut self, tiles: &[Tile]) {
        for (tile, nodes) in self.builder.build_now(tiles, |_| 0) {
            self.planner.insert(tile, nodes);
        }
    }

    /// Builds at once what the bodies could touch in a step of `seconds`. Returns the indices of those that lacked a tile.
    pub fn ensure(&mut self, bodies: &[TrackedBody], seconds: f64) -> Vec<usize> {
        let mut tiles = Vec::new();
        let mut late = Vec::new();
        for (index, body) in bodies.iter().enumerate() {
            let before = tiles.len();
            tiles.extend(self.planner.missing_within_step(body, seconds));
            if tiles.len() > before {
                late.push(index);
            }
        }
        if !tiles.is_empty() {
            tiles.sort_by_key(|tile| tile.place.to_array());
            tiles.dedup();
            self.build_now(&tiles);
            self.stalls += 1;
        }
        late
    }

    /// Requests the tiles that the bodies will soon need. It is called `seconds` after the last call.
    pub fn update(&mut self, bodies: &[TrackedBody], seconds: f64) {
        self.seconds_since_planning += seconds;
        if self.seconds_since_planning >= PLANNING_INTERVAL {
            self.builder
                .request(&self.planner.update(bodies, std::mem::take(&mut self.seconds_since_planning)));
        }
    }

    /// A main thread that falls behind the workers would end in a stall.
    pub fn is_behind(&self) -> bool {
        self.builder.backlog() >= LONG_BACKLOG
    }

    /// Does one small piece of work. Returns whether there was any.
    pub fn step(&mut self) -> bool {
        if let Some(nodes) = self.planner.take_stale() {
            unload(nodes);
            return true;
        }
        let has_work = self.builder.has_work();
        if let Some((tile, nodes)) = self.builder.step(|tile| !self.planner.has(tile)) {
            self.planner.insert(tile, nodes);
        }
        has_work
    }
}
