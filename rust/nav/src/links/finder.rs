//! Finds the drops and jumps that belong to one tile of 8×8 columns.
//!
//! From each cell at a ledge it looks outward, column by column, for floors that are level with it or lower. A
//! jump up is the reverse of such a line, so it is found from the ledge too, even where that overhangs.

use glam::{DVec3, IVec2, IVec3, Vec3Swizzles};
use karst_movement::LinkKind;

use super::footing::{MAX_SHIFT, safe_anchor};
use super::probe::{Body, GroundProbe, curve_of};
use super::{CellLink, JumpSettings};
use crate::floors::Floors;
use crate::geometry::{Bounds, ColliderPart};
use crate::octree::{Band, bands_between, bands_in_tile};
use crate::sight_line::is_clear;

/// The diagonals come last, so that they only add what the others do not give.
const DIRECTIONS: [[i32; 2]; 8] = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [1, -1], [-1, 1], [-1, -1]];
/// A link is left out if a short straight walk, of up to this many metres, joins each of its ends to another's.
const LINK_SPACING: f64 = 1.5;
/// A bank that is too steep to walk counts as a ledge if it is no wider than it is high, nor than this many metres.
const MAX_BANK_WIDTH: f64 = 4.0;
/// No link spans more columns than this.
const MAX_COLUMNS: f64 = 256.0;
/// What a drop and a jump cost beyond their length, in metres, so that nobody hops to save a pace.
const DROP_COST: f64 = 1.0;
const JUMP_COST: f64 = 2.0;

/// A drop or a jump, with the feet's exact positions at its ends, in frame space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FoundLink {
    pub link: CellLink,
    pub feet: [DVec3; 2],
}

#[derive(Clone)]
pub(super) struct TileLinks {
    pub links: Vec<FoundLink>,
    /// The first and the last of the columns that were looked at. No change elsewhere can alter the links.
    pub columns: [IVec2; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct LinkFinder<'a> {
    pub floors: Floors<'a>,
    pub radius: f64,
    pub jumps: JumpSettings,
}

/// A place where the body stands.
#[derive(Clone, Copy)]
struct Stance {
    /// This is measured in cells, and lies in the lowest cell over the floor.
    anchor: DVec3,
    feet: DVec3,
    floor_cosine: f64,
}

/// A ledge, and one direction out from it.
struct Takeoff<'a> {
    /// This is the middle of the last column, from which distances are measured.
    stance: Stance,
    /// This is where a link begins or ends.
    safe_stance: Stance,
    step: IVec2,
    direction: DVec3,
    edge_distance: f64,
    probe: GroundProbe<'a>,
}

/// A floor that the line out from a ledge has met.
#[derive(Clone, Copy)]
struct Landing {
    band: Band,
    first_column: i32,
    /// Whether a link down to it, and one up from it, are still to be found.
    is_wanted: [bool; 2],
}

/// What lies between the two floors of a link.
#[derive(Clone, Copy)]
enum Between {
    /// There is only a wall or a bank.
    Ledge,
    Gap,
}

impl<'a> LinkFinder<'a> {
    pub fn body(&self) -> Body {
        Body { radius: self.radius, height: self.floors.walking.height.into() }
    }

    /// Returns how many columns beyond its own a tile can look.
    pub fn reach(&self) -> i32 {
        self.line_length() + self.side_reach()
    }

    /// Returns how many columns away from a cell the search for a safe place on it can look.
    fn side_reach(&self) -> i32 {
        (MAX_SHIFT / self.floors.frame.cell.xz().min_element()).ceil().min(16.0) as i32 + 2
    }

    /// Returns how many columns a line out from a ledge has.
    fn line_length(&self) -> i32 {
        let bank = self.depth().min(MAX_BANK_WIDTH);
        let run = 3.0 * self.margin() + self.jumps.max_jump_distance.max(bank);
        (run / self.floors.frame.cell.xz().min_element()).ceil().min(MAX_COLUMNS) as i32
    }

