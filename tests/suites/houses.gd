extends "res://suite.gd"
## A sample of the benchmark's trips. Between them, these houses have every kind of stair.

const Trips := preload("res://house_trips.gd")


func check_trips(map):
	var crossings = 0
	for seed_value in [1, 2, 3, 4]:
		var visit = add(Trips.new())
		await visit.run(seed_value, map, 12)
		for trip in visit.trips:
			check_equal(
				trip.outcome, "arrived", "house %d, %s" % [seed_value, Trips.describe(trip)]
			)
		crossings += visit.crossings.ladder + visit.crossings.drop
		visit.free()
	check(crossings > 0, "nobody took a ladder or a drop")


func test_random_trips_arrive_on_a_grid():
	await check_trips("grid")


func test_random_trips_arrive_on_a_navmesh():
	await check_trips("navmesh")
