//! The `KarstTreeDraft` class, on which the tree editor works.

use godot::global::Error;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyUsageFlags};
use karst_ai::BlackboardValue;
use karst_ai::{CATALOG, CatalogEntry, FormField, FormWidget, PartCategory, PartKind, TreeDraft};
use karst_base::RonText;

use karst_godot_ai::values::{from_variant, to_variant};
use karst_scene::files::{read_text, write_file};
use karst_scene::last_error::Failure;

/// A behaviour tree's text while the editor changes it. It exists only in the editor.
///
/// A part has an address such as `root/children/0/decorators/1`. A change that cannot be made leaves
/// the text as it was, and `get_last_error()` says why.
#[derive(GodotClass)]
#[class(init, tool)]
pub struct KarstTreeDraft {
    draft: Option<TreeDraft>,
    path: GString,
    last_error: String,
}

#[godot_api]
impl KarstTreeDraft {
    /// Takes any RON with a known version and a root. Subtrees are looked for beside `path`.
    #[func]
    fn parse(&mut self, text: GString, path: GString) -> Error {
        let parsed = TreeDraft::parse(&text.to_string()).map_err(|cause| Failure::in_file(&path, cause));
        let outcome = parsed.map(|draft| {
            self.draft = Some(draft);
            self.path = path;
        });
        self.record_error(outcome)
    }

    /// The same for a file.
    #[func]
    fn load_file(&mut self, path: GString) -> Error {
        match read_text(&path) {
            Ok(text) => self.parse(GString::from(&text), path),
            Err(failure) => self.record_error(Err(failure)),
        }
    }

    /// Writes the whole file or nothing.
    #[func]
    fn save_file(&mut self, path: GString, with_crlf: bool) -> Error {
        let text = self.get_text().to_string().replace('\n', if with_crlf { "\r\n" } else { "\n" });
        self.record_error(write_file(&path, text.as_bytes()))
    }

    /// As it was read until it is changed, and tidy from then on. Comments stay.
    #[func]
    fn get_text(&self) -> GString {
        self.draft.as_ref().map_or("", TreeDraft::text).into()
    }

    /// Why the last change or file failed, or nothing if it worked.
    #[func]
    fn get_last_error(&self) -> GString {
        GString::from(&self.last_error)
    }

    /// Each part's `address`, `group`, `kind`, `title`, `summary` and `mistakes`, in the order of the text.
    #[func]
    fn get_outline(&self) -> Array<VarDictionary> {
        let mut read = |path: &str| read_text(&path.into()).map_err(|failure| failure.message);
        let path = Some(self.path.to_string()).filter(|path| !path.is_empty()).unwrap_or("res://".into());
        let (mut rows, others) =
            self.draft.as_ref().map(|draft| draft.outline(&path, &mut read)).unwrap_or_default();
        if let Some(root) = rows.first_mut() {
            root.mistakes.extend(others);
        }
        let describe = |row: karst_ai::OutlineRow| {
            vdict! {
                "address" => row.address.as_str(),
                "group" => group(row.part, row.takes_children),
                "kind" => row.kind.as_str(),
                "title" => row.title.as_str(),
                "summary" => row.summary.as_str(),
                "mistakes" => row.mistakes.join("; ").as_str(),
            }
        };
        rows.into_iter().map(describe).collect()
    }

    /// A part's fields as a property list, each with its `value`.
    #[func]
    fn get_form(&self, address: GString) -> Array<VarDictionary> {
        self.draft.iter().flat_map(|draft| draft.form(&address.to_string())).map(property).collect()
    }

    /// An option is given by its number or its name. `properties/NAME` is a variable of a script, and null unsets it.
    #[func]
    fn set_field(&mut self, address: GString, field: GString, value: Variant) {
        let address = address.to_string();
        let name = field.to_string();
        self.change(|draft| {
            let widget =
                draft.form(&address).into_iter().find(|field| field.name == name).map(|field| field.widget);
            let value = match (widget, from_variant(&value)?) {
                (Some(FormWidget::Options(options)), BlackboardValue::Int(index)) => options
                    .get(index as usize)
                    .map(|option| BlackboardValue::Text(option.0.clone()))
                    .unwrap_or_default(),
                (_, value) => value,
            };
            draft.set_field(&address, &name, &value)
        });
    }

    /// A part and all that is in it, as text for `insert()`.
    #[func]
    fn copy(&mut self, address: GString) -> GString {
        GString::from(&self.change(|draft| draft.copy(&address.to_string())))
    }

    /// Adds a part before `anchor` if `side` is −1, after it if 1, and into it if 0. Returns its address.
    #[func]
    fn insert(&mut self, text: GString, anchor: GString, side: i32) -> GString {
        GString::from(
            &self
                .change(|draft| draft.insert(&text.to_string().replace('\r', ""), &anchor.to_string(), side)),
        )
    }

    /// Moves a part likewise.
    #[func]
    fn relocate(&mut self, address: GString, anchor: GString, side: i32) -> GString {
        GString::from(&self.change(|draft| draft.relocate(&address.to_string(), &anchor.to_string(), side)))
    }

    /// Deletes a part and all that is in it.
    #[func]
    fn remove(&mut self, address: GString) {
        self.change(|draft| draft.remove(&address.to_string()));
    }

