extends Node
## Goes on to the next demo when N is pressed.

const SCENES: Array[String] = [
	"res://main.tscn",
	"res://terrain/terrain.tscn",
	"res://endless/endless.tscn",
	"res://navigation/navigation.tscn",
	"res://swarm/swarm.tscn",
	"res://stealth/stealth.tscn",
	"res://steering/steering.tscn",
	"res://dungeon/dungeon.tscn",
	"res://platform/platform.tscn",
	"res://crowd/crowd.tscn",
]


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		if (event as InputEventKey).physical_keycode == KEY_N:
			var current: int = SCENES.find(get_tree().current_scene.scene_file_path)
			Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
			get_tree().change_scene_to_file(SCENES[(current + 1) % SCENES.size()])
