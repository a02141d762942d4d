extends Node3D
## A seeded house of two or three storeys, in a yard.
##
## A hall with the stairs runs from the front door to the back, between two rooms on each side.
## The first floor has a balcony with a ladder, and a gap in its rail to drop from. Every gap that
## leads anywhere is at least a door wide, so each place is reachable whatever a map says.

const DOOR := 1.0
const DOOR_HEIGHT := 2.1
const WALL := 0.16
const SLAB := 0.2
const RAIL := 0.06
const YARD := 5.0
## The room that is left between pieces of furniture.
const AISLE := 1.1
## A bed, a wardrobe, a sofa, a chest and a table.
const FURNITURE := [
	Vector3(2, 0.5, 1.4),
	Vector3(1.2, 2, 0.6),
	Vector3(1.9, 0.8, 0.9),
	Vector3(0.9, 0.45, 0.5),
	Vector3(1.5, 0.75, 0.9),
]

var size: Vector2
var storeys: int
var storey_height: float
## The ends of the drop from the balcony, for a map that does not find it by itself.
var drop := []

var _random := RandomNumberGenerator.new()
var _body := StaticBody3D.new()
var _hall: Rect2
var _well: Rect2
var _stair_width: float
var _steps: int
var _tread: float
var _has_landing: bool
var _has_rails: bool
var _has_loft: bool
## Each has a `storey`, a `rect`, and the rectangles in it that are `taken`.
var _areas := []


func _init(seed_value):
	_random.seed = hash(seed_value)
	size = Vector2(_between(12, 15), _between(10.5, 12))
	storeys = 2 + seed_value % 2
	storey_height = _between(2.7, 3.1)
	_steps = 2 * roundi(storey_height / _between(0.34, 0.38))
	_tread = _between(0.25, 0.29)
	_stair_width = _between(1.1, 1.3)
	_has_landing = _random.randf() < 0.5
	_has_rails = _random.randf() < 0.5
	_has_loft = storeys == 3 and _random.randf() < 0.4
	_hall = Rect2(size.x / 2 - _between(1, 2), 0, _between(2.9, 3.4), size.y)
	var run = _tread * _steps
	_well = Rect2(_hall.position.x, (size.y - run) / 2, _stair_width, run)
	if _has_landing:
		var depth = run / 2 + _stair_width
		_well = Rect2(_hall.position.x, size.y - depth, _hall.size.x, depth)
	position = Vector3(_between(-1, 1), 0, _between(-1, 1))
	if seed_value % 5 in [1, 2]:
		rotation.y = _between(0, TAU)
	add_child(_body)
	_box(Rect2(Vector2.ZERO, size).grow(YARD), -1, 0)
	for storey in storeys:
		_add_storey(storey)
	_add_balcony()


func is_turned():
	return rotation.y != 0


## The global box around the house and its yard.
func bounds():
	var extent = Vector3(size.x + 2 * YARD, storeys * storey_height + 1, size.y + 2 * YARD)
	return transform * AABB(Vector3(-YARD, -1, -YARD), extent)


## A global place on a floor, with room for the widest body.
func random_place(random):
	while true:
		var area = _areas[random.randi() % _areas.size()]
		var inner = area.rect.grow(-0.6)
		var spot = inner.position + inner.size * Vector2(random.randf(), random.randf())
		if not area.taken.any(func(rect): return rect.grow(0.55).has_point(spot)):
			return transform * Vector3(spot.x, area.storey * storey_height, spot.y)


func _between(low, high):
	return _random.randf_range(low, high)


func _box(rect, bottom, top):
	if rect.size.x < 0.001 or rect.size.y < 0.001:
		return
	var collider = CollisionShape3D.new()
	collider.shape = BoxShape3D.new()
	collider.shape.size = Vector3(rect.size.x, top - bottom, rect.size.y)
	collider.position = Vector3(rect.get_center().x, (bottom + top) / 2.0, rect.get_center().y)
	_body.add_child(collider)


## `doors` are the middles of its openings. Returns the floor that they need clear.
func _wall(rect, bottom, doors = []):
	var along = rect.size.max_axis_index()
	var top = bottom + storey_height - SLAB
	var start = rect.position[along]
	var clear = []
	for door in doors:
		var opening = _part(rect, along, door - DOOR / 2, door + DOOR / 2)
		_box(_part(rect, along, start, opening.position[along]), bottom, top)
		_box(opening, bottom + DOOR_HEIGHT, top)
		start = opening.end[along]
		clear.append(opening)
	_box(_part(rect, along, start, rect.end[along]), bottom, top)
	return clear


static func _part(rect, axis, from, to):
	rect.position[axis] = from
	rect.size[axis] = to - from
	return rect


func _add_storey(storey):
	var level = storey * storey_height
	var hole = _well
	if storey == 2 and _has_loft:
		hole = Rect2(_hall.end.x - 1.2, 2.6, 1.2, 1.2)
		var foot = Vector3(hole.get_center().x, storey_height, hole.get_center().y)
		add_link(foot, foot + Vector3(-1.15, storey_height, 0), true)
	if storey > 0:
		_add_floor(level, hole)
	if storey == 1 or storey == 2 and not _has_loft:
		_add_stairs(level - storey_height)
	var front_doors = [_hall.get_center().x] if storey < 2 else []
	_wall(Rect2(-WALL, -WALL, size.x + 2 * WALL, WALL), level, front_doors)
	_wall(Rect2(-WALL, size.y, size.x + 2 * WALL, WALL), level)
	_wall(Rect2(-WALL, 0, WALL, size.y), level)
	_wall(Rect2(size.x, 0, WALL, size.y), level)
	_add_rooms(storey, Rect2(0, 0, _hall.position.x - WALL, size.y), _hall.position.x - WALL)
	var right = _hall.end.x + WALL
	_add_rooms(storey, Rect2(right, 0, size.x - right, size.y), _hall.end.x)
	_areas.append({storey = storey, rect = _hall, taken = [_well, hole]})


