// Part of surfaces.gdshaderinc. It reads one surface's textures, without repeats and without stretching.

uniform sampler2DArray karst_albedos : source_color, filter_linear_mipmap_anisotropic, repeat_enable;
uniform sampler2DArray karst_normals : filter_linear_mipmap_anisotropic, repeat_enable;
/** For each surface, what multiplies its albedo on lush ground, and its roughness. */
uniform vec4 karst_lush_tints[32];
/** The same on dry ground, and the strength of its normals. */
uniform vec4 karst_dry_tints[32];
/** Its layer or -1, how many of its tiles fit into the period, and its kind of detiling. */
uniform vec4 karst_mappings[32];
/** Where the terrain's node is within the period. */
uniform vec2 karst_texture_origin = vec2(0.0);

/** All patterns repeat after this many metres, so that a shift of the origin moves none. */
const float KARST_PERIOD = 8192.0;
/** A surface is drawn four times as large from about this many of its tiles away. */
const float KARST_TILES_TO_GROWTH = 12.0;

struct KarstTexel {
	vec4 albedo_height;
	// How the texture rises along the terrain's axes.
	vec3 rise;
	vec2 roughness_occlusion;
};

// Returns four numbers from 0 to 1 for a point of a lattice that wraps around.
vec4 karst_hash(vec2 point, float period) {
	uvec2 bits = uvec2(mod(point + 0.5, period));
	uint mixed = bits.x * 2654435769u ^ bits.y * 2246822507u;
	mixed = (mixed ^ (mixed >> 15u)) * 3266489909u;
	mixed ^= mixed >> 16u;
	return vec4(uvec4(mixed, mixed >> 8u, mixed >> 16u, mixed >> 24u) & uvec4(255u)) / 255.0;
}

// Finds the corners of a triangle on a lattice, each with its share in Z. A corner keeps its place in
// the result in all of its triangles, since some drivers filter by the neighbouring pixels' coordinates.
mat3 karst_patches(vec2 uv) {
	vec2 skewed = vec2(uv.x - 0.5 * uv.y, uv.y);
	vec2 corner = floor(skewed);
	vec2 within = skewed - corner;
	float is_upper = step(1.0, within.x + within.y);
	vec3 shares = vec3(abs(1.0 - within.x - within.y), mix(within, 1.0 - within.yx, is_upper));
	// Two patches mix only in a band along their border.
	shares = max(shares - 0.6 * max(shares.x, max(shares.y, shares.z)), 0.0);
	shares /= shares.x + shares.y + shares.z;
	vec2 middle = vec2(corner.x + 0.5 * corner.y, corner.y);
	vec3 a = vec3(middle + vec2(1.5, 1.0) * is_upper, shares.x);
	vec3 b = vec3(middle + vec2(1.0, 0.0), shares.y);
	vec3 c = vec3(middle + vec2(0.5, 1.0), shares.z);
	float turn = mod(corner.x - corner.y + 0.5, 3.0);
	return turn < 1.0 ? mat3(a, b, c) : (turn < 2.0 ? mat3(c, a, b) : mat3(b, c, a));
}

// `axes` is how much it is projected along each axis, and `range` how far away it seems. The loop
// has a turn for each axis and each of two sizes, and most pixels need only one.
KarstTexel karst_texel(int surface, vec3 place, vec3 along_x, vec3 along_y, vec3 axes, float range) {
	vec4 mapping = karst_mappings[surface];
	if (mapping.x < 0.0) {
		return KarstTexel(vec4(1.0, 1.0, 1.0, 0.5), vec3(0.0), vec2(0.92, 1.0));
	}
	bool is_regular = mapping.z > 1.5;
	float tiles_away = range * mapping.y / KARST_PERIOD;
	// A texture with a direction grows only once, since larger ripples would look like stripes.
	float growth = clamp(0.5 * log2(tiles_away / KARST_TILES_TO_GROWTH) + 0.5, 0.0, 2.0 - mapping.z);
	float larger_share = smoothstep(0.25, 0.75, fract(growth));
	vec3 near_left = axes * (1.0 - larger_share);
	vec3 far_left = axes * larger_share;
	KarstTexel sum = KarstTexel(vec4(0.0), vec3(0.0), vec2(0.0));
	float total = 0.0;
	do {
		bool is_larger = !any(greaterThan(near_left, vec3(0.0)));
		vec3 left = is_larger ? far_left : near_left;
		vec3 axis = left.y > 0.0 ? vec3(0.0, 1.0, 0.0) : (left.x > 0.0 ? vec3(1.0, 0.0, 0.0) : vec3(0.0, 0.0, 1.0));
		near_left *= 1.0 - axis;
		far_left *= is_larger ? 1.0 - axis : vec3(1.0);
		// On a wall, the top of the image is up.
		vec3 u_axis = vec3(1.0 - axis.x, 0.0, axis.x);
		vec3 v_axis = vec3(0.0, axis.y - 1.0, axis.y);
		float tiles = mapping.y * exp2(-2.0 * (floor(growth) + float(is_larger)));
		float scale = tiles / KARST_PERIOD;
		vec2 uv = vec2(dot(place, u_axis), dot(place, v_axis)) * scale;
		vec2 uv_x = vec2(dot(along_x, u_axis), dot(along_x, v_axis)) * scale;
		vec2 uv_y = vec2(dot(along_y, u_axis), dot(along_y, v_axis)) * scale;
		mat3 patches = is_regular ? mat3(vec3(0.0, 0.0, 1.0), vec3(0.0), vec3(0.0)) : karst_patches(uv);
		for (int index = 0; index < 3; index++) {
			vec2 middle = patches[index].xy;
			float share = patches[index].z;
			if (share <= 0.0) {
				continue;
			}
			vec4 random = karst_hash(middle * 2.0, round(tiles * 2.0));
			bool turns = mapping.z < 0.5 && axis.y > 0.5;
			vec2 heading = turns ? normalize(random.zw - 0.499) : vec2(1.0, 0.0);
			mat2 rotation = mat2(heading, vec2(-heading.y, heading.x));
			vec3 at = vec3(is_regular ? uv : rotation * (uv - middle) + random.xy, mapping.x);
			vec4 albedo_height = textureGrad(karst_albedos, at, rotation * uv_x, rotation * uv_y);
			vec4 rest = textureGrad(karst_normals, at, rotation * uv_x, rotation * uv_y);
			vec2 lean = rest.xy * 2.0 - 1.0;
			vec2 rise = vec2(-lean.x, lean.y) * inversesqrt(max(1.0 - dot(lean, lean), 0.06)) * rotation;
			// What is higher wins, which keeps stones whole where a plain mix would blur them.
			float prominence = (albedo_height.a + 0.3) * (albedo_height.a + 0.3);
			float weight = dot(left, axis) * share * prominence * prominence;
			sum.albedo_height += albedo_height * weight;
			sum.rise += (rise.x * u_axis + rise.y * v_axis) * weight;
			sum.roughness_occlusion += rest.zw * weight;
			total += weight;
		}
	} while (any(greaterThan(near_left + far_left, vec3(0.0))));
	return KarstTexel(sum.albedo_height / total, sum.rise / total, sum.roughness_occlusion / total);
}
