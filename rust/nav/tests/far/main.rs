#[path = "../common/mod.rs"]
mod common;
mod gliding;
mod trips;
mod world;
