@tool
extends Label
## Names what lies under the brush, beside the mouse.

const Widgets: GDScript = preload("../widgets.gd")
const OFFSET: Vector2 = Vector2(16, 12)


func _init() -> void:
	auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	theme = EditorInterface.get_editor_theme()
	add_theme_color_override(&"font_color", Color.WHITE)
	add_theme_color_override(&"font_outline_color", Color(0, 0, 0, 0.8))
	add_theme_constant_override(&"outline_size", Widgets.scaled(5))
	hide()


## `pixel` is counted from the corner of the editor's window.
func show_at(pixel: Vector2, words: String) -> void:
	text = words
	global_position = pixel + OFFSET * EditorInterface.get_editor_scale()
	show()
