//! The rules that make a brain a debt collector: catching, debt, grudges and annoyance.

pub mod annoyance;
pub mod catcher;
pub mod debt;
pub mod rules;
