//! Numbers that stand for names.

/// The name of a group, team, flock or disguise. The engine gives each name its number.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq, Eq)]
pub struct NameTag(pub u32);

impl NameTag {
    pub const NONE: Self = Self(0);
}
