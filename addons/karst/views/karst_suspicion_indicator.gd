@tool
@icon("../icons/suspicion_indicator.svg")
class_name KarstSuspicionIndicator
extends Node3D
## Shows the suspicion of its parent, a [DebtCollectorAI] or a [KarstPerception], above its head.
##
## A ring fills with the meter. It holds a question mark while the character investigates, and an
## exclamation mark once it is alerted. While all is calm, it is hidden.

const RING: Shader = preload("../shaders/suspicion.gdshader")
const MARKS: Array[String] = ["", "?", "!"]

## How far above this node the ring floats.
@export_range(0.0, 5.0, 0.01, "or_greater", "suffix:m") var height: float = 2.4
## The diameter of the ring.
@export_range(0.05, 2.0, 0.01, "or_greater", "suffix:m") var size: float = 0.7
## The colour while the character is calm.
@export var calm_color: Color = Color(0.95, 0.95, 0.9)
## The colour while the character investigates.
@export var investigating_color: Color = Color(1.0, 0.75, 0.15)
## The colour once the character is alerted.
@export var alerted_color: Color = Color(1.0, 0.2, 0.15)

var _ring: MeshInstance3D = null
var _mark: Label3D = null
var _quad: QuadMesh = QuadMesh.new()
var _material: ShaderMaterial = ShaderMaterial.new()


func _ready() -> void:
	if _ring != null:
		return
	_material.shader = RING
	_quad.material = _material
	_ring = MeshInstance3D.new()
	_ring.mesh = _quad
	_ring.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	_mark = Label3D.new()
	_mark.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	_mark.no_depth_test = true
	_mark.render_priority = 2
	_mark.outline_render_priority = 1
	_mark.font_size = 64
	_mark.outline_size = 0
	# This metadata keeps a collector from mistaking the ring for its own body.
	_ring.set_meta(&"_karst_generated", "Ring")
	_ring.add_child(_mark)
	add_child(_ring, false, Node.INTERNAL_MODE_BACK)
	_process(0.0)


func _process(_delta: float) -> void:
	var fill: float = 0.6
	var stage: int = KarstPerception.STAGE_INVESTIGATING
	if not Engine.is_editor_hint():
		fill = get_parent().get(&"suspicion") if _has_senses() else 0.0
		stage = get_parent().get(&"stage") if _has_senses() else KarstPerception.STAGE_CALM
	_ring.visible = fill > 0.0 or stage != KarstPerception.STAGE_CALM
	if not _ring.visible:
		return
	var color: Color = [calm_color, investigating_color, alerted_color][stage]
	if not (is_finite(height) and size > 0.0 and size < 1e6):
		return
	_ring.position.y = height
	if _quad.size != Vector2(size, size):
		_quad.size = Vector2(size, size)
	_material.set_shader_parameter(&"fill", fill)
	_material.set_shader_parameter(&"tint", color)
	_mark.text = MARKS[stage]
	_mark.modulate = color
	_mark.pixel_size = size / 110.0


func _get_configuration_warnings() -> PackedStringArray:
	if _has_senses():
		return []
	return ["Make it the child of a DebtCollectorAI or a KarstPerception."]


func _has_senses() -> bool:
	return get_parent() is DebtCollectorAI or get_parent() is KarstPerception
