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

varying vec4 frame_uvs;
/** The column and the row, whose fractions blend toward the next ones, the kind, and the share of pixels to draw. */
varying flat vec4 frame;
varying flat vec3 model_x;
varying flat vec3 model_y;

varying flat vec3 tint;
/** The metres that a nearness of 1 stands for, and those from the quad to the middle of the bounds. */
varying flat vec2 depths;
/** How much the normals under a pixel agree, the backlight and the specular. */
varying vec3 spread_light;

vec2 frame_uv(vec2 offset, vec2 half_size, float roll) {
	vec2 rolled = vec2(offset.x * cos(roll) - offset.y * sin(roll), offset.x * sin(roll) + offset.y * cos(roll));
	return 0.5 + vec2(0.5, -0.5) * rolled / half_size;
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
	vec2 half_size = vec2(radius, looks[kind].x * sqrt(max(1.0 - rise * rise, 0.0)) + radius * rise);
	vec2 offset = VERTEX.xy * half_size;
	// From above, the pictures of two columns differ by a turn in their plane.
	vec2 rolls = (fract(column) - vec2(0.0, 1.0)) * TAU / FRAMES.x * rise;
	frame_uvs = vec4(frame_uv(offset, half_size, rolls.x), frame_uv(offset, half_size, rolls.y));
	frame = vec4(column, row, float(kind), share);

	// The quad stands in front of the middle, so that a slope cuts less off it.
	float forward = IN_SHADOW_PASS ? -0.25 * radius : 0.5 * radius;
	vec3 corner = middle + right * offset.x + cross(toward, right) * offset.y + toward * forward;
	VERTEX = corner * growth + to_model * sunken * sinking * sinking;
	depths = vec2(length(vec2(radius, looks[kind].x)), -forward) * scale;
	model_x = mat3(MODELVIEW_MATRIX)[0] / scale;
	model_y = mat3(MODELVIEW_MATRIX)[1] / scale;
	tint = karst_plant_tint(foot, looks[kind].z);
}

vec4 blended(sampler2DArray pictures, vec4 uvs, vec4 at, float level) {
	vec2 first = floor(at.xy);
	vec2 shares = smoothstep(0.15, 0.85, at.xy - first);
	vec4 places = (uvs + vec4(first, mod(first.x + 1.0, FRAMES.x), first.y)) / FRAMES.xyxy;
	vec4 texel = mix(textureLod(pictures, vec3(places.xy, at.z), level), textureLod(pictures, vec3(places.zw, at.z), level), shares.x);
	if (shares.y > 0.0) {
		places.yw += 1.0 / FRAMES.y;
		vec4 higher = mix(textureLod(pictures, vec3(places.xy, at.z), level), textureLod(pictures, vec3(places.zw, at.z), level), shares.x);
		texel = mix(texel, higher, shares.y);
	}
	return texel;
}

void fragment() {
	// Coarser mipmaps would mix the pictures.
	float level = clamp(log2(128.0 * length(fwidth(frame_uvs.xy))) - 0.8, 0.0, 4.5);
	vec4 uvs = clamp(frame_uvs, 0.004, 0.996);
	vec4 albedo = blended(albedos, uvs, frame, level);
	if (albedo.a < 0.47 || karst_dither(FRAGCOORD.xy) >= frame.w) {
		discard;
	}
	int kind = int(frame.z + 0.5);
	vec4 shape = 2.0 * blended(normals, uvs, frame, level) - 1.0;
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
