//! Finds the drops and jumps that belong to one tile of 8×8 columns.
//!
//! From each cell at a ledge it looks outward, column by column, for floors that are level with it or lower. A
//! jump up is the reverse of such a line, so it is found from the ledge too, even where that overhangs. The cells
//! alone rule out most lines, and only the rest are measured against the colliders.

use std::cell::{LazyCell, OnceCell};

use glam::{DVec3, IVec2, IVec3, Vec3Swizzles};

use super::footing::{MAX_SHIFT, is_short_walk};
use super::takeoff::{LinkDirection, ProbeOutcome, Takeoff};
use super::{CellLink, JumpSettings};
use crate::floors::Floors;
use crate::geometry::ColliderPart;
use crate::octree::{Band, CellBox, bands_between, bands_in_tile};

/// The diagonals come last, so that they only add what the others do not give.
const DIRECTIONS: [[i32; 2]; 8] = [[1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [1, -1], [-1, 1], [-1, -1]];
/// A link is left out if a short walk, of up to this many metres, joins each of its ends to another's.
const LINK_SPACING: f64 = 1.5;
/// A bank that is too steep to walk counts as a ledge if it is no wider than it is high, nor than this many metres.
pub(super) const MAX_BANK_WIDTH: f64 = 4.0;
/// No link spans more columns than this.
const MAX_COLUMNS: f64 = 256.0;

/// A drop or a jump, with the feet's exact positions at its ends, in frame space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FoundLink {
    pub link: CellLink,
    pub feet: [DVec3; 2],
}

/// The first and the last column of a rectangle.
pub(super) type Columns = [IVec2; 2];

#[derive(Clone)]
pub(super) struct TileLinks {
    pub links: Vec<FoundLink>,
    /// Where cells or colliders were looked at. No change elsewhere can alter the links.
    pub footprint: Vec<CellBox>,
}

#[derive(Clone, Copy)]
pub(crate) struct LinkFinder<'a> {
    pub floors: Floors<'a>,
    pub radius: f64,
    pub jumps: JumpSettings,
}

/// A band that ends toward a direction.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub band: Band,
    pub step: IVec2,
}

/// A floor that the line out from an edge has met.
#[derive(Clone, Copy)]
struct Landing {
    band: Band,
    first_column: i32,
    /// Whether a link out to it, and one back from it, are still to be found.
    is_wanted: [bool; 2],
}

impl<'a> LinkFinder<'a> {
    /// Returns how many columns beyond its own a tile can look at most.
    pub fn reach(&self) -> i32 {
        self.line_length() + self.side_reach() + 1
    }

    pub(super) fn tile(&self, tile: IVec2) -> TileLinks {
        let size = self.floors.frame.size();
        let columns = [tile * 8 - self.reach(), tile * 8 + 7 + self.reach()];
        let collider_parts = LazyCell::new(|| self.floors.scene.parts_near(self.room(columns, [0, size.y])));
        let corner = IVec3::new(tile.x, 0, tile.y) * 8;
        let own = CellBox { low: corner - 2, high: (corner + 9).with_y(size.y) };
        let mut found = TileLinks { links: Vec::new(), footprint: vec![own] };
        let mut previous: Option<Edge> = None;
        for edge in self.edges(tile) {
            let mut seen = CellBox::of_cell(edge.band.lowest_cell());
            let length = self.look_out_from(edge, || &collider_parts, &mut found.links, &mut seen);
            let line = [edge.band.column, edge.band.column + edge.step * length.max(self.margin_columns())];
            let room = self.room(line, [edge.band.low, edge.band.high]);
            let seen = seen.merged(CellBox::around(room, self.floors.frame.cell));
            // The lines from one ledge share a box, which saves memory.
            let is_same_ledge = previous.replace(edge).is_some_and(|previous| {
                previous.step == edge.step
                    && previous.band.low == edge.band.low
                    && edge.step.length_squared() == 1
            });
            match found.footprint.last_mut() {
                Some(last) if is_same_ledge => *last = last.merged(seen),
                _ => found.footprint.push(seen),
            }
        }
        found
    }

