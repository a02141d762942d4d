@tool
extends MeshInstance3D
## Shows on the ground where a brush will work.

const Kinds: GDScript = preload("kinds.gd")
const SHADER: Shader = preload("cursor.gdshader")
## The editor's views show this layer, and a previewed camera does not.
const TOOL_LAYER: int = 1 << 24
const ADDING: Color = Color(0.3, 0.7, 1.0)
const TAKING: Color = Color(1.0, 0.4, 0.25)
const SHAPING: Color = Color(1.0, 0.85, 0.3)
const TINTS: Dictionary[Kinds.Kind, Color] = {
	Kinds.Kind.RAISE: ADDING,
	Kinds.Kind.FILL: ADDING,
	Kinds.Kind.ADD: ADDING,
	Kinds.Kind.LOWER: TAKING,
	Kinds.Kind.HOLE: TAKING,
	Kinds.Kind.REMOVE: TAKING,
	Kinds.Kind.ERASE: TAKING,
	Kinds.Kind.PAINT: ADDING,
	Kinds.Kind.PAINT_BIOME: ADDING,
	Kinds.Kind.ERASE_PAINT: TAKING,
	Kinds.Kind.ERASE_BIOME: TAKING,
}

var _material: ShaderMaterial = ShaderMaterial.new()
var _image: Image = null


func _init() -> void:
	_material.shader = SHADER
	cover_view(self, _material)
	hide()


## Sets up a node for a shader that draws over the whole of the editor's views.
static func cover_view(node: MeshInstance3D, material: ShaderMaterial) -> void:
	var screen: QuadMesh = QuadMesh.new()
	screen.size = Vector2(2.0, 2.0)
	node.mesh = screen
	node.material_override = material
	node.layers = TOOL_LAYER
	node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	node.ignore_occlusion_culling = true


## `start` differs from `middle` only for a ramp.
func show_brush(kind: Kinds.Kind, brush: KarstBrush, start: Vector3, middle: Vector3) -> void:
	position = middle
	extra_cull_margin = brush.radius + start.distance_to(middle)
	if brush.image != _image:
		_image = brush.image
		_material.set_shader_parameter(
			&"image", ImageTexture.create_from_image(_image) if _image else null
		)
	_material.set_shader_parameter(&"has_image", _image != null)
	_material.set_shader_parameter(&"tint", TINTS.get(kind, SHAPING))
	# Paint must be seen in its own colours.
	var is_clear: bool = kind in Kinds.PAINTS and _image == null
	_material.set_shader_parameter(&"filling", 0.0 if is_clear else 1.0)
	_material.set_shader_parameter(&"start", start)
	_material.set_shader_parameter(&"middle", middle)
	for key: StringName in [&"radius", &"falloff", &"strength", &"angle"]:
		_material.set_shader_parameter(key, brush.get(key))
	show()
