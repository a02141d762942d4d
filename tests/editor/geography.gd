@tool
extends "res://view_suite.gd"

const NODES = """[node name="Water" type="KarstWater" parent="Terrain"]
[node name="River" type="Path3D" parent="Terrain/Water"]
[node name="Road" type="KarstRoad" parent="Terrain"]
"""


func click_ground(place):
	await click(pixel_of(Vector3(place.x, terrain().get_height_at(place), place.z)))


func test_clicks_put_points_on_the_ground_and_the_preview_builds_the_road_on_a_worker():
	var land = await open_valley(NODES)
	var road = land.get_node("Road")
	check(not tools().path_drawing.visible)
	await select([road])
	check(tools().path_drawing.button_pressed)
	var ground = land.get_height_at(HERE)
	await click_ground(HERE)
	check_near(road.curve.get_point_position(0), HERE + Vector3.UP * ground, 0.5)
	await click_ground(THERE)
	check(road.get_center_line().is_empty() or not land.is_generating())
	await worker_done(func(): return not road.get_center_line().is_empty())
	check_near((road.get_center_line()[-1] - THERE).slide(Vector3.UP), Vector3.ZERO, 0.5)
	await undo()
	await worker_done(func(): return road.get_center_line().is_empty())
	check_contains(road.get_last_error(), "at least two points")
	await type(KEY_ESCAPE)
	check(not tools().path_drawing.button_pressed)


func test_a_river_is_drawn_alike_and_a_stamp_that_moves_takes_its_lake_along():
	var land = await open_valley(NODES)
	var water = land.get_node("Water")
	await select([water.get_node("River")])
	for place in [HERE, THERE]:
		await click_ground(place)
	await worker_done(func(): return water.get_depth_at((HERE + THERE) / 2) > 0.5)
	var basin = with(KarstStamp.new(), {shape = KarstStamp.SHAPE_BASIN, size = Vector2(40, 40)})
	land.add_child(with(basin, {height = 15.0}))
	for place in [Vector3(-35, 0, -35), Vector3(35, 0, -35)]:
		basin.position = place
		await worker_done(func(): return water.get_depth_at(place) > 5.0)
	check(water.get_depth_at(Vector3(-35, 0, -35)) < 5.0)
