//! Finds the terrain that a grass or a scatter stands on.

use godot::prelude::*;
use karst_godot_terrain::{ProceduralTerrain, TERRAIN_GROUP, TerrainView};
use karst_scene::objects::members;

pub type TerrainAndView = (Gd<ProceduralTerrain>, TerrainView);

/// Returns the node's nearest ancestor that is a terrain, or else the first terrain in its world.
pub fn terrain_of(node: &Node3D) -> Option<Gd<ProceduralTerrain>> {
    let ancestors = std::iter::successors(node.get_parent(), |node| node.get_parent());
    let is_here = |terrain: &Gd<ProceduralTerrain>| {
        node.is_inside_tree() && terrain.get_world_3d() == node.get_world_3d()
    };
    ancestors
        .filter_map(|node| node.try_cast().ok())
        .find(|terrain| !node.is_inside_tree() || is_here(terrain))
        .or_else(|| members(TERRAIN_GROUP).into_iter().find(is_here))
}

/// Returns `None` unless the node has a generated terrain in the tree.
pub fn terrain_and_view<T: Inherits<Node3D>>(node: &Gd<T>) -> Option<TerrainAndView> {
    let terrain = node.is_instance_valid().then(|| terrain_of(&node.clone().upcast::<Node3D>()))?;
    let terrain = terrain.filter(|terrain| terrain.is_inside_tree())?;
    // Generating runs scripts, which may free the node.
    let view = ProceduralTerrain::current_view(&terrain).filter(|_| node.is_instance_valid())?;
    Some((terrain, view))
}

pub fn missing_terrain_warning(node: &Node3D) -> Option<GString> {
    terrain_of(node)
        .is_none()
        .then(|| "Add a ProceduralTerrain to the scene, best as this node's parent.".into())
}
