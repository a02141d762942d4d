extends "res://collector_suite.gd"
## Nothing acts across worlds.


func other_world():
	return add(SubViewport.new(), {own_world_3d = true})


func put(parent, node, properties = {}):
	parent.add_child(with(node, properties))
	return node


func flat_land(parent, height):
	var flat = {amplitude = 0.0, endless = true, view_distance = 40.0}
	return put(parent, with(ProceduralTerrain.new(), flat), {position = Vector3.UP * height})


func test_bodies_are_not_lifted_onto_the_land_of_another_world():
	flat_land(self, 0)
	flat_land(other_world(), 75)
	var bodies = [
		add(KarstPlayer.new()), add(DebtCollectorAI.new(), {position = Vector3(30, 0, 0)})
	]
	for frame in 10:
		await frames(1)
		check(bodies.all(func(body): return body.position.y < 2.0))


func test_a_light_in_another_world_does_not_leave_the_player_in_the_dark():
	put(other_world(), OmniLight3D.new())
	var hero = add(KarstPlayer.new())
	await frames(2)
	check_equal(hero.find_children("*", "DirectionalLight3D", true, false).size(), 1)


func test_a_noise_is_heard_in_one_world():
	var world = other_world()
	var ears = [self, world].map(
		func(parent): return put(put(parent, Node3D.new()), KarstPerception.new())
	)
	var heard = ears.map(record.bind(["noise_heard"]))
	await frames(3)
	KarstPerception.report_noise(Vector3(0, 0, 3))
	await frames(3)
	check_equal([heard[0].size(), heard[1].size()], [1, 0])
	KarstPerception.report_noise_in(world.find_world_3d(), Vector3(0, 0, 3))
	await frames(3)
	check_equal([heard[0].size(), heard[1].size()], [1, 1])
	ears[0].free()
	await frames(2)
	KarstPerception.report_noise(Vector3(0, 0, 3))
	await frames(3)
	check_equal(heard[1].size(), 2, "a game that plays wholly in a viewport")


func test_a_level_takes_no_notice_of_a_player_in_another_world():
	var world = other_world()
	var heard = record(add(KarstDungeon.new()), ["room_entered"])
	var level = add(KarstPlatformLevel.new())
	var leaving = record(level, ["exit_reached"])
	put(world, Node3D.new()).add_to_group("player")
	put(world, Node2D.new(), {position = level.get_exit_position()}).add_to_group("player")
	var runner = put(world, KarstPlatformPlayer.new())
	await frames(3)
	check_equal(heard + leaving, [])
	check(runner.position.distance_to(level.get_entrance_position()) > 16.0)
	add(Node3D.new()).add_to_group("player")
	await frames(2)
	check_equal(heard, ["room_entered"])


func test_a_scatter_does_not_stand_on_an_ancestor_in_another_world():
	var world = put(flat_land(self, 0), SubViewport.new(), {own_world_3d = true})
	check_equal(put(world, KarstScatter.new()).get_terrain(), null)


func test_a_shift_of_the_origin_moves_its_own_world_and_no_other():
	var world = other_world()
	var terrains = [flat_land(self, 0), flat_land(world, 0)]
	var markers = [add(Node3D.new()), put(world, Node3D.new())]
	var agents = [self, world].map(
		func(parent): return put(put(put(parent, Node.new()), Node.new()), KarstNavAgent.new())
	)
	terrains[1].shift_origin(Vector3(64, 0, 0))
	check_equal(markers.map(func(marker): return marker.position.x), [0.0, -64.0])
	check_equal(agents.map(func(agent): return agent.target_position.x), [0.0, -64.0])
