@tool
extends RefCounted
## Makes and fills in surfaces. Each action is one step of the undo history.

const Widgets: GDScript = preload("../widgets.gd")
const Catalog: GDScript = preload("catalog.gd")
const TextureSets: GDScript = preload("texture_sets.gd")
const ADD_HINT: String = "Choose any one map of a set of textures. The others are found by name."
## Grass grows on a set that has one of these in its name.
const GRASSY_WORDS: Array[String] = ["grass", "meadow", "lawn"]
const BUILT_IN_HINT: String = (
	"Copies the six built-in surfaces into Surfaces, where their textures and rules can be changed."
	+ "\nThe copies keep their heights when the land changes."
)


static func ask_for_maps(on_chosen: Callable) -> void:
	var filter: String = "*.%s;Images" % ",*.".join(TextureSets.EXTENSIONS)
	Widgets.ask_for_files("Choose One Map of Each Set", [filter], on_chosen)


## Adds a surface for each set in these files and folders that the terrain does not have yet.
## Returns the index of the first set's surface, or -1 after showing why there is none.
static func add_sets(terrain: ProceduralTerrain, paths: PackedStringArray) -> int:
	var surfaces: Array[KarstSurface] = _own_or_built_in(terrain)
	var count_before: int = surfaces.size()
	if count_before == 0:
		return -1
	var indices: PackedInt32Array = []
	var left_out: PackedStringArray = []
	var without_albedo: PackedStringArray = []
	for texture_set: TextureSets.TextureSet in TextureSets.find(paths):
		var index: int = _index_of(texture_set, surfaces)
		if index >= 0:
			indices.append(index)
		elif surfaces.size() >= Catalog.MAX_COUNT:
			left_out.append(texture_set.title)
		elif _append(texture_set, surfaces):
			indices.append(surfaces.size() - 1)
		elif not texture_set.maps.is_empty():
			without_albedo.append(texture_set.title)
	if not left_out.is_empty():
		var limit: String = "A terrain takes %d surfaces, so these were left out: %s."
		Widgets.show_error(limit % [Catalog.MAX_COUNT, ", ".join(left_out)])
	elif not without_albedo.is_empty():
		Widgets.show_error("No imported colour map was found for %s." % ", ".join(without_albedo))
	elif indices.is_empty():
		Widgets.show_error("No colour map was found in %s." % ", ".join(paths))
	if surfaces.size() > count_before:
		_set_undoably("Add Surfaces", terrain, {&"surfaces": surfaces})
		return count_before
	if not indices.is_empty():
		Widgets.show_note("%s has those textures already." % terrain.name)
	return -1 if indices.is_empty() else indices[0]


static func edit_built_in(terrain: ProceduralTerrain) -> void:
	var surfaces: Array[KarstSurface] = _own_or_built_in(terrain)
	if terrain.surfaces.is_empty() and not surfaces.is_empty():
		_set_undoably("Edit Built-in Surfaces", terrain, {&"surfaces": surfaces})


## The first surface is replaced by a copy, so that no index changes and paint stays right.
static func make_base(terrain: ProceduralTerrain, index: int) -> void:
	var surfaces: Array[KarstSurface] = _own_or_built_in(terrain)
	if index >= surfaces.size() or surfaces[index] == null:
		return
	var base: KarstSurface = surfaces[index].duplicate()
	base.masks = []
	surfaces[0] = base
	_set_undoably("Change the Base Ground", terrain, {&"surfaces": surfaces})


## Fills a surface's empty slots from the set of the first map that it has.
static func find_other_maps(surface: KarstSurface) -> void:
	var paths: PackedStringArray = []
	for slot: StringName in TextureSets.SLOTS:
		var texture: Texture2D = surface.get(slot)
		if texture != null and TextureSets.is_image(texture.resource_path):
			paths.append(texture.resource_path)
	if paths.is_empty():
		Widgets.show_error("First give the surface one map from an image file.")
		return
	var found: Dictionary[StringName, Variant] = TextureSets.find(paths)[0].load_properties()
	if surface.normal_texture != null:
		found.erase(&"normal_convention")
	for key: StringName in TextureSets.SLOTS + [&"resource_name"]:
		if surface.get(key):
			found.erase(key)
	if TextureSets.SLOTS.any(func(slot: StringName) -> bool: return found.has(slot)):
		_set_undoably("Find Other Maps", surface, found)
	else:
		Widgets.show_note("No other maps lie beside %s." % paths[0].get_file())


## The built-in ones keep their indices, so that paint and masks stay right.
static func _own_or_built_in(terrain: ProceduralTerrain) -> Array[KarstSurface]:
	var surfaces: Array[KarstSurface] = []
	surfaces.assign(terrain.surfaces if terrain.surfaces else terrain.make_built_in_surfaces())
	if surfaces.is_empty():
		Widgets.show_error("%s has no land yet. Try again once it has." % terrain.name)
	return surfaces


static func _index_of(texture_set: TextureSets.TextureSet, surfaces: Array[KarstSurface]) -> int:
	var albedo: TextureSets.Map = texture_set.maps.get(TextureSets.ALBEDO)
	for index: int in surfaces.size() if albedo else 0:
		var texture: Texture2D = surfaces[index].albedo_texture if surfaces[index] else null
		if texture != null and texture.resource_path == albedo.path:
			return index
	return -1


## Returns false for a set whose albedo is missing or cannot be loaded.
static func _append(texture_set: TextureSets.TextureSet, surfaces: Array[KarstSurface]) -> bool:
	var properties: Dictionary[StringName, Variant] = texture_set.load_properties()
	if not properties.has(TextureSets.ALBEDO):
		return false
	surfaces.append(KarstSurface.new())
	for key: StringName in properties:
		surfaces[-1].set(key, properties[key])
	if GRASSY_WORDS.any(surfaces[-1].resource_name.containsn):
		surfaces[-1].grass_density = 1.0
	return true


static func _set_undoably(
	title: String, object: Object, properties: Dictionary[StringName, Variant]
) -> void:
	var history: EditorUndoRedoManager = EditorInterface.get_editor_undo_redo()
	history.create_action(title, UndoRedo.MERGE_DISABLE, object)
	for key: StringName in properties:
		history.add_do_property(object, key, properties[key])
		history.add_undo_property(object, key, object.get(key))
	history.add_do_method(object, &"notify_property_list_changed")
	history.add_undo_method(object, &"notify_property_list_changed")
	history.commit_action()
