@tool
extends RefCounted
## Makes small square pictures of surfaces' albedo, without their tint, and keeps them.

const Widgets: GDScript = preload("../widgets.gd")
const Catalog: GDScript = preload("catalog.gd")
const SIDE: int = 44
## A whole texture would be too fine to recognise, so this share of its width is shown.
const SHOWN_SHARE: float = 0.6

var _pictures: Dictionary[Variant, Texture2D] = {}


## It is white for `null`, and for a surface that has no albedo.
func of(surface: KarstSurface) -> Texture2D:
	var albedo: Texture2D = surface.albedo_texture if surface else null
	var built_in: int = surface.built_in if surface else KarstSurface.BUILT_IN_NONE
	var key: Variant = albedo.get_rid() if albedo else built_in
	if not _pictures.has(key):
		_pictures[key] = _shrink(albedo.get_image() if albedo else _read_built_in(built_in))
	return _pictures[key]


func forget() -> void:
	_pictures.clear()


## These files are not imported, so they cannot be loaded as textures.
func _read_built_in(built_in: int) -> Image:
	if built_in < 1 or built_in > Catalog.BUILT_IN_NAMES.size():
		return null
	var file: String = "../../textures/%s_albedo.jpg" % Catalog.BUILT_IN_NAMES[built_in - 1]
	var folder: String = (get_script() as Script).resource_path.get_base_dir()
	var path: String = folder.path_join(file.to_lower()).simplify_path()
	var image: Image = Image.new()
	if FileAccess.file_exists(path):
		image.load_jpg_from_buffer(FileAccess.get_file_as_bytes(path))
	return image


func _shrink(source: Image) -> Texture2D:
	var side: int = Widgets.scaled(SIDE)
	var image: Image = source.duplicate() if source else Image.new()
	if image.is_empty() or (image.is_compressed() and image.decompress() != OK):
		image = Image.create_empty(1, 1, false, Image.FORMAT_RGB8)
		image.fill(Color.WHITE)
	var shown: int = ceili(mini(image.get_width(), image.get_height()) * SHOWN_SHARE)
	image = image.get_region(Rect2i(0, 0, shown, shown))
	image.convert(Image.FORMAT_RGB8)
	image.resize(side, side, Image.INTERPOLATE_TRILINEAR)
	return ImageTexture.create_from_image(image)
