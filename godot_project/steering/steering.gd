extends Node3D
## Every steering behaviour in turn. The blue ones steer, and the orange one is their target.

const Hud := preload("../hud.gd")
const Mover := preload("mover.gd")
const Props := preload("../props.gd")
const Tour := preload("tour.gd")
const BLUE: Color = Color(0.25, 0.65, 1.0)
const ORANGE: Color = Color(1.0, 0.55, 0.15)
const PALE: Color = Color(0.85, 0.85, 0.8)
const PILLARS: Array[Vector3] = [
	Vector3(-8, 0, -3), Vector3(-2, 0, 4), Vector3(1, 0, -4), Vector3(7, 0, 2), Vector3(11, 0, -5)
]
## The title of each act, and the method that sets it up.
const ACTS: Array[Array] = [
	["Wander, and idle (pale)", &"_wander"],
	["Pursuit heads the target off. Seek (pale) trails it", &"_pursuit"],
	["Evasion gets out of the way. Flee (pale) just runs", &"_evasion"],
	["Arrive stops at the target. Depart (pale) stops 6 m off", &"_arrive"],
	["Interpose keeps between two", &"_interpose"],
	["Hide keeps a pillar in between", &"_hide"],
	["Seek, with obstacle avoidance at a higher priority", &"_avoid"],
	["Potential fields: the target attracts, fires repel", &"_fields"],
	["Separation, alignment and cohesion", &"_flock"],
	["The same flock in flight", &"_swarm"],
	["On tiles: the line chase, the one-step chase (pale), and fleeing (orange)", &"_tiles"],
]

var act: int = 0:
	set(value):
		act = posmod(value, ACTS.size())
		_begin()
var movers: Array[Mover] = []

var _stage: Node3D = null
var _lead: Mover = null
var _time: float = 0.0
var _on_beat: Callable = Callable()

@onready var _hud: Hud = $Hud
@onready var _camera: Camera3D = $Camera


func _ready() -> void:
	Props.solid(self, Props.box(Vector3(200, 1, 200)), Color(0.13, 0.16, 0.2), Vector3.DOWN * 0.5)
	for line: int in range(-30, 31, 2):
		for size: Vector3 in [Vector3(0.05, 0.01, 60), Vector3(60, 0.01, 0.05)]:
			var place: Vector3 = Vector3(line, 0, 0) if size.z > 1.0 else Vector3(0, 0, line)
			Props.show(self, Props.box(size), Color(0.2, 0.24, 0.3), place)
	act = 0
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(Tour.new())


func _physics_process(delta: float) -> void:
	_time += delta
	var goal: Variant = Vector3(12.0 * sin(_time * 0.3), 0.0, 7.0 * sin(_time * 0.6))
	if Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT):
		var mouse: Vector2 = get_viewport().get_mouse_position()
		goal = Plane.PLANE_XZ.intersects_ray(_camera.position, _camera.project_ray_normal(mouse))
	if goal != null:
		_lead.steering.target_position = goal
	if _on_beat.is_valid() and Engine.get_physics_frames() % 45 == 0:
		_on_beat.call()


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_right"):
		act += 1
	elif event.is_action_pressed(&"ui_left"):
		act -= 1


func _begin() -> void:
	if _stage != null:
		_stage.queue_free()
	_stage = Node3D.new()
	add_child(_stage)
	_on_beat = Callable()
	_time = -3.0
	_lead = _add(ORANGE, Vector3(-12, 0, -4), [KarstSteeringBehavior.KIND_ARRIVE])
	_lead.steering.add_behavior(KarstSteeringBehavior.KIND_AVOID_OBSTACLES, 1.0, 1)
	_lead.steering.target = null
	movers.clear()
	_hud.show_headline("%d/%d   %s" % [act + 1, ACTS.size(), ACTS[act][0]])
	call(ACTS[act][1])


func _add(color: Color, at: Vector3, kinds: Array[int], size: float = 1.0) -> Mover:
	var mover: Mover = Mover.new(color, size)
	mover.position = at
	mover.steering.target = _lead if is_instance_valid(_lead) else null
	for kind: int in kinds:
		mover.steering.add_behavior(kind)
	_stage.add_child(mover)
	movers.append(mover)
	return mover


## A weak pull that keeps a mover in the picture.
func _tether(mover: Mover, weight: float) -> void:
	if not _stage.has_node("Middle"):
		var middle: Marker3D = Marker3D.new()
		middle.name = "Middle"
		middle.add_to_group(&"middle")
		_stage.add_child(middle)
	var pull: KarstSteeringBehavior = mover.steering.add_behavior(
		KarstSteeringBehavior.KIND_ARRIVE, weight
	)
	pull.group = &"middle"
	pull.distance = 14.0


func _add_pillars() -> void:
	for place: Vector3 in PILLARS:
		Props.solid(
			_stage, Props.drum(1.2, 1.2, 2.4), Color(0.45, 0.48, 0.55), place + Vector3.UP * 1.2
		)


func _wander() -> void:
	_lead.hide()
	_add(PALE, Vector3.ZERO, [KarstSteeringBehavior.KIND_IDLE])
	for x: float in [-7.0, 0.0, 7.0]:
		_add(BLUE, Vector3(x, 0, -2), [KarstSteeringBehavior.KIND_WANDER])


