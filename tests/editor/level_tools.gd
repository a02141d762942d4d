@tool
extends "res://editor_suite.gd"

const PLATFORM_ROOMS = "res://addons/karst/rooms/platform.ron"


func texts_in(control):
	return control.find_children("", "Label", true, false).map(func(label): return label.text)


func report_on(generator):
	var report = load("res://addons/karst/editor/seed_report.gd")
	var dialog = report.show_for(generator, report)
	dialog.finished.connect(dialog.queue_free)
	await dialog.finished
	return dialog


func test_a_dungeon_follows_its_settings_saves_no_cells_and_reports_on_seeds():
	var map = add(GridMap.new(), {mesh_library = MeshLibrary.new()})
	range(3).map(map.mesh_library.create_item)
	var dungeon = add(KarstDungeon.new(), {grid_map = map})
	dungeon.level = 5
	await frames(2)
	check(dungeon.get_rooms().size() > 18 and map.get_used_cells().size() > 2000)
	dungeon.notification(NOTIFICATION_EDITOR_PRE_SAVE)
	check_equal(map.get_used_cells(), [])
	await frames(2)
	check(map.get_used_cells().size() > 2000)
	var texts = texts_in(await report_on(dungeon))
	var of_19 = str(dungeon.check_seeds(2000).sizes[19])
	check("All of them work." in texts and "19" in texts and of_19 in texts, texts)


func test_a_platform_level_follows_its_settings_and_saves_no_cells():
	var layer = add(TileMapLayer.new(), {tile_set = KarstPlatformLevel.make_default_tile_set()})
	var level = add(KarstPlatformLevel.new(), {tile_map_layer = layer})
	level.grid_size = Vector2i(2, 3)
	await frames(2)
	check_equal(layer.get_used_rect().size, Vector2i(22, 26))
	level.notification(NOTIFICATION_EDITOR_PRE_SAVE)
	check_equal(layer.get_used_cells(), [])
	await frames(2)
	check_equal(layer.get_used_rect().size, Vector2i(22, 26))


func test_edited_templates_show_at_once_and_the_report_names_a_mistake():
	var templates = KarstPlatformTemplates.new()
	templates.source = FileAccess.get_file_as_string(PLATFORM_ROOMS)
	var level = add(KarstPlatformLevel.new(), {templates = templates})
	await frames(2)
	var heard = record(level, ["generation_failed"])
	templates.source = templates.source.replace("..a.......", "..!.......")
	await frames(2)
	check_equal(heard, ["generation_failed"])
	check_contains(texts_in(await report_on(level))[-1], "column 3")


func test_the_try_button_shows_samples_or_the_mistake():
	var script = load("res://addons/karst/editor/samples.gd")
	for source in [KarstLoot.new(), KarstGrammar.new(), KarstMarkovChain.new()]:
		var panel = add(script.new(add(source)))
		button(panel, "Try").pressed.emit()
		var first = texts_in(panel)[0]
		button(panel, "Try").pressed.emit()
		check(first.count("•") == 5 and first.length() > 25 and first != texts_in(panel)[0], first)
	var empty = add(script.new(add(KarstMarkovChain.new(), {examples = ""})))
	button(empty, "Try").pressed.emit()
	check_contains(texts_in(empty)[0], "example")
