extends "res://stress_suite.gd"

const Traveller = preload("res://traveller.gd")


func test_any_method_may_be_called_outside_the_tree():
	for type in subjects():
		note_case(type)
		var object = make(type)
		call_all(type, object)
		await frames(2)
		stage_with(type, object)
		await frames(2)
		remove_child(stage)
		call_all(type, object)
		await frames(2)
		stage.free()
		checks += 1


func test_any_method_may_be_called_by_a_child_that_gets_ready_first():
	for type in subjects():
		for key in ["tree_entered", "ready"]:
			var object = make(type)
			if object is Node:
				note_case("%s at its child's %s" % [type, key])
				attach(object, Node.new()).connect(key, call_all.bind(type, object))
				stage_with(type, object)
				await frames(2)
				stage.free()
				checks += 1


func test_any_method_may_be_called_from_each_signal():
	for type in subjects():
		for key in Api.signals(type).map(func(it): return it.name):
			note_case("%s.%s" % [type, key])
			var object = make(type)
			var heard = []
			var handler = func(..._arguments):
				if heard.is_empty():
					heard.append(key)
					call_all(type, object)
			object.connect(key, handler)
			bystander.position = Vector3(0, 1, -3)
			stage_with(type, object)
			await frames(1)
			var scenario = "drive_" + type.trim_prefix("Karst").to_snake_case()
			if key in ["link_reached", "move_failed"]:
				scenario = "drive_traveller"
			elif key.begins_with("slot_"):
				scenario = "drive_slot"
			elif key == "ally_damaged":
				scenario = "drive_ally"
			await call(scenario if has_method(scenario) else "drive_character", object, heard)
			check(not heard.is_empty(), "%s.%s never came" % [type, key])
			object.disconnect(key, handler)
			stage.free()


func drive_procedural_terrain(terrain, heard):
	for properties in [{}, {endless = true}, {seed = 1}, {octaves = 0}]:
		if heard.is_empty():
			with(terrain, properties).generate_async()
			await worker_done(func(): return not terrain.is_generating())
			await frames(3)
			terrain.raise(Vector3.ZERO, 4.0, 1.0)
			terrain.finish_streaming()
			terrain.shift_origin(Vector3.RIGHT * 64)
			await frames(3)


func drive_l_system(plant, _heard):
	for iterations in [3, -1]:
		with(plant, {iterations = iterations}).generate_async()
		await worker_done(func(): return not plant.is_generating())


func drive_scatter(scatter, _heard):
	var scene = PackedScene.new()
	scene.pack(attach(stage, Node3D.new()))
	(
		with(scatter, {scenes = [scene], spacing = 2.0, mask = 0, slope_range = Vector2(0, 90)})
		. generate()
	)


func drive_elevation_map(map, _heard):
	for file in ["stress.asc", "none.asc"]:
		map.load_file_async("user://" + file)
		await worker_done(func(): return not map.is_loading())


func drive_nav_grid_3d(grid, heard):
	grid.bake_async()
	await worker_done(func(): return not grid.is_baking())
	grid.set_cell_solid(Vector3i(1, 7, 1), true)
	await frames(2)
	grid.follow_target = attach(stage, Node3D.new(), {position = Vector3.RIGHT * 40})
	for frame in 200 if heard.is_empty() else 0:
		OS.delay_msec(1)
		await frames(1)
	with(grid, {cell_size = -1.0}).bake()


func drive_nav_agent(agent, heard):
	var grid = stage.get_child(0)
	for target in [Vector3(-3, 2.5, 3), Vector3(3, 2.5, 3)]:
		agent.target_position = target
		for frame in 150 if heard.is_empty() else 0:
			OS.delay_usec(300)
			await frames(1)
			agent.move_parent(6)
			if frame == 3 and target.x == 3:
				for cell in 64:
					grid.set_cell_solid(Vector3i(5, cell / 8, cell % 8), true)


