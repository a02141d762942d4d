//! What scripts and the engine ask of a brain outside its tree: queries, and giving up what it has claimed.

use std::sync::Arc;

use glam::Vec3;
use karst_movement::ObjectId;

use crate::blackboard::BlackboardValue;
use crate::brain::Brain;
use crate::environment::BrainEnvironment;
use crate::query::CandidateReport;
use crate::query::definition::PointQuery;
use crate::query::run::{QueryOutcome, QuerySubject};
use crate::squad::Squad;
use crate::task_support::context::ThinkInput;

/// Queries are reported for this many seconds after someone has last looked.
const WATCH_TIME: f64 = 1.0;

/// What a script's query is about.
pub enum QueryAbout {
    /// An unset value leaves it to the query.
    Place(BlackboardValue),
    Eye(Vec3),
}

impl Brain {
    /// Runs a whole query at once. Its spot stays reserved until the next query.
    pub fn find_spot(
        &self,
        query: &Arc<PointQuery>,
        about: &QueryAbout,
        input: ThinkInput,
        world: &mut impl BrainEnvironment,
    ) -> Option<Vec3> {
        let context = &mut self.host(input, world).0;
        let subject = match *about {
            QueryAbout::Place(BlackboardValue::Unset) => None,
            QueryAbout::Place(ref value) => Some(context.subject_of(value)?),
            QueryAbout::Eye(eye) => Some(QuerySubject::at(eye, eye, input.body?)),
        };
        match context.finish_query(query, subject) {
            QueryOutcome::Found(found) => Some(found.position),
            QueryOutcome::Pending | QueryOutcome::Nothing => None,
        }
    }

    /// Shows the candidates of the last query and its answer. Queries are reported only from the first call on.
    pub fn with_query_report<T>(
        &self,
        read: impl FnOnce(&[CandidateReport], Option<Vec3>) -> T,
    ) -> Option<T> {
        let mut state = self.state.borrow_mut();
        state.queries.watched_until = state.clock + WATCH_TIME;
        state.queries.report.as_ref().map(|(candidates, answer)| read(candidates, *answer))
    }

    pub fn reserved_spot(&self) -> Option<Vec3> {
        self.state.borrow().claims.spot.as_ref().map(|held| held.spot.position.get())
    }

    pub fn release_spot(&self) {
        self.state.borrow_mut().claims.spot = None;
    }

    pub fn token_names(&self) -> Vec<Arc<str>> {
        self.state.borrow().claims.tokens.iter().map(|(_, token)| Arc::clone(&token.pool.name)).collect()
    }

    /// Lets others have its spot and its tokens while it is off. Returns its slot, which the caller must release.
    /// The tree takes tokens and the slot again if it goes on.
    pub fn suspend_claims(&self) -> Option<ObjectId> {
        let mut state = self.state.borrow_mut();
        state.locomotion.steerer.forget_cover();
        state.claims.spot = None;
        state.claims.tokens.clear();
        state.claims.slot.as_ref().map(|held| held.id)
    }

    pub fn join(&self, squad: Squad) {
        self.state.borrow_mut().claims.tokens.clear();
        self.blackboard().borrow_mut().join(squad);
    }
}
