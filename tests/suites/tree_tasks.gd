extends "res://collector_suite.gd"

const TASK := 'kind: Script(path: "tasks/logged_task.gd", properties: {"label": Text("%s")})'
const GUARDED := """kind: Selector, children: [
	(kind: Script(path: "res://tasks/logged_task.gd", properties: {"label": Text("high")}),
		decorators: [Script(path: "res://tasks/logged_condition.gd", aborts: Both)],
		services: [(kind: Script(path: "res://tasks/logged_service.gd"), interval: 0.5)]),
	(kind: Script(path: "res://tasks/logged_task.gd", properties: {"label": Text("low")})),
]"""

var hooks = []


class Door:
	extends Node2D
	var knocks = []

	func knock(times, word):
		knocks.append([times, word])
		return knocks.size()

	func is_open():
		return false


func logged(node):
	node.set_meta("log", hooks)
	return node


func playing(root, agent = Node.new(), properties = {}):
	var settings = {behavior_tree = tree_of(root)}.merged(properties)
	return attach(logged(add(agent)), KarstBehaviorPlayer.new(), settings)


func test_scripted_tasks_conditions_and_services_get_their_hooks_in_order():
	var runner = playing(GUARDED)
	await frames(2)
	runner.blackboard.count = 1
	await seconds(1.2)
	runner.blackboard.count = 2
	await frames(2)
	runner.get_parent().free()
	var high = "+condition +service 0.0 +high 0.5 0.5 -high -service -condition"
	check_equal(" ".join(hooks), "+low -low %s +low -low" % high)


func test_a_task_may_use_its_character_in_any_way():
	var other = tree_of(TASK % "other")
	for row in [
		[func(agent): agent.behavior_tree = other, "+a -a +other"],
		[func(agent): agent.reset(), "+a -a +a"],
		[func(agent): agent.queue_free(), "+a -a"],
		[func(agent): agent.reparent(get_node("Floor")), "+a"],
		[func(agent): remove_child(agent), "+a"],
		[func(agent): agent.player_debt = 999, "+a"],
		[func(agent): agent.get_debug_info(), "+a"],
		[func(agent): agent.add_sibling(DebtCollectorAI.new()), "+a"],
		[func(agent): check_equal(agent.load_state(""), ERR_BUSY), "+a"],
		[func(agent): check_equal(agent.get_active_branch()[0], "Script"), "+a"],
		[func(agent): check_equal(KarstPerception.report_damage(agent, null), OK), "+a"],
	]:
		hooks = []
		var collector = logged(guard({behavior_tree = tree_of(TASK % "a")}))
		var meddle = func(task):
			task.agent.remove_meta("on_tick")
			row[0].call(task.agent)
		collector.set_meta("on_tick", meddle)
		await frames(4)
		check_equal(" ".join(hooks), row[1])
		if is_instance_valid(collector):
			collector.free()


func test_a_task_swaps_the_tree_and_shared_keys_keep_their_values():
	var path = write_file("second.ron", tree_text('name: "Second", kind: Wait(seconds: 9)'))
	var steps = '(kind: SetKey(key: "count", value: Int(7))), (kind: SetTree(path: "%s")), (%s)'
	var runner = playing("kind: Sequence, children: [%s]" % (steps % [path, TASK % "never"]))
	await frames(3)
	check_equal([runner.get_active_branch()[0], runner.blackboard.count, hooks], ["Second", 7, []])
	check_equal(runner.behavior_tree.resource_path, path)


func test_a_subtree_is_shared_but_its_state_is_not():
	write_file("nap.ron", tree_text('name: "Nap", kind: Wait(seconds: 1)'))
	var path = write_file("day.ron", tree_text('kind: Subtree(path: "nap.ron")'))
	var first = attach(self, KarstBehaviorPlayer.new(), {behavior_tree = load(path)})
	await seconds(0.5)
	var second = attach(self, KarstBehaviorPlayer.new(), {behavior_tree = load(path)})
	await frames(1)
	check_near(second.get_debug_info().timers.Nap - first.get_debug_info().timers.Nap, 0.5, 0.04)
	check_equal(ResourceLoader.get_dependencies(path), PackedStringArray(["user://nap.ron"]))


func test_it_calls_methods_and_emits_events_on_any_node():
	var runner = playing(
		"""kind: Sequence, children: [
			(kind: SetKey(key: "word", value: Text("hé \\"you\\""))),
			(kind: CallMethod(method: "knock", arguments: [Int(3), Key("word")], result: "count")),
			(kind: CallMethod(method: "is_open"), decorators: [Invert]),
			(kind: EmitEvent(name: "knocked", value: Key("count"))),
			(kind: Wait(seconds: 9)),
		]""",
		Door.new()
	)
	var events = []
	runner.event_emitted.connect(func(key, value): events.append([key, value]))
	await frames(3)
	check_equal([runner.get_parent().knocks, events], [[[3, 'hé "you"']], [[&"knocked", 1]]])


