//! Owns the copies that functions work on, so that no worker frees one and none is used while the engine shuts down.

use std::sync::{Arc, Mutex, PoisonError, RwLock};

use godot::prelude::*;
use karst_base::{SettingError, lock};
use karst_terrain::layers::{FunctionTile, HeightFunction};

use super::fingerprint::Fingerprint;

struct PrivateObject(Gd<Object>);

// SAFETY: the object is reference counted, which the engine does atomically, and nothing outside this module holds it.
unsafe impl Send for PrivateObject {}
// SAFETY: only `SharedCopy::read` gives it to several threads at once, for methods that change nothing.
unsafe impl Sync for PrivateObject {}

/// This is empty once the engine has begun to shut down.
pub struct SharedCopy(RwLock<Option<PrivateObject>>);

const RELEASED: &str = "was called after the engine had begun to shut down";

impl SharedCopy {
    /// `work` must not change the object, since other threads run at the same time.
    pub fn read<T>(&self, work: impl FnOnce(Gd<Object>) -> T) -> Result<T, String> {
        let object = self.0.read().unwrap_or_else(PoisonError::into_inner);
        Ok(work(object.as_ref().ok_or(RELEASED)?.0.clone()))
    }

    pub fn use_alone<T>(&self, work: impl FnOnce(Gd<Object>) -> T) -> Result<T, String> {
        let object = self.0.write().unwrap_or_else(PoisonError::into_inner);
        Ok(work(object.as_ref().ok_or(RELEASED)?.0.clone()))
    }

    /// Waits for the calls that are running.
    fn release(&self) {
        let object = self.0.write().unwrap_or_else(PoisonError::into_inner).take();
        drop(object);
    }
}

struct Entry {
    original: InstanceId,
    fingerprint: Fingerprint,
    function: Arc<HeightFunction>,
    copy: Arc<SharedCopy>,
}

static ENTRIES: Mutex<Vec<Entry>> = Mutex::new(Vec::new());

/// An unchanged object gives the same function again, so that its layer is not computed again. One that has failed
/// gets a new try.
pub fn function_of(
    original: InstanceId,
    fingerprint: Fingerprint,
    name: String,
    make_copy: impl FnOnce() -> Result<Gd<Object>, SettingError>,
    compute: fn(&SharedCopy, FunctionTile) -> Result<Vec<f32>, String>,
) -> Result<Arc<HeightFunction>, SettingError> {
    HeightFunction::refuse_reentry()
        .map_err(|_| SettingError("a layer's script cannot generate a terrain while it makes land".into()))?;
    // Making or freeing a copy runs its script, so neither happens under the lock.
    let unused: Vec<_> =
        lock(&ENTRIES).extract_if(.., |entry| Arc::strong_count(&entry.function) == 1).collect();
    unused.iter().for_each(|entry| entry.copy.release());
    let is_same = |entry: &&Entry| {
        entry.original == original && entry.fingerprint == fingerprint && entry.function.failure().is_none()
    };
    if let Some(entry) = lock(&ENTRIES).iter().find(is_same) {
        return Ok(Arc::clone(&entry.function));
    }
    let copy = Arc::new(SharedCopy(RwLock::new(Some(PrivateObject(make_copy()?)))));
    let shared = Arc::clone(&copy);
    let function = Arc::new(HeightFunction::new(name, move |tile| compute(&shared, tile)));
    lock(&ENTRIES).push(Entry { original, fingerprint, function: Arc::clone(&function), copy });
    Ok(function)
}

/// Frees all copies. The engine stops its script languages before the library joins its workers, so this comes first.
pub fn release_all() {
    let entries = std::mem::take(&mut *lock(&ENTRIES));
    entries.iter().for_each(|entry| entry.copy.release());
}
