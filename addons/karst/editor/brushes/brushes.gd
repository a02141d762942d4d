@tool
extends Node
## Offers brushes for the selected terrain or scatter, and turns the 3D view's input into strokes.

const Widgets: GDScript = preload("../widgets.gd")
const EditFiles: GDScript = preload("../terrain/edit_files.gd")
const Kinds: GDScript = preload("kinds.gd")
const Toolbar: GDScript = preload("toolbar.gd")
const Options: GDScript = preload("options.gd")
const Cursor: GDScript = preload("cursor.gd")
const Palette: GDScript = preload("palette.gd")
const Caption: GDScript = preload("caption.gd")
const BiomeOverlay: GDScript = preload("biome_overlay.gd")
const Pointer: GDScript = preload("pointer.gd")
const Stroke: GDScript = preload("stroke.gd")
const GroundStroke: GDScript = preload("ground_stroke.gd")
const ScatterStroke: GDScript = preload("scatter_stroke.gd")
## These choose the editor's own tools, so they put the brush down.
const EDITOR_TOOL_KEYS: Array[Key] = [KEY_Q, KEY_W, KEY_E]
const VIEW_COUNT: int = 4
## Each of the editor's views draws the transform gizmo on a layer of its own.
const FIRST_GIZMO_LAYER: int = 1 << 27
## No signal tells of a change within a terrain's surfaces or biomes, so they are read this often.
const REFRESH_SECONDS: float = 0.25

var toolbar: Toolbar = Toolbar.new()
var options: Options = Options.new()
var cursor: Cursor = Cursor.new()
var palette: Palette = Palette.new()
var caption: Caption = Caption.new()
var biome_overlay: BiomeOverlay = BiomeOverlay.new()

var _target: Node3D = null
var _pointer: Pointer = Pointer.new()
var _stroke: Stroke = null
var _is_inverted: bool = false
var _is_shifted: bool = false
## What the cursor was last drawn for. Drawing it in every frame would keep the editor from resting.
var _drawn: Array = []


func _init() -> void:
	add_child(cursor)
	add_child(caption)
	add_child(biome_overlay)
	var timer: Timer = Timer.new()
	timer.wait_time = REFRESH_SECONDS
	timer.autostart = true
	timer.timeout.connect(_refresh)
	add_child(timer)
	toolbar.kind_changed.connect(_on_kind_changed)
	options.changed.connect(_on_options_changed)
	EditorInterface.get_selection().selection_changed.connect(_on_selection_changed)
	EditorInterface.get_editor_undo_redo().version_changed.connect(_redraw_cursor)
	EditorInterface.get_editor_undo_redo().version_changed.connect(biome_overlay.forget)


func _ready() -> void:
	_on_selection_changed()


func _notification(what: int) -> void:
	if what == NOTIFICATION_APPLICATION_FOCUS_OUT:
		_finish_stroke()
	elif what == NOTIFICATION_EXIT_TREE:
		_show_transform_gizmo(true)


func _process(delta: float) -> void:
	if _stroke != null:
		_stroke.advance(delta)
	_update_cursor()


## Returns whether the event was meant for a brush.
func handle_input(camera: Camera3D, event: InputEvent) -> bool:
	if _terrain() == null:
		return false
	if event is InputEventKey:
		var is_used: bool = _handle_key(event)
		if is_used:
			get_viewport().set_input_as_handled()
		return is_used
	if event is not InputEventMouse or toolbar.kind == Kinds.Kind.NONE:
		return false
	var mouse: InputEventMouse = event
	var pixel_before: Vector2 = _pointer.pixel
	_pointer.follow(camera, mouse)
	_is_inverted = mouse.is_command_or_control_pressed()
	_is_shifted = mouse.shift_pressed
	if _stroke != null:
		_continue_stroke(mouse, pixel_before)
		return true
	var button: InputEventMouseButton = event as InputEventMouseButton
	if button == null or button.button_index != MOUSE_BUTTON_LEFT:
		return false
	# Some navigation schemes orbit with Alt and the left button.
	var is_alone: bool = button.button_mask & ~MOUSE_BUTTON_MASK_LEFT == 0
	if button.pressed and is_alone and not button.alt_pressed:
		if _kind_now() == Kinds.Kind.PICK:
			palette.pick_at(_pointer.ground(_terrain()))
		else:
			_begin_stroke()
	return not button.alt_pressed


