@tool
extends HFlowContainer
## The brush's size, strength, falloff and image, below the 3D view.

signal changed

const Widgets: GDScript = preload("../widgets.gd")
const Kinds: GDScript = preload("kinds.gd")
const ImagePicker: GDScript = preload("image_picker.gd")
## All brushes get one height, so that the view does not jump when the brush changes.
const SLIDER_SIZE: Vector2 = Vector2(135, 34)
const MAX_RADIUS_CELLS: float = 1000.0
const SIZE_FACTOR: float = 1.15
const STRENGTH_STEP: float = 5.0

var diameter: EditorSpinSlider
var strength: EditorSpinSlider
var falloff: EditorSpinSlider
var angle: EditorSpinSlider
var picker: ImagePicker = ImagePicker.new()
var spin: CheckBox = CheckBox.new()

var _title: Label = Label.new()
var _kind: Kinds.Kind = Kinds.Kind.NONE
var _is_for_paint: bool = false
## Painting and the other brushes each keep a strength and a falloff. These are not shown now.
var _other_values: Vector2 = Vector2(100.0, 80.0)


func _init() -> void:
	add_child(_title)
	diameter = _add_slider("Size", "m", Vector2(0.5, 500.0), "Its width. Keys: [ and ]")
	diameter.step = 0.1
	diameter.value = 20.0
	diameter.exp_edit = true
	diameter.allow_greater = true
	strength = _add_slider("Strength", "%", Vector2(1, 100), "How fast it works. Keys: - and =")
	strength.value = 33.0
	falloff = _add_slider("Falloff", "%", Vector2(0, 100), "How much of it fades out.")
	falloff.value = 80.0
	add_child(picker)
	picker.image_changed.connect(func() -> void: show_for(_kind))
	angle = _add_slider("Angle", "°", Vector2(-180, 180), "Turns the image.")
	spin.text = "Spin"
	spin.tooltip_text = "Turns the image at random as it is applied."
	add_child(spin)
	hide()


## Shows the options that apply to a brush.
func show_for(kind: Kinds.Kind) -> void:
	_kind = kind
	if (kind in Kinds.PAINTS) != _is_for_paint:
		_is_for_paint = not _is_for_paint
		var shown: Vector2 = Vector2(strength.value, falloff.value)
		strength.value = _other_values.x
		falloff.value = _other_values.y
		_other_values = shown
	visible = kind != Kinds.Kind.NONE
	_title.text = Kinds.TITLES.get(kind, "")
	strength.visible = kind in Kinds.WITH_STRENGTH
	falloff.visible = kind not in Kinds.WITH_HARD_EDGE
	picker.visible = kind not in Kinds.WITHOUT_IMAGE
	angle.visible = picker.visible and picker.image != null
	spin.visible = angle.visible
	changed.emit()


## Returns whether the key is one that changes an option.
func handle_key(key: Key) -> bool:
	match key:
		KEY_BRACKETLEFT:
			diameter.value = minf(diameter.value / SIZE_FACTOR, diameter.value - diameter.step)
		KEY_BRACKETRIGHT:
			diameter.value = maxf(diameter.value * SIZE_FACTOR, diameter.value + diameter.step)
		KEY_MINUS:
			strength.value -= STRENGTH_STEP
		KEY_EQUAL:
			strength.value += STRENGTH_STEP
		_:
			return false
	return true


## Returns the shape that the options give a brush on a terrain. Its strength is a share.
func make_brush(kind: Kinds.Kind, terrain: ProceduralTerrain) -> KarstBrush:
	var brush: KarstBrush = KarstBrush.new()
	var cell: float = terrain.cell_size * terrain.global_basis.x.length()
	# A smaller brush would fall between vertices, and the terrain refuses a much larger one.
	brush.radius = clampf(
		diameter.value / 2.0, 0.0 if kind in Kinds.FOR_SCATTERS else cell, cell * MAX_RADIUS_CELLS
	)
	brush.strength = strength.value / 100.0 if kind in Kinds.WITH_STRENGTH else 1.0
	brush.falloff = 0.0 if kind in Kinds.WITH_HARD_EDGE else falloff.value / 100.0
	if kind == Kinds.Kind.PICK:
		brush.radius = cell
	elif kind == Kinds.Kind.RAMP:
		# The size is that of its even top, and the banks lie beside that.
		brush.radius = minf(brush.radius * (1.0 + brush.falloff), cell * MAX_RADIUS_CELLS)
		brush.falloff /= 1.0 + brush.falloff
	brush.image = null if kind in Kinds.WITHOUT_IMAGE else picker.image
	brush.angle = deg_to_rad(angle.value)
	return brush


func _add_slider(title: String, unit: String, limits: Vector2, hint: String) -> EditorSpinSlider:
	var slider: EditorSpinSlider = EditorSpinSlider.new()
	slider.label = title
	slider.suffix = unit
	slider.tooltip_text = hint
	slider.min_value = limits.x
	slider.max_value = limits.y
	slider.custom_minimum_size = SLIDER_SIZE * EditorInterface.get_editor_scale()
	slider.value_changed.connect(changed.emit.unbind(1))
	add_child(slider)
	return slider
