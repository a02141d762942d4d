//! Places with rules of their own.

use glam::{Affine3A, Vec3};

use super::{Presence, Roster, Tag};
use crate::{ObjectId, WorldId};

/// What a witness who stands in a zone does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Alarm {
    /// It tells its allies, as anywhere else.
    #[default]
    Allies,
    /// It also alerts everyone in the zone.
    Raise,
    Silent,
}

#[derive(Clone, Debug, Default)]
pub struct Zone {
    pub id: ObjectId,
    pub world_id: WorldId,
    /// Takes the zone's box to the one from -1 to 1.
    pub to_unit: Affine3A,
    pub is_trespass: bool,
    /// With none listed, every disguise works outside a trespass zone, and none inside one.
    pub allowed_disguises: Vec<Tag>,
    pub alarm: Alarm,
}

impl Zone {
    pub fn contains(&self, world_id: WorldId, point: Vec3) -> bool {
        self.world_id == world_id && self.to_unit.transform_point3(point).abs().max_element() <= 1.0
    }
}

/// How someone fits into the place where they are.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    pub disguise_holds: bool,
    pub trespasses: bool,
}

impl Roster {
    /// Of zones that overlap, the smallest counts.
    pub fn zone_at(&self, world_id: WorldId, point: Vec3) -> Option<&Zone> {
        let smallness = |zone: &Zone| zone.to_unit.matrix3.determinant().abs();
        let around = self.zones.iter().filter(|zone| zone.contains(world_id, point));
        around.max_by(|a, b| smallness(a).total_cmp(&smallness(b)))
    }

    pub(super) fn standing(&self, presence: &Presence) -> Standing {
        let disguise = presence.traits.disguise;
        let zone = presence.heeds_zones.then(|| self.zone_at(presence.world_id, presence.capsule.middle()));
        let Some(zone) = zone.flatten() else {
            return Standing { disguise_holds: disguise != Tag::NONE, trespasses: false };
        };
        let is_open_to_all = zone.allowed_disguises.is_empty() && !zone.is_trespass;
        let disguise_holds =
            disguise != Tag::NONE && (is_open_to_all || zone.allowed_disguises.contains(&disguise));
        Standing { disguise_holds, trespasses: zone.is_trespass && !disguise_holds }
    }
}