func _add_floor(level, hole):
	var whole = Rect2(Vector2.ZERO, size).grow(WALL)
	var strip = _part(whole, 0, hole.position.x, hole.end.x)
	for rect in [
		_part(whole, 0, whole.position.x, hole.position.x),
		_part(whole, 0, hole.end.x, whole.end.x),
		_part(strip, 1, whole.position.y, hole.position.y),
		_part(strip, 1, hole.end.y, whole.end.y),
	]:
		_box(rect, level - SLAB, level)


func _add_stairs(level):
	var left = _well.position.x
	if _has_landing:
		var middle = level + storey_height / 2
		var turn = size.y - _stair_width
		var right = _well.end.x - _stair_width
		_add_flight(Vector3(left, level, _well.position.y), _steps / 2, 1, left + _stair_width)
		_box(_part(_well, 1, turn, size.y), middle - SLAB, middle)
		_add_flight(Vector3(right, middle, turn), _steps / 2, -1, right - RAIL)
	else:
		_add_flight(Vector3(left, level, _well.position.y), _steps, 1, _well.end.x)
		if _has_rails:
			var top = level + storey_height
			_box(Rect2(_well.end.x, _well.position.y, RAIL, _well.size.y), top, top + 0.9)


func _add_flight(foot, count, direction, rail_x):
	var riser = storey_height / _steps
	for step in count:
		var tread = Rect2(foot.x, foot.z + direction * step * _tread, _stair_width, 0)
		tread.size.y = direction * _tread
		var top = foot.y + (step + 1) * riser
		_box(tread.abs(), 0.0 if foot.y == 0 else top - riser - 0.1, top)
		if _has_rails:
			_box(_part(tread.abs(), 0, rail_x, rail_x + RAIL), top - riser, top + 0.9)


func _add_rooms(storey, wing, wall_x):
	var level = storey * storey_height
	var split = _between(4, 4.6)
	var doors = [_between(0.8, 2), _between(split + 0.9, _well.position.y - 0.7)]
	if not _has_landing:
		split = _between(4.2, size.y - 4.2)
		doors[1] = _between(_well.end.y + 0.7, size.y - 0.8)
	var openings = _wall(Rect2(wall_x, 0, WALL, size.y), level, doors)
	var between = [wing.position.x + _between(0.8, wing.size.x - 0.8)]
	openings += _wall(
		_part(wing, 1, split, split + WALL), level, between if _random.randf() < 0.5 else []
	)
	for room in [_part(wing, 1, 0, split), _part(wing, 1, split + WALL, size.y)]:
		_areas.append({storey = storey, rect = room, taken = _furnish(room, level, openings)})


## Each piece stands against a wall or well clear of it. Returns the floor that they take.
func _furnish(room, level, openings):
	var pieces = []
	for attempt in 8:
		var piece = FURNITURE[_random.randi() % FURNITURE.size()]
		var rect = Rect2(0, 0, piece.x, piece.z)
		if _random.randf() < 0.5:
			rect.size = Vector2(piece.z, piece.x)
		for axis in 2:
			var spare = room.size[axis] - rect.size[axis]
			var offset = _between(0, spare)
			offset = 0.0 if offset < AISLE else spare if offset > spare - AISLE else offset
			rect.position[axis] = room.position[axis] + offset
		if (pieces + openings).any(func(other): return other.grow(AISLE).intersects(rect)):
			continue
		pieces.append(rect)
		if piece == FURNITURE[-1]:
			_add_table(rect, level, level + piece.y)
		else:
			_box(rect, level, level + piece.y)
	return pieces


func _add_table(rect, bottom, top):
	_box(rect, top - 0.05, top)
	var leg = Vector2(0.06, 0.06)
	for corner in [Vector2.ZERO, Vector2.RIGHT, Vector2.DOWN, Vector2.ONE]:
		_box(Rect2(rect.position + (rect.size - leg) * corner, leg), bottom, top)


func _add_balcony():
	var depth = _between(1.8, 2.4)
	var deck = Rect2(_hall.position.x - 2, -WALL - depth, _hall.size.x + 4, depth)
	var top = storey_height
	var edge = deck.position.y
	_box(deck, top - SLAB, top)
	_box(Rect2(deck.position.x + 1.3, edge, deck.size.x - 2.9, RAIL), top, top + 1)
	for x in [deck.position.x, deck.end.x - RAIL]:
		_box(Rect2(x, edge, RAIL, depth), top, top + 1)
	var ladder_x = deck.position.x + 0.68
	add_link(Vector3(ladder_x, 0, edge - 0.5), Vector3(ladder_x, top, edge + 0.6), true)
	drop = [Vector3(deck.end.x - 0.83, top, edge + 0.6), Vector3(deck.end.x - 0.83, 0, edge - 1)]
	_areas.append({storey = 1, rect = deck, taken = []})
	for half in 2:
		var lawn = Rect2(half * size.x / 2, -YARD, size.x / 2, YARD - WALL)
		_areas.append({storey = 0, rect = lawn, taken = []})


func add_link(start, end, is_two_way):
	var link = NavigationLink3D.new()
	link.start_position = start
	link.end_position = end
	link.bidirectional = is_two_way
	add_child(link)
