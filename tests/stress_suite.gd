extends "res://collector_suite.gd"
## Any class of Karst, put to work where a designer would put it.

const Api = preload("res://api.gd")
const ELEVATION = "ncols 3\nnrows 3\ncellsize 100\n10 20 15\n30 90 10\n15 10 40\n"
const MAP = "type octile\nheight 2\nwidth 3\nmap\n...\n.@.\n"
## Small, since each is made hundreds of times.
const SMALL = {
	ProceduralTerrain =
	{resolution = Vector2i(17, 17), view_distance = 40.0, chunk_size = 16, texture_size = 256},
	NavGrid3D = {size = Vector3(8, 8, 8)},
	KarstScatter = {view_distance = 20.0},
	KarstGrass = {view_distance = 8.0, density = 1.0},
	KarstWater = {sea_enabled = true},
	KarstLSystem = {iterations = 2},
	KarstDirector = {population = 2, generations = 1},
	KarstLearnedLayer = {drains_hollows = false},
	KarstErosionLayer = {scales = 1},
	KarstLoot = {unlocks_path = "user://stress_unlocks.ron"},
	KarstPlayer = {adds_daylight = false},
}
## The node that uses each resource, and its property.
const USERS = {
	KarstBehaviorTree = ["DebtCollectorAI", "behavior_tree"],
	KarstScheduleEntry = ["DebtCollectorAI", "schedule"],
	KarstSteeringBehavior = ["KarstSteering", "behaviors"],
	KarstRoomTemplates = ["KarstDungeon", "templates"],
	KarstPlatformTemplates = ["KarstPlatformLevel", "templates"],
	KarstPlatformSolver = ["KarstPlatformLevel", "solver"],
	KarstLootTables = ["KarstLoot", "tables"],
	KarstGrammarRules = ["KarstGrammar", "rules"],
	KarstNavBake = ["NavGrid3D", "bake_data"],
	KarstElevationMap = ["KarstElevationLayer", "map"],
	KarstTerrainEdits = ["ProceduralTerrain", "edits"],
	KarstSurface = ["ProceduralTerrain", "surfaces"],
	KarstBiome = ["ProceduralTerrain", "biomes"],
	KarstMask = ["KarstNoiseLayer", "masks"],
	KarstModel = ["KarstLearnedLayer", "model"],
}
const PARENTS = {
	KarstScatter = "ProceduralTerrain",
	KarstGrass = "ProceduralTerrain",
	KarstWater = "ProceduralTerrain",
	KarstRoad = "ProceduralTerrain",
	KarstBuoyancy = "RigidBody3D",
	KarstStamp = "ProceduralTerrain",
	KarstSlot = "KarstSmartObject",
	KarstDirector = "KarstDungeon",
	KarstDebugView = "DebtCollectorAI",
	KarstSuspicionIndicator = "DebtCollectorAI",
	KarstPathPreview = "NavGrid3D",
	KarstPlatformPlayer = "KarstPlatformLevel",
}
## These make sense only beside another.
const COMPANY = {
	KarstGroundAnchor = "ProceduralTerrain",
	KarstNavAgent = "NavGrid3D",
	KarstNavObstacle = "NavGrid3D",
	KarstCostVolume = "NavGrid3D",
	KarstStimulus = "DebtCollectorAI",
	KarstZone = "DebtCollectorAI",
	KarstSmartObject = "DebtCollectorAI",
}
const FILES = {
	save_preset = "stress.ron",
	load_preset = "stress.ron",
	save_edits = "stress.edits",
	load_edits = "stress.edits",
	export_heightmap = "stress.png",
	bake_scene = "stress.scn",
	save_bake = "stress.res",
	load_voxel_map = "stress.map",
	load_file = "stress.asc",
	load_file_async = "stress.asc",
}

## It holds the subject, and all that goes with it.
var stage = null
var bystander = null


func _ready():
	write_file("stress.asc", ELEVATION)
	write_file("stress.map", MAP)
	add_box(Vector3(30, 1, 30), Vector3.DOWN / 2)
	bystander = player(0, -3)


