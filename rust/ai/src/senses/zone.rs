//! Places with rules of their own.

use glam::{Affine3A, Vec3};
use karst_movement::{ObjectId, WorldId};

use crate::senses::perceivable::Perceivable;
use crate::tag::NameTag;

/// What a witness who stands in a zone does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AlarmMode {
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
    /// This maps the zone's box onto the cube from −1 to 1.
    pub to_unit: Affine3A,
    pub is_trespass: bool,
    /// With none listed, every disguise works outside a trespass zone, and none inside one.
    pub allowed_disguises: Vec<NameTag>,
    pub alarm: AlarmMode,
}

impl Zone {
    pub fn contains(&self, world_id: WorldId, point: Vec3) -> bool {
        self.world_id == world_id && self.to_unit.transform_point3(point).abs().max_element() <= 1.0
    }
}

/// Where zones overlap, the smallest counts.
pub fn smallest_zone_at(zones: &[Zone], world_id: WorldId, point: Vec3) -> Option<&Zone> {
    let inverse_volume = |zone: &Zone| zone.to_unit.matrix3.determinant().abs();
    let containing = zones.iter().filter(|zone| zone.contains(world_id, point));
    containing.max_by(|a, b| inverse_volume(a).total_cmp(&inverse_volume(b)))
}

/// What the zone in which someone stands means for them.
#[derive(Clone, Copy)]
pub struct ZoneStatus {
    pub disguise_holds: bool,
    pub trespasses: bool,
}

impl ZoneStatus {
    pub fn of(perceivable: &Perceivable, zones: &[Zone]) -> Self {
        let disguise = perceivable.traits.disguise;
        let find_zone = || smallest_zone_at(zones, perceivable.world_id, perceivable.capsule.middle());
        let Some(zone) = perceivable.is_subject_to_zones.then(find_zone).flatten() else {
            return Self { disguise_holds: disguise != NameTag::NONE, trespasses: false };
        };
        let is_open_to_all = zone.allowed_disguises.is_empty() && !zone.is_trespass;
        let disguise_holds =
            disguise != NameTag::NONE && (is_open_to_all || zone.allowed_disguises.contains(&disguise));
        Self { disguise_holds, trespasses: zone.is_trespass && !disguise_holds }
    }
}
