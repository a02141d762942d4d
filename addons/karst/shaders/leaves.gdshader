// KarstLSystem's leaves. Both sides of a leaf keep its one normal, so a crown is lit as a whole.
shader_type spatial;
render_mode cull_disabled;

#include "plants.gdshaderinc"

uniform vec3 color : source_color = vec3(0.3, 0.5, 0.16);
uniform float color_variation : hint_range(0.0, 1.0) = 0.0;
uniform bool has_pattern = false;
/** Twice its colour multiplies `color`, and its alpha cuts the card out. */
uniform sampler2D pattern : filter_linear_mipmap, repeat_disable;
uniform float flutter = 0.0;

varying vec3 crown_normal;
varying vec3 shade;
varying flat float impostor_share;

void vertex() {
	vec3 foot = MODEL_MATRIX[3].xyz;
	vec3 wind = karst_plant_wind(MODEL_MATRIX);
	vec3 quiver = sin(TAU * TIME * vec3(1.7, 2.3, 1.9) + VERTEX.yzx * 7.0 + VERTEX.zxy * 5.0);
	quiver *= flutter * min(length(wind), 12.0) * (1.0 - UV.y);
	VERTEX += karst_plant_bend(VERTEX, foot, wind) + quiver * 0.002 * sqrt(karst_bending.x);
	crown_normal = MODELVIEW_NORMAL_MATRIX * (NORMAL + quiver * 0.015);
	shade = karst_linear(color) * COLOR.rgb * 1.25 * karst_plant_tint(foot, color_variation);
	impostor_share = karst_impostor_share(foot, MAIN_CAM_INV_VIEW_MATRIX[3].xyz);
	VERTEX *= step(impostor_share, 0.999);
}

void fragment() {
	vec4 texel = has_pattern ? texture(pattern, UV) * vec4(2.0, 2.0, 2.0, 1.0) : vec4(1.0);
	// A card that is seen from its edge would be a streak.
	float facing = abs(dot(normalize(cross(dFdx(VERTEX), dFdy(VERTEX))), VIEW));
	texel.a *= has_pattern && !IN_SHADOW_PASS ? smoothstep(0.0, 0.2, facing) : 1.0;
	if (texel.a < 0.5 || karst_dither(FRAGCOORD.xy) < impostor_share) {
		discard;
	}
	NORMAL = normalize(crown_normal);
	ALBEDO = karst_albedo(shade * texel.rgb, 1.0);
	BACKLIGHT = vec3(0.25);
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}
