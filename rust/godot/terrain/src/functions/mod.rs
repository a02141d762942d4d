//! Scripts and the engine's noises as functions that any thread may call.
//!
//! A function runs on the thread that needs its tile and hands nothing to the main thread, so waiting for a tile cannot
//! deadlock. It works on a private copy of its object, which an edit of the original therefore never reaches.

mod copies;
mod fingerprint;
mod noise;
mod script;
mod script_values;

pub use self::copies::release_all;
pub use self::noise::read_noise;
pub use self::script::{check_script, read_script};
pub use self::script_values::{attach_script, set_values, value_of};
