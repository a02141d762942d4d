extends Node3D
## Shows the presets, and any elevation file that is opened or dropped on the window.

const Hud: GDScript = preload("../hud.gd")
const OrbitCamera: GDScript = preload("orbit_camera.gd")
const FILE_KINDS: String = "*.hgt,*.zip,*.tif,*.tiff,*.asc,*.png,*.exr,*.raw,*.r16;Elevation"

var title: String = ""
var _has_sea: bool = false
var _started_at: int = 0
var _loading: KarstElevationMap = null

@onready var terrain: ProceduralTerrain = $ProceduralTerrain
@onready var _sun: DirectionalLight3D = $Daylight/Sun
@onready var _hud: Hud = $Hud


func _ready() -> void:
	# A low sun from the side shows the relief.
	_sun.rotation_degrees = Vector3(-33.0, 55.0, 0.0)
	_sun.light_energy = 1.5
	terrain.generated.connect(_on_generated)
	terrain.generation_failed.connect(_hud.add_news)
	terrain.generation_progressed.connect(_on_progressed)
	get_window().files_dropped.connect(func(files: PackedStringArray) -> void: open_file(files[0]))
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(preload("tour.gd").new())
	else:
		show_preset("alpine")


func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo():
		return
	var key: Key = (event as InputEventKey).physical_keycode
	var presets: PackedStringArray = ProceduralTerrain.get_preset_names()
	if key >= KEY_1 and key - KEY_1 < presets.size():
		show_preset(presets[key - KEY_1])
	elif key == KEY_R:
		terrain.seed += 1
		_generate()
	elif key == KEY_E:
		for layer: KarstLayer in terrain.layers:
			if layer is KarstErosionLayer:
				layer.enabled = not layer.enabled
		_generate()
	elif key == KEY_O:
		_ask_for_file()


func show_preset(preset: String) -> void:
	terrain.load_preset(preset)
	# This demo circles around a piece of land, also of a preset that is endless.
	terrain.endless = false
	title = preset.capitalize()
	_has_sea = preset == "island"
	_generate()


func open_file(path: String) -> void:
	var map: KarstElevationMap = KarstElevationMap.new()
	map.load_failed.connect(_hud.add_news)
	map.loaded.connect(_show_map)
	map.load_file_async(path)
	_loading = map


func _show_map() -> void:
	var map: KarstElevationMap = _loading
	var elevation: KarstElevationLayer = KarstElevationLayer.new()
	elevation.map = map
	var ground: Vector2 = map.get_ground_size()
	# A whole tile at its true proportions looks flat from afar.
	elevation.exaggeration = clampf(sqrt(minf(ground.x, ground.y) / 25000.0), 1.0, 40.0)
	var erosion: KarstErosionLayer = KarstErosionLayer.new()
	erosion.scales = 2
	erosion.enabled = false
	terrain.load_preset("hills")
	terrain.resolution = Vector2i(769, 769)
	terrain.snow_line = 0.87
	terrain.layers = [elevation, erosion]
	title = "%s, heights × %.1f" % [map.source_path.get_file(), elevation.exaggeration]
	_has_sea = false
	_generate()


func _ask_for_file() -> void:
	var dialog: FileDialog = FileDialog.new()
	dialog.file_mode = FileDialog.FILE_MODE_OPEN_FILE
	dialog.access = FileDialog.ACCESS_FILESYSTEM
	dialog.filters = [FILE_KINDS]
	dialog.use_native_dialog = true
	dialog.file_selected.connect(open_file)
	dialog.file_selected.connect(dialog.queue_free.unbind(1))
	dialog.canceled.connect(dialog.queue_free)
	add_child(dialog)
	dialog.popup_centered_ratio(0.7)


func _generate() -> void:
	_started_at = Time.get_ticks_msec()
	terrain.generate_async()


func _on_progressed(ratio: float) -> void:
	_hud.show_headline("%s   %d%%" % [title, ratio * 100.0])


func _on_generated(mesh: ArrayMesh, _heightmap: Image) -> void:
	_hud.show_headline("%s   %d ms" % [title, Time.get_ticks_msec() - _started_at])
	($Camera as OrbitCamera).frame(mesh.get_aabb())
	($Sea as Node3D).visible = _has_sea
	_sun.directional_shadow_max_distance = mesh.get_aabb().size.x * 2.5
