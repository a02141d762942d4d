@tool
extends VBoxContainer
## A button that shows what a [KarstLoot], a [KarstGrammar] or a [KarstMarkovChain] gives.

const Widgets: GDScript = preload("widgets.gd")
const SAMPLES: int = 5

var _source: Node
var _label: Label = Label.new()
var _draw_count: int = 0


func _init(source: Node) -> void:
	_source = source
	Widgets.add_button(self, "Try", &"Play", _show_samples)
	_label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	_label.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	_label.hide()
	add_child(_label)


static func can_sample(object: Object) -> bool:
	return object is KarstLoot or object is KarstGrammar or object is KarstMarkovChain


func _show_samples() -> void:
	var lines: PackedStringArray = []
	for index: int in SAMPLES:
		_draw_count += 1
		lines.append("• " + _sample(str(_draw_count)))
	var cause: String = _source.call(&"get_last_error")
	_label.text = cause if cause else "\n".join(lines)
	_label.show()


func _sample(key: String) -> String:
	if _source is KarstGrammar:
		return (_source as KarstGrammar).expand_text("", key)
	if _source is KarstMarkovChain:
		return (_source as KarstMarkovChain).sample(key)
	var loot: KarstLoot = _source
	var names: PackedStringArray = []
	for table: String in loot.get_table_names().slice(0, 1):
		for item: Dictionary in loot.roll(table, key):
			names.append("%d × %s" % [item["count"], item["name"]])
	return ", ".join(names) if names else "nothing"
