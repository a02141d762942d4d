mod allocation;
mod collector;
mod saving;
mod senses;
mod stage;
mod stealth;
mod steering;
