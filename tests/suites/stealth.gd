extends "res://collector_suite.gd"


func test_a_reported_noise_is_investigated_unless_a_wall_muffles_it():
	var open = guard()
	var walled = guard({position = Vector3(20, 0, 0)})
	add_box(Vector3(0.3, 4, 30), Vector3(15, 2, 0))
	await frames(2)
	var heard = record(open, ["noise_heard", "stage_changed"])
	check_equal(KarstPerception.report_noise(Vector3(10, 0, 3)), OK)
	await seconds(9)
	check_equal([open.state_name, walled.state_name], [&"investigate", &"patrol"])
	check_equal(heard, ["noise_heard", "stage_changed"])
	check_near(open.position, Vector3(10, 0, 3), 1.1)
	for bad in [[Vector3.INF, 1.0], [Vector3.ZERO, NAN], [Vector3.ZERO, -1.0]]:
		check_equal(KarstPerception.report_noise(bad[0], bad[1]), ERR_INVALID_PARAMETER)


func test_running_steps_are_heard_and_creeping_ones_are_not():
	var collector = guard({movement_mode = DebtCollectorAI.MOVEMENT_MANUAL})
	var target = player(-5, 9)
	attach(target, KarstStimulus.new(), {noise = 1.0})
	for speed in [1.0, 5.0]:
		for frame in 60:
			target.position.x += speed / 60.0
			await frames(1)
		check_equal(target in collector.get_known_nodes(), speed > 1.0)


func test_a_noise_from_a_target_or_a_task_tells_who_made_it():
	var listener = guard()
	var target = player(0, 9)
	await frames(2)
	KarstPerception.report_noise_from(target)
	await frames(1)
	check_equal(listener.get_memory_of(target).sense, DebtCollectorAI.SENSE_HEARING)
	var sources = []
	listener.noise_heard.connect(func(_at, source): sources.append(source))
	var tree = tree_of("kind: MakeNoise(loudness: 3), decorators: [Cooldown(seconds: 9)]")
	var crier = guard({behavior_tree = tree, position = Vector3(40, 0, 0)})
	await frames(3)
	check_equal(sources, [crier])


func test_damage_turns_it_on_anyone_but_an_ally():
	var collector = guard({team = &"bank"})
	var ally = guard({team = &"bank", position = Vector3(5, 0, 5)})
	var turret = add(Marker3D.new(), {position = Vector3(0, 0, 30)})
	var hit_box = attach(collector, Area3D.new())
	await frames(2)
	KarstPerception.report_damage(collector, ally)
	await frames(2)
	check(not is_chasing(collector))
	check_equal(KarstPerception.report_damage(hit_box, turret), OK)
	await frames(2)
	check_equal([collector.target, is_chasing(collector)], [turret, true])
	check_equal(KarstPerception.report_damage(turret, null), ERR_DOES_NOT_EXIST)


func test_allies_pass_on_what_they_see_and_all_give_up_in_the_end():
	var manual = {team = &"bank", movement_mode = DebtCollectorAI.MOVEMENT_MANUAL}
	var witness = guard(manual)
	var ally = guard(manual.merged({position = Vector3(0, 0, 15)}))
	var stranger = guard({position = Vector3(3, 0, 15)})
	var target = player(0, -9)
	await frames(4)
	check_equal([ally.target, stranger.target], [target, null])
	check_equal(ally.get_memory_of(target).sense, DebtCollectorAI.SENSE_TEAM)
	check_equal(ally.get_attitude_to(witness), DebtCollectorAI.ATTITUDE_FRIENDLY)
	check_equal(ally.get_attitude_to(stranger), DebtCollectorAI.ATTITUDE_NEUTRAL)
	target.position.x = 90
	await seconds(4.2)
	check(not is_chasing(witness) and not is_chasing(ally))


func test_hostile_teams_go_after_each_other():
	var bank = guard({team = &"bank"})
	var mob = guard({team = &"mob", position = Vector3(0, 0, -8), rotation = Vector3.UP * PI})
	await frames(3)
	check(not is_chasing(bank))
	bank.hostile_teams.append(&"mob")
	await check_catches(bank, 4)
	check_equal([bank.target, mob.target], [mob, null])


func test_the_meter_takes_it_through_its_stages_and_the_indicator_shows_them():
	var collector = guard({suspicion_enabled = true})
	var ring = attach(collector, KarstSuspicionIndicator.new()).get_child(0, true)
	await frames(2)
	check(not ring.visible)
	check(collector.has_node("Look"), "the indicator is no body")
	var marks = []
	collector.stage_changed.connect(marks.append)
	player(0, -6)
	await seconds(1)
	check_near(collector.suspicion, 0.5, 0.03)
	check_equal([ring.visible, ring.get_child(0).text], [true, "?"])
	await seconds(1)
	check_equal([marks, ring.get_child(0).text, is_chasing(collector)], [[1, 2], "!", true])


func test_a_disguise_fools_all_but_those_who_know_it_and_fails_where_it_is_not_allowed():
	var doorman = guard()
	var captain = guard({position = Vector3(3, 0, 0), known_disguises = [&"clerk"]})
	var target = player(0, -9)
	attach(target, KarstStimulus.new(), {disguise = &"clerk"})
	await frames(3)
	check_equal([doorman.explain_sight(target).reason, captain.target], ["disguise", target])
	var vault = add(KarstZone.new(), {position = target.position, allowed_disguises = [&"clerk"]})
	vault.trespass = true
	await frames(3)
	check(not is_chasing(doorman) and vault.has_point(target.position))
	vault.allowed_disguises = [&"manager"]
	await frames(3)
	check(is_chasing(doorman))


