extends "res://collector_suite.gd"
## Runs the manual's snippets, in a scene that has the nodes which they name.

const NAMED = {
	terrain = "ProceduralTerrain",
	grid = "NavGrid3D",
	collector = "DebtCollectorAI",
	dungeon = "KarstDungeon",
	level = "KarstPlatformLevel",
	director = "KarstDirector",
	loot = "KarstLoot",
	inventory = "KarstInventory",
	grammar = "KarstGrammar",
	chain = "KarstMarkovChain",
	steering = "KarstSteering",
	stimulus = "KarstStimulus",
	agent = "KarstNavAgent",
	player = "CharacterBody3D",
	trees = "KarstScatter",
	rocks = "KarstScatter",
	water = "KarstWater",
	road = "KarstRoad",
	stumps = "KarstScatter",
	house = "Node3D",
	chest = "Node3D",
	bell = "Node3D",
	bottle = "Node3D",
	drone = "Node3D",
	torch = "Node3D",
	goal = "Node3D",
	line = "Line2D",
}
const VALUES = {
	from = "Vector3(0, 30, 0)",
	to = "Vector3(9, 30, 0)",
	destination = "Vector3(900, 0, 0)",
	is_crouching = "true",
	looted = "{}",
}
## The methods of snippets that nothing else would call.
const ARGUMENTS = {
	_on_level_over = [1.0],
	_on_exit_reached = [null],
	_physics_process = [0.016],
	chop = [Vector3.UP * 50, Vector3.DOWN * 50]
}


## Each is a title, its language and its text.
func snippets():
	var root = ProjectSettings.globalize_path("res://").path_join("..")
	var pages = Array(DirAccess.get_files_at(root + "/docs")).map(func(it): return "docs/" + it)
	var found = []
	for page in pages.filter(func(it): return it.ends_with(".md")) + ["README.md"]:
		var text = FileAccess.get_file_as_string(root.path_join(page))
		for block in RegEx.create_from_string(r"(?s)```(\w*)\n(.*?)```").search_all(text):
			var title = "%s, line %d" % [page, text.count("\n", 0, block.get_start()) + 1]
			found.append([title, block.get_string(1), block.get_string(2)])
	return found


func mentions(text, word):
	var is_declared = RegEx.create_from_string(r"(var|for) %s\b" % word).search(text) != null
	return (
		not is_declared and RegEx.create_from_string(r'(?<![.\w"])%s\b' % word).search(text) != null
	)


func compiled(text):
	var lines = Array(text.split("\n"))
	if text.begins_with("@tool"):
		# A script that is not in a file cannot have a global name.
		return compiled("\n".join(lines.slice(2)))
	var head = lines.pop_front() if text.begins_with("extends") else "extends Node3D"
	for word in (NAMED.keys() + VALUES.keys()).filter(func(it): return mentions(text, it)):
		if head != "extends Node3D" and word == "agent":
			continue
		head += (
			"\nvar %s = %s" % [word, VALUES[word]]
			if word in VALUES
			else "\nvar %s: %s" % [word, NAMED[word]]
		)
	if not (text.begins_with("extends") or text.begins_with("func")):
		lines = ["func run():"] + lines.map(func(it): return "\t" + it)
	var script = GDScript.new()
	script.source_code = "%s\n%s\nfunc pay(_debt): pass\n" % [head, "\n".join(lines)]
	check_equal(script.reload(), OK, case_name)
	return script


func run_snippet(text):
	var object = compiled(text).new()
	if object is not Node:
		return
	var stage = Node3D.new()
	attach(object, KarstNavAgent.new(), {name = "KarstNavAgent"})
	for word in NAMED.keys().filter(
		func(it): return mentions(text, it) or it == "dungeon" and "director" in text
	):
		var parent = stage
		if word in ["steering", "stimulus", "agent"]:
			parent = attach(stage, Node3D.new())
		elif NAMED[word] == "KarstScatter":
			parent = attach(stage, ProceduralTerrain.new())
		object.set(word, attach(parent, ClassDB.instantiate(NAMED[word])))
	if mentions(text, "collector"):
		object.collector.behavior_tree = with(
			KarstBehaviorTree.new(), {source = ron_with('"bell"')}
		)
	if "destination" in text:
		object.terrain.endless = true
	stage.add_child(object)
	add_child(stage)
	if mentions(text, "grid") and not "await grid.baked" in text:
		await object.grid.baked
	for method in ARGUMENTS.keys().filter(func(it): return "func %s(" % it in text):
		object.callv(method, ARGUMENTS[method])
	if object.has_method("run"):
		await object.run()
	await frames(3)
	stage.free()


func ron_with(word):
	return snippets().filter(func(it): return it[1] == "ron" and word in it[2])[0][2]


func test_every_gdscript_snippet_runs():
	var all = snippets().filter(func(it): return it[1] == "gdscript")
	check(all.size() > 25)
	for snippet in all:
		note_case(snippet[0])
		await run_snippet(snippet[2])


func test_every_ron_snippet_loads():
	var users = {
		KarstRoomTemplates = ["KarstDungeon", "templates", "measure_difficulty"],
		KarstPlatformTemplates = ["KarstPlatformLevel", "templates", "measure_difficulty"],
		KarstLootTables = ["KarstLoot", "tables", "roll"],
		KarstGrammarRules = ["KarstGrammar", "rules", "expand"],
		KarstTerrainPreset = ["ProceduralTerrain", "", "apply_preset"],
	}
	for snippet in snippets().filter(func(it): return it[1] == "ron"):
		var text = snippet[2]
		if text.begins_with("("):
			text = '(version: 1, blackboard: {"target": Object, "spot": Vector}, root: %s)' % text
		var path = write_file("snippet%d.ron" % checks, text)
		var user = load(path)
		if user.get_class() in users:
			var how = users[user.get_class()]
			user = ClassDB.instantiate(how[0])
			user.set(how[1], load(path))
			user.callv(how[2], [] if how[1] else [load(path)])
		var cause = user.get_last_error()
		# Some name scenes and scripts that the reader is to make.
		check(cause.is_empty() or "res://" in cause, "%s: %s" % [snippet[0], cause])
		if user is Node:
			user.free()
