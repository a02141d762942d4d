//! Turns a tile into nodes. Its parts are computed on a worker, and the main thread adds one in each step.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use glam::DVec2;
use godot::classes::StaticBody3D;
use godot::prelude::*;
use karst_base::{Cancelled, Progress, WorkQueue, lock};
use karst_scene::children::{add_generated_child, remove_generated_child};
use karst_terrain::Landscape;
use karst_terrain::chunks::{Parts, Tile, TileLayout, build_tiles};
use rustc_hash::FxHashSet;

/// Makes the engine's objects for the parts of a tile.
pub trait TileFactory {
    /// A part is small enough to be added well within a frame's budget.
    type Part: Send + 'static;
    /// This is what is remembered of a part that has been added.
    type Added;

    fn new_node(&self) -> Gd<Node3D> {
        Node3D::new_alloc()
    }

    fn add(&self, target: PartTarget, part: Self::Part) -> Self::Added;

    /// Gives a tile's node other parts than it has. The default suits parts that each take the place of the last.
    fn replace(&self, target: PartTarget, _old: &[Self::Added], parts: Vec<Self::Part>) -> Vec<Self::Added> {
        parts.into_iter().map(|part| self.add(target.clone(), part)).collect()
    }
}

#[derive(Clone)]
pub struct PartTarget<'a> {
    /// The tile's node, which stands in the middle of its square.
    pub node: Gd<Node3D>,
    pub tile: Tile,
    pub holder: &'a TileHolder,
    pub layout: &'a TileLayout,
}

/// Computes the parts of a tile from some land, on any thread.
pub type TileSource<P> =
    Arc<dyn Fn(&Landscape, Tile, &Progress) -> Result<Parts<P>, Cancelled> + Send + Sync>;

pub struct TileNode<A> {
    pub tile: Tile,
    node: Gd<Node3D>,
    pub parts: Vec<A>,
}

impl<A> TileNode<A> {
    /// Returns `None` if a script has freed the node.
    pub fn node(&self) -> Option<Gd<Node3D>> {
        self.node.is_instance_valid().then(|| self.node.clone())
    }
}

/// The nodes of a family. A tile without parts has none.
pub type TileNodes<A> = [Option<TileNode<A>>; 4];

pub fn free_nodes<A>(tiles: &TileNodes<A>) {
    tiles.iter().flatten().filter_map(TileNode::node).for_each(Gd::free);
}

/// The node that all tiles are children of.
pub struct TileHolder {
    pub node: Gd<Node3D>,
    pub land: Arc<Landscape>,
    /// The cell under the node.
    pub centre: DVec2,
}

impl TileHolder {
    /// The new node replaces the child that has had this role.
    pub fn new(parent: &mut Node, role: &str, land: &Arc<Landscape>, centre: DVec2) -> Self {
        remove_generated_child(parent, role);
        let node = Node3D::new_alloc();
        add_generated_child(parent, role, &node);
        Self { node, land: Arc::clone(land), centre }
    }

    pub fn move_to(&mut self, transform: Transform3D) {
        if self.node.is_instance_valid() && self.node.get_transform() != transform {
            self.node.set_transform(transform);
        }
    }

    pub fn position_of(&self, layout: &TileLayout, tile: Tile) -> Vector3 {
        self.in_metres(middle_of(layout, tile) - self.centre)
    }

    /// Unlike a difference of positions, this is exact far from the centre too.
    pub fn offset_between(&self, layout: &TileLayout, from: Tile, to: Tile) -> Vector3 {
        self.in_metres(middle_of(layout, to) - middle_of(layout, from))
    }

    fn in_metres(&self, cells: DVec2) -> Vector3 {
        let metres = (cells * f64::from(self.land.cell_size())).as_vec2();
        Vector3::new(metres.x, 0.0, metres.y)
    }
}

fn middle_of(layout: &TileLayout, tile: Tile) -> DVec2 {
    let [low, high] = layout.corners(tile);
    (low + high) / 2.0
}

#[derive(Clone, Copy, PartialEq)]
pub enum TileKind {
    /// Four tiles to look at are built together, and start hidden.
    Family,
    /// Colliders are built one by one, and do not wait behind families.
    Collider,
}

struct UnfinishedTile<F: TileFactory> {
    tile: Tile,
    remaining: VecDeque<(usize, F::Part)>,
    nodes: TileNodes<F::Added>,
}

