mod allocation;
mod collector;
mod saving;
mod senses;
mod simulation;
mod stealth;
mod steering;
