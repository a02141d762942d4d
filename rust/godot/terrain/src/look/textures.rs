//! The two texture arrays that hold all of a terrain's surfaces.

use std::sync::{Arc, Mutex};

use glam::Vec3;
use godot::classes::image::Format;
use godot::classes::{Image, Texture2DArray};
use godot::prelude::*;
use karst_base::{Cancelled, Job, for_each_parallel, lock};
use karst_scene::objects::in_editor;
use karst_terrain::cover::SurfaceSettings;
use karst_terrain::textures::PackedMaps;

use super::pages::texture_array;
use super::texture_sources::LayerKey;

/// The owner has a method of this name that calls [`SurfaceTextures::forget`].
const CHANGED_METHOD: &str = "_note_texture_changed";

/// Terrains with the same textures share their arrays. This list does not keep them alive.
static SHARED: Mutex<Vec<(ArrayContents, [InstanceId; 2])>> = Mutex::new(Vec::new());

#[derive(Clone, Default, PartialEq)]
pub struct TexturePlan {
    keys: Vec<LayerKey>,
    side: usize,
}

#[derive(Clone, Default)]
pub struct ArrayContents {
    plan: TexturePlan,
    mean_albedos: Vec<Vec3>,
    pub warnings: Vec<String>,
}

enum Packing {
    Unread,
    Running(Job<PackedMaps>),
    Done(Arc<PackedMaps>),
}

#[derive(Default)]
pub struct SurfaceTextures {
    pub contents: ArrayContents,
    pub arrays: Option<[Gd<Texture2DArray>; 2]>,
    /// This is what should be in the arrays. The old ones are drawn until the new ones are whole.
    wanted: Option<TexturePlan>,
    /// One for each key of `wanted`, while its arrays are being made.
    packing: Option<Vec<Packing>>,
    warnings: Vec<String>,
    /// The editor keeps each layer, so that a change of one surface does not pack the others again.
    kept: Vec<(LayerKey, Arc<PackedMaps>)>,
}

impl TexturePlan {
    pub fn new(surfaces: &[SurfaceSettings], largest_side: usize) -> Self {
        let mut keys = Vec::new();
        for key in surfaces.iter().filter_map(LayerKey::of) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        let longest = keys.iter().map(LayerKey::longest_side).max().unwrap_or(1);
        Self { keys, side: longest.next_power_of_two().clamp(4, largest_side.next_power_of_two()) }
    }

    pub fn is_built_in(&self) -> bool {
        self.keys.iter().flat_map(LayerKey::textures).next().is_none()
    }

    /// Packs the layers that are not done, on all cores.
    fn pack(
        &self,
        mut layers: Vec<Option<Arc<PackedMaps>>>,
        warnings: &mut Vec<String>,
    ) -> Vec<Arc<PackedMaps>> {
        // Large textures take much memory until they are packed, so only a few are read at a time.
        for (keys, layers) in self.keys.chunks(4).zip(layers.chunks_mut(4)) {
            let missing = keys.iter().zip(layers).filter(|(_, layer)| layer.is_none());
            let sources: Vec<_> = missing.map(|(key, layer)| (key.read(warnings), layer)).collect();
            let packed = for_each_parallel(0, sources.into_iter(), |(sources, layer)| {
                *layer = Some(Arc::new(sources.pack(self.side)));
                Ok::<_, Cancelled>(())
            });
            packed.expect("nothing can cancel it");
        }
        layers.into_iter().flatten().collect()
    }

    /// Packs all layers now. Returns the images of both arrays.
    pub fn pack_all(self) -> (ArrayContents, [Vec<Gd<Image>>; 2]) {
        let mut warnings = Vec::new();
        let layers = self.pack(vec![None; self.keys.len()], &mut warnings);
        self.into_images(&layers, warnings)
    }

    fn into_images(
        self,
        layers: &[Arc<PackedMaps>],
        warnings: Vec<String>,
    ) -> (ArrayContents, [Vec<Gd<Image>>; 2]) {
        let side = self.side as i32;
        let image = |bytes: &[u8]| Image::create_from_data(side, side, true, Format::RGBA8, &bytes.into());
        let images = [
            layers.iter().filter_map(|layer| image(&layer.albedo_height)).collect(),
            layers.iter().filter_map(|layer| image(&layer.normal_roughness)).collect(),
        ];
        let mean_albedos = layers.iter().map(|layer| layer.mean_albedo).collect();
        (ArrayContents { plan: self, mean_albedos, warnings }, images)
    }
}

