// ProceduralTerrain's built-in look: sand, grass, rock and snow by height and slope, and riverbeds
// and scree where erosion left them. The terrain sets the uniforms down to `snow_line`.
shader_type spatial;

#include "chunks.gdshaderinc"

/** The lowest and the highest possible height. The two lines are shares of the way between them. */
uniform vec2 height_range = vec2(-24.0, 24.0);
uniform float cell_size = 1.0;
/** Red is the logarithm of the drainage, and green the depth of sediment. */
uniform sampler2D erosion_map : hint_default_black, filter_linear_mipmap_anisotropic, repeat_disable;
/** Endless land has it in CUSTOM1. */
uniform bool has_vertex_erosion = false;
uniform bool is_arid = false;
uniform float shore_line = 0.29;
uniform float snow_line = 0.75;
/** Ground steeper than this, in degrees, is bare rock. */
uniform float rock_slope : hint_range(0.0, 90.0) = 33.0;
uniform vec3 sand_color : source_color = vec3(0.62, 0.56, 0.40);
uniform vec3 lush_color : source_color = vec3(0.20, 0.35, 0.13);
uniform vec3 dry_color : source_color = vec3(0.42, 0.46, 0.20);
uniform vec3 rock_color : source_color = vec3(0.44, 0.41, 0.35);
uniform vec3 scree_color : source_color = vec3(0.56, 0.53, 0.47);
uniform vec3 river_color : source_color = vec3(0.22, 0.36, 0.42);
uniform vec3 snow_color : source_color = vec3(0.88, 0.90, 0.94);
uniform vec3 arid_ground_color : source_color = vec3(0.72, 0.56, 0.36);
uniform vec3 arid_rock_color : source_color = vec3(0.60, 0.34, 0.21);

varying vec3 place;
varying vec3 upward;
varying float height;
varying vec2 vertex_erosion;
/** Metres below the ground. */
varying float depth;

float corner_value(vec2 corner) {
	uvec2 bits = uvec2(ivec2(corner) + 65536);
	uint mixed = bits.x * 2654435769u ^ bits.y * 2246822507u;
	mixed = (mixed ^ (mixed >> 15u)) * 3266489909u;
	return float(mixed >> 16u) / 32767.5 - 1.0;
}

// From -1 to 1. It fades out where a pixel is wider than its features, so that it never shimmers.
float mottle(vec2 at) {
	vec2 corner = floor(at);
	vec2 blend = smoothstep(0.0, 1.0, at - corner);
	float near = mix(corner_value(corner), corner_value(corner + vec2(1.0, 0.0)), blend.x);
	float far = mix(corner_value(corner + vec2(0.0, 1.0)), corner_value(corner + 1.0), blend.x);
	return mix(near, far, blend.y) * (1.0 - smoothstep(0.4, 1.2, length(fwidth(at))));
}

void vertex() {
	height = VERTEX.y;
	float slid = karst_slide(VERTEX, NORMAL, CUSTOM0, MODEL_MATRIX);
	height += CUSTOM0.x * slid;
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz + vec3(karst_origin.x, 0.0, karst_origin.y);
	upward = NORMAL;
	vertex_erosion = mix(CUSTOM1.rg, CUSTOM1.ba, slid);
	depth = max(-CUSTOM0.w, 0.0) * (1.0 - slid);
}

