@tool
extends "res://editor_suite.gd"

const LEVEL = """[gd_scene format=3]
[node name="Level" type="Node3D"]
[node name="Terrain" type="ProceduralTerrain" parent="."]
resolution = Vector2i(65, 65)
[node name="Grid" type="NavGrid3D" parent="."]
[node name="Collector" type="DebtCollectorAI" parent="."]
"""
const OUTER = """[gd_scene format=3]
[ext_resource type="PackedScene" path="res://scratch/level.tscn" id="1"]
[node name="Outer" type="Node3D"]
[node name="Level" parent="." instance=ExtResource("1")]
"""


func open(path):
	EditorInterface.open_scene_from_path(path)
	await frames(3)
	return EditorInterface.get_edited_scene_root()


func settle(level):
	await worker_done(func(): return level.get_node("Terrain").get_child_count(true) >= 2)


func counts(level):
	return level.get_children().map(func(child): return child.get_child_count(true))


func test_generated_children_are_never_doubled_saved_or_orphaned_and_change_no_scene():
	var path = project_file("level.tscn", LEVEL)
	var level = await open(path)
	await settle(level)
	var wanted = counts(level)
	var outer = await open(project_file("outer.tscn", OUTER))
	await settle(outer.get_child(0))
	check_equal(counts(outer.get_child(0)), wanted)
	await open(path)
	var orphans = Node.get_orphan_node_ids().size()
	var copy = level.duplicate()
	for turn in 3:
		level.add_child(copy)
		await settle(copy)
		check_equal(counts(copy), wanted)
		level.remove_child(copy)
	copy.free()
	GDExtensionManager.reload_extension("res://addons/karst/karst.gdextension")
	await worker_done(func(): return level.get_node("Terrain").get_mesh() != null)
	await frames(3)
	check_equal([counts(level), Node.get_orphan_node_ids().size()], [wanted, orphans])
	var tabs = (
		EditorInterface.get_base_control().find_children("", "EditorSceneTabs", true, false)[0]
	)
	var bar = tabs.find_children("", "TabBar", true, false)[0]
	var titles = range(bar.tab_count).map(bar.get_tab_title)
	# A changed scene has a star after its name.
	check("level" in titles and "outer" in titles, titles)
	var scene = PackedScene.new()
	scene.pack(level)
	check_equal(scene.get_state().get_node_count(), 4)
	await close()
	await open(SCRATCH + "/outer.tscn")
	await close()


func test_a_path_preview_follows_its_markers_and_can_be_undone():
	var level = await open(project_file("level.tscn", LEVEL))
	tools().get("_inspector").add_path_preview(level.get_node("Grid"))
	var preview = level.get_node("Grid/PathPreview")
	await worker_done(preview.get_previewed_path)
	preview.get_node("Goal").position = Vector3(9, 20, 9)
	await worker_done(func(): return preview.get_previewed_path().points[-1] == Vector3(9, 20, 9))
	check_equal(preview.get_previewed_path().status, KarstPath.STATUS_FOUND)
	history(level).undo()
	check_equal(level.get_node("Grid").get_child_count(), 0)
	await close()


func test_handles_set_ranges_and_move_stops_and_can_be_undone():
	var level = await open(project_file("level.tscn", LEVEL))
	var collector = with(level.get_node("Collector"), {player_debt = 500, scale = Vector3.ONE * 2})
	collector.patrol_route = Marker3D.new()
	level.add_child(collector.patrol_route)
	var camera = Camera3D.new()
	level.add_child(camera)
	camera.look_at_from_position(Vector3(0, 30, 5), Vector3.ZERO)
	var handles = tools().get("_gizmo")
	var gizmo = collector.get_gizmos().filter(func(it): return it.get_plugin() == handles)[0]
	var rows = [
		[collector, "angry_sight_radius", 5.0],
		[collector, "field_of_view", 74.0],
		[collector, "hearing_range", 5.0],
		[collector, "patrol_radius", 5.0],
		[collector.patrol_route, "position", Vector3(3, 0, -4)],
	]
	for id in rows.size():
		var row = rows[id]
		var before = row[0].get(row[1])
		handles._set_handle(gizmo, id, false, camera, camera.unproject_position(Vector3(3, 0, -4)))
		handles._commit_handle(gizmo, id, false, before, false)
		check_near(row[0].get(row[1]), row[2], 0.01)
		history(level).undo()
		check_equal(row[0].get(row[1]), before)
	await close()
