//! Finds the rectangles in which two lists of layers make different land.

use glam::{DVec2, I64Vec2, USizeVec2};

use crate::layers::{Dependence, Layer, rings_read, unchanged_layers};

/// A rectangle in cells, as its first and its last corner.
pub type CellRect = [DVec2; 2];

/// A rectangle of vertices, as the cell of its first vertex and the number of vertices along each side.
pub type VertexRect = (I64Vec2, USizeVec2);

/// Without any points, the first corner lies beyond the last, so the rectangle holds nothing.
pub fn rect_around(points: impl IntoIterator<Item = DVec2>) -> CellRect {
    points.into_iter().fold([DVec2::MAX, DVec2::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

/// Returns the cell in the middle of some vertices.
pub fn middle_of((first, size): VertexRect) -> DVec2 {
    first.as_dvec2() + (size - 1).as_dvec2() / 2.0
}

/// Meshes and scatters read this many cells around their own, for normals and for the level above.
const READ_MARGIN: u32 = 3;

/// The part of the land that a change of its layers has touched.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChangedArea {
    pub rectangles: Vec<CellRect>,
    /// Masks and layers that read their neighbours spread a change by this many cells of whatever level is evaluated.
    pub(crate) rings: u32,
    /// A level area rounds the last bit of every height outside it, and released seeds depend on that. Meshes may
    /// ignore it, but a cache of heights may not.
    pub(crate) rounds_elsewhere: bool,
}

impl ChangedArea {
    /// Returns `None` if the change may reach anywhere. Cells are counted from the middle of the home square.
    pub(crate) fn between(before: &[Layer], after: &[Layer], cell_size: f32) -> Option<Self> {
        let unchanged = unchanged_layers(before, after);
        let [before, after] = [before, after].map(|layers| &layers[unchanged..]);
        let later = before.iter().rev().zip(after.iter().rev()).take_while(|(old, new)| old == new).count();
        let mut area = Self { rings: rings_read(before).max(rings_read(after)) as u32, ..Self::default() };
        for layer in before[..before.len() - later].iter().chain(&after[..after.len() - later]) {
            area.add(layer, cell_size)?;
        }
        for layer in &after[after.len() - later..] {
            match layer.dependence() {
                Dependence::SameCell => {}
                Dependence::Everywhere => return None,
                Dependence::Rectangle(bounds) => {
                    if area.touches(bounds.map(|corner| (corner / cell_size).as_dvec2()), 0) {
                        area.add(layer, cell_size)?;
                    }
                }
            }
        }
        Some(area)
    }

    /// Adds all that a layer can change, unless that has no bounds.
    fn add(&mut self, layer: &Layer, cell_size: f32) -> Option<()> {
        let reach = layer.reach()?;
        let rectangle = reach.bounds.map(|corner| (corner / cell_size).as_dvec2());
        if rectangle[0].cmple(rectangle[1]).all() && !self.rectangles.contains(&rectangle) {
            self.rectangles.push(rectangle);
        }
        self.rounds_elsewhere |= reach.rounds_elsewhere;
        Some(())
    }

    /// An area that touches all of some land.
    pub fn everything(limits: CellRect) -> Self {
        Self { rectangles: vec![limits], ..Self::default() }
    }

    pub fn extend(&mut self, other: &Self) {
        self.rectangles.extend(&other.rectangles);
        self.rings = self.rings.max(other.rings);
    }

    pub(crate) fn shifted(mut self, by: DVec2) -> Self {
        self.rectangles.iter_mut().flatten().for_each(|corner| *corner += by);
        self
    }

    /// Lists the rectangles with all around them that a reader of `level` must treat as changed.
    pub fn on_level(&self, level: u32) -> impl Iterator<Item = CellRect> {
        let margin = f64::from(READ_MARGIN + self.rings) * f64::from(1 << level);
        self.rectangles.iter().map(move |[low, high]| [low - margin, high + margin])
    }

    /// Like [`Self::on_level`], but those that overlap much are joined, so that little is redone twice.
    pub fn merged_on_level(&self, level: u32) -> Vec<CellRect> {
        let area = |[low, high]: CellRect| (high - low).element_product();
        let mut merged: Vec<CellRect> = Vec::new();
        for rectangle in self.on_level(level) {
            let joined = |other: CellRect| [rectangle[0].min(other[0]), rectangle[1].max(other[1])];
            let mut recent = merged.iter_mut().rev().take(8);
            match recent.find(|other| area(joined(**other)) <= area(rectangle) + area(**other)) {
                Some(other) => *other = joined(*other),
                None => merged.push(rectangle),
            }
        }
        merged
    }

    /// Tells whether something that was made from a rectangle of the land on `level` is out of date.
    pub fn touches(&self, [first, last]: CellRect, level: u32) -> bool {
        self.on_level(level).any(|[low, high]| low.cmple(last).all() && first.cmple(high).all())
    }
}