impl ArrayContents {
    /// Returns a surface's layer and the mean of its albedo there.
    pub fn layer_of(&self, surface: &SurfaceSettings) -> Option<(usize, Vec3)> {
        let key = LayerKey::of(surface)?;
        let layer = self.plan.keys.iter().position(|own| *own == key)?;
        Some((layer, self.mean_albedos[layer]))
    }
}

impl SurfaceTextures {
    pub fn is_packing(&self) -> bool {
        self.packing.is_some()
    }

    /// Has a texture whose pixels have changed read again at the next request.
    pub fn forget(&mut self, texture: InstanceId) {
        lock(&SHARED).retain(|(contents, _)| !contents.plan.keys.iter().any(|key| key.uses(texture)));
        self.kept.retain(|(key, _)| !key.uses(texture));
        self.wanted = None;
    }

    pub fn request(&mut self, plan: TexturePlan, owner: &Gd<Object>) {
        if self.wanted.as_ref() == Some(&plan) {
            return;
        }
        for mut texture in plan.keys.iter().flat_map(LayerKey::textures) {
            let on_change =
                Callable::from_object_method(owner, CHANGED_METHOD).bind(vslice![texture.instance_id()]);
            if !texture.is_connected("changed", &on_change) {
                texture.connect("changed", &on_change);
            }
        }
        if plan.side != self.contents.plan.side {
            self.kept.clear();
        }
        let kept =
            |key: &LayerKey| self.kept.iter().find(|(own, _)| own == key).map(|(_, layer)| Arc::clone(layer));
        self.packing =
            Some(plan.keys.iter().map(|key| kept(key).map_or(Packing::Unread, Packing::Done)).collect());
        self.warnings.clear();
        self.wanted = Some(plan);
    }

    fn take_shared(&mut self) -> bool {
        let mut shared = lock(&SHARED);
        shared.retain(|(_, ids)| ids.iter().all(|id| id.lookup_validity()));
        let Some((contents, ids)) =
            shared.iter().find(|(contents, _)| Some(&contents.plan) == self.wanted.as_ref())
        else {
            return false;
        };
        let [Ok(first), Ok(second)] = ids.map(Gd::try_from_instance_id) else { return false };
        self.arrays = Some([first, second]);
        self.contents = contents.clone();
        self.packing = None;
        true
    }

    /// Reads the textures of one more surface for a worker. Returns whether the arrays are new.
    pub fn step(&mut self) -> bool {
        if self.is_packing() && self.take_shared() {
            return true;
        }
        let (Some(plan), Some(packing)) = (&self.wanted, &mut self.packing) else { return false };
        for layer in packing.iter_mut() {
            if let Packing::Running(job) = layer
                && let Some(result) = job.poll()
            {
                // A panic has been reported, and would only come again.
                *layer = Packing::Done(Arc::new(result.unwrap_or_else(|_| PackedMaps::plain(plan.side))));
            }
        }
        if let Some((key, layer)) =
            plan.keys.iter().zip(packing.iter_mut()).find(|(_, layer)| matches!(layer, Packing::Unread))
        {
            let sources = key.read(&mut self.warnings);
            let side = plan.side;
            *layer = Packing::Running(Job::queue_slow(move |_| sources.pack(side)));
        }
        packing.iter().all(|layer| matches!(layer, Packing::Done(_))) && self.finish()
    }

    /// Makes the arrays now, and returns whether they are new.
    pub fn finish(&mut self) -> bool {
        if self.is_packing() && self.take_shared() {
            return true;
        }
        let Some((plan, packing)) = self.wanted.clone().zip(self.packing.take()) else { return false };
        let done = |layer| if let Packing::Done(packed) = layer { Some(packed) } else { None };
        let layers = plan.pack(packing.into_iter().map(done).collect(), &mut self.warnings);
        if in_editor() {
            self.kept = plan.keys.iter().cloned().zip(layers.iter().cloned()).collect();
        }
        let (contents, images) = plan.into_images(&layers, std::mem::take(&mut self.warnings));
        self.arrays = (!layers.is_empty()).then(|| images.map(|images| texture_array(images.into_iter())));
        lock(&SHARED).extend(
            self.arrays.as_ref().map(|arrays| (contents.clone(), arrays.each_ref().map(Gd::instance_id))),
        );
        self.contents = contents;
        true
    }
}
