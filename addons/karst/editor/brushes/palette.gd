@tool
extends VBoxContainer
## The surfaces or the biomes that can be painted, beside the 3D view. It takes dropped textures.

const Widgets: GDScript = preload("../widgets.gd")
const Actions: GDScript = preload("../surfaces/actions.gd")
const Catalog: GDScript = preload("../surfaces/catalog.gd")
const TextureSets: GDScript = preload("../surfaces/texture_sets.gd")
const Thumbnails: GDScript = preload("../surfaces/thumbnails.gd")
const Kinds: GDScript = preload("kinds.gd")
const WIDTH: int = 180

var list: ItemList = ItemList.new()
## While it is pressed, the next click takes what lies under the cursor.
var dropper: Button

var _terrain: ProceduralTerrain = null
var _is_for_biomes: bool = false
var _surface: int = 0
var _biome: int = 0
var _thumbnails: Thumbnails = Thumbnails.new()
## Making these takes a moment, so they are kept until the history changes.
var _built_in: Array[KarstSurface] = []
## The name, the picture and the colour of each item.
var _items: Array[Array] = []
var _title: Label = Label.new()
var _hint: Label = Label.new()
var _add: Button
var _edit: Button


func _init() -> void:
	custom_minimum_size.x = Widgets.scaled(WIDTH)
	var header: HBoxContainer = HBoxContainer.new()
	add_child(header)
	_title.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	header.add_child(_title)
	dropper = Widgets.add_button(header, "", &"ColorPick", func() -> void: pass)
	dropper.toggle_mode = true
	dropper.tooltip_text = "Pick from the land with the next click. Shift and a click also does."
	dropper.accessibility_name = "Pick"
	_edit = Widgets.add_button(header, "", &"Edit", _on_edit_pressed)
	_edit.accessibility_name = "Edit"
	for button: Button in [dropper, _edit]:
		button.theme_type_variation = &"FlatButton"
	_set_up_list()
	_hint.text = "Drop textures here."
	_hint.autowrap_mode = TextServer.AUTOWRAP_WORD
	_hint.horizontal_alignment = HORIZONTAL_ALIGNMENT_CENTER
	_hint.modulate.a = 0.6
	add_child(_hint)
	_add = Widgets.add_button(self, "Add Surface...", &"Add", Actions.ask_for_maps.bind(add_sets))
	_add.tooltip_text = Actions.ADD_HINT
	EditorInterface.get_resource_filesystem().resources_reimported.connect(_on_reimported)
	EditorInterface.get_editor_undo_redo().history_changed.connect(_forget_built_in)
	EditorInterface.get_editor_undo_redo().version_changed.connect(_forget_built_in)
	hide()


func _can_drop_data(_at: Vector2, data: Variant) -> bool:
	if _is_for_biomes or data is not Dictionary or not data.has("files"):
		return false
	return Array(data.files).any(
		func(path: String) -> bool: return path.ends_with("/") or TextureSets.is_image(path)
	)


func _drop_data(_at: Vector2, data: Variant) -> void:
	add_sets(data.files)


## It is hidden unless the brush paints.
func show_for(kind: Kinds.Kind, terrain: ProceduralTerrain) -> void:
	visible = kind in Kinds.PAINTS and terrain != null
	_terrain = terrain if visible else null
	_is_for_biomes = kind == Kinds.Kind.PAINT_BIOME
	_title.text = "Biomes" if _is_for_biomes else "Surfaces"
	_add.visible = not _is_for_biomes
	_hint.visible = not _is_for_biomes
	dropper.button_pressed = false
	_forget_built_in()
	refresh()


## Follows the terrain's list, and the names, textures and tints in it.
func refresh() -> void:
	if not is_instance_valid(_terrain):
		return
	var is_built_in: bool = not _is_for_biomes and _terrain.surfaces.is_empty()
	_edit.tooltip_text = (
		"Edit Built-in Surfaces\n" + Actions.BUILT_IN_HINT
		if is_built_in
		else "Open the chosen one in the inspector. A double-click also does."
	)
	var items: Array[Array] = _biome_items() if _is_for_biomes else _surface_items()
	if items == _items:
		return
	_items = items
	list.clear()
	for item: Array in items:
		var index: int = list.add_item(item[0], item[1])
		list.set_item_icon_modulate(index, item[2])
		list.set_item_tooltip(index, "%d: %s" % [index, item[0]])
	choose(chosen())


