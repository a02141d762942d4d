@tool
extends "res://view_suite.gd"

const ROWS_PER_PAGE = "interface/inspector/max_array_dictionary_items_per_page"
const CHARACTERS = """[node name="Collector" type="DebtCollectorAI" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 20, 30, 10)
[node name="Hut" type="Node3D" parent="."]
"""
const OLD_NODES = """[node name="Forest" type="KarstScatter" parent="Terrain"]
[node name="Agent" type="KarstNavAgent" parent="."]
"""


func first(type_name, parent = EditorInterface.get_base_control()):
	return parent.find_children("", type_name, true, false)[0]


func selected():
	return EditorInterface.get_selection().get_selected_nodes()[0]


## The editor's camera glides, so its distance is only known once it stops.
func camera_rests():
	var place = Vector3.INF
	while camera().global_position.distance_to(place) > 0.01:
		place = camera().global_position
		await frames(15)


## Pinches the view to a distance, presses F on a node, and returns the camera's distance from it.
func focus_from(distance, node):
	var view = camera().get_viewport().get_parent()
	var centre = view.get_global_rect().get_center()
	await select([root()])
	move_to_pixel(centre)
	view.get_parent().get_child(1).grab_focus()
	await type(KEY_F)
	await camera_rests()
	var factor = camera().global_position.length() / distance
	_send(InputEventMagnifyGesture.new(), {position = centre, factor = factor})
	await camera_rests()
	await select([node])
	await type(KEY_F)
	await camera_rests()
	return camera().global_position.distance_to(node.global_position)


## Adds a node to the root with the Scene dock's Create New Node dialog.
func create(type_name):
	await select([root()])
	var dock = first("SceneTreeDock")
	await type(KEY_A, {ctrl_pressed = true})
	var dialog = first("CreateDialog", dock)
	for box in dialog.find_children("", "LineEdit", true, false):
		if box.has_focus():
			box.text = type_name
			box.text_changed.emit(type_name)
	await frames(3)
	dialog.get_ok_button().pressed.emit()
	await frames(3)
	check_equal(selected().get_class(), type_name)
	return selected()


func test_f_zooms_in_on_a_character_only_from_afar():
	await open_valley(CHARACTERS)
	var player = KarstPlayer.new()
	root().add_child(player)
	player.owner = root()
	check_near(await focus_from(500.0, root().get_node("Hut")), 500.0, 2.0)
	check_near(await focus_from(500.0, root().get_node("Collector")), 16.0, 2.0)
	check_near(await focus_from(500.0, player), 16.0, 2.0)
	check_near(await focus_from(30.0, player), 30.0, 2.0)


func test_the_name_of_a_layer_gets_most_of_its_row():
	var land = await open_valley()
	# Godot leaks the buttons of a page's unused rows, so the layers fill one page.
	var layers: Array[KarstLayer] = []
	for row in EditorInterface.get_editor_settings().get_setting(ROWS_PER_PAGE):
		layers.append(KarstTerraceLayer.new())
	land.layers = layers
	await frames(3)
	var rows = EditorInterface.get_inspector().find_children("", "EditorProperty", true, false)
	var list = rows.filter(func(it): return it.get_edited_property() == &"layers")[0]
	var opener = first("Button", list)
	opener.button_pressed = true
	opener.pressed.emit()
	await frames(5)
	var picker = first("EditorResourcePicker", list)
	check(picker.size.x > 0.5 * picker.get_parent().size.x)


func test_only_newly_created_nodes_get_the_recommended_settings():
	await open_valley(OLD_NODES)
	check_near((await create("KarstScatter")).collision_trunk_radius, 0.3, 0.001)
	check_equal((await create("KarstNavAgent")).avoidance_mode, KarstNavAgent.AVOIDANCE_VELOCITY)
	check(root().get_node("Agent").avoidance_mode != KarstNavAgent.AVOIDANCE_VELOCITY)
	var forest = root().get_node("Terrain/Forest")
	check_equal(forest.collision_trunk_radius, 0.0)
	for keys in [[KEY_D], [KEY_C, KEY_V]]:
		await select([forest])
		first("Tree", first("SceneTreeEditor", first("SceneTreeDock"))).grab_focus()
		for key in keys:
			await type(key, {ctrl_pressed = true})
		check(selected() != forest)
		check_equal(selected().collision_trunk_radius, 0.0)
