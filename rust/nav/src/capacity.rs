//! Sets the capacity of the lists that a bake has filled.

/// Copying a list of this many bytes takes about a millisecond.
const LARGE_BYTES: usize = 2 << 20;

/// A large list gets room to double, since growing would copy it in the middle of a game. Pages that are never written
/// take no memory.
pub fn settle_capacity<T>(list: &mut Vec<T>) {
    if size_of_val(list.as_slice()) < LARGE_BYTES {
        list.shrink_to_fit();
    } else {
        list.reserve(list.len());
    }
}
