// Covers the screen while the camera is under a KarstWater, and fogs what lies in the water.
shader_type spatial;
render_mode unshaded, fog_disabled, depth_test_disabled, depth_draw_never, cull_disabled;

uniform sampler2D scene_depth : hint_depth_texture, filter_nearest;
uniform vec3 deep_color : source_color;
uniform vec3 shallow_color : source_color;
uniform float clarity = 3.0;
/** How far below the surface the camera is. */
uniform float depth = 1.0;

void vertex() {
	POSITION = vec4(VERTEX.xy * 2.0, 0.5, 1.0);
}

void fragment() {
	float stored = texture(scene_depth, SCREEN_UV).r;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	stored = stored * 2.0 - 1.0;
#endif
	vec4 seen = INV_PROJECTION_MATRIX * vec4(SCREEN_UV * 2.0 - 1.0, stored, 1.0);
	vec3 ray = mat3(INV_VIEW_MATRIX) * (seen.xyz / max(seen.w, 1e-6));
	float upward = normalize(ray).y;
	// What is seen upward is fogged only as far as the surface.
	float in_water = min(length(ray), upward > 0.0 ? depth / upward : 1e6);
	float light = exp(-0.25 * depth / clarity) * (0.45 + 0.55 * upward);
	ALBEDO = mix(deep_color, shallow_color, clamp(light, 0.0, 1.0));
	ALPHA = 1.0 - 0.72 * exp(-0.45 * in_water / clarity);
}
