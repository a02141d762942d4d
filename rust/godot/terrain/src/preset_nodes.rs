//! The scatters, the grass and the water that a preset brings along, on their way into it and back.

use godot::builtin::AnyArray;
use godot::classes::ClassDb;
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use karst_base::SettingError;
use karst_scene::last_error::Failure;
use karst_terrain::layers::ScriptValue;
use karst_terrain::{NodeClass, PresetNode};

use crate::functions::{set_values, value_of};
use crate::mask::KarstMask;
use crate::properties::{PropertyReader, load_file, own_file, resources_of};

/// This marks the nodes and resources that a preset added, so that the next preset removes them.
pub const FROM_PRESET_META: &str = "_karst_preset";
const CLASSES: [NodeClass; 4] =
    [NodeClass::KarstWater, NodeClass::KarstScatter, NodeClass::KarstGrass, NodeClass::KarstLSystem];
const MASKS: &str = "masks";
const AVOIDED: &str = "avoided_scatters";

/// Lists the stored properties that a class itself declares. For an array of resources it also has their class.
fn properties_of(class: &str) -> Vec<(StringName, Option<String>)> {
    let describe = |property: VarDictionary| {
        let usage = PropertyUsageFlags::from_ord(property.get("usage")?.try_to::<i64>().ok()? as u64);
        let is_array = property.get("type")?.try_to::<i32>().ok()? == VariantType::ARRAY.ord();
        let hint = property.get("hint_string")?.to_string();
        let element = hint.rsplit(':').next().filter(|_| is_array).map(String::from);
        usage
            .is_set(PropertyUsageFlags::STORAGE)
            .then_some((property.get("name")?.try_to_relaxed().ok()?, element))
    };
    let list = ClassDb::singleton().class_get_property_list_ex(class).no_inheritance(true).done();
    list.iter_shared().filter_map(describe).collect()
}

fn fill(node: &mut Gd<Node>, settings: &mut PresetNode) -> Result<(), Failure> {
    let refuse = |cause: String| Failure::new(Error::ERR_INVALID_DATA, cause);
    let class = format!("{:?}", settings.class);
    let known = properties_of(&class);
    if !settings.name.is_empty() {
        node.set_name(&settings.name);
    }
    if let Some(preset) = &settings.preset {
        let names = node
            .has_method("get_preset_names")
            .then(|| node.call("get_preset_names", &[]).to::<PackedStringArray>());
        if !names.unwrap_or_default().contains(&GString::from(preset)) {
            return Err(refuse(format!("{class} has no preset `{preset}`")));
        }
        node.call("load_preset", vslice![preset.as_str()]);
    }
    let plain: Vec<_> =
        known.iter().filter(|(_, element)| element.is_none()).map(|(name, _)| name.clone()).collect();
    set_values(node, &class, &plain, &settings.properties)?;
    let element_of = |wanted: &str| {
        let found = known.iter().find(|(name, _)| *name == wanted).and_then(|(_, element)| element.clone());
        found.ok_or_else(|| refuse(format!("{class} has no array `{wanted}`")))
    };
    for (name, paths) in &settings.files {
        let element = element_of(name)?;
        let load = |path: &String| {
            let resource = load_file::<Resource>(path, &element)?;
            resource
                .is_class(&element)
                .then(|| resource.to_variant())
                .ok_or_else(|| refuse(format!("{path} is no {element}")))
        };
        node.set(name, &paths.iter().map(load).collect::<Result<VarArray, _>>()?.to_variant());
    }
    if !settings.masks.is_empty() {
        element_of(MASKS)?;
        node.set(MASKS, &resources_of::<KarstMask>(&mut settings.masks)?.to_variant());
    }
    add_all(node, &mut settings.children)
}

fn add_all(parent: &mut Gd<Node>, all: &mut [PresetNode]) -> Result<(), Failure> {
    let mut nodes = Vec::new();
    for settings in all.iter_mut() {
        let mut node = ClassDb::singleton().instantiate(&format!("{:?}", settings.class)).to::<Gd<Node>>();
        let outcome = fill(&mut node, settings);
        parent.add_child_ex(&node).force_readable_name(true).done();
        outcome.map_err(|failure| {
            Failure::new(failure.code, format!("in the node {}, {}", node.get_name(), failure.message))
        })?;
        nodes.push(node);
    }
    for (settings, node) in all.iter().zip(&nodes).filter(|(settings, _)| !settings.avoids.is_empty()) {
        let find = |name: &String| {
            let index =
                all.iter().position(|other| other.name == *name && other.class == NodeClass::KarstScatter);
            let cause = || format!("{} avoids `{name}`, which is no scatter of this preset", node.get_name());
            index
                .map(|index| nodes[index].to_variant())
                .ok_or_else(|| Failure::new(Error::ERR_INVALID_DATA, cause()))
        };
        node.clone()
            .set(AVOIDED, &settings.avoids.iter().map(find).collect::<Result<VarArray, _>>()?.to_variant());
    }
    Ok(())
}

