//! Turns a layer's settings into GDScript.
//!
//! A field may have these attributes besides its doc comment:
//!
//! - `hint`: Godot's hint string, such as a slider's `"0,200,0.01,or_greater,suffix:m"`. For a choice, its labels.
//! - `group`: the inspector group that begins here. Its members begin with its name.
//! - `constants`: the prefix of the named constants that a choice gets.
//! - `hidden_by`: the resource property that, when set, hides this one.
//! - `shown_for`: a choice and its constant, as `method == METHOD_RIDGES`. For any other, this property is hidden.

use karst_terrain::fields::{Attributes, Choice, Field};
use karst_terrain::layers::LayerKind;

/// This is the limit of gdlint.
const LINE_LENGTH: usize = 100;

const MAKE_HEIGHTS: &str = "\
# gdlint: disable=unused-argument
## Returns the new heights of one tile, and may change and return [param heights] itself. Those are
## the land so far, in [param size].y rows of [param size].x. Height [code]z * size.x + x[/code]
## lies at [code]origin + Vector2(x, z) * cell_size[/code], in metres from the middle of the world.
## Far land has larger cells. [param land_seed] combines the terrain's seed with the layer's.
## [br][br]
## Threads: it is called on any, so it must not use the scene tree or wait for the main thread.
@warning_ignore(\"unused_parameter\")
func _make_heights(
\theights: PackedFloat32Array, size: Vector2i, origin: Vector2, cell_size: float, land_seed: int
) -> PackedFloat32Array:
\treturn heights


";

pub fn of(kind: &mut LayerKind) -> String {
    let name = kind.name();
    let (own, of_fields) = kind.fields_mut().attributes();
    let mut constants = String::new();
    let mut properties = String::new();
    let mut hiding = String::new();
    let mut methods = "";
    for ((property, field), &attributes) in kind.fields_mut().fields().into_iter().zip(of_fields) {
        if matches!(field, Field::Script(_)) {
            methods = MAKE_HEIGHTS;
            continue;
        }
        if let (Field::Choice(choice), Some(prefix)) = (&field, attribute(attributes, "constants")) {
            constants += &enumeration(property, prefix, &**choice);
        }
        if let Some(condition) = hiding_condition(attributes) {
            hiding += &format!(
                "\tif property.name == \"{property}\" and {condition}:\n\t\tproperty.usage &= ~PROPERTY_USAGE_EDITOR\n"
            );
        }
        properties += &declaration(property, &field, attributes);
        let mut conditions = of_fields.iter().filter_map(|other| hiding_condition(other));
        if conditions.any(|condition| condition.starts_with(&format!("{property} "))) {
            properties += "\t\tnotify_property_list_changed()\n";
        }
    }
    if !hiding.is_empty() {
        hiding = format!("func _validate_property(property: Dictionary) -> void:\n{hiding}\n\n");
    }
    format!(
        r#"@tool
@icon("../icons/layer.svg")
class_name Karst{name}Layer
extends KarstLayer
{help}
# `cargo run -p karst-layer-scripts` writes this file from the layer's settings. Edit those instead.

{constants}{properties}

func _init() -> void:
	# The inspector's list shows this, where the class's name would be cut off.
	resource_name = _get_kind()


{hiding}{methods}func _get_kind() -> String:
	return "{name}"
"#,
        help = help(own)
    )
}

fn hiding_condition(attributes: Attributes) -> Option<String> {
    let by_resource = attribute(attributes, "hidden_by").map(|other| format!("{other} != null"));
    by_resource.or_else(|| Some(attribute(attributes, "shown_for")?.replace("==", "!=")))
}

fn attribute(attributes: Attributes, key: &str) -> Option<&'static str> {
    attributes.iter().find(|(own, _)| *own == key).map(|(_, value)| *value)
}

/// A Rust doc comment may have longer lines than GDScript's, so its paragraphs are wrapped again.
fn help(attributes: Attributes) -> String {
    let comment: Vec<_> = attributes.iter().filter(|(key, _)| *key == "doc").map(|(_, line)| *line).collect();
    let mut lines = Vec::new();
    for paragraph in comment.split(|line| line.is_empty()) {
        let mut line = String::from("##");
        if !lines.is_empty() {
            lines.push(line.clone());
        }
        for word in paragraph.iter().flat_map(|line| line.split_whitespace()) {
            if line.chars().count() + 1 + word.chars().count() > LINE_LENGTH {
                lines.push(std::mem::replace(&mut line, "##".into()));
            }
            line = format!("{line} {word}");
        }
        lines.push(line);
    }
    lines.join("\n") + "\n"
}

