@tool
extends "stroke.gd"
## A stroke that adds, removes or restores a scatter's instances.

## Added instances keep this share of the scatter's `spacing` from all others.
const CLEARANCE: float = 0.6
## At full strength, a dab tries this many places for each that `spacing` has room for.
const TRIES_PER_PLACE: float = 0.3
const MAX_TRIES: float = 64.0
## A click adds one unless another stands within this many metres.
const CLICK_CLEARANCE: float = 0.25
## A stroke that lasts for no more dabs than this is a click.
const CLICK_DABS: int = 6

var _scatter: KarstScatter
var _name_before: String
var _name_after: String
var _dab_count: int = 0
var _tries_earned: float = 0.0


func _init(of_kind: Kinds.Kind, scatter: KarstScatter, with_brush: KarstBrush) -> void:
	super(of_kind, scatter.get_terrain(), with_brush)
	_scatter = scatter
	_name_before = scatter.edit_name
	_name_after = _own_edit_name()
	scatter.edit_name = _name_after


func undo() -> void:
	super()
	_scatter.edit_name = _name_before


func redo() -> void:
	_scatter.edit_name = _name_after
	super()


func _dab(position: Vector3, pressure: float) -> String:
	_dab_count += 1
	if kind == Kinds.Kind.REMOVE:
		_scatter.remove_instances(position, brush.radius)
	elif kind == Kinds.Kind.RESTORE:
		_scatter.restore_instances(position, brush.radius)
	elif _dab_count == 1:
		_add_if_clear(position, CLICK_CLEARANCE)
	elif _dab_count > CLICK_DABS or position.distance_to(start) > CLICK_CLEARANCE:
		_sprinkle(position, pressure)
	return _scatter.get_last_error()


func _sprinkle(middle: Vector3, pressure: float) -> void:
	var spacing: float = _scatter.spacing * terrain.global_basis.x.length()
	var places: float = maxf(PI * (brush.radius / spacing) ** 2.0, 1.0)
	_tries_earned += minf(places * TRIES_PER_PLACE, MAX_TRIES) * brush.strength * pressure
	while _tries_earned >= 1.0:
		_tries_earned -= 1.0
		var way: Vector3 = Vector3.RIGHT.rotated(Vector3.UP, randf() * TAU)
		_add_if_clear(middle + way * brush.radius * sqrt(randf()), spacing * CLEARANCE)


func _add_if_clear(position: Vector3, clearance: float) -> void:
	var has_ground: bool = is_finite(terrain.get_height_at(position))
	if has_ground and not terrain.is_hole_at(position):
		if _scatter.find_instance(position, clearance) == 0:
			_scatter.add_instance(position)


## Returns a name for its edits that outlasts renaming the node. A duplicated scatter has its
## original's, and must not paint into that.
func _own_edit_name() -> String:
	var earlier: PackedStringArray = []
	var others: PackedStringArray = []
	var root: Node = EditorInterface.get_edited_scene_root()
	for other: KarstScatter in root.find_children("", "KarstScatter", true, false):
		if other != _scatter and other.get_terrain() == terrain:
			others.append(other.edit_name if other.edit_name else String(other.name))
			if other.edit_name and _scatter.is_greater_than(other):
				earlier.append(other.edit_name)
	if _name_before and _name_before not in earlier:
		return _name_before
	var wanted: String = _scatter.name
	var number: int = 1
	while wanted in others:
		number += 1
		wanted = "%s %d" % [_scatter.name, number]
	return wanted
