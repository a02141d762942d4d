//! Runs queries for a character: finds what they are about, keeps to its share of the budget, and reserves the answer.

use std::sync::Arc;

use glam::Vec3;
use karst_movement::AgentBody;

use super::CandidateReport;
use super::definition::{MAX_RADIUS, PointQuery, Reference};
use super::run::{Asker, QueryOutcome, QueryRun, QuerySubject};
use crate::blackboard::{BlackboardKey, BlackboardValue};
use crate::claims::HeldSpot;
use crate::environment::BrainEnvironment;
use crate::squad::Squad;
use crate::task_support::context::{TaskContext, ThinkInput};

#[derive(Default)]
pub struct QueryState {
    /// Each run has the node that it belongs to.
    runs: Vec<(usize, QueryRun)>,
    /// The candidates of the last query, and its answer. They are kept only while someone looks.
    pub report: Option<(Vec<CandidateReport>, Option<Vec3>)>,
    /// Until this time on the brain's clock, every candidate is tested and reported.
    pub watched_until: f64,
}

impl QueryState {
    pub fn take_run(&mut self, node: usize) -> Option<QueryRun> {
        let index = self.runs.iter().position(|(owner, _)| *owner == node)?;
        Some(self.runs.swap_remove(index).1)
    }

    /// Runs begin again, since all that they know has moved.
    pub fn shift_origin(&mut self) {
        self.runs.clear();
        self.report = None;
    }
}

impl<'a> Asker<'a> {
    fn new(input: ThinkInput<'a>, body: &'a AgentBody, squad: Option<&'a Squad>) -> Self {
        Self { body, crowd_index: input.crowd_index, squad_name: input.squad_name, squad }
    }
}

impl<W: BrainEnvironment> TaskContext<'_, W> {
    /// Goes on with the query of the task that is ticking. The spot stays reserved until the node `scope` ends.
    pub fn advance_query(&mut self, query: &Arc<PointQuery>, scope: Option<usize>) -> QueryOutcome {
        if self.input.crowd_index.query_budget.get() == 0 {
            return QueryOutcome::Pending;
        }
        let start = std::time::Instant::now();
        let run = self.state.borrow_mut().queries.take_run(self.node);
        let outcome = match run.or_else(|| self.start_query(query, None)) {
            Some(run) => {
                self.work_on_query(query, run, scope.map(|scope| self.node_base + scope), QueryRun::advance)
            }
            None => QueryOutcome::Nothing,
        };
        self.world.note_query_time(start.elapsed());
        outcome
    }

    /// Runs a whole query. With a `subject`, that takes the place of the key that the query is about.
    pub fn finish_query(&mut self, query: &Arc<PointQuery>, subject: Option<QuerySubject>) -> QueryOutcome {
        match self.start_query(query, subject) {
            Some(run) => self.work_on_query(query, run, None, QueryRun::finish),
            None => QueryOutcome::Nothing,
        }
    }

    pub fn subject_of(&mut self, value: &BlackboardValue) -> Option<QuerySubject> {
        let body = self.input.body?;
        let id = match *value {
            BlackboardValue::Vector(position) => return Some(QuerySubject::standing_at(position, body)),
            BlackboardValue::Object(id) => id,
            _ => return None,
        };
        let perception = self.input.perception.borrow();
        let unseen = perception.target().filter(|target| target.id == id && !target.is_visible);
        // Of its target, the character knows only what it has sensed.
        let (capsule, facing) = match unseen {
            Some(target) => (target.predicted(perception.clock), None),
            None => (self.measure(id)?.capsule, self.world.facing_of(id)),
        };
        let subject = QuerySubject::at(body.goal_at(&capsule), capsule.head(), body);
        Some(QuerySubject { id: Some(id), facing: facing.unwrap_or(subject.facing), ..subject })
    }

    fn subject_in(&mut self, key: BlackboardKey) -> Option<QuerySubject> {
        let value = self.blackboard.borrow().get(key).clone();
        self.subject_of(&value)
    }

    fn start_query(&mut self, query: &Arc<PointQuery>, subject: Option<QuerySubject>) -> Option<QueryRun> {
        let body = self.input.body?;
        let mut known = Vec::new();
        for reference in query.tests.iter().map(|test| test.reference).chain([query.center]) {
            if known.iter().all(|(other, _)| *other != reference) {
                let found = match reference {
                    Reference::Asker => QuerySubject::of_body(body),
                    Reference::Subject => subject.or_else(|| self.subject_in(query.subject_key))?,
                    Reference::Key(key) => self.subject_in(key)?,
                };
                known.push((reference, found));
            }
        }
        let locate = |reference| known.iter().find(|(other, _)| *other == reference).map(|(_, found)| *found);
        let radius = query.radius.unwrap_or(self.input.settings.search_radius.clamp(0.1, MAX_RADIUS));
        let squad = self.blackboard.borrow().squad().cloned();
        let asker = Asker::new(self.input, body, squad.as_ref());
        QueryRun::start(query, radius, asker, self.world, locate)
    }

    /// The run is outside the brain's cells meanwhile, since a test may run a script.
    fn work_on_query(
        &mut self,
        query: &PointQuery,
        mut run: QueryRun,
        scope: Option<usize>,
        work: fn(&mut QueryRun, Asker, &mut W) -> QueryOutcome,
    ) -> QueryOutcome {
        let Some(body) = self.input.body else { return QueryOutcome::Nothing };
        let squad = self.blackboard.borrow().squad().cloned();
        let asker = Asker::new(self.input, body, squad.as_ref());
        let outcome = work(&mut run, asker, self.world);
        let answer = match outcome {
            QueryOutcome::Pending => {
                self.state.borrow_mut().queries.runs.push((self.node, run));
                return outcome;
            }
            QueryOutcome::Found(found) => Some(found.position),
            QueryOutcome::Nothing => None,
        };
        let known_way = answer.map(|answer| run.way_to(self.world, answer));
        let is_watched = self.now < self.state.borrow().queries.watched_until;
        let report = is_watched.then(|| (run.report(asker, self.world), answer));
        let mut state = self.state.borrow_mut();
        state.queries.report = report;
        state.locomotion.known_way = known_way.unwrap_or_default();
        if query.reserves {
            let reserve = |position| HeldSpot {
                spot: asker.crowd_index.spots.reserve(body, asker.squad_name, position),
                scope,
            };
            state.claims.spot = answer.map(reserve);
        }
        outcome
    }
}
