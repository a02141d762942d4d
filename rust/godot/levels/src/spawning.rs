//! Places a designer's scenes in a level.

use glam::IVec2;
use godot::classes::PackedScene;
use godot::prelude::*;
use karst_base::SettingError;
use karst_scene::convert::ToEngine;
use karst_scene::objects::global_transform;
use karst_scene::watched::LooseDictionary;

pub type SpawnScenesProperty = LooseDictionary<GString, Option<Gd<PackedScene>>>;

/// A snapshot of a `spawn_scenes` property: the scene for each kind of spawn.
#[derive(Clone, PartialEq)]
pub struct SpawnScenes(Vec<(String, Gd<PackedScene>)>);

impl SpawnScenes {
    pub fn new(property: &SpawnScenesProperty) -> Self {
        Self(property.0.iter_shared().filter_map(|(kind, scene)| Some((kind.to_string(), scene?))).collect())
    }

    /// An unknown kind is an error, since a misspelt one would otherwise just leave the level empty.
    pub fn check(&self, kinds: &[&str]) -> Result<(), SettingError> {
        match self.0.iter().find(|(kind, _)| !kinds.contains(&kind.as_str())) {
            Some((kind, _)) => Err(SettingError(format!(
                "spawn_scenes has \"{kind}\", but the kinds are {}",
                kinds.join(", ")
            ))),
            None => Ok(()),
        }
    }

    pub fn get(&self, wanted: &str) -> Option<Gd<PackedScene>> {
        self.0.iter().find(|(kind, _)| kind == wanted).map(|(_, scene)| scene.clone())
    }
}

pub struct ScenePlacement {
    pub scene: Gd<PackedScene>,
    /// The global position, as a `Vector2` or a `Vector3`.
    pub position: Variant,
    pub kind: String,
    pub tile: IVec2,
}

/// Moves a scene's root to a global position, and keeps the root's own position as an offset. Returns false if
/// the root is not a node of the position's dimension.
fn place(root: &Gd<Node>, parent: &Gd<Node>, position: &Variant) -> bool {
    if let Ok(mut root) = root.clone().try_cast::<Node3D>()
        && let Ok(position) = position.try_to::<Vector3>()
    {
        // The parent is a generated child with no transform of its own, and may not be in the tree yet.
        let level = parent.clone().try_cast::<Node3D>().ok().and_then(|parent| parent.get_parent_node_3d());
        let local = level.map_or(position, |level| global_transform(&level).inverse().engine() * position);
        let offset = root.get_position();
        root.set_position(local + offset);
        true
    } else if let Ok(mut root) = root.clone().try_cast::<Node2D>()
        && let Ok(position) = position.try_to()
    {
        root.translate(
            parent.clone().try_cast::<Node2D>().map_or(position, |parent| parent.to_local(position)),
        );
        true
    } else {
        false
    }
}

/// Instantiates the scenes under `parent`. It stops if one of their scripts frees or replaces the level.
pub fn add_scenes(mut parent: Gd<Node>, placements: &[ScenePlacement]) {
    let mut misplaced = None;
    for placement in placements {
        if !parent.is_instance_valid() || parent.get_parent().is_none() {
            break;
        }
        let Some(mut root) = placement.scene.instantiate() else { continue };
        // Instantiating runs the `_init()` of the scene's scripts.
        if !parent.is_instance_valid() {
            root.free();
            break;
        }
        root.set_meta("spawn_kind", &placement.kind.to_variant());
        root.set_meta("spawn_tile", &placement.tile.engine().to_variant());
        if !place(&root, &parent, &placement.position) {
            misplaced = Some(placement);
        }
        parent.add_child(&root);
    }
    if let Some(ScenePlacement { kind, position, .. }) = misplaced {
        let class = if position.get_type() == VariantType::VECTOR3 { "Node3D" } else { "Node2D" };
        godot::global::push_warning(vslice![format!(
            "Karst: a scene for \"{kind}\" cannot be put in its place, since its root is no {class}"
        )]);
    }
}
