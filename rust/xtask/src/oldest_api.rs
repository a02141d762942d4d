//! Checks that the addon's scripts use nothing that Godot 4.5 lacks. The engine that runs the tests is newer.
//!
//! The scripts are statically typed, so their declarations give the class of most receivers. Any other name is
//! reported only if no class of 4.5 has it.

use std::collections::{HashMap, HashSet};

use gdextension_api::{version_4_5, version_4_6, version_4_7};
use regex::Regex;
use serde_json::Value;

use crate::{addon, root};

/// The class that holds global functions and constants.
const GLOBAL: &str = "";

#[derive(Default)]
struct Class {
    parent: Option<String>,
    members: HashSet<String>,
}

struct Api(HashMap<String, Class>);

fn items<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[key].as_array().into_iter().flatten()
}

fn name_of(value: &Value) -> String {
    value["name"].as_str().unwrap().to_owned()
}

impl Api {
    fn read(json: &str) -> Self {
        let api: Value = serde_json::from_str(json).unwrap();
        let members = |owner: &Value, lists: &[&str]| -> HashSet<String> {
            let listed = || lists.iter().flat_map(|list| items(owner, list));
            listed()
                .chain(listed().flat_map(|enumeration| items(enumeration, "values")))
                .map(name_of)
                .collect()
        };
        let mut classes = HashMap::new();
        for class in items(&api, "classes").chain(items(&api, "builtin_classes")) {
            let members =
                members(class, &["methods", "properties", "members", "signals", "constants", "enums"]);
            classes.insert(
                name_of(class),
                Class { parent: class["inherits"].as_str().map(String::from), members },
            );
        }
        let members = members(&api, &["utility_functions", "global_enums", "classes", "builtin_classes"]);
        classes.insert(GLOBAL.into(), Class { parent: None, members });
        Self(classes)
    }

    fn has(&self, class: &str, member: &str) -> bool {
        let mut ancestry =
            std::iter::successors(self.0.get(class), |class| self.0.get(class.parent.as_ref()?));
        ancestry.any(|class| class.members.contains(member))
    }

    fn has_anywhere(&self, member: &str) -> bool {
        self.0.values().any(|class| class.members.contains(member))
    }
}

struct Checker {
    oldest: Api,
    newer: [Api; 2],
    /// The names that Karst declares itself.
    own_names: HashSet<String>,
}

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){}", text.replace("NAME", "[A-Za-z_][A-Za-z0-9_]*"))).unwrap()
}

impl Checker {
    fn new(own_sources: &str) -> Self {
        let declaration = pattern(r"\b(?:func|var|const|signal|enum|class|fn) (NAME)|(NAME): ");
        let name = |found: regex::Captures| found.get(1).or(found.get(2)).unwrap().as_str().to_owned();
        Self {
            oldest: Api::read(&version_4_5::load_extension_api_json()),
            newer: [version_4_6::load_extension_api_json(), version_4_7::load_extension_api_json()]
                .map(|json| Api::read(&json)),
            own_names: declaration.captures_iter(own_sources).map(name).collect(),
        }
    }

    fn is_too_new(&self, class: Option<&str>, name: &str) -> bool {
        match class {
            Some(class) => !self.oldest.has(class, name) && self.newer.iter().any(|api| api.has(class, name)),
            None => {
                !self.own_names.contains(name)
                    && !self.oldest.has_anywhere(name)
                    && self.newer.iter().any(|api| api.has_anywhere(name))
            }
        }
    }

    fn names_too_new(&self, script: &str) -> Vec<String> {
        let code = Regex::new(r#"(?s)""".*?"""|"(?:[^"\\]|\\.)*"|#[^\n]*"#).unwrap().replace_all(script, "");
        let declared = pattern("(NAME): (NAME)");
        let types: HashMap<&str, &str> =
            declared.captures_iter(&code).map(|found| found.extract().1.into()).collect();
        let own_class =
            pattern("extends (NAME)").captures(&code).map_or(GLOBAL, |found| found.extract::<1>().1[0]);
        let mut too_new = Vec::new();
        for chain in pattern(r"\.?NAME(?:\.NAME)*").find_iter(&code).map(|chain| chain.as_str()) {
            let names: Vec<_> = chain.split('.').collect();
            let receiver = types.get(names[0]).unwrap_or(&names[0]);
            let class =
                Some(*receiver).filter(|class| !class.is_empty() && self.oldest.0.contains_key(*class));
            for (index, name) in names.iter().enumerate() {
                let is_too_new = match index {
                    0 if types.contains_key(name) || code.contains(&format!("func {name}(")) => false,
                    0 => [own_class, GLOBAL].iter().any(|class| self.is_too_new(Some(class), name)),
                    1 => self.is_too_new(class, name),
                    _ => self.is_too_new(None, name),
                };
                if is_too_new {
                    too_new.push((*name).to_owned());
                }
            }
        }
        too_new
    }
}

fn sources(folder: &str, extension: &str) -> Vec<(String, String)> {
    let folder = root().join(folder);
    let names = addon::files_in(&folder).unwrap().into_iter().filter(|name| name.ends_with(extension));
    names.map(|name| (name.clone(), std::fs::read_to_string(folder.join(name)).unwrap())).collect()
}

#[test]
fn no_script_uses_what_the_oldest_engine_lacks() {
    let mut scripts = sources("addons/karst", ".gd");
    scripts
        .extend(sources("godot_project", ".gd").into_iter().filter(|(name, _)| !name.starts_with("addons/")));
    let bindings = sources("rust/godot", ".rs");
    let checker =
        Checker::new(&scripts.iter().chain(&bindings).map(|(_, text)| text.as_str()).collect::<String>());
    assert!(scripts.len() > 40);
    let found = scripts.iter().map(|(name, text)| (name, checker.names_too_new(text)));
    assert_eq!(found.filter(|(_, names)| !names.is_empty()).collect::<Vec<_>>(), []);
}

#[test]
fn each_way_of_using_something_newer_is_found() {
    let script = r#"extends SceneTree
var thread: Thread = Thread.new()  # is_main_thread()
func run(node: Node) -> void:
	EditorInterface.set_object_edited(node, true)
	EditorInterface.call(&"set_object_edited", node, true)
	print(thread.is_main_thread(), EditorDock.new(), node.get_tree().change_scene_to_node(node))
	change_scene_to_node(node)
"#;
    assert_eq!(
        Checker::new("").names_too_new(script),
        ["set_object_edited", "is_main_thread", "EditorDock", "change_scene_to_node", "change_scene_to_node"]
    );
}
