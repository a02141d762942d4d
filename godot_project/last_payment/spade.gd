extends Node
## Digs in front of the thief while G is held, and piles earth up while H is.

const Game: GDScript = preload("game.gd")
const RADIUS: float = 2.6
const REACH: float = 2.0
## In metres a second.
const SPEED: float = 1.2
## Buildings would be left hanging, so the ground is too hard within this many metres of a site.
const SITE_RADIUS: float = 30.0
## These are indices of the valley's surfaces.
const SOIL: int = 2
const ROAD: int = 6

@onready var _game: Game = get_parent()
@onready var _sites: Array[Node3D] = [$"../Valley/Village", $"../Valley/Graveyard"]


func _physics_process(delta: float) -> void:
	var lift: float = (
		float(Input.is_physical_key_pressed(KEY_H)) - float(Input.is_physical_key_pressed(KEY_G))
	)
	if lift != 0.0 and not _game.is_over and not _game.is_underground():
		dig(_game.thief.global_position + _game.thief.heading() * REACH, lift * SPEED * delta)


func dig(place: Vector3, height: float) -> void:
	var is_near: Callable = func(site: Node3D) -> bool:
		return site.global_position.distance_to(place) < SITE_RADIUS
	if _sites.any(is_near) or _game.valley.get_surface_at(place) == ROAD:
		_game.hud.add_news("The ground is too hard here.")
		return
	_game.valley.raise(place, RADIUS, height)
	_game.valley.paint(place, RADIUS, SOIL)
	_game.woods.weed(place, RADIUS)
