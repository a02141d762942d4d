// A designer's mesh in a KarstGrass. The grass copies the uniforms from the mesh's own material.
shader_type spatial;
render_mode cull_disabled;

#include "grass.gdshaderinc"

uniform vec4 albedo_color : source_color = vec4(1.0);
uniform sampler2D albedo_texture : source_color, hint_default_white, filter_linear_mipmap;
uniform sampler2D normal_texture : hint_normal, filter_linear_mipmap;
uniform sampler2D emission_texture : source_color, hint_default_black, filter_linear_mipmap;
uniform vec3 emission : source_color = vec3(0.0);
uniform float emission_energy = 0.0;
uniform float normal_scale = 0.0;
uniform float roughness = 0.95;
/** The scale, and then the offset. */
uniform vec4 uv_transform = vec4(1.0, 1.0, 0.0, 0.0);
uniform float alpha_threshold = 0.0;
uniform bool has_material = false;
uniform bool uses_vertex_color = false;
uniform bool is_vertex_color_srgb = false;
/** It is linear. */
uniform vec3 karst_grass_tint = vec3(1.0);
uniform float karst_grass_ground_blend = 0.5;

varying vec3 ground_color;
varying vec3 shading_normal;
/** How far up its plant, and how much it stands out from the ground. */
varying vec2 shading;

vec3 to_linear(vec3 color) {
	return mix(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, lessThan(color, vec3(0.04045)));
}

void vertex() {
	float share = clamp(VERTEX.y / karst_grass_mesh_height, 0.0, 1.0);
	KarstTuft tuft = karst_move_plant(VERTEX, MODEL_MATRIX, INSTANCE_CUSTOM, TIME);
	shading = vec2(share, 1.0 - smoothstep(0.08, 0.85, tuft.remoteness / karst_grass_distances.y));
	ground_color = tuft.ground_color;
	vec3 own = normalize(mat3(MODEL_MATRIX) * NORMAL);
	shading_normal = mat3(VIEW_MATRIX) * (tuft.ground_normal + own * 0.6 * share * shading.y);
	UV = UV * uv_transform.xy + uv_transform.zw;
	COLOR = uses_vertex_color ? vec4(is_vertex_color_srgb ? to_linear(COLOR.rgb) : COLOR.rgb, COLOR.a) : vec4(1.0);
}

void fragment() {
	vec4 own = albedo_color * texture(albedo_texture, UV);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	own.rgb = to_linear(own.rgb);
#endif
	own *= COLOR;
	vec2 amounts = clamp(shading, 0.0, 1.0);
	vec3 shaded_ground = ground_color * mix(1.0, mix(0.5, 1.35, amounts.x), amounts.y);
	float blend = min(2.0 * karst_grass_ground_blend, 1.0) * max(1.0 - smoothstep(0.0, 1.2 * karst_grass_ground_blend + 0.001, amounts.x), 1.0 - amounts.y);
	blend = has_material ? max(blend, 2.0 * karst_grass_ground_blend - 1.0) : 1.0;
	vec3 albedo = mix(own.rgb, shaded_ground, blend) * karst_grass_tint;
	ALBEDO = karst_grass_albedo(albedo);
	// Mipmaps blur thin leaves away, unless their alpha is raised in step.
	vec2 texels = fwidth(UV * vec2(textureSize(albedo_texture, 0)));
	ALPHA = own.a * (1.0 + 0.2 * max(log2(max(texels.x, texels.y)), 0.0));
	ALPHA_SCISSOR_THRESHOLD = alpha_threshold;
	NORMAL = normalize(shading_normal);
	NORMAL_MAP = texture(normal_texture, UV).rgb;
	NORMAL_MAP_DEPTH = normal_scale;
	EMISSION = (emission + texture(emission_texture, UV).rgb) * emission_energy;
	BACKLIGHT = vec3(0.25) * amounts.x * amounts.y;
	ROUGHNESS = roughness;
	SPECULAR = 0.2;
}
