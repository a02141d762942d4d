extends Node3D
## Two squads that run the shipped tree fighter.ron. They take cover, flank and retreat.

const Hud := preload("../hud.gd")
const OrbitCamera := preload("../terrain/orbit_camera.gd")
const Tour := preload("tour.gd")

@onready var _camera: OrbitCamera = $Camera
@onready var _debug_view: Node3D = $Blue1/DebugView


func _ready() -> void:
	($Hud as Hud).show_headline("Of each squad, two attack at a time, and one of them may flank")
	_camera.yaw = 0.25
	_camera.pitch = 0.8
	_camera.frame(AABB(Vector3(-17, -13, -15), Vector3.ONE * 34))
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(Tour.new())


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and (event as InputEventKey).physical_keycode == KEY_Q:
		_debug_view.visible = not _debug_view.visible
