@tool
extends EditorDebuggerPlugin
## Gives each debugger session a Karst tab.

const Tab: GDScript = preload("tab.gd")

var _tabs: Dictionary[int, Tab] = {}


func _has_capture(capture: String) -> bool:
	return capture == "karst"


func _setup_session(session_id: int) -> void:
	_tabs[session_id] = Tab.new(get_session(session_id))
	get_session(session_id).add_session_tab(_tabs[session_id])
	# If the tab stayed last, it would be scrolled out of sight.
	_tabs[session_id].get_parent().move_child(_tabs[session_id], 2)


func _capture(_message: String, data: Array, session_id: int) -> bool:
	_tabs[session_id].show_report(data[0])
	return true
