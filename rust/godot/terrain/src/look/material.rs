//! Gives a material its uniforms, and leaves alone those that its designer has set.

use std::cell::Cell;
use std::sync::Mutex;

use godot::classes::{Material, RenderingServer, Shader, ShaderMaterial};
use godot::prelude::*;
use karst_base::lock;
use karst_scene::objects::{in_editor, shader_material};
use karst_terrain::cover::CoverSettings;

use super::uniforms::{DECLARED_HEIGHT_RANGE, Uniforms, rgb_of, setting_uniforms};

/// In a game, a material remembers under this name what a terrain has set, so that the next terrain does not take
/// those values for the designer's.
const GIVEN_META: &str = "_karst_given";
/// A shader with any of these cannot draw two terrains from one material.
const EXCLUSIVE_UNIFORMS: [&str; 3] = [SURFACE_UNIFORM, "karst_viewer_count", "erosion_map"];
const SURFACE_UNIFORM: &str = "karst_page_table";

/// The designers' materials that a terrain is giving its uniforms to.
static TAKEN: Mutex<Vec<InstanceId>> = Mutex::new(Vec::new());

pub fn built_in_material() -> Gd<ShaderMaterial> {
    thread_local!(static SHADER: Cell<Option<InstanceId>> = const { Cell::new(None) });
    macro_rules! source {
        ($name:literal) => {
            include_str!(concat!("../../../../../addons/karst/shaders/", $name))
        };
    }
    // The includes are written out, so that a baked mesh needs no addon.
    let mut code = source!("terrain.gdshader").to_owned();
    for (path, text) in [
        ("res://addons/karst/shaders/surfaces.gdshaderinc", source!("surfaces.gdshaderinc")),
        ("chunks.gdshaderinc", source!("chunks.gdshaderinc")),
        ("surface_pages.gdshaderinc", source!("surface_pages.gdshaderinc")),
        ("surface_textures.gdshaderinc", source!("surface_textures.gdshaderinc")),
    ] {
        code = code.replace(&format!("#include \"{path}\""), text);
    }
    shader_material(&SHADER, &code)
}

/// Makes a copy that has forgotten what any terrain gave it.
pub fn without_metadata(material: &Gd<ShaderMaterial>) -> Gd<ShaderMaterial> {
    let mut copy = material.duplicate_resource();
    copy.remove_meta(GIVEN_META);
    copy
}

fn uniform_names(material: &Gd<ShaderMaterial>) -> Vec<StringName> {
    let list = material.get_shader().map(|shader| shader.get_shader_uniform_list()).unwrap_or_default();
    let name = |entry: Variant| {
        Some(StringName::from(&entry.try_to::<VarDictionary>().ok()?.get("name")?.stringify()))
    };
    list.iter_shared().filter_map(name).collect()
}

fn is_same(one: &Variant, other: &Variant) -> bool {
    let number = |value: &Variant| value.try_to::<f64>().ok().map(|number| number as f32);
    one == other
        || rgb_of(one).is_some_and(|rgb| Some(rgb) == rgb_of(other))
        || number(one).is_some_and(|one| Some(one) == number(other))
}

/// A uniform without the `karst_` prefix. A designer's shader may mean something else by its name.
struct PlainUniform {
    name: &'static str,
    key: StringName,
    /// What `terrain.gdshader` declares. The editor saves that into every material, so it is nobody's choice.
    neutral: Variant,
    /// What this shader declares.
    declared: Variant,
}

fn plain_uniforms(shader: Option<&Gd<Shader>>) -> Vec<PlainUniform> {
    let of_land = [
        ("cell_size", 1.0.to_variant()),
        ("erosion_map", Variant::nil()),
        ("has_vertex_erosion", false.to_variant()),
    ];
    let describe = |(name, neutral): (&'static str, Variant)| {
        let declared = shader
            .map(|shader| RenderingServer::singleton().shader_get_parameter_default(shader.get_rid(), name));
        // A uniform that is declared without a value has zero.
        let declared = declared.filter(|value| value.booleanize() && rgb_of(value) != Some([0.0; 3]));
        PlainUniform { name, key: name.into(), neutral, declared: declared.unwrap_or_default() }
    };
    setting_uniforms(&CoverSettings::default(), DECLARED_HEIGHT_RANGE)
        .into_iter()
        .chain(of_land)
        .map(describe)
        .collect()
}

pub struct TerrainMaterial {
    /// This is what the meshes are drawn with.
    pub drawn: Gd<Material>,
    /// This is `None` for the built-in material. It differs from `drawn` if another terrain was using it already.
    custom: Option<Gd<Material>>,
    shader: Option<Gd<Shader>>,
    names: Vec<StringName>,
    plain: Vec<PlainUniform>,
    given: VarDictionary,
}