/// Turns `TrueSize` into `True Size`.
fn label(name: &str) -> String {
    let spaced =
        name.chars().flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter]));
    spaced.collect::<String>().trim_start().into()
}

fn constant(prefix: &str, option: &str) -> String {
    format!("{prefix}_{}", label(option).replace(' ', "_").to_uppercase())
}

fn enumeration(property: &str, prefix: &str, choice: &dyn Choice) -> String {
    let lines: String = choice
        .options()
        .iter()
        .map(|(name, help)| format!("\t{},  ##{help}\n", constant(prefix, name)))
        .collect();
    format!("## The choices of [member {property}].\nenum {{\n{lines}}}\n\n")
}

/// Splits a hint into the arguments of an annotation, and quotes those that are no numbers.
fn arguments(hint: &str) -> String {
    let argument = |part: &str| if part.parse::<f64>().is_ok() { part.into() } else { format!("\"{part}\"") };
    hint.split(',').map(argument).collect::<Vec<String>>().join(", ")
}

fn annotation(field: &Field, hint: Option<&str>) -> String {
    match (field, hint) {
        (Field::Choice(_), Some(labels)) => format!("@export_enum({})", arguments(labels)),
        (Field::Choice(choice), None) => {
            let labels: Vec<_> = choice.options().iter().map(|(name, _)| label(name)).collect();
            format!("@export_enum({})", arguments(&labels.join(",")))
        }
        (Field::Int(_) | Field::Float(_), Some(hint)) => format!("@export_range({})", arguments(hint)),
        (Field::NodePath(_), _) => r#"@export_node_path("Node3D")"#.into(),
        (Field::Picture(_), _) => r#"@export_custom(PROPERTY_HINT_RESOURCE_TYPE, "Texture2D,Image")"#.into(),
        (_, Some(hint)) if hint.starts_with("suffix:") => {
            format!("@export_custom(PROPERTY_HINT_NONE, \"{hint}\")")
        }
        (_, Some(hint)) => format!("@export_custom(PROPERTY_HINT_RANGE, \"{hint}\")"),
        (_, None) => "@export".into(),
    }
}

fn type_and_default(field: &Field, attributes: Attributes) -> String {
    match field {
        Field::Bool(value) => format!("bool = {value}"),
        Field::Int(value) => format!("int = {value}"),
        Field::Float(value) => format!("float = {value:?}"),
        Field::Choice(choice) => match attribute(attributes, "constants") {
            Some(prefix) => {
                format!("int = {}", constant(prefix, choice.options()[choice.index() as usize].0))
            }
            None => format!("int = {}", choice.index()),
        },
        Field::Pair([x, y]) => format!("Vector2 = Vector2({x:?}, {y:?})"),
        Field::IntPair([x, y]) => format!("Vector2i = Vector2i({x}, {y})"),
        Field::Rect([x, y, width, height]) => format!("Rect2 = Rect2({x:?}, {y:?}, {width:?}, {height:?})"),
        Field::NodePath(path) => format!("NodePath = ^{path:?}"),
        Field::Curve(_) => "Curve = null".into(),
        Field::Picture(_) => "Resource = null".into(),
        Field::Elevation(_) => "KarstElevationMap = null".into(),
        Field::Model(_) => "KarstModel = null".into(),
        Field::Noise(_) => "Noise = null".into(),
        Field::Masks(_) => "Array[KarstMask] = []".into(),
        Field::Color([red, green, blue]) => format!("Color = Color({red:?}, {green:?}, {blue:?})"),
        Field::Name(name) => format!("String = {:?}", name.0),
        Field::Texture(_) => "Texture2D = null".into(),
        Field::Script(_) => unreachable!("every object has a script already"),
    }
}

/// The setter emits `changed`, which is how the editor's preview learns of an edit.
fn declaration(property: &str, field: &Field, attributes: Attributes) -> String {
    let group = attribute(attributes, "group")
        .map(|group| format!("\n@export_group(\"{group}\", \"{}_\")\n", group.to_lowercase()));
    let annotation = annotation(field, attribute(attributes, "hint"));
    let variable = format!("var {property}: {}:", type_and_default(field, attributes));
    let gap = if annotation.len() + 1 + variable.len() > LINE_LENGTH { '\n' } else { ' ' };
    format!(
        "{}{}{annotation}{gap}{variable}\n\tset(value):\n\t\t{property} = value\n\t\temit_changed()\n",
        group.unwrap_or_default(),
        help(attributes)
    )
}
