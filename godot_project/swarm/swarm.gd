extends Node3D
## Two swarms of a hundred drones change sides through one window.

const Hud: GDScript = preload("../hud.gd")
const Props: GDScript = preload("../props.gd")
const METHODS: Array[String] = [
	"LaCAM", "Windowed", "Local Repair", "RePlan", "Learned", "Switching"
]
const DRONES: int = 200

var speed: float = 8.0
var agents: Array[KarstNavAgent] = []
var arrived: int = 0
var clock: float = 0.0

var _paints: Array[Material] = [
	Props.paint(Color(1.0, 0.55, 0.15)), Props.paint(Color(0.2, 0.75, 1.0))
]
var _hull: Mesh = _make_hull()

@onready var grid: NavGrid3D = $NavGrid3D
@onready var _hud: Hud = $Hud


func _ready() -> void:
	Props.show(
		self, Props.box(Vector3(27.0, 0.4, 13.0)), Color(0.16, 0.18, 0.22), Vector3.DOWN * 2.8
	)
	var glass: StandardMaterial3D = Props.paint(Color(0.6, 0.7, 0.8, 0.4))
	glass.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	for side: float in [-1.0, 1.0]:
		for pane: AABB in [
			AABB(Vector3(0.0, 0.0, side * 3.65), Vector3(0.4, 5.0, 3.7)),
			AABB(Vector3(0.0, side * 2.15, 0.0), Vector3(0.4, 0.7, 3.6)),
		]:
			var body: Node = Props.solid(self, Props.box(pane.size), Color.WHITE, pane.position)
			(body.get_child(1) as MeshInstance3D).material_override = glass
	launch(NavGrid3D.TEAM_LACAM)
	if "--scripted" in OS.get_cmdline_user_args():
		add_child(preload("tour.gd").new())


func _physics_process(delta: float) -> void:
	arrived = 0
	for agent: KarstNavAgent in agents:
		agent.move_parent(speed)
		var drone: Node3D = agent.get_parent()
		arrived += int(drone.position.distance_to(agent.target_position) < 0.1)
	clock += delta * int(arrived < DRONES)
	var figures: Array = [METHODS[grid.team_planner], arrived, DRONES, clock]
	_hud.show_headline("%s   %d of %d have arrived   %.1f s" % figures)
	$Orbit.rotation.y += Input.get_axis(&"ui_left", &"ui_right") * delta


func _unhandled_key_input(event: InputEvent) -> void:
	var key: Key = (event as InputEventKey).physical_keycode
	if event.is_pressed() and (key == KEY_SPACE or (key >= KEY_1 and key <= KEY_6)):
		launch(grid.team_planner if key == KEY_SPACE else key - KEY_1)


func launch(method: int) -> void:
	for agent: KarstNavAgent in agents:
		agent.get_parent().queue_free()
	agents.clear()
	grid.team_planner = method
	arrived = 0
	clock = 0.0
	for index: int in DRONES:
		var side: int = index % 2
		@warning_ignore("integer_division")
		var slot: Vector3 = Vector3(5 + index / 50 * 2, index / 2 % 5 - 2, index / 10 % 5 * 2 - 4)
		var drone: MeshInstance3D = MeshInstance3D.new()
		drone.mesh = _hull
		drone.material_override = _paints[side]
		drone.position = slot * Vector3(side * 2 - 1, 1, 1)
		var agent: KarstNavAgent = KarstNavAgent.new()
		agent.avoidance_enabled = true
		agent.target_position = drone.position * Vector3(-1, 1, 1)
		drone.add_child(agent)
		add_child(drone)
		agents.append(agent)


func _make_hull() -> Mesh:
	var parts: SurfaceTool = SurfaceTool.new()
	parts.append_from(Props.box(Vector3(0.22, 0.14, 0.22)), 0, Transform3D.IDENTITY)
	for corner: int in 4:
		var rotor: Vector3 = Vector3(0.14, 0.08, 0.14).rotated(Vector3.UP, corner * PI / 2.0)
		parts.append_from(Props.drum(0.11, 0.09, 0.04), 0, Transform3D(Basis.IDENTITY, rotor))
	return parts.commit()
