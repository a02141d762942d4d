extends "res://suite.gd"


func test_a_level_takes_a_new_map_after_its_old_one_is_freed():
	var tiles = {tile_set = KarstPlatformLevel.make_default_tile_set()}
	for level in [KarstDungeon.new(), KarstPlatformLevel.new()]:
		var old = add(TileMapLayer.new(), tiles)
		check_equal(with(level, {tile_map_layer = old}).generate(), OK)
		old.free()
		var new = add(TileMapLayer.new(), tiles)
		add(level, {tile_map_layer = new})
		check(not new.get_used_cells().is_empty(), level.get_class())


func test_a_scene_may_free_the_map_as_its_floor_is_replaced():
	var map = add(TileMapLayer.new(), {tile_set = KarstPlatformLevel.make_default_tile_set()})
	var scene = PackedScene.new()
	var root = Node2D.new()
	root.add_to_group("bosses", true)
	scene.pack(root)
	root.free()
	var dungeon = add(KarstDungeon.new(), {tile_map_layer = map, spawn_scenes = {boss = scene}})
	get_tree().get_first_node_in_group("bosses").tree_exiting.connect(func(): map.free())
	dungeon.spawn_scenes = {}
	check_equal(dungeon.generate(), OK)
	check_equal(dungeon.get_rooms()[0].position, null)


func test_a_scene_may_free_the_level_as_it_is_instantiated():
	var script = GDScript.new()
	script.source_code = """extends Node2D
func _init():
	var level = Engine.get_main_loop().get_first_node_in_group("doomed")
	if level:
		level.free()
"""
	script.reload()
	var scene = PackedScene.new()
	var root = script.new()
	scene.pack(root)
	root.free()
	var level = add(KarstPlatformLevel.new(), {generate_on_ready = false})
	level.spawn_scenes = {coin = scene}
	level.add_to_group("doomed")
	# A statically typed call does not lock the level against `free()`.
	var typed: KarstPlatformLevel = level
	typed.generate()
	check(not is_instance_valid(level))
