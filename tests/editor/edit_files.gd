@tool
extends "res://view_suite.gd"

const SCENE = SCRATCH + "/valley.tscn"
const FILE = SCRATCH + "/valley.terrain.edits.res"
const OUTER = """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://scratch/valley.tscn" id="1"]
[node name="Outer" type="Node3D"]
[node name="Valley" parent="." instance=ExtResource("1")]
"""


## The height at a place in a game that loads the scene from its files.
func saved_height(scene, place, node = "Terrain"):
	check(not FileAccess.get_file_as_string(scene).contains("data = "), "the edits are in " + scene)
	var level = ResourceLoader.load(scene, "", ResourceLoader.CACHE_MODE_IGNORE_DEEP).instantiate()
	var land = level.get_node(node)
	land.get_parent().remove_child(land)
	land.owner = null
	level.free()
	add_child(land)
	land.generate()
	var height = land.get_height_at(place)
	land.free()
	return height


func save():
	EditorInterface.save_scene_as(root().scene_file_path, false)
	await frames(3)


func save_as(path):
	EditorInterface.save_scene_as(path, false)
	await frames(3)


## It is done from another tab, since a headless editor cannot draw the shown scene's thumbnail.
func save_all():
	var blank = '[gd_scene format=3]\n[node name="Blank" type="Node"]\n'
	EditorInterface.open_scene_from_path(project_file("blank.tscn", blank))
	await frames(3)
	EditorInterface.save_all_scenes()
	await close()


func edit_files():
	return Array(DirAccess.get_files_at(SCRATCH)).filter(func(it): return it.ends_with(".res"))


func test_strokes_are_saved_beside_the_scene_and_undone_past_a_save():
	var land = await open_valley()
	var generated = land.get_height_at(HERE)
	var first = await sculpt(HERE)
	await save()
	check_equal([land.edits.resource_path, is_unsaved()], [FILE, false])
	var second = await sculpt(HERE)
	check_equal(saved_height(SCENE, HERE), first)
	await save()
	check_equal(saved_height(SCENE, HERE), second)
	await undo()
	await undo()
	check_equal(land.get_height_at(HERE), generated)
	await save()
	check_equal(saved_height(SCENE, HERE), generated)
	await redo()
	await save()
	await close()
	land = await open(SCENE)
	check_equal([land.get_height_at(HERE), edit_files()], [first, [FILE.get_file()]])
	check_equal(tools().get_unsaved_status(SCENE), "")


func test_closing_or_reloading_without_saving_discards_strokes_from_the_cache_too():
	await open_valley()
	var saved = await sculpt(HERE)
	await save()
	var cached = load(FILE)
	await sculpt(HERE)
	await close()
	var land = await open(SCENE)
	check_equal([land.edits, land.get_height_at(HERE)], [cached, saved])
	await sculpt(HERE)
	EditorInterface.reload_scene_from_path(SCENE)
	await look()
	check_equal(terrain().get_height_at(HERE), saved)


func test_tabs_keep_their_strokes_and_only_save_all_saves_the_hidden_one():
	await open_valley()
	var saved = await sculpt(HERE)
	await save()
	var unsaved = await sculpt(HERE)
	var other = project_file("other.tscn", VALLEY)
	await open(other)
	await sculpt(THERE)
	await save()
	check_equal(saved_height(SCENE, HERE), saved)
	var hidden = await sculpt(THERE)
	var land = await open(SCENE)
	check_equal([land.get_height_at(HERE), is_unsaved()], [unsaved, true])
	await save_all()
	check_equal([saved_height(SCENE, HERE), saved_height(other, THERE)], [unsaved, hidden])
	await open(SCENE)
	await undo()
	check_equal(land.get_height_at(HERE), saved)


func test_a_stroke_that_a_change_of_tab_cuts_short_stays_with_its_own_scene():
	var other = project_file("other.tscn", VALLEY)
	await open(other)
	var land = await open_valley()
	await choose(Kinds.Kind.RAISE)
	move_to(HERE)
	set_button(true)
	await frames(5)
	await open(other)
	set_button(false)
	check(not is_unsaved())
	check_equal(terrain().edits, null)
	check(not land.edits.is_empty() and tools().get_unsaved_status(SCENE) != "")


func test_save_as_leaves_the_original_alone_also_after_undoing():
	var land = await open_valley()
	var first = await sculpt(HERE)
	await save()
	var cached = load(FILE)
	var data = cached.data
	var second = await sculpt(HERE)
	await save_as(SCRATCH + "/copy.tscn")
	check_equal(saved_height(SCRATCH + "/copy.tscn", HERE), second)
	await undo()
	await undo()
	await save()
	check_equal([saved_height(SCENE, HERE), cached.data == data], [first, true])
	check_equal(edit_files(), ["copy.terrain.edits.res", FILE.get_file()])