## The index of the surface or the biome that is painted.
func chosen() -> int:
	return _biome if _is_for_biomes else _surface


func choose(index: int) -> void:
	index = clampi(index, 0, maxi(list.item_count - 1, 0))
	if _is_for_biomes:
		_biome = index
	else:
		_surface = index
	if index < list.item_count:
		list.select(index)
		list.ensure_current_is_visible()


## Returns -1 off the land, and where no biome lies.
func index_at(point: Vector3) -> int:
	if not point.is_finite() or not is_instance_valid(_terrain):
		return -1
	return _terrain.get_biome_at(point) if _is_for_biomes else _terrain.get_surface_at(point)


func name_at(point: Vector3) -> String:
	var index: int = index_at(point)
	if index < 0 or index >= list.item_count:
		return "No biome" if _is_for_biomes else ""
	return list.get_item_text(index)


func pick_at(point: Vector3) -> void:
	var index: int = index_at(point)
	if index >= 0:
		choose(index)
		dropper.button_pressed = false


func add_sets(paths: PackedStringArray) -> void:
	var index: int = Actions.add_sets(_terrain, paths) if is_instance_valid(_terrain) else -1
	if index >= 0:
		refresh()
		choose(index)


func _set_up_list() -> void:
	list.size_flags_vertical = Control.SIZE_EXPAND_FILL
	list.add_theme_constant_override(&"icon_margin", Widgets.scaled(8))
	list.add_theme_constant_override(&"v_separation", Widgets.scaled(6))
	list.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	# It would take the brushes' keys for a search.
	list.allow_search = false
	list.item_selected.connect(_on_selected)
	list.item_clicked.connect(_on_clicked)
	list.item_activated.connect(_inspect)
	list.set_drag_forwarding(Callable(), _can_drop_data, _drop_data)
	add_child(list)


func _surface_items() -> Array[Array]:
	var items: Array[Array] = []
	var names: PackedStringArray = Catalog.surface_names(_terrain)
	if _terrain.surfaces.is_empty() and _built_in.is_empty():
		_built_in = _terrain.make_built_in_surfaces()
	var surfaces: Array[KarstSurface] = _terrain.surfaces if _terrain.surfaces else _built_in
	for index: int in names.size():
		# There are no built-in ones until the land has been generated.
		var surface: KarstSurface = surfaces[index] if index < surfaces.size() else null
		items.append(
			[names[index], _thumbnails.of(surface), surface.tint if surface else Color.WHITE]
		)
	return items


func _biome_items() -> Array[Array]:
	var items: Array[Array] = []
	for title: String in Catalog.biome_names(_terrain):
		items.append([title, _thumbnails.of(null), Catalog.biome_color(items.size())])
	return items


func _inspect(index: int) -> void:
	var resources: Array = _terrain.biomes if _is_for_biomes else _terrain.surfaces
	if index < resources.size() and resources[index] != null:
		EditorInterface.edit_resource(resources[index])


## An inspector that stayed on another item would have the designer edit the wrong one.
func _on_selected(index: int) -> void:
	choose(index)
	var inspected: Object = EditorInterface.get_inspector().get_edited_object()
	if inspected is KarstSurface or inspected is KarstBiome:
		_inspect(index)


func _on_clicked(index: int, _at: Vector2, button: int) -> void:
	if button != MOUSE_BUTTON_RIGHT or _is_for_biomes:
		return
	var menu: PopupMenu = PopupMenu.new()
	menu.add_item("Make This the Base Ground")
	menu.set_item_disabled(0, index == 0)
	menu.id_pressed.connect(Actions.make_base.bind(_terrain, index).unbind(1))
	menu.popup_hide.connect(menu.queue_free)
	add_child(menu)
	menu.popup(Rect2i(DisplayServer.mouse_get_position(), Vector2i.ZERO))


func _forget_built_in() -> void:
	_built_in = []


func _on_edit_pressed() -> void:
	if not _is_for_biomes:
		Actions.edit_built_in(_terrain)
	_inspect(chosen())


func _on_reimported(_paths: PackedStringArray) -> void:
	_thumbnails.forget()
