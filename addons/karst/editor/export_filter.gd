@tool
extends EditorExportPlugin
## Keeps this folder out of exported games, and puts the rest of Karst into each of them. It stops
## an export to a platform for which there is no library.

const AUTOLOAD_PREFIX: String = "autoload/_karst_export_"
const SELECTIVE_FILTERS: Array[int] = [
	EditorExportPreset.EXPORT_SELECTED_SCENES, EditorExportPreset.EXPORT_SELECTED_RESOURCES
]
const EXCLUDED_FOLDERS: PackedStringArray = ["bin", "editor", "example", "icons"]
const MISSING_LIBRARY: String = (
	"Karst has no library for this export to %s (%s), so the game would lack its nodes. Install the"
	+ " zip with all platforms, or run `cargo xtask install PATH --target LIST`. There is none for"
	+ " Web, iOS, 32 bits or double precision."
)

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


func _export_file(path: String, _type: String, features: PackedStringArray) -> void:
	_remove_autoloads()
	_file_count += 1
	if path == _manifest:
		_has_manifest = true
		if not _has_library(features):
			_refuse(features)
	if path.begins_with(_editor_folder + "/"):
		skip()


func _export_end() -> void:
	_remove_autoloads()
	if _file_count > 0 and not _has_manifest:
		var advice: String = "This export lacks Karst. If it uses Karst's nodes, include %s."
		push_warning(advice % _manifest.get_base_dir())


## Returns whether the manifest names a library for these features, and all of those are there.
func _has_library(features: PackedStringArray) -> bool:
	var manifest: ConfigFile = ConfigFile.new()
	manifest.load(_manifest)
	var has_any: bool = false
	for key: String in manifest.get_section_keys("libraries"):
		if Array(key.split(".")).all(func(tag: String) -> bool: return tag in features):
			var library: String = manifest.get_value("libraries", key)
			if not FileAccess.file_exists(_manifest.get_base_dir().path_join(library)):
				return false
			has_any = true
	return has_any


func _refuse(features: PackedStringArray) -> void:
	var platform: EditorExportPlatform = get_export_platform()
	var text: String = MISSING_LIBRARY % [platform.get_os_name(), ", ".join(features)]
	platform.add_message(EditorExportPlatform.EXPORT_MESSAGE_ERROR, "Karst", text)
	# A message does not stop an export, but a library that cannot be copied does.
	add_shared_object(_manifest.get_base_dir().path_join("bin/missing_library"), [], "")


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
