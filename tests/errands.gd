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
	"map"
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
		_:
			start_on_grid(kind, parent)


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
