//! The tiles that the viewers see.

use std::sync::Arc;

use glam::DVec2;
use karst_terrain::chunks::{Parts, Replacement, Replacements, Tile, TileLayout, ViewPlanner, Viewer};
use karst_terrain::{ChangedArea, Landscape};

use super::builder::{
    TileBuilder, TileFactory, TileHolder, TileKind, TileNode, TileNodes, TileSource, free_nodes,
};

pub enum TileEvent<A> {
    Loaded(Tile),
    Unloaded(Box<TileNodes<A>>),
    /// One tile has other parts than these now.
    Replaced {
        tile: Tile,
        old: Vec<A>,
    },
    /// A part was added to a family that is not complete yet.
    Progressed,
}

/// Returns the level on which a family reads the land.
type LandLevel = fn(&Landscape, &TileLayout, Tile) -> u32;

pub struct VisibleTiles<F: TileFactory> {
    pub planner: ViewPlanner<TileNodes<F::Added>>,
    pub builder: TileBuilder<F>,
    replacements: Replacements<F::Part>,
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
        let replacements = Replacements::new(builder.urgent_queue());
        Self { planner: ViewPlanner::new(layout), builder, replacements, land_level, built_count: 0 }
    }

    pub fn land(&self) -> &Arc<Landscape> {
        &self.builder.holder.land
    }

    /// Whether all that should be seen is there, and is of the land as it is now.
    pub fn is_complete(&self) -> bool {
        self.planner.is_complete() && self.replacements.is_empty()
    }

    pub fn tile_node(&self, tile: Tile) -> Option<&TileNode<F::Added>> {
        self.planner.get(tile.parent())?.iter().flatten().find(|node| node.tile == tile)
    }

    pub fn recentre(&mut self, centre: DVec2) {
        self.builder.recentre(centre, self.planner.families().map(|(_, nodes)| nodes));
    }

    /// Shows what is loaded, and requests what is missing.
    pub fn update(&mut self, viewers: &[Viewer], seconds: f64) {
        self.planner.update(viewers, seconds);
        self.show();
        self.builder.request(self.planner.missing());
        self.replacements.request();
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
                self.add_family(family, parts);
            }
        }
    }

    /// Adds a family whose parts have been computed, which must not be loaded yet.
    pub fn add_family(&mut self, family: Tile, parts: Parts<F::Part>) {
        let nodes = self.builder.add_all(family, parts);
        self.insert(family, nodes);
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

    /// Moves to land that differs only within an area. The tiles there stay until their successors are ready, so that
    /// nothing blinks. Returns an event if it had to complete a family first.
    pub fn follow(&mut self, land: &Arc<Landscape>, area: &ChangedArea) -> Option<TileEvent<F::Added>> {
        let layout = self.planner.layout;
        let land_level = self.land_level;
        let touched_bits = |family: Tile| {
            let is_touched = |tile| layout.is_touched(tile, land_level(land, &layout, family), area);
            if !is_touched(family) {
                return 0;
            }
            family
                .children()
                .into_iter()
                .enumerate()
                .map(|(index, tile)| u8::from(is_touched(tile)) << index)
                .sum()
        };
        let completed =
            self.builder.set_land(land, |family| touched_bits(family) != 0).map(|(family, nodes)| {
                self.insert(family, nodes);
                TileEvent::Loaded(family)
            });
        let loaded = self.planner.families().map(|(family, _)| (family, touched_bits(family)));
        self.replacements.add(loaded.filter(|(_, bits)| *bits != 0).collect());
        self.replacements.request();
        completed
    }

    /// Like [`Self::follow`], but it replaces the tiles at once. `computed` may hold the parts of any families.
    pub fn replace_now(
        &mut self,
        land: &Arc<Landscape>,
        area: &ChangedArea,
        computed: Vec<(Tile, Parts<F::Part>)>,
    ) -> Vec<TileEvent<F::Added>> {
        let completed = self.follow(land, area);
        let (loaded, missing): (Vec<_>, _) =
            computed.into_iter().partition(|(family, _)| self.planner.has(*family));
        loaded.into_iter().for_each(|(family, parts)| self.replacements.receive(family, parts, true));
        self.add_computed(missing);
        let replaced = self.finish_replacing();
        self.show();
        completed.into_iter().chain(replaced).collect()
    }

    fn finish_replacing(&mut self) -> Vec<TileEvent<F::Added>> {
        let level_of = |family| (self.land_level)(self.land(), &self.planner.layout, family);
        for (family, parts) in self.builder.compute_now(&self.replacements.families(), level_of) {
            self.replacements.receive(family, parts, true);
        }
        self.replacements.request();
        std::iter::from_fn(|| self.replace_one()).collect()
    }

    fn replace_one(&mut self) -> Option<TileEvent<F::Added>> {
        let Replacement { family, index, parts } = self.replacements.take_ready()?;
        let Some((nodes, shown)) = self.planner.get_mut(family) else { return Some(TileEvent::Progressed) };
        let tile = family.children()[index];
        let old = self.builder.replace(tile, &mut nodes[index], shown >> index & 1 == 1, parts);
        self.built_count += u64::from(nodes[index].is_some());
        Some(TileEvent::Replaced { tile, old })
    }

    /// Does one small piece of work. Returns `None` if there is nothing to do.
    pub fn step(&mut self) -> Option<TileEvent<F::Added>> {
        if let Some(event) = self.replace_one().or_else(|| self.unload_stale()) {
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
        let (family, nodes) = self.planner.take_stale()?;
        self.replacements.forget(family);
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
        let mut events: Vec<_> = std::iter::from_fn(|| self.unload_stale()).chain(loaded).collect();
        events.extend(self.finish_replacing());
        events
    }

    pub fn tiles(&self) -> impl Iterator<Item = &TileNode<F::Added>> {
        self.planner.families().flat_map(|(_, nodes)| nodes).flatten()
    }

    /// Lists the parts of the tiles whose nodes are visible.
    pub fn shown_parts(&self) -> impl Iterator<Item = &F::Added> {
        let shown = self.tiles().filter(|tile| tile.node().is_some_and(|node| node.is_visible()));
        shown.flat_map(|tile| &tile.parts)
    }
}