    pub(super) fn tile(&self, tile: IVec2) -> TileLinks {
        let mut found = TileLinks { links: Vec::new(), columns: [tile * 8 - 2, tile * 8 + 9] };
        let edges = self.edges(tile);
        if edges.is_empty() {
            return found;
        }
        let all_heights = [0, self.floors.frame.size().y];
        let near = self.margin_columns();
        found.columns = [tile * 8 - near, tile * 8 + 7 + near];
        let near_parts =
            self.floors.scene.parts_near(self.room([tile * 8 - near, tile * 8 + 7 + near], all_heights));
        let mut far_parts = None;
        for (band, step) in edges {
            let Some(mut takeoff) = self.takeoff(band, step, &near_parts) else { continue };
            let columns = [tile * 8 - self.reach(), tile * 8 + 7 + self.reach()];
            let far_parts = far_parts
                .get_or_insert_with(|| self.floors.scene.parts_near(self.room(columns, all_heights)));
            let last = band.column + step * self.line_length();
            takeoff.probe = self.probe(far_parts, band, last);
            let [low, high] = found.columns;
            found.columns = [
                low.min(last.min(band.column) - self.side_reach()),
                high.max(last.max(band.column) + self.side_reach()),
            ];
            self.look_out_from(&takeoff, &mut found.links);
        }
        found
    }

    /// The furthest that the last free cell can be from a wall or an edge.
    fn margin(&self) -> f64 {
        self.radius + 2.0 * self.floors.frame.cell.xz().max_element()
    }

    fn margin_columns(&self) -> i32 {
        (self.margin() / self.floors.frame.cell.xz().min_element()).ceil().min(MAX_COLUMNS) as i32
    }

    /// The furthest below a ledge that the other end of a link can be.
    fn depth(&self) -> f64 {
        self.jumps.max_drop.max(self.jumps.max_jump_height).max(self.floors.walking.step_height.into())
    }

    /// Lists the bands that end toward some direction. The first to find a link keeps it, so those with the most
    /// floor on either side come first.
    fn edges(&self, tile: IVec2) -> Vec<(Band, IVec2)> {
        let goes_on = |band: Band, offset: IVec2| {
            let column = band.column + offset;
            (band.low..=band.high)
                .any(|y| !self.floors.grid.cells().is_solid(IVec3::new(column.x, y, column.y)))
        };
        let mut edges = Vec::new();
        for band in bands_in_tile(self.floors.grid.cells(), tile) {
            let is_edge = [0, 1, 2, 3].map(|side| !goes_on(band, DIRECTIONS[side].into()));
            let ends_toward = |step: &IVec2| {
                (step.x == 0 || is_edge[usize::from(step.x < 0)])
                    && (step.y == 0 || is_edge[2 + usize::from(step.y < 0)])
            };
            edges
                .extend(DIRECTIONS.into_iter().map(IVec2::from).filter(ends_toward).map(|step| (band, step)));
        }
        edges.sort_by_cached_key(|&(band, step)| {
            let missing =
                [-2, -1, 1, 2].into_iter().filter(|&side| !goes_on(band, step.perp() * side)).count();
            (step.length_squared(), missing, (band.column * 2 - tile * 16 - 7).length_squared())
        });
        edges
    }

    /// Returns the box that a body can touch while its feet are over these columns and between these layers.
    fn room(&self, [first, last]: [IVec2; 2], [low, high]: [i32; 2]) -> Bounds {
        let corner =
            |column: IVec2, y: i32| IVec3::new(column.x, y, column.y).as_dvec3() * self.floors.frame.cell;
        let feet = Bounds { low: corner(first.min(last), low), high: corner(first.max(last) + 1, high + 1) };
        // A jump peaks above its ends by less than a metre and a fifth of its length.
        let above = f64::from(self.floors.walking.height) + 1.0 + 0.2 * (feet.high - feet.low).xz().length();
        let body = feet.grown(self.radius + MAX_SHIFT);
        Bounds {
            low: body.low - DVec3::Y * (self.depth() + self.margin()),
            high: body.high + DVec3::Y * above,
        }
    }