## It takes a link onto one pillar, and then has no way onto another.
func drive_traveller(leader, heard):
	var pillars = [6, -6].map(func(x): return add_box(Vector3(4, 6, 4), Vector3(x, 0, 0)))
	var ends = {start_position = Vector3(3, 0, 0), end_position = Vector3(6, 3, 0)}
	attach(stage, NavigationLink3D.new(), ends)
	var settings = {mode = NavGrid3D.MODE_WALK, size = Vector3(20, 12, 12), link_layers = 1}
	leader.nav_grid = attach(stage, NavGrid3D.new(), settings.merged({bake_on_ready = false}))
	leader.nav_grid.bake()
	attach(stage, Node.new()).set_meta("leader", leader)
	for x in [6, -6]:
		Traveller.send(stage.get_child(-1), Vector3(x, 3, 0))
		for frame in 600:
			if heard.is_empty() and leader is KarstNavAgent:
				leader.move_parent(4)
			if heard.is_empty():
				OS.delay_usec(100)
				await frames(1)
	pillars.map(func(pillar): pillar.free())


func drive_dungeon(dungeon, _heard):
	dungeon.generate()
	bystander.position = dungeon.get_rooms()[1].position
	await frames(3)
	with(dungeon, {level = -1}).generate()


func drive_platform_level(level, _heard):
	level.generate()
	attach(stage, Node2D.new(), {position = level.get_exit_position()}).add_to_group("player")
	await frames(3)
	with(level, {grid_size = Vector2i.ZERO}).generate()


func drive_platform_player(body, heard):
	var level = body.get_parent()
	await frames(5)
	body.follow(level.find_route(level.get_entrance_position()))
	for frame in 3000:
		if heard.is_empty() and body.is_following():
			await frames(1)
	with(level, {trap_density = 1.0}).generate()
	var bounds = level.get_bounds()
	for index in 4000:
		var place = bounds.position + bounds.size * Vector2(index % 80 / 80.0, index / 4000.0)
		if heard.is_empty() and level.get_tile_at(place) == "spikes":
			body.global_position = place
			await frames(10)


func drive_director(director, _heard):
	with(director, {population = 16, wanted_difficulty = 900.0, generations = 4}).choose_async()
	await worker_done(func(): return not director.is_choosing())
	with(director, {population = 0}).choose()


func drive_loot(loot, _heard):
	loot.lock("hero")
	loot.unlock("hero")


func drive_inventory(inventory, _heard):
	var loot = attach(stage, make("KarstLoot"))
	for id in ["bread", "tin_ring", "signet"]:
		inventory.add(loot.get_item(id))
	inventory.consume("bread")


## The subject is the smart object, or its user.
func drive_slot(subject, _heard):
	var is_object = subject is KarstSmartObject
	var object = subject if is_object else attach(stage, KarstSmartObject.new())
	var user = stage.get_child(0) if is_object else subject
	with(object, {use_time = 0.2, position = Vector3(1, 0, 1)})
	user.behavior_tree = tree_of("kind: UseSlot()")
	await seconds(3)


func drive_ally(senses, _heard):
	with(senses, {team = &"red", notices_ally_damage = true})
	var ally = attach(stage, DebtCollectorAI.new(), {team = &"red", position = Vector3.LEFT * 2})
	await frames(3)
	KarstPerception.report_damage(ally, bystander)
	await frames(3)


func drive_zone(zone, _heard):
	with(zone, {alarm = KarstZone.ALARM_RAISE, size = Vector3.ONE * 40})
	var stimulus = attach(bystander, KarstStimulus.new())
	with(stage.get_child(0), {field_of_view = 360.0}).reset()
	await seconds(2)
	stimulus.free()


## It meets the bystander, catches them or lets them off, loses them and hears a noise.
func drive_character(character, heard):
	var stimulus = attach(bystander, KarstStimulus.new())
	if character is KarstBehaviorPlayer:
		attach(character.get_parent(), KarstPerception.new(), {field_of_view = 360.0})
		character.behavior_tree = load("res://addons/karst/trees/debt_collector.ron")
	if character is DebtCollectorAI:
		character.player_debt = 2000
	for charisma in [0.0, 1.0]:
		stimulus.charisma = charisma
		bystander.position = Vector3(0, 1, -3)
		await seconds(0.5)
		for frame in 420 if heard.is_empty() else 0:
			var body = character if character is Node3D else character.get_parent()
			bystander.position = body.global_position - body.global_basis.z * 1.1 + Vector3.UP
			await frames(1)
	bystander.position = Vector3(0, 1, 900)
	KarstPerception.report_noise(Vector3.ZERO)
	await seconds(30 if heard.is_empty() else 0)
	if "behavior_tree" in character:
		character.behavior_tree = tree_of('kind: EmitEvent(name: "bell")')
		await seconds(0.5)
	stimulus.free()
