@tool
extends EditorExportPlugin
## Keeps this folder out of exported games, and puts the rest of Karst into each of them.

const AUTOLOAD_PREFIX: String = "autoload/_karst_export_"
const SELECTIVE_FILTERS: Array[int] = [
	EditorExportPreset.EXPORT_SELECTED_SCENES, EditorExportPreset.EXPORT_SELECTED_RESOURCES
]
const EXCLUDED_FOLDERS: PackedStringArray = ["bin", "editor", "icons"]

var _editor_folder: String = (get_script() as Script).resource_path.get_base_dir()
var _manifest: String = _editor_folder.get_base_dir().path_join("karst.gdextension")
var _autoloads: PackedStringArray = []
var _file_count: int = 0
var _has_manifest: bool = false


func _get_name() -> String:
	# Plugins run in the order of their names, and the one for GDScript would add these files.
	return "AddonKarst"


## A scene does not list Karst among its dependencies, so an export of selected files would lack it.
## The engine also exports all autoloads, so Karst's files are registered as autoloads until the
## file list has been made. With `add_file()`, the game would know neither the extension nor its
## class names.
func _export_begin(_features: PackedStringArray, _debug: bool, _path: String, _flags: int) -> void:
	_file_count = 0
	_has_manifest = false
	if get_export_preset().get_export_filter() in SELECTIVE_FILTERS:
		_register_as_autoloads(_manifest.get_base_dir())


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	_remove_autoloads()
	_file_count += 1
	_has_manifest = _has_manifest or path == _manifest
	if path.begins_with(_editor_folder + "/"):
		skip()


func _export_end() -> void:
	_remove_autoloads()
	if _file_count > 0 and not _has_manifest:
		var advice: String = "This export lacks Karst. If it uses Karst's nodes, include %s."
		push_warning(advice % _manifest.get_base_dir())


func _register_as_autoloads(folder: String) -> void:
	for subfolder: String in DirAccess.get_directories_at(folder):
		if subfolder not in EXCLUDED_FOLDERS:
			_register_as_autoloads(folder.path_join(subfolder))
	for file: String in DirAccess.get_files_at(folder):
		# The built-in textures are exported as they are, and so are no resources.
		if ResourceLoader.exists(folder.path_join(file)) or file.get_extension() == "jpg":
			_autoloads.append(AUTOLOAD_PREFIX + str(_autoloads.size()))
			ProjectSettings.set_setting(_autoloads[-1], folder.path_join(file))


func _remove_autoloads() -> void:
	for setting: String in _autoloads:
		ProjectSettings.set_setting(setting, null)
	_autoloads.clear()
