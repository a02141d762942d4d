//! What the shaders are told in each frame.

use glam::Vec3;
use godot::prelude::*;
use karst_base::{SettingError, check_range};
use karst_godot_terrain::streaming::MAX_VIEWERS;
use karst_godot_terrain::{ProceduralTerrain, TerrainView};
use karst_scene::convert::ToEngine;
use karst_scene::objects::in_editor;
use karst_terrain::grass::{Bender, MAX_GRASS_LEVELS};

use super::KarstGrass;
use super::recipe::{GrassTiles, draw_only_grown};

type Uniforms = Vec<(&'static str, Variant)>;

/// The properties that change without new tiles.
#[derive(Clone, Copy, Default)]
pub struct Style {
    tint: Vector3,
    blade_width: f64,
    ground_blend: f64,
    sway: f64,
}

fn of_tiles(tiles: &GrassTiles, view: &TerrainView, viewers: &[Vector3]) -> Uniforms {
    let layout = tiles.planner.layout;
    let in_metres = |cells: f64| cells as f32 * view.land.cell_size();
    let mut reaches = vec![0.0; MAX_VIEWERS * MAX_GRASS_LEVELS];
    for level in 0..=layout.top {
        for (viewer, (_, reach)) in tiles.planner.reaches(level).enumerate() {
            reaches[viewer * MAX_GRASS_LEVELS + level as usize] = in_metres(reach);
        }
    }
    vec![
        ("karst_grass_viewer_count", (viewers.len() as i64).to_variant()),
        ("karst_grass_viewers", PackedVector3Array::from(viewers).to_variant()),
        ("karst_grass_reaches", PackedFloat32Array::from(reaches).to_variant()),
        ("karst_grass_to_terrain", view.to_world.inverse().engine().basis.to_variant()),
        ("karst_grass_distances", Vector2::new(in_metres(layout.reach), in_metres(layout.view)).to_variant()),
    ]
}

fn of_benders(benders: &[Bender]) -> Uniforms {
    let packed = |Vec3 { x, y, z }, w| Vector4::new(x, y, z, w);
    let pairs = benders.iter().flat_map(|one| [packed(one.feet, one.radius), packed(one.trail, 0.0)]);
    vec![
        ("karst_grass_bender_count", (benders.len() as i64).to_variant()),
        ("karst_grass_benders", pairs.collect::<PackedVector4Array>().to_variant()),
    ]
}

impl KarstGrass {
    pub(super) fn style(&self) -> Result<Style, SettingError> {
        let Color { r, g, b, .. } = self.tint;
        for part in [r, g, b] {
            check_range("tint", part, 0.0..=100.0)?;
        }
        let Color { r, g, b, .. } = self.tint.srgb_to_linear();
        Ok(Style {
            tint: Vector3::new(r, g, b),
            blade_width: check_range("blade_width", self.blade_width, 0.0..=10.0)?,
            ground_blend: check_range("ground_blend", self.ground_blend, 0.0..=1.0)?,
            sway: check_range("sway", self.sway, 0.0..=100.0)?,
        })
    }

    pub(super) fn update_uniforms(mut this: Gd<Self>, terrain: &Gd<ProceduralTerrain>, view: &TerrainView) {
        let viewers = ProceduralTerrain::viewer_nodes(terrain);
        let viewers: Vec<_> =
            viewers.iter().take(MAX_VIEWERS).map(|node| node.get_global_position()).collect();
        let colors = ProceduralTerrain::surface_colors(terrain);
        let colors: PackedVector3Array = colors.into_iter().flatten().map(ToEngine::engine).collect();
        let node = &mut *this.bind_mut();
        let (Some(tiles), Some(recipe)) = (node.tiles.get_mut(), &node.recipe) else { return };
        draw_only_grown(tiles, view, &viewers);
        let mut benders = Vec::new();
        if node.bends_from_bodies && !in_editor() {
            let reach = f64::from(recipe.settings.view_distance) * view.to_world.x_axis.length();
            benders = node.bodies.follow(terrain, &viewers, reach as f32);
        }
        let Style { tint, blade_width, ground_blend, sway } = node.valid_style;
        let mesh_height = recipe.settings.plant.map_or(1.0, |plant| plant.height);
        let mut uniforms = vec![
            ("karst_grass_tint", tint.to_variant()),
            ("karst_grass_blade_width", blade_width.to_variant()),
            ("karst_grass_ground_blend", ground_blend.to_variant()),
            ("karst_grass_sway", sway.to_variant()),
            ("karst_grass_mesh_height", mesh_height.to_variant()),
            ("karst_grass_ground_colors", colors.to_variant()),
        ];
        uniforms.extend(of_tiles(tiles, view, &viewers));
        uniforms.extend(of_benders(&benders));
        let look = &mut tiles.builder.factory.look;
        look.set_uniforms(uniforms);
        if in_editor() {
            look.follow_materials();
        }
    }
}
