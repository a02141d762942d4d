extends "res://tactics_suite.gd"
## Utility selectors, parallels, loops, scripted decorators, states, parameters and starting values.

const DONE := '(kind: EmitEvent(name: "succeeded"))'


func _ready():
	ground()


## Returns the result of a node and the events before it, and the seconds that it took.
func outcome(node, values = {}):
	var root = """kind: Sequence, children: [
		(kind: Selector, children: [
			(kind: Sequence, children: [(%s), %s]), (kind: EmitEvent(name: "failed"))]),
		(kind: Wait(seconds: 1e6))]"""
	var runner = character(Vector3.ZERO, root % [node, DONE], {starting_values = values})
	var heard = events_of(runner)
	var count = 0
	while &"succeeded" not in heard and &"failed" not in heard and count < 600:
		await frames(1)
		count += 1
	runner.free()
	return heard.map(str) + [roundi(count / 60.0)]


func test_a_utility_selector_follows_its_curves_with_inertia():
	var rest = '(name: "rest", kind: Wait(seconds: 1e6), scores: [(key: "count", to: 100)])'
	var work = '(name: "work", kind: Wait(seconds: 1e6), weight: 0.5)'
	var visit = """(name: "visit", kind: Wait(seconds: 1e6), weight: 3,
		scores: [(key: "spot", from: 10, to: 0, curve: Quadratic)])"""
	var broken = '(kind: MoveTo(key: "friend"), weight: 9)'
	var runner = character(
		Vector3.ZERO,
		(
			"kind: UtilitySelector(inertia: 0.2), children: [%s]"
			% ", ".join([rest, work, visit, broken])
		)
	)
	for step in [[0, "work"], [65, "work"], [75, "rest"], [35, "rest"], [25, "work"]]:
		runner.blackboard.count = step[0]
		await frames(2)
		check_equal(runner.get_active_branch()[-1], step[1], step[0])
	for step in [[6, "work"], [4, "visit"]]:
		runner.blackboard.spot = Vector3.RIGHT * step[0]
		await frames(2)
		check_equal(runner.get_active_branch()[-1], step[1])


func test_a_parallel_ends_as_it_is_told():
	var parallel = """kind: Parallel(until: %s), children: [
		(kind: Wait(seconds: 3)), (kind: Wait(seconds: 1)%s), (kind: Wait(seconds: 2))]"""
	var fails = ", decorators: [Invert]"
	check_equal(await outcome(parallel % ["AllSucceed", ""]), ["succeeded", 3])
	check_equal(await outcome(parallel % ["AllSucceed", fails]), ["failed", 1])
	check_equal(await outcome(parallel % ["AnySucceeds", fails]), ["succeeded", 2])
	check_equal(await outcome(parallel % ["AnyEnds", fails]), ["failed", 1])


func test_a_loop_visits_each_item_of_an_array():
	var loop = """kind: EmitEvent(name: "item", value: Key("count")),
		decorators: [ForEach(key: "list", item: "count")]"""
	check_equal(
		await outcome(loop, {list = PackedInt32Array([4, 5, 6])}), ["4", "5", "6", "succeeded", 0]
	)
	check_equal(await outcome(loop), ["succeeded", 0])
	check_equal(await outcome(loop, {list = [4, "five", 6]}), ["4", "failed", 0])


func test_an_array_refuses_what_it_cannot_hold():
	var runner = character()
	var itself = []
	itself.append(itself)
	for list in [itself, [Vector3.INF], [Color.RED], range(10001)]:
		check_equal(runner.set_blackboard_value("list", list), ERR_INVALID_PARAMETER)
	itself.clear()


func test_a_loop_in_a_parallel_goes_on_after_a_load():
	var loop = (
		sequence(['EmitEvent(name: "item", value: Key("friend"))', "Wait(seconds: 1)"])
		+ ', decorators: [ForEach(key: "list", item: "friend")]'
	)
	var root = (
		'kind: Parallel(), children: [(kind: EmitEvent(name: "once")), (%s), (kind: Wait(seconds: 99))]'
		% loop
	)
	var nodes = [add(Node.new()), add(Node.new()), add(Node.new())]
	var first = character(Vector3.ZERO, root, {starting_values = {list = nodes}})
	await seconds(1.5)
	var second = character(Vector3.RIGHT, root)
	var heard = events_of(second)
	check_equal(second.load_state(first.save_state()), OK)
	await seconds(3)
	check_equal([heard, second.blackboard.list], [[nodes[2]], nodes])


