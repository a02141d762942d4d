extends "res://tactics_suite.gd"
## What allies share: keys, tokens and news of damage.

const SHARED := '"alarm": Shared(Bool), "rally": Shared(Vector), "count": Int, "friend": Object'
const ATTACK := """name: "attack", kind: Wait(seconds: %s),
	decorators: [Token(name: "attack", count: 2%s), Cooldown(seconds: 0.2)]"""


func member(properties = {}, root = "kind: Wait(seconds: 1e6)"):
	var settings = {behavior_tree = tree_from(root, SHARED)}.merged(properties)
	return character(Vector3(get_child_count() * 1.5, 0, 0), "kind: WaitAtStop", settings)


func attackers(members):
	return members.filter(
		func(it): return is_instance_valid(it) and it.enabled and "attack" in it.get_active_branch()
	)


func test_shared_keys_reach_the_squad_and_nobody_else():
	ground()
	var waking = 'kind: EmitEvent(name: "woke"), decorators: [Blackboard(key: "alarm")]'
	var first = member({team = &"red"})
	var second = member({squad = &"red", team = &"blue"}, waking)
	var other = member({team = &"red", squad = &"scouts"}, waking)
	var heard = [events_of(second), events_of(other)]
	first.blackboard.rally = Vector3.ONE
	await frames(2)
	first.blackboard.alarm = true
	first.blackboard.count = 3
	check_equal(
		[second.blackboard.alarm, second.blackboard.rally, second.blackboard.count],
		[true, Vector3.ONE, null]
	)
	await frames(2)
	check(not heard[0].is_empty() and heard[1].is_empty())
	first.reset()
	var late = member({team = &"red"})
	other.squad = &"red"
	await frames(2)
	check(first.blackboard.alarm and late.blackboard.alarm and other.blackboard.alarm)


func test_shared_keys_are_saved_and_end_with_their_squad():
	ground()
	member({squad = &"others"})
	var first = member({squad = &"a"})
	await frames(2)
	first.blackboard.alarm = true
	var text = first.save_state()
	first.free()
	await frames(2)
	var later = [member({squad = &"a"}), member({squad = &"a"})]
	await frames(2)
	check_equal(later[1].blackboard.alarm, null)
	check_equal(later[0].load_state(text), OK)
	check_equal(later[1].blackboard.alarm, true)


func test_an_origin_shift_moves_a_shared_position_once():
	var terrain = add(ProceduralTerrain.new(), {endless = true, view_distance = 100.0})
	var members = [member(), member(), member()]
	var marker = add(Node3D.new(), {position = Vector3(5, 0, 5)})
	await frames(2)
	members[1].blackboard.rally = marker.position
	terrain.shift_origin(Vector3(512, 0, 0))
	await frames(2)
	check(marker.position.length() > 100)
	for each in members:
		check_near(each.blackboard.rally, marker.position, 0.01)


func test_tokens_limit_attackers_and_go_round():
	ground()
	var members = range(6).map(func(_index): return member({}, ATTACK % [0.5, ""]))
	var had_a_turn = {}
	for frame in 400:
		await frames(1)
		check(attackers(members).size() <= 2)
		for each in attackers(members):
			had_a_turn[each] = true
	check_equal(had_a_turn.size(), 6)


func test_a_token_comes_back_from_one_who_is_freed_disabled_or_reset():
	ground()
	var members = range(6).map(func(_index): return member({}, ATTACK % [1e6, ""]))
	await frames(3)
	var first = attackers(members)
	var saved = first[1].save_state()
	first[0].free()
	first[1].enabled = false
	await frames(3)
	check_equal(attackers(members).size(), 2)
	first[1].enabled = true
	await frames(3)
	check(attackers(members).size() == 2 and first[1] not in attackers(members))
	first[1].load_state(saved)
	await frames(2)
	check(attackers(members).size() == 2 and first[1] not in attackers(members))


func test_each_target_has_tokens_of_its_own():
	ground()
	var targets = [add(Node3D.new()), add(Node3D.new())]
	var members = range(6).map(func(_index): return member({}, ATTACK % [1e6, ', key: "friend"']))
	for index in 6:
		members[index].blackboard.friend = targets[index % 2]
	await frames(3)
	check_equal(attackers(members).size(), 4)


func test_allies_learn_of_damage_only_with_the_option_and_within_range():
	ground()
	var shooter = add_body(CapsuleShape3D.new(), Vector3(0, 1, 14), CharacterBody3D.new())
	var red = {team = &"red", patrol_radius = 0.0, notices_ally_damage = true, field_of_view = 1.0}
	var guard = func(x, changes):
		return add(
			DebtCollectorAI.new(), red.merged(changes, true).merged({position = Vector3(x, 0, 0)})
		)
	var victim = guard.call(0, {})
	var ally = guard.call(2, {think_interval = 5.0})
	var others = [
		guard.call(4, {notices_ally_damage = false}),
		guard.call(6, {team = &"blue"}),
		guard.call(8, {ally_range = 5.0})
	]
	var heard = record(ally, ["ally_damaged"])
	await frames(3)
	KarstPerception.report_damage(victim, shooter)
	victim.free()
	await frames(1)
	check_equal([heard, ally.target, ally.state], [["ally_damaged"], shooter, ally.STATE_CHASE])
	check(others.all(func(it): return it.target == null))
