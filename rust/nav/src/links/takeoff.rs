//! Measures the links out from one ledge against the colliders.

use glam::{DVec3, IVec2, IVec3, Vec3Swizzles};
use karst_movement::LinkKind;

use super::CellLink;
use super::finder::{Columns, Edge, FoundLink, LinkFinder, MAX_BANK_WIDTH};
use super::footing::{MAX_SHIFT, safe_anchor};
use super::probe::{Body, GroundProbe, curve_of};
use crate::geometry::{Bounds, ColliderPart};
use crate::octree::Band;

/// What a drop and a jump cost beyond their length, in metres, so that nobody hops to save a pace.
const DROP_COST: f64 = 1.0;
const JUMP_COST: f64 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LinkDirection {
    /// The link leads from the ledge, down or across.
    Out,
    /// The link leads up to the ledge.
    Back,
}

impl LinkDirection {
    pub const BOTH: [Self; 2] = [Self::Out, Self::Back];

    /// Takes the ledge and the landing, and returns the link's start and end.
    pub fn ordered<T>(self, [ledge, landing]: [T; 2]) -> [T; 2] {
        if self == Self::Out { [ledge, landing] } else { [landing, ledge] }
    }

    pub fn max_fall(self, finder: &LinkFinder) -> f64 {
        match self {
            Self::Out => finder.jumps.max_drop.max(finder.floors.walking.step_height.into()),
            Self::Back => finder.jumps.max_jump_height,
        }
    }

    /// Whether the landing may be this far below the ledge, give or take `doubt`. A level jump is only found
    /// outward, since its other side is a ledge too.
    pub fn may_fall(self, fall: f64, doubt: f64, finder: &LinkFinder) -> bool {
        let step = f64::from(finder.floors.walking.step_height);
        let least = if self == Self::Out { -step } else { step };
        least <= self.max_fall(finder) && (least - doubt..=self.max_fall(finder) + doubt).contains(&fall)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ProbeOutcome {
    /// There is a link to the floor now.
    Served,
    /// There can be none on this line.
    Refused,
    /// There is no room here, but there may be further on.
    TryFurther,
}

/// A place where the body stands.
#[derive(Clone, Copy)]
struct Stance {
    /// This is measured in cells, and lies in the lowest cell over the floor.
    anchor: DVec3,
    feet: DVec3,
    floor_normal: DVec3,
}

/// What lies between the two floors of a link.
#[derive(Clone, Copy)]
enum GapKind {
    /// There is only a wall or a bank.
    Ledge,
    Gap,
}

pub(super) struct Takeoff<'a> {
    finder: LinkFinder<'a>,
    probe: GroundProbe<'a>,
    /// This is in the middle of the last column. Distances are measured from it.
    stance: Stance,
    direction: DVec3,
    /// The finder's margin, along that direction.
    margin: f64,
    edge_distance: f64,
}

impl LinkFinder<'_> {
    pub fn body(&self) -> Body {
        Body { radius: self.radius, height: self.floors.walking.height.into() }
    }

    /// Returns the box that a body can touch on a link from these layers, while its feet are over these columns.
    pub(super) fn room(&self, [first, last]: Columns, [low, high]: [i32; 2]) -> Bounds {
        let corner =
            |column: IVec2, y: i32| IVec3::new(column.x, y, column.y).as_dvec3() * self.floors.frame.cell;
        let feet = Bounds { low: corner(first.min(last), low), high: corner(first.max(last) + 1, high + 1) };
        // A jump peaks above its ends by less than a metre and a fifth of its length.
        let above = self.body().height + 1.0 + 0.2 * (feet.high - feet.low).xz().length();
        let body = feet.grown(self.radius + MAX_SHIFT);
        Bounds {
            low: body.low - DVec3::Y * (self.depth() + self.margin()),
            high: body.high + DVec3::Y * above,
        }
    }

    /// Returns `None` for a cell that a script has made free, which has no floor.
    fn stance(&self, anchor: DVec3, probe: &GroundProbe) -> Option<Stance> {
        let center = anchor * self.floors.frame.cell;
        let layer_height = self.floors.frame.cell.y;
        let floor = probe.ground_below(center + DVec3::Y * layer_height, center.y - 1.5 * layer_height)?;
        Some(Stance { anchor, feet: center.with_y(floor.height), floor_normal: floor.normal })
    }
}

