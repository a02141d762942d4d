extends "res://collector_suite.gd"
## Opens a file of each kind that Karst reads, and uses it.

const SAMPLES = "res://frozen/"
const MODELS = "res://addons/karst/models/"
## Each sample, and the method that opens it.
const READERS = {
	"tree.ron": "tree",
	"preset.ron": "preset",
	"dungeon.ron": "dungeon",
	"platform.ron": "platform",
	"loot.ron": "loot",
	"quests.ron": "grammar",
	"unlocks.ron": "unlocks",
	"inventory.ron": "inventory",
	"collector.ron": "collector",
	"perception.ron": "perception",
	"behavior_player.ron": "behavior_player",
	"tactics.ron": "tree",
	"seated.ron": "seated",
	"plant.txt": "plant",
	"cells.res": "bake",
	"land.edits": "edits",
	"edits.res": "edits",
	"painted.edits": "paint",
	"surfaces.ron": "surfaces",
	"map.res": "stored_map",
	"heights.png": "elevation",
	"heights.exr": "elevation",
	"heights.r16": "elevation",
	"heights.asc": "elevation",
	"heights.tif": "elevation",
	"heights.zip": "elevation",
	"flat.map": "voxels",
	"deep.3dmap": "voxels",
	"policy.safetensors": "policy",
	"guide.safetensors": "guide",
	"hills.safetensors": "landform",
}

var _cause = ""


func _ready():
	add_box(Vector3(200, 1, 200), Vector3.DOWN / 2).name = "Floor"
	player(0, -8).name = "Player"


func path_of(sample):
	return (MODELS if sample.ends_with(".safetensors") else SAMPLES) + sample


## What came of it, or null if it was refused. A refusal must have a cause.
func open(sample, path):
	var stage = add(Node3D.new(), {name = "Stage"})
	_cause = ""
	var result = await call("_open_" + READERS[sample], path, stage)
	stage.free()
	check(result != null or not _cause.is_empty(), "%s gives no cause" % case_name)
	return result


func refused_by(object):
	_cause = object.get_last_error()
	return null


func text_of(path):
	return FileAccess.get_file_as_bytes(path).get_string_from_ascii()


func source_of(resource, path):
	return with(resource, {source = text_of(path)})


func pick(dictionaries, keys):
	return dictionaries.map(func(it): return keys.map(func(key): return it[key]))


func _open_tree(path, stage):
	var draft = KarstTreeDraft.new()
	if draft.load_file(path) == OK:
		draft.get_outline()
		draft.get_keys()
	var tree = KarstBehaviorTree.new()
	if tree.load_file(path) != OK:
		return refused_by(tree)
	var collector = attach(stage, DebtCollectorAI.new(), {behavior_tree = tree, name = "Collector"})
	await frames(10)
	return [collector.state_name, collector.get_active_branch(), collector.blackboard.get_keys()]


func _open_preset(path, stage):
	var terrain = attach(stage, ProceduralTerrain.new(), {generate_on_ready = false})
	if terrain.load_preset(path) != OK:
		return refused_by(terrain)
	terrain.resolution = terrain.resolution.mini(33)
	var heights = terrain.generate_heightmap()
	return heights.get_data() if heights else refused_by(terrain)


func _open_dungeon(path, stage):
	var dungeon = attach(
		stage, KarstDungeon.new(), {templates = source_of(KarstRoomTemplates.new(), path)}
	)
	var rooms = pick(dungeon.get_rooms(), ["cell", "kind", "template"])
	return (
		[rooms, pick(dungeon.get_spawn_points(), ["kind", "tile"])]
		if rooms
		else refused_by(dungeon)
	)


func _open_platform(path, stage):
	var templates = source_of(KarstPlatformTemplates.new(), path)
	var level = attach(
		stage, KarstPlatformLevel.new(), {templates = templates, grid_size = Vector2i(3, 2)}
	)
	var rooms = level.get_room_path()
	return (
		[rooms, pick(level.get_spawn_points(), ["kind", "position"])]
		if rooms
		else refused_by(level)
	)