void fragment() {
	// Each scale is turned against the last, which hides the lattice.
	mat2 turn = mat2(vec2(0.8, 0.6), vec2(-0.6, 0.8));
	vec2 turned = turn * place.xz;
	float wide = sqrt(max(cell_size, 1.0));
	float broad = mottle(turned * 0.045 / wide) * 0.65 + mottle(place.xz * 0.16 / wide) * 0.35;
	float medium = mottle(turn * turned * 0.6 / wide) * 0.6 + mottle(turned * 1.7) * 0.4;
	float fine = mottle(turned * 6.0) * 0.5 + mottle(turn * turned * 17.0) * 0.5;
	float strata = mottle(vec2(place.y * 2.2 / wide + broad * 3.0, turned.x * 0.25 / wide));
	float bands = mottle(vec2(height * 0.3 / wide + broad * 0.3, 0.0));

	vec2 texels = vec2(textureSize(erosion_map, 0));
	vec2 erosion = has_vertex_erosion ? vertex_erosion : texture(erosion_map, (UV * (texels - 1.0) + 0.5) / texels).rg;
	// The default texture is tiny.
	float is_eroded = has_vertex_erosion ? 1.0 : step(8.0, texels.x);
	float gully = smoothstep(0.16, 0.42, erosion.r);
	float level = (height - height_range.x) / max(height_range.y - height_range.x, 0.001) + broad * 0.025 + medium * 0.01;
	float steepness = degrees(acos(clamp(normalize(upward).y, 0.0, 1.0)));
	float slope = steepness + medium * 5.5 + fine * 2.0;
	float below_snow = snow_line - level;

	vec3 sand = is_arid ? arid_ground_color * 1.15 : sand_color;
	vec3 stone = is_arid ? mix(arid_rock_color, arid_ground_color, smoothstep(-0.2, 0.9, bands)) : rock_color;
	vec3 scree = is_arid ? mix(arid_rock_color, arid_ground_color, 0.55) : scree_color;
	float dryness = smoothstep(-0.6, 0.9, level * 2.8 - 1.4 + broad * 0.6 + medium * 0.25 - gully * 0.7);
	vec3 color = is_arid ? mix(mix(dry_color, arid_ground_color, 0.6), arid_ground_color, dryness) : mix(lush_color, dry_color, dryness);
	color = mix(sand, color, smoothstep(shore_line - 0.02, shore_line + 0.02, level));
	color = mix(color, sand * 0.62, smoothstep(rock_slope - 9.0, rock_slope, slope) * 0.5 * (1.0 - gully));

	// On eroded land, plants climb higher where it is low and damp.
	float bare_slope = rock_slope + is_eroded * (is_arid ? -4.0 : clamp(below_snow * 40.0, 0.0, 12.0) + gully * 4.0);
	float blur = 0.7 + min(fwidth(steepness), 3.0);
	float rock = max(smoothstep(bare_slope - blur, bare_slope + blur, slope), 1.0 - smoothstep(0.015, 0.07, below_snow));
	color = mix(color, stone * (1.0 + strata * 0.22 + medium * 0.15) * (1.0 - gully * 0.2), rock);
	float loose = smoothstep(0.35, 0.7, erosion.g + medium * 0.1) * smoothstep(bare_slope - 14.0, bare_slope - 4.0, steepness);
	color = mix(color, scree, loose * 0.75);
	float bed = smoothstep(0.44, 0.56, erosion.r + medium * 0.02) * smoothstep(shore_line - 0.02, shore_line + 0.02, level);
	color = mix(color, is_arid ? dry_color * 0.8 : scree * 0.8, bed * 0.6);
	color *= 1.0 + medium * 0.07 + fine * 0.11;
	float water = smoothstep(0.57, 0.66, erosion.r) * bed;
	color = mix(color, river_color, water);
	// Snow lasts further down in gullies, and slides off cliffs.
	float snow = (1.0 - smoothstep(-0.015, 0.01, below_snow - gully * 0.06)) * (1.0 - smoothstep(40.0, 52.0, slope - gully * 12.0));

	ALBEDO = mix(color, snow_color, snow);
	float inside = smoothstep(0.05, 0.9, depth + medium * 0.3 * min(depth, 1.0));
	// Seen along two level axes, since walls are upright.
	float cracks = mottle(vec2(turned.x, place.y * 2.5) * 1.3) * 0.5 + mottle(vec2(turned.y, place.y * 2.0) * 2.1) * 0.5;
	float floor_share = smoothstep(0.75, 0.95, normalize(upward).y + medium * 0.1);
	vec3 wall = stone * (0.85 + strata * 0.2 + bands * 0.15 + cracks * 0.22);
	ALBEDO = mix(ALBEDO, mix(wall, sand * (0.6 + medium * 0.1 + fine * 0.1), floor_share), inside);
	// Ledges and cracks, as a bump from how they change across the screen.
	float relief = (abs(strata) * 0.35 - abs(cracks) * 0.22 + medium * 0.1) * (1.0 - 0.85 * floor_share) + fine * 0.012;
	vec3 across = cross(dFdy(VERTEX), NORMAL);
	vec3 down = cross(NORMAL, dFdx(VERTEX));
	float area = dot(dFdx(VERTEX), across);
	vec3 tilt = (dFdx(relief) * across + dFdy(relief) * down) * sign(area) / max(abs(area), 1e-12);
	NORMAL = normalize(NORMAL - clamp(tilt, -1.0, 1.0) * inside);
	// The sky does not shine into a cave. Lamps do.
	AO = 0.06 + 0.94 * exp(-0.16 * depth);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// This renderer adds sunlight in sRGB, which would make the same colours garish.
	ALBEDO = mix(ALBEDO, vec3(dot(ALBEDO, vec3(0.333))), 0.12) * 0.84;
#endif
	ROUGHNESS = mix(0.95, 0.6, max(snow, water) * (1.0 - inside));
	SPECULAR = 0.15;
}