impl TerrainMaterial {
    pub fn new(custom: Option<Gd<Material>>) -> Self {
        let drawn = custom.clone().unwrap_or_else(|| built_in_material().upcast());
        let shaded = drawn.clone().try_cast::<ShaderMaterial>().ok();
        let shader = shaded.as_ref().and_then(|material| material.get_shader());
        let names = shaded.as_ref().filter(|_| custom.is_some()).map(uniform_names).unwrap_or_default();
        let given =
            drawn.has_meta(GIVEN_META).then(|| drawn.get_meta(GIVEN_META).try_to::<VarDictionary>().ok());
        let mut material = Self {
            plain: plain_uniforms(shader.as_ref().filter(|_| custom.is_some())),
            given: given.flatten().map(|given| given.duplicate_shallow()).unwrap_or_default(),
            drawn,
            custom,
            shader,
            names,
        };
        if material.custom.is_some() {
            let is_taken = lock(&TAKEN).contains(&material.drawn.instance_id());
            if is_taken && EXCLUSIVE_UNIFORMS.iter().any(|name| material.declares(name)) {
                material.drawn = material.drawn.duplicate_resource();
            }
            lock(&TAKEN).push(material.drawn.instance_id());
        }
        material
    }

    pub fn declares(&self, name: &str) -> bool {
        self.names.iter().any(|own| *own == name)
    }

    fn shaded(material: Option<&Gd<Material>>) -> Option<Gd<ShaderMaterial>> {
        material?.clone().try_cast().ok()
    }

    pub fn is_built_in(&self) -> bool {
        self.custom.is_none()
    }

    pub fn custom_shader(&self) -> Option<Gd<Shader>> {
        self.shader.clone().filter(|_| !self.is_built_in())
    }

    pub fn draws_surfaces(&self) -> bool {
        self.is_built_in() || self.declares(SURFACE_UNIFORM)
    }

    /// Whether it still stands for the terrain's `material`, and that has the same shader.
    pub fn stands_for(&self, custom: Option<&Gd<Material>>) -> bool {
        self.custom.as_ref() == custom
            && Self::shaded(custom).is_none_or(|material| material.get_shader() == self.shader)
    }

    /// Lists the uniforms without a prefix that the designer has set, on the material or in its shader.
    pub fn overrides(&self) -> Uniforms {
        let Some(material) = Self::shaded(self.custom.as_ref().or(Some(&self.drawn))) else {
            return Vec::new();
        };
        // Another terrain may write uniforms to the same material. Its metadata records those values, so they are not
        // taken for the designer's overrides.
        let given_there = material
            .has_meta(GIVEN_META)
            .then(|| material.get_meta(GIVEN_META).try_to::<VarDictionary>().ok());
        let given = given_there.flatten().unwrap_or_else(|| self.given.clone());
        let own = |uniform: &PlainUniform| {
            let set = Some(material.get_shader_parameter(&uniform.key)).filter(|value| !value.is_nil());
            let value = set.unwrap_or_else(|| uniform.declared.clone());
            let is_given = given.get(uniform.name).is_some_and(|given| is_same(&given, &value));
            let is_neutral = value.is_nil() || !self.is_built_in() && is_same(&value, &uniform.neutral);
            (!is_given && !is_neutral).then_some((uniform.name, value))
        };
        self.plain.iter().filter_map(own).collect()
    }

    /// Brings a copy up to date with what scripts have set on the designer's material.
    pub fn follow_original(&self) {
        let original = Self::shaded(self.custom.as_ref().filter(|custom| **custom != self.drawn));
        let Some((original, mut copy)) = original.zip(Self::shaded(Some(&self.drawn))) else { return };
        let is_ours = |name: &StringName| {
            name.begins_with("karst_") || self.plain.iter().any(|plain| plain.key == *name)
        };
        for name in self.names.iter().filter(|name| !is_ours(name)) {
            let value = original.get_shader_parameter(name);
            if value != copy.get_shader_parameter(name) {
                copy.set_shader_parameter(name, &value);
            }
        }
    }

    /// Sets each uniform, or its override if it has one.
    pub fn give(&mut self, uniforms: Uniforms, overrides: &Uniforms) {
        let Some(mut material) = Self::shaded(Some(&self.drawn)) else { return };
        // The editor would save a designer's material with all of the land's textures in it.
        let goes_to_server = in_editor() && !self.is_built_in();
        for (name, value) in uniforms {
            let own = overrides.iter().find(|(own, _)| *own == name).map(|(_, own)| own);
            let is_plain = !name.starts_with("karst_");
            if goes_to_server {
                let value = own.unwrap_or(&value);
                let texture = value.try_to::<Gd<Resource>>().map(|texture| texture.get_rid().to_variant());
                RenderingServer::singleton().material_set_param(
                    material.get_rid(),
                    name,
                    texture.as_ref().unwrap_or(value),
                );
            } else {
                material.set_shader_parameter(name, own.unwrap_or(&value));
                if is_plain && own.is_none() {
                    self.given.set(name, &value);
                }
            }
        }
        if !goes_to_server && !self.is_built_in() {
            material.set_meta(GIVEN_META, &self.given.to_variant());
        }
    }
}

impl Drop for TerrainMaterial {
    fn drop(&mut self) {
        let mut taken = lock(&TAKEN);
        if let Some(index) = taken.iter().position(|&id| id == self.drawn.instance_id_unchecked()) {
            taken.swap_remove(index);
        }
    }
}