func test_a_copied_scene_file_gets_edits_of_its_own():
	await open_valley()
	var first = await sculpt(HERE)
	await save()
	var text = FileAccess.get_file_as_string(SCENE)
	var copy = project_file("copy.tscn", "[gd_scene format=3]" + text.substr(text.find("\n")))
	await open(copy)
	var second = await sculpt(HERE)
	await save()
	check_equal([saved_height(SCENE, HERE), saved_height(copy, HERE)], [first, second])
	check_equal((await open(SCENE)).get_height_at(HERE), first)


func test_an_untitled_scene_gets_its_file_with_its_name():
	DirAccess.make_dir_absolute(SCRATCH)
	var tabs = EditorInterface.get_base_control().find_children("", "EditorSceneTabs", true, false)
	(
		tabs[0]
		. find_children("", "Button", true, false)
		. filter(func(it): return it.icon == it.get_theme_icon("Add", "EditorIcons"))[0]
		. pressed
		. emit()
	)
	await frames(3)
	var level = Node3D.new()
	level.add_child(with(ProceduralTerrain.new(), {name = "Terrain"}))
	level.get_child(0).owner = level
	EditorInterface.add_root_node(level)
	await look()
	var height = await sculpt(HERE)
	await save_as(SCENE)
	check_equal([saved_height(SCENE, HERE), edit_files()], [height, [FILE.get_file()]])


func test_a_duplicated_terrain_has_edits_of_its_own():
	var land = await open_valley()
	var first = await sculpt(HERE)
	await save()
	await type(KEY_ESCAPE)
	await type(KEY_D, {ctrl_pressed = true})
	var twin = root().get_node("Terrain2")
	await look()
	var second = await sculpt(HERE)
	check_equal([land.get_height_at(HERE), twin.get_height_at(HERE)], [second, first])
	await save()
	check_equal([saved_height(SCENE, HERE), saved_height(SCENE, HERE, "Terrain2")], [second, first])
	check_equal(edit_files().size(), 2)


func test_edits_by_a_script_count_as_unsaved_and_are_saved():
	var land = await open_valley()
	for turn in 2:
		await open(SCENE)
		land.raise(HERE, 5.0, 2.0)
		check_contains(tools().get_unsaved_status(SCENE), "Terrain")
		var height = land.get_height_at(HERE)
		await save_all()
		check_equal(saved_height(SCENE, HERE), height)
		check_equal(tools().get_unsaved_status(SCENE), "")


func test_a_file_that_the_user_has_named_is_kept_and_shared():
	var land = await open_valley('[node name="Twin" type="ProceduralTerrain" parent="."]\n')
	land.save_edits(SCRATCH + "/shared.res")
	land.edits = load(SCRATCH + "/shared.res")
	root().get_node("Twin").edits = land.edits
	var height = await sculpt(HERE)
	await save()
	check_equal([saved_height(SCENE, HERE), edit_files()], [height, ["shared.res"]])
	check_equal(root().get_node("Twin").edits, land.edits)


func test_an_instance_follows_its_scene_until_it_is_sculpted_itself():
	await open_valley()
	var first = await sculpt(HERE)
	await save()
	var outer = project_file("outer.tscn", OUTER + '[editable path="Valley"]\n')
	await open(outer)
	await save()
	check_equal([saved_height(outer, HERE, "Valley/Terrain"), edit_files().size()], [first, 1])
	var second = await sculpt(HERE)
	await save()
	check_equal(saved_height(outer, HERE, "Valley/Terrain"), second)
	check_equal(saved_height(SCENE, HERE), first)


func test_an_inherited_scene_gets_a_file_only_once_it_is_sculpted():
	await open_valley()
	var first = await sculpt(HERE)
	await save()
	await close()
	var text = OUTER.get_slice("[node", 0) + '[node name="Valley" instance=ExtResource("1")]\n'
	var heir = project_file("heir.tscn", text)
	await open(heir)
	await sculpt(HERE)
	await undo()
	await save()
	check_equal(edit_files().size(), 1)
	var second = await sculpt(HERE)
	await save()
	check_equal([saved_height(SCENE, HERE), saved_height(heir, HERE)], [first, second])
	check_contains(FileAccess.get_file_as_string(heir), "instance=")


func test_unsaved_strokes_and_their_undo_outlast_reloading_the_library():
	await open_valley()
	var first = await sculpt(HERE)
	await save()
	var second = await sculpt(HERE)
	GDExtensionManager.reload_extension("res://addons/karst/karst.gdextension")
	await look()
	await save()
	check_equal(saved_height(SCENE, HERE), second)
	await undo()
	check_equal(terrain().get_height_at(HERE), first)
	await sculpt(THERE)