impl<'a> Takeoff<'a> {
    /// Returns `None` if the band ends because of a wall, and not because its floor does.
    pub fn new(
        finder: LinkFinder<'a>,
        Edge { band, step }: Edge,
        collider_parts: &[ColliderPart<'a>],
    ) -> Option<Self> {
        let cell = finder.floors.frame.cell;
        let room =
            finder.room([band.column, band.column + step * finder.line_length()], [band.low, band.high]);
        let near = collider_parts.iter().copied().filter(|collider_part| collider_part.may_overlap(room));
        let probe = GroundProbe::new(near.collect(), finder.floors.walking, cell.xz().min_element());
        let direction = (DVec3::new(step.x.into(), 0.0, step.y.into()) * cell).normalize();
        let margin = finder.margin() * step.as_dvec2().length();
        let anchor = band.lowest_cell().as_dvec3() + 0.5;
        let head = anchor * cell + DVec3::Y * (0.9 * finder.body().height - 0.5 * cell.y);
        if !probe.is_line_clear([head, head + direction * (finder.radius + 0.5 * cell.x)]) {
            return None;
        }
        let stance = finder.stance(anchor, &probe)?;
        let edge_distance = probe.distance_to_edge(stance.feet, stance.floor_normal, direction, margin)?;
        Some(Self { finder, probe, stance, direction, margin, edge_distance })
    }

    /// Adds a link between the ledge and a band, if the settings allow it and the body has room.
    pub fn try_link(&self, band: Band, way: LinkDirection, links: &mut Vec<FoundLink>) -> ProbeOutcome {
        let Self { finder, probe, .. } = self;
        let Some(landing) = finder.stance(band.lowest_cell().as_dvec3() + 0.5, probe) else {
            return ProbeOutcome::Refused;
        };
        let is_allowed =
            |ledge: Stance, landing: Stance| way.may_fall(ledge.feet.y - landing.feet.y, 1e-3, finder);
        let kind = match is_allowed(self.stance, landing).then(|| self.between(landing)).flatten() {
            Some(GapKind::Ledge) if way == LinkDirection::Out => LinkKind::Drop,
            Some(_) => LinkKind::Jump,
            None => return ProbeOutcome::Refused,
        };
        // No arc gets past what blocks the line between the chests.
        let chest = self.stance.feet.y.max(landing.feet.y) + 0.6 * finder.body().height;
        if !probe.is_line_clear([self.stance.feet.with_y(chest), landing.feet.with_y(chest)]) {
            return ProbeOutcome::Refused;
        }
        let Some(ledge) = self.safe_stance(self.stance) else { return ProbeOutcome::Refused };
        let Some(landing) = self.safe_stance(landing).filter(|&landing| is_allowed(ledge, landing)) else {
            return ProbeOutcome::TryFurther;
        };
        let ends = way.ordered([ledge, landing]);
        let floor_cosine = ledge.floor_normal.y.min(landing.floor_normal.y).max(0.1);
        if !finder.body().fits_along(
            &curve_of(kind, ends[0].feet, ends[1].feet),
            floor_cosine,
            &probe.collider_parts,
        ) {
            return ProbeOutcome::TryFurther;
        }
        let extra_cost = if kind == LinkKind::Drop { DROP_COST } else { JUMP_COST };
        let link = CellLink {
            from: ends[0].anchor.as_ivec3(),
            to: ends[1].anchor.as_ivec3(),
            anchors: ends.map(|end| end.anchor),
            kind,
            enter_cost: extra_cost / finder.floors.frame.cell.min_element(),
            travel_cost: 1.0,
        };
        links.push(FoundLink { link, feet: ends.map(|end| end.feet) });
        ProbeOutcome::Served
    }

    fn safe_stance(&self, stance: Stance) -> Option<Stance> {
        let anchor = safe_anchor(&self.finder.floors, stance.anchor)?;
        if anchor == stance.anchor { Some(stance) } else { self.finder.stance(anchor, &self.probe) }
    }

    /// Returns `None` if the settings allow no link across what lies between the ledge and a floor.
    fn between(&self, landing: Stance) -> Option<GapKind> {
        let Self { stance: ledge, probe, direction, edge_distance, .. } = self;
        let fall = ledge.feet.y - landing.feet.y;
        let beyond_edge = ledge.feet.xz().distance(landing.feet.xz()) - edge_distance;
        let limit = beyond_edge.min(2.0 * self.margin);
        let width = match probe.distance_to_edge(landing.feet, landing.floor_normal, -*direction, limit) {
            Some(distance) => beyond_edge - distance,
            None if limit == beyond_edge => 0.0,
            // The floor begins much nearer to the ledge than this place on it.
            None => return None,
        };
        let has_ground = |share: f64| {
            let top =
                ledge.feet + *direction * (edge_distance + width * share) + DVec3::Y * probe.step_height;
            probe.ground_below(top, landing.feet.y - probe.step_height).is_some()
        };
        // Each edge is only known to half the distance between probes.
        let least_width = width - probe.spacing * 1.001;
        let is_bank =
            || least_width <= fall.min(MAX_BANK_WIDTH) && [0.25, 0.5, 0.75].into_iter().all(has_ground);
        if fall > probe.step_height && (least_width <= 0.0 || is_bank()) {
            return Some(GapKind::Ledge);
        }
        let max_width = self.finder.jumps.max_jump_distance;
        (max_width > 0.0 && width > 0.0 && least_width <= max_width).then_some(GapKind::Gap)
    }
}
