extends RefCounted
## Karst's floor plans for the default grid, by the same steps: typed, on packed arrays.

const WIDTH := 11
const DEPTH := 10
const START := 4 * WIDTH + 5
const TAKEN := 16

var _steps := PackedInt32Array([-WIDTH, 1, WIDTH, -1])
var _blank := PackedByteArray()
var _cells := PackedByteArray()
var _rooms := PackedInt32Array()
var _distances := PackedInt32Array()
var _queue := PackedInt32Array()
var _random := RandomNumberGenerator.new()


func _init() -> void:
	for cell in WIDTH * DEPTH:
		var is_border := cell % WIDTH in [0, WIDTH - 1] or cell / WIDTH in [0, DEPTH - 1]
		_blank.append(TAKEN if is_border else 0)


func plan(floor_seed: int, level: int) -> PackedByteArray:
	_random.seed = floor_seed
	var count := int((_random.randi() & 1) + 5 + 2.6 * level + 1e-6)
	var result := PackedByteArray()
	while result.is_empty():
		_grow(count)
		if _rooms.size() == count:
			result = _cast()
	return result


func _add(cell: int, distance: int) -> void:
	_queue.append(_rooms.size())
	_rooms.append(cell)
	_distances.append(distance)
	_cells[cell] += TAKEN
	for step in _steps:
		_cells[cell + step] += 1


func _grow(count: int) -> void:
	_cells = _blank.duplicate()
	_rooms.clear()
	_distances.clear()
	_queue.clear()
	_add(START, 0)
	var next := 0
	var has_space := true
	while _rooms.size() < count:
		if next == _queue.size():
			if not has_space:
				return
			has_space = false
			_queue = range(_rooms.size())
			next = 0
		var room := _queue[next]
		var coins := _random.randi()
		next += 1
		for side in 4:
			var neighbour := _rooms[room] + _steps[(side + (coins >> 4)) & 3]
			if _cells[neighbour] == 1 and _rooms.size() < count:
				has_space = true
				if coins >> side & 1:
					_add(neighbour, _distances[room] + 1)
					if count > 16 and _rooms.size() % 8 == 0:
						_queue.append(0)


func _cast() -> PackedByteArray:
	var dead_ends := PackedInt32Array()
	var boss := 0
	for room in range(1, _rooms.size()):
		if _cells[_rooms[room]] == TAKEN + 1:
			dead_ends.append(room)
			boss = room if _distances[room] >= _distances[boss] else boss
	var secret := (
		_secret_cell(_rooms[boss]) if dead_ends.size() > 2 and _distances[boss] > 1 else -1
	)
	var result := PackedByteArray()
	if secret >= 0:
		result.resize(WIDTH * DEPTH)
		for cell in _rooms:
			result[cell] = 2
		result[START] = 1
		result[_rooms[boss]] = 3
		result[secret] = 4
		dead_ends.erase(boss)
		for special in 2:
			var drawn := _random.randi() % dead_ends.size()
			result[_rooms[dead_ends[drawn]]] = 5 + special
			dead_ends.remove_at(drawn)
	return result


func _secret_cell(boss: int) -> int:
	for step in _steps:
		_cells[boss + step] |= TAKEN
	var best := 1
	var found := PackedInt32Array()
	for cell in range(WIDTH, WIDTH * (DEPTH - 1)):
		var touches := _cells[cell]
		if touches >= best and touches < TAKEN:
			if mini(touches, 3) > best:
				best = mini(touches, 3)
				found.clear()
			found.append(cell)
	return found[_random.randi() % found.size()] if found else -1
