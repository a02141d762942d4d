@tool
extends "res://view_suite.gd"

const Trail = preload("res://addons/karst/editor/brushes/trail.gd")
const FOREST = """[node name="Trees" type="KarstScatter" parent="Terrain"]
mask = 0
"""


func heights_along(land, from, to):
	return range(21).map(func(step): return land.get_height_at(from.lerp(to, step / 20.0)))


func roughness(land, place):
	var heights = range(-3, 4).map(func(x): return land.get_height_at(place + Vector3.RIGHT * x))
	var bends = range(5).map(func(at): return heights[at] - 2 * heights[at + 1] + heights[at + 2])
	return bends.reduce(func(sum, bend): return sum + absf(bend), 0.0)


func count_near(scatter, place, radius):
	var box = AABB(place - Vector3(radius, 500, radius), Vector3(radius, 500, radius) * 2)
	return scatter.get_instance_ids(box).size()


func test_a_fast_stroke_has_no_gaps_and_is_one_step_that_marks_the_scene():
	var land = await open_valley()
	var before = heights_along(land, HERE, THERE)
	await choose(Kinds.Kind.RAISE)
	check(not is_unsaved())
	await drag([HERE, THERE], {}, 1)
	var after = heights_along(land, HERE, THERE)
	check(range(21).all(func(at): return after[at] > before[at] + 0.15), [before, after])
	check_equal([history(land).get_history_count(), is_unsaved()], [1, true])
	check_equal(EditorInterface.get_selection().get_selected_nodes(), [land])
	await undo()
	check_equal([heights_along(land, HERE, THERE), land.edits, is_unsaved()], [before, null, false])
	await redo()
	check_equal(heights_along(land, HERE, THERE), after)


func test_a_flick_that_is_over_before_the_editor_hears_of_it_is_a_whole_stroke():
	var land = await open_valley()
	await choose(Kinds.Kind.HOLE)
	move_to(HERE)
	set_button(true, {button_mask = 0})
	for place in [Vector3.ZERO, THERE]:
		move_to(place, {button_mask = 0})
	await frames(2)
	check_equal([HERE, Vector3.ZERO, THERE].map(land.is_hole_at), [true, true, true])
	check_equal(history(land).get_history_count(), 1)
	set_button(false)


func test_dabs_are_the_same_at_any_frame_rate():
	var strokes = [10, 30, 240].map(
		func(rate):
			var trail = Trail.new()
			trail.move_to(Vector4(0, 0, 0, 1))
			var dabs = trail.take_dabs(0.0, 5.0)
			for frame in 2 * rate:
				trail.move_to(Vector4(minf((frame + 1.0) / rate, 1.0) * 40.5, 0, 0, 1))
				dabs += trail.take_dabs(1.0 / rate, 5.0)
			return dabs
	)
	check_equal(strokes.map(func(dabs): return dabs.size()), [101, 101, 101])
	for index in 101:
		check_near(strokes[0][index].x, strokes[2][index].x, 0.001)


func test_each_brush_does_its_work_and_modifiers_change_it():
	var land = await open_valley()
	var generated = land.get_height_at(HERE)
	await choose(Kinds.Kind.LOWER)
	await drag([HERE])
	var low = land.get_height_at(HERE)
	await drag([HERE], {ctrl_pressed = true}, 30)
	check(low < generated - 0.1 and land.get_height_at(HERE) > generated + 0.5)
	land.raise(HERE, 1.5, 3.0)
	var rough = roughness(land, HERE)
	await drag([HERE], {shift_pressed = true}, 30)
	check(roughness(land, HERE) < rough / 3)
	await choose(Kinds.Kind.ERODE)
	var whole = heights_along(land, HERE, THERE)
	await drag([HERE])
	check(heights_along(land, HERE, THERE) != whole)
	await choose(Kinds.Kind.HOLE)
	await drag([HERE, THERE])
	await drag([THERE], {ctrl_pressed = true})
	check_equal([HERE, THERE].map(land.is_hole_at), [true, false])
	await choose(Kinds.Kind.ERASE)
	await drag([HERE])
	check(not land.is_hole_at(HERE))
	check_near(land.get_height_at(HERE), generated, 0.01)
	await choose(Kinds.Kind.RAMP)
	var ends = [land.get_height_at(HERE), land.get_height_at(THERE)]
	await drag([HERE, Vector3(0, 0, -30), THERE])
	check_near(land.get_height_at(HERE.lerp(THERE, 0.3)), lerpf(ends[0], ends[1], 0.3), 0.05)
	await choose(Kinds.Kind.FLATTEN)
	check(absf(ends[0] - ends[1]) > 0.5)
	await drag([HERE, THERE], {}, 50)
	check_near(land.get_height_at(THERE), ends[0], 0.05)
	check_equal(history(land).get_history_count(), 9)


func test_a_pen_presses_gently_and_its_eraser_inverts():
	var land = await open_valley()
	await choose(Kinds.Kind.RAISE)
	var rises = []
	for pen in [{}, {pressure = 0.25}, {pressure = 1.0, pen_inverted = true}]:
		var before = land.get_height_at(HERE)
		move_to(HERE, pen)
		set_button(true)
		set_button(false)
		rises.append(land.get_height_at(HERE) - before)
	check_near(rises[1] / rises[0], 0.25, 0.01)
	check_near(rises[2] / rises[0], -1.0, 0.01)


