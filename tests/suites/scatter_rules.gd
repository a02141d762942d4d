extends "res://suite.gd"
## A scatter's masks, and keeping clear of other scatters.

const KINDS = [{resolution = Vector2i(129, 129)}, {endless = true, view_distance = 150.0}]
const AREA = AABB(Vector3(-60, 0, -60), Vector3(120, 1, 120))
const EVERYWHERE = {
	mask = KarstScatter.MASK_NONE, slope_range = Vector2(0, 90), view_distance = 80.0, sink = 0.0
}


func scatter_on(terrain, properties = {}):
	var scatter = with(with(KarstScatter.new(), EVERYWHERE), properties)
	scatter.meshes = [BoxMesh.new()]
	terrain.add_child(scatter)
	return scatter


func places(scatter, area = AREA):
	return scatter.get_transforms(area).map(func(it): return Vector2(it.origin.x, it.origin.z))


func nearest(to, others):
	return others.map(to.distance_to).min()


func clearing(node):
	var properties = {kind = KarstMask.KIND_SHAPE, shape_falloff = 0.0, invert = true}
	return with(with(KarstMask.new(), properties), {node = node.get_path()})


func add_pond(at):
	var shape = with(SphereShape3D.new(), {radius = 20.0})
	return add(CollisionShape3D.new(), {shape = shape, position = at})


func test_an_inverted_shape_is_kept_clear_wherever_the_terrain_stands():
	var pond = add_pond(Vector3(12, 50, -7))
	for kind in KINDS:
		var placement = {position = Vector3(3, 0, 2), offset = Vector2i(700, -90), cell_size = 2.0}
		var terrain = add(ProceduralTerrain.new(), kind.merged(placement))
		var all = places(scatter_on(terrain, {spacing = 3.0}))
		var outside = all.filter(func(at): return at.distance_to(Vector2(12, -7)) > 20)
		var masked = scatter_on(
			terrain, {spacing = 3.0, masks = [clearing(pond)], position = Vector3.ONE}
		)
		check(outside.size() < all.size() and places(masked) == outside)


func test_a_clearing_stays_through_a_shift_of_the_origin():
	var pond = add_pond(Vector3(12.3, 0, -7.1))
	var terrain = add(ProceduralTerrain.new(), KINDS[1])
	var scatter = scatter_on(terrain, {masks = [clearing(pond)]})
	var ids = scatter.get_instance_ids(AREA)
	terrain.shift_origin(Vector3(64_000, 0, 0))
	var moved = AABB(AREA.position + Vector3(-64_000, 0, 0), AREA.size)
	check_equal(scatter.get_instance_ids(moved), ids)
	check_equal([terrain.generate(), scatter.generate()], [OK, OK])
	check_equal(scatter.get_instance_ids(moved), ids)


func test_a_scatter_keeps_clear_of_another_and_follows_its_changes():
	for kind in KINDS:
		var terrain = add(ProceduralTerrain.new(), kind)
		var trees = scatter_on(terrain, {spacing = 12.0})
		var all = places(scatter_on(terrain, {spacing = 4.0, seed = 1}))
		var properties = {
			spacing = 4.0, seed = 1, avoided_scatters = [null, trees], avoid_distance = 6.0
		}
		var rocks = scatter_on(terrain, properties)
		for tree_seed in [0, 5]:
			trees.seed = tree_seed
			trees.generate()
			var trunks = places(trees, AREA.grow(7))
			var clear = all.filter(func(at): return nearest(at, trunks) >= 6.0)
			check(clear.size() < all.size() and places(rocks) == clear)
		var before = places(rocks)
		Array(trees.get_instance_ids(AREA)).map(trees.remove_instance)
		check(places(trees).is_empty() and places(rocks) == before)
		trees.free()
		check(rocks.generate() == OK and places(rocks) == all)


func test_an_edit_of_the_land_reaches_all_that_its_rules_read():
	var terrain = add(ProceduralTerrain.new(), KINDS[0].merged({amplitude = 0.0}))
	var on_hill = {height_range = Vector2(1, 99), height_falloff = 0.0, spacing = 2.0}
	var trees = scatter_on(terrain, on_hill)
	var rocks = scatter_on(
		terrain, {spacing = 1.0, avoided_scatters = [trees], avoid_distance = 30.0}
	)
	await frames(2)
	var before = rocks.get_instance_count()
	terrain.raise(Vector3.ZERO, 6.0, 9.0)
	rocks.finish_streaming()
	var after = rocks.get_instance_count()
	rocks.generate()
	check(after < before * 0.9)
	check_equal(after, rocks.get_instance_count())


func test_bad_rules_are_named_and_what_was_placed_stays():
	var terrain = add(ProceduralTerrain.new(), KINDS[0])
	var rocks = scatter_on(terrain, {name = "Rocks"})
	var before = places(rocks)
	var trees = scatter_on(terrain)
	var many = [trees, trees, trees, trees]
	var crowded = scatter_on(terrain, {avoided_scatters = many})
	var bad_mask = with(KarstMask.new(), {strength = NAN})
	var foreign = scatter_on(add(ProceduralTerrain.new(), KINDS[0]))
	for row in [
		[{avoided_scatters = [rocks]}, "lead back to Rocks"],
		[{avoided_scatters = [scatter_on(terrain, {avoided_scatters = [rocks]})]}, "lead back"],
		[{avoided_scatters = [foreign]}, "another terrain"],
		[{avoided_scatters = many.map(func(_it): return crowded)}, "the number of avoided"],
		[
			{avoided_scatters = [scatter_on(terrain, {spacing = 0.01})], avoid_distance = 0.1},
			"denser"
		],
		[{avoided_scatters = [trees], avoid_distance = 500.0}, "avoid_distance"],
		[{avoid_distance = NAN}, "avoid_distance"],
		[{avoid_distance = 1.0, masks = [bad_mask]}, "in mask 0, strength"],
	]:
		check_equal(with(rocks, row[0]).generate(), ERR_INVALID_PARAMETER)
		check_contains(rocks.get_last_error(), row[1])
		check(places(rocks) == before)