    /// The furthest that the last free cell can be from a wall or an edge.
    pub(super) fn margin(&self) -> f64 {
        self.radius + 2.0 * self.floors.frame.cell.xz().max_element()
    }

    /// The furthest below a ledge that the other end of a link can be.
    pub(super) fn depth(&self) -> f64 {
        self.jumps.max_drop.max(self.jumps.max_jump_height).max(self.floors.walking.step_height.into())
    }

    /// Returns how many columns a line out from an edge can have.
    pub(super) fn line_length(&self) -> i32 {
        self.columns(4.0 * self.margin() + self.jumps.max_jump_distance.max(self.depth().min(MAX_BANK_WIDTH)))
    }

    /// Returns how many columns away from a cell the search for a safe place on it can look, and a body there can reach.
    fn side_reach(&self) -> i32 {
        self.columns(MAX_SHIFT + self.radius) + 2
    }

    fn margin_columns(&self) -> i32 {
        self.columns(self.margin())
    }

    fn columns(&self, metres: f64) -> i32 {
        (metres / self.floors.frame.cell.xz().min_element()).ceil().min(MAX_COLUMNS) as i32
    }

    /// Lists the edges by their direction. The first to find a link keeps it, so those with the most floor on
    /// either side come first.
    fn edges(&self, tile: IVec2) -> Vec<Edge> {
        let tree = self.floors.grid.cells();
        let goes_on = |band: Band, offset: IVec2| {
            let column = band.column + offset;
            (band.low..=band.high).any(|y| !tree.is_solid(IVec3::new(column.x, y, column.y)))
        };
        let mut edges = Vec::new();
        for band in bands_in_tile(tree, tile) {
            let is_edge = [0, 1, 2, 3].map(|side| !goes_on(band, DIRECTIONS[side].into()));
            let ends_toward = |step: &IVec2| {
                (step.x == 0 || is_edge[usize::from(step.x < 0)])
                    && (step.y == 0 || is_edge[2 + usize::from(step.y < 0)])
            };
            edges.extend(
                DIRECTIONS.into_iter().map(IVec2::from).filter(ends_toward).map(|step| Edge { band, step }),
            );
        }
        edges.sort_by_cached_key(|&Edge { band, step }| {
            let missing =
                [-2, -1, 1, 2].into_iter().filter(|&side| !goes_on(band, step.perp() * side)).count();
            let off_center = (band.column * 2 - tile * 16 - 7).length_squared();
            (step.length_squared(), step.to_array(), missing, off_center)
        });
        edges
    }

