@tool
extends "res://editor_suite.gd"

const CHASE = """[gd_scene format=3]
[ext_resource type="Script" path="res://addons/karst/player/karst_player.gd" id="1"]
[node name="Level" type="Node3D"]
[node name="Terrain" type="ProceduralTerrain" parent="."]
amplitude = 0.0
[node name="Far" type="DebtCollectorAI" parent="."]
position = Vector3(90, 0, 0)
[node name="Near" type="DebtCollectorAI" parent="."]
patrol_radius = 0.0
[node name="Hero" type="CharacterBody3D" parent="."]
position = Vector3(0, 0, -5)
script = ExtResource("1")
"""


func rows(table):
	return table.get_root().get_children().map(
		func(item): return "%s=%s" % [item.get_text(0).strip_edges(), item.get_text(1)]
	)


func wait(milliseconds):
	var end = Time.get_ticks_msec() + milliseconds
	await worker_done(func(): return Time.get_ticks_msec() > end)


func test_the_tab_shows_a_running_game_only_while_it_is_open():
	EditorInterface.play_custom_scene(project_file("chase.tscn", CHASE))
	var debugger = tools().get("_debugger")
	var tab = debugger.get("_tabs")[0]
	await worker_done(debugger.get_session(0).is_active)
	await wait(1500)
	check_equal(rows(tab.tables.characters), [])
	var dock = tab.get_parent()
	while not dock.is_class("EditorDebuggerNode"):
		dock = dock.get_parent()
	if dock.has_method("make_visible"):
		dock.make_visible()
	else:
		plugin().make_bottom_panel_item_visible(dock)
	tab.show()
	await worker_done(func(): return rows(tab.tables.characters) == ["Far=patrol", "Near=chase"])
	await worker_done(func(): return rows(tab.tables.events).size() > 0)
	check(
		"Patrol=running" in rows(tab.tables.tree) and "target=unset" in rows(tab.tables.blackboard)
	)
	tab.tables.characters.get_root().get_child(1).select(0)
	await worker_done(func(): return "Chase=running" in rows(tab.tables.tree))
	check("target=Hero" in rows(tab.tables.blackboard), rows(tab.tables.blackboard))
	check("looks for Hero=seen" in rows(tab.tables.senses), rows(tab.tables.senses))
	plugin().hide_bottom_panel()
	await wait(500)
	tab.show_report({})
	await wait(500)
	check_equal(rows(tab.tables.characters), [])
	EditorInterface.stop_playing_scene()
