extends "res://stress_suite.gd"
## Each case is just past a limit of docs/limits.md. The task runs them under a memory cap.


func check_refused(type, properties, method, limit, arguments = []):
	var object = with(make(type), properties)
	if "bake_on_ready" in object:
		object.bake_on_ready = false
	stage_with(type, object)
	await frames(2)
	if method:
		object.callv(method, arguments)
	var cause = object.get_last_error()
	check(
		limit in cause, "%s %s: '%s' lacks '%s'" % [type, properties.keys(), cause.left(200), limit]
	)
	stage.free()


func many(count, item):
	return range(count).map(item if item is Callable else func(_index): return item)


func sparse_file(file, size):
	var opened = FileAccess.open("user://" + file, FileAccess.WRITE)
	opened.resize(size)
	return "user://" + file


func test_files():
	for case in [
		["ProceduralTerrain", "load_preset", "big.ron", 4 << 20],
		["KarstBehaviorTree", "load_file", "big.ron", 4 << 20],
		["KarstElevationMap", "load_file", "big.r32", 1 << 30],
		["NavGrid3D", "load_voxel_map", "big.3dmap", 1 << 30],
	]:
		await check_refused(case[0], {}, case[1], str(case[3]), [sparse_file(case[2], case[3] + 1)])
		DirAccess.remove_absolute("user://" + case[2])
	var header = write_file("big.asc", "ncols 8194\nnrows 8193\ncellsize 1\n1")
	await check_refused("KarstElevationMap", {}, "load_file", "8193 by 8193", [header])
	await check_refused(
		"NavGrid3D", {}, "load_voxel_map", "32768", [write_file("a.3dmap", "voxel 32769 1 1")]
	)
	await check_refused(
		"DebtCollectorAI", {}, "load_state", "16777216", [" ".repeat((16 << 20) + 1)]
	)
	var model = KarstModel.new()
	model.data = " ".repeat((16 << 20) + 1).to_ascii_buffer()
	var layers = [with(KarstLearnedLayer.new(), {model = model})]
	await check_refused("ProceduralTerrain", {layers = layers}, "generate", "16777216")


func test_terrain():
	var caves = {cave_enabled = true, lod_mode = ProceduralTerrain.LOD_NEVER}
	for case in [
		[{resolution = Vector2i(16386, 2)}, "16385"],
		[{resolution = Vector2i(4098, 4097)}, "16785409"],
		[{layers = many(65, KarstNoiseLayer.new())}, "64"],
		[{octaves = 17}, "16"],
		[{layers = [with(KarstErosionLayer.new(), {scales = 9})]}, "8"],
		[{layers = [with(KarstNoiseLayer.new(), {warp = 1025.0})]}, "1024"],
		[{endless = true, view_distance = 1000001.0}, "1000000"],
		[caves.merged({cave_tunnel_width = 4.0, cave_depth_range = Vector2(0, 257)}), "64 tunnel"],
		[caves.merged({resolution = Vector2i(4097, 4097)}), "1050625"],
		[{max_threads = 1025}, "1024"],
		[{layers = [with(KarstNoiseLayer.new(), {masks = many(17, KarstMask.new())})]}, "16"],
		[{endless = true, layers = many(4, func(_index): return KarstErosionLayer.new())}, "384"],
	]:
		await check_refused("ProceduralTerrain", case[0], "generate", case[1])
	await check_refused("ProceduralTerrain", {}, "raise", "1024", [Vector3.ZERO, 1025.0, 1.0])
	var ramp = [Vector3.ZERO, Vector3.RIGHT * 2049, 2.0]
	await check_refused("ProceduralTerrain", {}, "ramp", "2048", ramp)
	var nodes = ", ".join(many(65, "(class: KarstGrass)"))
	var preset = write_file("crowded.ron", "(version: 1, nodes: [%s])" % nodes)
	await check_refused("ProceduralTerrain", {}, "load_preset", "64", [preset])


func test_ground_cover():
	for case in [
		[{biomes = many(33, KarstBiome.new())}, "32"],
		[{texture_size = 4096}, "2048"],
	]:
		await check_refused("ProceduralTerrain", case[0], "generate", case[1])
	await check_refused("KarstGrass", {view_distance = 2001.0}, "generate", "2000")
	var dense = {density = 100.0, detail_distance = 10.0, view_distance = 80.0}
	await check_refused("KarstGrass", dense, "generate", "16384")
	var kinds = {meshes = many(33, BoxMesh.new()), impostor_distance = 10.0}
	await check_refused("KarstScatter", kinds, "generate", "32")
	await check_refused("KarstWind", {speed = 101.0}, "", "100")


func curve_of(points):
	var curve = Curve3D.new()
	points.map(curve.add_point)
	return curve


