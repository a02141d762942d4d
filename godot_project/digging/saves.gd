extends Node
## Keeps the terrain's edits in one file and the player's place in another.
##
## It saves as it leaves the tree. As the last child, it leaves while the others are still there.

@export var terrain: ProceduralTerrain
@export var player: KarstPlayer

## Without an extension.
var path: String = "user://digging"

var _is_discarded: bool = false


func _exit_tree() -> void:
	save()


func save() -> void:
	if _is_discarded:
		return
	var file: ConfigFile = ConfigFile.new()
	# A position means something only with the offset, which each shift of the origin changes.
	file.set_value("place", "offset", terrain.offset)
	file.set_value("place", "position", player.position)
	file.set_value("place", "look", get_viewport().get_camera_3d().global_rotation)
	if terrain.save_edits(path + ".edits") != OK or file.save(path + ".cfg") != OK:
		push_warning("Cannot save to %s." % path)


## Call it before the terrain is generated. Returns a line for the player.
func restore() -> String:
	if not FileAccess.file_exists(path + ".edits"):
		return "All that you do to this land is kept."
	if terrain.load_edits(path + ".edits") != OK:
		# Saving would overwrite a file that may still be of use.
		_is_discarded = true
		return "The saved land cannot be read. Backspace starts afresh."
	var file: ConfigFile = ConfigFile.new()
	if file.load(path + ".cfg") == OK:
		var look: Vector3 = file.get_value("place", "look", Vector3.ZERO)
		terrain.offset = file.get_value("place", "offset", terrain.offset)
		player.position = file.get_value("place", "position", player.position)
		player.rotation.y = look.y
		player.camera_pitch = -rad_to_deg(look.x)
	return "Welcome back. All is as you left it."


func discard() -> void:
	_is_discarded = true
	DirAccess.remove_absolute(path + ".edits")
	DirAccess.remove_absolute(path + ".cfg")
