@tool
extends ProgressBar
## Shows the progress of any terrain's preview, above the 3D view.

## A preview that finishes sooner than this shows no bar, since the bar would only flicker.
const SHOW_DELAY_MSEC: int = 150

var _idle_at: int = 0


func _ready() -> void:
	max_value = 1.0
	tooltip_text = "Generating terrain"
	custom_minimum_size.x = 110.0 * EditorInterface.get_editor_scale()
	size_flags_vertical = Control.SIZE_SHRINK_CENTER
	hide()


func _process(_delta: float) -> void:
	var is_busy: bool = false
	for terrain: ProceduralTerrain in get_tree().get_nodes_in_group(&"karst_terrains"):
		is_busy = is_busy or terrain.is_generating()
		if not terrain.generation_progressed.is_connected(set_value):
			terrain.generation_progressed.connect(set_value)
	if not is_busy:
		_idle_at = Time.get_ticks_msec()
		value = 0.0
	visible = Time.get_ticks_msec() - _idle_at > SHOW_DELAY_MSEC
