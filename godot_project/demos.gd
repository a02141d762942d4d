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


func _ready() -> void:
	layer = 10
	process_mode = Node.PROCESS_MODE_ALWAYS
	hide()
	var shade: ColorRect = ColorRect.new()
	shade.color = Color(0.16, 0.19, 0.25, 0.96)
	shade.set_anchors_preset(Control.PRESET_FULL_RECT)
	var middle: CenterContainer = CenterContainer.new()
	middle.set_anchors_preset(Control.PRESET_FULL_RECT)
	var list: VBoxContainer = VBoxContainer.new()
	list.add_theme_constant_override(&"separation", 6)
	for title: String in SCENES:
		_add_button(list, title, _open.bind(SCENES[title]))
	list.add_child(HSeparator.new())
	_add_button(list, "Back", _set_open.bind(false))
	_add_button(list, "Quit", get_tree().quit)
	middle.add_child(list)
	add_child(shade)
	add_child(middle)


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		if (event as InputEventKey).physical_keycode == KEY_M:
			_set_open(not visible)


func _add_button(list: Control, text: String, action: Callable) -> void:
	var button: Button = Button.new()
	button.text = text
	button.custom_minimum_size = Vector2(300.0, 38.0)
	button.pressed.connect(action)
	list.add_child(button)


func _set_open(is_open: bool) -> void:
	visible = is_open
	get_tree().paused = is_open
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func _open(scene: String) -> void:
	_set_open(false)
	get_tree().change_scene_to_file(scene)
