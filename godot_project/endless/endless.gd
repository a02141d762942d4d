extends Node3D
## A flight and a walk through endless, eroded and forested land, with caves.

const Hud: GDScript = preload("../hud.gd")

## Null during a flight.
var player: KarstPlayer = null

var _other_layers: Array[KarstLayer] = []

@onready var terrain: ProceduralTerrain = $Terrain
@onready var glider: Camera3D = $Glider
@onready var _hud: Hud = $Hud


func _ready() -> void:
	glider.position.y = terrain.get_height_at(glider.position) + 75.0
	terrain.generated.connect(_on_new_land.unbind(2))
	_other_layers = _learned_layers()
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(preload("tour.gd").new())


func _process(_delta: float) -> void:
	var stats: Dictionary = terrain.get_streaming_stats()
	var kilometres: float = place().length() / 1000.0
	_hud.show_headline("%.1f km from the middle   %d chunks" % [kilometres, stats["chunks"]])
	if player != null:
		var lamp: OmniLight3D = player.get_node("Lamp")
		var wanted: float = 3.0 if terrain.is_in_cave(lamp.global_position) else 0.0
		lamp.light_energy = move_toward(lamp.light_energy, wanted, 0.1)


func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo():
		return
	match (event as InputEventKey).physical_keycode:
		KEY_F when player == null:
			walk_at(glider.position)
		KEY_F:
			fly()
		KEY_C:
			go_to_cave()
		KEY_L:
			swap_land()
		KEY_R:
			terrain.seed += 1
			terrain.generate_async()
			_hud.add_news("Seed %d is on its way." % terrain.seed)


## Between eroded noise and the learned preset.
func swap_land() -> void:
	var layers: Array[KarstLayer] = terrain.layers
	terrain.layers = _other_layers
	_other_layers = layers
	terrain.generate_async()
	var is_learned: bool = terrain.layers[0] is KarstLearnedLayer
	_hud.add_news("%s land is on its way." % ("Learned" if is_learned else "Eroded"))


## In metres from the middle of the world, however the origin has been shifted.
func place() -> Vector2:
	var here: Vector3 = get_viewport().get_camera_3d().global_position
	return Vector2(here.x, here.z) + terrain.offset * terrain.cell_size


func walk_at(spot: Vector3) -> void:
	if player == null:
		player = KarstPlayer.new()
		var lamp: OmniLight3D = OmniLight3D.new()
		lamp.name = "Lamp"
		lamp.position.y = 3.0
		lamp.omni_range = 45.0
		lamp.light_energy = 0.0
		lamp.light_color = Color(1.0, 0.8, 0.55)
		player.add_child(lamp)
		player.run_speed = 10.0
		player.floor_max_angle = deg_to_rad(55.0)
		add_child(player)
		glider.clear_current()
	player.position = Vector3(spot.x, terrain.get_height_at(spot) + 0.5, spot.z)


func fly() -> void:
	glider.position = player.position + Vector3.UP * 60.0
	glider.make_current()
	player.queue_free()
	player = null
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


## Returns whether there is one near.
func go_to_cave() -> bool:
	var here: Vector3 = get_viewport().get_camera_3d().global_position
	var mouths: PackedVector3Array = terrain.find_cave_mouths(here, 600.0)
	if mouths.is_empty():
		_hud.add_news("There is no cave near.")
		return false
	walk_at(mouths[0])
	return true


## The preset's, stretched over this terrain's finer cells and lifted into its belts of forest.
func _learned_layers() -> Array[KarstLayer]:
	var preset: ProceduralTerrain = ProceduralTerrain.new()
	preset.load_preset("learned")
	var layers: Array[KarstLayer] = preset.layers
	(layers[0] as KarstLearnedLayer).horizontal_scale *= preset.cell_size / terrain.cell_size
	(layers[1] as KarstNoiseLayer).bias = 400.0
	preset.free()
	return layers


func _on_new_land() -> void:
	_hud.add_news("The new land is here.")
	glider.position.y = terrain.get_height_at(glider.position) + 150.0