## Takes up the Paint brush with a surface, if its terrain is selected.
func paint_with(terrain: ProceduralTerrain, surface: int) -> void:
	if terrain == _target:
		toolbar.kind = Kinds.Kind.PAINT
		palette.choose(surface)


func _terrain() -> ProceduralTerrain:
	if not is_instance_valid(_target) or not _target.is_inside_tree():
		return null
	return _target if _target is ProceduralTerrain else (_target as KarstScatter).get_terrain()


func _kind_now() -> Kinds.Kind:
	if _stroke != null:
		return _stroke.kind
	if palette.dropper.button_pressed:
		return Kinds.Kind.PICK
	return Kinds.modified(toolbar.kind, _is_inverted != _pointer.is_pen_inverted, _is_shifted)


func _handle_key(event: InputEventKey) -> bool:
	var has_brush: bool = toolbar.kind != Kinds.Kind.NONE
	if event.keycode == KEY_SHIFT:
		_is_shifted = event.pressed
	elif event.keycode == (KEY_META if OS.has_feature("macos") else KEY_CTRL):
		_is_inverted = event.pressed
	# While the right button is held, keys fly the camera.
	if not event.pressed or Input.is_mouse_button_pressed(MOUSE_BUTTON_RIGHT):
		return false
	var key: Key = event.get_keycode_with_modifiers()
	if _stroke != null:
		if event.keycode == KEY_ESCAPE:
			_take_stroke().undo()
			biome_overlay.forget()
		options.handle_key(event.keycode)
		# Undoing, saving or changing tabs must wait for the end of the stroke.
		return true
	if has_brush and (key == KEY_ESCAPE or key in EDITOR_TOOL_KEYS):
		toolbar.kind = Kinds.Kind.NONE
		return key == KEY_ESCAPE
	# R is also the editor's key for scaling.
	if toolbar.offers(Kinds.KEYS.get(key, Kinds.Kind.NONE)) and (has_brush or key != KEY_R):
		toolbar.kind = Kinds.KEYS[key]
		return true
	# On many keyboards, typing a bracket takes a modifier.
	return has_brush and (options.handle_key(key) or options.handle_key(event.unicode as Key))


func _begin_stroke() -> void:
	var terrain: ProceduralTerrain = _terrain()
	for node: Node in [terrain, _target]:
		if not EditFiles.is_saved_with(node, EditorInterface.get_edited_scene_root()):
			var advice: String = "%s is in another scene. Open that, or turn on Editable Children."
			Widgets.show_error(advice % node.name)
			return
	if terrain.edits != null and not terrain.edits.get_last_error().is_empty():
		Widgets.show_error(terrain.edits.get_last_error())
		return
	var kind: Kinds.Kind = _kind_now()
	var brush: KarstBrush = options.make_brush(kind, terrain)
	if _target is KarstScatter:
		_stroke = ScatterStroke.new(kind, _target, brush)
	else:
		var stroke: GroundStroke = GroundStroke.new(kind, terrain, brush)
		stroke.spins = options.spin.button_pressed
		stroke.index = palette.chosen()
		if toolbar.kind == Kinds.Kind.PAINT_BIOME:
			stroke.dabbed.connect(biome_overlay.forget_around)
		_stroke = stroke
	_stroke.move_to(_pointer.ground(terrain), _pointer.pressure)
	# If a script changes the tab, the history is no longer this scene's. So no step is added.
	terrain.tree_exiting.connect(_take_stroke)


func _continue_stroke(event: InputEventMouse, pixel_before: Vector2) -> void:
	_stroke.press(_pointer.pressure)
	for point: Vector3 in _pointer.ground_since(pixel_before, _stroke.terrain):
		_stroke.move_to(point, _pointer.pressure)
	var button: InputEventMouseButton = event as InputEventMouseButton
	if button != null and button.button_index == MOUSE_BUTTON_LEFT and not button.pressed:
		_finish_stroke()
	elif event.button_mask & MOUSE_BUTTON_MASK_LEFT == 0:
		# The release was lost, or is still to come. On X11, late events have the present buttons.
		_finish_stroke.call_deferred()


