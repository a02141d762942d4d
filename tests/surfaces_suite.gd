extends "res://suite.gd"
## The base of suites about surfaces and biomes.

const SHADER = "res://addons/karst/shaders/terrain.gdshader"
const KINDS_OF_LAND = [
	{},
	{lod_mode = ProceduralTerrain.LOD_ALWAYS},
	{endless = true, view_distance = 200.0, offset = Vector2i(-70_001, 333)},
]


class WarningLog:
	extends Logger
	var text := ""

	func _log_error(_function, _file, _line, code, rationale, _notify, _type, _backtraces):
		text += code + rationale + "\n"


func land(properties = {}):
	var all = {resolution = Vector2i(129, 129)}
	all.merge(properties, true)
	return add(ProceduralTerrain.new(), all)


## Runs a check on finite land, on chunks and on endless land.
func on_each_land(properties, work):
	for kind in KINDS_OF_LAND:
		note_case(str(kind))
		var terrain = land(kind.merged(properties))
		await work.call(terrain)
		terrain.free()


func mask(kind, properties = {}):
	return with(KarstMask.new(), properties.merged({kind = kind}))


func surface(properties = {}):
	return with(KarstSurface.new(), properties.merged({built_in = KarstSurface.BUILT_IN_DIRT}))


func above(height):
	return mask(KarstMask.KIND_HEIGHT, {height_range = Vector2(height, 1e4), height_falloff = 0.5})


func hot_and_cold():
	var ranges = [Vector2(0, 0.5), Vector2(0.5, 1)]
	return ranges.map(func(it): return with(KarstBiome.new(), {temperature_range = it}))


func places(reach = 60.0, side = 16):
	var place = func(index): return Vector3(index % side + 0.5, 0, index / side + 0.5) / side
	var spread = func(index): return (place.call(index) * 2 - Vector3(1, 0, 1)) * reach
	return range(side * side).map(spread)


func copy_of_our_material():
	var shader = with(Shader.new(), {code = FileAccess.get_file_as_string(SHADER)})
	return with(ShaderMaterial.new(), {shader = shader})


func warnings_of(work):
	var heard = WarningLog.new()
	OS.add_logger(heard)
	work.call()
	await frames(2)
	OS.remove_logger(heard)
	return heard.text
