extends "res://collector_suite.gd"
## These run with physics on its own thread, where rays work only in a physics frame.


func reasons(eyes, nodes):
	return nodes.map(func(node): return eyes.explain_sight(node).reason)


func test_sight_is_explained_the_same_outside_a_physics_frame():
	check(ProjectSettings.get_setting("physics/3d/run_on_separate_thread"))
	add_box(Vector3(50, 1, 50), Vector3.DOWN / 2)
	add_box(Vector3(40, 6, 1), Vector3(0, 3, -4))
	var targets = [player(0, -8), player(0, -2)]
	var stranger = add(Node3D.new(), {position = Vector3(1, 0, -8)})
	var eyes = KarstPerception.new()
	add(Node3D.new(), {position = Vector3(0, 1.6, 0)}).add_child(eyes)
	eyes.add_child(KarstDebugView.new())
	await frames(5)
	check_equal(reasons(eyes, targets + [stranger]), ["occluder", "seen", "pending"])
	await frames(1)
	check_equal(reasons(eyes, [stranger]), ["occluder"])


func test_a_game_runs_without_errors():
	var terrain = add(ProceduralTerrain.new(), {endless = true, view_distance = 100.0})
	terrain.add_child(with(KarstScatter.new(), {collision_shape = SphereShape3D.new()}))
	var hero = add(KarstPlayer.new(), {position = Vector3(0, 0, -4)})
	var collector = add(DebtCollectorAI.new())
	await seconds(1)
	check_equal(collector.load_state(collector.save_state()), OK)
	terrain.load_collision_at(Vector3(900, 0, 0))
	check_equal(terrain.shift_origin(Vector3(64, 0, 0)), OK)
	await seconds(1)
	check_near(hero.position.y, terrain.get_height_at(hero.position), 1.0)
