extends Node3D
## The only scene of an export of chosen scenes. It names no file of Karst's.


func _ready():
	var terrain = $ProceduralTerrain
	var is_eroded = terrain.load_preset("alpine") == OK and terrain.layers[-1] is KarstLayer
	terrain.layers += [KarstFlattenLayer.new()]
	terrain.resolution = Vector2i(65, 65)
	var has_land = terrain.generate() == OK and terrain.get_flow_map() != null
	add_child(KarstPlayer.new())
	var has_tree = load("res://addons/karst/trees/debt_collector.ron") is KarstBehaviorTree
	var has_stray_autoload = ProjectSettings.has_setting("autoload/_karst_export_0")
	if is_eroded and has_land and has_tree and not has_stray_autoload:
		print("smoke test passed: an export of chosen scenes has Karst")
	get_tree().quit()
