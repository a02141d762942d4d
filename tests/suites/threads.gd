extends "res://collector_suite.gd"


func on_worker(work):
	var results = []
	var task = WorkerThreadPool.add_task(func(): results.append(work.call()))
	WorkerThreadPool.wait_for_task_completion(task)
	return results[0]


func ground_under(place):
	var ray = PhysicsRayQueryParameters3D.create(place + Vector3.UP * 99, place + Vector3.DOWN * 99)
	return get_world_3d().direct_space_state.intersect_ray(ray).position.y


func test_a_handler_of_generated_can_wait_for_a_workers_query():
	for type in ["ProceduralTerrain", "KarstLSystem", "KarstDungeon", "KarstPlatformLevel"]:
		var node = ClassDB.instantiate(type)
		var tasks = []
		var wait_for_a_query = func(..._arguments):
			tasks.append(WorkerThreadPool.add_task(node.get_last_error))
			# Waiting for the task itself would hang the run if this failed.
			for attempt in 2000:
				if not WorkerThreadPool.is_task_completed(tasks[0]):
					OS.delay_msec(5)
			check(WorkerThreadPool.is_task_completed(tasks[0]), type)
		node.generated.connect(wait_for_a_query)
		var heard = record(node, ["generated", "ready"])
		add(node)
		WorkerThreadPool.wait_for_task_completion(tasks[0])
		check_equal(heard, ["generated", "ready"])


func test_a_node_that_blocks_its_signals_still_generates_when_ready():
	var terrain = ProceduralTerrain.new()
	terrain.set_block_signals(true)
	check(add(terrain).get_mesh() != null)


func test_a_worker_cannot_generate_or_bake_in_the_tree_and_nothing_changes():
	var terrain = add(ProceduralTerrain.new())
	var grid = add(NavGrid3D.new())
	await frames(2)
	var height = terrain.get_height_at(Vector3(3, 0, 3))
	terrain.seed = 9
	check_equal(
		[on_worker(terrain.generate), on_worker(grid.bake)], [ERR_UNAVAILABLE, ERR_UNAVAILABLE]
	)
	check_contains(terrain.get_last_error(), "main thread")
	await frames(2)
	check(grid.is_cell_solid(Vector3i(64, 0, 64)))
	check_equal(on_worker(terrain.get_height_at.bind(Vector3(3, 0, 3))), height)
	check_near(ground_under(Vector3(3, 0, 3)), height, 0.02)


func test_a_worker_can_start_background_work_or_generate_outside_the_tree():
	var terrain = add(ProceduralTerrain.new(), {generate_on_ready = false})
	var heard = record(terrain, ["generated"])
	on_worker(terrain.generate_async)
	await worker_done(func(): return not heard.is_empty())
	var outside = with(ProceduralTerrain.new(), {position = Vector3(500, 0, 0)})
	check_equal(on_worker(outside.generate), OK)
	add(outside)
	await frames(2)
	check_near(ground_under(Vector3(503, 0, 3)), terrain.get_height_at(Vector3(3, 0, 3)), 0.02)


func test_workers_read_endless_land_while_it_streams():
	var viewer = add(Camera3D.new())
	var terrain = add(ProceduralTerrain.new(), {endless = true, view_distance = 200.0})
	await frames(2)
	var height = terrain.get_height_at(Vector3(5, 0, 7))
	var wrong = []
	var read = func(_index):
		for round in 300:
			if terrain.get_height_at(Vector3(5, 0, 7)) != height or terrain.get_chunks().is_empty():
				wrong.append(round)
	var tasks = WorkerThreadPool.add_group_task(read, 8)
	while not WorkerThreadPool.is_group_task_completed(tasks):
		viewer.position.x = fmod(viewer.position.x + 1.0, 100.0)
		await frames(1)
	WorkerThreadPool.wait_for_group_task_completion(tasks)
	check_equal(wrong, [])


func test_reports_from_a_worker_reach_the_senses():
	add_box(Vector3(30, 1, 30), Vector3.DOWN / 2)
	var behind = player(0, 5)
	for report in [
		func(_guard): return KarstPerception.report_noise(Vector3(0, 0, 5)),
		func(_guard): return KarstPerception.report_noise_from(behind),
		func(guard): return KarstPerception.report_damage(guard, behind),
	]:
		var guard = add(DebtCollectorAI.new(), {patrol_radius = 0.0})
		await frames(3)
		check_equal(guard.stage, DebtCollectorAI.STAGE_CALM)
		check_equal(on_worker(report.bind(guard)), OK)
		await frames(3)
		check(guard.stage != DebtCollectorAI.STAGE_CALM)
		var readout = func():
			return [guard.stage, guard.state, guard.target, guard.desired_velocity]
		check_equal(on_worker(readout), readout.call())
		guard.free()


func test_an_agent_works_in_its_own_process_thread_group():
	var grid = add(NavGrid3D.new(), {size = Vector3(16, 16, 16)})
	grid.bake()
	var script = GDScript.new()
	script.source_code = "extends Node3D\nfunc _physics_process(_delta):\n"
	script.source_code += "\tget_child(0).move_parent(5.0)"
	script.reload()
	var drone = with(script.new(), {process_thread_group = PROCESS_THREAD_GROUP_SUB_THREAD})
	drone.add_child(with(KarstNavAgent.new(), {target_position = Vector3(4, 2, 0)}))
	add(drone)
	await seconds(2)
	check_near(drone.position, Vector3(4, 2, 0), 0.3)
