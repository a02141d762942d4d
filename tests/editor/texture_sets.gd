@tool
extends "res://editor_suite.gd"

const TextureSets = preload("res://addons/karst/editor/surfaces/texture_sets.gd")


## Returns each set's title, with the files of its albedo, normal, roughness, height and occlusion.
func sorted(files, chosen = [SCRATCH + "/"]):
	files.map(project_file.bind(""))
	var found = {}
	for each in TextureSets.find(chosen):
		found[each.title] = TextureSets.SLOTS.map(
			func(slot): return each.maps[slot].path.get_file() if each.maps.has(slot) else ""
		)
	files.map(func(file): DirAccess.remove_absolute(SCRATCH.path_join(file)))
	return found


func check_site(title, pattern, maps, others = []):
	var wanted = maps.map(func(map): return pattern % map if map else "")
	var files = (maps + others).filter(func(map): return map).map(func(map): return pattern % map)
	check_equal(sorted(files), {title: wanted})


func test_the_names_of_each_site_are_understood():
	check_site(
		"Ground 054",
		"Ground054%s.jpg",
		["Color", "NormalGL", "Roughness", "Displacement", "AmbientOcclusion"].map(
			func(map): return "_1K-JPG_" + map
		),
		["_1K-JPG_NormalDX", "_1K-JPG_Metalness", "_PREVIEW", "_1K-JPG"]
	)
	check_site(
		"Rough Metal Path 02",
		"rough_metal_path_02_%s_4k.png",
		["diff", "nor_gl", "rough", "disp", "ao"],
		["nor_dx", "arm", "spec", "metal", "bump"]
	)
	check_site("Mud", "mud_%s_1k.exr", ["col_1", "nor_dx", "arm", "", "arm"])
	check_site(
		"Vd 3 Kfcw",
		"vd3kfcw_2K_%s.jpg",
		["Albedo", "Normal", "Roughness", "Displacement", "AO"],
		["Bump", "Cavity", "Gloss", "Specular"]
	)
	check_site(
		"Ground Dirt 009",
		"GroundDirt009_%s_3K_METALNESS.JPG",
		["COL_VAR1", "NRM", "ROUGHNESS", "DISP16", "AO"],
		["COL_VAR2", "REFL", "GLOSS", "METALNESS"]
	)
	check_site(
		"Rocky Dunes 1",
		"rocky-dunes1%s.png",
		["_albedo", "_Normal-ogl", "_roughness", "_Height", "_ao"],
		["_normal-dx", "_metallic", "-preview"]
	)
	check_site("Moss", "Moss_%s.tga", ["Base_Color", "Normal_OpenGL", "", "Height", "Mixed_AO"])
	var packed = "OcclusionRoughnessMetallic"
	check_site("Old Moss", "OldMoss%s.png", ["BaseColor", "NormalMap", packed, "", packed])
	check_site("Scratch", "%s.png", ["albedo", "normal", "ORM", "height", "ORM"])


func test_one_map_finds_its_own_set_and_is_preferred():
	var files = ["a_diff_1k.png", "a_diff_4k.png", "a_nor_gl.png", "a_nor_dx.png", "a_2_diff.png"]
	var chosen = ["a_diff_4k.png", "a_nor_dx.png"]
	check_equal(
		sorted(files, chosen.map(func(file): return SCRATCH.path_join(file))),
		{"A": chosen + ["", "", ""]}
	)
	check_equal(
		sorted(["galets_é.png", "notes.txt"]), {"Galets É": ["galets_é.png", "", "", "", ""]}
	)
	check_equal(sorted([], ["res://nowhere/", "res://nowhere/notes.txt"]), {})


func test_the_normal_convention_is_set_only_if_the_name_says_it():
	var names = ["a_NormalGL", "a_nor_dx_2k", "a_Normal_DirectX", "a_normal", "dx_normal"]
	var conventions = names.map(
		func(file): return TextureSets.Map.new("res://%s.png" % file).normal_convention()
	)
	check_equal(conventions, [1, 2, 2, 0, 0])
