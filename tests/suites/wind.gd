extends "res://endless_suite.gd"

const PLACE := Vector3(12, 0, 34)


func test_it_blows_level_where_it_is_told_and_its_gusts_move():
	var wind = add(KarstWind.new(), {direction = Vector3(0, 5, -2), speed = 8.0, gusts = 0.0})
	check_near(wind.get_wind_at(PLACE), Vector3(0, 0, -8), 1e-5)
	wind.gusts = 1.0
	await frames(1)
	var before = wind.get_wind_at(PLACE)
	await seconds(0.5)
	check(wind.get_wind_at(PLACE).distance_to(before) > 0.05)
	check_near(wind.get_wind_at(PLACE + Vector3(0, 0, -8)), before, 0.5)


func test_a_shift_of_the_origin_leaves_the_gusts_on_the_land():
	var terrain = endless()
	var wind = add(KarstWind.new(), {gusts = 1.0})
	var marker = add(Node3D.new(), {position = Vector3(1000, 0, 300)})
	await frames(1)
	var before = wind.get_wind_at(marker.position)
	check_equal(terrain.shift_origin(marker.position), OK)
	check(marker.position.length() < 200)
	check_near(wind.get_wind_at(marker.position), before, 1e-3)


func test_a_bad_value_is_named_and_changes_nothing():
	var wind = add(KarstWind.new())
	for row in [["speed", NAN], ["speed", -1.0], ["gusts", 2.0], ["direction", Vector3.INF]]:
		var before = wind.get(row[0])
		wind.set(row[0], row[1])
		check_equal(wind.get(row[0]), before)
		check_contains(wind.get_last_error(), row[0])
	check_equal(wind.get_wind_at(Vector3.INF), Vector3.ZERO)
	check_contains(wind.get_last_error(), "position")


func test_the_include_needs_no_project_setting():
	var shader = Shader.new()
	shader.code = """shader_type spatial;
#include "res://addons/karst/shaders/wind.gdshaderinc"
uniform float give;
void vertex() { VERTEX += give * karst_wind_at(VERTEX, TIME); }"""
	check(shader.get_shader_uniform_list().any(func(uniform): return uniform.name == "give"))
	check(not ProjectSettings.has_setting("shader_globals/karst_wind"))


func test_wood_and_leaves_bend_together_or_not_at_all():
	var plant = add(KarstLSystem.new(), {flexibility = 2.0})
	var bending = func(surface):
		return plant.get_mesh().surface_get_material(surface).get_shader_parameter("karst_bending")
	check(bending.call(0) == bending.call(1) and bending.call(0).y == 2.0)
	with(plant, {bark_material = StandardMaterial3D.new()}).generate()
	check_equal(plant.get_mesh().surface_get_material(0), plant.bark_material)
	check_equal(bending.call(1).y, 0.0)
