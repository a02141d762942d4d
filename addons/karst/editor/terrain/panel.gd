@tool
extends HBoxContainer
## A terrain's thumbnail, presets and buttons, at the top of the inspector.

enum Item { LOAD = 100, SAVE }

const Widgets: GDScript = preload("../widgets.gd")
const Presets: GDScript = preload("../presets.gd")
const THUMBNAIL_SIDE: int = 128

var _terrain: ProceduralTerrain
var _thumbnail: TextureRect = TextureRect.new()


func _init(terrain: ProceduralTerrain) -> void:
	_terrain = terrain
	_thumbnail.expand_mode = TextureRect.EXPAND_IGNORE_SIZE
	_thumbnail.stretch_mode = TextureRect.STRETCH_KEEP_ASPECT_CENTERED
	_thumbnail.custom_minimum_size = Vector2.ONE * Widgets.scaled(THUMBNAIL_SIDE)
	add_child(_thumbnail)
	var buttons: VBoxContainer = VBoxContainer.new()
	buttons.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	add_child(buttons)
	var presets: PopupMenu = Presets.add_buttons(buttons, terrain)
	presets.add_separator()
	presets.add_item("Load...", Item.LOAD)
	presets.add_item("Save...", Item.SAVE)
	presets.id_pressed.connect(_on_preset_chosen)
	Widgets.add_button(buttons, "Export...", &"Image", _ask_to_export)
	Widgets.add_button(buttons, "Bake...", &"Bake", _ask_to_bake)
	terrain.generated.connect(_show_thumbnail.unbind(2))
	_show_thumbnail()


## Calls `method`, which writes a file. This is static, since the inspector may be rebuilt while a
## dialog is open.
static func write(path: String, terrain: ProceduralTerrain, method: StringName) -> void:
	if terrain.call(method, path) != OK:
		Widgets.show_error(terrain.get_last_error())
		return
	EditorInterface.get_resource_filesystem().scan()
	if method == &"export_heightmap":
		var size_text: String = "%d by %d" % [terrain.resolution.x, terrain.resolution.y]
		var heights: Vector2 = terrain.get_height_range()
		print("Exported %s heights, from %s m to %s m." % [size_text, heights.x, heights.y])
		var advice: String = export_advice(path, terrain.resolution)
		if not advice.is_empty():
			print(advice)


## Returns what prevents another addon from using an exported file, or an empty string.
static func export_advice(path: String, resolution: Vector2i) -> String:
	var extension: String = path.get_extension().to_lower()
	if extension == "png":
		return "Godot, and so HTerrain, reads this PNG as 8-bit. For them, export EXR or RAW."
	var cells: int = resolution.x - 1
	if extension == "raw" and (resolution.x != resolution.y or nearest_po2(cells) != cells):
		var side: int = nearest_po2(maxi(resolution.x, resolution.y) - 1) + 1
		return "HTerrain wants a square with sides of 2ⁿ + 1, such as %d by %d." % [side, side]
	return ""


func _on_preset_chosen(id: int) -> void:
	if id == Item.LOAD:
		Widgets.ask_for_file("Load a Preset", ["*.ron"], "", Presets.load_undoably.bind(_terrain))
	elif id == Item.SAVE:
		_ask_to_write("Save the Preset", ["*.ron"], &"save_preset")


func _ask_to_export() -> void:
	var filters: PackedStringArray = [
		"*.exr;Metres, for Terrain3D or HTerrain",
		"*.r16;16-bit levels, for Terrain3D",
		"*.raw;16-bit levels, for HTerrain",
		"*.png;16-bit levels, which Godot reads as 8-bit",
	]
	var dialog: EditorFileDialog = _ask_to_write("Export Heights", filters, &"export_heightmap")
	var file: String = dialog.current_file
	dialog.access = EditorFileDialog.ACCESS_FILESYSTEM
	dialog.current_path = ProjectSettings.globalize_path("res://").path_join(file)


func _ask_to_bake() -> void:
	_ask_to_write("Bake to a Plain Scene", ["*.tscn"], &"bake_scene")


func _ask_to_write(title: String, filters: PackedStringArray, method: StringName) -> Node:
	var file: String = _terrain.name.to_snake_case() + filters[0].get_slice(";", 0).substr(1)
	return Widgets.ask_for_file(
		title, filters, file, Callable(get_script(), &"write").bind(_terrain, method)
	)


## The thumbnail is grey by height, and lit from the north-west.
func _show_thumbnail() -> void:
	var source: Image = _terrain.get_heightmap()
	if source == null:
		return
	var longest: int = maxi(source.get_width(), source.get_height())
	var pixels: Vector2i = Vector2i(source.get_size() * float(THUMBNAIL_SIDE) / longest).maxi(2)
	var small: Image = source.duplicate()
	small.resize(pixels.x, pixels.y, Image.INTERPOLATE_NEAREST)
	var heights: PackedFloat32Array = small.get_data().to_float32_array()
	var span: Vector2 = _terrain.get_height_range()
	var to_grey: float = 1.0 / maxf(span.y - span.x, 0.001)
	var greys: PackedByteArray = []
	for cell: int in heights.size():
		var behind: int = cell - pixels.x - 1 if cell > pixels.x and cell % pixels.x > 0 else cell
		var grey: float = (
			(heights[cell] - span.x + 2.5 * (heights[cell] - heights[behind])) * to_grey
		)
		greys.append(clampi(roundi(30.0 + 210.0 * grey), 0, 255))
	var picture: Image = Image.create_from_data(pixels.x, pixels.y, false, Image.FORMAT_L8, greys)
	_thumbnail.texture = ImageTexture.create_from_image(picture)
	_thumbnail.tooltip_text = "From %.1f m to %.1f m. North, or −Z, is up." % [span.x, span.y]
