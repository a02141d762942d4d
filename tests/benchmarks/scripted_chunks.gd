extends RefCounted
## Karst's chunks as a careful designer would build them: typed, with the indices made only once.

const CELLS := 32
const SIDE := CELLS + 1
const FORMAT := Mesh.ARRAY_CUSTOM_RGBA_FLOAT << Mesh.ARRAY_FORMAT_CUSTOM0_SHIFT

var _noise: FastNoiseLite
var _amplitude: float
var _rim := PackedInt32Array()
var _indices := PackedInt32Array()


func _init(noise: FastNoiseLite, amplitude: float) -> void:
	_noise = noise
	_amplitude = amplitude
	for start_and_step: Array in [
		[0, 1], [CELLS, SIDE], [SIDE * SIDE - 1, -1], [CELLS * SIDE, -SIDE]
	]:
		for along in CELLS:
			_rim.append(start_and_step[0] + along * start_and_step[1])
	for quad in CELLS * CELLS:
		var near := quad + quad / CELLS
		_indices.append_array([near, near + 1, near + SIDE, near + 1, near + SIDE + 1, near + SIDE])
	for step in _rim.size():
		var next := (step + 1) % _rim.size()
		var under := SIDE * SIDE
		_indices.append_array([_rim[next], _rim[step], under + step])
		_indices.append_array([_rim[next], under + step, under + next])


## For cells of one metre. `key` is (column, level, row).
func build(key: Vector3i) -> MeshInstance3D:
	var stride := float(1 << key.y)
	var first := Vector2(key.x, key.z) * CELLS * stride
	# Two more on every side, so that the level above needs no samples of its own.
	var width := SIDE + 4
	var heights := PackedFloat32Array()
	heights.resize(width * width)
	for z in width:
		var along_z := first.y + (z - 2) * stride
		for x in width:
			var along_x := first.x + (x - 2) * stride
			heights[z * width + x] = _noise.get_noise_2d(along_x, along_z) * _amplitude
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, _arrays(heights, stride), [], {}, FORMAT)
	var view := MeshInstance3D.new()
	view.mesh = mesh
	view.position = Vector3(first.x, 0.0, first.y)
	return view


func _arrays(heights: PackedFloat32Array, stride: float) -> Array:
	var width := SIDE + 4
	var count := SIDE * SIDE + _rim.size()
	var vertices := PackedVector3Array()
	var normals := PackedVector3Array()
	var tangents := PackedVector4Array()
	var uvs := PackedVector2Array()
	var slides := PackedVector4Array()
	for array: Variant in [vertices, normals, tangents, uvs, slides]:
		array.resize(count)
	var leans := _coarse_normals(heights, stride)
	for z in SIDE:
		for x in SIDE:
			var at := z * SIDE + x
			var cell := (z + 2) * width + x + 2
			var rise := heights[cell + 1] - heights[cell - 1]
			var along := Vector2(2.0 * stride, rise).normalized()
			var across := heights[cell - width] - heights[cell + width]
			var to_end := (x & 1) - (z & 1) * width
			var coarse := (heights[cell + to_end] + heights[cell - to_end]) * 0.5
			var lean := (
				leans[(z >> 1) * SIDE + ((x + 1) >> 1)] + leans[((z + 1) >> 1) * SIDE + (x >> 1)]
			)
			vertices[at] = Vector3(x * stride, heights[cell], z * stride)
			normals[at] = Vector3(-rise, 2.0 * stride, across).normalized()
			tangents[at] = Vector4(along.x, along.y, 0.0, 1.0)
			uvs[at] = Vector2(x, z) / CELLS
			slides[at] = Vector4(coarse - heights[cell], lean.x * 0.5, lean.z * 0.5, stride)
	for step in _rim.size():
		var at := SIDE * SIDE + step
		vertices[at] = vertices[_rim[step]] + Vector3.DOWN * 8.0 * stride
		normals[at] = normals[_rim[step]]
		tangents[at] = tangents[_rim[step]]
		uvs[at] = uvs[_rim[step]]
		slides[at] = slides[_rim[step]]
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = vertices
	arrays[Mesh.ARRAY_NORMAL] = normals
	arrays[Mesh.ARRAY_TANGENT] = tangents.to_byte_array().to_float32_array()
	arrays[Mesh.ARRAY_TEX_UV] = uvs
	arrays[Mesh.ARRAY_CUSTOM0] = slides.to_byte_array().to_float32_array()
	arrays[Mesh.ARRAY_INDEX] = _indices
	return arrays


func _coarse_normals(heights: PackedFloat32Array, stride: float) -> PackedVector3Array:
	var width := SIDE + 4
	var leans := PackedVector3Array()
	leans.resize(SIDE * (CELLS / 2 + 1))
	for z in CELLS / 2 + 1:
		for x in CELLS / 2 + 1:
			var cell := (2 * z + 2) * width + 2 * x + 2
			var across := heights[cell - 2 * width] - heights[cell + 2 * width]
			var lean := Vector3(heights[cell - 2] - heights[cell + 2], 4.0 * stride, across)
			leans[z * SIDE + x] = lean.normalized()
	return leans
