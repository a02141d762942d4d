extends CanvasLayer
## The menu of demos, which M opens. The game is paused under it.

const SCENES: Dictionary[String, String] = {
	"Last Payment": "res://last_payment/game.tscn",
	"A chase": "res://chase/chase.tscn",
	"Terrain presets": "res://terrain/terrain.tscn",
	"Endless land": "res://endless/endless.tscn",
	"Paths in 3D": "res://navigation/navigation.tscn",
	"A swarm": "res://swarm/swarm.tscn",
	"Stealth": "res://stealth/stealth.tscn",
	"Steering": "res://steering/steering.tscn",
	"A dungeon": "res://dungeon/dungeon.tscn",
	"Platform levels": "res://platform/platform.tscn",
	"A crowd": "res://crowd/crowd.tscn",
}
const BUTTON_SIZE: Vector2 = Vector2(300.0, 38.0)
const ROW_HEIGHT: float = 44.0


func _ready() -> void:
	layer = 10
	process_mode = Node.PROCESS_MODE_ALWAYS
	hide()
	var shade: ColorRect = ColorRect.new()
	shade.color = Color(0.16, 0.19, 0.25, 0.96)
	shade.set_anchors_preset(Control.PRESET_FULL_RECT)
	add_child(shade)
	for title: String in SCENES:
		_add_button(shade, title, _open.bind(SCENES[title]))
	_add_button(shade, "Back", _set_open.bind(false))
	_add_button(shade, "Quit", get_tree().quit)


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		if (event as InputEventKey).physical_keycode == KEY_M:
			_set_open(not visible)


# Placed by hand: in Debian's release template, a container prints errors when it is freed.
func _add_button(list: Control, text: String, action: Callable) -> void:
	var row: float = list.get_child_count() - (SCENES.size() + 2) / 2.0
	var button: Button = Button.new()
	button.text = text
	button.set_anchors_preset(Control.PRESET_CENTER)
	button.offset_left = -BUTTON_SIZE.x / 2.0
	button.offset_right = BUTTON_SIZE.x / 2.0
	button.offset_top = row * ROW_HEIGHT
	button.offset_bottom = row * ROW_HEIGHT + BUTTON_SIZE.y
	button.pressed.connect(action)
	list.add_child(button)


func _set_open(is_open: bool) -> void:
	visible = is_open
	get_tree().paused = is_open
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func _open(scene: String) -> void:
	_set_open(false)
	get_tree().change_scene_to_file(scene)
