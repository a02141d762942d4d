extends "res://suite.gd"
## What the classes share.


func test_without_generate_on_ready_a_generator_waits_for_its_call():
	for row in [
		[ProceduralTerrain, "get_mesh"],
		[KarstLSystem, "get_mesh"],
		[KarstDungeon, "get_rooms"],
		[KarstPlatformLevel, "get_rooms"],
	]:
		var node = with(row[0].new(), {generate_on_ready = false})
		var heard = record(node, ["generated"])
		add(node)
		await frames(2)
		check(not node.call(row[1]) and heard.is_empty(), node.get_class())
		check_equal(node.generate(), OK)
		check(node.call(row[1]) and heard.size() == 1, node.get_class())
