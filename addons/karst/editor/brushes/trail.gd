@tool
extends RefCounted
## Turns the pointer's way over the ground into dabs of equal weight.
##
## Dabs fall at a fixed rate in time, and also at a fixed spacing along the way. So a stroke is the
## same at any frame rate, and a fast one has no gaps. Each point and each dab is a global position,
## with the pen's pressure as its fourth number.

const DABS_PER_SECOND: float = 30.0
const DABS_PER_RADIUS: float = 5.0

var _last: Vector4 = Vector4.INF
var _points: Array[Vector4] = []
## The share of the next dab that has been earned.
var _earned: float = 0.0


## `Vector4.INF` lifts the brush, so that the next point is not joined to the last.
func move_to(point: Vector4) -> void:
	_points.append(point)


## Sets the pressure at the latest point.
func press(pressure: float) -> void:
	if _points.is_empty():
		_last.w = pressure
	else:
		_points[-1].w = pressure


## Returns the dabs for the moves since the last call, which took `seconds`.
func take_dabs(seconds: float, radius: float) -> Array[Vector4]:
	var way: Array[Vector4] = [_last]
	way.append_array(_points)
	_points.clear()
	_last = way[-1]
	var length: float = 0.0
	for index: int in way.size() - 1:
		length += _distance(way[index], way[index + 1])
	var dabs: Array[Vector4] = []
	var for_time: float = seconds * DABS_PER_SECOND
	for index: int in way.size() - 1:
		var step: float = _distance(way[index], way[index + 1])
		if step > 0.0:
			var count: float = step * (DABS_PER_RADIUS / radius + for_time / length)
			_spread(way[index], way[index + 1], count, dabs)
		elif way[index + 1].is_finite() and not way[index].is_finite():
			dabs.append(way[index + 1])
			_earned = 0.0
	if length == 0.0 and _last.is_finite():
		_spread(_last, _last, for_time, dabs)
	return dabs


func _spread(from: Vector4, to: Vector4, count: float, dabs: Array[Vector4]) -> void:
	var next: float = 1.0 - _earned
	while next <= count and count > 0.0:
		dabs.append(from.lerp(to, next / count))
		next += 1.0
	_earned = 1.0 - (next - count)


## Height does not count, since the stroke itself changes it.
func _distance(from: Vector4, to: Vector4) -> float:
	return Vector2(to.x - from.x, to.z - from.z).length() if (to - from).is_finite() else 0.0
