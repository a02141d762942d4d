//! The methods with which scripts ask about surfaces and biomes, and paint them.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use godot::global::Error;
use godot::prelude::*;
use karst_scene::threads::threads;
use karst_terrain::{BrushTool, Landscape, PaintKind};

use super::ProceduralTerrain;
use crate::properties::resources_of;
use crate::surface::KarstSurface;
use crate::view::TerrainView;

/// Paint covers fully within the rest of its radius.
const PAINT_FALLOFF: f64 = 0.35;

#[threads(any)]
#[godot_api(secondary)]
impl ProceduralTerrain {
    /// Paints the surface with this index over the rules, fully in the middle and fading out toward `radius`.
    #[threads(main)]
    #[func(gd_self)]
    fn paint(
        this: Gd<Self>,
        position: Vector3,
        radius: f64,
        surface: i64,
        #[opt(default = 1.0)] strength: f64,
    ) -> Error {
        let tool = |view: &TerrainView| view.paint_tool(PaintKind::Surface, surface);
        Self::try_dab(&this, "paint", tool, position, [radius, strength, PAINT_FALLOFF])
    }

    /// Takes painted surfaces off, so that the rules decide again.
    #[threads(main)]
    #[func(gd_self)]
    fn erase_paint(
        this: Gd<Self>,
        position: Vector3,
        radius: f64,
        #[opt(default = 1.0)] strength: f64,
    ) -> Error {
        let tool = |_: &TerrainView| Ok(BrushTool::Paint(PaintKind::Surface, None));
        Self::try_dab(&this, "erase paint", tool, position, [radius, strength, PAINT_FALLOFF])
    }

    /// Gives land to the biome with this index. Surfaces, scatters and grass follow at once, and layers at the next
    /// generation.
    #[threads(main)]
    #[func(gd_self)]
    fn paint_biome(
        this: Gd<Self>,
        position: Vector3,
        radius: f64,
        biome: i64,
        #[opt(default = 1.0)] strength: f64,
    ) -> Error {
        let tool = |view: &TerrainView| view.paint_tool(PaintKind::Biome, biome);
        Self::try_dab(&this, "paint a biome", tool, position, [radius, strength, PAINT_FALLOFF])
    }

    /// Takes painted biomes off, so that the climate decides again.
    #[threads(main)]
    #[func(gd_self)]
    fn erase_biome(
        this: Gd<Self>,
        position: Vector3,
        radius: f64,
        #[opt(default = 1.0)] strength: f64,
    ) -> Error {
        let tool = |_: &TerrainView| Ok(BrushTool::Paint(PaintKind::Biome, None));
        Self::try_dab(&this, "erase a biome", tool, position, [radius, strength, PAINT_FALLOFF])
    }

    /// The index of the strongest surface above or below a global position, or of the floor if that is in a cave. -1
    /// off the terrain and at a hole.
    #[func(gd_self)]
    pub(crate) fn get_surface_at(this: Gd<Self>, position: Vector3) -> i64 {
        let found = Self::ask_of_surface(&this, position, Landscape::strongest_surface_at);
        found.flatten().map_or(-1, |index| index as i64)
    }

    /// The share that each surface has there, from 0 to 1. Empty where `get_surface_at()` is -1.
    #[func(gd_self)]
    fn get_surface_weights_at(this: Gd<Self>, position: Vector3) -> PackedFloat32Array {
        Self::ask_of_surface(&this, position, Landscape::surface_shares_at).unwrap_or_default().into()
    }

    /// The index of the strongest biome above or below a global position. -1 off the terrain and on unclaimed land.
    #[func(gd_self)]
    fn get_biome_at(this: Gd<Self>, position: Vector3) -> i64 {
        Self::ask_of_cell(&this, position, Landscape::biome_at).flatten().map_or(-1, |index| index as i64)
    }

    /// The share that each biome has there, from 0 to 1, for fading music or fog across a border. Empty off the terrain.
    #[func(gd_self)]
    fn get_biome_weights_at(this: Gd<Self>, position: Vector3) -> PackedFloat32Array {
        Self::ask_of_cell(&this, position, Landscape::biome_shares_at).unwrap_or_default().into()
    }

    /// The temperature in `x` and the moisture in `y`, each from 0 to 1. Both are `NAN` off the terrain.
    #[func(gd_self)]
    fn get_climate_at(this: Gd<Self>, position: Vector3) -> Vector2 {
        Vector2::from_array(
            Self::ask_of_cell(&this, position, Landscape::climate_at).flatten().unwrap_or([f32::NAN; 2]),
        )
    }

    /// New resources that look like the built-in surfaces of the current land. Put them into `surfaces` to change their
    /// rules, or to add your own. Empty before the first generation.
    #[threads(main)]
    #[func(gd_self)]
    fn make_built_in_surfaces(this: Gd<Self>) -> Array<Gd<KarstSurface>> {
        let Some(view) = Self::covered_view(&this) else { return Array::new() };
        let node = this.bind();
        let mut settings = node.look.settings();
        settings.surfaces.clear();
        let surfaces =
            node.data.current().map(|current| settings.surfaces_on(&current.settings.terrain, &view.land));
        resources_of(&mut surfaces.unwrap_or_default()).unwrap_or_default()
    }

    #[func]
    fn _note_look_changed(&self) {
        self.look.note_change();
    }

    #[func]
    fn _note_texture_changed(&mut self, texture: InstanceId) {
        self.look.note_texture_change(texture);
    }

    #[func]
    fn _note_shader_changed(&mut self) {
        self.look.note_shader_change();
    }
}

impl ProceduralTerrain {
    /// Like [`Self::current_view`], but the land also has the surfaces and biomes as they are set now.
    pub fn covered_view(this: &Gd<Self>) -> Option<TerrainView> {
        Self::view_for_query(this)?;
        Self::refresh_look(this);
        Self::view(this)
    }

    /// Each surface's mean albedo in linear light, where it is lush and where it is dry.
    pub fn surface_colors(this: &Gd<Self>) -> Vec<[Vec3; 2]> {
        this.bind().look.surface_colors()
    }

    fn ask_of_cell<T>(
        this: &Gd<Self>,
        position: Vector3,
        ask: impl FnOnce(&Landscape, DVec2) -> T,
    ) -> Option<T> {
        let view = Self::covered_view(this)?;
        Some(ask(&view.land, view.land.cell_at(view.point_on_land(position)?.xz())))
    }

    fn ask_of_surface<T>(
        this: &Gd<Self>,
        position: Vector3,
        ask: impl FnOnce(&Landscape, DVec3) -> T,
    ) -> Option<T> {
        let view = Self::covered_view(this)
            .filter(|view| !view.is_hole_at(position) || view.is_in_cave(position))?;
        Some(ask(&view.land, view.point_on_land(position)?))
    }
}
