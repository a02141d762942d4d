extends "res://collector_suite.gd"

const SNAP := DebtCollectorAI.MOVEMENT_SNAP
const PHYSICS := DebtCollectorAI.MOVEMENT_PHYSICS


func walker(from, to, properties = {}):
	var tree = tree_of('kind: Follow(key: "spot", pace: Chase)')
	var collector = guard({behavior_tree = tree, position = from}.merged(properties))
	collector.blackboard.spot = to
	return collector


func test_saved_two_seconds_into_giving_up_it_gives_up_two_seconds_after_loading():
	var first = guard({player_debt = 150})
	var target = player(0, -11)
	await frames(3)
	target.position.x = 80
	await seconds(2)
	var text = first.save_state()
	var place = first.position
	first.free()
	target.free()
	target = player(80, -11)
	var second = guard()
	check_equal(second.load_state("\ufeff" + text.replace("\n", "\r\n")), OK)
	check_equal([second.target, second.state_name, second.annoyance_level], [target, &"chase", 1])
	check_near(second.position, place, 1e-4)
	await seconds(1.95)
	check(is_chasing(second))
	await seconds(0.1)
	check(not is_chasing(second))


func test_a_loaded_patrol_repeats_itself():
	var collector = guard({patrol_radius = 10.0})
	await seconds(11)
	var text = collector.save_state()
	await seconds(25)
	var place = collector.position
	check_equal(collector.load_state(text), OK)
	check_equal(collector.save_state().get_slice("debt:", 1), text.get_slice("debt:", 1))
	await seconds(25)
	check_near(collector.position, place, 0.05)


func test_bad_text_is_an_error_that_changes_nothing():
	var collector = guard()
	player(0, -9)
	await frames(9)
	var text = collector.save_state()
	for row in [
		["", "line 1"],
		[text.left(-40), "line"],
		[text.replace("version: 1", "version: 9"), "format version 9"],
		[text.replace("child: 1,", "child: 5,").replace("debt: (0", "debt: (900"), "does not fit"],
		["(version: 1)", "senses"],
	]:
		check(collector.load_state(row[0]) != OK)
		check_contains(collector.get_last_error(), row[1])
		check_equal(collector.save_state(), text)


func test_a_save_holds_a_swapped_tree_its_blackboard_and_its_running_script():
	var root = 'kind: Script(path: "res://tasks/logged_task.gd")'
	var hooks = []
	var pair = [guard(), guard({position = Vector3.RIGHT * 5})]
	pair.map(func(collector): collector.set_meta("log", hooks))
	var built_in = pair[0].save_state()
	pair[0].behavior_tree = load(write_file("swapped.ron", tree_text(root)))
	pair[0].blackboard.word = 'a "b"\n\\ 東'
	pair[0].blackboard.friend = self
	await frames(2)
	check_equal(pair[1].load_state(pair[0].save_state()), OK)
	check_equal([pair[1].blackboard.word, pair[1].blackboard.friend], ['a "b"\n\\ 東', self])
	check_equal(pair[1].load_state(built_in), OK)
	check_equal([hooks, pair[1].behavior_tree], [["+task", "+task", "-task"], null])


func test_an_animation_tree_can_go_by_speed_and_state():
	var collector = guard()
	var machine = AnimationNodeStateMachine.new()
	machine.add_node("run", AnimationNodeBlendTree.new())
	var transition = AnimationNodeStateMachineTransition.new()
	transition.advance_mode = AnimationNodeStateMachineTransition.ADVANCE_MODE_AUTO
	transition.advance_expression = 'speed > 2.0 and state_name == "chase"'
	machine.add_transition("Start", "run", transition)
	machine.get_node("run").add_node(
		"clip", with(AnimationNodeAnimation.new(), {animation = "run"})
	)
	machine.get_node("run").connect_node("output", 0, "clip")
	var animations = with(AnimationTree.new(), {tree_root = machine})
	animations.add_animation_library("", AnimationLibrary.new())
	animations.get_animation_library("").add_animation("run", Animation.new())
	attach(collector, animations, {advance_expression_base_node = ^".."})
	await frames(5)
	check(animations["parameters/playback"].get_current_node() != "run")
	player(0, -9)
	await frames(9)
	check_equal(animations["parameters/playback"].get_current_node(), &"run")


