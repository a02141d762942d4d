@tool
extends "res://editor_suite.gd"

const UNTIDY = "(version:1, // mine\r\nroot:(kind:Sequence,children:[(kind:Wait(seconds:1))]))"

var panel


func open(file, text):
	var path = project_file(file, text)
	EditorInterface.edit_resource(load(path))
	panel = tools().trees
	await frames(2)
	check(panel.document.tree.resource_path == path and panel.is_visible_in_tree())
	return path


func titles():
	return panel.outline.items.values().map(func(item): return item.get_text(0))


func add_part(words):
	panel.palette.search.text = words
	panel.palette.search.text_changed.emit(words)
	panel.palette.search.text_submitted.emit(words)
	await frames(2)


func set_field(field, value):
	var proxy = EditorInterface.get_inspector().get_edited_object()
	var property = proxy.get_property_list().filter(func(it): return it.name == field)[0]
	var is_option = property.hint == PROPERTY_HINT_ENUM
	proxy.set(field, property.hint_string.split(",").find(value) if is_option else value)
	await frames(2)


func test_a_query_and_its_scores_are_built_without_text():
	await open("tactics.ron", "(version: 1, root: (kind: UtilitySelector()))")
	panel.keys.add_key()
	panel.document.apply("", panel.document.draft.set_key.bind("key_1", "spot", "Vector"))
	panel.document.apply("", panel.document.draft.set_key_shared.bind("spot", true))
	await add_part("find spot")
	await set_field("key", "spot")
	check_contains(panel.outline.describe_mistakes(), "no candidates")
	check_contains(panel.outline.describe_mistakes(), "(line 9, column 13)")
	await set_field("preset", "Cover")
	await set_field("tests", 1)
	await set_field("tests_1/test", "Height")
	await set_field("scores", 1)
	await set_field("scores_1/curve", "Bell")
	check_equal(panel.outline.describe_mistakes(), "")
	for part in ["Shared(Vector)", "(test: Height, weight: -1.0)", "curve: Bell"]:
		check_contains(panel.document.draft.get_text(), part)
	var inspector = EditorInterface.get_inspector()
	var headings = inspector.find_children("*", "EditorInspectorCategory", true, false)
	check_equal(headings.filter(func(it): return it.visible).size(), 1)
	panel.save_all()


func test_a_parameter_is_declared_and_stands_for_a_field():
	await open("parameters.ron", "(version: 1, root: (kind: Wait(seconds: 1)))")
	panel.outline.items.root.select(0)
	await frames(2)
	for typed in ['{"ti', '{"time": 2.0}']:
		await set_field("tree/parameters", typed)
	await set_field("from_parameters/seconds", "time")
	check_contains(panel.document.draft.get_text(), 'Wait(seconds: Parameter("time"))')
	check_equal(panel.outline.describe_mistakes(), "")
	panel.save_all()


func test_a_characters_inspector_overrides_starting_values_undoably():
	var fighter = add(
		DebtCollectorAI.new(), {behavior_tree = load("res://addons/karst/trees/fighter.ron")}
	)
	EditorInterface.inspect_object(fighter)
	await frames(2)
	var editors = EditorInterface.get_inspector().find_children("*", "EditorProperty", true, false)
	var health = editors.filter(func(it): return it.label == "Health")[0]
	health.emit_changed(health.get_edited_property(), 0.5)
	await frames(2)
	check(fighter.starting_values == {"health": 0.5} and health.checked)
	history(fighter).undo()
	await frames(2)
	check(fighter.starting_values.is_empty() and not health.checked)
	EditorInterface.inspect_object(null)


