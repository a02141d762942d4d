extends SceneTree
## Times generate() of eroded land alone, with water, and with a routed road, on several seeds.
## It also measures how far erosion moves real land.

const SEEDS := 5
const ENDS := [Vector3(-650, 0, -600), Vector3(650, 0, 600)]
## Each is a method and a fidelity.
const RECIPES := {
	"Amplify": [KarstErosionLayer.METHOD_AMPLIFY, 0.0],
	"Ridges": [KarstErosionLayer.METHOD_RIDGES, 0.0],
	"Ridges, fidelity 1": [KarstErosionLayer.METHOD_RIDGES, 1.0],
}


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
	_measure_fidelity()
	quit()


## Prints how far each kind of erosion moves real mountains, averaged over squares of 30 m.
func _measure_fidelity():
	var path = OS.get_environment("KARST_DATA").path_join("elevation/N48W125.hgt.zip")
	var elevation = KarstElevationLayer.new()
	elevation.map = KarstElevationMap.new()
	if elevation.map.load_file(path) != OK:
		print("The fidelity benchmark is skipped: %s is missing; set KARST_DATA" % path)
		return
	elevation.region = Rect2(0.72, 0.8, 0.28, 0.2)
	elevation.scale_mode = KarstElevationLayer.SCALE_TRUE_SIZE
	var real = _averaged([elevation])
	print("\nReal land with cells of 7.5 m, and the metres by which erosion moves squares of 30 m")
	for title in RECIPES:
		var erosion = KarstErosionLayer.new()
		erosion.scales = 3
		erosion.method = RECIPES[title][0]
		erosion.fidelity = RECIPES[title][1]
		var eroded = _averaged([elevation, erosion])
		var gaps = range(real.size()).map(func(index): return absf(eroded[index] - real[index]))
		var mean = gaps.reduce(func(sum, gap): return sum + gap) / gaps.size()
		print("%-22s mean %6.2f, most %6.2f" % [title, mean, gaps.max()])


func _averaged(layers):
	var terrain = ProceduralTerrain.new()
	terrain.resolution = Vector2i(1024, 1024)
	terrain.cell_size = 7.5
	terrain.layers.assign(layers)
	var heights = terrain.generate_heightmap()
	terrain.free()
	heights.shrink_x2()
	heights.shrink_x2()
	return heights.get_data().to_float32_array()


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
