//! From a tile to its nodes: its parts are worked out on a worker, and added one in each step.

use std::collections::VecDeque;
use std::sync::Arc;

use glam::DVec2;
use godot::classes::StaticBody3D;
use godot::prelude::*;
use karst_base::{Cancelled, Lane, Progress};
use karst_terrain::Landscape;
use karst_terrain::chunks::{Layout, Tile};

use karst_scene::children::{add_generated_child, remove_generated_child};

pub trait Maker {
    /// Small enough to add well within a frame's budget.
    type Part: Send + 'static;
    type Kept;

    fn new_tile(&self) -> Gd<Node3D> {
        Node3D::new_alloc()
    }

    fn add(&self, spot: Spot, part: Self::Part) -> Self::Kept;
}

/// Where a part is added.
pub struct Spot<'a> {
    /// It stands in the middle of the tile's square.
    pub node: Gd<Node3D>,
    pub tile: Tile,
    pub site: &'a Site,
    pub layout: &'a Layout,
}

/// Each with the number of the family's member that it is of.
pub type Parts<P> = Vec<(usize, P)>;
type Source<P> = Arc<dyn Fn(Tile, &Progress) -> Result<Parts<P>, Cancelled> + Send + Sync>;

pub struct Member<K> {
    pub tile: Tile,
    node: Gd<Node3D>,
    pub kept: Vec<K>,
}

impl<K> Member<K> {
    /// A script may have freed it.
    pub fn node(&self) -> Option<Gd<Node3D>> {
        self.node.is_instance_valid().then(|| self.node.clone())
    }
}

/// One without parts is missing.
pub type Members<K> = [Option<Member<K>>; 4];

pub fn free<K>(members: &Members<K>) {
    members.iter().flatten().filter_map(Member::node).for_each(Gd::free);
}

/// Where tiles stand.
pub struct Site {
    pub holder: Gd<Node3D>,
    pub land: Arc<Landscape>,
    /// The cell under the holder.
    pub centre: DVec2,
}

impl Site {
    /// It replaces the child that has had this role.
    pub fn new(parent: &mut Node, role: &str, land: &Arc<Landscape>, centre: DVec2) -> Self {
        remove_generated_child(parent, role);
        let holder = Node3D::new_alloc();
        add_generated_child(parent, role, &holder);
        Self { holder, land: Arc::clone(land), centre }
    }

    pub fn move_to(&mut self, transform: Transform3D) {
        if self.holder.is_instance_valid() && self.holder.get_transform() != transform {
            self.holder.set_transform(transform);
        }
    }

    pub fn position_of(&self, layout: &Layout, tile: Tile) -> Vector3 {
        self.in_metres(middle_of(layout, tile) - self.centre)
    }

    /// Unlike a difference of positions, it is exact far from the centre too.
    pub fn offset_between(&self, layout: &Layout, from: Tile, to: Tile) -> Vector3 {
        self.in_metres(middle_of(layout, to) - middle_of(layout, from))
    }

    fn in_metres(&self, cells: DVec2) -> Vector3 {
        let level = (cells * f64::from(self.land.cell_size())).as_vec2();
        Vector3::new(level.x, 0.0, level.y)
    }
}

fn middle_of(layout: &Layout, tile: Tile) -> DVec2 {
    let [low, high] = layout.corners(tile);
    (low + high) / 2.0
}

struct Building<M: Maker> {
    tile: Tile,
    parts: VecDeque<(usize, M::Part)>,
    members: Members<M::Kept>,
}

pub struct Works<M: Maker> {
    pub maker: M,
    pub site: Site,
    layout: Layout,
    /// Whether its tiles are families of four to look at, which start hidden. Others are colliders, and urgent.
    has_families: bool,
    source: Source<M::Part>,
    lane: Lane<Tile, Parts<M::Part>>,
    building: Option<Building<M>>,
}

impl<M: Maker> Works<M> {
    pub fn new(maker: M, site: Site, layout: Layout, has_families: bool, source: Source<M::Part>) -> Self {
        let work = Arc::clone(&source);
        let lane = Lane::new(site.land.threads(), !has_families, move |tile, progress: &Progress| {
            work(tile, progress)
        });
        Self { maker, site, layout, has_families, source, lane, building: None }
    }

