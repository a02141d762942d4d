@tool
extends EditorNode3DGizmoPlugin
## Gives each stamp an icon to click, and draws a selected one's rim and falloff on the ground.

const Grounding: GDScript = preload("grounding.gd")
const ICON_FILE: String = "../../icons/stamp.svg"
## The icon is drawn from a picture this many times as large as its file says.
const ICON_SCALE: float = 4.0
const ICON_SIZE: float = 0.04
const COLOR: Color = Color(1.0, 0.7, 0.3)
## This is a multiple of 8, so that a square has points on its corners.
const RIM_POINTS: int = 64
const SQUARE_SHAPES: Array[int] = [KarstStamp.SHAPE_SQUARE_PAD, KarstStamp.SHAPE_MAP]

## What was last drawn for each selected stamp.
var _drawn: Dictionary[int, Array] = {}
var _icon: StandardMaterial3D = StandardMaterial3D.new()


func _init() -> void:
	create_material("rim", COLOR, false, true)
	var folder: String = (get_script() as Script).resource_path.get_base_dir()
	var svg: String = FileAccess.get_file_as_string(folder.path_join(ICON_FILE))
	var picture: Image = Image.new()
	picture.load_svg_from_string(svg, ICON_SCALE)
	_icon.albedo_texture = ImageTexture.create_from_image(picture)
	_icon.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	_icon.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	_icon.billboard_mode = BaseMaterial3D.BILLBOARD_ENABLED
	_icon.cull_mode = BaseMaterial3D.CULL_DISABLED
	_icon.fixed_size = true
	_icon.disable_fog = true
	# A stamp usually lies inside the mountain that it makes.
	_icon.no_depth_test = true


## Redraws each selected stamp that has changed, or whose ground has.
func follow_selection() -> void:
	var now: Dictionary[int, Array] = {}
	for node: Node in EditorInterface.get_selection().get_selected_nodes():
		if node is KarstStamp and node.is_inside_tree():
			var stamp: KarstStamp = node
			var ground: Vector3 = Grounding.ground_at(stamp.global_position, stamp)
			var settings: Array = [stamp.shape, stamp.size, stamp.falloff]
			now[stamp.get_instance_id()] = [settings, stamp.global_transform, ground]
	var before: Dictionary[int, Array] = _drawn
	_drawn = now
	for id: int in now.merged(before):
		if now.get(id) != before.get(id) and is_instance_id_valid(id):
			(instance_from_id(id) as Node3D).update_gizmos()


func _get_gizmo_name() -> String:
	return "Karst stamps"


func _has_gizmo(node: Node3D) -> bool:
	return node is KarstStamp


func _redraw(gizmo: EditorNode3DGizmo) -> void:
	gizmo.clear()
	gizmo.add_unscaled_billboard(_icon, ICON_SIZE)
	var stamp: KarstStamp = gizmo.get_node_3d()
	if not _drawn.has(stamp.get_instance_id()) or not stamp.is_inside_tree():
		return
	if stamp.size.is_finite() and not is_zero_approx(stamp.global_basis.determinant()):
		gizmo.add_lines(outline(stamp, 1.0, false), get_material("rim", gizmo))
		if stamp.falloff > 0.0 and stamp.falloff < 1.0:
			gizmo.add_lines(outline(stamp, 1.0 - stamp.falloff, true), get_material("rim", gizmo))


## Returns line segments on the ground, in the stamp's own space, at a share of the way to its rim.
static func outline(stamp: KarstStamp, share: float, is_dashed: bool) -> PackedVector3Array:
	var points: PackedVector3Array = []
	for step: int in RIM_POINTS:
		var way: Vector2 = Vector2.from_angle(TAU * step / RIM_POINTS)
		if stamp.shape in SQUARE_SHAPES:
			way /= maxf(absf(way.x), absf(way.y))
		way *= stamp.size * share / 2.0
		var point: Vector3 = Vector3(way.x, 0.0, way.y)
		var ground: Vector3 = Grounding.ground_at(stamp.to_global(point), stamp)
		points.append(stamp.to_local(ground) if ground.is_finite() else point)
	var segments: PackedVector3Array = []
	for step: int in range(0, RIM_POINTS, 2 if is_dashed else 1):
		segments.append_array([points[step - 1], points[step]])
	return segments