func _open_loot(path, stage):
	var loot = attach(
		stage, KarstLoot.new(), {tables = source_of(KarstLootTables.new(), path), level = 3}
	)
	var rolls = range(8).map(
		func(_index): return pick(loot.roll("chest"), ["id", "count", "stats"])
	)
	return rolls if loot.get_averages("chest") else refused_by(loot)


func _open_grammar(path, stage):
	var grammar = attach(
		stage, KarstGrammar.new(), {rules = source_of(KarstGrammarRules.new(), path)}
	)
	var texts = range(4).map(func(_index): return grammar.expand_text())
	return texts if grammar.get_last_error().is_empty() else refused_by(grammar)


func _open_unlocks(path, stage):
	var loot = attach(stage, KarstLoot.new(), {unlocks_path = path})
	var unlocks = loot.get_unlocks()
	return unlocks if loot.get_last_error().is_empty() else refused_by(loot)


func _open_inventory(path, stage):
	var inventory = attach(stage, KarstInventory.new())
	if inventory.load_state(text_of(path)) != OK:
		return refused_by(inventory)
	return [
		pick(inventory.get_items(), ["id", "count", "kind", "slot", "data"]),
		inventory.get_stat("luck")
	]


func character_for(kind, stage):
	if kind == "collector":
		return attach(stage, DebtCollectorAI.new(), {name = "Collector"})
	var body = attach(stage, Node3D.new(), {name = "Body"})
	var senses = attach(body, KarstPerception.new(), {name = "Senses"})
	return (
		senses if kind == "perception" else attach(body, KarstBehaviorPlayer.new(), {name = "Mind"})
	)


func restored(kind, path, stage):
	var character = character_for(kind, stage)
	if character.load_state(text_of(path)) != OK:
		return refused_by(character)
	var keys = ["position", "player_debt", "state_name", "home_position", "stage", "suspicion"]
	var facts = keys.map(character.get) + [character.get("target") == $Player]
	await frames(5)
	character.save_state()
	return facts


func _open_collector(path, stage):
	return await restored("collector", path, stage)


func _open_perception(path, stage):
	return await restored("perception", path, stage)


func _open_behavior_player(path, stage):
	return await restored("behavior_player", path, stage)


func _open_seated(path, stage):
	var seat = attach(stage, KarstSmartObject.new(), {name = "Seat", tags = [&"seat"]})
	var tree = KarstBehaviorTree.new()
	tree.load_file(path_of("tactics.ron"))
	var collector = attach(stage, DebtCollectorAI.new(), {behavior_tree = tree, name = "Collector"})
	if collector.load_state(text_of(path)) != OK:
		return refused_by(collector)
	var facts = ["alarm", "rounds", "round", "spot"].map(collector.blackboard.get)
	await frames(5)
	return facts + [seat.get_user(seat) == collector, collector.get_active_branch()]


func _open_plant(path, stage):
	var settings = {axiom = "A(1)", rules = text_of(path), iterations = 4, max_symbols = 20000}
	var plant = attach(stage, KarstLSystem.new(), settings)
	return [plant.get_word(), plant.get_points()] if plant.generate() == OK else refused_by(plant)


func cells_of(grid):
	var last = grid.get_cell_count().mini(24) - Vector3i.ONE
	var path = grid.find_cell_path(Vector3i(0, last.y, 0), Vector3i(last.x, last.y, last.z))
	var is_solid = func(index):
		return grid.is_cell_solid(Vector3i(index % 8, index / 64, index / 8 % 8))
	return [
		grid.get_cell_count(), range(512).map(is_solid), path.status, snappedf(path.cost, 0.001)
	]


func _open_bake(path, stage):
	var grid = attach(stage, NavGrid3D.new(), {bake_on_ready = false, size = Vector3(12, 10, 12)})
	var bake = load(path) if path.begins_with(SAMPLES) else KarstNavBake.new()
	if not path.begins_with(SAMPLES):
		bake.data = FileAccess.get_file_as_bytes(path)
	return cells_of(grid) if grid.load_bake(bake) == OK else refused_by(grid)