func test_a_tree_is_built_without_text_and_each_step_can_be_undone():
	var path = await open("built.ron", UNTIDY)
	panel.save_all()
	check_equal(FileAccess.get_file_as_string(path), UNTIDY)
	panel.keys.add_key()
	panel.document.apply("", panel.document.draft.set_key.bind("key_1", "door", "Vector"))
	await add_part("move to")
	await set_field("key", "door")
	await set_field("pace", "Chase")
	await add_part("cooldown")
	panel.outline.items["root/children/1"].select(0)
	panel.outline.run(panel.outline.Command.UP)
	await frames(2)
	check_equal(titles(), ["Sequence", "MoveTo", "Cooldown", "Wait"])
	check_contains(tools().get_unsaved_status(), "built.ron")
	tools().save()
	var text = FileAccess.get_file_as_string(path)
	check_contains(text, '(kind: MoveTo(key: "door", pace: Chase), decorators: [Cooldown(')
	check_contains(text, "version: 1, // mine\r\n")
	check_equal([load(path).get_last_error(), load(path).source.contains("door")], ["", true])
	while history(panel.document).undo():
		pass
	tools().save()
	check_equal(FileAccess.get_file_as_string(path), UNTIDY)


func test_mistakes_are_marked_on_their_nodes():
	await open("loop.ron", '(version: 1, root: (kind: Subtree(path: "loop.ron")))')
	await add_part("selector")
	var marks = panel.outline.items.values().map(func(item): return item.get_text(1))
	check_equal(marks[0], "")
	check_contains(marks[1], "includes itself")
	check_contains(marks[2], "at least one child")
	tools().save()


func test_a_change_on_disk_is_taken_in_but_never_at_the_cost_of_either_side():
	var path = await open("shared.ron", UNTIDY)
	project_file("shared.ron", UNTIDY.replace("Wait(seconds:1)", "CatchTarget"))
	panel.check_files()
	await add_part("invert")
	check_equal(titles(), ["Sequence", "Invert", "CatchTarget"])
	for theirs in [UNTIDY, "<<<<<<< HEAD"]:
		project_file("shared.ron", theirs)
		tools().save()
		check(FileAccess.get_file_as_string(path) == theirs and panel.document.has_conflict)
	panel.document.keep_mine()
	check_equal(FileAccess.get_file_as_string(path), "<<<<<<< HEAD")
	project_file("shared.ron", UNTIDY)
	panel.check_files()
	panel.document.keep_mine()
	check_contains(FileAccess.get_file_as_string(path), "Invert")


func test_a_file_that_is_no_ron_is_shown_as_such_and_left_alone():
	var path = await open("broken.ron", UNTIDY.trim_suffix(")"))
	check(not panel.outline.is_visible_in_tree())
	check_contains(panel.document.file_error, "line 2")
	tools().save()
	check_equal(panel.Document.create(path, UNTIDY), null)
	check_equal(FileAccess.get_file_as_string(path), UNTIDY.trim_suffix(")"))


func test_the_palette_offers_the_projects_scripts_and_the_inspector_their_variables():
	await open("scripted.ron", UNTIDY)
	await add_part("logged condition")
	await set_field("properties/label", "gate")
	var script = 'Script(path: "res://tasks/logged_condition.gd", properties: {"label": Text("gate")})'
	check_contains(panel.document.draft.get_text(), script)
	tools().save()


func test_customising_gives_a_collector_its_own_copy_of_the_default_tree():
	var collector = add(DebtCollectorAI.new())
	DirAccess.make_dir_absolute(SCRATCH)
	tools().get("_inspector").customise(SCRATCH + "/own.ron", collector)
	await frames(2)
	panel = tools().trees
	check(panel.document.tree == collector.behavior_tree and "Comb" in titles())
	history(collector).undo()
	check_equal(collector.behavior_tree, null)


func test_unsaved_edits_outlive_a_reload_of_the_library():
	var path = await open("kept.ron", UNTIDY)
	await add_part("invert")
	GDExtensionManager.reload_extension("res://addons/karst/karst.gdextension")
	await frames(5)
	tools().save()
	check_contains(FileAccess.get_file_as_string(path), "Invert")


func test_a_tree_inside_a_scene_is_edited_in_place():
	var tree = KarstBehaviorTree.new()
	tools().edit(tree)
	panel = tools().trees
	await frames(2)
	await add_part("wait")
	check(tree.source.contains("Wait(") and tree.get_last_error().is_empty())
