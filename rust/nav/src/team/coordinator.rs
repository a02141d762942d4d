//! Runs a convoy from frame to frame: admits its members, plans on a worker, and hands out the orders.

use glam::{DAffine3, DVec3};
use karst_base::{Job, mix};

use super::assignment::{Assignment, MemberRequest, assign_and_plan};
use super::convoy::{Convoy, ConvoyMember, MoveOrder};
use super::{TeamPlanRequest, TeamSettings};
use crate::QueryError;

/// A plan is only valid for the cells, and the place, that it was made for.
#[derive(Clone, Copy, PartialEq)]
pub struct GridVersion {
    pub revision: u64,
    pub transform: Option<DAffine3>,
}

/// The grid that a convoy moves on.
pub trait ConvoyGrid {
    /// Fails if the grid has no cells for an agent of this radius.
    fn check_radius(&mut self, radius: f64) -> Result<(), QueryError>;

    fn plan_request(&mut self, radius: f64) -> Result<TeamPlanRequest, QueryError>;

    fn version(&self) -> GridVersion;
}

/// One member's part of the current plan.
#[derive(Clone, Copy)]
pub struct PlanView<'a> {
    /// Changes with each new plan.
    pub revision: u64,
    pub points: &'a [DVec3],
    pub is_walking: bool,
}

/// An agent that takes its moves from a convoy.
pub trait ConvoyAgent: Sized {
    fn radius(&self) -> f64;

    fn member(&self) -> ConvoyMember;

    /// Tells the agent that it gets no order in this frame, and why.
    fn reject(&mut self, error: QueryError);

    fn receive_order(&mut self, order: MoveOrder, plan: PlanView);

    /// Lets the engine free agents whose bodies block each other. A plan only keeps their origins apart, so bodies
    /// that are wider than a cell could jam for good. `members` are in the order of `agents`.
    fn resolve_contacts(_agents: &mut [Self], _members: &[ConvoyMember]) {}
}

/// Dropping it cancels the plan that is being computed.
#[derive(Default)]
pub struct ConvoyCoordinator {
    convoy: Convoy,
    job: Option<Job<Vec<Assignment>>>,
    planned_for: Option<(GridVersion, TeamSettings)>,
}

impl ConvoyCoordinator {
    /// Advances the convoy by `delta` seconds. Each agent then has either an order or a rejection.
    pub fn update<A: ConvoyAgent>(&mut self, grid: &mut impl ConvoyGrid, mut agents: Vec<A>, delta: f64) {
        // An agent that is too wide for the grid must not keep the others from moving.
        agents.retain_mut(|agent| match grid.check_radius(agent.radius()) {
            Ok(()) => true,
            Err(error) => {
                agent.reject(error);
                false
            }
        });
        if agents.is_empty() {
            return;
        }
        let members: Vec<_> = agents.iter().map(A::member).collect();
        A::resolve_contacts(&mut agents, &members);

        // All members share one graph, so it has to be that of the widest.
        let radius = agents.iter().map(A::radius).fold(0.0, f64::max);
        let request = match grid.plan_request(radius) {
            Ok(request) => request,
            Err(error) => {
                for agent in &mut agents {
                    agent.reject(error);
                }
                return;
            }
        };
        self.update_plan(&request, grid.version(), &members);

        let query = request.query();
        let orders = self.convoy.advance(&query, &members, delta);
        for ((agent, member), order) in agents.iter_mut().zip(&members).zip(orders) {
            let points = self.convoy.planned_points(member.id);
            agent.receive_order(
                order,
                PlanView { revision: self.convoy.revision, points, is_walking: query.is_walking() },
            );
        }
    }

    fn update_plan(&mut self, request: &TeamPlanRequest, version: GridVersion, members: &[ConvoyMember]) {
        let planned_for = Some((version, request.settings));
        if self.planned_for != planned_for {
            self.planned_for = planned_for;
            self.convoy.invalidate();
        }
        let query = request.query();
        if self.convoy.is_ready_for_plan()
            && let Some(plan) = self.job.as_ref().and_then(Job::poll)
        {
            self.job = None;
            self.convoy.accept_plan(&query, members, plan.unwrap_or_default());
        }
        if let Some(member_requests) = self.convoy.request_plan(&query, members) {
            self.start_planning(request.clone(), member_requests);
        }
    }

    fn start_planning(&mut self, request: TeamPlanRequest, member_requests: Vec<MemberRequest>) {
        // The same seed each time could lead into the same jam each time.
        let settings =
            TeamSettings { seed: mix(request.settings.seed) ^ self.convoy.revision, ..request.settings };
        self.job = Some(Job::start(move |progress| {
            assign_and_plan(&request.query(), &member_requests, settings, request.policy.as_deref(), progress)
        }));
    }
}
