@tool
extends RefCounted
## Adds a sun and a sky to a scene that has none, since the editor's preview light is not in the
## game.


static func add_if_missing(parent: Node3D) -> void:
	if not parent.is_inside_tree() or parent.get_world_3d().environment != null:
		return
	for light: Light3D in parent.get_tree().root.find_children("*", "Light3D", true, false):
		if light.get_world_3d() == parent.get_world_3d():
			return
	var sun: DirectionalLight3D = DirectionalLight3D.new()
	sun.top_level = true
	sun.rotation_degrees = Vector3(-38.0, 50.0, 0.0)
	sun.shadow_enabled = true
	parent.add_child(sun, false, Node.INTERNAL_MODE_BACK)

	var haze: Color = Color(0.72, 0.8, 0.88)
	var colors: ProceduralSkyMaterial = ProceduralSkyMaterial.new()
	colors.sky_top_color = Color(0.3, 0.5, 0.8)
	colors.sky_horizon_color = haze
	colors.ground_horizon_color = haze
	colors.ground_bottom_color = haze.darkened(0.3)
	var environment: Environment = Environment.new()
	environment.background_mode = Environment.BG_SKY
	environment.sky = Sky.new()
	environment.sky.sky_material = colors
	environment.fog_enabled = true
	environment.fog_light_color = haze
	environment.fog_density = 0.002
	environment.fog_sky_affect = 0.0
	var world: WorldEnvironment = WorldEnvironment.new()
	world.environment = environment
	parent.add_child(world, false, Node.INTERNAL_MODE_BACK)