    pub fn wish(&self, tiles: &[Tile]) {
        let begun = self.building.as_ref().map(|building| building.tile);
        self.lane.wish(tiles.iter().copied().filter(|&tile| Some(tile) != begun));
    }

    pub fn has_work(&self) -> bool {
        self.building.is_some() || self.backlog() > 0
    }

    /// The tiles that workers have finished, and that wait for the main thread.
    pub fn backlog(&self) -> usize {
        self.lane.untaken()
    }

    /// Adds one part. Returns a tile once it has all of its own.
    pub fn step(&mut self, is_wanted: impl Fn(Tile) -> bool) -> Option<(Tile, Members<M::Kept>)> {
        let mut building = self.building.take().or_else(|| {
            let (tile, parts) = self.lane.take().filter(|(tile, _)| is_wanted(*tile))?;
            // After a panic, which has been reported, the tile stays empty.
            Some(Building { tile, parts: parts.unwrap_or_default().into(), members: Members::default() })
        })?;
        self.add_part(&mut building);
        if building.parts.is_empty() {
            return Some((building.tile, building.members));
        }
        self.building = Some(building);
        None
    }

    fn add_part(&mut self, building: &mut Building<M>) {
        let Some((index, part)) = building.parts.pop_front().filter(|_| self.site.holder.is_instance_valid())
        else {
            return;
        };
        let member = building.members[index].get_or_insert_with(|| {
            let (tile, mut node) = (
                if self.has_families { building.tile.children()[index] } else { building.tile },
                self.maker.new_tile(),
            );
            node.set_position(self.site.position_of(&self.layout, tile));
            node.set_visible(!self.has_families);
            self.site.holder.add_child(&node);
            Member { tile, node, kept: Vec::new() }
        });
        let spot = member.node().map(|node| Spot {
            node,
            tile: member.tile,
            site: &self.site,
            layout: &self.layout,
        });
        member.kept.extend(spot.map(|spot| self.maker.add(spot, part)));
    }

    pub fn build(&mut self, tile: Tile, parts: Parts<M::Part>) -> Members<M::Kept> {
        self.complete(Building { tile, parts: parts.into(), members: Members::default() })
    }

    fn complete(&mut self, mut building: Building<M>) -> Members<M::Kept> {
        while !building.parts.is_empty() {
            self.add_part(&mut building);
        }
        building.members
    }

    /// Without waiting for a worker's turn, and on all threads. Each reads the land on the level that `level_of` gives.
    pub fn build_now(
        &mut self,
        tiles: &[Tile],
        level_of: impl Fn(Tile) -> u32,
    ) -> Vec<(Tile, Members<M::Kept>)> {
        let begun = self.building.take_if(|building| tiles.contains(&building.tile));
        let mut built: Vec<_> =
            begun.map(|building| (building.tile, self.complete(building))).into_iter().collect();
        let rest: Vec<_> =
            tiles.iter().copied().filter(|tile| built.first().is_none_or(|(done, _)| done != tile)).collect();
        let made =
            self.site.land.for_tiles(&self.layout, &rest, level_of, &Progress::default(), &*self.source);
        built.extend(
            made.unwrap_or_default().into_iter().map(|(tile, parts)| (tile, self.build(tile, parts))),
        );
        built
    }

    pub fn recentre<'a>(&'a mut self, centre: DVec2, loaded: impl Iterator<Item = &'a Members<M::Kept>>) {
        if std::mem::replace(&mut self.site.centre, centre) == centre {
            return;
        }
        for member in
            loaded.chain(self.building.as_ref().map(|building| &building.members)).flatten().flatten()
        {
            if let Some(mut node) = member.node() {
                node.set_position(self.site.position_of(&self.layout, member.tile));
                node.reset_physics_interpolation();
                // For the rays of this frame.
                let bodies = node
                    .get_children()
                    .iter_shared()
                    .filter_map(|child| child.try_cast::<StaticBody3D>().ok())
                    .collect::<Vec<_>>();
                bodies.into_iter().for_each(|mut body| body.force_update_transform());
            }
        }
    }
}
