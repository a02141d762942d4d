extends "res://edits_suite.gd"
## The base of the suites for water and roads.

## On this nearly level land there is no water but what a test places.
const PLAIN = {amplitude = 1.0, frequency = 0.002, octaves = 1}


func curve_through(points):
	var curve = Curve3D.new()
	points.map(func(point): curve.add_point(Vector3(point[0], 0, point[1])))
	return curve


func add_water(terrain, properties = {}):
	var water = with(KarstWater.new(), properties)
	terrain.add_child(water)
	return water


func add_road(terrain, points, properties = {}):
	var road = with(KarstRoad.new(), properties.merged({curve = curve_through(points)}))
	terrain.add_child(road)
	return road


## A river along the X axis, and no other water near.
func add_river(terrain, depth = 2.5):
	var settings = {river_density = 0.0, lake_min_size = 1e6, lake_max_size = 64.0}
	var water = add_water(terrain, settings.merged({river_depth = depth}))
	var path = with(Path3D.new(), {curve = curve_through([[-130, 0], [130, 0]])})
	path.set_meta("width", 10.0)
	water.add_child(path)
	return water


func add_lake(terrain, at = Vector3.ZERO):
	var water = add_water(terrain, {river_density = 0.0, lake_min_size = 1e6, lake_radius = 22.0})
	water.add_child(with(Marker3D.new(), {position = at}))
	return water


func places(reach = 60, step = 4):
	var all = []
	for z in range(-reach, reach, step):
		for x in range(-reach, reach, step):
			all.append(Vector3(x, 0, z))
	return all


func steepest(line):
	var grade = func(index):
		var step = line[index + 1] - line[index]
		return absf(step.y) / Vector2(step.x, step.z).length()
	return range(line.size() - 1).map(grade).max()


func distance_to_line(line, place):
	var gap = func(point): return Vector2(point.x - place.x, point.z - place.z).length()
	return Array(line).map(gap).min()


func feet_of(scatter, reach = 60):
	var area = AABB(Vector3.ONE * -reach, Vector3.ONE * 2 * reach)
	return scatter.get_transforms(area).map(func(it): return it.origin)
