@tool
extends RefCounted
## Sorts image files into sets of maps, by the names that texture sites give them.

const EXTENSIONS: PackedStringArray = [
	"png", "jpg", "jpeg", "webp", "tga", "bmp", "exr", "hdr", "dds", "ktx"
]
const ALBEDO: StringName = &"albedo_texture"
const NORMAL: StringName = &"normal_texture"
const ROUGHNESS: StringName = &"roughness_texture"
const HEIGHT: StringName = &"height_texture"
const OCCLUSION: StringName = &"occlusion_texture"
const SLOTS: Array[StringName] = [ALBEDO, NORMAL, ROUGHNESS, HEIGHT, OCCLUSION]
const NORMAL_WORDS: String = "(normal|norm|nor|nrm|nrml|n)"
const OPENGL: String = NORMAL_WORDS + "_?(gl|ogl|open_?gl)"
const DIRECTX: String = NORMAL_WORDS + "_?(dx|direct_?x)"
## How the name of a map ends, and what it fills. Of two maps for one slot, the earlier is taken.
const ENDINGS: Dictionary[String, Array] = {
	"(base_?)?colou?r|col|albedo|alb|diffuse|diff": [ALBEDO],
	OPENGL: [NORMAL],
	NORMAL_WORDS: [NORMAL],
	DIRECTX: [NORMAL],
	"roughness|rough|rgh": [ROUGHNESS],
	"(displacement|displace|disp|height)": [HEIGHT],
	"bump": [HEIGHT],
	"(ambient_?)?occlusion|occ|(mixed_)?ao": [OCCLUSION],
	"arm|orm|occlusion_?roughness_?metallic": [ROUGHNESS, OCCLUSION],
	"preview|thumb|thumbnail|sphere|cube": [],
	"metal|metall?ic|metalness|gloss|glossiness|smoothness|spec|specular|refl|reflection": [],
	"cavity|curvature|opacity|alpha|mask|emissive|emission|translucency|fuzz|sss|id_?map": [],
}
## These words tell a file's size, format or variant, and not its set.
const FILLER: String = (
	"(?i)^(\\d+k|256|512|1024|2048|4096|8192|\\d{3,}x\\d{3,}"
	+ "|jpe?g|png|exr|\\d+bit|var\\d+|lod\\d)$"
)


## One image file, and what its name says.
class Map:
	var path: String
	var title: String
	## This is the key in `ENDINGS`, or empty for a name that has none.
	var ending: String = ""

	func _init(file: String) -> void:
		path = file
		var words: PackedStringArray = _words(file.get_file().get_basename())
		var joined: String = "_".join(words).to_lower()
		var start: int = joined.length()
		# The longest ending counts, since `occlusion_roughness_metallic` also ends in `metallic`.
		for pattern: String in ENDINGS:
			var regex: RegEx = RegEx.create_from_string("(^|_)(%s)(_?map)?(_?\\d+)?$" % pattern)
			var found: RegExMatch = regex.search(joined)
			if found != null and found.get_start() < start:
				start = found.get_start()
				ending = pattern
		title = (joined.left(start) if start > 0 else file.get_base_dir().get_file()).capitalize()

	## All maps of one set have the same.
	func set_key() -> String:
		return path.get_base_dir().path_join(title.to_lower().replace(" ", ""))

	func slots() -> Array:
		return ENDINGS.get(ending, [ALBEDO])

	## The lowest is best. A picture that has only the set's name is often its preview.
	func rank(is_chosen: bool) -> int:
		if ending.is_empty():
			return 2 * ENDINGS.size() - int(is_chosen)
		return ENDINGS.keys().find(ending) - (ENDINGS.size() if is_chosen else 0)

	func normal_convention() -> int:
		var conventions: Dictionary[String, int] = {
			OPENGL: KarstSurface.NORMAL_OPENGL, DIRECTX: KarstSurface.NORMAL_DIRECTX
		}
		return conventions.get(ending, KarstSurface.NORMAL_AUTO)

	static func _words(file_name: String) -> PackedStringArray:
		# Poliigon ends each name with its workflow.
		var workflow: RegEx = RegEx.create_from_string("(?i)(?<=\\dk)_(metalness|specular)$")
		var is_poliigon: bool = workflow.search(file_name) != null and _has_map_code(file_name)
		var text: String = workflow.sub(file_name, "") if is_poliigon else file_name
		var word: RegEx = RegEx.create_from_string(
			"[^\\s_.()-]+?((?<=[a-z])(?=[A-Z])|(?=[\\s_.()-]|$))"
		)
		var filler: RegEx = RegEx.create_from_string(FILLER)
		var words: PackedStringArray = []
		for found: RegExMatch in word.search_all(text):
			if filler.search(found.get_string()) == null:
				words.append(found.get_string())
		return words

	static func _has_map_code(file_name: String) -> bool:
		return RegEx.create_from_string("_[A-Z][A-Z0-9]+_\\d+K_").search(file_name) != null


## The maps of one surface.
class TextureSet:
	var title: String
	var maps: Dictionary[StringName, Map] = {}

	## Returns the values of a surface's properties. It leaves out files that cannot be loaded.
	func load_properties() -> Dictionary[StringName, Variant]:
		var properties: Dictionary[StringName, Variant] = {&"resource_name": title}
		for slot: StringName in maps:
			var path: String = maps[slot].path
			var texture: Texture2D = (
				load(path) as Texture2D if ResourceLoader.exists(path) else null
			)
			if texture != null:
				properties[slot] = texture
		if properties.has(NORMAL):
			properties[&"normal_convention"] = maps[NORMAL].normal_convention()
		return properties


static func is_image(path: String) -> bool:
	return path.get_extension().to_lower() in EXTENSIONS


## Returns the set of each file, with the maps that lie beside it, and all sets within each folder.
static func find(paths: PackedStringArray) -> Array[TextureSet]:
	var chosen: PackedStringArray = []
	for path: String in paths:
		chosen.append_array(_images_within(path))
	var sets: Dictionary[String, TextureSet] = {}
	var folders: Dictionary[String, bool] = {}
	for path: String in chosen:
		var map: Map = Map.new(path)
		sets.get_or_add(map.set_key(), TextureSet.new()).title = map.title
		folders[path.get_base_dir()] = true
	for folder: String in folders:
		for path: String in _images_in(folder):
			var map: Map = Map.new(path)
			if sets.has(map.set_key()):
				_offer(sets[map.set_key()], map, chosen)
	return sets.values()


static func _offer(texture_set: TextureSet, map: Map, chosen: PackedStringArray) -> void:
	for slot: StringName in map.slots():
		var rival: Map = texture_set.maps.get(slot)
		if rival == null or map.rank(map.path in chosen) < rival.rank(rival.path in chosen):
			texture_set.maps[slot] = map


static func _images_in(folder: String) -> PackedStringArray:
	var paths: PackedStringArray = []
	if DirAccess.dir_exists_absolute(folder):
		for file: String in DirAccess.get_files_at(folder):
			if is_image(file):
				paths.append(folder.path_join(file))
	return paths


static func _images_within(path: String) -> PackedStringArray:
	if not DirAccess.dir_exists_absolute(path):
		return PackedStringArray([path] if is_image(path) else [])
	var paths: PackedStringArray = _images_in(path)
	for folder: String in DirAccess.get_directories_at(path):
		paths.append_array(_images_within(path.path_join(folder)))
	return paths