func test_a_witness_raises_the_alarm_for_everyone_in_its_zone():
	var zone = add(KarstZone.new(), {size = Vector3(60, 9, 9), alarm = KarstZone.ALARM_RAISE})
	var witness = guard()
	var others = [Vector3(28, 0, 0), Vector3(0, 0, 9)].map(func(at): return guard({position = at}))
	var alarms = []
	zone.alarm_raised.connect(func(who, by): alarms.append([who, by]))
	var target = player(0, -9)
	await frames(4)
	check_equal([alarms, others.map(is_chasing)], [[[target, witness]], [true, false]])


func test_a_targets_own_debt_sets_range_annoyance_and_the_catch():
	var collector = guard({player_debt = 5})
	var target = player(0, -18)
	var stimulus = attach(target, KarstStimulus.new(), {has_own_debt = true, debt = 600})
	collector.target_caught.connect(func(_who, debt): check_equal(debt, 600))
	await check_catches(collector, 4)
	check_equal(collector.annoyance_level, DebtCollectorAI.ANNOYANCE_ANGRY)
	stimulus.visibility = NAN
	target.position.x = 90
	await seconds(5)
	check_equal(collector.annoyance_level, DebtCollectorAI.ANNOYANCE_NORMAL)
	check_contains(stimulus.get_last_error(), "visibility")


func test_it_searches_ahead_of_a_runner_and_bears_a_grudge_that_fades():
	var collector = guard({search_time = 8.0, escapes_per_level = 1, escape_memory_time = 20.0})
	var target = player(0, -9)
	for frame in 30:
		target.position.x += 0.05
		await frames(1)
	target.position.z = 90
	await seconds(4.2)
	check_equal([collector.state_name, collector.annoyance_level], [&"search", 1])
	await eventually(func(): return collector.position.distance_to(Vector3(7.5, 0, -9)) < 0.5, 3)
	await seconds(22)
	check_equal([collector.state_name, collector.annoyance_level], [&"patrol", 0])
	check_near(collector.position, Vector3.ZERO, 0.3)


func test_a_perception_looks_from_its_own_place_and_way():
	var camera = add(Node3D.new(), {position = Vector3(0, 6, 0), rotation = Vector3.LEFT * 0.7})
	var eyes = attach(camera, KarstPerception.new(), {field_of_view = 40.0})
	var heard = record(eyes, ["sensed", "target_spotted", "target_changed", "forgotten"])
	var target = player(0, -1)
	await frames(3)
	check_equal(eyes.explain_sight(target).reason, "angle")
	target.position.z = -6
	await frames(2)
	check_equal([eyes.get_visible_nodes(), eyes.stage], [[target], KarstPerception.STAGE_ALERTED])
	target.free()
	await frames(2)
	check_equal(
		heard, ["sensed", "target_spotted", "target_changed", "forgotten", "target_changed"]
	)


func test_nothing_is_sensed_across_two_worlds():
	var collector = guard()
	var elsewhere = add(SubViewport.new(), {own_world_3d = true})
	var target = player(0, -5)
	target.reparent(elsewhere)
	await frames(2)
	KarstPerception.report_noise_from(target)
	await frames(2)
	check_equal(collector.stage, DebtCollectorAI.STAGE_CALM)


func test_the_debug_view_says_why_a_target_is_not_seen():
	var collector = guard({movement_mode = DebtCollectorAI.MOVEMENT_MANUAL})
	var view = attach(collector, KarstDebugView.new())
	add_box(Vector3(2, 3, 0.1), Vector3(0, 1.5, -3)).name = "Pillar"
	var target = with(player(0, -6), {name = "Debtor"})
	for row in [
		[Vector3(0, 1, -6), "Debtor: hidden by Pillar"],
		[Vector3(0, 1, -20), "too far: 20.0 m of 12.0 m"],
		[Vector3(5, 1, 0), "out of view: 90° of 60°"],
		[Vector3(5, 1, -5), "chase: Selector > Chase"],
		[Vector3(50, 1, -5), "Giving up 4.0 s"],
	]:
		target.position = row[0]
		await frames(2)
		check_contains(view.get_text(), row[1])
	check_equal(view.get_child(0, true).mesh.get_surface_count(), 1)


func test_a_thing_does_not_muffle_its_own_noise():
	var heard = record(guard({wall_muffling = 1.0}), ["noise_heard"])
	var bell = add_box(Vector3(2, 3, 2), Vector3(0, 1.5, 6))
	await frames(3)
	KarstPerception.report_noise(bell.position)
	await frames(10)
	check_equal(heard.size(), 1)


func test_eyes_on_the_floor_or_in_a_head_serve_a_tree_but_catch_nobody_from_afar():
	guard({target_group = "nobody", position = Vector3(50, 0, 0)})
	var dog = add(Node3D.new())
	var eyes = attach(attach(dog, Node3D.new()), KarstPerception.new())
	var tree = load("res://addons/karst/trees/debt_collector.ron")
	var runner = attach(dog, KarstBehaviorPlayer.new(), {behavior_tree = tree, patrol_radius = 0.0})
	var target = player(0, -5)
	var heard = record(runner, ["target_caught"])
	await eventually(func(): return runner.state == DebtCollectorAI.STATE_CHASE, 1)
	eyes.enabled = false
	target.position.x = 30
	await seconds(4)
	check_near(runner.get_debug_info().feet, Vector3(0, 0, -5), 1.5)
	check_equal(heard, [])
