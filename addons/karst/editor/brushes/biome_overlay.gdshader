// Lays a picture of the biomes over whatever is in view, from the depth buffer.
shader_type spatial;
render_mode unshaded, depth_test_disabled, depth_draw_never, cull_disabled, fog_disabled;

const float OPACITY = 0.4;

uniform sampler2D depths : hint_depth_texture, filter_nearest;
// These are premultiplied, and their pixels lie `spacing` apart.
uniform sampler2D colors : source_color, filter_linear, repeat_enable;
uniform float spacing;
uniform vec3 middle;
uniform float reach;

void vertex() {
	POSITION = vec4(VERTEX.xy, 0.5, 1.0);
}

void fragment() {
	float depth = texture(depths, SCREEN_UV).r;
	if (depth == 0.0) {
		discard;
	}
	vec3 clip = vec3(SCREEN_UV * 2.0 - 1.0, depth);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	clip.z = clip.z * 2.0 - 1.0;
#endif
	vec4 seen = INV_PROJECTION_MATRIX * vec4(clip, 1.0);
	vec2 place = (INV_VIEW_MATRIX * vec4(seen.xyz / seen.w, 1.0)).xz;
	vec4 color = textureLod(colors, (place / spacing + 0.5) / vec2(textureSize(colors, 0)), 0.0);
	ALBEDO = color.rgb / max(color.a, 0.01);
	ALPHA = OPACITY * color.a * (1.0 - smoothstep(0.75, 0.97, distance(place, middle.xz) / reach));
}