impl<F: TileFactory> UnfinishedTile<F> {
    fn new(tile: Tile, parts: Parts<F::Part>) -> Self {
        Self { tile, remaining: parts.into(), nodes: TileNodes::default() }
    }
}

pub struct TileBuilder<F: TileFactory> {
    pub factory: F,
    pub holder: TileHolder,
    layout: TileLayout,
    kind: TileKind,
    source: TileSource<F::Part>,
    queue: WorkQueue<Tile, Parts<F::Part>>,
    unfinished: Option<UnfinishedTile<F>>,
    /// Workers take the land from here when they begin a tile, so that an edit cancels none of their work.
    newest_land: Arc<Mutex<Arc<Landscape>>>,
    /// The land under these has changed since a worker began them.
    overtaken: FxHashSet<Tile>,
}

fn new_queue<P: Send + 'static>(
    newest_land: &Arc<Mutex<Arc<Landscape>>>,
    is_urgent: bool,
    source: &TileSource<P>,
) -> WorkQueue<Tile, Parts<P>> {
    let threads = lock(newest_land).threads();
    let newest_land = Arc::clone(newest_land);
    let source = Arc::clone(source);
    WorkQueue::new(threads, is_urgent, move |tile, progress: &Progress| {
        let land = Arc::clone(&lock(&newest_land));
        source(&land, tile, progress)
    })
}

impl<F: TileFactory> TileBuilder<F> {
    pub fn new(
        factory: F,
        holder: TileHolder,
        layout: TileLayout,
        kind: TileKind,
        source: TileSource<F::Part>,
    ) -> Self {
        let newest_land = Arc::new(Mutex::new(Arc::clone(&holder.land)));
        Self {
            queue: new_queue(&newest_land, kind == TileKind::Collider, &source),
            newest_land,
            overtaken: FxHashSet::default(),
            factory,
            holder,
            layout,
            kind,
            source,
            unfinished: None,
        }
    }

    /// Makes a second queue for the same tiles, which does not wait behind streaming.
    pub fn urgent_queue(&self) -> WorkQueue<Tile, Parts<F::Part>> {
        new_queue(&self.newest_land, true, &self.source)
    }

    /// Builds from land that differs only in some tiles from now on. If one of those was being added, it returns that,
    /// complete but still of the old land.
    pub fn set_land(
        &mut self,
        land: &Arc<Landscape>,
        is_touched: impl Fn(Tile) -> bool,
    ) -> Option<(Tile, TileNodes<F::Added>)> {
        *lock(&self.newest_land) = Arc::clone(land);
        self.holder.land = Arc::clone(land);
        self.overtaken.extend(self.queue.started().into_iter().filter(|&tile| is_touched(tile)));
        let touched = self.unfinished.take_if(|unfinished| is_touched(unfinished.tile));
        touched.map(|unfinished| (unfinished.tile, self.complete(unfinished)))
    }

    /// Replaces the list of tiles that the workers compute.
    pub fn request(&self, tiles: &[Tile]) {
        let begun = self.unfinished.as_ref().map(|unfinished| unfinished.tile);
        self.queue.set_requests(tiles.iter().copied().filter(|&tile| Some(tile) != begun));
    }

    pub fn has_work(&self) -> bool {
        self.unfinished.is_some() || self.backlog() > 0
    }

    /// Counts the tiles that workers have finished, and that wait for the main thread.
    pub fn backlog(&self) -> usize {
        self.queue.finished_count()
    }

    /// Adds one part. Returns a tile once all of its parts are added.
    pub fn step(&mut self, is_wanted: impl Fn(Tile) -> bool) -> Option<(Tile, TileNodes<F::Added>)> {
        let mut unfinished = self.unfinished.take().or_else(|| {
            let finished = self.queue.take_finished();
            let (tile, parts) =
                finished.filter(|(tile, _)| !self.overtaken.remove(tile) && is_wanted(*tile))?;
            // After a panic, which has been reported, the tile stays empty.
            Some(UnfinishedTile::new(tile, parts.unwrap_or_default()))
        })?;
        self.add_part(&mut unfinished);
        if unfinished.remaining.is_empty() {
            return Some((unfinished.tile, unfinished.nodes));
        }
        self.unfinished = Some(unfinished);
        None
    }

