extends CanvasLayer
## A headline, the latest news and the keys.

signal news_added(text: String)

const NEWS_LINES: int = 4

@export var keys: String = ""

var _news: PackedStringArray = []

@onready var _headline: Label = _add_label(Control.PRESET_TOP_LEFT, 24)
@onready var _news_label: Label = _add_label(Control.PRESET_TOP_RIGHT, 17)


func _ready() -> void:
	_add_label(Control.PRESET_BOTTOM_LEFT, 15).text = keys
	_news_label.hide()


func show_headline(text: String, color: Color = Color.WHITE) -> void:
	_headline.text = text
	_headline.add_theme_color_override(&"font_color", color)
	_headline.reset_size()


func add_news(text: String) -> void:
	if not _news.is_empty() and _news[-1] == text:
		return
	_news.append(text)
	_news = _news.slice(-NEWS_LINES)
	_news_label.text = "\n".join(_news)
	_news_label.show()
	news_added.emit(text)


func _add_label(corner: Control.LayoutPreset, font_size: int) -> Label:
	var backing: StyleBoxFlat = StyleBoxFlat.new()
	backing.bg_color = Color(0.05, 0.07, 0.1, 0.6)
	backing.set_corner_radius_all(6)
	backing.set_content_margin_all(10.0)
	var label: Label = Label.new()
	label.add_theme_stylebox_override(&"normal", backing)
	label.add_theme_font_size_override(&"font_size", font_size)
	add_child(label)
	label.set_anchors_and_offsets_preset(corner, Control.PRESET_MODE_MINSIZE, 16)
	if corner == Control.PRESET_TOP_RIGHT:
		label.grow_horizontal = Control.GROW_DIRECTION_BEGIN
	elif corner == Control.PRESET_BOTTOM_LEFT:
		label.grow_vertical = Control.GROW_DIRECTION_BEGIN
	return label
