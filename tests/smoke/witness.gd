extends Node
## Only watches. The scene itself has no script but the addon's player.


func _ready():
	await get_tree().process_frame
	var scene = get_tree().current_scene
	var catchers = {}
	for collector in [scene.get_node("DebtCollectorAI"), scene.get_node("Flyer")]:
		collector.target_caught.connect(func(_target, _debt): catchers[collector.name] = true)
	await get_tree().create_timer(60).timeout
	var tree = scene.get_node("Flyer").behavior_tree
	var has_tree = tree.source.contains("Selector") and tree.get_last_error().is_empty()
	var was_freed = await _frees_in_handlers(scene)
	var is_baked = (
		scene.get_node("NavGrid3D").is_baked() and _has_its_level_files() and _has_its_models()
	)
	if catchers.size() == 2 and has_tree and was_freed and is_baked and _has_its_maps():
		print("smoke test passed: a walker and a flyer caught the player")
	get_tree().quit()


func _has_its_models():
	var grid = NavGrid3D.new()
	grid.size = Vector3(8, 8, 8)
	add_child(grid)
	grid.position.y = 1000
	grid.bake()
	grid.team_planner = NavGrid3D.TEAM_LEARNED
	grid.algorithm = NavGrid3D.ALGORITHM_FOCAL
	grid.learned_guidance = true
	var paths = grid.plan_agents([Vector3i.ZERO], [Vector3i.ONE * 7])
	paths.append(grid.find_cell_path(Vector3i.ZERO, Vector3i.ONE * 7))
	grid.free()
	return paths.all(func(path): return path.status == KarstPath.STATUS_FOUND)


func _has_its_level_files():
	var works = true
	for case in [
		[KarstDungeon, "templates", "rooms/dungeon.ron", "get_rooms"],
		[KarstPlatformLevel, "templates", "rooms/platform.ron", "get_rooms"],
		[KarstLoot, "tables", "data/loot.ron", "roll"],
		[KarstGrammar, "rules", "data/quests.ron", "expand"],
	]:
		var node = case[0].new()
		node.set(case[1], load("res://addons/karst/" + case[2]))
		works = works and node.get(case[1]) != null and not node.call(case[3]).is_empty()
		node.free()
	return works


func _has_its_maps():
	var terrain = ProceduralTerrain.new()
	terrain.apply_preset(load("res://real.ron"))
	var heights = terrain.generate_heightmap()
	terrain.free()
	var map = KarstElevationMap.new()
	map.ground_unit = KarstElevationMap.GROUND_UNIT_METERS
	map.load_file("res://GRID.ASC")
	var is_texture = load("res://mask.png") is Texture2D
	var is_map = (
		load("res://heights.png").get_size() == Vector2i(2, 2)
		and load("res://N10E020.hgt.gz").get_height_range().x == 1028.0
	)
	var has_grid = map.get_image().get_pixel(1, 1).r == 4.0
	for file in ["res://backup.zip", "res://backup.gz", "res://addons/karst/editor/tools.gdc"]:
		if OS.has_feature("template") and FileAccess.file_exists(file):
			push_error(file + " was exported")
	if ClassDB.class_exists("KarstProbe") == OS.has_feature("template"):
		push_error("the probe belongs in the editor's library alone")
	return absf(heights.get_pixel(9, 9).r - 1035.0) < 0.01 and is_texture and is_map and has_grid


## A release engine lets a handler free() the object that is emitting, and only complains.
func _frees_in_handlers(scene):
	var doomed = []
	Engine.print_error_messages = OS.is_debug_build()
	for key in ["target_spotted", "chase_started", "target_caught", "annoyance_changed"]:
		var collector = DebtCollectorAI.new()
		collector.position = scene.get_node("KarstPlayer").position + Vector3(0, 0.5, 1)
		collector.movement_mode = DebtCollectorAI.MOVEMENT_MANUAL
		scene.add_child(collector)
		doomed.append(weakref(collector))
		var method = "queue_free" if OS.is_debug_build() else "free"
		collector.connect(key, func(..._arguments): collector.call(method))
		collector.player_debt = 500
	await get_tree().create_timer(1).timeout
	Engine.print_error_messages = true
	return doomed.all(func(reference): return reference.get_ref() == null)
