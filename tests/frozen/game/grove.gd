extends KarstScatter
## A scatter of plants that are grown from presets.

@export var plants: PackedStringArray = []


func _enter_tree() -> void:
	for index: int in range(get_child_count(), plants.size()):
		var plant: KarstLSystem = KarstLSystem.new()
		plant.load_preset(plants[index])
		plant.seed = index
		add_child(plant)
