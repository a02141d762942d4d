//! Karst's editor plugin. Its panels are scripts in the addon's `editor` folder.

mod box_gizmo;
mod elevation_importer;
mod probe;
mod tree_draft;

use godot::classes::{Camera3D, EditorPlugin, GDScript, IEditorPlugin, InputEvent, ResourceLoader};
use godot::global::Error;
use godot::prelude::*;

use self::box_gizmo::KarstBoxGizmo;
use self::elevation_importer::{KarstElevationImporter, KarstZipFinder};
pub use self::probe::{register_probe, unregister_probe};
use karst_scene::files::addon_path;

#[derive(GodotClass)]
#[class(init, tool, internal, base = EditorPlugin)]
struct KarstEditorPlugin {
    gizmo: Option<Gd<KarstBoxGizmo>>,
    importer: Option<(Gd<KarstZipFinder>, Gd<KarstElevationImporter>)>,
    tools: Option<Gd<Node>>,
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for KarstEditorPlugin {
    fn get_plugin_name(&self) -> GString {
        "Karst".into()
    }

    fn enter_tree(&mut self) {
        let gizmo = KarstBoxGizmo::with_materials();
        self.base_mut().add_node_3d_gizmo_plugin(&gizmo);
        self.gizmo = Some(gizmo);

        let finder = KarstZipFinder::new_gd();
        let importer = KarstElevationImporter::new_gd();
        ResourceLoader::singleton().add_resource_format_loader(&finder);
        self.base_mut().add_import_plugin(&importer);
        self.importer = Some((finder, importer));

        let script = try_load::<GDScript>(&addon_path("editor/tools.gd")).ok();
        self.tools = script.and_then(|mut script| script.instantiate(&[]).try_to().ok());
        if let Some(tools) = self.tools.clone() {
            self.base_mut().add_child(&tools);
        }
        self.base_mut().set_input_event_forwarding_always_enabled();
    }

    fn exit_tree(&mut self) {
        self.call_tools("remove", &[]);
        if let Some(tools) = self.tools.take() {
            let _released = self.base_mut();
            tools.free();
        }
        if let Some((finder, importer)) = self.importer.take() {
            self.base_mut().remove_import_plugin(&importer);
            ResourceLoader::singleton().remove_resource_format_loader(&finder);
        }
        if let Some(gizmo) = self.gizmo.take() {
            self.base_mut().remove_node_3d_gizmo_plugin(&gizmo);
        }
    }

    fn handles(&self, object: Gd<Object>) -> bool {
        object.is_class("KarstBehaviorTree")
    }

    fn edit(&mut self, object: Option<Gd<Object>>) {
        if let Some(tree) = object {
            self.call_tools("edit", vslice![tree]);
        }
    }

    fn forward_3d_gui_input(&mut self, camera: Option<Gd<Camera3D>>, event: Option<Gd<InputEvent>>) -> i32 {
        self.call_tools("handle_view_input", vslice![camera, event]).try_to().unwrap_or_default()
    }

    fn save_external_data(&mut self) {
        self.call_tools("save", &[]);
    }

    /// The editor calls this before it runs the game.
    fn build(&mut self) -> bool {
        self.call_tools("save", &[]);
        true
    }

    fn get_unsaved_status(&self, for_scene: GString) -> GString {
        let status = self.tools.clone().map(|mut tools| tools.call("get_unsaved_status", vslice![for_scene]));
        status.and_then(|status| status.try_to().ok()).unwrap_or_default()
    }
}

#[godot_api]
impl KarstEditorPlugin {
    /// Returns the F1 help of each class, which scripts cannot get from the editor.
    #[func]
    fn get_help() -> PackedStringArray {
        godot::docs::__gather_xml_docs().map(|xml| GString::from(&xml)).collect()
    }

    /// Corrects the paths in a `.ron` file. `moves` maps old paths to new ones.
    #[func]
    fn follow_moves(path: GString, moves: VarDictionary) -> Error {
        karst_scene::files::follow_moves(&path, &moves)
    }
}

impl KarstEditorPlugin {
    fn call_tools(&mut self, method: &str, arguments: &[Variant]) -> Variant {
        let Some(mut tools) = self.tools.clone() else { return Variant::nil() };
        let _released = self.base_mut();
        tools.call(method, arguments)
    }
}