func test_water_and_roads():
	await check_refused("KarstWater", {river_width = 129.0}, "", "128")
	await check_refused("KarstRoad", {width = 100.0, verge_width = 15.0}, "", "128")
	await check_refused(
		"KarstRoad", {curve = curve_of([Vector3.ZERO, Vector3.RIGHT * 30100])}, "", "30000"
	)
	var waypoints = curve_of(many(65, func(index): return Vector3(index / 10.0, 0, index % 2)))
	await check_refused("KarstRoad", {curve = waypoints, finds_route = true}, "", "64")
	var long_river = with(Path3D.new(), {curve = curve_of([Vector3.ZERO, Vector3.RIGHT * 20100])})
	for case in [
		[many(257, func(_index): return Marker3D.new()), "256"],
		[[with(Marker3D.new(), {scale = Vector3.ONE * 35})], "1024"],
		[[long_river], "20000"],
	]:
		var water = make("KarstWater")
		case[0].map(water.add_child)
		stage_with("KarstWater", water)
		await frames(2)
		check_contains(water.get_last_error(), case[1])
		stage.free()


func test_plants():
	for case in [
		[{rules = " ".repeat(65537)}, "65536"],
		[{rules = "A -> F : 1\n".repeat(65)}, "64 rules"],
		[{rules = "A(a, b, c, d, e) -> F"}, "4"],
		[{rules = "A(s) -> F(s%s)" % "+1".repeat(201)}, "200 parts"],
		[{iterations = 65}, "64"],
		[{sides = 33}, "32"],
		[{axiom = "F", rules = "F -> FFFF", iterations = 64, max_symbols = 4000000}, "4000000"],
		[
			{axiom = "F", rules = "F -> F+F", iterations = 18, max_symbols = 4000000, sides = 32},
			"4000000"
		],
	]:
		await check_refused("KarstLSystem", case[0], "generate", case[1])
	var terrain = add(make("ProceduralTerrain"), {endless = true})
	var scene = PackedScene.new()
	scene.pack(add(Node3D.new()))
	for case in [[{}, "4000000"], [{scenes = [scene]}, "40000"]]:
		var scatter = with(
			KarstScatter.new(), case[0].merged({spacing = 0.3, view_distance = 3000.0})
		)
		check(attach(terrain, scatter).generate() != OK)
		check_contains(scatter.get_last_error(), case[1])
	var sparse = attach(terrain, make("KarstScatter"))
	check(sparse.get_transforms(AABB(Vector3.ZERO, Vector3.ONE * 4200)).is_empty())
	check_contains(sparse.get_last_error(), "16777216")
	with(sparse, {spacing = 0.5, view_distance = 10.0}).generate()
	check(sparse.get_transforms(AABB(Vector3.ZERO, Vector3.ONE * 1010)).is_empty())
	check_contains(sparse.get_last_error(), "4000000")


func test_navigation():
	for case in [
		[{size = Vector3(32769, 1, 1)}, "32768"],
		[{size = Vector3(4097, 4, 4096), mode = NavGrid3D.MODE_WALK}, "16777216"],
		[{extra_radii = PackedFloat32Array(range(1, 9))}, "7"],
	]:
		await check_refused("NavGrid3D", case[0], "bake", case[1])
	var grid = add(make("NavGrid3D"))
	grid.bake()
	grid.plan_agents(many(5001, Vector3i.ZERO), many(5001, Vector3i.ZERO))
	check_contains(grid.get_last_error(), "5000")
	for case in [["team_max_steps", 1000000], ["team_sight_radius", 32], ["team_window", 64]]:
		with(grid, {case[0]: case[1] + 1}).plan_agents([], [])
		check_contains(grid.get_last_error(), "to %d" % case[1])
		grid.set(case[0], case[1])
	var terrain = add(make("ProceduralTerrain"), {endless = true})
	await check_refused("NavGrid3D", {size = Vector3(4200, 9, 4200)}, "bake", "16785409")
	with(terrain, {cave_enabled = true}).generate()
	await check_refused("NavGrid3D", {size = Vector3(2100, 9, 2100)}, "bake", "4198401")
	terrain.free()
	add_box(Vector3(12000, 1, 12000))
	await check_refused("NavGrid3D", {size = Vector3(12000, 9, 12000)}, "bake", "2097152")


