//! The water's material, and the view from under it.

use std::cell::Cell;

use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::classes::{Material, MeshInstance3D, QuadMesh, ShaderMaterial};
use godot::prelude::*;
use karst_scene::children::{add_generated_child, generated_child};
use karst_scene::objects::shader_material;

use super::{KarstWater, water_on};
use crate::TerrainView;
use crate::geography::Fingerprint;

const UNDERWATER_CHILD: &str = "Underwater";

impl KarstWater {
    /// The designer's material, or else the built-in one.
    pub(super) fn material_in_use(&mut self) -> Gd<Material> {
        thread_local!(static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) });
        let make =
            || shader_material(&SHADER, include_str!("../../../../../addons/karst/shaders/water.gdshader"));
        self.material
            .clone()
            .unwrap_or_else(|| self.built_in_material.get_or_insert_with(make).clone().upcast())
    }

    fn set_uniforms(&self, material: &mut ShaderMaterial, reach: f64) {
        material.set_shader_parameter("deep_color", &self.deep_color.to_variant());
        material.set_shader_parameter("shallow_color", &self.shallow_color.to_variant());
        material.set_shader_parameter("clarity", &self.clarity.max(0.01).to_variant());
        material.set_shader_parameter("foam", &self.foam.to_variant());
        material.set_shader_parameter("reach", &reach.to_variant());
    }

    /// Gives the material the properties if they have changed. `reach` is how far the land is seen, or 0 for no limit.
    pub(super) fn update_material(&mut self, reach: f64) {
        let material = self.material_in_use();
        let colors =
            [self.deep_color, self.shallow_color].map(|color| [color.r, color.g, color.b].map(f64::from));
        let print = Fingerprint::default().with(colors.concat()).with([self.clarity, self.foam, reach]);
        let look = (material.instance_id(), print);
        if self.applied_look.replace(look) != Some(look)
            && let Ok(mut own) = material.try_cast::<ShaderMaterial>()
        {
            self.set_uniforms(&mut own, reach);
        }
    }

    /// Shows a quad that covers the screen while the camera is under water, and hides it otherwise.
    pub(super) fn update_underwater(this: &Gd<Self>, view: Option<&TerrainView>) {
        thread_local!(static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) });
        let camera = this
            .get_viewport()
            .and_then(|viewport| viewport.get_camera_3d())
            .filter(|_| this.bind().shows_underwater);
        let submerged = camera.zip(view).and_then(|(camera, view)| {
            let eye = camera.get_global_position();
            // Land that has not been worked out yet must not stall the frame.
            let cell = view.to_cells().transform_point3(karst_scene::convert::precise(eye));
            view.land.cached_heights(
                0,
                glam::DVec2::new(cell.x, cell.z).floor().as_i64vec2(),
                glam::USizeVec2::splat(2),
            )?;
            let depth = water_on(view, eye)?.surface.y - f64::from(eye.y);
            (depth > 0.0).then_some((eye, depth))
        });
        let known = generated_child::<MeshInstance3D>(this, UNDERWATER_CHILD);
        let Some((eye, depth)) = submerged else { return known.into_iter().for_each(|mut quad| quad.hide()) };
        let mut quad = known.unwrap_or_else(|| {
            let mut material = shader_material(
                &SHADER,
                include_str!("../../../../../addons/karst/shaders/underwater.gdshader"),
            );
            material.set_render_priority(Material::RENDER_PRIORITY_MAX);
            let mut quad = MeshInstance3D::new_alloc();
            quad.set_mesh(&QuadMesh::new_gd());
            quad.set_material_override(&material);
            quad.set_gi_mode(GiMode::DISABLED);
            quad.set_cast_shadows_setting(ShadowCastingSetting::OFF);
            quad.set_extra_cull_margin(4.0);
            quad.set_as_top_level(true);
            add_generated_child(&mut this.clone(), UNDERWATER_CHILD, &quad);
            quad
        });
        if let Some(mut material) =
            quad.get_material_override().and_then(|material| material.try_cast::<ShaderMaterial>().ok())
        {
            this.bind().set_uniforms(&mut material, 0.0);
            material.set_shader_parameter("depth", &depth.to_variant());
        }
        quad.set_position(eye);
        quad.show();
    }
}
