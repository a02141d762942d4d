@tool
extends "res://view_suite.gd"

const Catalog = preload("res://addons/karst/editor/surfaces/catalog.gd")
const Widgets = preload("res://addons/karst/editor/widgets.gd")
const SNOW = ProceduralTerrain.SURFACE_SNOW
const MAPS = [
	"Mud_1K_Color.png",
	"Mud_1K_NormalDX.png",
	"Mud_1K_Displacement.png",
	"path_diff_2k.png",
	"path_arm_2k.png",
	"path_preview.png",
]


func palette():
	return brushes().palette


func names():
	return range(palette().list.item_count).map(palette().list.get_item_text)


func along(ask):
	return range(11).map(func(step): return ask.call(HERE.lerp(THERE, step / 10.0)))


func all_of(index):
	return range(11).map(func(_step): return index)


func import_maps():
	DirAccess.make_dir_absolute(SCRATCH)
	var files = EditorInterface.get_resource_filesystem()
	var paths = MAPS.map(func(file): return SCRATCH.path_join(file))
	for path in paths:
		var image = Image.create(8, 8, false, Image.FORMAT_RGB8)
		image.fill(Color.RED)
		image.save_png(path)
	files.scan()
	await worker_done(func(): return not files.is_scanning() and paths.all(ResourceLoader.exists))
	await frames(3)


func click_item(index):
	var list = palette().list
	list.get_v_scroll_bar().value = list.get_item_rect(index).position.y
	var scrolled = Vector2(0, list.get_v_scroll_bar().value)
	await click(list.global_position + list.get_item_rect(index).get_center() - scrolled)
	check_equal(palette().chosen(), index)


func drop(paths):
	var middle = palette().list.get_global_rect().get_center()
	palette().force_drag({type = "files_and_dirs", files = PackedStringArray(paths)}, null)
	move_to_pixel(middle)
	set_button(false)
	await frames(3)


func inspected(script_file):
	var found = EditorInterface.get_inspector().find_children("", "EditorProperty", true, false)
	return found.filter(
		func(it): return it.get_script() and it.get_script().resource_path.ends_with(script_file)
	)


func shows_warning():
	var dock = EditorInterface.get_base_control().find_children("", "SceneTreeDock", true, false)[0]
	var editor = dock.find_children("", "SceneTreeEditor", true, false)
	var item = editor[0].find_children("", "Tree", true, false)[0].get_root().get_child(0)
	var tips = range(item.get_button_count(0)).map(
		func(at): return item.get_button_tooltip_text(0, at)
	)
	return tips.any(func(tip): return "warning" in tip)


func test_one_pass_covers_and_is_erased_picked_undone_and_saved():
	var land = await open_valley()
	var by_rule = along(land.get_surface_at)
	await choose(Kinds.Kind.PAINT)
	check_equal(names(), ["Grass", "Dirt", "Sand", "Scree", "Rock", "Snow"])
	check_equal(names(), land.make_built_in_surfaces().map(func(it): return it.resource_name))
	var grass = palette().list.get_item_icon(0).get_image().get_pixel(9, 9)
	check(grass.g > grass.b * 1.3, grass)
	await click_item(SNOW)
	await drag([HERE, THERE], {}, 1)
	check(along(land.get_surface_weights_at).all(func(shares): return shares[SNOW] > 0.97))
	check_equal(history(land).get_current_action_name(), "Paint")
	await click_item(0)
	await drag([HERE], {shift_pressed = true})
	check_equal([palette().chosen(), brushes().caption.text], [SNOW, "Snow"])
	await click_item(0)
	await click(palette().dropper.get_global_rect().get_center())
	await drag([THERE])
	check_equal([palette().chosen(), history(land).get_history_count()], [SNOW, 1])
	await drag([HERE, THERE], {ctrl_pressed = true}, 1)
	check(by_rule != all_of(SNOW))
	check_equal(along(land.get_surface_at), by_rule)
	await undo()
	EditorInterface.save_scene_as(SCRATCH + "/valley.tscn", false)
	check_equal(land.edits.resource_path, SCRATCH + "/valley.terrain.edits.res")
	await close()
	land = await open(SCRATCH + "/valley.tscn")
	check_equal(along(land.get_surface_at), all_of(SNOW))


func test_paint_has_its_own_strength_and_a_weak_one_blends():
	var land = await open_valley()
	await choose(Kinds.Kind.PAINT)
	palette().choose(SNOW)
	brushes().options.strength.value = 20
	await drag([HERE, THERE], {}, 1)
	var share = land.get_surface_weights_at(HERE.lerp(THERE, 0.5))[SNOW]
	check(share > 0.05 and share < 0.6, share)
	await undo()
	await drag([HERE, THERE], {}, 60)
	check(land.get_surface_weights_at(THERE)[SNOW] < share)
	brushes().options.strength.value = 100
	await choose(Kinds.Kind.RAISE)
	check_equal([brushes().options.strength.value, palette().visible], [50.0, false])


func test_the_palette_follows_the_built_in_colours():
	var land = await open_valley()
	await choose(Kinds.Kind.PAINT)
	Widgets.set_undoably("Colour", land, &"snow_color", Color.RED)
	await eventually(func(): return palette().list.get_item_icon_modulate(SNOW).g < 0.1, 3)


func test_a_full_terrain_or_a_set_without_colour_adds_nothing():
	await import_maps()
	var land = await open_valley()
	await choose(Kinds.Kind.PAINT)
	DirAccess.remove_absolute(SCRATCH.path_join(MAPS[0]))
	await drop([SCRATCH.path_join(MAPS[1])])
	check_equal([land.surfaces, history(land).has_undo()], [[], false])
	land.surfaces = range(32).map(func(_index): return null)
	await drop([SCRATCH + "/"])
	check_equal([land.surfaces.size(), history(land).has_undo()], [32, false])


