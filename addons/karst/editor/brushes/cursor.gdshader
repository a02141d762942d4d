// Draws a brush on whatever is in view, from the depth buffer. The Compatibility renderer has no decals.
shader_type spatial;
render_mode unshaded, depth_test_disabled, depth_draw_never, cull_disabled, fog_disabled;

uniform sampler2D depths : hint_depth_texture, filter_nearest;
uniform sampler2D image : filter_linear, repeat_disable;
uniform bool has_image;
uniform vec3 tint : source_color;
// A ramp reaches from `start` to `middle`. For other brushes both are the same.
uniform vec3 start;
uniform vec3 middle;
uniform float radius;
uniform float falloff;
uniform float strength;
uniform float angle;
uniform float filling;

// Returns 1 on the line where `value` is 0, fading to 0 at `pixels` from it.
float line(float value, float pixels, float most_per_pixel) {
	// Where one thing hides another, the value jumps, which must not draw a line.
	float per_pixel = clamp(fwidth(value), 1e-5, most_per_pixel);
	return 1.0 - smoothstep(0.5 * pixels, pixels, abs(value) / per_pixel);
}

void vertex() {
	POSITION = vec4(VERTEX.xy, 0.5, 1.0);
}

void fragment() {
	float depth = texture(depths, SCREEN_UV).r;
	bool is_sky = depth == 0.0;
	vec3 clip = vec3(SCREEN_UV * 2.0 - 1.0, is_sky ? 0.001 : depth);
	vec3 near_clip = vec3(clip.xy, 1.0);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	clip.z = clip.z * 2.0 - 1.0;
#endif
	vec4 seen = INV_PROJECTION_MATRIX * vec4(clip, 1.0);
	vec3 place = (INV_VIEW_MATRIX * vec4(seen.xyz / seen.w, 1.0)).xyz;
	float shown = 1.0;
	if (is_sky) {
		// Over a hole, or beyond the rim, it lies level.
		vec4 near = INV_PROJECTION_MATRIX * vec4(near_clip, 1.0);
		vec3 eye = (INV_VIEW_MATRIX * vec4(near.xyz / near.w, 1.0)).xyz;
		float along_ray = (middle.y - eye.y) / (place.y - eye.y);
		bool meets_level = along_ray > 0.0 && along_ray < 1e4;
		place = meets_level ? mix(eye, place, along_ray) : place;
		shown = meets_level ? 0.5 : 0.0;
	}

	vec2 run = middle.xz - start.xz;
	float along = clamp(dot(place.xz - start.xz, run) / max(dot(run, run), 1e-9), 0.0, 1.0);
	vec2 offset = (place.xz - start.xz - run * along) / radius;
	vec2 axis = vec2(cos(angle), -sin(angle));
	vec2 turned = vec2(dot(offset, axis), axis.x * offset.y - axis.y * offset.x);
	float soft = max(falloff, 1e-3);
	vec2 sides = smoothstep(vec2(0.0), vec2(soft), 1.0 - abs(turned));
	float reach = has_image ? max(abs(turned.x), abs(turned.y)) : length(offset);
	float weight = has_image
			? sides.x * sides.y * textureLod(image, turned * 0.5 + 0.5, 0.0).r
			: smoothstep(0.0, soft, 1.0 - reach);

	float pixel_metres = 2.0 / (seen.w * abs(PROJECTION_MATRIX[1][1]) * VIEWPORT_SIZE.y);
	float most = max(is_sky ? 0.03 : 1.6 * pixel_metres / radius, 1e-5);
	float bright = max(line(reach - 1.0, 1.6, most), line(length(offset), 2.5, most));
	float dark = line(reach - 1.0, 3.2, most) * 0.5;
	float inner = has_image ? 0.0 : line(reach - 1.0 + falloff, 1.0, most) * 0.6;
	float fill = filling * weight * mix(0.2, 0.5, strength) * (has_image ? 1.5 : 1.0);
	ALBEDO = mix(tint * (1.0 - 1.8 * dark), mix(tint, vec3(1.0), 0.5), bright);
	ALPHA = max(max(bright, dark), max(inner, fill)) * shown;
}
