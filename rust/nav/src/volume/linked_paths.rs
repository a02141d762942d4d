//! The parts of a query that depend on the agent's layers and links.

use glam::{DVec3, IVec3};
use karst_movement::PathLink;

use super::NavQuery;
use super::paths::Endpoint;
use crate::Route;
use crate::links::{CellLink, LinkTable};
use crate::sight_line::is_clear;

impl<'a> NavQuery<'a> {
    /// Answers for an agent on these navigation layers. Without this, it is on the first layer alone.
    pub fn with_layers(self, agent_layers: u32) -> Self {
        let layer = self.volume.cells_for(self.radius_index, agent_layers);
        Self { agent_layers, layer, weights: self.volume.weights_for(agent_layers), ..self }
    }

    pub fn layers(&self) -> u32 {
        self.agent_layers
    }

    /// Returns the links that the agent may take, or `None` if there are none.
    pub(crate) fn links(&self) -> Option<&'a LinkTable> {
        self.volume.links_for(self.radius_index, self.agent_layers)
    }

    pub(crate) fn box_origin(&self) -> IVec3 {
        self.volume.origin
    }

    /// Whether nothing can be cheaper than a straight line that is clear.
    pub(super) fn is_straight_line_best(&self) -> bool {
        self.weights.are_uniform() && self.links().is_none_or(|links| links.discounted().len() == 0)
    }

    /// Gives points and links to a route that has cells and crossings. Each stretch between links is smoothed alone.
    pub(super) fn set_smoothed_points(&self, route: &mut Route, ends: [Endpoint; 2]) {
        let mut anchors = Vec::new();
        let mut first = (0, ends[0].anchor);
        let stretch = |(first, from): (usize, DVec3), last: usize, to: DVec3| {
            let centers = route.cells[first..=last].iter().map(|cell| cell.as_dvec3() + 0.5);
            self.smooth(&[from].into_iter().chain(centers).chain([to]).collect::<Vec<_>>())
        };
        let lead_in = usize::from(ends[0].exact_point.is_some());
        let mut links = Vec::new();
        for (index, link) in &route.crossings {
            anchors.extend(stretch(first, *index, link.anchors[0]));
            links.push(PathLink { start: lead_in + anchors.len() - 1, kind: link.kind });
            first = (index + 1, link.anchors[1]);
        }
        anchors.extend(stretch(first, route.cells.len() - 1, ends[1].anchor));
        route.links = links;
        self.set_points(route, ends, anchors);
    }

    /// Whether a route is still open from the leg that leads to its point `next` on.
    pub fn is_open(&self, route: &Route, next: usize) -> bool {
        let tree = self.layer.grid.cells();
        // The box may have moved since the route was planned, and its cells with it.
        let shift = route.box_origin.wrapping_sub(self.volume.origin);
        let is_link_open = |taken: &CellLink| {
            let mut same_start =
                self.links().into_iter().flat_map(|links| links.leaving(taken.from.wrapping_add(shift)));
            same_start.any(|link| link.to == taken.to.wrapping_add(shift) && link.kind == taken.kind)
        };
        let is_leg_open = |start: usize| match route.links.iter().position(|link| link.start == start) {
            Some(index) => route.crossings.get(index).is_some_and(|(_, link)| is_link_open(link)),
            None => route.anchors[start]
                .zip(route.anchors[start + 1])
                .is_none_or(|(from, to)| is_clear(tree, from + shift.as_dvec3(), to + shift.as_dvec3())),
        };
        (next.saturating_sub(1)..route.anchors.len().saturating_sub(1)).all(is_leg_open)
    }
}
