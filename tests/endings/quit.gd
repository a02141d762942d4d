extends SceneTree
## Quits while all kinds of work are under way, after as many frames as its argument says.

const Errands = preload("res://errands.gd")


func _initialize():
	await process_frame
	for kind in Errands.KINDS:
		var scene = SubViewport.new()
		scene.own_world_3d = true
		root.add_child(scene)
		Errands.start(kind, scene)
	for frame in int(OS.get_cmdline_user_args()[0]):
		await process_frame
	print("quitting")
	quit()
