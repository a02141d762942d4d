//! Tiles to collide with, around all who move.

use std::sync::Arc;

use glam::DVec2;
use karst_base::{Cancelled, Progress};
use karst_terrain::chunks::{Footing, Mover, Tile};

use super::bodies::{Attachment, BodyMaker, ShapeSource, detach};
use super::works::{Members, Site, Works, free};
use karst_scene::last_error::Failure;
use karst_scene::physics;

/// The seconds between two looks ahead.
const LOOK_INTERVAL: f64 = 0.06;
const BACKLOG: usize = 4;

pub struct Solids<S: ShapeSource> {
    footing: Footing<Members<Attachment>>,
    pub works: Works<BodyMaker<S>>,
    since_look: f64,
    /// How often somebody got to a tile before the workers did.
    pub stalls: u64,
}

impl<S: ShapeSource> Solids<S> {
    /// Its tiles are `side` cells wide. `source` is given the corners of one.
    pub fn new(
        shapes: S,
        layer: u32,
        site: Site,
        side: f64,
        source: impl Fn([DVec2; 2], &Progress) -> Result<Vec<S::Part>, Cancelled> + Send + Sync + 'static,
    ) -> Self {
        let footing = Footing::new(side, site.land.limits());
        let layout = footing.layout;
        let source = move |tile, progress: &Progress| {
            Ok(source(layout.corners(tile), progress)?.into_iter().map(|part| (0, part)).collect())
        };
        Self {
            works: Works::new(BodyMaker::new(shapes, layer), site, layout, false, Arc::new(source)),
            footing,
            since_look: LOOK_INTERVAL,
            stalls: 0,
        }
    }

    pub fn count(&self) -> usize {
        self.footing.colliders().len()
    }

    pub fn recentre(&mut self, centre: DVec2) {
        if self.works.site.centre != centre {
            self.works.recentre(centre, self.footing.colliders().map(|(_, members)| members));
            self.works.maker.recentre(&self.works.site, &self.footing.layout);
        }
    }

    /// The error to report, if the engine has refused a body since the last call.
    pub fn take_refusal(&self) -> Option<Failure> {
        self.works.maker.take_refusal().then(physics::out_of_bodies)
    }

    /// Builds what the movers could touch in a step of `seconds`, now. Returns those for whom it had to.
    pub fn secure(&mut self, movers: &[Mover], seconds: f64) -> Vec<usize> {
        let (mut tiles, mut late) = (Vec::<Tile>::new(), Vec::new());
        for (index, mover) in movers.iter().enumerate() {
            let before = tiles.len();
            tiles.extend(self.footing.lacks(mover, seconds));
            late.extend((tiles.len() > before).then_some(index));
        }
        if !tiles.is_empty() {
            tiles.sort_by_key(|tile| tile.place.to_array());
            tiles.dedup();
            self.works
                .build_now(&tiles, |_| 0)
                .into_iter()
                .for_each(|(tile, members)| self.footing.insert(tile, members));
            self.stalls += 1;
        }
        late
    }

    /// Asks for what they will want, `seconds` after the last call.
    pub fn look(&mut self, movers: &[Mover], seconds: f64) {
        self.since_look += seconds;
        if self.since_look >= LOOK_INTERVAL {
            self.works.wish(&self.footing.look(movers, std::mem::take(&mut self.since_look)));
        }
    }

    /// Whether the main thread is falling behind the workers, which would end in a stall.
    pub fn is_behind(&self) -> bool {
        self.works.backlog() >= BACKLOG
    }

    /// Returns whether there was anything to do.
    pub fn step(&mut self) -> bool {
        if let Some(members) = self.footing.take_stale() {
            free(&members);
            members.into_iter().flatten().for_each(|member| detach(member.kept));
            return true;
        }
        let has_work = self.works.has_work();
        if let Some((tile, members)) = self.works.step(|tile| !self.footing.has(tile)) {
            self.footing.insert(tile, members);
        }
        has_work
    }
}