func peer_world(title, peer):
	var world = add(SubViewport.new(), {name = title, own_world_3d = true})
	get_tree().set_multiplayer(
		with(SceneMultiplayer.new(), {multiplayer_peer = peer}), world.get_path()
	)
	add_box(Vector3(200, 1, 200), Vector3.DOWN / 2).reparent(world)
	world.get_child(0).name = "Floor"
	with(player(0, -9), {name = "Player"}).reparent(world)
	var shared = SceneReplicationConfig.new()
	[^".:position", ^".:sync_state"].map(shared.add_property)
	var collector = with(DebtCollectorAI.new(), {name = "Collector", patrol_radius = 0.0})
	attach(collector, MultiplayerSynchronizer.new(), {name = "Sync", replication_config = shared})
	return attach(world, collector)


func test_only_the_authority_thinks_and_a_peer_follows_it():
	var server = ENetMultiplayerPeer.new()
	server.set_bind_ip("127.0.0.1")
	check_equal(server.create_server(0), OK)
	var client = ENetMultiplayerPeer.new()
	client.create_client("127.0.0.1", server.host.get_local_port())
	var master = with(peer_world("Server", server), {enabled = false})
	var puppet = peer_world("Client", client)
	var heard = record(puppet, ["chase_started", "annoyance_changed", "target_spotted"])
	await worker_done(func(): return not master.multiplayer.get_peers().is_empty())
	await frames(30)
	check_equal([puppet.position, heard], [Vector3.ZERO, []])
	with(master, {enabled = true, player_debt = 600})
	await worker_done(func(): return puppet.position.z < -1 and puppet.speed > 4)
	check_equal([puppet.target, puppet.annoyance_level], [get_node("Client/Player"), 2])
	check_equal(heard, ["chase_started", "annoyance_changed"])
	for junk in [[], [9, 9, 9], [1, 1, ^"x", NAN, 0.0, Vector3.ZERO, 0]]:
		puppet.sync_state = junk
		check(is_chasing(puppet))
	for world in [master.get_parent(), puppet.get_parent()]:
		world.get_node("Collector").free()
		get_tree().set_multiplayer(null, world.get_path())
	[client, server].map(func(peer): peer.close())


func test_it_survives_reparenting_teleporting_and_pooling():
	var collector = guard()
	var target = player(0, -11)
	await seconds(0.5)
	var heard = record(collector, SIGNALS)
	collector.reparent(add(Node3D.new(), {position = Vector3(7, 0, 7), rotation = Vector3.UP}))
	await frames(5)
	collector.global_position = Vector3(6, 0, -8)
	await check_catches(collector, 3)
	check_equal(heard, ["target_caught"])
	collector.get_parent().remove_child(collector)
	await seconds(9)
	add(collector, {position = Vector3(50, 0, 0), rotation = Vector3.ZERO}).reset()
	await seconds(2)
	check_near(collector.position, Vector3(50, 0, 0), 0.05)
	check_equal([collector.target, collector.state_name], [null, &"patrol"])
	target.position.x = 50
	await check_catches(collector, 5)


func test_spawned_before_the_navmesh_it_takes_that_up_when_it_is_ready():
	var collector = walker(Vector3.ZERO, Vector3(0, 0, -30))
	var region = add(NavigationRegion3D.new())
	await seconds(1)
	check(collector.get_current_navigation_path().is_empty() and collector.position.z < -2)
	var mesh = NavigationMesh.new()
	mesh.vertices = [Vector3(-9, 0, -40), Vector3(9, 0, -40), Vector3(9, 0, 9), Vector3(-9, 0, 9)]
	mesh.add_polygon([0, 1, 2, 3])
	region.navigation_mesh = mesh
	await eventually(func(): return not collector.get_current_navigation_path().is_empty(), 1)


