//! The methods that the engine and Karst's own scripts call by name.

use godot::classes::{NavigationMesh, NavigationMeshSourceGeometryData3D};
use godot::prelude::*;

use karst_scene::burial::{self, BurialCause};
use karst_scene::convert::ToGlam;
use karst_scene::objects::members;

use super::{ProceduralTerrain, TERRAIN_GROUP};
use crate::navmesh;
use crate::streaming::note_if_moving;

#[godot_api(secondary)]
impl ProceduralTerrain {
    /// For `KarstPlayer`. Lifts a person's body out of the terrains of its world, and returns whether it was buried.
    #[func]
    fn _lift_if_buried(body: Gd<Node3D>) -> bool {
        let cause = BurialCause::Placement { middle_height: 1.0, clearance: 0.2 };
        burial::lift_onto_any_ground(&body, body.get_global_position().glam(), cause)
    }

    #[func(gd_self)]
    fn _note_node(_this: Gd<Self>, node: Gd<Node>) {
        note_if_moving(node);
    }

    #[func(gd_self)]
    fn _stream(this: Gd<Self>) {
        Self::process_frame(&this);
    }

    #[func(gd_self)]
    fn _prepare_physics(this: Gd<Self>) {
        Self::physics_frame(&this);
    }

    #[func(gd_self)]
    fn _get_ready(mut this: Gd<Self>) {
        if std::mem::take(&mut this.bind_mut().awaits_ready_signal) {
            Self::generate_if_due(this);
        }
    }

    #[func]
    fn _invalidate_pictures(&self) {
        self.pictures.invalidate();
    }

    #[func]
    fn _note_settings_changed(&self) {
        self.preview.note_change();
    }

    #[func(gd_self)]
    fn _feed_navmesh(
        this: Gd<Self>,
        navmesh: Gd<NavigationMesh>,
        mut source: Gd<NavigationMeshSourceGeometryData3D>,
        node: Gd<Node>,
    ) {
        let is_asked = this.bind().navmesh.answers_for(&navmesh, &node);
        if let Some(view) = is_asked.then(|| Self::view_for_query(&this)).flatten() {
            navmesh::add_geometry(&view, &mut source);
        }
    }

    #[func(gd_self)]
    fn _step_navmesh(this: Gd<Self>) {
        Self::navmesh(&this).step_changes(Self::view(&this));
    }

    #[func(gd_self)]
    fn _bake_navmesh(this: Gd<Self>) {
        if let Some(mut region) = Self::navmesh(&this).region_to_bake() {
            members::<Self>(TERRAIN_GROUP)
                .iter_mut()
                .for_each(|terrain| terrain.bind_mut().navmesh.note_bake_of(&region));
            region.bake_navigation_mesh();
        }
    }
}
