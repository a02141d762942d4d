extends "res://grid_suite.gd"


func length_of(points):
	var length = 0.0
	for leg in points.size() - 1:
		length += points[leg].distance_to(points[leg + 1])
	return length


func planner_names(baked):
	var is_algorithm = func(property): return property.name == "algorithm"
	return baked.get_property_list().filter(is_algorithm)[0].hint_string.split(",")


func test_each_planner_in_the_inspector_has_its_constant():
	var names = planner_names(grid())
	check_equal(",".join(names.slice(0, 7)), "JPS,AStar,Dijkstra,Octree,HPA,PRA,Focal")
	for index in names.size():
		var constant = "ALGORITHM_" + names[index].to_upper()
		check(ClassDB.class_has_integer_constant("NavGrid3D", constant), constant)
		check_equal(ClassDB.class_get_integer_constant("NavGrid3D", constant), index)


func test_every_planner_gives_legal_cells_and_a_clear_path():
	add_box(Vector3(1, 12, 12))
	var baked = grid({rotation = Vector3(0.1, 0.3, 0), position = Vector3(1, 0, 0.5)})
	var best = baked.query_path(WEST, EAST).cost
	await frames(2)
	for algorithm in planner_names(baked).size():
		baked.algorithm = algorithm
		var path = baked.query_path(WEST, EAST)
		var bound = 1.2 if algorithm <= NavGrid3D.ALGORITHM_FOCAL else INF
		check(path.cost >= best and path.cost <= best * bound, [algorithm, path.cost])
		check_sphere_fits(path.points, 0.4)
		var cells = path.get_cells()
		check_equal(cells[-1], baked.world_to_cell(EAST))
		for index in range(1, cells.size()):
			check(cells[index].distance_squared_to(cells[index - 1]) in [1, 2, 3])


func test_diagonals_climbing_and_weights_change_the_cost():
	var baked = grid({diagonal_moves = false})
	check_equal(baked.find_cell_path(Vector3i.ZERO, Vector3i(3, 2, 1)).cost, 6.0)
	baked.climb_cost = 1.5
	check_equal(baked.find_cell_path(Vector3i.ZERO, Vector3i(3, 2, 1)).cost, 9.0)
	check_equal(baked.find_cell_path(Vector3i(3, 2, 1), Vector3i.ZERO).cost, 6.0)
	with(baked, {diagonal_moves = true, climb_cost = 0.0})
	check_equal(baked.set_cell_weight(Vector3i.ZERO, 0.5), OK)
	check_near(baked.find_cell_path(Vector3i.ZERO, Vector3i(1, 0, 1)).cost, sqrt(2) * 3.5 / 4, 1e-6)
	for weight in [0.0, -1.0, NAN, INF]:
		check_equal(baked.set_cell_weight(Vector3i.ZERO, weight), ERR_INVALID_PARAMETER)
	check_equal(baked.get_cell_weight(Vector3i.ZERO), 0.5)


func test_a_cost_volume_bends_paths_while_it_is_there():
	var volume = add(KarstCostVolume.new(), {size = Vector3(6, 8, 8), weight = 20.0})
	var baked = grid()
	check(length_of(baked.find_path(WEST, EAST)) > 20)
	volume.position.y = 7
	await frames(1)
	check_equal(baked.find_path(WEST, EAST).size(), 2)
	check_equal(baked.get_cell_weight(baked.world_to_cell(volume.position)), 20.0)


func test_a_budget_gives_a_partial_path():
	add_box(Vector3(1, 14, 14))
	var path = grid({max_expansions = 25, records_searches = true}).query_path(WEST, EAST)
	check_equal([path.status, path.get_searched_cells().size()], [KarstPath.STATUS_PARTIAL, 25])
	check(path.points[-1].x > WEST.x + 2)


func test_async_answers_are_those_of_the_moment_they_were_asked():
	add_box(Vector3(1, 12, 12))
	var baked = grid()
	var expected = baked.query_path(WEST, EAST)
	var answers = []
	for index in 20:
		baked.query_path_async(WEST, EAST).connect(answers.append)
	add_box(Vector3(1, 30, 30))
	baked.bake()
	baked.free()
	await worker_done(func(): return answers.size() == 20)
	for path in answers:
		check_equal([path.points, path.cost], [expected.points, expected.cost])


func test_an_awaited_query_always_resumes():
	var baked = grid()
	var query = baked.query_path_async(WEST, EAST)
	check(baked.cancel_query(query))
	check_equal((await query).status, KarstPath.STATUS_CANCELLED)
	check(not baked.cancel_query(query))
	var unbaked = add(NavGrid3D.new(), {bake_on_ready = false})
	check_equal((await unbaked.query_path_async(WEST, EAST)).status, KarstPath.STATUS_NOT_BAKED)


func test_helpers_and_radii():
	for side in [-1, 1]:
		add_box(Vector3(1, 30, 10), Vector3(0, 0, side * 6.25))
	var baked = grid({extra_radii = PackedFloat32Array([1.5])})
	check(baked.is_reachable(WEST, EAST) and not baked.is_reachable(WEST, EAST, 1.0))
	check(
		baked.has_line_of_sight(WEST, EAST) and not baked.has_line_of_sight(WEST, Vector3(9, 0, 7))
	)
	check_equal(baked.query_path(WEST, EAST, 2.0).status, KarstPath.STATUS_INVALID_SETTINGS)
	check_near(baked.get_nearest_free_point(Vector3(-0.3, 0, 5)), Vector3(-1.25, 0, 5), 0.4)
	for draw in 20:
		var point = baked.get_random_reachable_point(Vector3(-3, 0, 0), 8, 1.5)
		check(point.x < 0 and point.distance_to(Vector3(-3, 0, 0)) <= 8)


func test_a_long_flat_box_works_from_end_to_end():
	add_box(Vector3(1, 12, 40), Vector3(20, 0, 0))
	var baked = grid({size = Vector3(200, 10, 50)})
	check_equal(baked.get_cell_count(), Vector3i(400, 20, 100))
	await frames(2)
	check_sphere_fits(baked.find_path(Vector3(-100, -5, 0), Vector3(100, 5, 0)), 0.4)


func test_closed_meshes_are_filled_on_request():
	var rock = add_body(with(SphereMesh.new(), {radius = 4.0, height = 8.0}).create_trimesh_shape())
	check(not is_solid(grid(), Vector3.ZERO))
	check(is_solid(grid({fills_closed_meshes = true}), Vector3.ZERO))
	rock.add_to_group("karst_filled")
	check(is_solid(grid(), Vector3.ZERO))
