@tool
extends "res://view_suite.gd"

const PROPS = """[node name="Hut" type="Node3D" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, -20, -50, 0)
[node name="Lamp" type="OmniLight3D" parent="Hut"]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 9, 2, 0)
[node name="Collector" type="DebtCollectorAI" parent="."]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 20, 90, 10)
"""


func above_ground(node):
	return node.global_position.y - terrain().get_height_at(node.global_position)


func press(text):
	var control = button(EditorInterface.get_inspector(), text)
	await click(control.get_global_rect().get_center())


func test_several_nodes_are_put_on_the_terrain_in_one_step():
	await open_valley(PROPS)
	var nodes = ["Hut/Lamp", "Hut", "Collector"].map(root().get_node)
	var before = nodes.map(func(node): return node.position)
	await select(nodes)
	await press("Put on the Terrain")
	for node in nodes:
		check_near(above_ground(node), 0.0, 0.001)
	await undo()
	check_equal(nodes.map(func(node): return node.position), before)


func test_a_prop_follows_strokes_seeds_and_drags_until_that_is_turned_off():
	var land = await open_valley(PROPS)
	var hut = root().get_node("Hut")
	await select([hut])
	await press("Follow")
	check_near(hut.position.y, -50.0, 0.001)
	await press("Put on the Terrain")
	hut.position.y += 0.5
	await select([land])
	await sculpt(HERE)
	check_near(above_ground(hut), 0.5, 0.002)
	land.seed += 1
	await land.land_replaced
	await frames(2)
	check_near(above_ground(hut), 0.5, 0.002)
	hut.position.x += 15
	await frames(2)
	check_near(above_ground(hut), 0.5, 0.002)
	await select([hut])
	await press("Follow")
	land.raise(hut.position, 5.0, 3.0)
	await frames(2)
	check_near(above_ground(hut), -2.5, 0.1)
	await undo()
	await frames(2)
	check_near(above_ground(hut), 0.5, 0.002)
	check_equal(hut.get_node("GroundAnchor").owner, root())


func test_endless_land_buries_no_character_and_switching_back_returns_it():
	var land = await open_valley("view_distance = 150.0\n" + PROPS)
	var collector = root().get_node("Collector")
	var place = Vector3(90, -50, 0)
	collector.position = place
	land.endless = true
	await land.land_replaced
	check_near(above_ground(collector), 0.0, 0.001)
	land.endless = false
	await land.land_replaced
	check_equal(collector.position, place)