func test_keys_choose_and_size_brushes_and_escape_cancels():
	var land = await open_valley()
	move_to(HERE)
	await type(KEY_X)
	check_equal(brushes().toolbar.kind, Kinds.Kind.HOLE)
	for key in [KEY_R, KEY_BRACKETRIGHT, KEY_MINUS]:
		await type(key)
	var options = brushes().options
	check_equal([brushes().toolbar.kind, options.strength.value], [Kinds.Kind.RAISE, 45.0])
	move_to(HERE)
	await frames(2)
	check(options.diameter.value > 13 and options.visible and brushes().cursor.visible)
	check_near(brushes().cursor.position.x, HERE.x, 0.1)
	set_button(true)
	await frames(5)
	check(not land.edits.is_empty())
	await type(KEY_ESCAPE)
	set_button(false)
	check_equal([land.edits, history(land).has_undo()], [null, false])
	await type(KEY_ESCAPE)
	check(not options.visible and not brushes().cursor.visible and brushes().toolbar.visible)


func test_a_stroke_beside_the_land_or_a_tiny_or_huge_one_does_no_harm():
	var land = await open_valley()
	await choose(Kinds.Kind.RAISE)
	await drag([Vector3(0, 0, -72)])
	check_equal([land.edits, is_unsaved()], [null, false])
	for size in [0.5, 1e6]:
		brushes().options.diameter.value = size
		await drag([HERE, Vector3(0, 0, -72), THERE], {}, 1)
		check_equal(land.get_last_error(), "")
	check_equal(history(land).get_history_count(), 2)


func test_built_in_images_and_a_file_shape_the_brush():
	var land = await open_valley()
	await choose(Kinds.Kind.RAISE)
	var picker = brushes().options.picker
	var half = Image.create(16, 16, false, Image.FORMAT_RGBA8)
	half.fill(Color(1, 1, 1, 0))
	half.fill_rect(Rect2i(8, 0, 8, 16), Color.WHITE)
	half.save_png("user://half.png")
	picker.add_file("user://half.png")
	var sides = [HERE + Vector3.LEFT * 2, HERE + Vector3.RIGHT * 2]
	var before = sides.map(land.get_height_at)
	await drag([HERE])
	check(land.get_height_at(sides[0]) == before[0] and land.get_height_at(sides[1]) > before[1])
	var shapes = {}
	for item in range(5, -1, -1):
		await undo()
		picker.select(item)
		picker.item_selected.emit(item)
		await drag([HERE], {}, 0)
		shapes[land.edits.data] = true
	check_equal(shapes.size(), 6)
	EditorInterface.get_editor_settings().set_project_metadata("karst", "brush_images", [])


func test_endless_land_is_sculpted_far_from_the_origin():
	var land = await open_valley("endless = true\nview_distance = 150.0\n")
	var far = Vector3(3000, 0, -2000)
	far.y = land.get_height_at(far)
	camera().look_at_from_position(far + Vector3(0, 60, 10), far)
	await sculpt(far)


func test_instances_are_added_removed_and_restored_and_outlast_a_new_name():
	var land = await open_valley(FOREST)
	var trees = land.get_node("Trees")
	await worker_done(trees.get_instance_count)
	await select([trees])
	brushes().options.diameter.value = 30
	var count = count_near(trees, HERE, 10)
	await choose(Kinds.Kind.REMOVE)
	await drag([HERE])
	check(count > 0 and trees.edit_name == "Trees")
	trees.name = "Firs"
	await frames(3)
	check_equal(count_near(trees, HERE, 10), 0)
	await choose(Kinds.Kind.ADD)
	await drag([HERE])
	check_equal([count_near(trees, HERE, 10), count_near(trees, HERE, 0.2)], [1, 1])
	await drag([HERE], {}, 90)
	check(count_near(trees, HERE, 10) > 3)
	await undo()
	await undo()
	await choose(Kinds.Kind.RESTORE)
	await drag([HERE])
	check_equal(count_near(trees, HERE, 10), count)
	await undo()
	await undo()
	check_equal([trees.edit_name, land.edits, history(land).has_undo()], ["", null, false])


func test_a_duplicated_scatter_without_density_is_painted_by_itself():
	var twin = '[node name="Rocks" type="KarstScatter" parent="Terrain"]\nedit_name = "Trees"\n'
	var land = await open_valley(FOREST + 'edit_name = "Trees"\n' + twin + "density = 0.0\n")
	await select([land.get_node("Rocks")])
	await choose(Kinds.Kind.ADD)
	await drag([HERE])
	var scatters = [land.get_node("Trees"), land.get_node("Rocks")]
	check_equal(scatters.map(count_near.bind(HERE, 0.2)), [0, 1])


func test_a_stamp_is_selected_by_a_click_only_without_a_brush_and_shows_its_rim():
	# The transform gizmo of the selected terrain would take a click near the origin.
	var place = Vector3(-42, 0, -45)
	var hill = '[node name="Hill" type="KarstStamp" parent="Terrain"]\nsize = Vector2(40, 20)\n'
	var land = await open_valley(hill)
	var stamp = land.get_node("Hill")
	stamp.position = place
	await choose(Kinds.Kind.SMOOTH)
	await click(pixel_of(place))
	check_equal(EditorInterface.get_selection().get_selected_nodes(), [land])
	await type(KEY_ESCAPE)
	await click(pixel_of(place))
	check_equal(EditorInterface.get_selection().get_selected_nodes(), [stamp])
	check(not brushes().toolbar.visible)
	for point in stamp.global_transform * tools().get("_stamp_gizmo").outline(stamp, 1.0, false):
		check_near(point.y, land.get_height_at(point), 0.001)
		check_near(Vector2((point.x - place.x) / 20, (point.z - place.z) / 10).length(), 1.0, 0.001)
