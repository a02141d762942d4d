@tool
extends KarstScriptLayer
## Adds waves along X.

const Helper = preload("helper.gd")

@export var height := 5.0
@export var shift := Vector2.ZERO
@export var profile: Curve

var lift := 0.0
var notes := []


func _make_heights(heights, size, origin, cell_size, _land_seed):
	for x in size.x:
		var wave = Helper.wave(origin.x + x * cell_size + shift.x)
		wave = profile.sample(wave) if profile else wave
		for z in size.y:
			heights[z * size.x + x] += height * wave + lift
	return heights