    fn add_part(&mut self, unfinished: &mut UnfinishedTile<F>) {
        let next = unfinished.remaining.pop_front();
        let Some((index, part)) = next.filter(|_| self.holder.node.is_instance_valid()) else { return };
        let tile_node = unfinished.nodes[index].get_or_insert_with(|| {
            let is_family = self.kind == TileKind::Family;
            let tile = if is_family { unfinished.tile.children()[index] } else { unfinished.tile };
            self.new_tile_node(tile, !is_family)
        });
        if let Some(node) = tile_node.node() {
            let target =
                PartTarget { node, tile: tile_node.tile, holder: &self.holder, layout: &self.layout };
            tile_node.parts.push(self.factory.add(target, part));
        }
    }

    fn new_tile_node(&self, tile: Tile, is_visible: bool) -> TileNode<F::Added> {
        let mut node = self.factory.new_node();
        node.set_position(self.holder.position_of(&self.layout, tile));
        node.set_visible(is_visible);
        self.holder.node.clone().add_child(&node);
        TileNode { tile, node, parts: Vec::new() }
    }

    /// Gives a tile other parts, on the node that it has. Returns the old ones.
    pub fn replace(
        &self,
        tile: Tile,
        slot: &mut Option<TileNode<F::Added>>,
        is_visible: bool,
        parts: Vec<F::Part>,
    ) -> Vec<F::Added> {
        if !self.holder.node.is_instance_valid() || slot.is_none() && parts.is_empty() {
            return Vec::new();
        }
        let tile_node = slot.get_or_insert_with(|| self.new_tile_node(tile, is_visible));
        let Some(node) = tile_node.node() else { return Vec::new() };
        let target = PartTarget { node, tile, holder: &self.holder, layout: &self.layout };
        let new = self.factory.replace(target, &tile_node.parts, parts);
        std::mem::replace(&mut tile_node.parts, new)
    }

    /// Computes tiles on all threads, without waiting for a worker's turn.
    pub fn compute_now(&self, tiles: &[Tile], level_of: impl Fn(Tile) -> u32) -> Vec<(Tile, Parts<F::Part>)> {
        let Self { holder: TileHolder { land, .. }, source, .. } = self;
        let compute = |tile, progress: &Progress| source(land, tile, progress);
        build_tiles(land, &self.layout, tiles, level_of, &Progress::default(), compute).unwrap_or_default()
    }

    pub fn add_all(&mut self, tile: Tile, parts: Parts<F::Part>) -> TileNodes<F::Added> {
        self.complete(UnfinishedTile::new(tile, parts))
    }

    fn complete(&mut self, mut unfinished: UnfinishedTile<F>) -> TileNodes<F::Added> {
        while !unfinished.remaining.is_empty() {
            self.add_part(&mut unfinished);
        }
        unfinished.nodes
    }

    /// Builds tiles now. Each reads the land on the level that `level_of` gives.
    pub fn build_now(
        &mut self,
        tiles: &[Tile],
        level_of: impl Fn(Tile) -> u32,
    ) -> Vec<(Tile, TileNodes<F::Added>)> {
        let begun = self.unfinished.take_if(|unfinished| tiles.contains(&unfinished.tile));
        let rest: Vec<_> = tiles
            .iter()
            .copied()
            .filter(|&tile| begun.as_ref().is_none_or(|begun| begun.tile != tile))
            .collect();
        let mut built = Vec::from_iter(begun.map(|begun| (begun.tile, self.complete(begun))));
        let computed = self.compute_now(&rest, level_of);
        built.extend(computed.into_iter().map(|(tile, parts)| (tile, self.add_all(tile, parts))));
        built
    }

    /// Moves all tiles after another cell has come under the holder.
    pub fn recentre<'a>(&'a mut self, centre: DVec2, loaded: impl Iterator<Item = &'a TileNodes<F::Added>>) {
        if std::mem::replace(&mut self.holder.centre, centre) == centre {
            return;
        }
        let unfinished = self.unfinished.as_ref().map(|unfinished| &unfinished.nodes);
        for tile_node in loaded.chain(unfinished).flatten().flatten() {
            let Some(mut node) = tile_node.node() else { continue };
            node.set_position(self.holder.position_of(&self.layout, tile_node.tile));
            node.reset_physics_interpolation();
            // Rays of this same frame must find a scattered scene's body in its new place.
            for mut body in
                node.get_children().iter_shared().filter_map(|child| child.try_cast::<StaticBody3D>().ok())
            {
                body.force_update_transform();
            }
        }
    }
}
