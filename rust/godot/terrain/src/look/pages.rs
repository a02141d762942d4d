//! Keeps the pages that the viewers need in two texture arrays, and true to the land.

use std::sync::{Arc, Mutex};

use glam::DVec2;
use godot::classes::image::Format;
use godot::classes::{Image, ImageTexture, Texture2DArray};
use godot::prelude::*;
use karst_base::{Cancelled, Progress, WorkQueue, lock};
use karst_terrain::chunks::{Tile, build_tiles};
use karst_terrain::cover::{PAGE_CELLS, Page, PageLayout, TABLE_SIDE};
use karst_terrain::{EditKinds, Landscape};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Uniforms;

/// A blocking start makes only the pages within this share of each reach. Chunks have computed that land already.
pub const FIRST_VIEW_SHARE: f64 = 0.45;
/// The wanted pages are listed again when a viewer has moved this many cells.
const LISTING_STEP: f64 = 8.0;

pub type Pages = Vec<(Tile, Page)>;

pub fn compute_pages(
    land: &Landscape,
    layout: &PageLayout,
    tiles: &[Tile],
    progress: &Progress,
) -> Result<Pages, Cancelled> {
    let compute = |tile, progress: &Progress| Page::compute(land, tile, progress);
    build_tiles(land, &layout.tiles, tiles, |tile| tile.level, &progress.uncounted(), compute)
}

fn image(width: usize, format: Format, texel_bytes: usize, bytes: &[u8]) -> Gd<Image> {
    let height = bytes.len() / texel_bytes / width;
    Image::create_from_data(width as i32, height as i32, false, format, &bytes.into())
        .expect("the sizes agree")
}

/// Returns the controls and the details.
pub fn page_images(page: &Page) -> [Gd<Image>; 2] {
    [
        image(PAGE_CELLS, Format::RGBAF, 16, bytemuck::cast_slice(&page.controls)),
        image(PAGE_CELLS + 1, Format::RGBA8, 4, page.details.as_flattened()),
    ]
}

pub fn table_image(layout: &PageLayout, pages: impl Iterator<Item = (Tile, usize)>) -> Gd<Image> {
    image(TABLE_SIDE, Format::RGBA8, 4, layout.table(pages).as_flattened())
}

pub fn texture_array(layers: impl Iterator<Item = Gd<Image>>) -> Gd<Texture2DArray> {
    let mut array = Texture2DArray::new_gd();
    array.create_from_images(&layers.collect());
    array
}

/// `centre` is the cell from which the mesh's positions are counted. `textures` are the table, the controls and the details.
pub fn page_uniforms(layout: &PageLayout, cell_size: f32, centre: DVec2, textures: [Variant; 3]) -> Uniforms {
    let origins = layout.origins(centre).map(|origin| Vector4::from_array(origin.into()));
    // A position on the last line of finite land would fall into the next page.
    let [low, high] = [layout.tiles.limits[0] + 0.01, layout.tiles.limits[1] - 0.01]
        .map(|corner| ((corner - centre) * f64::from(cell_size)).as_vec2());
    let levels = Vector4::new(
        cell_size,
        layout.tiles.reach as f32 * cell_size,
        layout.resident_level as f32,
        layout.tiles.top as f32,
    );
    let [table, controls, details] = textures;
    vec![
        ("karst_page_table", table),
        ("karst_page_controls", controls),
        ("karst_page_details", details),
        ("karst_page_origins", PackedVector4Array::from(origins.as_slice()).to_variant()),
        ("karst_page_bounds", Vector4::new(low.x, low.y, high.x, high.y).to_variant()),
        ("karst_page_levels", levels.to_variant()),
    ]
}

pub struct PageStore {
    layout: PageLayout,
    /// Workers take the land from here when they begin a page.
    land: Arc<Mutex<Arc<Landscape>>>,
    queue: WorkQueue<Tile, Page>,
    table: Gd<ImageTexture>,
    arrays: [Gd<Texture2DArray>; 2],
    /// A page that is no longer wanted keeps its layer until another needs one.
    layers: FxHashMap<Tile, usize>,
    free_layers: Vec<usize>,
    wanted: Vec<Tile>,
    listed_for: Option<Vec<DVec2>>,
    /// These are shown until their successors are ready.
    outdated: FxHashSet<Tile>,
    /// The land under these has changed since a worker began them.
    overtaken: FxHashSet<Tile>,
    is_table_outdated: bool,
}

impl PageStore {
    /// `pages` must not be more than `viewers` need.
    pub fn new(land: &Arc<Landscape>, layout: PageLayout, viewers: usize, pages: Pages) -> Self {
        let capacity = layout.capacity(viewers.max(1));
        let layers: FxHashMap<_, _> = pages.iter().map(|(tile, _)| *tile).zip(0..).collect();
        let mut images: Vec<_> = pages.into_iter().map(|(_, page)| page_images(&page)).collect();
        images.resize(capacity, page_images(&Page::blank()));
        let newest = Arc::new(Mutex::new(Arc::clone(land)));
        let for_workers = Arc::clone(&newest);
        let compute = move |tile, progress: &Progress| {
            let land = Arc::clone(&lock(&for_workers));
            Page::compute(&land, tile, progress)
        };
        let table = table_image(&layout, layers.iter().map(|(&tile, &layer)| (tile, layer)));
        Self {
            layout,
            land: newest,
            queue: WorkQueue::new(land.threads(), false, compute),
            table: ImageTexture::create_from_image(&table).expect("the image has pixels"),
            arrays: [0, 1].map(|index| texture_array(images.iter().map(|both| both[index].clone()))),
            free_layers: (layers.len()..capacity).collect(),
            layers,
            wanted: Vec::new(),
            listed_for: None,
            outdated: FxHashSet::default(),
            overtaken: FxHashSet::default(),
            is_table_outdated: false,
        }
    }

