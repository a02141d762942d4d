//! What the members of a squad share: values, tokens, and the progress of a search.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use glam::Vec3;
use karst_base::lock;
use karst_movement::ObjectId;

use crate::blackboard::{BlackboardValue, KeyDeclaration, ValueType};

/// A search remembers this many places from which it has looked. Each costs a query up to one ray for each candidate.
pub const MAX_LOOKOUTS: usize = 24;
/// Two lookouts within this many metres see the same.
const SAME_LOOKOUT_DISTANCE: f32 = 0.75;

/// Tokens of one name are counted apart for each object that they are about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenPool {
    pub name: Arc<str>,
    pub about: Option<ObjectId>,
}

/// The squad has it back when it is dropped.
pub struct Token {
    pub pool: TokenPool,
    holder: ObjectId,
}

#[derive(Default)]
struct SquadState {
    /// Trees that give one name two types do not share that key.
    values: Vec<(String, ValueType, BlackboardValue)>,
    tokens: Vec<Weak<Token>>,
    search_center: Vec3,
    /// Members have looked from these points since the search began, or are on their way to.
    lookouts: Vec<Vec3>,
    shift_count: u64,
}

/// Scripts in thread groups use blackboards too, so this takes a lock.
#[derive(Default)]
struct SharedState {
    /// This rises with each change of a value.
    revision: AtomicU64,
    state: Mutex<SquadState>,
}

/// A clone is the same squad.
#[derive(Clone, Default)]
pub struct Squad(Arc<SharedState>);

impl Squad {
    /// Whether any other handle to it is left.
    pub fn has_members(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(crate) fn set_value(&self, key: &KeyDeclaration, value: &BlackboardValue) {
        let values = &mut lock(&self.0.state).values;
        match values.iter_mut().find(|(name, kind, _)| *name == key.name && *kind == key.kind) {
            Some((.., known)) if known == value => return,
            Some((.., known)) => known.clone_from(value),
            None => values.push((key.name.clone(), key.kind, value.clone())),
        }
        self.0.revision.fetch_add(1, Relaxed);
    }

    /// If no member has given the key a value yet, it gets `own`.
    pub(crate) fn value_or(&self, key: &KeyDeclaration, own: &BlackboardValue) -> BlackboardValue {
        let state = lock(&self.0.state);
        if let Some((.., value)) =
            state.values.iter().find(|(name, kind, _)| *name == key.name && *kind == key.kind)
        {
            return value.clone();
        }
        drop(state);
        if *own != key.starting_value {
            self.set_value(key, own);
        }
        own.clone()
    }

    /// A holder counts once, however many of its nodes ask.
    pub(crate) fn has_token_for(&self, pool: &TokenPool, count: u32, holder: ObjectId) -> bool {
        let tokens = &lock(&self.0.state).tokens;
        let of_pool = tokens.iter().filter_map(Weak::upgrade).filter(|token| token.pool == *pool);
        let mut holders: Vec<i64> = of_pool.map(|token| token.holder.0).collect();
        holders.sort_unstable();
        holders.dedup();
        holders.len() < count as usize || holders.contains(&holder.0)
    }

    pub(crate) fn take_token(&self, pool: TokenPool, count: u32, holder: ObjectId) -> Option<Arc<Token>> {
        let token = self.has_token_for(&pool, count, holder).then(|| Arc::new(Token { pool, holder }))?;
        let tokens = &mut lock(&self.0.state).tokens;
        tokens.retain(|token| token.strong_count() > 0);
        tokens.push(Arc::downgrade(&token));
        Some(token)
    }

    /// Goes on with the search that is under way, unless that is about another place.
    pub(crate) fn search_around(&self, center: Vec3, radius: f32) {
        let mut state = lock(&self.0.state);
        if state.lookouts.is_empty() || state.search_center.distance(center) > radius {
            state.search_center = center;
            state.lookouts.clear();
        }
    }

    pub(crate) fn add_lookout(&self, eye: Vec3) {
        let lookouts = &mut lock(&self.0.state).lookouts;
        lookouts.retain(|known| known.distance(eye) > SAME_LOOKOUT_DISTANCE);
        lookouts.insert(0, eye);
        lookouts.truncate(MAX_LOOKOUTS);
    }

    /// Returns the centre of the search, and its lookouts.
    pub(crate) fn search(&self) -> (Vec3, Vec<Vec3>) {
        let state = lock(&self.0.state);
        (state.search_center, state.lookouts.clone())
    }

    pub(crate) fn lookouts(&self) -> Vec<Vec3> {
        lock(&self.0.state).lookouts.clone()
    }

    pub(crate) fn end_search(&self) {
        lock(&self.0.state).lookouts.clear();
    }
}

/// One character's tie to its squad.
pub struct Membership {
    squad: Squad,
    seen_revision: Option<u64>,
    seen_shift_count: u64,
}

impl Membership {
    pub fn new(squad: Squad) -> Self {
        let seen_shift_count = lock(&squad.0.state).shift_count;
        Self { squad, seen_revision: None, seen_shift_count }
    }

    pub fn squad(&self) -> &Squad {
        &self.squad
    }

    /// Returns whether any value has changed since the last call.
    #[inline]
    pub fn take_changed(&mut self) -> bool {
        let revision = Some(self.squad.0.revision.load(Relaxed));
        std::mem::replace(&mut self.seen_revision, revision) != revision
    }

    pub fn forget_revision(&mut self) {
        self.seen_revision = None;
    }

    /// Every member hears of a shift, and the first to do so moves what they share.
    pub fn shift_origin(&mut self, by: Vec3) {
        let mut state = lock(&self.squad.0.state);
        if state.shift_count == self.seen_shift_count {
            state.shift_count += 1;
            state.search_center += by;
            state.lookouts.iter_mut().for_each(|lookout| *lookout += by);
            state.values.iter_mut().for_each(|(.., value)| value.shift_origin(by));
        }
        self.seen_shift_count = state.shift_count;
    }
}
