//! Loot tables, inventories, and the unlocks that last from run to run.

mod inventory;
mod tables;
mod unlocks;

pub use self::inventory::{Inventory, Item, ItemKind, Stack};
pub use self::tables::{RollContext, Tables};
pub use self::unlocks::Unlocks;
