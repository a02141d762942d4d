@tool
extends EditorExportPlugin
## Keeps this folder out of exported games.


func _get_name() -> String:
	# Plugins run in the order of their names, and the one for GDScript would add these files.
	return "AddonKarst"


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if path.begins_with((get_script() as Script).resource_path.get_base_dir() + "/"):
		skip()
