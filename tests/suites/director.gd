extends "res://suite.gd"


class Arena:
	extends Node
	var waves := 1
	var made := []
	var seed := 0

	func measure_difficulty():
		OS.delay_usec(700)
		return waves * 10

	func generate():
		made.append(waves)


## The share of levels won, and the mean difficulty, once 20 levels have been played.
func play(generator, skill, properties = {}):
	var director = add(KarstDirector.new(), properties.merged({generator = generator}))
	var random = with(RandomNumberGenerator.new(), {seed = skill})
	var sums = Vector2()
	for round_number in 100:
		check_equal(director.choose(), OK)
		var difficulty = generator.measure_difficulty()
		var has_won = random.randf() < 1 / (1 + pow(difficulty / float(skill), 4))
		director.report(float(has_won))
		sums += Vector2(float(has_won), difficulty) * float(round_number >= 20)
	return sums / 80


func test_weak_and_strong_players_come_to_win_equally_often_on_both_kinds_of_level():
	var dungeon = add(KarstDungeon.new(), {level = 6})
	for generator in [add(KarstPlatformLevel.new()), dungeon]:
		for skill in [18, 60]:
			var result = play(generator, skill)
			check_near(result.x, 0.7, 0.06, skill)
			# There the model wins 70% of the time.
			check_near(result.y / skill, 0.81, 0.15, skill)


func test_it_keeps_to_the_bounds_and_a_wish_out_of_reach_does_not_run_away():
	var level = add(KarstPlatformLevel.new())
	var director = with(KarstDirector.new(), {bounds = {enemy_density = Vector2(0.5, 1.5)}})
	level.add_child(director)
	for win in 30:
		director.choose()
		director.report(1)
		check(level.enemy_density >= 0.5 and level.enemy_density <= 1.5 and level.trap_density == 1)
	check(director.wanted_difficulty < 2 * level.measure_difficulty())
	with(director, {min_difficulty = 15, max_difficulty = 17}).choose()
	check(level.measure_difficulty() in [15, 16, 17])


func test_the_async_search_finds_the_same_and_leaves_the_generator_alone_until_then():
	var arena = add(Arena.new())
	var properties = {generator = arena, bounds = {waves = Vector2(1, 9)}, wanted_difficulty = 63}
	var director = add(KarstDirector.new(), properties)
	director.choose_async()
	director.cancel_choice()
	await frames(30)
	director.choice_progressed.connect(func(_ratio): check_equal([arena.waves, arena.seed], [1, 0]))
	var heard = record(director, ["choice_progressed"])
	director.choose_async()
	check_equal([await director.level_chosen, arena.made], [60.0, [6]])
	var chosen = arena.seed
	arena.waves = 1
	add(KarstDirector.new(), properties).choose()
	check(heard.size() > 3 and arena.seed == chosen)


func test_mistakes_are_named_and_the_generator_stays():
	var director = add(KarstDirector.new())
	check(director.choose() != OK and director.report(NAN) != OK)
	var dungeon = add(KarstDungeon.new(), {seed = 5})
	for mistake in [
		["bounds", {enemy_chanse = Vector2(0, 1)}, "no such number"],
		["bounds", {level = Vector2(3, 2)}, "a least and a most"],
		["bounds", {enemy_chance = Vector2(2, 3)}, "enemy_chance is"],
		["min_difficulty", 900, "none of 48 levels"],
		["generator", self, "generator must be"],
	]:
		var old = director.get(mistake[0])
		director.set(mistake[0], mistake[1])
		check(director.choose() != OK and dungeon.seed == 5 and dungeon.enemy_chance == 0.8)
		check_contains(director.get_last_error(), mistake[2])
		director.set(mistake[0], old)
	director.choose_async()
	dungeon.free()
	check_contains(await director.choice_failed, "freed")
