//! A designer's scenes, put into a level.

use godot::classes::PackedScene;
use godot::prelude::*;
use karst_base::SettingError;

use karst_scene::convert::ToEngine;
use karst_scene::objects::global_transform;
use karst_scene::watched::LooseDictionary;

pub type SpawnScenes = LooseDictionary<GString, Option<Gd<PackedScene>>>;

/// By the kind of spawn.
#[derive(Clone, PartialEq)]
pub struct Scenes(Vec<(String, Gd<PackedScene>)>);

impl Scenes {
    pub fn of(scenes: &SpawnScenes) -> Self {
        Self(scenes.0.iter_shared().filter_map(|(kind, scene)| Some((kind.to_string(), scene?))).collect())
    }

    /// So that a misspelt kind does not just leave the level empty.
    pub fn check(&self, kinds: &[&str]) -> Result<(), SettingError> {
        match self.0.iter().find(|(kind, _)| !kinds.contains(&kind.as_str())) {
            Some((kind, _)) => Err(SettingError(format!(
                "spawn_scenes has \"{kind}\", but the kinds are {}",
                kinds.join(", ")
            ))),
            None => Ok(()),
        }
    }

    pub fn get(&self, kind: &str) -> Option<Gd<PackedScene>> {
        self.0.iter().find(|(own, _)| own == kind).map(|(_, scene)| scene.clone())
    }
}

pub struct Placed {
    pub scene: Gd<PackedScene>,
    pub position: Variant,
    pub kind: String,
    pub tile: glam::IVec2,
}

/// Each scene goes to its global position, and keeps its own as an offset. Their scripts may free the parent.
pub fn add_scenes(mut parent: Gd<Node>, scenes: &[Placed]) {
    let mut misfit = None;
    for Placed { scene, position, kind, tile } in scenes {
        let is_wanted = parent.is_instance_valid() && parent.get_parent().is_some();
        let Some(mut scene) = is_wanted.then(|| scene.instantiate()).flatten() else { continue };
        scene.set_meta("spawn_kind", &kind.to_variant());
        scene.set_meta("spawn_tile", &tile.engine().to_variant());
        if let (Ok(mut scene), Ok(position)) =
            (scene.clone().try_cast::<Node3D>(), position.try_to::<Vector3>())
        {
            let space =
                parent.clone().try_cast::<Node3D>().ok().and_then(|parent| parent.get_parent_node_3d());
            let local =
                space.map_or(position, |space| global_transform(&space).inverse().engine() * position);
            let own = scene.get_position();
            scene.set_position(local + own);
        } else if let (Ok(mut scene), Ok(position)) = (scene.clone().try_cast::<Node2D>(), position.try_to())
        {
            scene.translate(
                parent.clone().try_cast::<Node2D>().map_or(position, |parent| parent.to_local(position)),
            );
        } else {
            misfit =
                Some((kind, if position.get_type() == VariantType::VECTOR3 { "Node3D" } else { "Node2D" }));
        }
        parent.add_child(&scene);
    }
    if let Some((kind, class)) = misfit {
        godot::global::push_warning(vslice![format!(
            "Karst: a scene for \"{kind}\" cannot be put in its place, since its root is no {class}"
        )]);
    }
}
