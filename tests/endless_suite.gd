extends "res://suite.gd"
## The base of the suites for land that comes and goes.

const ENDLESS := {endless = true, resolution = Vector2i(17, 17), view_distance = 500.0}


func endless(properties = {}):
	return add(ProceduralTerrain.new(), ENDLESS.merged(properties, true))


func add_camera(at = Vector3.ZERO):
	return add(Camera3D.new(), {position = at, current = true})


func on_ground(terrain, place, above = 0.0):
	return Vector3(place.x, terrain.get_height_at(place) + above, place.z)


func ray(from, to):
	return get_world_3d().direct_space_state.intersect_ray(
		PhysicsRayQueryParameters3D.create(from, to)
	)


func ray_down(place):
	return ray(Vector3(place.x, 2000, place.z), Vector3(place.x, -2000, place.z))


func add_ball(at, body = CharacterBody3D.new()):
	return add_body(with(SphereShape3D.new(), {radius = 0.5}), at, body)


## Waits until the workers have caught up with a viewer that has moved.
func streamed(node):
	await frames(2)
	await worker_done(func(): return not node.is_streaming())
	await frames(2)


func meshes_of(terrain):
	var meshes = {}
	for chunk in terrain.get_chunks():
		meshes[chunk] = terrain.get_chunk_mesh(chunk)
	return meshes


## The drawn chunks that lie under a place.
func chunks_at(terrain, place):
	var holds = func(chunk):
		var bounds = terrain.get_chunk_transform(chunk) * terrain.get_chunk_mesh(chunk).get_aabb()
		return bounds.has_point(Vector3(place.x, bounds.get_center().y, place.z))
	return Array(terrain.get_chunks()).filter(terrain.is_chunk_visible).filter(holds)