func make(type):
	var object = Api.make(type)
	if object is KarstRoad:
		object.curve = Curve3D.new()
		[Vector3(-6, 0, -5), Vector3(6, 0, 4)].map(object.curve.add_point)
	return with(object, SMALL.get(type, {})) if object else null


func subjects():
	var can_be_made = func(type):
		return not ClassDB.class_exists(type) or ClassDB.can_instantiate(type)
	return Api.classes().filter(can_be_made)


## Returns the node that does the work.
func stage_with(type, object):
	stage = Node3D.new()
	var node = place(type, object)
	add_child(stage)
	return node


func place(type, object):
	if object is KarstLayer:
		return place("ProceduralTerrain", with(make("ProceduralTerrain"), {layers = [object]}))
	if type in USERS:
		var user = make(USERS[type][0])
		var held = user.get(USERS[type][1])
		user.set(USERS[type][1], [object] if held is Array else object)
		return place(USERS[type][0], user)
	if object is not Node:
		return null
	if type in COMPANY:
		stage.add_child(make(COMPANY[type]))
	var parent = stage
	if type in PARENTS:
		parent = place(PARENTS[type], make(PARENTS[type]))
	elif object is KarstGroundAnchor:
		parent = attach(stage, Node3D.new())
	elif object is not Node3D and object is not Node2D:
		parent = attach(stage, CharacterBody3D.new(), {position = Vector3(1, 0.5, 1)})
		attach(parent, CollisionShape3D.new(), {shape = SphereShape3D.new()})
	parent.add_child(object)
	return object


## `instead` has a value for any type of argument that should not be a sensible one.
func call_all(type, object, instead = {}):
	for method in Api.methods(type):
		if is_instance_valid(object):
			var arguments = method.args.map(argument_for.bind(method, object))
			for index in arguments.size():
				if method.args[index].name != "path":
					arguments[index] = instead.get(method.args[index].type, arguments[index])
			if not null in arguments:
				object.callv(method.name, arguments)


func argument_for(argument, method, object):
	var far = argument.name in ["to", "goals", "target"]
	match argument.type:
		TYPE_STRING when argument.name == "path":
			return "user://" + FILES[method.name]
		TYPE_STRING when method.name == "load_state":
			return object.save_state()
		TYPE_OBJECT:
			return object_for(argument.class_name, object)
		TYPE_ARRAY:
			return [Vector3i(2 * int(far), 0, 0)]
		TYPE_DICTIONARY:
			return {id = "coin", kind = "consumable", count = 2}
	return {
		TYPE_NIL: 1,
		TYPE_BOOL: true,
		TYPE_INT: 1,
		TYPE_FLOAT: 0.5,
		TYPE_STRING: "coin" if argument.name == "id" else "",
		TYPE_STRING_NAME: &"target",
		TYPE_VECTOR2: Vector2(40 + 60 * int(far), 40),
		TYPE_VECTOR2I: Vector2i(3 * int(far), 1),
		TYPE_VECTOR3: Vector3(2 * int(far), 1.5, 0),
		TYPE_VECTOR3I: Vector3i(2 * int(far), 0, 0),
		TYPE_AABB: AABB(Vector3(-2, -2, -2), Vector3(4, 4, 4)),
		TYPE_PACKED_BYTE_ARRAY: FileAccess.get_file_as_bytes("res://frozen/land.edits"),
		TYPE_PACKED_VECTOR3_ARRAY: PackedVector3Array([Vector3.ZERO, Vector3.ONE]),
		TYPE_SIGNAL: ready,
	}[argument.type]


func object_for(type, object):
	match type:
		&"Node", &"Node3D", &"Object":
			return bystander
		&"KarstPath":
			return object.find_cell_path(Vector3i.ZERO, Vector3i.RIGHT)
		&"KarstPlatformRoute":
			return object.get_parent().find_route(Vector2.ZERO) if object.get_parent() else null
		&"TileMapLayer":
			var level = attach(
				stage if is_instance_valid(stage) else self, KarstPlatformLevel.new()
			)
			return level.get_layer()
	return ClassDB.instantiate(type)
