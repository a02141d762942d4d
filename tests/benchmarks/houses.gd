extends SceneTree
## Prints how many random trips through generated houses arrive, and each one that does not.
##
## An argument picks the map: "grid" or "navmesh".

const Trips := preload("res://house_trips.gd")
const HOUSES := 20
const TRIPS_PER_HOUSE := 50


func _initialize():
	await process_frame
	print("\nHouses on ", ProjectSettings.get_setting("physics/3d/physics_engine"))
	var only = "".join(OS.get_cmdline_user_args()) + OS.get_environment("KARST_ONLY")
	for map in ["grid", "navmesh"]:
		if map.begins_with(only):
			await _print_trips(map)
	quit()


func _print_trips(map):
	var trips = []
	var ladders = 0
	var drops = 0
	for seed_value in HOUSES:
		var visit = Trips.new()
		root.add_child(visit)
		await visit.run(seed_value, map, TRIPS_PER_HOUSE)
		for trip in visit.trips.filter(func(it): return it.outcome != "arrived"):
			print("  house %d, %s" % [seed_value, Trips.describe(trip)])
		trips += visit.trips
		ladders += visit.crossings.ladder
		drops += visit.crossings.drop
		visit.free()
	var outcomes = trips.map(func(trip): return trip.outcome)
	var seconds = trips.map(func(trip): return trip.seconds)
	seconds.sort()
	var line = "%-8s %d of %d arrive, %d false successes"
	line %= [map, outcomes.count("arrived"), trips.size(), outcomes.count("false success")]
	line += ", median %.1f s, longest %.1f s" % [seconds[seconds.size() / 2], seconds[-1]]
	print(line, ", %d ladders and %d drops taken" % [ladders, drops])
