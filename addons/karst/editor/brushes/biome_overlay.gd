@tool
extends MeshInstance3D
## Tints the ground around the biome brush in the colours of the palette.
##
## It asks the terrain at the points of a grid, from the middle outward and a few in each frame. The
## picture wraps around, so that what is known stays in place when the brush moves.

const Catalog: GDScript = preload("../surfaces/catalog.gd")
const Cursor: GDScript = preload("cursor.gd")
const SHADER: Shader = preload("biome_overlay.gdshader")
const SIDE: int = 64
## How many steps of the grid it reaches.
const REACH: int = 30
const STEPS_PER_RADIUS: float = 5.0
const STEPS_PER_DISTANCE: float = 50.0
const FRAME_BUDGET: float = 0.004
const FRAME_SHARE: float = 0.2

var _material: ShaderMaterial = ShaderMaterial.new()
var _image: Image = Image.create_empty(SIDE, SIDE, false, Image.FORMAT_RGBA8)
var _texture: ImageTexture = ImageTexture.create_from_image(_image)
var _offsets: Array[Vector2i] = []
var _next: int = 0
## The point of the grid that each pixel shows.
var _known: Dictionary[Vector2i, Vector2i] = {}
var _terrain: ProceduralTerrain = null
var _step: float = 0.0
var _middle: Vector2i = Vector2i.ZERO


func _init() -> void:
	_material.shader = SHADER
	_material.render_priority = -1
	_material.set_shader_parameter(&"colors", _texture)
	Cursor.cover_view(self, _material)
	hide()


func _process(delta: float) -> void:
	if not visible or _next >= _offsets.size() or not is_instance_valid(_terrain):
		return
	var budget: float = maxf(FRAME_BUDGET, FRAME_SHARE * minf(delta, 0.25))
	var deadline: int = Time.get_ticks_usec() + roundi(budget * 1e6)
	while _next < _offsets.size() and Time.get_ticks_usec() < deadline:
		var point: Vector2i = _middle + _offsets[_next]
		var pixel: Vector2i = _pixel_of(point)
		if _known.get(pixel, Vector2i.MAX) != point:
			_known[pixel] = point
			_image.set_pixelv(pixel, _ask(point))
		_next += 1
	_texture.update(_image)
	# A changed texture alone does not make the editor draw.
	_material.set_shader_parameter(&"colors", _texture)


## `distance` is that from the camera.
func show_around(
	terrain: ProceduralTerrain, point: Vector3, radius: float, distance: float
) -> void:
	var wanted: float = maxf(maxf(radius / STEPS_PER_RADIUS, distance / STEPS_PER_DISTANCE), 0.1)
	if terrain != _terrain or wanted > _step * 1.7 or wanted < _step / 1.7:
		_terrain = terrain
		_step = wanted
		_image.fill(Color(0, 0, 0, 0))
		forget()
	if _offsets.is_empty():
		_list_offsets()
	var middle: Vector2i = _grid_point(point)
	_next = _next if middle == _middle else 0
	_middle = middle
	position = point
	extra_cull_margin = REACH * _step
	_material.set_shader_parameter(&"middle", point)
	_material.set_shader_parameter(&"spacing", _step)
	_material.set_shader_parameter(&"reach", REACH * _step)
	show()


func forget() -> void:
	_known.clear()
	_next = 0


func forget_around(point: Vector3, radius: float) -> void:
	if _step > 0.0:
		var steps: int = mini(ceili(radius / _step) + 1, REACH)
		var middle: Vector2i = _grid_point(point)
		for y: int in range(-steps, steps + 1):
			for x: int in range(-steps, steps + 1):
				_known.erase(_pixel_of(middle + Vector2i(x, y)))
		_next = 0


## The colour is premultiplied, and clear where no biome lies. Only tests use this.
func color_at(point: Vector3) -> Color:
	return _image.get_pixelv(_pixel_of(_grid_point(point)))


func _list_offsets() -> void:
	var keyed: Array[Vector3i] = []
	for y: int in range(-REACH, REACH + 1):
		for x: int in range(-REACH, REACH + 1):
			if x * x + y * y <= REACH * REACH:
				keyed.append(Vector3i(x * x + y * y, x, y))
	keyed.sort()
	for entry: Vector3i in keyed:
		_offsets.append(Vector2i(entry.y, entry.z))


func _grid_point(point: Vector3) -> Vector2i:
	return Vector2i((Vector2(point.x, point.z) / _step).round())


func _pixel_of(point: Vector2i) -> Vector2i:
	return Vector2i(posmod(point.x, SIDE), posmod(point.y, SIDE))


func _ask(point: Vector2i) -> Color:
	var place: Vector3 = Vector3(point.x * _step, position.y, point.y * _step)
	var shares: PackedFloat32Array = _terrain.get_biome_weights_at(place)
	var color: Color = Color(0, 0, 0, 0)
	for index: int in shares.size():
		color += Catalog.biome_color(index) * shares[index]
	return color
