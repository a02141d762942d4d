extends "res://grid_suite.gd"


func flat(rows, properties = {}):
	var text = "type octile\nheight %d\nwidth %d\nmap\n" % [rows.size(), rows[0].length()]
	var made = add(NavGrid3D.new(), properties.merged({bake_on_ready = false}))
	check_equal(made.load_voxel_map(write_file("team.map", text + "\n".join(rows))), OK)
	return made


func row(columns, z = 0):
	return columns.map(func(x): return Vector3i(x, 0, z))
