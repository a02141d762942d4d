extends "res://endless_suite.gd"
## The base of the suites for edited land.

## One mesh, finite chunks and endless chunks each follow edits in their own way.
const KINDS = [
	{resolution = Vector2i(129, 130)},
	{resolution = Vector2i(193, 193), lod_mode = ProceduralTerrain.LOD_ALWAYS},
	{endless = true, resolution = Vector2i(65, 65), view_distance = 300.0},
]


## Calls `work` with a new terrain of each kind.
func on_each_kind(work, properties = {}):
	for kind in KINDS:
		note_case(str(kind))
		var terrain = add(ProceduralTerrain.new(), kind.merged(properties))
		await work.call(terrain)
		for child in get_children():
			child.free()


func heights_of(terrain, reach = 40, step = 3):
	var heights = PackedFloat32Array()
	for z in range(-reach, reach, step):
		for x in range(-reach, reach, step):
			heights.append(terrain.get_height_at(Vector3(x, 0, z)))
	return heights


func arrays_of(mesh):
	return range(mesh.get_surface_count()).map(mesh.surface_get_arrays) if mesh else []


func check_solid_at(terrain, place):
	var hit = ray_down(place)
	check(not hit.is_empty(), "no ground at %s on %s" % [place, case_name])
	if hit:
		check_near(hit.position.y, terrain.get_height_at(place), 0.03, case_name)
