@tool
extends EditorInspectorPlugin
## Adds the inspector's buttons for surfaces, and shows the indices of surfaces and biomes as names.

signal surface_added(terrain: ProceduralTerrain, index: int)

const Widgets: GDScript = preload("../widgets.gd")
const Actions: GDScript = preload("actions.gd")
const Catalog: GDScript = preload("catalog.gd")
const IndexProperty: GDScript = preload("index_property.gd")


func _can_handle(object: Object) -> bool:
	return object is ProceduralTerrain or object is KarstSurface or _has_indices(object)


func _parse_begin(object: Object) -> void:
	if object is KarstSurface:
		var row: VBoxContainer = VBoxContainer.new()
		var find: Callable = Actions.find_other_maps.bind(object)
		var hint: String = "Fills the empty slots with the maps of the same set."
		Widgets.add_button(row, "Find Other Maps", &"Search", find).tooltip_text = hint
		add_custom_control(row)
	elif object is ProceduralTerrain:
		add_custom_control(_terrain_buttons(object))


func _parse_property(
	object: Object,
	_type: Variant.Type,
	property: String,
	_hint: PropertyHint,
	_hint_text: String,
	_usage: int,
	_is_wide: bool
) -> bool:
	if not _has_indices(object) or property not in ["surface", "biome"]:
		return false
	var terrain: ProceduralTerrain = Catalog.selected_terrain()
	var names: Callable = Catalog.surface_names if property == "surface" else Catalog.biome_names
	if terrain == null or names.call(terrain).is_empty():
		return false
	add_property_editor(property, IndexProperty.new(terrain, names))
	return true


func _has_indices(object: Object) -> bool:
	return object is KarstMask or object is KarstBrush


func _terrain_buttons(terrain: ProceduralTerrain) -> Control:
	var row: HFlowContainer = HFlowContainer.new()
	var ask: Callable = Actions.ask_for_maps.bind(_on_maps_chosen.bind(terrain))
	Widgets.add_button(row, "Add Surface...", &"Add", ask).tooltip_text = Actions.ADD_HINT
	if terrain.surfaces.is_empty():
		var edit: Callable = Actions.edit_built_in.bind(terrain)
		var button: Button = Widgets.add_button(row, "Edit Built-in Surfaces", &"Edit", edit)
		button.tooltip_text = Actions.BUILT_IN_HINT
	for button: Button in row.get_children():
		button.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	return row


func _on_maps_chosen(paths: PackedStringArray, terrain: ProceduralTerrain) -> void:
	var index: int = Actions.add_sets(terrain, paths)
	if index >= 0:
		surface_added.emit(terrain, index)
