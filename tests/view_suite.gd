@tool
extends "res://editor_suite.gd"
## The base of suites that work in the editor's 3D view, with events that go through its window.

const Kinds = preload("res://addons/karst/editor/brushes/kinds.gd")
const VALLEY = """[gd_scene format=3]
[node name="Valley" type="Node3D"]
[node name="Terrain" type="ProceduralTerrain" parent="."]
resolution = Vector2i(129, 129)
"""
const HERE = Vector3(-20, 0, 0)
const THERE = Vector3(20, 0, 10)

var _held = 0
var _pixel = Vector2.ZERO


func run(method):
	await call(method)
	for scene in EditorInterface.get_open_scenes():
		if scene.begins_with(SCRATCH):
			EditorInterface.open_scene_from_path(scene)
			await frames(3)
			await close()
	finished = true


func brushes():
	return tools().brushes


func camera():
	return EditorInterface.get_editor_viewport_3d().get_camera_3d()


func root():
	return EditorInterface.get_edited_scene_root()


func terrain():
	return root().find_children("", "ProceduralTerrain", true, false)[0]


## Opens a scene or goes to its tab, and selects its first terrain.
func open(path):
	EditorInterface.open_scene_from_path(path)
	await look()
	return terrain()


func open_valley(more = ""):
	return await open(project_file("valley.tscn", VALLEY + more))


func look():
	await frames(3)
	for land in root().find_children("", "ProceduralTerrain", true, false):
		await worker_done(func(): return is_finite(land.get_height_at(land.global_position)))
	await select([terrain()])
	EditorInterface.set_main_screen_editor("3D")
	await frames(3)
	camera().look_at_from_position(Vector3(0, 110, 10), Vector3.ZERO)
	with(brushes().options.diameter, {value = 12})
	with(brushes().options.strength, {value = 50})


func select(nodes):
	EditorInterface.get_selection().clear()
	nodes.map(EditorInterface.get_selection().add_node)
	await frames(3)


func _send(event, properties):
	get_tree().root.push_input(with(event, properties))


func move_to_pixel(pixel, properties = {}):
	var motion = {position = pixel, global_position = pixel, relative = pixel - _pixel}
	_pixel = pixel
	_send(
		InputEventMouseMotion.new(), motion.merged({button_mask = _held}).merged(properties, true)
	)


func pixel_of(point):
	return camera().get_viewport().get_parent().global_position + camera().unproject_position(point)


## Moves the mouse to the ground at a place.
func move_to(place, properties = {}):
	var ground = Vector3(place.x, terrain().get_height_at(place), place.z)
	move_to_pixel(pixel_of(ground if ground.is_finite() else place), properties)


func set_button(is_down, properties = {}):
	_held = MOUSE_BUTTON_MASK_LEFT if is_down else 0
	var press = {button_index = MOUSE_BUTTON_LEFT, pressed = is_down, button_mask = _held}
	press.merge({position = _pixel, global_position = _pixel})
	_send(InputEventMouseButton.new(), press.merged(properties, true))


func click(pixel):
	move_to_pixel(pixel)
	set_button(true)
	set_button(false)
	await frames(3)


func type(key, properties = {}):
	for is_down in [true, false]:
		_send(InputEventKey.new(), {keycode = key, pressed = is_down}.merged(properties))
	await frames(2)


func undo():
	await type(KEY_Z, {ctrl_pressed = true})


func redo():
	await type(KEY_Z, {ctrl_pressed = true, shift_pressed = true})


## Takes up a brush by clicking its button.
func choose(kind):
	if brushes().toolbar.kind != kind:
		await click(brushes().toolbar.get("_buttons")[kind].get_global_rect().get_center())
	check_equal(brushes().toolbar.kind, kind)


## Presses at the first place, and moves to each further one in a single event.
func drag(places, properties = {}, frames_at_each = 6):
	move_to(places[0], properties)
	set_button(true, properties)
	await frames(frames_at_each)
	for place in places.slice(1):
		move_to(place, properties)
		await frames(frames_at_each)
	set_button(false, properties)
	await frames(2)


## Raises a hill by mouse, and returns the height there.
func sculpt(place):
	var before = terrain().get_height_at(place)
	await choose(Kinds.Kind.RAISE)
	await drag([place])
	check(terrain().get_height_at(place) > before + 0.1)
	return terrain().get_height_at(place)
