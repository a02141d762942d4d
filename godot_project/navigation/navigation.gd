extends Node3D
## Drones fly to wherever you click, by the planner that you choose, round whatever you drop.

const Drone := preload("drone.gd")
const Controls := preload("panel.gd")
const SearchView := preload("search_view.gd")
const Tour := preload("tour.gd")
const DRONE_COUNT: int = 5
const CRATE_SIZE: Vector3 = Vector3(3.0, 3.0, 3.0)

var drones: Array[Drone] = []

var _query: Signal

@onready var grid: NavGrid3D = $NavGrid3D
@onready var panel: Controls = $Panel
@onready var _goal: Node3D = $Goal
@onready var _search_view: SearchView = $SearchView


func _ready() -> void:
	for index: int in DRONE_COUNT:
		var drone: Drone = Drone.new(Color.from_hsv(0.16 * index, 0.65, 1.0))
		drone.position = Vector3(-21.0, 2.0 + index % 2 * 3.0, -12.0 + index * 6.0)
		add_child(drone)
		drones.append(drone)
	drones[0].agent.path_cut.connect(show_search)
	panel.planner_chosen.connect(choose_planner)
	panel.cells_toggled.connect(grid.set_shows_cells_in_game)
	panel.smoke_toggled.connect(_set_smoke)
	await grid.baked
	set_goal(_goal.position)
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(Tour.new())


func _process(delta: float) -> void:
	var turn: float = float(Input.is_physical_key_pressed(KEY_D))
	turn -= float(Input.is_physical_key_pressed(KEY_A))
	($Orbit as Node3D).rotate_y(turn * delta)


func _unhandled_input(event: InputEvent) -> void:
	if event is not InputEventMouseButton or not event.is_pressed():
		return
	var hit: Dictionary = _pick(event.position)
	if not hit.is_empty() and event.button_index == MOUSE_BUTTON_LEFT:
		set_goal(hit["position"] + hit["normal"] * 1.5)
	elif not hit.is_empty() and event.button_index == MOUSE_BUTTON_RIGHT:
		if hit["collider"] is RigidBody3D:
			hit["collider"].queue_free()
		else:
			drop_crate(hit["position"] + hit["normal"] * CRATE_SIZE + Vector3.UP * 2.0)


func set_goal(place: Vector3) -> void:
	_goal.position = grid.get_nearest_free_point(place)
	for index: int in drones.size():
		var around: Vector3 = Vector3.RIGHT.rotated(Vector3.UP, TAU * index / drones.size()) * 1.4
		var spot: Vector3 = grid.get_nearest_free_point(_goal.position + around)
		var is_near: bool = grid.has_line_of_sight(_goal.position, spot)
		drones[index].agent.target_position = spot if is_near else _goal.position
	show_search()


func choose_planner(algorithm: int) -> void:
	grid.algorithm = algorithm
	for drone: Drone in drones:
		drone.agent.repath()
	show_search()


func drop_crate(place: Vector3) -> void:
	var mesh: BoxMesh = BoxMesh.new()
	mesh.size = CRATE_SIZE
	mesh.material = StandardMaterial3D.new()
	mesh.material.albedo_color = Color(0.85, 0.5, 0.2)
	var view: MeshInstance3D = MeshInstance3D.new()
	view.mesh = mesh
	var collider: CollisionShape3D = CollisionShape3D.new()
	collider.shape = mesh.create_convex_shape()
	var crate: RigidBody3D = RigidBody3D.new()
	crate.position = place
	for part: Node in [view, collider, KarstNavObstacle.new()]:
		crate.add_child(part)
	add_child(crate)


## Repeats the first drone's query on a worker, to draw what the planner looks at.
func show_search() -> void:
	grid.cancel_query(_query)
	grid.records_searches = true
	_query = grid.query_path_async(drones[0].position, drones[0].agent.target_position)
	grid.records_searches = false
	var path: KarstPath = await _query
	if path.status != KarstPath.STATUS_CANCELLED:
		_search_view.show_cells(grid, path.get_searched_cells())
		panel.show_result(path)


func _set_smoke(is_on: bool) -> void:
	($Smoke as KarstCostVolume).enabled = is_on
	($Smoke/Cloud as Node3D).visible = is_on
	grid.update_changes()
	choose_planner(grid.algorithm)


func _pick(pointer: Vector2) -> Dictionary:
	var camera: Camera3D = get_viewport().get_camera_3d()
	var from: Vector3 = camera.project_ray_origin(pointer)
	var to: Vector3 = from + camera.project_ray_normal(pointer) * 200.0
	return get_world_3d().direct_space_state.intersect_ray(
		PhysicsRayQueryParameters3D.create(from, to)
	)
