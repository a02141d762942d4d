//! The coarse grid on which water finds its way.

use glam::{DVec2, I64Vec2, USizeVec2, Vec2};
use karst_base::{Cancelled, mix};

use super::Water;
use crate::Raster;
use crate::channels::Selection;
use crate::noise::Window;
use crate::raster::Workers;

pub struct NodeGrid {
    /// The nodes, counted from the land's cell (0, 0).
    pub window: Window,
    /// The cells from one node to the next.
    pub stride: f32,
    /// The world cell of the first node.
    pub origin: I64Vec2,
    pub heights: Raster,
    /// Where a river passes each node, in cells from the first node.
    pub places: Vec<Vec2>,
    /// These are in the order of each drawn river.
    pub drawn: Vec<DrawnNode>,
}

pub struct DrawnNode {
    pub index: usize,
    pub next: Option<usize>,
    pub width: f32,
    /// How far the river lies below or above the land, in metres.
    pub cut: f32,
}

impl NodeGrid {
    pub fn read(water: &Water, window: Window, workers: Workers) -> Result<Self, Cancelled> {
        let count = window.size.element_product();
        let mut grid = Self {
            window,
            stride: (1 << water.level) as f32,
            origin: (window.first << water.level) + water.ground.extent.origin,
            heights: Raster::filled(window.size, f32::MAX),
            places: vec![Vec2::ZERO; count],
            drawn: Vec::new(),
        };
        if water.ground.extent.is_bounded {
            grid.read_lowest_cells(water, workers)?
        } else {
            grid.read_coarse_level(water, workers)?
        }
        let origin = grid.origin.as_dvec2();
        let corners = [origin, origin + window.size.as_dvec2() * f64::from(grid.stride)];
        for bowl in water.bowls.iter().filter(|bowl| bowl.touches(corners)) {
            for (height, place) in grid.heights.values.iter_mut().zip(&grid.places) {
                *height = bowl.dig(origin + place.as_dvec2(), *height);
            }
        }
        grid.cut_drawn_rivers(water);
        Ok(grid)
    }

    /// Each node stands for the lowest of the cells around it, so that no narrow gorge is missed.
    fn read_lowest_cells(&mut self, water: &Water, workers: Workers) -> Result<(), Cancelled> {
        let last = water.ground.extent.limits[1].as_usizevec2();
        let whole = Window { first: I64Vec2::ZERO, size: last + 1 }.grown(1);
        let land = water.ground.sample(0, whole, Selection::HEIGHTS, workers)?.heights;
        let size = self.window.size;
        let half = 1 << water.level >> 1;
        for z in 0..=last.y {
            let row = ((z + half) >> water.level) * size.x;
            for (x, &height) in land.row(z + 1)[1..=last.x + 1].iter().enumerate() {
                let node = row + ((x + half) >> water.level);
                if height < self.heights.values[node] {
                    self.heights.values[node] = height;
                    self.places[node] = Vec2::new(x as f32, z as f32);
                }
            }
        }
        // A river that ends on the rim must run right off the land.
        for node in crate::heightfield::rim(size) {
            let place = &mut self.places[node.y * size.x + node.x];
            *place = Vec2::select(
                node.cmpeq(USizeVec2::ZERO),
                Vec2::ZERO,
                Vec2::select(node.cmpeq(size - 1), last.as_vec2(), *place),
            );
        }
        Ok(())
    }

    fn read_coarse_level(&mut self, water: &Water, workers: Workers) -> Result<(), Cancelled> {
        self.heights =
            water.ground.sample(water.level, self.window, Selection::HEIGHTS, workers)?.into_heights();
        for index in 0..self.places.len() {
            let node = self.node_of(index);
            // Rivers would run along the grid in straight lines without this.
            let [x, z] = (self.window.first + node.as_i64vec2()).as_u64vec2().to_array();
            let hash = mix(mix(x) ^ z);
            let jitter = Vec2::new((hash & 255) as f32, (hash >> 8 & 255) as f32) / 255.0 - 0.5;
            self.places[index] = (node.as_vec2() + 0.5 * jitter) * self.stride;
        }
        Ok(())
    }

    fn cut_drawn_rivers(&mut self, water: &Water) {
        for course in &water.courses {
            for (position, node) in course.iter().enumerate() {
                let Some(index) = self.index_of(node.node) else { continue };
                let next =
                    course.get(position + 1).filter(|next| (next.node - node.node).abs().max_element() == 1);
                let is_in_lake = water.bowls.iter().any(|bowl| bowl.touches([node.place; 2]));
                let own = self.heights.values[index];
                self.heights.values[index] = if is_in_lake { own.min(node.height) } else { node.height };
                let cut = (own - self.heights.values[index]).abs();
                self.places[index] = (node.place - self.origin.as_dvec2()).as_vec2();
                let next = next.and_then(|next| self.index_of(next.node));
                self.drawn.push(DrawnNode { index, next, width: node.width, cut });
            }
        }
    }

    pub fn node_of(&self, index: usize) -> USizeVec2 {
        USizeVec2::new(index % self.window.size.x, index / self.window.size.x)
    }

    fn index_of(&self, node: I64Vec2) -> Option<usize> {
        let own = USizeVec2::try_from(node - self.window.first).ok()?;
        own.cmplt(self.window.size).all().then(|| own.y * self.window.size.x + own.x)
    }

    pub fn index_near(&self, cell: DVec2) -> Option<usize> {
        self.index_of(
            ((cell - self.origin.as_dvec2()) / f64::from(self.stride)).round().as_i64vec2()
                + self.window.first,
        )
    }

    pub fn is_on_rim(&self, index: usize) -> bool {
        let node = self.node_of(index);
        node.min_element() == 0 || node.cmpeq(self.window.size - 1).any()
    }

    /// Lists a node's neighbours, each with its distance in nodes.
    pub fn neighbours(&self, index: usize) -> impl Iterator<Item = (usize, f32)> + use<> {
        let (node, size) = (self.node_of(index), self.window.size);
        crate::erosion::NEIGHBOURS.into_iter().filter_map(move |(x, z)| {
            let other = USizeVec2::new(node.x.wrapping_add_signed(x), node.y.wrapping_add_signed(z));
            let distance = if x != 0 && z != 0 { std::f32::consts::SQRT_2 } else { 1.0 };
            other.cmplt(size).all().then(|| (other.y * size.x + other.x, distance))
        })
    }
}
