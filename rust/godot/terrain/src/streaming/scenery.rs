//! Tiles to look at, around the viewers.

use std::sync::Arc;

use glam::DVec2;
use karst_base::{Cancelled, Progress};
use karst_terrain::Landscape;
use karst_terrain::chunks::{Layout, Plan, Tile, Viewer};

use super::works::{Maker, Member, Members, Parts, Site, Works, free};

pub enum Change<K> {
    Came(Tile),
    Went(Box<Members<K>>),
    /// Some of a family, which is not complete yet.
    Begun,
}

pub struct Scenery<M: Maker> {
    pub plan: Plan<Members<M::Kept>>,
    pub works: Works<M>,
    /// The level on which a family reads the land.
    level_of: fn(&Landscape, &Layout, Tile) -> u32,
    /// How many tiles it has built in all.
    pub built: u64,
}

impl<M: Maker> Scenery<M> {
    pub fn new(
        maker: M,
        site: Site,
        layout: Layout,
        level_of: fn(&Landscape, &Layout, Tile) -> u32,
        source: impl Fn(Tile, &Progress) -> Result<Parts<M::Part>, Cancelled> + Send + Sync + 'static,
    ) -> Self {
        Self {
            plan: Plan::new(layout),
            works: Works::new(maker, site, layout, true, Arc::new(source)),
            level_of,
            built: 0,
        }
    }

    pub fn recentre(&mut self, centre: DVec2) {
        self.works.recentre(centre, self.plan.families().map(|(_, members)| members));
    }

    /// Shows what there is, and asks for what is missing.
    pub fn look(&mut self, viewers: &[Viewer], seconds: f64) {
        self.plan.look(viewers, seconds);
        self.plan.show(|members, index, is_shown| {
            if let Some(mut node) = members[index].as_ref().and_then(Member::node) {
                node.set_visible(is_shown);
            }
        });
        self.works.wish(self.plan.missing());
    }

    fn insert(&mut self, family: Tile, members: Members<M::Kept>) {
        self.built += members.iter().flatten().count() as u64;
        self.plan.insert(family, members);
    }

    pub fn add(&mut self, family: Tile, parts: Parts<M::Part>) {
        let members = self.works.build(family, parts);
        self.insert(family, members);
    }

    /// `None` if there is nothing to do.
    pub fn step(&mut self) -> Option<Change<M::Kept>> {
        if let Some((_, members)) = self.plan.take_stale() {
            free(&members);
            return Some(Change::Went(members.into()));
        }
        if !self.works.has_work() {
            return None;
        }
        let done = self.works.step(|family| !self.plan.has(family) && self.plan.is_near(family));
        Some(done.map_or(Change::Begun, |(family, members)| {
            self.insert(family, members);
            Change::Came(family)
        }))
    }

    /// Builds all that is missing, shows it, and drops what is far.
    pub fn finish(&mut self, viewers: &[Viewer]) -> Vec<Change<M::Kept>> {
        self.plan.look(viewers, 0.0);
        self.works.wish(&[]);
        let (land, mut changes) = (self.works.site.land.clone(), Vec::new());
        for (family, members) in self
            .works
            .build_now(self.plan.missing(), |family| (self.level_of)(&land, &self.plan.layout, family))
        {
            self.insert(family, members);
            changes.push(Change::Came(family));
        }
        self.look(viewers, f64::MAX);
        let stale = std::iter::from_fn(|| self.plan.take_stale()).inspect(|(_, members)| free(members));
        stale.map(|(_, members)| Change::Went(members.into())).chain(changes).collect()
    }

    pub fn members(&self) -> impl Iterator<Item = &Member<M::Kept>> {
        self.plan.families().flat_map(|(_, members)| members).flatten()
    }
}
