//! How a terrain looks: its surfaces and biomes, the textures that they need, and the material that draws them.

mod material;
mod pages;
mod reading;
mod snapshot;
mod texture_sources;
mod textures;
mod uniforms;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use glam::{DVec2, Vec3};
use godot::classes::{ImageTexture, Material, ShaderMaterial};
use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::objects::is_drawing;
use karst_terrain::Landscape;
use karst_terrain::cover::{Cover, CoverSettings, PageLayout, SurfaceSettings};

use self::material::{TerrainMaterial, built_in_material};
pub use self::pages::{FIRST_VIEW_SHARE, Pages, compute_pages};
use self::pages::{PageStore, texture_array};
pub use self::reading::{CoverReading, read_biomes, read_cover};
pub use self::snapshot::StoredArrays;
use self::snapshot::{window_page_uniforms, with_uniforms};
use self::textures::{ArrayContents, SurfaceTextures, TexturePlan};
use self::uniforms::{
    Uniforms, land_uniforms, mean_colors, setting_uniforms, surface_uniforms, with_overrides,
};
use crate::data::GeneratedLand;
use crate::streaming::{FrameBudget, StreamingTask};

/// What a generation has made for the look.
pub struct NewLook {
    pub erosion_texels: Option<Vec<u8>>,
    /// This is `None` if no pages were made, or if those from before can follow the new land.
    pub pages: Option<Pages>,
    pub viewers: usize,
    /// Chunks from before stay, and with them their material.
    pub keeps_chunks: bool,
}

#[derive(Default)]
pub struct Look {
    reading: Option<CoverReading>,
    has_resource_changed: AtomicBool,
    /// The last settings that were valid.
    settings: CoverSettings,
    /// The uniforms that the designer has set on the material.
    overrides: Uniforms,
    /// These are the designer's or the built-in ones, for the current land.
    surfaces: Vec<SurfaceSettings>,
    material: Option<TerrainMaterial>,
    erosion_map: Option<Gd<ImageTexture>>,
    textures: SurfaceTextures,
    pages: Option<PageStore>,
    /// The settings or the material have changed since they were applied.
    is_outdated: bool,
    applied_material: Option<InstanceId>,
    needs_checking: bool,
    /// What was found at the last check.
    pub problems: Problems,
}

#[derive(Clone, Default)]
pub struct Problems {
    pub mistake: Option<SettingError>,
    pub warnings: Vec<String>,
}

impl Look {
    pub fn note_change(&self) {
        self.has_resource_changed.store(true, Relaxed);
    }

    pub fn note_texture_change(&mut self, texture: InstanceId) {
        self.textures.forget(texture);
        self.is_outdated = true;
    }

    /// Has the material set up again, since the code of its shader has changed.
    pub fn note_shader_change(&mut self) {
        self.material.take_if(|material| !material.is_built_in());
    }

    pub fn needs_reading(&self) -> bool {
        self.has_resource_changed.swap(false, Relaxed)
            || self.reading.as_ref().is_none_or(CoverReading::is_outdated)
    }

    pub fn accept(&mut self, reading: CoverReading) {
        self.is_outdated |= self.reading.as_ref().is_none_or(|before| before.settings != reading.settings);
        if let Ok(settings) = &self.reading.insert(reading).settings {
            self.settings = settings.clone();
        }
    }

    pub fn mistake(&self) -> Option<SettingError> {
        self.reading.as_ref()?.settings.as_ref().err().cloned()
    }

    /// The last valid settings, under what the designer has set on a material that draws surfaces.
    pub fn settings(&self) -> CoverSettings {
        let draws_surfaces = self.material.as_ref().is_some_and(TerrainMaterial::draws_surfaces);
        if draws_surfaces { with_overrides(&self.settings, &self.overrides) } else { self.settings.clone() }
    }

    pub fn needs_pages(&self) -> bool {
        is_drawing() && self.material.as_ref().is_none_or(TerrainMaterial::draws_surfaces)
    }

    pub fn applied_material(&self) -> Option<InstanceId> {
        self.applied_material
    }

    /// Follows the terrain's `material` and what has been set on it.
    pub fn follow_material(&mut self, custom: Option<&Gd<Material>>, owner: &Gd<Object>) {
        let is_new = !self.material.as_ref().is_some_and(|material| material.stands_for(custom));
        if is_new {
            // The old one must first give up its claim.
            self.material = None;
            let material = self.material.insert(TerrainMaterial::new(custom.cloned()));
            let on_change = Callable::from_object_method(owner, "_note_shader_changed");
            if let Some(mut shader) =
                material.custom_shader().filter(|shader| !shader.is_connected("changed", &on_change))
            {
                shader.connect("changed", &on_change);
            }
        }
        let material = self.material.as_ref().expect("there is one by now");
        material.follow_original();
        let overrides = material.overrides();
        self.is_outdated |= is_new || overrides != self.overrides;
        self.overrides = overrides;
    }

