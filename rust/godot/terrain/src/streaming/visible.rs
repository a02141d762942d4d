//! The tiles that the viewers see.

use std::sync::Arc;

use glam::DVec2;
use karst_terrain::chunks::{Tile, TileLayout, ViewPlanner, Viewer};
use karst_terrain::{ChangedArea, Landscape};

use super::builder::{
    Parts, TileBuilder, TileFactory, TileHolder, TileKind, TileNode, TileNodes, TileSource, free_nodes,
};

pub enum TileEvent<A> {
    Loaded(Tile),
    Unloaded(Box<TileNodes<A>>),
    /// A part was added to a family that is not complete yet.
    Progressed,
}

/// Returns the level on which a family reads the land.
type LandLevel = fn(&Landscape, &TileLayout, Tile) -> u32;

pub struct VisibleTiles<F: TileFactory> {
    pub planner: ViewPlanner<TileNodes<F::Added>>,
    pub builder: TileBuilder<F>,
    land_level: LandLevel,
    /// This counts every tile that was ever built.
    pub built_count: u64,
}

impl<F: TileFactory> VisibleTiles<F> {
    pub fn new(
        factory: F,
        holder: TileHolder,
        layout: TileLayout,
        land_level: LandLevel,
        source: TileSource<F::Part>,
    ) -> Self {
        let builder = TileBuilder::new(factory, holder, layout, TileKind::Family, source);
        Self { planner: ViewPlanner::new(layout), builder, land_level, built_count: 0 }
    }

    pub fn land(&self) -> &Arc<Landscape> {
        &self.builder.holder.land
    }

    pub fn recentre(&mut self, centre: DVec2) {
        self.builder.recentre(centre, self.planner.families().map(|(_, nodes)| nodes));
    }

    /// Shows what is loaded, and requests what is missing.
    pub fn update(&mut self, viewers: &[Viewer], seconds: f64) {
        self.planner.update(viewers, seconds);
        self.show();
        self.builder.request(self.planner.missing());
    }

    fn show(&mut self) {
        self.planner.show(|nodes, index, is_shown| {
            if let Some(mut node) = nodes[index].as_ref().and_then(TileNode::node) {
                node.set_visible(is_shown);
            }
        });
    }

    fn insert(&mut self, family: Tile, nodes: TileNodes<F::Added>) {
        self.built_count += nodes.iter().flatten().count() as u64;
        self.planner.insert(family, nodes);
    }

    /// Adds families whose parts have been computed, except those that are loaded already.
    pub fn add_computed(&mut self, families: Vec<(Tile, Parts<F::Part>)>) {
        for (family, parts) in families {
            if !self.planner.has(family) {
                let nodes = self.builder.add_all(family, parts);
                self.insert(family, nodes);
            }
        }
    }

    fn build_now(&mut self, families: &[Tile]) -> Vec<TileEvent<F::Added>> {
        let land = Arc::clone(self.land());
        let built =
            self.builder.build_now(families, |family| (self.land_level)(&land, &self.planner.layout, family));
        let mut events = Vec::new();
        for (family, nodes) in built {
            self.insert(family, nodes);
            events.push(TileEvent::Loaded(family));
        }
        events
    }

    /// Moves to land that differs only within an area, and replaces the families there at once, so that nothing blinks.
    /// `computed` may hold the parts of any of them. Returns an event for each other family that it had to build.
    pub fn apply_change(
        &mut self,
        land: &Arc<Landscape>,
        area: &ChangedArea,
        computed: Vec<(Tile, Parts<F::Part>)>,
    ) -> Vec<TileEvent<F::Added>> {
        let mut events = Vec::new();
        if let Some((family, nodes)) = self.builder.set_land(land) {
            self.insert(family, nodes);
            events.push(TileEvent::Loaded(family));
        }
        let layout = self.planner.layout;
        let is_touched =
            |&family: &Tile| layout.is_touched(family, (self.land_level)(land, &layout, family), area);
        let mut touched: Vec<_> =
            self.planner.families().map(|(family, _)| family).filter(is_touched).collect();
        events.retain(|event| !matches!(event, TileEvent::Loaded(family) if touched.contains(family)));
        touched.iter().filter_map(|&family| self.planner.remove(family)).for_each(|nodes| free_nodes(&nodes));
        self.add_computed(computed);
        touched.retain(|&family| !self.planner.has(family));
        events.extend(self.build_now(&touched));
        self.show();
        events
    }

    /// Does one small piece of work. Returns `None` if there is nothing to do.
    pub fn step(&mut self) -> Option<TileEvent<F::Added>> {
        if let Some(event) = self.unload_stale() {
            return Some(event);
        }
        if !self.builder.has_work() {
            return None;
        }
        let Some((family, nodes)) =
            self.builder.step(|family| !self.planner.has(family) && self.planner.is_near(family))
        else {
            return Some(TileEvent::Progressed);
        };
        self.insert(family, nodes);
        Some(TileEvent::Loaded(family))
    }

    fn unload_stale(&mut self) -> Option<TileEvent<F::Added>> {
        let (_, nodes) = self.planner.take_stale()?;
        free_nodes(&nodes);
        Some(TileEvent::Unloaded(nodes.into()))
    }

    /// Builds all that is missing, shows it, and unloads what is far.
    pub fn finish(&mut self, viewers: &[Viewer]) -> Vec<TileEvent<F::Added>> {
        self.planner.update(viewers, 0.0);
        self.builder.request(&[]);
        let missing = self.planner.missing().to_vec();
        let loaded = self.build_now(&missing);
        self.update(viewers, f64::MAX);
        std::iter::from_fn(|| self.unload_stale()).chain(loaded).collect()
    }

    pub fn tiles(&self) -> impl Iterator<Item = &TileNode<F::Added>> {
        self.planner.families().flat_map(|(_, nodes)| nodes).flatten()
    }
}