func test_a_scripted_decorator_refuses_aborts_repeats_and_changes_results():
	var scripts = {
		"func _check(): return false": ["failed", 0],
		"var time = 0.0\nfunc _tick(delta):\n\ttime += delta\n\treturn SUCCESS if time > 1 else RUNNING":
		["succeeded", 1],
		"var tries = 0\nfunc _finish(result):\n\ttries += 1\n\treturn RUNNING if tries < 2 else FAILURE":
		["failed", 4],
	}
	for text in scripts:
		var path = write_file("decorator_%d.gd" % text.hash(), "extends KarstDecorator\n" + text)
		check_equal(
			await outcome(
				'kind: Wait(seconds: 2), decorators: [ScriptDecorator(path: "%s")]' % path
			),
			scripts[text]
		)


func test_a_tree_names_its_own_states_also_for_peers():
	var steps = [
		'Wait(seconds: 0.2), state_name: "aim"',
		"Wait(seconds: 0.2)",
		"Wait(seconds: 0.2), state: Search",
		"Wait(seconds: 9)"
	]
	var runner = character(Vector3.ZERO, sequence(steps) + ', state: Chase, state_name: "fight"')
	var heard = []
	runner.state_name_changed.connect(func(text): heard.append([text, runner.state]))
	await seconds(1)
	check_equal(heard, [[&"aim", 1], [&"fight", 1], [&"search", 4], [&"fight", 1]])
	var puppet = DebtCollectorAI.new()
	puppet.sync_state = runner.sync_state
	check_equal([puppet.state_name, puppet.state], [&"fight", 1])
	puppet.free()


func test_a_subtree_takes_parameters():
	var body = sequence(
		[
			'Wait(seconds: Parameter("time"))',
			'EmitEvent(name: "said", value: Key(Parameter("key")))'
		]
	)
	var path = write_file(
		"say.ron",
		'(version: 1, parameters: {"time": 1.0, "key": "player_debt"},\nroot: (%s))' % body
	)
	var subtree = 'Subtree(path: "%s", parameters: {%%s})' % path
	var both = sequence([subtree % "", subtree % '"time": 2, "key": "word"'])
	check_equal(await outcome(both, {word = "hello"}), ["0", "hello", "succeeded", 3])
	for mistake in [
		['"tim": 1', "no parameter `tim`; it declares `key`, `time`"],
		['"time": "long"', "say.ron, line 2"]
	]:
		var tree = KarstBehaviorTree.new()
		check_equal(
			tree.parse("(version: 1, root: (kind: %s))" % (subtree % mistake[0])), ERR_PARSE_ERROR
		)
		check_contains(tree.get_last_error(), mistake[1])


func test_a_character_overrides_the_starting_values_of_its_tree():
	var tree = tree_from(
		"kind: WaitAtStop", KEYS, 'starting_values: {"count": Int(1), "word": Text("a")},'
	)
	var friend = add(Node.new(), {name = "Friend"})
	var values = {count = 2, friend = ^"../Friend"}
	var runner = character(
		Vector3.ZERO, "kind: WaitAtStop", {behavior_tree = tree, starting_values = values}
	)
	var read = func(): return ["count", "word", "friend"].map(runner.get_blackboard_value)
	check_equal(read.call(), [2, "a", friend])
	runner.blackboard.count = 1
	runner.blackboard.word = null
	await frames(2)
	var text = runner.save_state()
	runner.reset()
	check_equal(read.call(), [2, "a", friend])
	runner.load_state(text)
	await frames(2)
	check_equal(read.call(), [1, null, friend])
	var wrong = character(Vector3.RIGHT, "kind: WaitAtStop", {starting_values = {count = "many"}})
	await frames(2)
	check_contains(wrong.get_last_error(), "starting_values: the key `count`")


func test_disabling_exits_running_tasks_only_with_the_option():
	var path = write_file(
		"exits.gd",
		"extends KarstTask\nfunc _tick(_delta): return RUNNING\nfunc _exit(): blackboard.count = 1"
	)
	for exits in [false, true]:
		var runner = character(
			Vector3.ZERO, 'kind: Script(path: "%s")' % path, {exits_when_disabled = exits}
		)
		await frames(2)
		runner.enabled = false
		await frames(2)
		check_equal(runner.blackboard.count, 1 if exits else null)
		runner.enabled = true
		await frames(2)
		check_equal(runner.get_active_branch().size(), 1)
		runner.free()
