@tool
extends AcceptDialog
## Checks many seeds of a level generator, and shows the failures and two histograms.

signal finished

const Widgets: GDScript = preload("widgets.gd")
const SEEDS: int = 2000
const MAX_BARS: int = 12
const MAX_FAILURES: int = 10
## The batch grows until checking it takes about this long in one frame.
const BATCH_MSEC: int = 40

var _generator: Node
var _report: Dictionary[String, Dictionary] = {"failures": {}, "sizes": {}, "difficulties": {}}
var _batch: int = 4
var _rows: VBoxContainer = VBoxContainer.new()
var _progress: ProgressBar = ProgressBar.new()


func _init(generator: Node) -> void:
	_generator = generator
	title = "%d Seeds" % SEEDS
	add_child(_rows)
	_progress.max_value = SEEDS
	_progress.custom_minimum_size.x = Widgets.scaled(420.0)
	_rows.add_child(_progress)
	confirmed.connect(queue_free)
	canceled.connect(queue_free)


func _process(_delta: float) -> void:
	if not is_instance_valid(_generator):
		queue_free()
		return
	var start: int = Time.get_ticks_msec()
	var first: int = int(_progress.value)
	var part: Dictionary = _generator.call(&"check_seeds", mini(_batch, SEEDS - first), first)
	if part.is_empty():
		_add_cause(_rows, _generator.call(&"get_last_error"))
	else:
		_merge(part)
		_progress.value += _batch
		_batch *= 2 if Time.get_ticks_msec() - start < BATCH_MSEC else 1
		if _progress.value < SEEDS:
			return
		_show_report()
	set_process(false)
	_progress.hide()
	move_to_center.call_deferred()
	finished.emit()


static func show_for(generator: Node, script: GDScript) -> AcceptDialog:
	var dialog: AcceptDialog = script.new(generator)
	EditorInterface.get_base_control().add_child(dialog)
	dialog.popup_centered()
	return dialog


func _merge(part: Dictionary) -> void:
	_report["failures"].merge(part["failures"])
	for histogram: String in ["sizes", "difficulties"]:
		for value: int in part[histogram]:
			_report[histogram][value] = _report[histogram].get(value, 0) + part[histogram][value]


func _show_report() -> void:
	var failures: Dictionary = _report["failures"]
	_add_label(_rows, "%d of them fail." % failures.size() if failures else "All of them work.")
	for failing: int in failures.keys().slice(0, MAX_FAILURES):
		var row: HBoxContainer = HBoxContainer.new()
		_rows.add_child(row)
		var choose: Callable = Widgets.set_undoably.bind("Set Seed", _generator, &"seed", failing)
		Widgets.add_button(row, "Seed %d" % failing, &"", choose)
		_add_cause(row, failures[failing])
	if failures.size() < SEEDS:
		var on_path: bool = _generator is KarstPlatformLevel
		var columns: HBoxContainer = HBoxContainer.new()
		columns.add_theme_constant_override(&"separation", Widgets.scaled(24.0))
		_rows.add_child(columns)
		_add_histogram(columns, "Rooms on the path" if on_path else "Rooms", _report["sizes"])
		_add_histogram(columns, "Difficulty", _report["difficulties"])


func _add_label(parent: Control, text: String) -> Label:
	var label: Label = Label.new()
	label.text = text
	label.auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	parent.add_child(label)
	return label


func _add_cause(parent: Control, text: String) -> void:
	var label: Label = _add_label(parent, text)
	label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
	label.custom_minimum_size.x = Widgets.scaled(640.0)
	label.size.x = label.custom_minimum_size.x


func _add_histogram(parent: Control, heading: String, counts: Dictionary) -> void:
	var column: VBoxContainer = VBoxContainer.new()
	parent.add_child(column)
	_add_label(column, heading).theme_type_variation = &"HeaderSmall"
	var lowest: int = counts.keys().min()
	var width: int = ceili((counts.keys().max() - lowest + 1.0) / MAX_BARS)
	var bars: Dictionary[int, int] = {}
	for value: int in range(lowest, counts.keys().max() + 1):
		var first: int = value - (value - lowest) % width
		bars[first] = bars.get(first, 0) + counts.get(value, 0)
	var table: GridContainer = GridContainer.new()
	table.columns = 3
	column.add_child(table)
	for first: int in bars:
		_add_label(table, str(first) if width == 1 else "%d to %d" % [first, first + width - 1])
		var bar: ColorRect = ColorRect.new()
		bar.color = Widgets.color(&"accent_color")
		bar.size_flags_horizontal = Control.SIZE_SHRINK_BEGIN
		bar.custom_minimum_size.x = Widgets.scaled(1.0 + 200.0 * bars[first] / bars.values().max())
		table.add_child(bar)
		_add_label(table, str(bars[first]))