    /// Marks the look as outdated and gives up the built-in material, so existing meshes keep the old one. Keep the
    /// result until the next material exists, or the shader is compiled again.
    pub fn invalidate_material(&mut self) -> Option<impl Sized + use<>> {
        self.is_outdated = true;
        self.material.take_if(|material| material.is_built_in())
    }

    pub fn take_land(&mut self, land: &Arc<Landscape>, layout: PageLayout, new: NewLook) {
        self.erosion_map = new.erosion_texels.and_then(|bytes| uniforms::erosion_map(land.size(), bytes));
        self.pages.take_if(|pages| !new.keeps_chunks || pages.layout() != layout);
        if let Some(pages) = new.pages {
            self.pages = Some(PageStore::new(land, layout, new.viewers, pages));
        }
    }

    /// Works out the rules for the current land if anything has changed. The caller gives them to the land, and then
    /// calls [`Self::apply`].
    pub fn changed_cover(&mut self, current: &GeneratedLand) -> Option<Cover> {
        let settings = std::mem::take(&mut self.is_outdated).then(|| self.settings())?;
        self.surfaces = settings.surfaces_on(&current.settings.terrain, &current.land);
        Some(settings.cover_of(&current.settings.terrain, &current.land, current.centre))
    }

    /// Requests the textures, sets all uniforms, and returns the material.
    pub fn apply(&mut self, current: &GeneratedLand, owner: &Gd<Object>) -> Option<Gd<Material>> {
        let GeneratedLand { land, settings, .. } = current;
        if self.needs_pages() {
            self.textures.request(self.texture_plan(), owner);
            self.pages.get_or_insert_with(|| PageStore::new(land, settings.page_layout(land), 1, Vec::new()));
        } else {
            self.textures = SurfaceTextures::default();
            self.pages = None;
        }
        self.needs_checking = true;
        self.give_uniforms(current);
        let material = self.material.as_ref()?.drawn.clone();
        self.applied_material = Some(material.instance_id());
        Some(material)
    }

    fn texture_plan(&self) -> TexturePlan {
        let draws_surfaces = self.material.as_ref().is_some_and(TerrainMaterial::draws_surfaces);
        TexturePlan::new(
            if draws_surfaces { &self.surfaces } else { &[] },
            self.settings.look.texture_size as usize,
        )
    }

    /// Has the problems looked for again, since paint may have given a biome some land or taken its last.
    pub fn note_biome_paint(&mut self) {
        self.needs_checking |= self.settings.biomes.list.iter().any(|biome| biome.paint_only)
            || !self.problems.warnings.is_empty();
    }

    /// Looks for problems if anything has changed, and returns those that are new.
    pub fn take_new_problems(&mut self, current: &GeneratedLand) -> Option<Problems> {
        if !std::mem::take(&mut self.needs_checking) {
            return None;
        }
        let warnings = [
            self.settings.warnings(current.settings.terrain.has_erosion()),
            self.settings.unclaimed_warnings(&current.land),
            self.textures.contents.warnings.clone(),
        ];
        let now = Problems { mistake: self.mistake(), warnings: warnings.concat() };
        let known = std::mem::replace(&mut self.problems, now.clone());
        Some(Problems {
            mistake: now.mistake.filter(|mistake| Some(mistake) != known.mistake.as_ref()),
            warnings: now.warnings.into_iter().filter(|warning| !known.warnings.contains(warning)).collect(),
        })
    }

    /// Lists all uniforms but those of the pages. `centre` is the cell from which the mesh's positions are counted.
    fn uniforms(
        &self,
        current: &GeneratedLand,
        centre: DVec2,
        is_chunked: bool,
        contents: &ArrayContents,
        arrays: [Variant; 2],
    ) -> Uniforms {
        let GeneratedLand { settings, land, .. } = current;
        [
            setting_uniforms(&self.settings, self.settings.height_range(&settings.terrain, land)),
            land_uniforms(land, self.erosion_map.as_ref(), is_chunked),
            surface_uniforms(land, centre, &self.surfaces, contents, arrays),
        ]
        .concat()
    }

    fn live_arrays(&self) -> [Variant; 2] {
        [0, 1].map(|index| self.textures.arrays.as_ref().map(|arrays| arrays[index].clone()).to_variant())
    }

