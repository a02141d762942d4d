extends DebtCollectorAI
## A fighter's gun, health and looks. Its tree decides all the rest.

const Figure := preload("../figure.gd")
const Props := preload("../props.gd")
const HIT_CHANCE: float = 0.5
const DAMAGE: float = 0.16
const HEALING: float = 0.025
const DOWN_TIME: float = 8.0

@export var coat: Color = Color.WHITE

var _figure: Figure = null
var _label: Label3D = Label3D.new()
var _random: RandomNumberGenerator = RandomNumberGenerator.new()

@onready var _start: Transform3D = transform


func _ready() -> void:
	_random.seed = name.hash()
	_figure = Figure.new(coat)
	_figure.wear_helmet()
	Props.show(
		_figure, Props.box(Vector3(0.06, 0.09, 0.8)), Color(0.1, 0.1, 0.1), Vector3(0.2, 1.25, -0.4)
	)
	add_child(_figure)
	_label.billboard = BaseMaterial3D.BILLBOARD_ENABLED
	_label.no_depth_test = true
	_label.pixel_size = 0.018
	_label.position.y = 2.4
	add_child(_label)
	state_name_changed.connect(func(text: StringName) -> void: _label.text = text)
	event_emitted.connect(_shoot.unbind(2))


func _physics_process(delta: float) -> void:
	_figure.reach = Vector2(1.2, 1.3) if state_name == &"shoot" else Vector2(0.0, 0.9)
	_figure.pose(speed, delta)
	_figure.rotation.x = lerpf(_figure.rotation.x, 0.0 if enabled else 1.45, 8.0 * delta)
	blackboard.health = minf(blackboard.health + HEALING * delta, 1.0)
	blackboard.morale = minf(blackboard.morale + HEALING * delta / 3.0, 1.0)


func take_hit(shooter: Node3D) -> void:
	KarstPerception.report_damage(self, shooter)
	blackboard.health -= DAMAGE
	if blackboard.health <= 0.0 and enabled:
		_go_down()


func _go_down() -> void:
	blackboard.morale = maxf(blackboard.morale - 0.45, 0.0)
	enabled = false
	_label.text = ""
	var stimulus: KarstStimulus = KarstStimulus.new()
	stimulus.visibility = 0.0
	add_child(stimulus)
	await get_tree().create_timer(DOWN_TIME, false, true).timeout
	stimulus.queue_free()
	transform = _start
	reset()
	enabled = true


func _shoot() -> void:
	if target == null:
		return
	var is_hit: bool = _random.randf() < HIT_CHANCE
	var muzzle: Vector3 = to_global(Vector3(0.2, 1.25, -0.8))
	var end: Vector3 = target.global_position + Vector3.UP * 1.2
	end += Vector3.ZERO if is_hit else global_basis.x * _random.randf_range(0.5, 1.0)
	var beam: BoxMesh = Props.box(Vector3(0.06, 0.06, muzzle.distance_to(end)))
	var tracer: MeshInstance3D = Props.show(get_parent(), beam, coat.lightened(0.6), Vector3.ZERO)
	(tracer.material_override as StandardMaterial3D).shading_mode = (
		BaseMaterial3D.SHADING_MODE_UNSHADED
	)
	tracer.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	tracer.look_at_from_position((muzzle + end) / 2.0, end)
	tracer.create_tween().tween_callback(tracer.queue_free).set_delay(0.12)
	if is_hit:
		target.call(&"take_hit", self)