func _finish_stroke() -> void:
	if _stroke != null:
		_take_stroke().finish()


func _take_stroke() -> Stroke:
	var stroke: Stroke = _stroke
	_stroke = null
	stroke.terrain.tree_exiting.disconnect(_take_stroke)
	_redraw_cursor()
	return stroke


func _update_cursor() -> void:
	var terrain: ProceduralTerrain = _terrain()
	if terrain == null or not (_stroke != null or _pointer.is_in_view()):
		# Biomes may be changed in the inspector while the mouse is away.
		biome_overlay.forget()
		_drawn = []
		_hide_cursor()
		return
	var kind: Kinds.Kind = _kind_now()
	var state: Array = [kind, _pointer.pixel, _pointer.camera.global_transform]
	if state == _drawn:
		return
	_drawn = state
	var point: Vector3 = _pointer.ground(terrain)
	var is_ramp: bool = _stroke != null and kind == Kinds.Kind.RAMP and _stroke.start.is_finite()
	if is_ramp:
		cursor.show_brush(kind, _stroke.brush, _stroke.start, (_stroke as GroundStroke).end)
	elif point.is_finite():
		cursor.show_brush(kind, options.make_brush(kind, terrain), point, point)
		if toolbar.kind in Kinds.PAINTS:
			_show_what_lies_at(point, terrain)
	else:
		_hide_cursor()


func _show_what_lies_at(point: Vector3, terrain: ProceduralTerrain) -> void:
	caption.show_at(_pointer.window_pixel(), palette.name_at(point) if _stroke == null else "")
	if toolbar.kind == Kinds.Kind.PAINT_BIOME:
		var distance: float = point.distance_to(_pointer.camera.global_position)
		var radius: float = options.make_brush(toolbar.kind, terrain).radius
		biome_overlay.show_around(terrain, point, radius, distance)


func _hide_cursor() -> void:
	cursor.hide()
	caption.hide()
	biome_overlay.hide()


func _redraw_cursor() -> void:
	_drawn = []


func _on_selection_changed() -> void:
	_finish_stroke()
	var nodes: Array[Node] = EditorInterface.get_selection().get_selected_nodes()
	var node: Node = nodes[0] if nodes.size() == 1 else null
	_target = node if node is ProceduralTerrain or node is KarstScatter else null
	_offer_brushes()
	palette.show_for(toolbar.kind, _terrain())


func _offer_brushes() -> void:
	var kinds: Array[Kinds.Kind] = []
	if _target != null:
		kinds.assign(Kinds.FOR_TERRAINS if _target is ProceduralTerrain else Kinds.FOR_SCATTERS)
	if _target is ProceduralTerrain and (_target as ProceduralTerrain).biomes.is_empty():
		kinds.erase(Kinds.Kind.PAINT_BIOME)
	toolbar.offer(kinds)


func _refresh() -> void:
	var terrain: ProceduralTerrain = _terrain()
	if terrain == null or terrain != _target or _stroke != null:
		return
	if toolbar.offers(Kinds.Kind.PAINT_BIOME) == terrain.biomes.is_empty():
		_offer_brushes()
	palette.refresh()


func _on_kind_changed() -> void:
	_finish_stroke()
	options.show_for(toolbar.kind)
	palette.show_for(toolbar.kind, _terrain())
	set_process(toolbar.kind != Kinds.Kind.NONE)
	_show_transform_gizmo(toolbar.kind == Kinds.Kind.NONE)
	_hide_cursor()


## It cannot be used while a brush is in hand, and would hide the land.
func _show_transform_gizmo(is_shown: bool) -> void:
	for view: int in VIEW_COUNT:
		var camera: Camera3D = EditorInterface.get_editor_viewport_3d(view).get_camera_3d()
		var layer: int = FIRST_GIZMO_LAYER << view
		if camera != null:
			camera.cull_mask = camera.cull_mask | layer if is_shown else camera.cull_mask & ~layer


func _on_options_changed() -> void:
	_redraw_cursor()
	if _stroke != null:
		_stroke.brush = options.make_brush(_stroke.kind, _stroke.terrain)
