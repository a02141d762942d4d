extends Node
## Saves on F5 and loads on F9. Land and floors come from their seeds, so only changes are kept.

const Game: GDScript = preload("game.gd")
## Version 1 was saved in another world, and has no edits.
const VERSION: int = 2
const CHECKSUM_BYTES: int = 64

var path: String = "user://last_payment.save"

@onready var _game: Game = get_parent()


func _ready() -> void:
	($"../Valley" as ProceduralTerrain).edits = KarstTerrainEdits.new()


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo():
		match (event as InputEventKey).physical_keycode:
			KEY_F5 when not _game.is_over:
				_game.hud.add_news("Saved." if save() else "Cannot write %s." % path)
			KEY_F9:
				var why: String = "is damaged" if FileAccess.file_exists(path) else "is missing"
				_game.hud.add_news("Loaded." if restore() else "The saved game %s." % why)


func save() -> bool:
	var is_visited: Callable = func(room: Dictionary) -> bool: return room["visited"]
	var cell_of: Callable = func(room: Dictionary) -> Vector2i: return room["cell"]
	var state_of: Callable = func(collector: DebtCollectorAI) -> String:
		return collector.save_state()
	var state: Dictionary = {
		"version": VERSION,
		"debt": _game.debt,
		"has_key": _game.has_key,
		"place": _game.thief.global_position,
		"is_creeping": _game.thief.is_creeping,
		"inventory": _game.thief.inventory.save_state(),
		"level": _game.crypt.dungeon.level,
		"opened": _game.crypt.opened,
		"visited": _game.crypt.dungeon.get_rooms().filter(is_visited).map(cell_of),
		"collectors": _game.collectors().map(state_of),
		"edits": _game.valley.edits.get_changes_since(0),
	}
	# The old save stays until the new one is whole.
	var file: FileAccess = FileAccess.open(path + ".new", FileAccess.WRITE)
	var bytes: PackedByteArray = var_to_bytes(state)
	if file == null or not file.store_buffer(_checksum(bytes) + bytes):
		return false
	file.close()
	return DirAccess.rename_absolute(path + ".new", path) == OK


func restore() -> bool:
	var whole: PackedByteArray = FileAccess.get_file_as_bytes(path)
	var bytes: PackedByteArray = whole.slice(CHECKSUM_BYTES)
	var state: Variant = bytes_to_var(bytes) if _checksum(bytes) + bytes == whole else null
	if state is not Dictionary or state.get("version") not in [1, VERSION]:
		return false
	var edits: KarstTerrainEdits = KarstTerrainEdits.new()
	if state.has("edits") and edits.apply_changes(state["edits"]) != OK:
		return false
	_game.valley.edits.copy_from(edits)
	_game.debt = state["debt"]
	_game.has_key = state["has_key"]
	_game.is_over = false
	(_game.get_node("Hud/Ending") as Control).hide()
	_game.thief.is_wanted = _game.debt > 0.0
	_game.thief.is_creeping = state["is_creeping"]
	_game.thief.inventory.load_state(state["inventory"])
	_game.crypt.build(state["level"], state["opened"])
	for cell: Vector2i in state["visited"]:
		_game.crypt.dungeon.set_room_visited(cell, true)
	if state["version"] == 1:
		var was_underground: bool = _game.crypt.contains(state["place"])
		_game.put_thief(state["place"] if was_underground else _game.desk.global_position)
		return true
	_game.put_thief(state["place"])
	var collectors: Array[Node] = _game.collectors()
	for index: int in collectors.size():
		(collectors[index] as DebtCollectorAI).load_state(state["collectors"][index])
	return true


func _checksum(bytes: PackedByteArray) -> PackedByteArray:
	return bytes.hex_encode().sha256_text().to_ascii_buffer()
