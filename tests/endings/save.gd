extends SceneTree
## Saves one kind of file, and may be killed while it does. Arguments: FILE SEED


func _initialize():
	await process_frame
	var path = OS.get_cmdline_user_args()[0]
	var terrain = ProceduralTerrain.new()
	terrain.seed = int(OS.get_cmdline_user_args()[1])
	terrain.resolution = Vector2i(65, 65)
	terrain.layers = range(12).map(func(_index): return KarstNoiseLayer.new())
	root.add_child(terrain)
	print("saving")
	if save(path, terrain) == OK:
		print("saved")
	quit()


func save(path, terrain):
	match path.get_file():
		"preset.ron":
			[KarstWater.new(), KarstGrass.new(), KarstScatter.new()].map(terrain.add_child)
			return terrain.save_preset(path, true)
		"land.tscn":
			return terrain.bake_scene(path)
		"cells.res":
			var grid = NavGrid3D.new()
			root.add_child(grid)
			grid.bake()
			return grid.save_bake(path)
		"unlocks.ron":
			var loot = KarstLoot.new()
			loot.unlocks_path = path
			root.add_child(loot)
			return loot.unlock(str(terrain.seed).repeat(2000))
		"tree.ron":
			var draft = KarstTreeDraft.new()
			draft.load_file("res://addons/karst/trees/debt_collector.ron")
			return draft.save_file(path, terrain.seed == 1)
	terrain.flatten(Vector3.ZERO, 30.0)
	terrain.paint(Vector3.ZERO, 20.0, ProceduralTerrain.SURFACE_SAND)
	return terrain.call("save_edits" if "edits" in path.get_file() else "export_heightmap", path)
