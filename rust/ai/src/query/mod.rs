//! Point queries: candidates are generated, filtered and scored, and the best one is the answer.

pub mod asking;
mod candidate;
pub mod definition;
mod generator;
pub mod hiding;
pub mod run;
mod scoring;
pub mod syntax;
pub mod world;

pub use candidate::CandidateReport;
