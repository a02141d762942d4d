extends Node3D
## A house with stairs, doors, ladders and a drop, and three crowds in its garden.

const Crowd := preload("crowd.gd")
const Garden := preload("garden.gd")
const Household := preload("household.gd")
const Hud := preload("../hud.gd")
const OrbitCamera := preload("../terrain/orbit_camera.gd")
const Person := preload("person.gd")
const Tour := preload("tour.gd")
## Each has a headline, the middle and the width of what it shows, and the camera's yaw and pitch.
const VIEWS: Array[Array] = [
	["Stairs, doors, ladders, a drop, and a vault for guards", Vector3(1, 6, 0), 17.0, 0.22, 0.33],
	["24 swap sides of a circle", Garden.SQUARE + Vector3.UP * 2, 14.0, 0.3, 0.7],
	["24 pass a gate of 2 m, both ways", Garden.GATE + Vector3.UP * 2, 14.0, 0.5, 0.65],
	["8 share a bridge of 1.6 m", Garden.BRIDGE + Vector3.UP * 2, 12.0, -0.3, 0.55],
	["A house and its garden", Vector3(1, 5, 11), 33.0, 0.0, 0.65],
]
const EASTWARD: Color = Color(0.95, 0.55, 0.15)
const WESTWARD: Color = Color(0.2, 0.5, 0.9)

var household: Household = Household.new()
var crowds: Array[Crowd] = []

var _guard_camera: Camera3D = Camera3D.new()

@onready var _camera: OrbitCamera = $Camera
@onready var _hud: Hud = $Hud
@onready var _house_grid: NavGrid3D = $HouseGrid
@onready var _garden_grid: NavGrid3D = $GardenGrid


func _ready() -> void:
	# A low sun shines into the rooms.
	($Daylight/Sun as Node3D).rotation = Vector3(-0.6, 0.45, 0)
	_house_grid.bake()
	_garden_grid.bake()
	add_child(household)
	household.turned_away.connect(
		func(who: String, place: String, _reason: String) -> void:
			_hud.add_news("%s finds no way to %s." % [who, place])
	)
	household.move_in(_house_grid)
	_add_circle()
	_add_two_sides(Garden.GATE, 3.5, 3)
	_add_two_sides(Garden.BRIDGE, 5.5, 1)
	_add_guard_camera()
	show_view(0)
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(Tour.new())


func _unhandled_key_input(event: InputEvent) -> void:
	var index: int = (event as InputEventKey).physical_keycode - KEY_1
	if event.is_pressed() and index >= 0 and index <= VIEWS.size():
		show_view(index)


## The one after the last of `VIEWS` follows a guard.
func show_view(index: int) -> void:
	if index == VIEWS.size():
		_hud.show_headline("On a guard's round")
		_guard_camera.make_current()
		return
	var view: Array = VIEWS[index]
	var size: Vector3 = Vector3.ONE * view[2]
	_hud.show_headline(view[0])
	_camera.yaw = view[3]
	_camera.pitch = view[4]
	_camera.zoom = 1.0
	_camera.frame(AABB(view[1] - size / 2.0, size))
	_camera.make_current()


func _add_guard_camera() -> void:
	var arm: SpringArm3D = SpringArm3D.new()
	arm.position.y = 1.95
	arm.rotation.x = -0.15
	arm.spring_length = 2.0
	arm.margin = 0.2
	arm.add_child(_guard_camera)
	(get_tree().get_first_node_in_group(&"guards") as Person).figure.add_child(arm)


func _add_crowd() -> Crowd:
	crowds.append(Crowd.new())
	add_child(crowds[-1])
	return crowds[-1]


func _add_circle() -> void:
	var crowd: Crowd = _add_crowd()
	for index: int in 24:
		var out: Vector3 = Vector3(5.5, 0, 0).rotated(Vector3.UP, TAU * index / 24.0)
		var coat: Color = Color.from_hsv(index / 24.0, 0.65, 0.9)
		crowd.add_person(_garden_grid, Garden.SQUARE + out, Garden.SQUARE - out, coat)


## Rows of four stand on each side of `middle`, from `distance` outward.
func _add_two_sides(middle: Vector3, distance: float, rows: int) -> void:
	var crowd: Crowd = _add_crowd()
	for row: int in rows:
		for file: int in 4:
			var west: Vector3 = middle + Vector3(-distance - row * 1.4, 0, (file - 1.5) * 1.5)
			var east: Vector3 = west + Vector3.RIGHT * (2.0 * distance + (rows - 1) * 1.4)
			crowd.add_person(_garden_grid, west, east, EASTWARD)
			crowd.add_person(_garden_grid, east, west, WESTWARD)
