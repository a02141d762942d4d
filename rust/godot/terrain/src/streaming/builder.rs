//! Turns a tile into nodes. Its parts are computed on a worker, and the main thread adds one in each step.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::DVec2;
use godot::classes::StaticBody3D;
use godot::prelude::*;
use karst_base::{Cancelled, Progress, WorkQueue};
use karst_scene::children::{add_generated_child, remove_generated_child};
use karst_terrain::Landscape;
use karst_terrain::chunks::{Tile, TileLayout, build_tiles};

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
}

pub struct PartTarget<'a> {
    /// The tile's node, which stands in the middle of its square.
    pub node: Gd<Node3D>,
    pub tile: Tile,
    pub holder: &'a TileHolder,
    pub layout: &'a TileLayout,
}

/// Each part comes with the index of its tile within the family.
pub type Parts<P> = Vec<(usize, P)>;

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
}

fn new_queue<P: Send + 'static>(
    land: &Arc<Landscape>,
    kind: TileKind,
    source: &TileSource<P>,
) -> WorkQueue<Tile, Parts<P>> {
    let land = Arc::clone(land);
    let source = Arc::clone(source);
    WorkQueue::new(land.threads(), kind == TileKind::Collider, move |tile, progress: &Progress| {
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
        Self {
            queue: new_queue(&holder.land, kind, &source),
            factory,
            holder,
            layout,
            kind,
            source,
            unfinished: None,
        }
    }

    /// Builds from other land from now on. Returns the tile that was being added, which is still of the old land.
    pub fn set_land(&mut self, land: &Arc<Landscape>) -> Option<(Tile, TileNodes<F::Added>)> {
        self.queue = new_queue(land, self.kind, &self.source);
        self.holder.land = Arc::clone(land);
        self.unfinished.take().map(|unfinished| (unfinished.tile, self.complete(unfinished)))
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
            let (tile, parts) = self.queue.take_finished().filter(|(tile, _)| is_wanted(*tile))?;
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
            let mut node = self.factory.new_node();
            node.set_position(self.holder.position_of(&self.layout, tile));
            node.set_visible(!is_family);
            self.holder.node.add_child(&node);
            TileNode { tile, node, parts: Vec::new() }
        });
        if let Some(node) = tile_node.node() {
            let target =
                PartTarget { node, tile: tile_node.tile, holder: &self.holder, layout: &self.layout };
            tile_node.parts.push(self.factory.add(target, part));
        }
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

    /// Builds tiles on all threads, without waiting for a worker's turn. Each reads the land on the level that `level_of` gives.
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
        let Self { holder: TileHolder { land, .. }, source, .. } = &*self;
        let computed =
            build_tiles(land, &self.layout, &rest, level_of, &Progress::default(), |tile, progress| {
                source(land, tile, progress)
            });
        built.extend(
            computed.unwrap_or_default().into_iter().map(|(tile, parts)| (tile, self.add_all(tile, parts))),
        );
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
