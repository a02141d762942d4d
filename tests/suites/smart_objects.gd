extends "res://tactics_suite.gd"
## Finding, claiming, using and releasing slots.

const SIT := 'kind: UseSlot(tag: "seat", pace: Chase)'
const SLOT_SIGNALS := ["slot_claimed", "slot_use_started", "slot_use_ended", "slot_released"]


func bench(at, seats = 1, properties = {}):
	var object = with(
		KarstSmartObject.new(), {position = at, tags = [&"seat"]}.merged(properties, true)
	)
	for index in seats:
		object.add_child(
			with(
				Marker3D.new(), {position = Vector3(index * 0.8, 0, 0), rotation = Vector3(0, 2, 0)}
			)
		)
	return add(object)


func seated(object, root = SIT, properties = {}):
	var heard = record(object, ["slot_use_started"])
	var user = character(object.position + Vector3(0, 0, 2), root, properties)
	await eventually(func(): return not heard.is_empty(), 5.0)
	return user


func test_a_user_stands_on_its_slot_and_faces_its_way_on_every_map():
	for map in WAYS:
		note_case(map)
		ground()
		pillar(2, 0)
		await make_map(map)
		bench(Vector3(0, 0, 1.5), 1, {tags = [&"bed"]})
		var object = bench(Vector3(5, 0, 0), 1, {use_time = 1.0})
		var heard = record(object, SLOT_SIGNALS)
		var user = character(
			Vector3.ZERO, sequence([SIT.trim_prefix("kind: "), "Wait(seconds: 99)"])
		)
		await user.slot_use_started
		await seconds(0.8)
		check_near(user.position, object.position, 0.06)
		check_near(user.rotation.y, 2.0, 0.02)
		check_equal(
			[user.get_claimed_slot(), object.get_user(object.get_child(0))],
			[object.get_child(0), user]
		)
		await seconds(0.4)
		check_equal(heard, SLOT_SIGNALS)
		await clear()


func test_an_object_with_nothing_set_is_one_slot():
	ground()
	var object = add(KarstSmartObject.new())
	var user = await seated(object, "kind: UseSlot()")
	check_equal([user.get_claimed_slot(), object.get_free_slots()], [object, []])


func test_no_slot_ever_has_two_users_and_all_get_a_turn():
	ground()
	await make_map("grid")
	var users = {}
	var had_a_turn = {}
	var on_start = func(slot, user):
		check(not users.has(slot))
		check_near(user.position, slot.global_position, 0.3)
		users[slot] = user
		had_a_turn[user] = true
	for x in [-4, 3]:
		var object = bench(Vector3(x, 0, 0), 3, {use_time = 2.0})
		object.slot_use_started.connect(on_start)
		object.slot_use_ended.connect(
			func(slot, user): check(users[slot] == user and users.erase(slot))
		)
	var villager = {behavior_tree = load("res://addons/karst/trees/villager.ron")}
	for index in 12:
		character(Vector3(index - 6, 0, 4 + index % 3), SIT, villager)
	await eventually(func(): return had_a_turn.size() == 12, 90.0)


func test_a_slot_that_someone_stands_on_is_not_used_from_beside_them():
	for map in WAYS:
		note_case(map)
		ground()
		await make_map(map)
		var taken = bench(Vector3.ZERO)
		var free = bench(Vector3(8, 0, 0))
		person(taken.position).remove_from_group("player")
		var user = character(Vector3(0, 0, 3), SIT)
		check_equal(await user.slot_use_started, free.get_child(0), map)
		check_near(user.position, free.position, 0.3, map)
		await frames(1)
		await clear()


func test_every_kind_of_end_releases_the_slot():
	ground()
	var root = SIT + ', decorators: [Blackboard(key: "word", test: IsNotSet, aborts: Self)]'
	var endings = [
		func(user): user.blackboard.word = "leave",
		func(user): user.free(),
		func(user): user.enabled = false,
		func(user): user.behavior_tree = tree_from("kind: WaitAtStop"),
		func(user): remove_child(user),
	]
	for end in endings:
		var object = bench(Vector3.ZERO, 1, {use_time = INF})
		var user = await seated(object, root)
		var heard = record(object, SLOT_SIGNALS)
		end.call(user)
		await frames(2)
		check_equal([heard, object.get_free_slots().size()], [SLOT_SIGNALS.slice(2), 1])
		object.free()
		if is_instance_valid(user):
			user.free()


func test_a_user_leaves_an_object_that_is_freed_or_turned_off():
	ground()
	for end in [
		func(it): it.free(), func(it): it.enabled = false, func(it): it.get_child(0).free()
	]:
		var object = bench(Vector3.ZERO, 1, {use_time = INF})
		var user = await seated(object, SIT + ", decorators: [Cooldown(seconds: 99)]")
		var heard = record(user, ["slot_use_ended"])
		end.call(object)
		await frames(2)
		check_equal([heard.size(), user.get_claimed_slot()], [1, null])
		user.free()
		if is_instance_valid(object):
			object.free()


