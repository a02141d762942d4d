@tool
@abstract
extends RefCounted
## One stroke of a brush, from pressing the button to letting go. It becomes one step of the undo
## history, which keeps it. Scripts that extend this say what a dab does.

const Widgets: GDScript = preload("../widgets.gd")
const EditFiles: GDScript = preload("../terrain/edit_files.gd")
const Kinds: GDScript = preload("kinds.gd")
const Trail: GDScript = preload("trail.gd")
## Dabs that do not fit into these seconds, or this share of a slow frame, wait for the next frame.
const FRAME_BUDGET: float = 0.006
const FRAME_SHARE: float = 0.3
## A frame that took longer was a stall, which should not pile up ground.
const LONGEST_FRAME: float = 0.25

var kind: Kinds.Kind
var terrain: ProceduralTerrain
## Its strength is a share. The options may replace it during the stroke.
var brush: KarstBrush
## Where the stroke first touched the ground.
var start: Vector3 = Vector3.INF

var _trail: Trail = Trail.new()
var _waiting: Array[Vector4] = []
var _has_failed: bool = false
var _held_before: KarstTerrainEdits
var _was_borrowed: bool
var _before: KarstTerrainEdits
var _after: KarstTerrainEdits
var _first_revision: int


func _init(of_kind: Kinds.Kind, on_terrain: ProceduralTerrain, with_brush: KarstBrush) -> void:
	kind = of_kind
	terrain = on_terrain
	brush = with_brush
	_held_before = terrain.edits
	_was_borrowed = EditFiles.is_borrowed(terrain.edits, EditorInterface.get_edited_scene_root())
	_before = EditFiles.claim(terrain).snapshot()
	_first_revision = terrain.edits.get_revision()


## A point that is not finite lifts the brush.
func move_to(point: Vector3, pressure: float) -> void:
	if not start.is_finite():
		start = point
	_trail.move_to(Vector4(point.x, point.y, point.z, pressure))


## A pen's pressure also changes while it stays in one place.
func press(pressure: float) -> void:
	_trail.press(pressure)


func advance(seconds: float) -> void:
	# Time counts only while the terrain keeps up, or the queue would grow without end.
	var time: float = minf(seconds, LONGEST_FRAME) if _waiting.is_empty() else 0.0
	# Paint works only by distance, since a brush that rests would harden its soft edge.
	time = 0.0 if kind in Kinds.PAINTS else time
	_waiting.append_array(_trail.take_dabs(time, brush.radius))
	var budget: float = maxf(FRAME_BUDGET, FRAME_SHARE * minf(seconds, LONGEST_FRAME))
	var deadline: int = Time.get_ticks_usec() + roundi(budget * 1e6)
	while not _waiting.is_empty() and Time.get_ticks_usec() < deadline:
		_apply(_waiting.pop_front())


## Applies what is left. A stroke that has changed nothing leaves no step in the history.
func finish() -> void:
	_waiting.append_array(_trail.take_dabs(0.0, brush.radius))
	for dab: Vector4 in _waiting:
		_apply(dab)
	_waiting.clear()
	if terrain.edits == null or terrain.edits.get_revision() == _first_revision:
		undo()
		return
	_after = terrain.edits.snapshot()
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action(Kinds.TITLES[kind], UndoRedo.MERGE_DISABLE, terrain)
	history.add_do_method(self, &"redo")
	history.add_undo_method(self, &"undo")
	history.commit_action(false)


## This goes through the terrain, since Save As gives that another resource.
func undo() -> void:
	if _was_borrowed:
		terrain.edits = _held_before
	elif _held_before == null and terrain.edits and terrain.edits.is_built_in():
		terrain.edits = null
	else:
		EditFiles.claim(terrain).copy_from(_before)


func redo() -> void:
	EditFiles.claim(terrain).copy_from(_after)


## Applies the brush once, and returns why that failed, or nothing.
@abstract func _dab(position: Vector3, pressure: float) -> String


func _apply(dab: Vector4) -> void:
	if _has_failed:
		return
	var cause: String = _dab(Vector3(dab.x, dab.y, dab.z), dab.w)
	if not cause.is_empty():
		_has_failed = true
		Widgets.show_error("The brush has stopped: %s." % cause)
