extends SceneTree
## Times generate() of eroded land alone, with water, and with a routed road, on several seeds.

const SEEDS := 5
const ENDS := [Vector3(-650, 0, -600), Vector3(650, 0, 600)]


func _initialize():
	await process_frame
	print("\nWater and a routed road on 1024² vertices, the medians of %d seeds" % SEEDS)
	var titles = ["", "generate()", "with water", "ratio", "the road", "ratio", "length"]
	print("%-10s %11s %11s %7s %10s %7s %8s" % titles)
	for method in [KarstErosionLayer.METHOD_AMPLIFY, KarstErosionLayer.METHOD_RIDGES]:
		var rows = range(SEEDS).map(_measure.bind(method))
		var medians = range(6).map(func(column): return _median(rows, column))
		var title = "Ridges" if method == KarstErosionLayer.METHOD_RIDGES else "Amplify"
		print("%-10s %9.2f s %9.2f s %7.2f %8.2f s %7.2f %6.0f m" % ([title] + medians))
	quit()


func _median(rows, column):
	var values = rows.map(func(row): return row[column])
	values.sort()
	return values[values.size() / 2]


## The road's time is that of a generate() that adds it, less that of one that changes nothing.
func _measure(land_seed, method):
	var bare = _terrain(land_seed, method)
	var plain = _time(bare)
	bare.free()
	var terrain = _terrain(land_seed, method)
	terrain.add_child(KarstWater.new())
	var watered = _time(terrain)
	var unchanged = _time(terrain)
	var road = KarstRoad.new()
	road.finds_route = true
	road.curve = Curve3D.new()
	ENDS.map(road.curve.add_point)
	terrain.add_child(road)
	var routed = _time(terrain) - unchanged
	var line = road.get_center_line()
	var length = line[0].distance_to(line[1]) * (line.size() - 1)
	terrain.free()
	return [plain, watered, watered / plain, routed, routed / plain, length]


func _terrain(land_seed, method):
	var erosion = KarstErosionLayer.new()
	erosion.method = method
	var terrain = ProceduralTerrain.new()
	terrain.generate_on_ready = false
	terrain.seed = land_seed
	terrain.resolution = Vector2i(1024, 1024)
	terrain.cell_size = 1.5
	terrain.amplitude = 150.0
	terrain.frequency = 0.002
	terrain.octaves = 6
	terrain.layers = [erosion] as Array[KarstLayer]
	root.add_child(terrain)
	return terrain


func _time(terrain):
	var start = Time.get_ticks_usec()
	terrain.generate()
	return (Time.get_ticks_usec() - start) / 1e6
