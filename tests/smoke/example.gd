extends SceneTree
## Plays the example that comes in the zip.


func _initialize():
	var example = load("res://addons/karst/example/example.tscn").instantiate()
	root.add_child(example)
	var caught = []
	example.get_node("Collector").target_caught.connect(func(who, _debt): caught.append(who))
	await create_timer(20).timeout
	var player = example.get_node("Player")
	var trees = example.get_node("Terrain/Forest").get_instance_count()
	if player in caught and player.is_on_floor() and trees > 0:
		print("the example works: the collector has caught the player among %d trees" % trees)
	quit()
