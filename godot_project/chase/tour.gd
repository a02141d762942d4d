extends "../script_player.gd"
## The chase, played by script.

const HIDEOUT: Vector3 = Vector3(0.0, 0.0, 55.0)

var _goal: Vector3 = Vector3.INF
var _speed: float = 0.0

@onready var _player: KarstPlayer = $"../Player"
@onready var _doorman: DebtCollectorAI = $"../Collectors/Doorman"
@onready var _bailiff: DebtCollectorAI = $"../Collectors/Bailiff"
@onready var _drone: DebtCollectorAI = $"../Collectors/Drone"


func _ready() -> void:
	get_parent().get_node("Hud").connect(&"news_added", _say)
	_play([_watch_patrols, _provoke_chase, _escape, _borrow_too_much])


func _physics_process(delta: float) -> void:
	super(delta)
	var way: Vector3 = (_goal - _player.global_position) * Vector3(1.0, 0.0, 1.0)
	_player.scripted_velocity = way.limit_length(1.0) * _speed if _speed > 0.0 else Vector3.ZERO


func _watch_patrols() -> bool:
	if not await _until(func() -> bool: return _bailiff.desired_velocity != Vector3.ZERO):
		return false
	_say("The bailiff sets off on patrol.")
	if not await _until(func() -> bool: return _drone.get_current_navigation_path().size() > 1):
		return false
	_say(
		(
			"The drone routes round the stones, by %d points."
			% _drone.get_current_navigation_path().size()
		)
	)
	return true


func _provoke_chase() -> bool:
	_head_for(_doorman.global_position, _player.walk_speed, "You walk up to the stone circle.")
	return await _until(func() -> bool: return _doorman.state == DebtCollectorAI.STATE_CHASE)


func _escape() -> bool:
	_head_for(HIDEOUT, _player.run_speed, "You run.")
	return await _until(func() -> bool: return _doorman.state == DebtCollectorAI.STATE_PATROL)


func _borrow_too_much() -> bool:
	get_parent().set(&"debt", 1000)
	_head_for(Vector3.ZERO, _player.walk_speed, "You borrow up to $1000 and walk back.")
	return await _until(func() -> bool: return _doorman.player_debt < 1000)


func _head_for(goal: Vector3, speed: float, story: String) -> void:
	_goal = goal
	_speed = speed
	_say(story)
