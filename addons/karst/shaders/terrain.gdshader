// ProceduralTerrain's built-in material. Copy it to write your own, and change what fragment() has
// set. The terrain sets all uniforms.
shader_type spatial;

#include "res://addons/karst/shaders/surfaces.gdshaderinc"

// These repeat the terrain's properties. One that you set here replaces the property, for what is
// drawn and for get_surface_at() alike.
/** The lowest and the highest possible height. The two lines are shares of the way between them. */
uniform vec2 height_range = vec2(-24.0, 24.0);
uniform bool is_arid = false;
uniform float shore_line = 0.29;
uniform float snow_line = 0.75;
uniform float rock_slope : hint_range(0.0, 90.0) = 33.0;
uniform vec3 lush_color : source_color = vec3(0.26, 0.34, 0.15);
uniform vec3 dry_color : source_color = vec3(0.43, 0.44, 0.23);
uniform vec3 dirt_color : source_color = vec3(0.41, 0.35, 0.24);
uniform vec3 sand_color : source_color = vec3(0.66, 0.58, 0.43);
uniform vec3 scree_color : source_color = vec3(0.5, 0.47, 0.41);
uniform vec3 rock_color : source_color = vec3(0.47, 0.44, 0.38);
uniform vec3 snow_color : source_color = vec3(0.78, 0.8, 0.84);
uniform vec3 arid_ground_color : source_color = vec3(0.68, 0.53, 0.35);
uniform vec3 arid_rock_color : source_color = vec3(0.57, 0.35, 0.23);
uniform vec3 river_color : source_color = vec3(0.17, 0.27, 0.29);

// These are for your own code.
uniform float cell_size = 1.0;
/** Red is the logarithm of the drainage, and green the depth of sediment. Read it at UV. */
uniform sampler2D erosion_map : hint_default_black, filter_linear_mipmap_anisotropic, repeat_disable;
/** Endless land has that in CUSTOM1 instead. */
uniform bool has_vertex_erosion = false;

void vertex() {
	KARST_GROUND_VERTEX
}

void fragment() {
	KarstGround ground = KARST_GROUND;
	ALBEDO = mix(ground.albedo, river_color, ground.water);
	NORMAL = ground.normal;
	ROUGHNESS = mix(ground.roughness, 0.2, ground.water);
	SPECULAR = mix(0.2, 0.5, ground.water);
	AO = ground.occlusion;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// This renderer adds sunlight in sRGB, which would make the same colours garish, and blow snow out.
	float grey = dot(ALBEDO, vec3(0.333));
	ALBEDO = mix(ALBEDO, vec3(grey), 0.12) * min(0.84, 0.96 - 0.3 * grey);
#endif
}
