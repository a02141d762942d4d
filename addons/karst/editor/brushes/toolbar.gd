@tool
extends HBoxContainer
## The buttons above the 3D view that choose a brush. Pressing the chosen one puts it down.

signal kind_changed

const Kinds: GDScript = preload("kinds.gd")

var kind: Kinds.Kind = Kinds.Kind.NONE:
	set = _set_kind

var _buttons: Dictionary[Kinds.Kind, Button] = {}


func _init() -> void:
	for each: Kinds.Kind in Kinds.FOR_TERRAINS + Kinds.FOR_SCATTERS:
		var button: Button = Button.new()
		button.icon = Kinds.icon(each)
		button.tooltip_text = Kinds.tooltip(each)
		button.accessibility_name = Kinds.TITLES[each]
		button.theme_type_variation = &"FlatButton"
		button.toggle_mode = true
		button.toggled.connect(_on_toggled.bind(each))
		add_child(button)
		_buttons[each] = button
	hide()


## Shows only these brushes, and puts down any other.
func offer(kinds: Array[Kinds.Kind]) -> void:
	for each: Kinds.Kind in _buttons:
		_buttons[each].visible = each in kinds
	visible = not kinds.is_empty()
	if kind not in kinds:
		kind = Kinds.Kind.NONE


func offers(wanted: Kinds.Kind) -> bool:
	return _buttons.has(wanted) and _buttons[wanted].visible


func _set_kind(value: Kinds.Kind) -> void:
	kind = value
	for each: Kinds.Kind in _buttons:
		_buttons[each].set_pressed_no_signal(each == kind)
	kind_changed.emit()


func _on_toggled(is_on: bool, of_kind: Kinds.Kind) -> void:
	kind = of_kind if is_on else Kinds.Kind.NONE
