@tool
extends RefCounted
## The brushes of the toolbar, with their names, keys and icons.

enum Kind {
	NONE,
	RAISE,
	LOWER,
	SMOOTH,
	FLATTEN,
	RAMP,
	ERODE,
	HOLE,
	FILL,
	ERASE,
	ADD,
	REMOVE,
	RESTORE,
	PAINT,
	ERASE_PAINT,
	PAINT_BIOME,
	ERASE_BIOME,
	PICK
}

const FOR_TERRAINS: Array[Kind] = [
	Kind.RAISE,
	Kind.LOWER,
	Kind.SMOOTH,
	Kind.FLATTEN,
	Kind.RAMP,
	Kind.ERODE,
	Kind.HOLE,
	Kind.PAINT,
	Kind.PAINT_BIOME,
	Kind.ERASE
]
const FOR_SCATTERS: Array[Kind] = [Kind.ADD, Kind.REMOVE, Kind.RESTORE]
const PAINTS: Array[Kind] = [Kind.PAINT, Kind.ERASE_PAINT, Kind.PAINT_BIOME, Kind.ERASE_BIOME]
## The other brushes do all of their work at once.
const WITH_STRENGTH: Array[Kind] = [
	Kind.RAISE,
	Kind.LOWER,
	Kind.SMOOTH,
	Kind.FLATTEN,
	Kind.ERODE,
	Kind.ADD,
	Kind.PAINT,
	Kind.ERASE_PAINT,
	Kind.PAINT_BIOME,
	Kind.ERASE_BIOME
]
const WITH_HARD_EDGE: Array[Kind] = [Kind.HOLE, Kind.FILL, Kind.ADD, Kind.REMOVE, Kind.RESTORE]
const WITHOUT_IMAGE: Array[Kind] = [Kind.RAMP, Kind.ADD, Kind.REMOVE, Kind.RESTORE, Kind.PICK]
const OPPOSITES: Dictionary[Kind, Kind] = {
	Kind.RAISE: Kind.LOWER,
	Kind.LOWER: Kind.RAISE,
	Kind.HOLE: Kind.FILL,
	Kind.ADD: Kind.REMOVE,
	Kind.REMOVE: Kind.ADD,
	Kind.RESTORE: Kind.REMOVE,
	Kind.PAINT: Kind.ERASE_PAINT,
	Kind.PAINT_BIOME: Kind.ERASE_BIOME,
}
const KEYS: Dictionary[Key, Kind] = {
	KEY_R: Kind.RAISE,
	KEY_H: Kind.FLATTEN,
	KEY_S: Kind.RAMP,
	KEY_X: Kind.HOLE,
	KEY_B: Kind.PAINT,
	KEY_I: Kind.ADD
}
## These also name the steps of the undo history.
const TITLES: Dictionary[Kind, String] = {
	Kind.RAISE: "Raise",
	Kind.LOWER: "Lower",
	Kind.SMOOTH: "Smooth",
	Kind.FLATTEN: "Flatten",
	Kind.RAMP: "Ramp",
	Kind.ERODE: "Erode",
	Kind.HOLE: "Cut Holes",
	Kind.FILL: "Fill Holes",
	Kind.ERASE: "Erase Edits",
	Kind.ADD: "Add Instances",
	Kind.REMOVE: "Remove Instances",
	Kind.RESTORE: "Restore Instances",
	Kind.PAINT: "Paint",
	Kind.ERASE_PAINT: "Erase Paint",
	Kind.PAINT_BIOME: "Paint Biome",
	Kind.ERASE_BIOME: "Erase Biome",
}
const HINTS: Dictionary[Kind, String] = {
	Kind.RAISE: "Hold Ctrl to lower, or Shift to smooth.",
	Kind.LOWER: "Hold Ctrl to raise, or Shift to smooth.",
	Kind.SMOOTH: "Evens out bumps.",
	Kind.FLATTEN: "Levels the ground at the height where the stroke begins.",
	Kind.RAMP: "Drag from one end to the other.",
	Kind.ERODE: "Cuts gullies, and lets steep ground slump.",
	Kind.HOLE: "Hold Ctrl to fill them.",
	Kind.ERASE: "Brings back the generated ground, and takes off paint.",
	Kind.ADD: "A click adds one. Hold Ctrl to remove.",
	Kind.REMOVE: "Hold Ctrl to add.",
	Kind.RESTORE: "Brings back those that were removed.",
	Kind.PAINT: "Paints a surface. Hold Ctrl to erase, or Shift to pick.",
	Kind.PAINT_BIOME: "Hold Ctrl to erase, or Shift to pick.",
}
## Each is an SVG path on a square of 16.
const ICON_PATHS: Dictionary[Kind, String] = {
	Kind.RAISE: "M8 0 4.5 4H7v3h2V4h2.5zM0 15c4 0 4-6.5 8-6.5S12 15 16 15z",
	Kind.LOWER: "M8 8 4.5 4H7V1h2v3h2.5zM0 7c4 0 4 6 8 6s4-6 8-6v8H0z",
	Kind.SMOOTH: "M1 5l3-4 3 3 3-3 5 4-1 1-4-3-3 3-3-3-2 3zM0 11c5-5 9 2 16-2v6H0z",
	Kind.FLATTEN: "M1 3h14v2H1zM4 7h8l4 8H0z",
	Kind.RAMP: "M0 12 13 3h3v12H0z",
	Kind.ERODE: "M8 1 0 15h4l3-6v3l-1 3h3V8l3 7h4z",
	Kind.HOLE: "M1 2h14v12H1zm7 2.5a4.5 3.5 0 0 0 0 7 4.5 3.5 0 0 0 0-7z",
	Kind.ERASE: "M10 1l5 5-5 5-5-5zM4 7l5 5-1.5 1.5H15V15H4l-3.5-4z",
	Kind.ADD: "M5.5 3 1 12h3.5v3h2v-3H10zM11.5 1v2.5H9v2h2.5V8h2V5.5H16v-2h-2.5V1z",
	Kind.REMOVE: "M5.5 3 1 12h3.5v3h2v-3H10zM9 3.5h7v2H9z",
	Kind.RESTORE: "M5.5 3 1 12h3.5v3h2v-3H10zM11 0 8 3l3 3V4c4 0 4 4 1 5l1 1.5c4-2 4-8.5-2-8.5z",
	Kind.PAINT: "M13.5 0 6 7.5 8.5 10 16 2.5zM5 8.5C2 8.5 3 13 0 14.5c4 1.5 8 0 7.5-3.5z",
	Kind.PAINT_BIOME: "M1 1h8L7 7 1 9zM11 1h4v14h-3L8.5 8zM1 11l6-2 3 6H1z",
}


## Returns what a brush does while modifier keys are held.
static func modified(kind: Kind, is_inverted: bool, is_shifted: bool) -> Kind:
	if is_shifted and kind in FOR_TERRAINS:
		return Kind.PICK if kind in PAINTS else Kind.SMOOTH
	return OPPOSITES.get(kind, kind) if is_inverted else kind


static func tooltip(kind: Kind) -> String:
	var key: Variant = KEYS.find_key(kind)
	var shortcut: String = "" if key == null else " (%s)" % OS.get_keycode_string(key)
	return "%s%s\n%s" % [TITLES[kind], shortcut, HINTS[kind]]


static func icon(kind: Kind) -> Texture2D:
	var svg: String = '<svg width="16" height="16"><path fill-rule="evenodd" fill="#%s" d="%s"/></svg>'
	var is_dark: bool = (
		EditorInterface.get_editor_theme().get_color(&"base_color", &"Editor").get_luminance() < 0.5
	)
	var image: Image = Image.new()
	image.load_svg_from_string(
		svg % ["e0e0e0" if is_dark else "5a5a5a", ICON_PATHS[kind]],
		EditorInterface.get_editor_scale()
	)
	return ImageTexture.create_from_image(image)
