@tool
extends OptionButton
## Chooses a brush image. It remembers the user's own images for the project.

signal image_changed

const Widgets: GDScript = preload("../widgets.gd")
const Images: GDScript = preload("images.gd")
const FILTERS: PackedStringArray = [
	"*.png,*.exr,*.jpg,*.jpeg,*.webp,*.tga,*.svg,*.res,*.tres;Images"
]
const SECTION: String = "karst"
const FILES_KEY: String = "brush_images"
const MAX_FILES: int = 16
const ICON_SIDE: int = 20

## This is `null` for the plain round brush.
var image: Image = null

var _chosen: int = 0


func _init() -> void:
	tooltip_text = "The brush's image. It works where the image is bright."
	fit_to_longest_item = false
	auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	# Drawing the images takes a moment, which is not spent before they can be seen.
	visibility_changed.connect(_list_images)
	item_selected.connect(_on_item_selected)


## Adds an image file to the list, and chooses it.
func add_file(path: String) -> void:
	if Images.read(path) == null:
		Widgets.show_error("%s holds no image." % path)
		return
	var files: Array = [path] + _files().filter(func(other: String) -> bool: return other != path)
	var settings: EditorSettings = EditorInterface.get_editor_settings()
	settings.set_project_metadata(SECTION, FILES_KEY, files.slice(0, MAX_FILES))
	_chosen = 1 + Images.BUILT_IN.size()
	_fill()
	_on_item_selected(_chosen)


func _files() -> Array:
	return EditorInterface.get_editor_settings().get_project_metadata(SECTION, FILES_KEY, [])


func _list_images() -> void:
	if item_count == 0 and is_visible_in_tree():
		_fill()


func _fill() -> void:
	clear()
	add_icon_item(Images.thumbnail(Images.draw("Round"), Widgets.scaled(ICON_SIDE)), "Round")
	for title: String in Images.BUILT_IN:
		_add_image(title, Images.draw(title))
	for path: String in _files():
		_add_image(path.get_file().get_basename(), Images.read(path))
	add_separator()
	add_icon_item(Widgets.icon(&"Load"), "Load...")
	select(_chosen)


func _add_image(title: String, picture: Image) -> void:
	if picture != null:
		add_icon_item(Images.thumbnail(picture, Widgets.scaled(ICON_SIDE)), title)
		set_item_metadata(item_count - 1, picture)


func _on_item_selected(index: int) -> void:
	if index > 0 and get_item_metadata(index) == null:
		select(_chosen)
		Widgets.ask_for_file("Load a Brush Image", FILTERS, "", add_file)
		return
	_chosen = index
	image = get_item_metadata(index)
	image_changed.emit()
