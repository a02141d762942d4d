// A KarstScatter's far things. Each is a quad that faces the viewer, with a blend of the four
// nearest of its model's pictures. The scatter sets all uniforms.
shader_type spatial;
render_mode cull_disabled;

#include "plants.gdshaderinc"

const vec2 FRAMES = vec2(8.0, 4.0);

uniform sampler2DArray albedos : source_color, filter_linear_mipmap, repeat_disable;
uniform sampler2DArray normals : filter_linear_mipmap, repeat_disable;
/** For each kind, the middle of its bounds, and their radius. */
uniform vec4 middles[32];
/** For each kind, half its height, its backlight, its colour variation, and its specular. */
uniform vec4 looks[32];
/** For each kind, 1 if its materials are Karst's own. */
uniform float tonings[32];
uniform float thinning_distance;
uniform float view_distance;
/** Each viewer's global X and Z, and how far the land is drawn around it. */
uniform vec3 horizons[8];
uniform int horizon_count = 0;
/** The global offset by which endless land has sunk at the end of its view. */
uniform vec3 sunken;

/** The place in the pictures of two columns, from -1 to 1 across the model. */
varying vec4 offsets;
/** The share of its pictures' height that the model takes, in two rows. */
varying flat vec2 fillings;
/** The column and the row, whose fractions blend toward the next ones, the kind, and the share of pixels to draw. */
varying flat vec4 frame;
varying flat vec3 model_x;
varying flat vec3 model_y;

varying flat vec3 tint;
/** The metres that a nearness of 1 stands for, and those from the quad to the middle of the bounds. */
varying flat vec2 depths;
/** How much the normals under a pixel agree, the backlight and the specular. */
varying vec3 spread_light;

vec2 rolled(vec2 offset, float roll) {
	return vec2(offset.x * cos(roll) - offset.y * sin(roll), offset.x * sin(roll) + offset.y * cos(roll));
}

// A picture has room for a cylinder, but a model is more like the ellipsoid within that.
float filling(float half_height, float radius, float row) {
	float elevation = row * 0.5 * PI / (FRAMES.y - 1.0);
	vec2 parts = vec2(half_height * cos(elevation), radius * sin(elevation));
	return length(parts) / (parts.x + parts.y);
}

void vertex() {
	int kind = int(INSTANCE_CUSTOM.x + 0.5);
	vec3 foot = MODEL_MATRIX[3].xyz;
	vec3 camera = MAIN_CAM_INV_VIEW_MATRIX[3].xyz;
	float scale = length(MODEL_MATRIX[1].xyz);
	mat3 to_model = transpose(mat3(MODEL_MATRIX)) / (scale * scale);
	float range = distance(foot.xz, camera.xz);
	float share = karst_changeover.y > 0.0 ? karst_impostor_share(foot, camera) : 1.0;

	float kept = max(pow(min(thinning_distance / max(range, 0.001), 1.0), 1.5), 0.15);
	float presence = clamp((1.2 - INSTANCE_CUSTOM.y / kept) / 0.2, 0.0, 1.0);
	presence *= step(0.001, share) * clamp((1.0 - range / view_distance) * 12.0, 0.0, 1.0);
	float widening = inversesqrt(min(1.1 * kept, 1.0));
	vec3 growth = presence * vec3(widening, sqrt(widening), widening);

	float remoteness = horizon_count > 0 ? 1.0 : 0.0;
	for (int viewer = 0; viewer < horizon_count; viewer++) {
		remoteness = min(remoteness, distance(foot.xz, horizons[viewer].xy) / max(horizons[viewer].z, 0.001));
	}
	float sinking = clamp(remoteness * 8.0 - 7.0, 0.0, 1.0);
	growth *= step(remoteness, 0.999);

	vec3 middle = middles[kind].xyz;
	float radius = middles[kind].w;
	bool is_parallel = PROJECTION_MATRIX[3][3] > 0.5;
	vec3 toward = to_model * (is_parallel ? INV_VIEW_MATRIX[2].xyz : INV_VIEW_MATRIX[3].xyz - foot);
	toward = normalize(toward - (is_parallel ? vec3(0.0) : middle) + vec3(0.0, 0.0, 1e-5));
	vec3 right = normalize(vec3(toward.z, 0.0, -toward.x));
	float rise = max(toward.y, 0.0);
	float column = mod(atan(toward.x, toward.z) / TAU * FRAMES.x + FRAMES.x, FRAMES.x);
	float row = min(asin(min(rise, 1.0)) / (0.5 * PI), 0.999) * (FRAMES.y - 1.0);
	float half_height = looks[kind].x;
	vec2 half_size = vec2(radius, sqrt(mix(half_height * half_height, radius * radius, rise * rise)));
	fillings = vec2(filling(half_height, radius, floor(row)), filling(half_height, radius, floor(row) + 1.0));
	vec2 offset = VERTEX.xy * half_size * vec2(1.0, 1.0 / mix(fillings.x, fillings.y, fract(row)));
	// From above, the pictures of two columns differ by a turn in their plane.
	vec2 rolls = (fract(column) - vec2(0.0, 1.0)) * TAU / FRAMES.x * rise;
	offsets = vec4(rolled(offset, rolls.x), rolled(offset, rolls.y)) / half_size.xyxy;
	frame = vec4(column, row, float(kind), share);

	// The quad stands in front of the middle, so that a slope cuts less off it.
	float forward = IN_SHADOW_PASS ? -0.25 * radius : 0.5 * radius;
	vec3 corner = middle + right * offset.x + cross(toward, right) * offset.y + toward * forward;
	VERTEX = corner * growth + to_model * sunken * sinking * sinking;
	depths = vec2(length(vec2(radius, half_height)), -forward) * scale;
	model_x = mat3(MODELVIEW_MATRIX)[0] / scale;
	model_y = mat3(MODELVIEW_MATRIX)[1] / scale;
	tint = karst_plant_tint(foot, looks[kind].z);
}

