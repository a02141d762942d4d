extends Camera3D
## Flies on by itself and keeps above the ground. The keys and the mouse steer it.

const LEAST_HEIGHT: float = 60.0
const LOOK_SPEED: float = 0.004

var speed: float = 45.0

@onready var _terrain: ProceduralTerrain = $"../Terrain"


func _unhandled_input(event: InputEvent) -> void:
	var motion: InputEventMouseMotion = event as InputEventMouseMotion
	if current and motion != null and motion.button_mask != 0:
		rotation.y -= motion.screen_relative.x * LOOK_SPEED
		rotation.x = clampf(rotation.x - motion.screen_relative.y * LOOK_SPEED, -1.4, 1.4)


func _process(delta: float) -> void:
	if not current:
		return
	speed = clampf(speed + _axis(KEY_S, KEY_W) * 60.0 * delta, 0.0, 100.0)
	rotation.y += _axis(KEY_D, KEY_A) * delta
	# It holds its height while looking a little down.
	position += -basis.z.rotated(basis.x, 0.07) * speed * delta
	var ahead: Vector3 = position - basis.z * speed * 2.0
	position.y += maxf(_terrain.get_height_at(ahead) + LEAST_HEIGHT - position.y, 0.0) * delta
	position.y = maxf(position.y, _terrain.get_height_at(position) + 5.0)


func _axis(less: Key, more: Key) -> float:
	return float(Input.is_physical_key_pressed(more)) - float(Input.is_physical_key_pressed(less))