func _pursuit() -> void:
	_add(BLUE, Vector3(0, 0, -9), [KarstSteeringBehavior.KIND_PURSUIT]).steering.max_speed = 3.0
	_add(PALE, Vector3(0, 0, -9), [KarstSteeringBehavior.KIND_SEEK]).steering.max_speed = 3.0


func _evasion() -> void:
	_tether(_add(BLUE, Vector3(0, 0, 1), [KarstSteeringBehavior.KIND_EVASION]), 0.3)
	_tether(_add(PALE, Vector3(0, 0, -1), [KarstSteeringBehavior.KIND_FLEE]), 0.3)
	for mover: Mover in movers:
		mover.steering.behaviors[0].distance = 6.0


func _arrive() -> void:
	_add(BLUE, Vector3(9, 0, -6), [KarstSteeringBehavior.KIND_ARRIVE]).steering.max_speed = 7.0
	var leaver: Mover = _add(PALE, Vector3(-9, 0, 4), [KarstSteeringBehavior.KIND_DEPART])
	leaver.steering.behaviors[0].distance = 6.0
	_tether(leaver, 0.1)


func _interpose() -> void:
	var guarded: Mover = _add(PALE, Vector3(4, 0, -3), [KarstSteeringBehavior.KIND_WANDER])
	guarded.steering.max_speed = 2.0
	_add(BLUE, Vector3.ZERO, [KarstSteeringBehavior.KIND_INTERPOSE]).steering.other_target = guarded


func _hide() -> void:
	_add_pillars()
	for x: float in [-5.0, 4.0, 12.0]:
		var hider: Mover = _add(BLUE, Vector3(x, 0, 0), [KarstSteeringBehavior.KIND_HIDE])
		hider.steering.max_speed = 6.0
		hider.steering.max_force = 25.0


func _avoid() -> void:
	_add_pillars()
	for z: float in [-8.0, -3.0, 2.0]:
		var kinds: Array[int] = [
			KarstSteeringBehavior.KIND_SEEK, KarstSteeringBehavior.KIND_SEPARATION
		]
		var seeker: Mover = _add(BLUE, Vector3(15, 0, z), kinds)
		seeker.steering.add_behavior(KarstSteeringBehavior.KIND_AVOID_OBSTACLES, 1.0, 1)
		seeker.steering.max_speed = 3.3


func _fields() -> void:
	for place: Vector3 in PILLARS:
		var fire: Node3D = Props.show(_stage, Props.drum(0.0, 0.8, 1.8), Color(1, 0.2, 0.1), place)
		fire.position.y = 0.9
		fire.add_to_group(&"fires")
	for z: float in [-8.0, -3.0, 2.0, 7.0]:
		var kinds: Array[int] = [
			KarstSteeringBehavior.KIND_ATTRACTION, KarstSteeringBehavior.KIND_SEPARATION
		]
		var moth: Mover = _add(BLUE, Vector3(15, 0, z), kinds)
		moth.steering.behaviors[0].distance = 50.0
		moth.steering.add_behavior(KarstSteeringBehavior.KIND_REPULSION, 1.5).group = &"fires"


func _flock() -> void:
	_lead.steering.flock = &"hunters"
	for index: int in 60:
		var place: Vector3 = Vector3(randf_range(-9, 9), 0.0, randf_range(-6, 6))
		var kinds: Array[int] = [
			KarstSteeringBehavior.KIND_ALIGNMENT, KarstSteeringBehavior.KIND_COHESION
		]
		var bird: Mover = _add(BLUE, place, kinds, 0.65)
		bird.steering.add_behavior(KarstSteeringBehavior.KIND_SEPARATION, 2.5)
		bird.steering.add_behavior(KarstSteeringBehavior.KIND_FLEE, 2.0).distance = 4.0
		bird.steering.smoothing = 0.1
		_tether(bird, 0.35)


func _swarm() -> void:
	_flock()
	(_stage.get_node("Middle") as Node3D).position = Vector3(0, 5, 4)
	for bird: Mover in movers:
		bird.position.y = randf_range(4.0, 9.0)
		bird.steering.flying = true
		bird.steering.behaviors[-1].weight = 0.9


func _tiles() -> void:
	_lead.hide()
	var kinds: Array[int] = [KarstSteeringBehavior.KIND_ARRIVE]
	var starts: Array[Vector2i] = [Vector2i(-8, -4), Vector2i(-8, -4), Vector2i(2, -1)]
	var tiles: Array[Vector2i] = starts.duplicate()
	for color: Color in [BLUE, PALE, ORANGE]:
		var mover: Mover = _add(color, _middle_of(starts[movers.size()]), kinds)
		mover.steering.target = null
		mover.steering.target_position = mover.position
		mover.steering.behaviors[0].distance = 0.5
		mover.steering.max_speed = 8.0
		mover.steering.max_force = 80.0
	_on_beat = func() -> void:
		var line: Array[Vector2i] = KarstSteering.get_line_chase(tiles[0], tiles[2])
		if line.size() <= 1:
			_begin()
			return
		tiles[0] = line[0]
		tiles[1] = KarstSteering.get_chase_step(tiles[1], tiles[2])
		tiles[2] = KarstSteering.get_flee_step(tiles[2], tiles[0]).min(Vector2i(6, 2))
		for index: int in tiles.size():
			movers[index].steering.target_position = _middle_of(tiles[index])


func _middle_of(tile: Vector2i) -> Vector3:
	return Vector3(tile.x + 0.5, 0.0, tile.y + 0.5) * 2.0
