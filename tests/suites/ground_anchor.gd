extends "res://suite.gd"


func add_prop(at, height):
	var prop = with(Node3D.new(), {position = at})
	prop.add_child(with(KarstGroundAnchor.new(), {height = height}))
	return add(prop)


func test_a_prop_follows_new_land_stamps_and_edits():
	for is_endless in [false, true]:
		var prop = add_prop(Vector3(5, -90, 7), 0.5)
		var settings = {endless = is_endless, resolution = Vector2i(65, 65), view_distance = 100.0}
		var terrain = add(ProceduralTerrain.new(), settings)
		for change in [
			func(): pass,
			func(): terrain.raise(prop.position, 6.0, 3.0),
			func(): terrain.add_child(KarstStamp.new()),
			func(): with(terrain, {seed = 99}).generate(),
			func(): terrain.edits.clear(),
		]:
			var before = prop.position.y
			change.call()
			await frames(2)
			check(prop.position.y != before)
			check_near(prop.position.y, terrain.get_height_at(prop.position) + 0.5, 0.002)
		terrain.free()
		check(not prop.get_child(0).follow())
		prop.free()


func test_a_prop_off_the_land_stays_until_it_is_moved_onto_it():
	var terrain = add(ProceduralTerrain.new(), {resolution = Vector2i(33, 33)})
	var prop = add_prop(Vector3(500, 7, 0), NAN)
	await frames(2)
	check_equal([prop.get_child(0).follow(), prop.position.y], [false, 7.0])
	prop.position.x = 3
	check(prop.get_child(0).follow())
	check_near(prop.position.y, terrain.get_height_at(prop.position), 0.002)