/// Nodes that have been made for a preset. Unless they are added to a terrain, they are freed.
pub struct BroughtNodes(Gd<Node>);

impl BroughtNodes {
    pub fn new(all: &mut [PresetNode]) -> Result<Self, Failure> {
        let mut brought = Self(Node::new_alloc());
        add_all(&mut brought.0, all).map(|()| brought)
    }

    /// Takes the place of those that an earlier preset has brought.
    pub fn add_to(mut self, terrain: &mut Gd<Node>) {
        for mut old in terrain.get_children().iter_shared().filter(|child| child.has_meta(FROM_PRESET_META)) {
            old.queue_free();
            terrain.remove_child(&old);
        }
        for mut node in self.0.get_children().iter_shared() {
            // A script that hears of a new child may free the terrain.
            if !terrain.is_instance_valid() {
                return;
            }
            self.0.remove_child(&node);
            node.set_meta(FROM_PRESET_META, &true.to_variant());
            terrain.add_child_ex(&node).force_readable_name(true).done();
            if node.is_instance_valid() && node.get_parent().as_ref() == Some(terrain) {
                let owner = terrain.get_owner().unwrap_or_else(|| terrain.clone());
                node.set_owner(&owner);
                node.get_children().iter_shared().for_each(|mut child| child.set_owner(&owner));
            }
        }
    }
}

impl Drop for BroughtNodes {
    fn drop(&mut self) {
        self.0.clone().free();
    }
}

fn class_of(node: &Gd<Node>) -> Option<NodeClass> {
    CLASSES.into_iter().find(|class| node.is_class(&format!("{class:?}")))
}

/// Reads the scatters, the grass and the water among a terrain's children.
pub fn read_nodes(reader: &mut PropertyReader) -> Result<Vec<PresetNode>, SettingError> {
    let children = reader.owner.get_children();
    let is_plant = |node: &Gd<Node>| class_of(node).is_some_and(|class| class != NodeClass::KarstLSystem);
    children.iter_shared().filter(is_plant).map(|node| read_node(reader, &node)).collect()
}

fn read_node(reader: &mut PropertyReader, node: &Gd<Node>) -> Result<PresetNode, SettingError> {
    let name = node.get_name().to_string();
    let refuse = |what: &str| SettingError(format!("a preset cannot hold {what}"));
    let class = class_of(node).ok_or_else(|| {
        refuse(&format!("the node {name}; put its model into the scatter's meshes or scenes"))
    })?;
    let class_name = format!("{class:?}");
    let mut settings = PresetNode { class, name: name.clone(), ..PresetNode::default() };
    for (property, element) in properties_of(&class_name) {
        let value = node.get(&property);
        let unsaved =
            || refuse(&format!("`{property}` of {name}, which is in no file of its own; save that first"));
        let items = || value.to::<AnyArray>().iter_shared().filter(Variant::booleanize).collect::<Vec<_>>();
        if property == MASKS {
            settings.masks = reader.read_masks(&node.clone().upcast(), MASKS)?;
        } else if property == AVOIDED {
            let others = items().into_iter().filter_map(|item| item.try_to::<Gd<Node>>().ok());
            let siblings = others.filter(|other| other.get_parent() == node.get_parent());
            settings.avoids = siblings.map(|other| other.get_name().to_string()).collect();
        } else if element.is_some() {
            let path = |item: &Variant| own_file(&item.try_to::<Gd<Resource>>().ok()?.get_path());
            let paths: Vec<_> = items().iter().map(path).collect::<Option<_>>().ok_or_else(unsaved)?;
            settings.files.extend((!paths.is_empty()).then(|| (property.to_string(), paths)));
        } else if value_of(&value)
            != value_of(&ClassDb::singleton().class_get_property_default_value(&class_name, &property))
        {
            let own = Some(value_of(&value)).filter(|value| *value != ScriptValue::Other);
            settings.properties.insert(property.to_string(), own.ok_or_else(unsaved)?);
        }
    }
    if class == NodeClass::KarstScatter {
        let kinds = node.get_children();
        settings.children =
            kinds.iter_shared().map(|child| read_node(reader, &child)).collect::<Result<_, _>>()?;
    }
    Ok(settings)
}