func _open_voxels(path, stage):
	var grid = attach(stage, NavGrid3D.new(), {bake_on_ready = false})
	return cells_of(grid) if grid.load_voxel_map(path) == OK else refused_by(grid)


func land_of(layer, stage):
	var terrain = attach(
		stage, ProceduralTerrain.new(), {generate_on_ready = false, layers = [layer]}
	)
	var heights = with(terrain, {resolution = Vector2i(9, 9)}).generate_heightmap()
	if heights == null:
		return refused_by(terrain)
	check(Array(heights.get_data().to_float32_array()).all(is_finite), case_name)
	return heights.get_data()


func _open_edits(path, stage):
	var terrain = attach(stage, ProceduralTerrain.new(), {resolution = Vector2i(65, 65)})
	var scatter = attach(terrain, KarstScatter.new(), {name = "Trees"})
	if terrain.load_edits(path) != OK:
		return refused_by(terrain)
	var holes = range(-30, 30).map(func(x): return terrain.is_hole_at(Vector3(x, 0, 10)))
	var ids = scatter.get_instance_ids(AABB(Vector3.ONE * -32, Vector3.ONE * 64))
	return [terrain.get_heightmap().get_data(), holes, ids]


func cover_of(terrain):
	var places = range(256).map(func(it): return Vector3(it % 16 - 8, 0, it / 16 - 8) * 2)
	return [places.map(terrain.get_surface_at), places.map(terrain.get_biome_at)]


func _open_paint(path, stage):
	var settings = {resolution = Vector2i(33, 33), biomes = [KarstBiome.new(), KarstBiome.new()]}
	var terrain = attach(stage, ProceduralTerrain.new(), settings)
	return cover_of(terrain) if terrain.load_edits(path) == OK else refused_by(terrain)


func _open_surfaces(path, stage):
	var terrain = attach(stage, ProceduralTerrain.new(), {generate_on_ready = false})
	if terrain.load_preset(path) != OK:
		return refused_by(terrain)
	with(terrain, {resolution = terrain.resolution.mini(33), endless = false})
	var is_scatter = func(child): return child is KarstScatter
	var scatters = terrain.get_children().filter(is_scatter).map(func(it): return it.spacing)
	terrain.get_children().map(func(child): child.free())
	return [cover_of(terrain), scatters] if terrain.generate() == OK else refused_by(terrain)


func _open_stored_map(path, stage):
	return land_of(with(KarstElevationLayer.new(), {map = load(path)}), stage)


func _open_elevation(path, stage):
	var map = KarstElevationMap.new()
	if map.load_file(path) != OK:
		return refused_by(map)
	return land_of(with(KarstElevationLayer.new(), {map = map}), stage)


func model_of(path):
	return with(KarstModel.new(), {data = FileAccess.get_file_as_bytes(path)})


func small_map(stage, properties):
	var grid = attach(stage, NavGrid3D.new(), properties.merged({bake_on_ready = false}))
	grid.load_voxel_map(SAMPLES + "flat.map")
	return grid


func _open_policy(path, stage):
	var grid = small_map(
		stage, {team_planner = NavGrid3D.TEAM_LEARNED, team_model = model_of(path)}
	)
	var paths = grid.plan_agents(
		[Vector3i.ZERO, Vector3i(7, 0, 3)], [Vector3i(7, 0, 3), Vector3i.ZERO]
	)
	return paths[0].get_cells() if paths[0].points else refused_by(grid)


func _open_guide(path, stage):
	var grid = small_map(stage, {learned_guidance = true, guide_model = model_of(path)})
	grid.algorithm = NavGrid3D.ALGORITHM_FOCAL
	var cells = grid.find_cell_path(Vector3i.ZERO, Vector3i(7, 0, 3)).get_cells()
	return cells if cells else refused_by(grid)


func _open_landform(path, stage):
	return land_of(
		with(KarstLearnedLayer.new(), {model = model_of(path), drains_hollows = false}), stage
	)
