@tool
extends RefCounted
## Lists a terrain's surfaces and biomes as the editor shows them. The order is that of the indices.

const BUILT_IN_NAMES: PackedStringArray = ["Grass", "Dirt", "Sand", "Scree", "Rock", "Snow"]
const MAX_COUNT: int = 32
## Hues that are this far apart stay distinct for the longest.
const HUE_STEP: float = 0.618034


static func surface_names(terrain: ProceduralTerrain) -> PackedStringArray:
	return BUILT_IN_NAMES if terrain.surfaces.is_empty() else _names(terrain.surfaces, "Surface")


static func biome_names(terrain: ProceduralTerrain) -> PackedStringArray:
	return _names(terrain.biomes, "Biome")


static func biome_color(index: int) -> Color:
	return Color.from_hsv(fposmod(0.62 + index * HUE_STEP, 1.0), 0.7, 0.95)


## Returns the terrain that the selected node is, belongs to or lies under, or `null`.
static func selected_terrain() -> ProceduralTerrain:
	var selected: Array[Node] = EditorInterface.get_selection().get_selected_nodes()
	var node: Node = null if selected.is_empty() else selected[0]
	if node is KarstScatter:
		return (node as KarstScatter).get_terrain()
	while node != null and node is not ProceduralTerrain:
		node = node.get_parent()
	return node


static func _names(resources: Array, kind: String) -> PackedStringArray:
	var names: PackedStringArray = []
	for resource: Resource in resources.slice(0, MAX_COUNT):
		var title: String = resource.resource_name if resource else ""
		if title.is_empty() and resource and not resource.is_built_in():
			title = resource.resource_path.get_file().get_basename().capitalize()
		names.append(title if title else "%s %d" % [kind, names.size()])
	return names
