//! Ways between cells that are not moves: links that a designer places, and the drops and jumps that a walking
//! grid finds.

mod finder;
mod footing;
mod found;
mod placed;
mod probe;
mod settings;
mod table;
mod takeoff;

pub(crate) use finder::LinkFinder;
pub(crate) use found::FoundLinks;
pub(crate) use placed::{EndSnapper, SnappedEnds};
pub use placed::{LinkEndError, PlacedLink};
pub use probe::curve_of;
pub use settings::JumpSettings;
pub(crate) use table::{CellLink, LinkTable};