    /// Each key's `name`, `type`, `is_built_in` and `is_shared`.
    #[func]
    fn get_keys(&self) -> Array<VarDictionary> {
        let describe = |key: karst_ai::KeyRow| {
            vdict! {
                "name" => key.name.as_str(),
                "type" => key.kind.map(|kind| format!("{kind:?}")).unwrap_or_default().as_str(),
                "is_built_in" => key.is_built_in,
                "is_shared" => key.is_shared,
            }
        };
        self.draft.iter().flat_map(TreeDraft::keys).map(describe).collect()
    }

    /// Changes the key `old`, or adds one. Parts that use it follow a new name.
    #[func]
    fn set_key(&mut self, old: GString, name: GString, key_type: GString) {
        self.change(|draft| {
            let kind = RonText::new(&key_type.to_string()).parse().map_err(|cause| cause.message)?;
            draft.set_key(&old.to_string(), &name.to_string(), kind)
        });
    }

    /// Says whether a squad shares a key.
    #[func]
    fn set_key_shared(&mut self, name: GString, is_shared: bool) {
        self.change(|draft| draft.set_key_shared(&name.to_string(), is_shared));
    }

    /// Parts that use it become mistakes.
    #[func]
    fn remove_key(&mut self, name: GString) {
        self.change(|draft| draft.remove_key(&name.to_string()));
    }

    /// Whether a field that has `is_ron` can take this text.
    #[func]
    fn is_ron(text: GString) -> bool {
        TreeDraft::is_ron(&text.to_string())
    }

    /// Each built-in part's `group`, `kind`, `title`, `help`, and `text` for `insert()`.
    #[func]
    fn get_catalog() -> Array<VarDictionary> {
        let parts = |entry: &'static CatalogEntry| {
            let first =
                if entry.category == PartCategory::Decorator { PartKind::Decorator } else { PartKind::Node };
            [first]
                .into_iter()
                .chain((entry.category == PartCategory::TaskOrService).then_some(PartKind::Service))
                .map(|part| {
                    palette_entry(
                        group(part, entry.category == PartCategory::Composite),
                        entry.kind,
                        entry.help,
                        &entry.template(),
                    )
                })
        };
        CATALOG.iter().flat_map(parts).collect()
    }

    /// The same for a script, in the group `Tasks`, `Decorators` or `Services`. A `KarstDecorator` has the
    /// kind `ScriptDecorator`.
    #[func]
    fn get_script_entry(
        path: GString,
        group: GString,
        #[opt(default = "Script")] kind: GString,
    ) -> VarDictionary {
        let path = path.to_string();
        palette_entry(&group.to_string(), &kind.to_string(), &path, &format!("{kind}(path: {path:?})"))
    }
}

impl KarstTreeDraft {
    fn record_error(&mut self, outcome: Result<(), Failure>) -> Error {
        let Failure { code, message } = outcome.err().unwrap_or(Failure::new(Error::OK, ""));
        self.last_error = message;
        code
    }

    fn change<T: Default>(&mut self, change: impl FnOnce(&mut TreeDraft) -> Result<T, String>) -> T {
        let outcome = self.draft.as_mut().ok_or("no tree is open".to_owned()).and_then(change);
        self.last_error = outcome.as_ref().err().cloned().unwrap_or_default();
        outcome.unwrap_or_default()
    }
}

fn group(part: PartKind, is_composite: bool) -> &'static str {
    if is_composite { "Composites" } else { ["Decorators", "Services", "Tasks"][part as usize] }
}

fn palette_entry(group: &str, kind: &str, help: &str, template: &str) -> VarDictionary {
    let text = match group {
        "Decorators" => template.to_owned(),
        "Services" => format!("(kind: {template}, interval: 0.5)"),
        _ => format!("(kind: {template})"),
    };
    vdict! { "group" => group, "kind" => kind, "title" => kind, "help" => help, "text" => text.as_str() }
}

fn property(FormField { name, widget, value, .. }: FormField) -> VarDictionary {
    let is_ron = widget == FormWidget::Ron;
    let (hint, hint_string, value) = match widget {
        FormWidget::Options(options) => {
            let index = options
                .iter()
                .position(|(option, _)| value == BlackboardValue::Text(option.clone()))
                .unwrap_or(0);
            // The inspector splits its options at these.
            let names: Vec<_> = options.iter().map(|(option, _)| option.replace([',', ':'], " ")).collect();
            (PropertyHint::ENUM, names.join(","), (index as i64).to_variant())
        }
        FormWidget::File(filter) => (PropertyHint::FILE_PATH, filter.into(), to_variant(&value)),
        FormWidget::Count(_) => (PropertyHint::RANGE, "0,32,1".into(), to_variant(&value)),
        FormWidget::Plain | FormWidget::Ron => (PropertyHint::NONE, String::new(), to_variant(&value)),
    };
    vdict! {
        "name" => name.as_str(),
        "type" => value.get_type(),
        "hint" => hint,
        "hint_string" => hint_string.as_str(),
        "usage" => PropertyUsageFlags::EDITOR,
        "value" => &value,
        "is_ron" => is_ron,
    }
}
