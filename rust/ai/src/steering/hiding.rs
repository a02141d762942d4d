//! Keeps a spot for the `Hide` behaviour, which has rays but no map.

use std::f32::consts::TAU;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use glam::{Quat, Vec3};
use karst_movement::{AgentBody, NavigationMap, PathResult, RayCaster, RayHit, UprightCapsule};

use crate::query::definition::{MAX_RADIUS, PointQuery, Reference};
use crate::query::hiding::{Exposure, exposure};
use crate::query::run::{Asker, QueryOutcome, QueryRun, QuerySubject};
use crate::query::world::QueryWorld;
use crate::senses::index::CrowdIndex;
use crate::spots::ReservedSpot;
use crate::tag::NameTag;

/// A spot is checked again after this many seconds, and so is a search that found none.
const CHECK_INTERVAL: f32 = 0.5;
/// A body that has searched for this many seconds flees meanwhile.
const PATIENCE: f32 = 0.5;
/// It searches only if a ray in one of this many directions finds something to hide behind.
const OBSTACLE_RAYS: u8 = 32;
/// Where nothing hides all of it, a body makes do with what hides this share of its height.
const LOW_COVER_SHARE: f32 = 0.6;

/// A corner counts as passed from this many metres away. The body aims this much beyond it, so that it slows down and does not stop.
const CORNER_DISTANCE: f32 = 0.25;
const OVERSHOOT: f32 = 0.4;

static COVER: LazyLock<Arc<PointQuery>> =
    LazyLock::new(|| Arc::new(PointQuery::built_in("(preset: Cover, spacing: 1.25)")));

struct RaysOnly<'a, R>(&'a mut R);

impl<R: RayCaster> RayCaster for RaysOnly<'_, R> {
    fn cast_ray(&mut self, from: Vec3, to: Vec3) -> Option<RayHit> {
        self.0.cast_ray(from, to)
    }

    fn water_depth(&mut self, point: Vec3) -> f32 {
        self.0.water_depth(point)
    }
}

impl<R: RayCaster> NavigationMap for RaysOnly<'_, R> {
    fn find_path(&mut self, _: Vec3, _: Vec3) -> PathResult {
        PathResult::NoMap
    }

    fn map_revision(&mut self) -> u64 {
        0
    }
}

impl<R: RayCaster> QueryWorld for RaysOnly<'_, R> {}

#[derive(Default)]
pub struct Hider {
    spot: Option<Rc<ReservedSpot>>,
    /// The corners that are left of the way to the spot, with the next one last.
    way: Vec<Vec3>,
    run: Option<QueryRun>,
    accepts_low_cover: bool,
    has_found_none: bool,
    time_to_check: f32,
}

impl Hider {
    /// Returns the offset to head for. While it searches, that leads to the spot from before.
    pub fn aim(&mut self, body: &AgentBody) -> Option<Vec3> {
        while self.way.len() > 1
            && self.way.pop_if(|corner| body.offset_to(*corner).length() <= CORNER_DISTANCE).is_some()
        {
        }
        let offset = body.offset_to(*self.way.last()?);
        Some(if self.way.len() > 1 { offset + offset.normalize() * OVERSHOOT } else { offset })
    }

    /// Other behaviours and walls may keep it a little off its spot.
    pub fn has_arrived(&self, rays: &mut impl RayCaster, body: &AgentBody, threat: Vec3) -> bool {
        match self.spot().map(|spot| body.offset_to(spot).length()) {
            Some(..0.1) => true,
            Some(..0.8) => self.is_hidden_at(rays, body, body.position(), threat),
            _ => false,
        }
    }

    fn spot(&self) -> Option<Vec3> {
        self.spot.as_ref().map(|spot| spot.position.get())
    }

    /// Whether it has nowhere to go, at least for now.
    pub fn has_found_none(&self) -> bool {
        self.has_found_none || self.time_to_check < -PATIENCE
    }