func test_a_claim_lasts_as_long_as_its_sequence():
	ground()
	var near = bench(Vector3(2, 0, 0))
	var far = bench(Vector3(6, 0, 0))
	near.claim(self)
	var steps = [
		'FindSlot(key: "friend", tag: "seat")', 'ClaimSlot(around: "friend")', "Wait(seconds: 0.5)"
	]
	for more in [[], ["ReleaseSlot", "Wait(seconds: 99)"]]:
		var user = character(
			Vector3.ZERO, sequence(steps + more) + ", decorators: [Cooldown(seconds: 99)]"
		)
		await seconds(0.3)
		check_equal(user.get_claimed_slot(), far.get_child(0))
		await seconds(0.4)
		check_equal(far.get_free_slots().size(), 1)
		user.free()


func test_a_script_claims_for_any_node_until_that_goes():
	var object = bench(Vector3.ZERO, 1)
	var special = with(KarstSlot.new(), {tags = [&"throne"], position = Vector3.RIGHT * 3})
	object.add_child(special)
	var heard = record(object, ["slot_released"])
	var players = [add(Node3D.new()), add(Node3D.new()), add(Node.new())]
	check_equal(object.claim(players[0], &"throne"), special)
	check_equal(object.claim(players[1]), object.get_child(0))
	check_equal(object.claim(players[2]), null)
	check_contains(object.get_last_error(), "no slot is free")
	object.release(players[0])
	players[1].free()
	await frames(2)
	check_equal([heard.size(), object.get_free_slots(&"seat").size()], [2, 2])


func test_a_slot_that_cannot_be_reached_is_passed_over():
	for map in WAYS:
		note_case(map)
		ground()
		pillar(0, -2, Vector3(3, 3, 3))
		await make_map(map)
		bench(Vector3(0, 3, -2))
		var heard = record(bench(Vector3(7, 0, 0)), ["slot_use_started"])
		character(Vector3(0, 0, 1), SIT)
		await eventually(func(): return not heard.is_empty(), 40.0)
		await clear()


func test_the_tree_of_a_slot_shares_keys_names_states_and_is_saved():
	ground()
	var steps = [
		'SetKey(key: "count", value: Int(7))',
		'SetKey(key: "drawn", value: Bool(true))',
		'EmitEvent(name: "began")'
	]
	steps += [
		'Wait(seconds: 2), state_name: "drawing"', 'EmitEvent(name: "done", value: Key("drawn"))'
	]
	var object = bench(
		Vector3.ZERO, 1, {behavior_tree = tree_from(sequence(steps), '"count": Int, "drawn": Bool')}
	)
	var root = SIT + ", decorators: [Cooldown(seconds: 99)]"
	var user = await seated(object, root)
	await seconds(1)
	check_equal([user.blackboard.count, user.state_name], [7, &"drawing"])
	check_equal(Array(user.get_active_branch()), ["UseSlot", "Sequence", "Wait"])
	var text = user.save_state()
	user.free()
	var loaded = character(Vector3(9, 0, 0), root)
	var events = events_of(loaded)
	check_equal(loaded.load_state(text), OK)
	check_equal([object.get_user(object.get_child(0)), loaded.get_last_error()], [loaded, ""])
	await seconds(1.2)
	check_equal([events, loaded.get_claimed_slot()], [[true], null])


func test_a_slot_whose_tree_does_not_fit_says_why():
	ground()
	var misfits = {
		"is of type Int": tree_from("kind: WaitAtStop", '"count": Text'),
		"cannot claim": tree_from(SIT)
	}
	for cause in misfits:
		var user = await seated(bench(Vector3.ZERO, 1, {behavior_tree = misfits[cause]}))
		check_contains(user.get_last_error(), cause)
		await clear()
		ground()


func test_a_schedule_names_a_tag():
	ground()
	var bed = bench(Vector3(4, 0, 0), 1, {tags = [&"bed"], use_time = INF})
	var seat = bench(Vector3(-4, 0, 0), 1, {use_time = INF})
	var entry = func(hour, tag): return with(KarstScheduleEntry.new(), {hour = hour, tag = tag})
	var user = add(
		DebtCollectorAI.new(), {schedule = [entry.call(8, &"seat"), entry.call(22, &"bed")]}
	)
	for hour in [23, 12]:
		KarstClock.set_hour(hour)
		check_equal(await user.slot_use_started, (bed if hour == 23 else seat).get_child(0))
		await seconds(8)
		check_equal(bed.get_free_slots().size() + seat.get_free_slots().size(), 1)


func test_a_seat_on_a_slope_is_used_from_its_marker_whichever_side_one_comes_from():
	var terrain = add(ProceduralTerrain.new())
	var on = func(x, z): return Vector3(x, terrain.get_height_at(Vector3(x, 0, z)), z)
	add_box(Vector3(2, 0.5, 0.5), on.call(4, 0) + Vector3.UP / 4)
	var object = bench(on.call(4, 0) + Vector3(-0.5, 0, -0.7))
	for start in [on.call(1, 6), on.call(5, 6), on.call(3, -5), on.call(-2, 0), on.call(9, 0)]:
		var user = character(start, 'kind: UseSlot(tag: "seat")')
		var heard = record(user, ["slot_use_started"])
		await eventually(func(): return not heard.is_empty(), 20.0)
		check_near((user.position - object.position) * Vector3(1, 0, 1), Vector3.ZERO, 0.15)
		user.free()