    pub fn give_uniforms(&mut self, current: &GeneratedLand) {
        let is_chunked = current.settings.chunks.is_some();
        let mut uniforms =
            self.uniforms(current, current.centre, is_chunked, &self.textures.contents, self.live_arrays());
        uniforms.extend(self.pages.iter().flat_map(|pages| pages.uniforms(current.centre)));
        if !is_chunked {
            uniforms.push(("karst_viewer_count", 0.to_variant()));
        }
        if let Some(material) = &mut self.material {
            material.give(uniforms, &self.overrides);
        }
    }

    /// Whether pages come and go around the viewers.
    pub fn needs_viewers(&self) -> bool {
        self.pages.as_ref().is_some_and(|pages| pages.layout().resident_level > 0)
    }

    pub fn page_count(&self) -> usize {
        self.pages.as_ref().map_or(0, PageStore::count)
    }

    /// Returns whether the pages are in other textures now.
    fn follow_land(&mut self, land: &Arc<Landscape>, viewers: &[DVec2]) -> bool {
        let Some(pages) = &mut self.pages else { return false };
        pages.follow(land);
        let is_full = !pages.has_room_for(viewers.len());
        if is_full {
            *pages = PageStore::new(land, pages.layout(), viewers.len(), Vec::new());
            pages.finish(viewers, 0.0);
        }
        is_full
    }

    /// Does one frame's work. `viewers` are cells.
    pub fn stream(&mut self, current: &GeneratedLand, viewers: &[DVec2], budget: &FrameBudget) {
        let has_new_textures = self.textures.step();
        if budget.spend(|| self.follow_land(&current.land, viewers)) || has_new_textures {
            self.give_uniforms(current);
        }
        if let Some(pages) = &mut self.pages {
            budget.spend(|| pages.update(viewers));
            budget.steps(StreamingTask::Pages, false, || pages.step());
            budget.spend(|| pages.show());
        }
        self.needs_checking |= has_new_textures;
    }

    pub fn finish_textures(&mut self, current: &GeneratedLand) {
        if self.textures.finish() {
            self.needs_checking = true;
            self.give_uniforms(current);
        }
    }

    /// Makes the textures, and the pages within a share of each reach, now.
    pub fn finish(&mut self, current: &GeneratedLand, viewers: &[DVec2], share: f64) {
        self.finish_textures(current);
        if self.follow_land(&current.land, viewers) {
            self.give_uniforms(current);
        }
        self.pages.iter_mut().for_each(|pages| pages.finish(viewers, share));
    }

    pub fn surface_colors(&self) -> Vec<[Vec3; 2]> {
        self.surfaces.iter().map(|surface| mean_colors(surface, &self.textures.contents)).collect()
    }

    /// Returns the material for the land's window as one mesh.
    pub fn window_material(&self, current: &GeneratedLand) -> Option<Gd<Material>> {
        let material = self.material.as_ref()?;
        if current.settings.chunks.is_none() || !material.is_built_in() {
            return Some(material.drawn.clone());
        }
        // The chunks' material slides its vertices, and may have no pages for the window.
        let land = &current.land;
        let mut uniforms =
            self.uniforms(current, land.centre(), false, &self.textures.contents, self.live_arrays());
        if is_drawing() {
            uniforms.extend(window_page_uniforms(land, |layers| texture_array(layers.into_iter())));
        }
        Some(with_uniforms(built_in_material(), uniforms))
    }

    /// Like [`Self::window_material`], but all of it can be saved.
    pub fn baked_material(&self, current: &GeneratedLand, arrays: &mut StoredArrays) -> Option<Gd<Material>> {
        let material = self.material.as_ref()?;
        let Ok(shaded) = material.drawn.clone().try_cast::<ShaderMaterial>() else {
            return Some(material.drawn.clone());
        };
        let land = &current.land;
        let (contents, files) = snapshot::encoded_surfaces(self.texture_plan());
        let stored = files.map(|layers| {
            (!layers.is_empty())
                .then(|| arrays.add(layers.into_iter().map(PackedByteArray::from)))
                .to_variant()
        });
        let mut uniforms = self.uniforms(current, land.centre(), false, &contents, stored);
        if material.draws_surfaces() {
            uniforms.extend(window_page_uniforms(land, |layers| arrays.add(layers)));
        }
        uniforms.extend(self.overrides.iter().cloned());
        uniforms.retain(|(name, _)| material.is_built_in() || material.declares(name));
        if uniforms.is_empty() {
            return Some(material.drawn.clone());
        }
        Some(with_uniforms(material::without_metadata(&shaded), uniforms))
    }
}