    /// Tries each floor along the line from its nearest column on, until the body has room for the arc. Returns how
    /// many columns it has looked at, and extends `seen` by the cells beside them that it has read.
    fn look_out_from<'p>(
        &self,
        edge: Edge,
        collider_parts: impl Fn() -> &'p Vec<ColliderPart<'a>>,
        links: &mut Vec<FoundLink>,
        seen: &mut CellBox,
    ) -> i32
    where
        'a: 'p,
    {
        let cell = self.floors.frame.cell;
        let layers = |metres: f64| (metres / cell.y).ceil() as i32;
        let step_height = f64::from(self.floors.walking.step_height);
        let lowest = edge.band.low - layers(self.depth()) - 2;
        let highest = edge.band.low + layers(step_height) + 1;
        let stride = (edge.step.as_dvec2() * cell.xz()).length();
        let takeoff = OnceCell::new();
        // A link to a floor makes those needless that would lead over it to one that is no higher.
        let mut served_layers = [-1; 2];
        let mut landings: Vec<Landing> = Vec::new();
        for index in 1..=self.line_length() {
            // This is the least width that a gap or a bank can have, if its far side begins in this column.
            let width = f64::from(index) * stride - 2.0 * self.margin() * edge.step.as_dvec2().length();
            let is_in_range = |band: Band, way: LinkDirection, served_layer: i32| {
                let fall = f64::from(edge.band.low - band.low) * cell.y;
                band.low > served_layer
                    && way.may_fall(fall, cell.y * 2.0, self)
                    && width <= self.jumps.max_jump_distance.max((fall + cell.y).min(MAX_BANK_WIDTH))
            };
            let before = std::mem::take(&mut landings);
            for band in
                bands_between(self.floors.grid.cells(), edge.band.column + edge.step * index, lowest, highest)
            {
                let continued =
                    before.iter().find(|known| known.band.low <= band.high && band.low <= known.band.high);
                let is_wanted =
                    LinkDirection::BOTH.map(|way| is_in_range(band, way, served_layers[way as usize]));
                let mut landing = Landing {
                    band,
                    ..*continued.unwrap_or(&Landing { band, first_column: index, is_wanted })
                };
                for way in LinkDirection::BOTH {
                    if !landing.is_wanted[way as usize] {
                        continue;
                    }
                    let verdict = if self.is_served(links, way.ordered([edge.band, band]), edge.step, seen) {
                        ProbeOutcome::Served
                    } else {
                        let Some(takeoff) =
                            takeoff.get_or_init(|| Takeoff::new(*self, edge, collider_parts()))
                        else {
                            return index;
                        };
                        let line = CellBox::of_cell(edge.band.lowest_cell())
                            .merged(CellBox::of_cell(band.lowest_cell()));
                        *seen = seen.merged(line.grown(IVec3::splat(self.side_reach())));
                        takeoff.try_link(band, way, links)
                    };
                    if verdict == ProbeOutcome::Served {
                        served_layers[way as usize] = served_layers[way as usize].max(band.low);
                    }
                    landing.is_wanted[way as usize] = verdict == ProbeOutcome::TryFurther
                        && index - landing.first_column < 2 * self.margin_columns();
                }
                landings.push(landing);
            }
            let widest = self.jumps.max_jump_distance.max(self.bank_width(served_layers, edge));
            if width > widest && landings.iter().all(|landing| landing.is_wanted == [false; 2]) {
                return index;
            }
        }
        self.line_length()
    }

    /// Returns the widest bank whose foot could still need a link.
    fn bank_width(&self, served_layers: [i32; 2], edge: Edge) -> f64 {
        let layer_height = self.floors.frame.cell.y;
        let height = |way: LinkDirection| {
            let above_served = f64::from(edge.band.low - served_layers[way as usize]) * layer_height;
            above_served.min(way.max_fall(self) + 3.0 * layer_height)
        };
        height(LinkDirection::Out).max(height(LinkDirection::Back)).min(MAX_BANK_WIDTH)
    }

    /// Whether a link that is already there serves as well as one between these bands. Short walks join their
    /// ends, so leaving one out never makes a place unreachable.
    fn is_served(&self, links: &[FoundLink], bands: [Band; 2], step: IVec2, seen: &mut CellBox) -> bool {
        let cell = self.floors.frame.cell;
        let ends = bands.map(|band| band.lowest_cell().as_dvec3() + 0.5);
        let slant = if step.length_squared() > 1 { ((ends[1] - ends[0]) * cell).xz().length() } else { 0.0 };
        let spacing = LINK_SPACING.max(self.margin()) + slant;
        links.iter().map(|other| other.link.anchors).any(|anchors| {
            let is_near = |end: usize| ((anchors[end] - ends[end]) * cell).length() <= spacing;
            let is_joined =
                |end: usize| is_short_walk(&self.floors, anchors[end].as_ivec3(), ends[end].as_ivec3());
            if !(0..2).all(is_near) {
                return false;
            }
            for anchor in anchors {
                *seen = seen.merged(CellBox::of_cell(anchor.as_ivec3()).grown(IVec3::ONE));
            }
            (0..2).all(is_joined)
        })
    }
}
