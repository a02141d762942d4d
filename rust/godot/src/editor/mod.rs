//! What Karst adds to the editor.

mod box_gizmo;
mod elevation_importer;

use godot::classes::editor_plugin::CustomControlContainer;
use godot::classes::{Control, EditorPlugin, GDScript, IEditorPlugin};
use godot::prelude::*;

use self::box_gizmo::KarstBoxGizmo;
use self::elevation_importer::KarstElevationImporter;
use crate::files::addon_path;

#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorPlugin)]
struct KarstEditorPlugin {
    gizmo: Option<Gd<KarstBoxGizmo>>,
    importer: Option<Gd<KarstElevationImporter>>,
    terrain_bar: Option<Gd<Control>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for KarstEditorPlugin {
    fn enter_tree(&mut self) {
        let gizmo = KarstBoxGizmo::with_materials();
        self.base_mut().add_node_3d_gizmo_plugin(&gizmo);
        self.gizmo = Some(gizmo);

        let importer = KarstElevationImporter::new_gd();
        self.base_mut().add_import_plugin(&importer);
        self.importer = Some(importer);

        let script = try_load::<GDScript>(&addon_path("editor/terrain_bar.gd")).ok();
        if let Some(bar) = script.and_then(|mut script| script.instantiate(&[]).try_to::<Gd<Control>>().ok())
        {
            self.base_mut().add_control_to_container(CustomControlContainer::SPATIAL_EDITOR_MENU, &bar);
            self.terrain_bar = Some(bar);
        }
    }

    fn exit_tree(&mut self) {
        if let Some(bar) = self.terrain_bar.take() {
            self.base_mut().remove_control_from_container(CustomControlContainer::SPATIAL_EDITOR_MENU, &bar);
            bar.free();
        }
        if let Some(importer) = self.importer.take() {
            self.base_mut().remove_import_plugin(&importer);
        }
        if let Some(gizmo) = self.gizmo.take() {
            self.base_mut().remove_node_3d_gizmo_plugin(&gizmo);
        }
    }
}
