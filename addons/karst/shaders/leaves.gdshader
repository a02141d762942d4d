// KarstLSystem's leaves. Both sides of a leaf keep its one normal, so a crown is lit as a whole.
shader_type spatial;
render_mode cull_disabled;

uniform vec3 color : source_color = vec3(0.3, 0.5, 0.16);

varying vec3 crown_normal;

void vertex() {
	crown_normal = MODELVIEW_NORMAL_MATRIX * NORMAL;
}

void fragment() {
	NORMAL = normalize(crown_normal);
	ALBEDO = color * COLOR.rgb * 1.25;
	BACKLIGHT = color * 0.5;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// This renderer adds sunlight in sRGB, which would make the same colours garish.
	ALBEDO = mix(ALBEDO, vec3(dot(ALBEDO, vec3(0.333))), 0.15) * 0.74;
	BACKLIGHT *= 0.5;
#endif
	ROUGHNESS = 0.9;
	SPECULAR = 0.1;
}
