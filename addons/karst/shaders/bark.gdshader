// KarstLSystem's wood.
shader_type spatial;

#include "plants.gdshaderinc"

uniform vec3 color : source_color = vec3(0.36, 0.27, 0.19);
uniform bool has_pattern = false;
/** Twice its colour multiplies `color`, and its alpha is a height. */
uniform sampler2D pattern : filter_linear_mipmap_anisotropic, repeat_enable;
/** Stone has no grain to follow, so its pattern is projected from three sides. */
uniform bool is_stone = false;

varying vec3 place;
varying vec3 outward;
varying flat float impostor_share;

void vertex() {
	vec3 foot = MODEL_MATRIX[3].xyz;
	place = VERTEX;
	outward = NORMAL;
	VERTEX += karst_plant_bend(VERTEX, foot, karst_plant_wind(MODEL_MATRIX));
	impostor_share = karst_impostor_share(foot, MAIN_CAM_INV_VIEW_MATRIX[3].xyz);
	VERTEX *= step(impostor_share, 0.999);
}

// Returns the pattern, and adds how its height changes from this pixel to the next two.
vec3 read_pattern(vec2 uv, float weight, inout vec2 rise) {
	vec4 texel = texture(pattern, uv);
	rise += weight * (vec2(texture(pattern, uv + dFdx(uv)).a, texture(pattern, uv + dFdy(uv)).a) - texel.a);
	return 2.0 * weight * texel.rgb;
}

void fragment() {
	vec3 grain = vec3(1.0);
	vec2 rise = vec2(0.0);
	if (has_pattern && is_stone) {
		vec3 weights = pow(abs(outward), vec3(6.0));
		weights /= dot(weights, vec3(1.0));
		vec3 at = place * 0.6;
		grain = read_pattern(at.zy, weights.x, rise) + read_pattern(at.xz, weights.y, rise) + read_pattern(at.xy, weights.z, rise);
		rise *= 3.0;
	} else if (has_pattern) {
		grain = read_pattern(UV * vec2(2.0, 0.9), 1.0, rise);
	}
	vec3 across = cross(dFdy(VERTEX), NORMAL);
	vec3 down = cross(NORMAL, dFdx(VERTEX));
	float area = dot(dFdx(VERTEX), across);
	vec3 tilt = 0.02 * (rise.x * across + rise.y * down) * sign(area) / max(abs(area), 1e-12);
	if (karst_dither(FRAGCOORD.xy) < impostor_share) {
		discard;
	}
	NORMAL = normalize(NORMAL - clamp(tilt, -1.0, 1.0));
	ALBEDO = karst_albedo(karst_linear(color) * COLOR.rgb * 1.25 * grain, 1.0);
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}
