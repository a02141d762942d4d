extends "res://suite.gd"

const Errands = preload("res://errands.gd")


func check_nothing_is_left(leave):
	for kind in Errands.KINDS:
		for wait in [0, 1, 4]:
			note_case("%s after %d frames" % [kind, wait])
			var before = Performance.get_monitor(Performance.OBJECT_NODE_COUNT)
			var orphans = Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT)
			var scene = Node3D.new()
			get_tree().root.add_child(scene)
			Errands.start(kind, scene)
			for frame in wait:
				await get_tree().process_frame
			await leave.call(scene)
			await frames(3)
			check_equal(Performance.get_monitor(Performance.OBJECT_NODE_COUNT), before, kind)
			check_equal(
				Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT), orphans, kind
			)


func test_busy_nodes_may_be_freed_in_either_order():
	for end in [0, -1]:
		await check_nothing_is_left(
			func(scene):
				while scene.get_child_count() > 0:
					scene.get_child(end).free()
					await get_tree().process_frame
				scene.free()
		)


func test_the_scene_may_change_while_they_are_busy():
	var runner = get_tree().current_scene
	await check_nothing_is_left(
		func(scene):
			var next = Node.new()
			var packed = PackedScene.new()
			packed.pack(next)
			next.free()
			get_tree().current_scene = scene
			get_tree().change_scene_to_packed(packed)
			await get_tree().scene_changed
			get_tree().current_scene.free()
	)
	get_tree().current_scene = runner