// Returns the places in the atlas for two columns of a row.
vec4 places_in_row(vec4 across, float share_filled, vec2 first) {
	vec4 uvs = clamp(0.5 + 0.5 * across * vec2(1.0, -share_filled).xyxy, 0.004, 0.996);
	return (uvs + vec4(first, mod(first.x + 1.0, FRAMES.x), first.y)) / FRAMES.xyxy;
}

// `choice` has the shares of the second column and the second row, the kind, and the mipmap.
vec4 blended(sampler2DArray pictures, vec4 lower, vec4 upper, vec4 choice) {
	vec4 texel = textureLod(pictures, vec3(lower.xy, choice.z), choice.w);
	texel = mix(texel, textureLod(pictures, vec3(lower.zw, choice.z), choice.w), choice.x);
	if (choice.y > 0.0) {
		vec4 higher = textureLod(pictures, vec3(upper.xy, choice.z), choice.w);
		higher = mix(higher, textureLod(pictures, vec3(upper.zw, choice.z), choice.w), choice.x);
		texel = mix(texel, higher, choice.y);
	}
	return texel;
}

void fragment() {
	vec2 first = floor(frame.xy);
	vec4 lower = places_in_row(offsets, fillings.x, first);
	vec4 upper = places_in_row(offsets, fillings.y, first + vec2(0.0, 1.0));
	// Coarser mipmaps would mix the pictures.
	float mipmap = clamp(log2(64.0 * length(fwidth(offsets.xy))) - 1.0, 0.0, 4.5);
	vec4 choice = vec4(smoothstep(0.25, 0.75, frame.xy - first), frame.z, mipmap);
	vec4 albedo = blended(albedos, lower, upper, choice);
	if (albedo.a < 0.5 || karst_dither(FRAGCOORD.xy) >= frame.w) {
		discard;
	}
	int kind = int(frame.z + 0.5);
	vec4 shape = 2.0 * blended(normals, lower, upper, choice) - 1.0;
	float agreement = min(length(shape.xyz), 1.0);
	NORMAL = normalize(mat3(model_x, model_y, cross(model_x, model_y)) * shape.xyz + vec3(0.0, 1e-4, 0.0));
	LIGHT_VERTEX = VERTEX + VIEW * (shape.w * depths.x + depths.y);
	ALBEDO = karst_albedo(karst_linear(albedo.rgb) * tint, tonings[kind]);
	ROUGHNESS = 1.0;
	SPECULAR = looks[kind].w;
	spread_light = vec3(agreement, looks[kind].yw);
}

// A texel stands for many leaves. This is about the mean of their light, given how much their normals agree.
void light() {
	float facing = dot(NORMAL, LIGHT) * spread_light.x;
	float lit = 0.5 * (facing + sqrt(facing * facing + 0.25 * (1.0 - spread_light.x * spread_light.x)));
	vec3 arriving = LIGHT_COLOR * ATTENUATION / PI;
	DIFFUSE_LIGHT += arriving * mix(lit, 1.0, spread_light.y);
	SPECULAR_LIGHT += arriving * lit * 0.07 * spread_light.z * spread_light.z;
}
