@tool
extends "stroke.gd"
## A stroke that shapes or paints the ground.

signal dabbed(position: Vector3, radius: float)

const TOOLS: Dictionary[Kinds.Kind, int] = {
	Kinds.Kind.RAISE: KarstBrush.TOOL_RAISE,
	Kinds.Kind.LOWER: KarstBrush.TOOL_RAISE,
	Kinds.Kind.SMOOTH: KarstBrush.TOOL_SMOOTH,
	Kinds.Kind.FLATTEN: KarstBrush.TOOL_FLATTEN,
	Kinds.Kind.RAMP: KarstBrush.TOOL_RAMP,
	Kinds.Kind.ERODE: KarstBrush.TOOL_ERODE,
	Kinds.Kind.HOLE: KarstBrush.TOOL_CUT_HOLE,
	Kinds.Kind.FILL: KarstBrush.TOOL_FILL_HOLE,
	Kinds.Kind.ERASE: KarstBrush.TOOL_ERASE,
	Kinds.Kind.PAINT: KarstBrush.TOOL_PAINT,
	Kinds.Kind.ERASE_PAINT: KarstBrush.TOOL_ERASE_PAINT,
	Kinds.Kind.PAINT_BIOME: KarstBrush.TOOL_PAINT_BIOME,
	Kinds.Kind.ERASE_BIOME: KarstBrush.TOOL_ERASE_BIOME,
}
## At full strength, one dab takes the ground this share of the way to where its tool wants it.
const SHARE_PER_DAB: float = 0.6

## The surface or the biome that it paints.
var index: int = 0
## Whether each dab turns the image at random.
var spins: bool = false
## Where the stroke last touched the ground.
var end: Vector3 = Vector3.INF


func move_to(point: Vector3, pressure: float) -> void:
	end = point if point.is_finite() else end
	if kind != Kinds.Kind.RAMP:
		super(point, pressure)
	elif not start.is_finite():
		start = point


func finish() -> void:
	if kind == Kinds.Kind.RAMP and end.is_finite() and end != start:
		_apply(Vector4(end.x, end.y, end.z, 1.0))
	super()


func _dab(position: Vector3, pressure: float) -> String:
	var dab: KarstBrush = brush.duplicate()
	dab.tool = TOOLS[kind]
	dab.ramp_start = start
	dab.surface = index
	dab.biome = index
	if spins:
		dab.angle = randf_range(-PI, PI)
	if dab.tool == KarstBrush.TOOL_RAISE:
		# At full strength it rises by its radius each second, so hills have one shape at any size.
		var metres: float = pressure * brush.radius / Trail.DABS_PER_SECOND
		dab.strength *= metres if kind == Kinds.Kind.RAISE else -metres
	elif kind in Kinds.PAINTS:
		# Full strength covers at once. Dabs overlap, so a thin coat needs very weak ones.
		dab.strength = pow(dab.strength * pressure, 2.0)
	elif kind in Kinds.WITH_STRENGTH:
		dab.strength *= pressure * SHARE_PER_DAB
	if kind == Kinds.Kind.FLATTEN:
		position.y = start.y
	dabbed.emit(position, dab.radius)
	return "" if terrain.apply_brush(dab, position) == OK else terrain.get_last_error()