    pub fn layout(&self) -> PageLayout {
        self.layout
    }

    pub fn uniforms(&self, centre: DVec2) -> Uniforms {
        let textures = [self.table.to_variant(), self.arrays[0].to_variant(), self.arrays[1].to_variant()];
        page_uniforms(&self.layout, lock(&self.land).cell_size(), centre, textures)
    }

    pub fn has_room_for(&self, viewers: usize) -> bool {
        self.layout.capacity(viewers) <= self.layers.len() + self.free_layers.len()
    }

    pub fn count(&self) -> usize {
        self.layers.len()
    }

    /// Outdates the pages in which other land differs.
    pub fn follow(&mut self, land: &Arc<Landscape>) {
        let before = std::mem::replace(&mut *lock(&self.land), Arc::clone(land));
        if Arc::ptr_eq(&before, land) {
            return;
        }
        let area = land.change_of(&before, EditKinds::GROUND.with_cover());
        let tiles = self.layout.tiles;
        let is_touched =
            |tile: &Tile| area.as_ref().is_none_or(|area| area.touches(tiles.corners(*tile), tile.level));
        self.outdated.extend(self.layers.keys().copied().filter(is_touched));
        self.overtaken.extend(self.queue.started().into_iter().filter(is_touched));
    }

    fn is_missing(&self, tile: &Tile) -> bool {
        !self.layers.contains_key(tile) || self.outdated.contains(tile)
    }

    fn list(&mut self, viewers: &[DVec2]) {
        let is_near = |(old, new): (&DVec2, &DVec2)| old.distance(*new) < LISTING_STEP;
        let is_current =
            |old: &Vec<DVec2>| old.len() == viewers.len() && old.iter().zip(viewers).all(is_near);
        if !self.listed_for.as_ref().is_some_and(is_current) {
            let wanted = self.layout.wanted(viewers, 1.0);
            let known: FxHashSet<_> = self.wanted.iter().collect();
            self.is_table_outdated |=
                wanted.len() != known.len() || wanted.iter().any(|tile| !known.contains(tile));
            self.wanted = wanted;
            self.listed_for = Some(viewers.to_vec());
        }
    }

    /// Requests what is missing, finest first where it only replaces a page, since a brush is mostly used up close.
    pub fn update(&mut self, viewers: &[DVec2]) {
        self.list(viewers);
        let mut missing: Vec<_> = self.wanted.iter().copied().filter(|tile| self.is_missing(tile)).collect();
        missing.sort_by_key(|tile| if self.layers.contains_key(tile) { tile.level } else { u32::MAX });
        self.queue.set_requests(missing);
    }

    /// Uploads one page that a worker has made. Returns whether there was one.
    pub fn step(&mut self) -> bool {
        let Some((tile, page)) = self.queue.take_finished() else { return false };
        let is_overtaken = self.overtaken.remove(&tile);
        if self.wanted.contains(&tile) && self.is_missing(&tile) {
            // After a panic, which has been reported, the page stays blank.
            self.upload(tile, &page.unwrap_or_else(|_| Page::blank()));
            self.outdated.extend(is_overtaken.then_some(tile));
        }
        true
    }

    fn upload(&mut self, tile: Tile, page: &Page) {
        let known = self.layers.get(&tile).copied();
        let Some(layer) = known.or_else(|| self.free_layers.pop()).or_else(|| self.evict()) else { return };
        for (array, image) in self.arrays.iter_mut().zip(page_images(page)) {
            array.update_layer(&image, layer as i32);
        }
        self.layers.insert(tile, layer);
        self.outdated.remove(&tile);
        self.is_table_outdated |= known.is_none();
    }

    fn evict(&mut self) -> Option<usize> {
        let wanted: FxHashSet<_> = self.wanted.iter().collect();
        let unwanted = *self.layers.keys().find(|tile| !wanted.contains(tile))?;
        self.outdated.remove(&unwanted);
        self.layers.remove(&unwanted)
    }

    /// Makes the missing pages within a share of each reach, now.
    pub fn finish(&mut self, viewers: &[DVec2], share: f64) {
        self.listed_for = None;
        self.list(viewers);
        let mut missing = self.layout.wanted(viewers, share);
        missing.retain(|tile| self.is_missing(tile) && self.wanted.contains(tile));
        let land = Arc::clone(&lock(&self.land));
        for (tile, page) in
            compute_pages(&land, &self.layout, &missing, &Progress::default()).unwrap_or_default()
        {
            self.upload(tile, &page);
        }
        self.show();
    }

    /// Tells the shader of the pages that have come and gone.
    pub fn show(&mut self) {
        if std::mem::take(&mut self.is_table_outdated) {
            // Of two pages that share a texel of the table, the more urgent one is written last.
            let pages = self.wanted.iter().rev().filter_map(|tile| Some((*tile, *self.layers.get(tile)?)));
            self.table.update(&table_image(&self.layout, pages));
        }
    }
}
