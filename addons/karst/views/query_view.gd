extends Node3D
## Marks each candidate of a point query with its score, or with why it was dropped.

const WORST: Color = Color(1.0, 0.85, 0.3)
const BEST: Color = Color(0.3, 1.0, 0.4)
const DROPPED: Color = Color(1.0, 0.7, 0.65)
const ANSWER: Color = Color(0.4, 0.9, 1.0)
## The labels of a larger query could not be told apart.
const MAX_LABELS: int = 1000
## A label gets this many pixels of the way to the next candidate, so that none overlap.
const LABEL_PIXELS: float = 125.0
const MAX_PIXEL_SIZE: float = 0.012

var _points: PackedVector3Array = []
var _labels: Array[Label3D] = []


## Takes the `query` of a character's debug information.
func show_query(query: Dictionary, text_range: float) -> void:
	var points: PackedVector3Array = query.get("points", PackedVector3Array())
	if points == _points:
		return
	_points = points
	var scores: Array = Array(query.get("scores", [])).filter(is_finite)
	var lowest: float = scores.min() if scores else 0.0
	var span: float = maxf(scores.max() - lowest, 0.001) if scores else 1.0
	while _labels.size() < mini(points.size(), MAX_LABELS):
		_add_label()
	var pixel_size: float = minf(_spacing_of(points) / LABEL_PIXELS, MAX_PIXEL_SIZE)
	for index: int in _labels.size():
		var label: Label3D = _labels[index]
		label.visible = index < points.size()
		if label.visible:
			var score: float = query.scores[index]
			var is_answer: bool = points[index] == query.answer
			label.position = points[index] + Vector3.UP * 0.15
			label.text = query.notes[index] if is_nan(score) else "%.2f" % score
			label.pixel_size = pixel_size
			label.font_size = 72 if is_answer else 26 if is_nan(score) else 36
			label.modulate = DROPPED if is_nan(score) else WORST.lerp(BEST, (score - lowest) / span)
			label.modulate = ANSWER if is_answer else label.modulate
			label.no_depth_test = not is_nan(score)
			label.visibility_range_end = 2.0 * text_range


## Returns the usual distance from a candidate to the next.
func _spacing_of(points: PackedVector3Array) -> float:
	var gaps: Array[float] = [INF]
	for index: int in range(1, points.size()):
		gaps.append(points[index - 1].distance_to(points[index]))
	gaps.sort()
	return gaps[floori(gaps.size() / 2.0)]


func _add_label() -> void:
	var label: Label3D = Label3D.new()
	label.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	label.outline_size = 5
	label.set_meta(&"_karst_generated", "Debug")
	add_child(label)
	_labels.append(label)