func test_characters():
	var wait = "(kind: Wait(seconds: 1.0))"
	var keys = ", ".join(many(1001, func(index): return '"key%d": Int' % index))
	var chain = "(kind: Sequence, children: [".repeat(24) + wait + "])".repeat(24)
	for case in [
		["", chain, "24"],
		["", "(kind: Sequence, children: [%s])" % ", ".join(many(10000, wait)), "10000"],
		["", "(kind: Wait(seconds: 1.0), decorators: [%s])" % ", ".join(many(65, "Invert")), "64"],
		[keys, wait, "1000"],
	]:
		var text = "(version: 1, blackboard: {%s}, root: %s)" % case.slice(0, 2)
		await check_refused("KarstBehaviorTree", {}, "parse", "to " + case[2], [text])
	for case in [
		["(preset: Cover, radius: 501.0)", "500"],
		["(generator: Grid, radius: 40.0, spacing: 1.0)", "4096"],
		["(generator: Ring, tests: [%s])" % ", ".join(many(33, "(test: SeenFrom)")), "32"],
	]:
		await check_refused("DebtCollectorAI", {}, "find_spot", case[1], [case[0], Vector3.ONE])
	var scores = ", ".join(many(65, '(key: "suspicion")'))
	var scored = "kind: UtilitySelector(), children: [(kind: Wait(seconds: 1), scores: [%s])]"
	await check_refused("KarstBehaviorTree", {}, "parse", "64", [tree_text(scored % scores)])
	var padded = write_file("padded.ron", tree_text("kind: Wait(seconds: 1)") + " ".repeat(4000000))
	var subtrees = ", ".join(many(5, '(kind: Subtree(path: "%s"))' % padded))
	var whole = tree_text("kind: Sequence, children: [%s]" % subtrees)
	await check_refused("KarstBehaviorTree", {}, "parse", "16777216", [whole])
	await check_refused(
		"KarstSteering", {behaviors = many(33, KarstSteeringBehavior.new())}, "", "32"
	)


func loot_of(tables):
	var text = 'LootTables(version: 1, items: [(id: "a")], tables: {%s})' % tables
	return {tables = with(KarstLootTables.new(), {source = text})}


func rules_of(fields):
	return {rules = with(KarstGrammarRules.new(), {source = "Grammar(version: 1, %s)" % fields})}


func test_tiles():
	var rows = str(many(63, ".".repeat(63)))
	var text = "%s(version: 1, size: (63, 63), rooms: [(rows: %s)])"
	var rooms = with(KarstRoomTemplates.new(), {source = text % ["RoomTemplates", rows]})
	var wide = {templates = rooms, grid_size = Vector2i(17, 16)}
	await check_refused("KarstDungeon", wide, "generate", "1048576")
	rooms = with(KarstPlatformTemplates.new(), {source = text % ["PlatformTemplates", rows]})
	wide = {templates = rooms, grid_size = Vector2i(5, 1)}
	await check_refused("KarstPlatformLevel", wide, "generate", "16384")
	var layer = add(TileMapLayer.new(), {tile_set = KarstPlatformLevel.make_default_tile_set()})
	for cell in [Vector2i.ZERO, Vector2i(4096, 4096)]:
		layer.set_cell(cell, 0, Vector2i.ZERO)
	var ends = [layer, Vector2.ZERO, Vector2.ONE]
	await check_refused("KarstPlatformSolver", {}, "find_route", "16777216", ends)


func test_long_results():
	var rules = 'rules: {"r": ["%s"], "long": ["%s"]}' % ["{long}".repeat(17), "a".repeat(1 << 20)]
	await check_refused("KarstGrammar", rules_of(rules), "expand", "16777216")
	var words = {unit = KarstMarkovChain.UNIT_WORDS, max_length = 200}
	words.examples = "\n".join(many(42000, str))
	await check_refused("KarstMarkovChain", words, "sample", "8388608")


func test_levels_and_words():
	var link = func(index): return '"t%d": (entries: [(table: "t%d")]), ' % [index, index + 1]
	var doubling = func(index): return '"r%d": ["{r%d}{r%d}"], ' % [index, index + 1, index + 1]
	var rooms = with(
		KarstRoomTemplates.new(), {source = "RoomTemplates(version: 1, size: (64, 9), rooms: [])"}
	)
	for case in [
		["KarstDungeon", {level = 1000001}, "generate", "1000000"],
		["KarstDungeon", {templates = rooms}, "generate", "63"],
		["KarstDungeon", {grid_size = Vector2i(65, 9)}, "generate", "64"],
		["KarstDungeon", {special_rooms = PackedStringArray(many(65, str))}, "generate", "64"],
		["KarstDungeon", {random_rooms = 33}, "generate", "32"],
		["KarstDungeon", {}, "get_plan", "100000", [0, 100001]],
		["KarstDungeon", {}, "check_seeds", "1000000", [1000001]],
		["KarstPlatformLevel", {grid_size = Vector2i(11, 10)}, "generate", "100"],
		[
			"KarstLoot",
			loot_of("".join(many(33, link)) + '"t33": (entries: [(item: "a")])'),
			"roll",
			"32 deep"
		],
		["KarstLoot", loot_of('"t": (rolls: 10001, entries: [(item: "a")])'), "roll", "10000"],
		["KarstGrammar", rules_of('max_depth: 65, rules: {"r": ["a"]}'), "expand", "64"],
		[
			"KarstGrammar",
			rules_of('max_depth: 64, rules: {%s"r40": ["a"]}' % "".join(many(40, doubling))),
			"expand",
			"200000"
		],
		["KarstMarkovChain", {examples = "a".repeat(500001)}, "sample", "500000"],
		["KarstMarkovChain", {order = 9}, "sample", "8"],
		["KarstMarkovChain", {max_length = 201}, "sample", "200"],
		["KarstDirector", {population = 65}, "choose", "64"],
	]:
		await callv("check_refused", case)
