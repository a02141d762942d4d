@tool
extends "res://editor_suite.gd"

const Presets = preload("res://addons/karst/editor/presets.gd")
const PANEL = "res://addons/karst/editor/terrain/panel.gd"


class PresetHolder:
	extends Node3D

	func load_preset(preset):
		if preset == "broken":
			return ERR_PARSE_ERROR
		for child in get_children().filter(func(it): return it.has_meta("_karst_preset")):
			remove_child(child)
			child.queue_free()
		var trees = Node3D.new()
		trees.name = "Trees"
		trees.set_meta("_karst_preset", true)
		add_child(trees, true)
		trees.owner = self
		return OK

	func get_last_error():
		return "it is broken"


func test_a_drag_on_an_eroded_terrain_ends_on_its_last_value():
	var erosion = KarstErosionLayer.new()
	var terrain = add(
		ProceduralTerrain.new(), {layers = [erosion], resolution = Vector2i(400, 400)}
	)
	var heard = record(terrain, ["generation_progressed"])
	for step in 30:
		erosion.depth = step / 20.0
		OS.delay_msec(10)
		await frames(1)
	var fresh = terrain.duplicate()
	var wanted = fresh.generate_heightmap().get_data()
	fresh.free()
	await worker_done(
		func(): return terrain.get_mesh() and terrain.get_heightmap().get_data() == wanted
	)
	await worker_done(func(): return terrain.get_child_count(true) == 2)
	check(heard.size() > 3 and not terrain.is_generating())


func test_a_preset_and_a_new_seed_from_the_inspector_can_be_undone():
	var peaks = KarstPeaksLayer.new()
	var terrain = add(ProceduralTerrain.new(), {layers = [peaks], seed = -77})
	var panel = add(load(PANEL).new(terrain))
	await worker_done(func(): return panel.get_child(0).texture != null)
	button(panel, "Preset").get_popup().id_pressed.emit(3)
	await frames(1)
	button(panel, "New Seed").pressed.emit()
	check(terrain.palette == ProceduralTerrain.PALETTE_ARID and not terrain.seed in [6, -77])
	history(terrain).undo()
	history(terrain).undo()
	check_equal([terrain.seed, terrain.palette, terrain.layers], [-77, 0, [peaks]])


func test_a_plant_follows_its_settings_and_its_preset_can_be_undone():
	var plant = add(KarstLSystem.new())
	var heard = record(plant, ["generated"])
	await worker_done(func(): return heard.size() == 1)
	Presets.load_undoably("koch", plant)
	await worker_done(func(): return plant.get_mesh().get_surface_count() == 1)
	history(plant).undo()
	await worker_done(func(): return plant.get_mesh().get_surface_count() == 2)
	await frames(5)
	check_equal([heard.size(), plant.get_child_count(true)], [3, 1])


func test_an_export_for_hterrain_says_what_would_not_fit():
	var panel = load(PANEL)
	check_equal(panel.export_advice("land.raw", Vector2i(513, 513)), "")
	check_contains(panel.export_advice("land.RAW", Vector2i(512, 512)), "513 by 513")
	check_contains(panel.export_advice("land.raw", Vector2i(1025, 513)), "1025 by 1025")
	check_contains(panel.export_advice("land.png", Vector2i(513, 513)), "8-bit")


func test_the_children_that_a_preset_brings_are_undone_and_redone():
	var node = add(PresetHolder.new())
	Presets.load_undoably("first", node)
	var first = node.get_child(0)
	var own = Node.new()
	var inner = Node.new()
	node.add_child(own)
	first.add_child(inner)
	inner.owner = self
	Presets.load_undoably("second", node)
	var second = node.get_child(1)
	await frames(2)
	history(node).undo()
	check_equal([node.get_children(), first.owner, inner.owner], [[first, own], node, self])
	Presets.load_undoably("broken", node)
	check_equal([node.get_children(), first.name], [[first, own], &"Trees"])
	history(node).redo()
	check_equal([node.get_children(), second.owner, second.name], [[own, second], node, &"Trees"])
