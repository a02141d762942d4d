extends "res://collector_suite.gd"

const ALARM := """(
	version: 1,
	blackboard: {"alarm": Bool, "post": Vector},
	root: (kind: Selector, children: [
		(name: "Run", kind: MoveTo(key: "post", pace: Chase),
			decorators: [Blackboard(key: "alarm", aborts: Both)]),
		(name: "Doze", kind: Wait(seconds: 100)),
	]),
)"""


class Scripted:
	extends DebtCollectorAI
	var ticks = 0

	func _ready():
		ticks = 1

	func _physics_process(_delta):
		ticks += 1


func test_a_script_with_its_own_callbacks_does_not_stop_it():
	var collector = guard({}, Scripted.new())
	player(0, -10)
	await seconds(1)
	check(collector.ticks > 50 and collector.position.z < -2)


func test_handlers_may_call_back():
	var collector = guard()
	player(0, -1)
	var meddle = func(..._arguments):
		collector.player_debt += 100
		collector.get_active_branch()
		collector.behavior_tree = null
	for key in SIGNALS + ["state_changed"]:
		collector.connect(key, meddle)
	collector.annoyance_changed.connect(func(level): check_equal(collector.annoyance_level, level))
	collector.target_caught.connect(func(_who, _debt): collector.reset(), CONNECT_ONE_SHOT)
	await frames(10)
	check(collector.player_debt >= 500)


func test_a_handler_may_free_it():
	player(0, -1)
	for key in ["target_spotted", "state_changed", "chase_started", "target_caught"]:
		var collector = guard()
		# A debug engine refuses free() on any object that is emitting. The smoke test tries that.
		collector.connect(key, func(..._arguments): collector.queue_free())
		await frames(5)
		check(not is_instance_valid(collector), key)


func test_a_handler_may_free_the_target_or_another_collector():
	var first = guard()
	var second = guard({position = Vector3.RIGHT * 2})
	var third = guard({position = Vector3.LEFT * 2})
	player(0, -5)
	first.target_spotted.connect(func(target): [target, second].map(func(node): node.free()))
	await frames(5)
	check(not is_chasing(first) and not is_chasing(third))


func test_disabled_or_out_of_the_tree_it_does_nothing():
	var collector = guard({enabled = false})
	player(0, -5)
	await frames(5)
	remove_child(collector)
	collector.enabled = true
	await frames(5)
	check(not is_chasing(collector))
	add_child(collector)
	await frames(2)
	check(is_chasing(collector))


func test_a_tree_from_a_file_reacts_to_its_blackboard():
	var path = write_file("alarm.ron", "\ufeff" + ALARM.replace("\n", "\r\n"))
	var collector = guard({behavior_tree = load(path)})
	await frames(2)
	check_equal(collector.get_active_branch(), PackedStringArray(["Selector", "Doze"]))
	check_equal(collector.state, DebtCollectorAI.STATE_IDLE)
	check_equal(collector.set_blackboard_value("post", Vector3(3, 0, 0)), OK)
	check_equal(collector.set_blackboard_value("alarm", true), OK)
	await seconds(2)
	check_near(collector.position, collector.get_blackboard_value("post"), 0.3)
	for bad in [["alarm", 1.5, "Bool"], ["alrm", true, "`alarm`"], ["target", self, "built in"]]:
		check_equal(collector.set_blackboard_value(bad[0], bad[1]), ERR_INVALID_PARAMETER)
		check_contains(collector.get_last_error(), bad[2])


func test_a_broken_tree_names_its_place_and_the_last_good_one_runs():
	var broken = load(write_file("broken.ron", ALARM.replace("Wait(", "Wiat(")))
	check_contains(broken.get_last_error(), "broken.ron, line 7, column 24")
	var collector = guard({behavior_tree = broken})
	player(0, -10)
	await frames(3)
	check(is_chasing(collector))
	check_contains(collector.get_last_error(), "Wiat")
	check_equal([broken.parse(ALARM), broken.parse("(")], [OK, ERR_PARSE_ERROR])
	await frames(2)
	check_equal(collector.get_active_branch()[-1], "Doze")


func test_bad_settings_are_named_and_the_last_good_ones_hold():
	var collector = guard()
	player(0, -11)
	await frames(2)
	for key in [
		"normal_chase_speed", "patrol_radius", "field_of_view", "give_up_time", "movement_mode"
	]:
		var good = collector.get(key)
		for value in [-1, NAN]:
			collector.set(key, value)
			await frames(2)
			check_contains(collector.get_last_error(), key)
			check_near(collector.desired_velocity.length(), 2.3, 1e-3)
		collector.set(key, good)


func test_one_bad_setting_leaves_the_others_in_force():
	var collector = guard({patrol_radius = -1.0, normal_chase_speed = 0.5})
	player(0, -11)
	await frames(3)
	check_near(collector.desired_velocity.length(), 0.5, 1e-3)
	collector.patrol_radius = 1.0
	await frames(2)
	check_equal(collector.get_last_error(), "")


func test_a_saved_scene_keeps_its_settings_and_loads_on_a_thread():
	var scene = add(Node3D.new())
	var collector = with(
		DebtCollectorAI.new(), {name = "Collector", player_debt = 60, angry_debt = 50}
	)
	for node in [collector, NavGrid3D.new(), with(ProceduralTerrain.new(), {seed = 4})]:
		scene.add_child(node)
		node.owner = scene
	with(
		collector,
		{
			nav_grid = scene.get_child(1),
			behavior_tree = load("res://addons/karst/trees/debt_collector.ron")
		}
	)
	var packed = PackedScene.new()
	packed.pack(scene)
	ResourceSaver.save(packed, "user://saved.tscn")
	check(FileAccess.get_file_as_bytes("user://saved.tscn").size() < 1200)
	var copy = add((await load_on_a_thread("user://saved.tscn")).instantiate())
	check_equal(copy.get_child(0).nav_grid, copy.get_child(1))
	check_equal(copy.get_child(0).annoyance_level, DebtCollectorAI.ANNOYANCE_ANGRY)


func test_a_change_wakes_only_those_that_it_concerns():
	var terrain = add(ProceduralTerrain.new(), {generate_on_ready = false})
	var entry = KarstScheduleEntry.new()
	var tree = KarstBehaviorTree.new()
	tree.parse(tree_text("kind: Wait(seconds: 1000)"))
	var asleep = {think_interval = 100.0, behavior_tree = tree}
	var sleepers = [[], [], [entry]].map(func(it): return guard(asleep.merged({schedule = it})))
	var has_looked = func(sleeper): return sleeper.target != null
	for index in 3:
		sleepers[index].position.x = index * 2.0
	await seconds(1)
	player(2, -6)
	for frame in 20:
		terrain.layers.size()
		add(Node3D.new()).add_child(KarstPerception.new())
		sleepers[0].field_of_view = 120.0 + frame
		await frames(1)
	check_equal(sleepers.map(has_looked), [true, false, false])
	entry.hour = 3.0
	await frames(3)
	check_equal(sleepers.map(has_looked), [true, false, true])
	tree.parse(tree_text("kind: Wait(seconds: 999)"))
	await frames(3)
	check(has_looked.call(sleepers[1]))