    fn probe(&self, collider_parts: &[ColliderPart<'a>], band: Band, last: IVec2) -> GroundProbe<'a> {
        let room = self.room([band.column, last], [band.low, band.high]);
        let near = collider_parts.iter().copied().filter(|collider_part| collider_part.may_overlap(room));
        GroundProbe::new(near.collect(), self.floors.walking, self.floors.frame.cell.xz().min_element())
    }

    /// Returns `None` for a band that a script has made free, which has no floor.
    fn stance(&self, band: Band, probe: &GroundProbe) -> Option<Stance> {
        let cell = IVec3::new(band.column.x, band.low, band.column.y);
        self.stance_at(cell.as_dvec3() + 0.5, probe)
    }

    fn safe_stance(&self, stance: Stance, probe: &GroundProbe) -> Option<Stance> {
        self.stance_at(safe_anchor(&self.floors, stance.anchor)?, probe)
    }

    fn stance_at(&self, anchor: DVec3, probe: &GroundProbe) -> Option<Stance> {
        let center = anchor * self.floors.frame.cell;
        let layer_height = self.floors.frame.cell.y;
        let floor = probe.ground_below(center + DVec3::Y * layer_height, center.y - 1.5 * layer_height)?;
        Some(Stance { anchor, feet: center.with_y(floor.height), floor_cosine: floor.normal.y.max(0.1) })
    }

    /// Returns `None` if the band ends because of a wall, and not because its floor does.
    fn takeoff(&self, band: Band, step: IVec2, collider_parts: &[ColliderPart<'a>]) -> Option<Takeoff<'a>> {
        let direction = (DVec3::new(step.x.into(), 0.0, step.y.into()) * self.floors.frame.cell).normalize();
        let limit = self.margin() * step.as_dvec2().length();
        let probe = self.probe(collider_parts, band, band.column + step * self.margin_columns());
        let stance = self.stance(band, &probe)?;
        let head = stance.feet + DVec3::Y * 0.9 * f64::from(self.floors.walking.height);
        if !probe.is_line_clear([head, head + direction * limit]) {
            return None;
        }
        let edge_distance = probe.distance_to_edge(stance.feet, direction, limit)?;
        let safe_stance = self.safe_stance(stance, &probe)?;
        Some(Takeoff { stance, safe_stance, step, direction, edge_distance, probe })
    }

    /// Tries each floor along the line from its nearest column on, until the body has room for the arc.
    fn look_out_from(&self, takeoff: &Takeoff, links: &mut Vec<FoundLink>) {
        let cell = self.floors.frame.cell;
        let start = takeoff.stance.anchor.as_ivec3();
        let lowest = start.y - (self.depth() / cell.y).ceil() as i32 - 2;
        let highest = start.y + (takeoff.probe.step_height / cell.y).ceil() as i32 + 1;
        let tries = 2 * self.margin_columns();
        let mut landings: Vec<Landing> = Vec::new();
        for index in 1..=self.line_length() {
            let before = std::mem::take(&mut landings);
            for band in
                bands_between(self.floors.grid.cells(), start.xz() + takeoff.step * index, lowest, highest)
            {
                let continued =
                    before.iter().find(|known| known.band.low <= band.high && band.low <= known.band.high);
                let fresh = Landing { band, first_column: index, is_wanted: [true; 2] };
                let mut landing = Landing { band, ..*continued.unwrap_or(&fresh) };
                if landing.is_wanted != [false; 2] && index - landing.first_column < tries {
                    self.try_landing(takeoff, &mut landing, links);
                }
                landings.push(landing);
            }
        }
    }

    fn try_landing(&self, takeoff: &Takeoff, landing: &mut Landing, links: &mut Vec<FoundLink>) {
        let Takeoff { safe_stance: upper, probe, .. } = takeoff;
        let Some(middle) = self.stance(landing.band, probe) else { return };
        let Some(lower) = self.safe_stance(middle, probe) else { return };
        let fall = upper.feet.y - lower.feet.y;
        let is_allowed = [
            (-probe.step_height..=probe.step_height.max(self.jumps.max_drop + 1e-3)).contains(&fall),
            fall > probe.step_height && fall <= self.jumps.max_jump_height + 1e-3,
        ];
        let mut between = None;
        for (way, ends) in [[*upper, lower], [lower, *upper]].into_iter().enumerate() {
            if !landing.is_wanted[way] || !is_allowed[way] {
                continue;
            }
            if links.iter().any(|other| self.stands_in_for(other, ends, takeoff.step)) {
                landing.is_wanted[way] = false;
                continue;
            }
            let kind = match *between.get_or_insert_with(|| self.between(takeoff, middle)) {
                Some(Between::Ledge) if way == 0 => LinkKind::Drop,
                Some(_) => LinkKind::Jump,
                None => {
                    landing.is_wanted = [false; 2];
                    return;
                }
            };
            let curve = curve_of(kind, ends[0].feet, ends[1].feet);
            let floor_cosine = upper.floor_cosine.min(lower.floor_cosine);
            if self.body().fits_along(&curve, floor_cosine, &probe.collider_parts) {
                links.push(self.link(kind, ends));
                landing.is_wanted[way] = false;
            }
        }
    }

    /// Returns `None` if the settings allow no link across what lies between a ledge and a floor.
    fn between(&self, takeoff: &Takeoff, lower: Stance) -> Option<Between> {
        let Takeoff { stance: upper, probe, direction, edge_distance, .. } = takeoff;
        let fall = upper.feet.y - lower.feet.y;
        let beyond_edge = upper.feet.xz().distance(lower.feet.xz()) - edge_distance;
        let limit = beyond_edge.min(2.0 * self.margin() * takeoff.step.as_dvec2().length());
        let width = match probe.distance_to_edge(lower.feet, -*direction, limit) {
            Some(distance) => beyond_edge - distance,
            None if limit == beyond_edge => 0.0,
            // The floor begins much nearer to the ledge than this place on it.
            None => return None,
        };
        let has_ground = |share: f64| {
            let top =
                upper.feet + *direction * (edge_distance + width * share) + DVec3::Y * probe.step_height;
            probe.ground_below(top, lower.feet.y - probe.step_height).is_some()
        };
        // Each edge is only known to half the distance between probes.
        let least_width = width - probe.spacing * 1.001;
        let is_bank =
            || least_width <= fall.min(MAX_BANK_WIDTH) && [0.25, 0.5, 0.75].into_iter().all(has_ground);
        if fall > probe.step_height && (least_width <= 0.0 || is_bank()) {
            return Some(Between::Ledge);
        }
        let max_width = self.jumps.max_jump_distance;
        (max_width > 0.0 && width > 0.0 && least_width <= max_width).then_some(Between::Gap)
    }

    /// Whether a link that is already there serves as well as one between these ends. Straight walks join their
    /// ends, so leaving one out never makes a place unreachable.
    fn stands_in_for(&self, other: &FoundLink, ends: [Stance; 2], step: IVec2) -> bool {
        let slant =
            if step.length_squared() > 1 { ends[0].feet.xz().distance(ends[1].feet.xz()) } else { 0.0 };
        let spacing = LINK_SPACING.max(self.margin()) + slant;
        let is_near = |end: usize| other.feet[end].distance(ends[end].feet) <= spacing;
        let is_joined = |end: usize| {
            // On a slope, the bands of the two ends may only see each other one layer up.
            let line = [other.link.anchors[end], ends[end].anchor];
            [0.0, 1.0].into_iter().any(|lift| {
                is_clear(self.floors.grid.cells(), line[0] + DVec3::Y * lift, line[1] + DVec3::Y * lift)
            })
        };
        (0..2).all(is_near) && (0..2).all(is_joined)
    }

    fn link(&self, kind: LinkKind, ends: [Stance; 2]) -> FoundLink {
        let extra_cost = if kind == LinkKind::Drop { DROP_COST } else { JUMP_COST };
        let link = CellLink {
            from: ends[0].anchor.as_ivec3(),
            to: ends[1].anchor.as_ivec3(),
            anchors: ends.map(|end| end.anchor),
            kind,
            enter_cost: extra_cost / self.floors.frame.cell.min_element(),
            travel_cost: 1.0,
        };
        FoundLink { link, feet: ends.map(|end| end.feet) }
    }
}
