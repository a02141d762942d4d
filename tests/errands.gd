extends RefCounted
## Every kind of work that Karst does on other threads or over several frames.

const KINDS = [
	"erosion",
	"learned",
	"streaming",
	"script",
	"plant",
	"bake",
	"queries",
	"team",
	"convoy",
	"director",
	"map",
	"geography",
	"heights",
	"navmesh",
	"background",
	"far"
]


## Adds a node that is busy to the parent.
static func start(kind, parent):
	match kind:
		"erosion", "learned":
			var terrain = ProceduralTerrain.new()
			terrain.generate_on_ready = false
			terrain.load_preset("alpine" if kind == "erosion" else kind)
			parent.add_child(terrain)
			terrain.generate_async()
		"streaming":
			var terrain = ProceduralTerrain.new()
			terrain.endless = true
			terrain.cave_enabled = true
			terrain.view_distance = 150.0
			var scatter = KarstScatter.new()
			scatter.meshes = [BoxMesh.new()]
			terrain.add_child(scatter)
			parent.add_child(terrain)
			var scout = Node3D.new()
			scout.position.x = 9000.0
			parent.add_child(scout)
			terrain.add_viewer(scout)
		"script":
			var noise = KarstNoiseLayer.new()
			noise.noise = FastNoiseLite.new()
			var terrain = ProceduralTerrain.new()
			terrain.generate_on_ready = false
			terrain.endless = true
			terrain.layers = [load("res://layers/waves.gd").new(), noise]
			parent.add_child(terrain)
			terrain.generate_async()
		"plant":
			var plant = KarstLSystem.new()
			parent.add_child(plant)
			plant.iterations += 3
			plant.generate_async()
		"director":
			var director = KarstDirector.new()
			director.wanted_difficulty = 900.0
			parent.add_child(KarstPlatformLevel.new())
			parent.add_child(director)
			director.choose_async()
		"map":
			var tile = PackedByteArray()
			tile.resize(2 * 1201 * 1201)
			FileAccess.open("user://N10E020.hgt", FileAccess.WRITE).store_buffer(tile)
			parent.set_meta("map", KarstElevationMap.new())
			parent.get_meta("map").load_file_async("user://N10E020.hgt")
		"geography", "heights", "navmesh", "background", "far":
			start_on_land(kind, parent)
		_:
			start_on_grid(kind, parent)


static func start_on_land(kind, parent):
	var terrain = ProceduralTerrain.new()
	terrain.resolution = Vector2i(97, 97)
	terrain.view_distance = 60.0
	terrain.endless = kind in ["heights", "far"]
	if kind in ["geography", "heights"]:
		terrain.layers = [KarstErosionLayer.new()]
		terrain.layers[0].scales = 2
		terrain.starts_coarse = true
	if kind == "geography":
		var road = KarstRoad.new()
		road.curve = Curve3D.new()
		[Vector3(-40, 0, -40), Vector3(40, 0, 40)].map(road.curve.add_point)
		road.finds_route = true
		var trees = KarstScatter.new()
		trees.impostor_distance = 20.0
		[road, trees, KarstWater.new(), KarstGrass.new(), KarstStamp.new()].map(terrain.add_child)
	if kind == "navmesh":
		terrain.navigation_region = NavigationRegion3D.new()
		parent.add_child(terrain.navigation_region)
	parent.add_child(terrain)
	if kind == "heights":
		terrain.get_heights_async(range(20).map(func(index): return Vector3.RIGHT * index * 900))
	if kind in ["background", "far"]:
		send_walker(parent, kind == "far")
	terrain.raise(Vector3.ZERO, 12.0, 3.0)


static func send_walker(parent, goes_far):
	var walker = DebtCollectorAI.new()
	walker.patrol_route = Marker3D.new()
	walker.patrol_route.position.x = 3000.0 if goes_far else 20.0
	walker.nav_grid = NavGrid3D.new()
	walker.nav_grid.mode = NavGrid3D.MODE_WALK
	walker.nav_grid.size = Vector3.ONE * 48
	walker.nav_grid.max_drop = 3.0
	walker.nav_grid.works_in_background = not goes_far
	walker.nav_grid.follow_target = walker
	[walker.patrol_route, walker, walker.nav_grid].map(parent.add_child)


static func start_on_grid(kind, parent):
	var grid = NavGrid3D.new()
	grid.bake_on_ready = false
	grid.algorithm = NavGrid3D.ALGORITHM_DIJKSTRA
	grid.size = Vector3.ONE * 48
	parent.add_child(grid)
	if kind == "bake":
		parent.add_child(ProceduralTerrain.new())
		grid.cell_size = 0.1
		grid.bake_async()
		return
	grid.bake()
	var starts = range(200).map(func(index): return Vector3i(0, index / 20, index % 20))
	var goals = starts.map(func(cell): return Vector3i.ONE * 47 - cell)
	if kind == "team":
		grid.plan_agents_async(starts, goals)
	for index in 0 if kind == "team" else 30:
		if kind == "queries":
			grid.query_path_async(
				grid.cell_to_world(starts[index]), grid.cell_to_world(goals[index])
			)
			continue
		var body = Node3D.new()
		body.position = grid.cell_to_world(starts[index])
		var agent = KarstNavAgent.new()
		agent.avoidance_enabled = true
		body.add_child(agent)
		parent.add_child(body)
		agent.target_position = grid.cell_to_world(goals[index])
