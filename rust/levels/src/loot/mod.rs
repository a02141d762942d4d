//! What is found, what is carried, and what has been unlocked for good.

mod inventory;
mod tables;
mod unlocks;

pub use self::inventory::{Inventory, Item, ItemKind, Stack};
pub use self::tables::{Context, Tables};
pub use self::unlocks::Unlocks;
