//! Properties that a character reads again only after one of those that it read has been set.

use std::cell::RefCell;
use std::ops::{Deref, RangeInclusive};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use godot::builtin::{AnyArray, AnyDictionary};
use godot::meta::Element;
use godot::meta::shape::GodotShape;
use godot::prelude::*;
use karst_base::{SettingError, check_range, lock};

use crate::convert::choose;

thread_local! {
    /// The flag of the [`Subscription`] that is being recorded.
    static RECORDING: RefCell<Option<Weak<AtomicBool>>> = const { RefCell::new(None) };
}

/// Tells whether any watched value that one reading used has changed since.
pub struct Subscription(Arc<AtomicBool>);

impl Subscription {
    /// Subscribes to each watched value that `read` uses.
    pub fn record(read: impl FnOnce()) -> Self {
        let is_stale = Arc::new(AtomicBool::new(false));
        let outer = RECORDING.replace(Some(Arc::downgrade(&is_stale)));
        read();
        RECORDING.set(outer);
        Self(is_stale)
    }

    pub fn is_stale(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// The subscriptions to one value.
#[derive(Default)]
pub struct Subscribers(Mutex<Vec<Weak<AtomicBool>>>);

impl Subscribers {
    pub fn note_use(&self) {
        let Some(flag) = RECORDING.with_borrow(Clone::clone) else { return };
        let mut flags = lock(&self.0);
        if flags.len() == flags.capacity() {
            flags.retain(|flag| flag.strong_count() > 0);
        }
        flags.push(flag);
    }

    pub fn note_change(&self) {
        lock(&self.0).drain(..).filter_map(|flag| flag.upgrade()).for_each(|flag| flag.store(true, Relaxed));
    }
}

#[derive(Default)]
pub struct Watched<T>(T, Subscribers);

impl<T> Watched<T> {
    pub fn new(value: T) -> Self {
        Self(value, Subscribers::default())
    }

    pub fn replace(&mut self, value: T) -> T {
        self.1.note_change();
        std::mem::replace(&mut self.0, value)
    }
}

impl<T> Deref for Watched<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.1.note_use();
        &self.0
    }
}

impl<T: GodotConvert> GodotConvert for Watched<T> {
    type Via = T::Via;

    fn godot_shape() -> GodotShape {
        T::godot_shape()
    }
}

impl<T: Var> Var for Watched<T> {
    type PubType = T::PubType;

    fn var_get(field: &Self) -> Self::Via {
        T::var_get(field)
    }

    fn var_set(field: &mut Self, value: Self::Via) {
        field.1.note_change();
        T::var_set(&mut field.0, value);
    }

    fn var_pub_get(field: &Self) -> Self::PubType {
        T::var_pub_get(&field.0)
    }

    fn var_pub_set(field: &mut Self, value: Self::PubType) {
        field.1.note_change();
        T::var_pub_set(&mut field.0, value);
    }
}

impl<T: Export> Export for Watched<T> {}

/// A typed array that a script can also set from a plain one, as it can those of the engine's classes.
pub struct WatchedArray<T: Element>(pub Array<T>, Subscribers);

impl<T: Element> Default for WatchedArray<T> {
    fn default() -> Self {
        Self(Array::new(), Subscribers::default())
    }
}

impl<T: Element> Deref for WatchedArray<T> {
    type Target = Array<T>;

    fn deref(&self) -> &Array<T> {
        self.1.note_use();
        &self.0
    }
}

impl<T: Element> GodotConvert for WatchedArray<T> {
    type Via = AnyArray;

    fn godot_shape() -> GodotShape {
        Array::<T>::godot_shape()
    }
}

impl<T: Element> Var for WatchedArray<T> {
    type PubType = AnyArray;

    /// Reading counts as a change, since whoever reads the array may go on to change it. A subscription that is being
    /// recorded only reads.
    fn var_get(field: &Self) -> AnyArray {
        if RECORDING.with_borrow(Option::is_some) {
            field.1.note_use();
        } else {
            field.1.note_change();
        }
        field.0.clone().upcast_any_array()
    }