    pub fn update(
        &mut self,
        rays: &mut impl RayCaster,
        body: &AgentBody,
        crowd_index: &CrowdIndex,
        threat: Vec3,
        reach: f32,
        step: f32,
    ) {
        self.time_to_check -= step;
        if self.run.is_none() {
            if self.time_to_check > 0.0 {
                return;
            }
            self.time_to_check = CHECK_INTERVAL;
            let middle = body.capsule.middle();
            let is_way_open = self
                .way
                .last()
                .is_some_and(|&corner| rays.cast_ray(middle, middle + (corner - body.position())).is_none());
            if is_way_open && self.spot().is_some_and(|spot| self.is_hidden_at(rays, body, spot, threat)) {
                return;
            }
            let low = body.capsule.feet + Vec3::Y * body.capsule.height * LOW_COVER_SHARE;
            let direction = |index: u8| {
                Quat::from_rotation_y(f32::from(index) * TAU / f32::from(OBSTACLE_RAYS)) * Vec3::X
            };
            if (0..OBSTACLE_RAYS).all(|index| rays.cast_ray(low, low + direction(index) * reach).is_none()) {
                return self.finish(None);
            }
            self.time_to_check = 0.0;
            self.accepts_low_cover = false;
            self.run = self.start(rays, body, crowd_index, threat, reach);
        }
        let asker = Asker { body, crowd_index, squad_name: NameTag::NONE, squad: None };
        match self.run.as_mut().map(|run| {
            if asker.has_budget() { run.advance(asker, &mut RaysOnly(rays)) } else { QueryOutcome::Pending }
        }) {
            Some(QueryOutcome::Pending) => {}
            Some(QueryOutcome::Found(found)) => {
                let way = self.run.as_ref().map(|run| run.way_to(&mut RaysOnly(rays), found.position));
                self.finish(Some(crowd_index.spots.reserve(body, NameTag::NONE, found.position)));
                self.way.extend(way.unwrap_or_default().into_iter().skip(1).rev());
            }
            _ if self.accepts_low_cover || body.flies => self.finish(None),
            _ => {
                self.accepts_low_cover = true;
                self.run = self.start(rays, body, crowd_index, threat, reach);
            }
        }
    }

    fn finish(&mut self, spot: Option<Rc<ReservedSpot>>) {
        self.has_found_none = spot.is_none();
        self.spot = spot;
        self.way.clear();
        self.run = None;
        self.time_to_check = CHECK_INTERVAL;
    }

    /// Returns the part of the body that is to be hidden, and the threat, which is taken to be as tall.
    fn sizes(&self, body: &AgentBody, threat: Vec3) -> (AgentBody, QuerySubject) {
        let share = if self.accepts_low_cover { LOW_COVER_SHARE } else { 1.0 };
        let body = AgentBody {
            capsule: UprightCapsule { height: body.capsule.height * share, ..body.capsule },
            ..*body
        };
        (body, QuerySubject::standing_at(threat, &body))
    }

    fn is_hidden_at(&self, rays: &mut impl RayCaster, body: &AgentBody, spot: Vec3, threat: Vec3) -> bool {
        let (body, QuerySubject { eye, .. }) = self.sizes(body, threat);
        let capsule = body.capsule.translated(spot - body.position());
        exposure(eye, capsule, |point| rays.cast_ray(eye, point).is_some()) == Exposure::Hidden
    }

    fn start(
        &self,
        rays: &mut impl RayCaster,
        body: &AgentBody,
        crowd_index: &CrowdIndex,
        threat: Vec3,
        reach: f32,
    ) -> Option<QueryRun> {
        let (body, threat) = self.sizes(body, threat);
        let asker = Asker { body: &body, crowd_index, squad_name: NameTag::NONE, squad: None };
        let locate = |reference| {
            Some(if reference == Reference::Asker { QuerySubject::of_body(&body) } else { threat })
        };
        // The reach is that to the obstacle, and the spot lies behind it.
        QueryRun::start(&COVER, (reach + 3.0).min(MAX_RADIUS), asker, &mut RaysOnly(rays), locate)
    }
}