func test_it_gets_out_of_a_dead_end_without_a_map():
	for mode in [PHYSICS, SNAP]:
		var collector = walker(Vector3.ZERO, Vector3(0, 0, -12), {movement_mode = mode})
		add_box(Vector3(14, 2, 0.5), Vector3(0, 1, -5))
		[-7, 7].map(func(x): add_box(Vector3(0.5, 2, 6), Vector3(x, 1, -2)))
		await eventually(
			func(): return collector.position.distance_to(Vector3(0, 0, -12)) < 0.3, 25
		)
		collector.free()


func test_it_stays_on_the_ground_in_a_chase_down_a_slope():
	for mode in [PHYSICS, SNAP]:
		var ramp = add_box(Vector3(9, 1, 60), Vector3(0, 49.4, 0))
		ramp.rotation.x = -0.6
		var collector = guard(
			{position = Vector3(0, 50, 0), player_debt = 1000, movement_mode = mode}
		)
		await seconds(0.5)
		player(0, -14).position.y = 41.4
		for frame in 90:
			await frames(1)
			check_near(collector.position.y, 50 + collector.position.z * tan(0.6), 0.15, mode)
		check(collector.position.z < -6, collector.position)
		get_children().map(func(node): node.free())


func test_two_pass_head_on_in_the_open_and_in_a_corridor():
	for mode in [PHYSICS, SNAP]:
		for width in [50.0, 1.8]:
			var ends = [Vector3(0, 0, 5), Vector3(0, 0, -5)]
			var pair = [0, 1].map(func(end): return walker(ends[end], ends[1 - end]))
			pair.map(func(one): one.movement_mode = mode)
			[-1, 1].map(
				func(side): add_box(Vector3(1, 2, 20), Vector3(side * (width + 1) / 2, 1, 0))
			)
			for frame in 60 * 6:
				await frames(1)
				check(pair[0].position.distance_to(pair[1].position) > 0.6)
			check_near(pair[0].position, ends[1], 0.3, [mode, width])
			check_near(pair[1].position, ends[0], 0.3, [mode, width])
			get_children().map(func(node): node.free())


func test_a_crowd_pushes_nobody_off_a_ledge():
	for mode in [PHYSICS, SNAP]:
		var crowd = [guard({position = Vector3(0, 0, -99.8), movement_mode = mode})]
		for index in 40:
			var from = Vector3(index % 8 - 3.5, 0, -96 + index / 8)
			crowd.append(
				walker(from, Vector3(0, 0, -105), {movement_mode = mode, player_debt = 1000})
			)
		await seconds(10)
		for one in crowd:
			check(absf(one.position.y) < 0.1, one.position)
			var near = crowd.filter(
				func(other): return other.position.distance_to(one.position) < 0.4
			)
			check_equal(near.size(), 1)
		crowd.map(func(one): one.free())


func test_a_guard_rides_a_moving_floor_and_falls_when_that_goes():
	var collector = guard(
		{position = Vector3.UP * 5.5, patrol_radius = 0.0, normal_patrol_speed = 0.0}
	)
	var lift = add_body(BoxShape3D.new(), Vector3.UP * 5, AnimatableBody3D.new())
	collector.think_interval = 0.2
	await seconds(1)
	for frame in 120:
		await get_tree().physics_frame
		lift.position.x += 0.01
	check_near(collector.position, Vector3(1.2, 5.5, 0), 0.2)
	lift.free()
	await seconds(2)
	check_near(collector.position.y, 0.0, 0.05)


func test_in_a_crowd_of_a_thousand_each_notices_a_target_within_a_quarter_second():
	var crowd = []
	for index in 1000:
		var place = Vector3(index % 40 * 0.4 - 8, 0, index / 40 * 0.4)
		crowd.append(guard({position = place, movement_mode = DebtCollectorAI.MOVEMENT_MANUAL}))
		crowd[-1].normal_sight_radius = 60.0
	await seconds(0.5)
	player(0, -20)
	await frames(15)
	check_equal(crowd.filter(is_chasing).size(), 1000)