func test_biomes_are_offered_once_there_are_any_and_shown_as_they_are_painted():
	var land = await open_valley()
	check(not brushes().toolbar.offers(Kinds.Kind.PAINT_BIOME))
	land.biomes = [null, with(KarstBiome.new(), {resource_name = "Bog", paint_only = true})]
	await seconds(0.5)
	await choose(Kinds.Kind.PAINT_BIOME)
	check_equal(names(), ["Biome 0", "Bog"])
	await drag([Vector3(0, 0, -25)])
	await eventually(shows_warning, 3)
	await click_item(1)
	await drag([HERE, THERE])
	check_equal([along(land.get_biome_at), brushes().caption.text], [all_of(1), "Bog"])
	var overlay = brushes().biome_overlay
	await eventually(func(): return not shows_warning(), 3)
	await eventually(func(): return overlay.color_at(Vector3(0, 0, 5)).a > 0.9, 5)
	check_near(overlay.color_at(THERE).h, Catalog.biome_color(1).h, 0.01)
	await drag([THERE], {ctrl_pressed = true})
	check_equal([land.get_biome_at(THERE), brushes().caption.text], [-1, "No biome"])
	await eventually(func(): return overlay.color_at(THERE).a < 0.1, 5)
	land.biomes = []
	await seconds(0.5)
	check_equal([brushes().toolbar.kind, overlay.visible], [Kinds.Kind.NONE, false])


func test_dropped_sets_follow_the_built_in_surfaces_and_keep_the_paint():
	await import_maps()
	var land = await open_valley()
	await choose(Kinds.Kind.PAINT)
	palette().choose(SNOW)
	await drag([HERE])
	var before = along(land.get_surface_at)
	await drop([SCRATCH + "/Mud_1K_Displacement.png"])
	check_equal([names().slice(5), palette().chosen()], [["Snow", "Mud"], 6])
	check_equal(along(land.get_surface_at), before)
	await drop([SCRATCH + "/"])
	check_equal([names().slice(6), palette().chosen()], [["Mud", "Path"], 7])
	check_equal(palette().list.get_item_icon(7).get_image().get_pixel(9, 9), Color.RED)
	var mud = land.surfaces[6]
	var path = land.surfaces[7]
	check_equal(mud.normal_convention, KarstSurface.NORMAL_DIRECTX)
	check_equal(mud.albedo_texture.resource_path.get_file(), MAPS[0])
	check(path.roughness_texture != null and path.roughness_texture == path.occlusion_texture)
	await drag([THERE])
	check_equal(land.get_surface_at(THERE), 7)
	for step in 3:
		await undo()
	await seconds(0.5)
	check_equal([land.surfaces, names().size(), palette().chosen()], [[], 6, SNOW])
	await redo()
	check_equal(land.surfaces.back(), mud)


func test_a_saved_scene_names_its_textures_and_holds_nothing_generated():
	await import_maps()
	var land = await open_valley()
	project_file("copy.gdshader", load("res://addons/karst/shaders/terrain.gdshader").code)
	await choose(Kinds.Kind.PAINT)
	await drop([SCRATCH + "/"])
	await drag([HERE])
	for material in [null, with(ShaderMaterial.new(), {shader = load(SCRATCH + "/copy.gdshader")})]:
		land.material = material
		await seconds(0.5)
		EditorInterface.save_scene_as(SCRATCH + "/valley.tscn", false)
		var text = FileAccess.get_file_as_string(SCRATCH + "/valley.tscn")
		var types = RegEx.create_from_string('sub_resource type="(\\w+)"').search_all(text)
		for type in types.map(func(found): return found.get_string(1)):
			check(type in ["KarstSurface", "KarstMask", "ShaderMaterial"], type)
		check_contains(text, "Mud_1K_Color.png")
		check(text.length() < 12000 and "metadata/" not in text, text)


func test_the_inspector_edits_built_in_surfaces_and_finds_other_maps():
	await import_maps()
	var land = await open_valley()
	button(EditorInterface.get_inspector(), "Edit Built-in Surfaces").pressed.emit()
	check_equal(land.surfaces.size(), 6)
	var surface = KarstSurface.new()
	land.surfaces += [surface]
	await eventually(shows_warning, 3)
	var own = GradientTexture2D.new()
	with(surface, {normal_texture = load(SCRATCH.path_join(MAPS[1])), height_texture = own})
	EditorInterface.edit_resource(surface)
	await frames(3)
	button(EditorInterface.get_inspector(), "Find Other Maps").pressed.emit()
	check_equal(surface.albedo_texture, load(SCRATCH.path_join(MAPS[0])))
	check_equal([surface.resource_name, surface.height_texture], ["Mud", own])
	await eventually(func(): return not shows_warning(), 3)
	history(land).undo()
	check_equal([surface.albedo_texture, surface.resource_name], [null, ""])


func test_a_mask_lists_the_surfaces_of_the_selected_terrain_by_name():
	var land = await open_valley('[node name="Trees" type="KarstScatter" parent="Terrain"]\n')
	var mask = with(KarstMask.new(), {kind = KarstMask.KIND_SURFACE, surface = 9})
	await select([land.get_node("Trees")])
	EditorInterface.edit_resource(mask)
	await frames(3)
	var menu = inspected("index_property.gd")[0].menu
	check_equal([menu.text, menu.get_item_text(4)], ["9: (missing)", "4: Rock"])
	menu.item_selected.emit(4)
	check_equal(mask.surface, ProceduralTerrain.SURFACE_ROCK)
	await select([root()])
	EditorInterface.edit_resource(mask)
	await frames(3)
	check_equal(inspected("index_property.gd"), [])
