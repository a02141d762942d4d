@tool
extends AcceptDialog
## What a level generator makes of many seeds: those that fail, and histograms.

const Widgets: GDScript = preload("widgets.gd")
const SEEDS: int = 2000
const MOST_BARS: int = 12
const MOST_FAILURES: int = 10


func _init(report: Dictionary) -> void:
	title = "%d Seeds" % SEEDS
	var rows: VBoxContainer = VBoxContainer.new()
	add_child(rows)
	var failures: Dictionary = report["failures"]
	_add_label(rows, "%d of them break a rule." % failures.size())
	for failing: int in failures.keys().slice(0, MOST_FAILURES):
		_add_label(rows, "Seed %d: %s" % [failing, failures[failing]])
	_add_histogram(rows, "Rooms", report["sizes"])
	_add_histogram(rows, "Difficulty", report["difficulties"])
	confirmed.connect(queue_free)
	canceled.connect(queue_free)


## Null if the generator's settings are wrong, which it says.
static func show_for(generator: Node, script: GDScript) -> AcceptDialog:
	var report: Dictionary = generator.call(&"check_seeds", SEEDS)
	if report.is_empty():
		Widgets.complain(generator.call(&"get_last_error"))
		return null
	var dialog: AcceptDialog = script.new(report)
	EditorInterface.get_base_control().add_child(dialog)
	dialog.popup_centered()
	return dialog


func _add_label(parent: Control, text: String) -> Label:
	var label: Label = Label.new()
	label.text = text
	parent.add_child(label)
	return label


func _add_histogram(parent: Control, heading: String, counts: Dictionary) -> void:
	_add_label(parent, heading).theme_type_variation = &"HeaderSmall"
	var least: int = counts.keys().min()
	var width: int = ceili((counts.keys().max() - least + 1.0) / MOST_BARS)
	var bars: Dictionary[int, int] = {}
	for value: int in counts:
		var first: int = value - (value - least) % width
		bars[first] = bars.get(first, 0) + counts[value]
	var table: GridContainer = GridContainer.new()
	table.columns = 3
	parent.add_child(table)
	for first: int in bars:
		_add_label(table, str(first) if width == 1 else "%d to %d" % [first, first + width - 1])
		var bar: ColorRect = ColorRect.new()
		bar.color = Widgets.color(&"accent_color")
		bar.size_flags_horizontal = Control.SIZE_SHRINK_BEGIN
		bar.custom_minimum_size.x = Widgets.scaled(1.0 + 300.0 * bars[first] / bars.values().max())
		table.add_child(bar)
		_add_label(table, str(bars[first]))
