//! The `KarstBehaviorTree` resource.

use std::sync::Arc;

use godot::classes::ResourceLoader;
use godot::global::Error;
use godot::prelude::*;
use karst_ai::BehaviorTree;
use karst_base::{SettingError, TextError};
use karst_scene::files::read_text;
use karst_scene::last_error::{Failure, LastError};
use karst_scene::threads::threads;
use karst_scene::watched::Subscribers;

/// A behaviour tree, as loaded from a `.ron` file. Any number of characters can share one.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct KarstBehaviorTree {
    /// The RON text. Setting it is the same as calling `parse()`.
    #[export(storage)]
    #[var(set)]
    source: GString,
    tree: Option<Arc<BehaviorTree>>,
    subscribers: Subscribers,
    last_error: LastError,
    base: Base<Resource>,
}

#[threads(any)]
#[godot_api]
impl KarstBehaviorTree {
    /// Reads a tree from RON text. On an error, the tree from before stays in use.
    #[func]
    fn parse(&mut self, text: GString) -> Error {
        let path = self.base().get_path();
        self.read(text, &if path.is_empty() { "the tree's text".into() } else { path })
    }

    /// Reads a tree from a file. On an error, the tree from before stays in use.
    #[func]
    pub fn load_file(&mut self, path: GString) -> Error {
        match read_text(&path) {
            Ok(text) => self.read(GString::from(&text), &path),
            Err(failure) => self.last_error.report("KarstBehaviorTree", failure),
        }
    }

    /// The keys that it declares. Each has a `name`, a Variant `type`, a `starting_value` and `is_shared`.
    #[func]
    fn get_keys(&self) -> Array<VarDictionary> {
        let describe = |key: &karst_ai::KeyDeclaration| {
            vdict! {
                "name" => key.name.as_str(),
                "type" => crate::values::variant_type(key.kind),
                "starting_value" => &crate::values::to_variant(&key.starting_value),
                "is_shared" => key.is_shared,
            }
        };
        self.tree.iter().flat_map(|tree| tree.keys()).map(describe).collect()
    }

    /// Why the last text could not be read, with its line and column, or nothing if it could.
    #[func]
    pub fn get_last_error(&self) -> GString {
        self.last_error.get()
    }

    #[func]
    fn set_source(&mut self, text: GString) {
        // The editor sets the empty default before it copies a reloaded file in.
        if text.is_empty() {
            self.source = text;
        } else {
            self.parse(text);
        }
    }
}

impl KarstBehaviorTree {
    /// Returns the last tree that was read without an error.
    pub fn tree(&self) -> Option<Arc<BehaviorTree>> {
        self.subscribers.note_use();
        self.tree.clone()
    }

    pub fn check(&self) -> Result<(), SettingError> {
        match (self.last_error.get(), &self.tree) {
            (mistake, _) if !mistake.is_empty() => {
                Err(SettingError(format!("its behavior tree has a mistake: {mistake}")))
            }
            (_, None) => Err(SettingError("its behavior tree is empty; load a .ron file instead".into())),
            _ => Ok(()),
        }
    }

    pub fn warnings(tree: Option<&Gd<Self>>) -> PackedStringArray {
        let mistake = tree.and_then(|tree| tree.bind().check().err());
        karst_scene::watched::SettingChecks { mistake }.warnings()
    }

    fn read(&mut self, text: GString, origin: &GString) -> Error {
        let parsed = parse(&text.to_string(), origin);
        // The text is kept even when broken, so that saving the resource loses nothing that was typed.
        self.source = text;
        let code = match parsed {
            Ok(tree) => {
                self.tree = Some(Arc::new(tree));
                self.last_error.clear();
                Error::OK
            }
            Err(cause) => self.last_error.report("KarstBehaviorTree", Failure::in_file(origin, cause)),
        };
        self.subscribers.note_change();
        self.base_mut().emit_changed();
        code
    }

    /// Lists the subtrees and scripts that a tree's text names.
    pub fn files_in(text: &str, path: &GString) -> Vec<GString> {
        parse(text, path).iter().flat_map(BehaviorTree::files).map(GString::from).collect()
    }

    /// Loads the tree in a file, which must have no mistake.
    pub fn load_checked(path: &str) -> Result<Gd<Self>, String> {
        let mut loader = ResourceLoader::singleton();
        let is_tree = ["ron", "tres", "res"].iter().any(|end| path.to_lowercase().ends_with(end))
            && loader.exists(path);
        let resource = is_tree.then(|| loader.load(path)?.try_cast::<Self>().ok()).flatten();
        let resource = resource.ok_or_else(|| format!("there is no behaviour tree at {path}"))?;
        let mistake = resource.bind().tree.is_none().then(|| resource.bind().get_last_error().to_string());
        mistake.map_or(Ok(resource), Err)
    }
}

/// Text that is in no file names other files from the project's folder.
fn parse(text: &str, origin: &GString) -> Result<BehaviorTree, TextError> {
    let origin = if origin.contains("/") { origin.to_string() } else { "res://".into() };
    BehaviorTree::parse_file(text, &origin, &mut |path| {
        read_text(&path.into()).map_err(|failure| failure.message)
    })
}
