//! Flow fields, with which agents that head for about the same goal share one search.
//!
//! Work is counted in cells and never timed, so the same requests in the same order get the same paths.

mod corners;
mod field;

use std::sync::{Arc, Weak};

use field::{AgentKind, FlowField};
use glam::DVec3;
use karst_base::Progress;

use super::paths::Endpoint;
use crate::moves::Successors;
use crate::{Continuation, NavQuery, NavVolume, Route, Searcher};

/// All fields together have at most this many blocks of 8³ cells, which is about 70 MB.
const MAX_PAGES: usize = 16_000;
const MAX_GROWN_FIELDS: usize = 8;
/// Requests are counted for this many more goals, which may come to get a field.
const MAX_WAITING_FIELDS: usize = 24;

/// A field gives up its memory only after this many requests for others, or two crowds would keep evicting each other.
const IDLE_REQUESTS: u64 = 32;

/// The fields of one grid.
#[derive(Default)]
pub struct FlowFields {
    /// `Arc::make_mut` moves a value that has a `Weak` to a new address, so any change of the volume shows here.
    volume: Weak<NavVolume>,
    fields: Vec<FlowField>,
    /// The last goal and where it snapped to, because snapping can take longer than all the rest.
    last_goal: Option<(AgentKind, DVec3, Option<Endpoint>)>,
    successors: Option<Successors>,
    request_count: u64,
    shared_count: u64,
}

impl FlowFields {
    /// Returns how many paths have come from a field.
    pub fn shared_count(&self) -> u64 {
        self.shared_count
    }

    pub fn memory_bytes(&self) -> usize {
        self.fields.iter().map(FlowField::memory_bytes).sum()
    }

    /// Drops the fields, unless they are those of `volume` as it is now. This must come before each request.
    /// Without a volume, nothing is shared.
    pub fn keep_up_with(&mut self, volume: Option<&Arc<NavVolume>>) {
        if volume.is_none_or(|volume| !std::ptr::eq(self.volume.as_ptr(), Arc::as_ptr(volume))) {
            self.volume = volume.map_or_else(Weak::new, Arc::downgrade);
            self.fields.clear();
            self.last_goal = None;
        }
    }

    /// Like [`NavQuery::route_points`], or with a `continuation`, like [`NavQuery::segment`]. A
    /// route that comes from a field has neither cells nor a cost.
    pub fn route(
        &mut self,
        query: &NavQuery,
        searcher: &mut Searcher,
        ends: [DVec3; 2],
        continuation: Option<Continuation>,
    ) -> Route {
        self.counted_route(query, searcher, ends, continuation, &Progress::default())
    }

    /// Like [`Self::route`], and adds the expansions of its search to a progress.
    pub(crate) fn counted_route(
        &mut self,
        query: &NavQuery,
        searcher: &mut Searcher,
        [from, to]: [DVec3; 2],
        continuation: Option<Continuation>,
        progress: &Progress,
    ) -> Route {
        // A designer who has limited the expansions wants no request to do more.
        let can_share =
            query.settings.max_expansions.is_none() && std::ptr::eq(self.volume.as_ptr(), query.volume);
        let Some(ends) = can_share.then(|| self.endpoints(query, from, to)).flatten() else {
            return match continuation {
                Some(continuation) => query.segment(searcher, [from, to], continuation, progress),
                None => query.route_points(searcher, from, to),
            };
        };
        if let Some(route) = query.direct_route(ends) {
            return route;
        }
        let index = self.choose_field(query, ends);
        if self.fields[index].is_in_demand() && !self.fields[index].has_reached(ends[0].cell) {
            self.grow(query, index, ends[0]);
        }
        let field = &mut self.fields[index];
        if let Some(route) = field.route(query, ends) {
            self.shared_count += 1;
            return route;
        }
        let segment_of = continuation.map(|continuation| continuation.coarse);
        let route = query.search(searcher, ends, segment_of, progress);
        field.note_search(&route);
        route
    }

    fn endpoints(&mut self, query: &NavQuery, from: DVec3, to: DVec3) -> Option<[Endpoint; 2]> {
        let snap = |position: DVec3| {
            query.volume.frame.contains(position).then(|| query.endpoint_on_ground(position))?
        };
        let kind = AgentKind::of(query);
        let known = self.last_goal.filter(|last| last.0 == kind && last.1 == to);
        let goal = self.last_goal.insert(known.unwrap_or_else(|| (kind, to, snap(to)))).2?;
        Some([snap(from)?, goal])
    }

    /// Returns the index of the field that is furthest along among those that can serve, or else of a new one.
    fn choose_field(&mut self, query: &NavQuery, ends: [Endpoint; 2]) -> usize {
        self.request_count += 1;
        self.drop_oldest_beyond(MAX_GROWN_FIELDS, |field| field.page_count() > 0);
        self.drop_oldest_beyond(MAX_WAITING_FIELDS, |field| field.page_count() == 0);
        let serving = self.fields.iter_mut().enumerate().filter_map(|(index, field)| {
            field.can_serve(query, ends).then(|| ((field.has_reached(ends[0].cell), field.progress()), index))
        });
        let index = serving.max().map(|(_, index)| index).unwrap_or_else(|| {
            self.fields.push(FlowField::new(AgentKind::of(query), ends[1]));
            self.fields.len() - 1
        });
        self.fields[index].last_use = self.request_count;
        index
    }

    fn drop_oldest_beyond(&mut self, limit: usize, counts: impl Fn(&FlowField) -> bool) {
        let counted = || self.fields.iter().enumerate().filter(|(_, field)| counts(field));
        if self.fields.len() > limit
            && counted().count() > limit
            && let Some((oldest, _)) = counted().min_by_key(|(_, field)| field.last_use)
        {
            self.fields.remove(oldest);
        }
    }

    /// When memory runs out, the field that has gone unused for longest makes room.
    fn grow(&mut self, query: &NavQuery, index: usize, start: Endpoint) {
        let page_count = |fields: &[FlowField]| fields.iter().map(FlowField::page_count).sum::<usize>();
        if page_count(&self.fields) >= MAX_PAGES {
            let is_idle = |field: &&mut FlowField| {
                field.page_count() > 0 && field.last_use + IDLE_REQUESTS < self.request_count
            };
            if let Some(oldest) = self.fields.iter_mut().filter(is_idle).min_by_key(|field| field.last_use) {
                oldest.clear();
            }
        }
        let max_pages = MAX_PAGES.saturating_sub(page_count(&self.fields) - self.fields[index].page_count());
        self.fields[index].grow(query, self.successors.get_or_insert_default(), start.cell, max_pages);
    }
}

impl NavVolume {
    /// Returns the unit direction in which an agent at `from` sets off along a route, or zero at its end.
    pub fn first_direction(&self, route: &Route, from: DVec3) -> DVec3 {
        let up = if self.is_for_walking() { self.frame.to_world.y_axis } else { DVec3::ZERO };
        // The first point is the start, or the free place beside it. Heading for that would make the agent dither.
        let mut offsets =
            route.points.iter().skip(1).map(|&point| (point - from) - up * up.dot(point - from));
        let near = self.frame.cell.min_element() * 0.1;
        offsets.find(|offset| offset.length() > near).map_or(DVec3::ZERO, DVec3::normalize)
    }
}
