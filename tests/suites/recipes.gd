extends "res://tactics_suite.gd"
## Runs the script of each recipe in the manual as it stands, and checks what the recipe promises.

const FOLDER = "res://../docs/recipes/"


func recipe(page):
	var text = FileAccess.get_file_as_string(ProjectSettings.globalize_path(FOLDER) + page + ".md")
	var source = text.get_slice("```gdscript\n", 1).get_slice("```", 0)
	var script = with(GDScript.new(), {source_code = source})
	script.reload()
	return script.new()


func feet_of(scatter):
	return scatter.get_transforms(AABB(-Vector3.ONE * 128, Vector3.ONE * 256)).map(
		func(pose): return pose.origin
	)


func test_each_recipe_has_a_test():
	for file in DirAccess.get_files_at(ProjectSettings.globalize_path(FOLDER)):
		check(has_method("test_" + file.get_basename()), file)


func test_textures():
	var albedo = ImageTexture.create_from_image(FastNoiseLite.new().get_image(64, 64))
	var terrain = add(recipe("textures"), {albedo_map = albedo}).terrain
	check_equal(terrain.get_surface_at(Vector3(0, 0, -6)), 6)
	check_equal(terrain.get_last_error(), "")


func test_mountain():
	var terrain = add(recipe("mountain")).terrain
	check(terrain.get_height_at(Vector3(0, 0, -170)) > 60)
	check(terrain.get_height_at(Vector3(0, 0, 170)) < 10)


func test_lake_and_river():
	var water = add(recipe("lake_and_river")).water
	var curve = water.get_child(1).curve
	check(water.get_depth_at(Vector3(10, 0, -45)) > 2)
	check(water.get_flow_at(curve.sample_baked(30)).dot(Vector3(1, 0, -1)) > 0.1)


func test_road():
	var scene = add(recipe("road"))
	var line = scene.road.get_center_line()
	check_equal(scene.road.get_last_error(), "")
	check_near(line[-1] * Vector3(1, 0, 1), Vector3(70, 0, -100), 1.0)
	scene.get_child(-1).free()
	await eventually(func(): return scene.guard.position.distance_to(line[20]) < 1.5, 90.0)


func test_biome():
	var terrain = add(recipe("biome")).terrain
	for biome in 2:
		var feet = feet_of(terrain.get_child(biome))
		var at_home = feet.filter(func(foot): return terrain.get_biome_at(foot) == biome)
		var on_sand = at_home.filter(func(foot): return terrain.get_surface_at(foot) == 2)
		check(at_home.size() > 0.8 * feet.size() and feet.size() > 20)
		check_near(float(on_sand.size()) / at_home.size(), biome, 0.15)


func test_craters():
	var scene = recipe("craters")
	DirAccess.remove_absolute(scene.SAVE)
	var place = feet_of(add(scene).trees)[40]
	scene.blast(place)
	scene.free()
	scene = add(recipe("craters"))
	check_near(scene.terrain.get_height_at(place), place.y - 2.5, 0.3)
	check_equal(scene.trees.find_instance(place, 10.0), 0)
	DirAccess.remove_absolute(scene.SAVE)


func test_crowd():
	var scene = add(recipe("crowd"))
	var is_near = func(member): return member.position.distance_to(scene.player.position) < 4.0
	await eventually(func(): return scene.crowd.filter(is_near).size() >= 10, 30.0)
	check_equal(scene.crowd.size(), 300)


func test_cover():
	var scene = add(recipe("cover"))
	var hides = func(enemy): return is_hidden(enemy.position, Vector3.UP * 1.6)
	await eventually(func(): return scene.enemies.all(hides), 10.0)
	await eventually(func(): return scene.shots >= 3, 20.0)


func add_peer(is_server, port):
	var view = add(SubViewport.new(), {own_world_3d = true})
	get_tree().set_multiplayer(SceneMultiplayer.new(), view.get_path())
	var peer = with(recipe("server"), {name = "Game", is_server = is_server, port = port})
	view.add_child(peer)
	return peer


## The network keeps real time.
func soon(condition):
	var deadline = Time.get_ticks_msec() + 20000
	await worker_done(func(): return condition.call() or Time.get_ticks_msec() > deadline)
	check(condition.call())


func test_server():
	var server = add_peer(true, 0)
	var port = server.multiplayer.multiplayer_peer.host.get_local_port()
	var early = add_peer(false, port)
	await soon(func(): return 1 in early.multiplayer.get_peers())
	var dug = server.terrain.get_height_at(Vector3.ZERO) - 2.5
	early.dig.rpc_id(1, Vector3.ZERO)
	var has_crater = func(peer): return absf(peer.terrain.get_height_at(Vector3.ZERO) - dug) < 0.01
	await soon(has_crater.bind(early))
	var late = add_peer(false, port)
	await soon(has_crater.bind(late))
	server.collector.position = Vector3(60, server.terrain.get_height_at(Vector3(60, 0, 0)), 0)
	await soon(func(): return late.collector.position.x > 30)
	for peer in [late, early, server]:
		var path = peer.get_parent().get_path()
		peer.get_parent().free()
		get_tree().set_multiplayer(null, path)
