extends "res://arena.gd"


func test_cover_in_seeded_arenas_hides_and_is_reached():
	var total = Vector2i.ZERO
	for map in WAYS:
		for arena_seed in 6:
			total += await take_cover(arena_seed, map)
	check(total.x >= 80 and total.y >= 0.98 * total.x, total)