func test_it_plays_an_animation_to_its_end():
	var runner = playing(
		'kind: Sequence, children: [(kind: PlayAnimation(name: "wave")), (%s)]' % TASK
	)
	var library = AnimationLibrary.new()
	library.add_animation("wave", with(Animation.new(), {length = 1.0}))
	var animations = attach(runner.get_parent(), AnimationPlayer.new())
	animations.add_animation_library("", library)
	await seconds(0.9)
	check(animations.is_playing() and hooks.is_empty())
	await seconds(0.2)
	check_equal(hooks.size(), 1)


func test_a_task_that_cannot_run_fails_and_names_the_cause():
	for row in [
		['CallMethod(method: "fly")', "no method `fly`"],
		['CallMethod(method: "knock")', "knock"],
		['CallMethod(method: "is_open", result: "count")', "not Bool"],
		['CallMethod(method: "hide", node: "Lamp")', '"Lamp"'],
		['PlayAnimation(name: "wave")', "no AnimationPlayer"],
		['SetTree(path: "gone.ron")', "res://gone.ron"],
		['Script(path: "gone.gd")', "res://gone.gd"],
		['Script(path: "suite.gd")', "extend KarstTask"],
		['Script(path: "tasks/careless_task.gd")', "must return RUNNING"],
		['Script(path: "tasks/logged_condition.gd")', "extend KarstTask"],
		['Script(path: "tasks/logged_task.gd", properties: {"lable": Int(1)})', "`lable`"],
		['MoveTo(key: "spot")', "Node3D"],
	]:
		var root = 'kind: Selector, children: [(kind: %s), (name: "Rest", kind: Wait(seconds: 9))]'
		var runner = playing(root % row[0], Door.new())
		await frames(2)
		check_equal(runner.get_active_branch()[-1], "Rest", row[0])
		check_contains(runner.get_last_error(), row[1])


func test_the_blackboard_is_typed_and_signals_changes():
	var runner = playing('kind: SetKey(key: "count", value: Int(5))')
	var changes = []
	runner.blackboard.value_changed.connect(func(key, value): changes.append([key, value]))
	runner.blackboard.friend = self
	runner.set_blackboard_value("friend", self)
	check_equal(runner.blackboard.set_value("count", "five"), ERR_INVALID_PARAMETER)
	check_contains(runner.blackboard.get_last_error(), "Int")
	await frames(5)
	var declared = changes.filter(func(change): return change[0] in [&"friend", &"count"])
	check_equal(declared, [[&"friend", self], [&"count", 5]])
	check("target" in runner.blackboard.get_keys())


func test_timers_count_game_time_at_any_think_rate():
	var root = """kind: Sequence, decorators: [LoopForever],
		children: [(kind: Wait(seconds: 0.99)), (kind: EmitEvent(name: "tick"))]"""
	var counts = [0.0, 0.3, 5.0].map(
		func(rate):
			return record(playing(root, Node.new(), {think_interval = rate}), ["event_emitted"])
	)
	await seconds(2.1)
	get_tree().paused = true
	await seconds(5)
	get_tree().paused = false
	Engine.time_scale = 0.5
	await seconds(6)
	Engine.time_scale = 1.0
	check_equal(counts.map(func(heard): return heard.size()), [5, 5, 5])


func test_a_player_and_a_perception_make_a_collector_of_any_body():
	add_box(Vector3(99, 1, 99), Vector3.DOWN / 2)
	var dog = add_body(CapsuleShape3D.new(), Vector3.UP, CharacterBody3D.new())
	var tree = load("res://addons/karst/trees/debt_collector.ron")
	var runner = attach(dog, KarstBehaviorPlayer.new(), {behavior_tree = tree, patrol_radius = 0.0})
	await frames(3)
	var senses = attach(dog, KarstPerception.new())
	var target = player(1, -8)
	await check_catches(runner, 4)
	check_equal([senses.target, runner.state_name], [target, &"chase"])


func test_a_tree_that_never_walks_leaves_its_parent_in_the_air():
	add_box(Vector3(9, 1, 9), Vector3.DOWN / 2)
	var lamp = playing("kind: Wait(seconds: 1)", with(Node3D.new(), {position = Vector3.UP * 0.4}))
	await seconds(1)
	check_equal(lamp.get_parent().position, Vector3.UP * 0.4)