    fn var_set(field: &mut Self, value: AnyArray) {
        field.1.note_change();
        let convert = |item: Variant| item.try_to_relaxed::<T>().map_err(|_| item);
        match value.iter_shared().map(convert).collect() {
            Ok(items) => field.0 = items,
            Err(item) => godot::global::push_warning(vslice![format!(
                "Karst: this array cannot hold {item:?}, so it stays as it was"
            )]),
        }
    }

    fn var_pub_get(field: &Self) -> AnyArray {
        Self::var_get(field)
    }

    fn var_pub_set(field: &mut Self, value: AnyArray) {
        Self::var_set(field, value);
    }
}

impl<T: Element> Export for WatchedArray<T> {}

/// A dictionary that a script can set from one of any type, as long as its entries fit.
pub struct LooseDictionary<K: Element, V: Element>(pub Dictionary<K, V>);

impl<K: Element, V: Element> Default for LooseDictionary<K, V> {
    fn default() -> Self {
        Self(Dictionary::new())
    }
}

impl<K: Element, V: Element> GodotConvert for LooseDictionary<K, V> {
    type Via = AnyDictionary;

    fn godot_shape() -> GodotShape {
        Dictionary::<K, V>::godot_shape()
    }
}

impl<K: Element, V: Element> Var for LooseDictionary<K, V> {
    type PubType = AnyDictionary;

    fn var_get(field: &Self) -> AnyDictionary {
        field.0.clone().upcast_any_dictionary()
    }

    fn var_set(field: &mut Self, value: AnyDictionary) {
        let mut entries = Dictionary::<K, V>::new();
        for (key, item) in value.iter_shared() {
            let (Ok(own_key), Ok(own_item)) = (key.try_to_relaxed::<K>(), item.try_to_relaxed::<V>()) else {
                let message =
                    format!("Karst: this dictionary cannot hold {key}: {item}, so it stays as it was");
                return godot::global::push_warning(vslice![message]);
            };
            entries.set(godot::meta::owned_into_arg(own_key), godot::meta::owned_into_arg(own_item));
        }
        field.0 = entries;
    }

    fn var_pub_get(field: &Self) -> AnyDictionary {
        Self::var_get(field)
    }

    fn var_pub_set(field: &mut Self, value: AnyDictionary) {
        Self::var_set(field, value);
    }
}

impl<K: Element, V: Element> Export for LooseDictionary<K, V> {}

pub const SPEEDS: RangeInclusive<f32> = 0.0..=karst_movement::MAX_SPEED;
pub const DISTANCES: RangeInclusive<f32> = 0.0..=karst_movement::MAX_DISTANCE;
pub const TIMES: RangeInclusive<f32> = 0.0..=f32::INFINITY;
pub const SHARES: RangeInclusive<f32> = 0.0..=1.0;

/// Takes properties into settings. A bad value leaves the last good one, and the first is remembered.
#[derive(Default)]
pub struct SettingChecks {
    pub mistake: Option<SettingError>,
}

impl SettingChecks {
    pub fn keep<T>(&mut self, setting: &mut T, checked: Result<T, SettingError>) {
        match checked {
            Ok(value) => *setting = value,
            Err(cause) => drop(self.mistake.get_or_insert(cause)),
        }
    }

    pub fn number(&mut self, setting: &mut f32, name: &str, value: f64, range: RangeInclusive<f32>) {
        self.keep(setting, check_range(name, value as f32, range));
    }

    pub fn choice<T: Copy>(&mut self, setting: &mut T, name: &str, value: i64, options: &[T]) {
        self.keep(setting, choose(name, value, options));
    }

    pub fn warnings(self) -> PackedStringArray {
        self.mistake.map(|cause| GString::from(&format!("{cause}."))).into_iter().collect()
    }
}
