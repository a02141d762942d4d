extends "res://tactics_suite.gd"
## The shipped tree fighter.ron, with no map and the default senses.


func squad_of(count, z):
	var tree = load("res://addons/karst/trees/fighter.ron")
	var settings = {behavior_tree = tree, team = &"red", give_up_time = 12.0}
	settings.notices_ally_damage = true
	var place = func(index): return Vector3(2 * index - 3, 0, z)
	return range(count).map(
		func(index): return character(place.call(index), "kind: WaitAtStop", settings)
	)


func test_a_squad_is_on_its_way_to_cover_within_a_second():
	slab(Vector3(-40, -1, -40), Vector3(40, 0, 40))
	for at in [Vector2(-5, 5), Vector2(4, 6), Vector2(0, 11), Vector2(8, 0), Vector2(-8, -3)]:
		pillar(at.x, at.y, Vector3(3, 2.5, 0.5))
	person(Vector3.ZERO)
	var squad = squad_of(4, 9)
	await seconds(1)
	for fighter in squad:
		check_equal(fighter.state_name, &"cover")
		check("FindSpot" not in fighter.get_active_branch())


func test_two_shoot_at_a_time_and_the_flanker_is_one_of_them():
	slab(Vector3(-40, -1, -40), Vector3(40, 0, 40))
	person(Vector3.ZERO)
	var squad = squad_of(4, 9)
	var most = 0
	for _frame in 900:
		await frames(1)
		most = maxi(most, squad.filter(func(it): return it.state_name == &"shoot").size())
	check_equal(most, 2)


func test_a_squad_that_is_shot_from_beyond_its_sight_advances_and_shoots_back():
	slab(Vector3(-40, -1, -40), Vector3(40, 0, 40))
	var sniper = person(Vector3(0, 0, 14))
	var squad = squad_of(3, -14)
	var shots = events_of(squad[1])
	await frames(3)
	KarstPerception.report_damage(squad[0], sniper)
	await seconds(3)
	check(squad.all(func(it): return it.state_name == &"advance"))
	await seconds(15)
	check(sniper in shots)
