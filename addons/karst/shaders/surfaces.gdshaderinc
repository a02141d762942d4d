// Draws a terrain's surfaces. Write KARST_GROUND_VERTEX in vertex(), and in fragment() take what you
// need from `KarstGround ground = KARST_GROUND;`. terrain.gdshader is a whole example. The terrain
// sets the uniforms.
#ifndef KARST_SURFACES
#define KARST_SURFACES

#include "chunks.gdshaderinc"
#include "surface_pages.gdshaderinc"
#include "surface_textures.gdshaderinc"

/** The surfaces of the walls and of the floors of caves. */
uniform ivec2 karst_cave_surfaces = ivec2(0);

/** The position and the normal in the terrain's space. */
varying highp vec3 karst_place;
varying vec3 karst_normal;
/** The metres below the ground, and the level of the mesh. */
varying vec2 karst_depth_level;

struct KarstGround {
	// It is ready for ALBEDO, in the renderer's own colour space.
	vec3 albedo;
	// It is in view space, ready for NORMAL.
	vec3 normal;
	float roughness;
	float occlusion;
	// How much of a stream is here, from 0 to 1.
	float water;
	// From 0 for lush ground to 1 for dry.
	float dryness;
	// The index of the surface that shows most.
	int surface;
};

#define KARST_GROUND_VERTEX \
	float karst_slid = karst_slide(VERTEX, NORMAL, CUSTOM0, MODEL_MATRIX); \
	karst_place = karst_viewer_count == 0 ? VERTEX : (karst_to_terrain * MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz; \
	karst_normal = NORMAL; \
	karst_depth_level = vec2(max(-CUSTOM0.w, 0.0) * (1.0 - karst_slid), karst_viewer_count == 0 ? -1.0 : max(CUSTOM0.w, 0.0));

#define KARST_GROUND karst_ground(karst_place, karst_normal, karst_depth_level, VERTEX, PROJECTION_MATRIX, VIEWPORT_SIZE.y, mat3(VIEW_MATRIX) * MODEL_NORMAL_MATRIX, length(MODEL_MATRIX[0].xyz))

// Returns four smooth noises from -0.5 to 0.5, whose features are a power of two wide.
vec4 karst_noise(vec2 place, float size) {
	vec2 corner = floor(place / size);
	vec2 blend = smoothstep(0.0, 1.0, place / size - corner);
	float period = KARST_PERIOD / size;
	vec4 near = mix(karst_hash(corner, period), karst_hash(corner + vec2(1.0, 0.0), period), blend.x);
	vec4 far = mix(karst_hash(corner + vec2(0.0, 1.0), period), karst_hash(corner + 1.0, period), blend.x);
	return mix(near, far, blend.y) - 0.5;
}

// Makes borders wander within each cell, so that they do not show the grid.
vec3 karst_ragged(KarstCover cover, vec3 place, float pixel) {
	float size = exp2(floor(log2(karst_page_levels.x)));
	vec4 noise = karst_noise(place.xz + place.y * 0.6, size) * (1.0 - smoothstep(0.3, 1.0, pixel / size));
	// Each surface takes its own mix of the four noises.
	vec3 index = vec3(cover.surfaces);
	vec3 own = noise.x * cos(index * 2.4) + noise.y * sin(index * 2.4) + noise.z * cos(index * 1.1) + noise.w * sin(index * 1.1);
	return cover.shares * max(1.0 + 0.7 * own, 0.3);
}

KarstGround karst_ground(vec3 place, vec3 mesh_normal, vec2 depth_level, vec3 from_eye, mat4 projection, float lines, mat3 to_view, float scale) {
	vec3 along_x = dFdx(place);
	vec3 along_y = dFdy(place);
	float range = length(from_eye) / scale;
	float view_height = 2.0 * (projection[3][3] == 1.0 ? 1.0 / scale : range) / abs(projection[1][1]);
	float pixel = view_height / lines;
	KarstCover cover = karst_cover(place.xz, range, pixel);

	// Far chunks are coarser than the pages, and so take their normals from those.
	vec3 normal = normalize(mesh_normal);
	float inside = smoothstep(0.05, 0.9, depth_level.x);
	if (cover.level >= 0.0 && cover.level < depth_level.y + 0.5) {
		vec2 lean = cover.details.xy * 2.0 - 1.0;
		vec3 fine = vec3(lean.x, sqrt(max(1.0 - dot(lean, lean), 0.0)), lean.y);
		normal = normalize(mix(fine, normal, inside));
	}
	// Without a page, steep ground is drawn like the wall of a cave.
	float bare = cover.level < 0.0 ? 1.0 - smoothstep(0.7, 0.85, normal.y) : inside;
	if (bare > 0.0) {
		float floor_share = smoothstep(0.7, 0.95, normal.y) * inside;
		cover.shares *= 1.0 - bare;
		karst_add_surface(cover, karst_cave_surfaces.x, bare * (1.0 - floor_share));
		karst_add_surface(cover, karst_cave_surfaces.y, bare * floor_share);
	}

	place.xz += karst_texture_origin;
	vec3 shares = cover.shares;
	if (max(shares.x, max(shares.y, shares.z)) < 0.9) {
		shares = karst_ragged(cover, place, pixel);
	}
	shares /= max(max(shares.x, max(shares.y, shares.z)), 1e-5);
	// Up close, the higher texture wins outright. From afar heights average out, and shares mix.
	float band = mix(0.22, 0.5, smoothstep(0.02, 0.6, pixel));
	shares = max(shares - 0.18 * (1.0 - band), 0.0);

	// The smooth normal picks the projections, except one that would be stretched on this very triangle.
	vec3 face = cross(along_x, along_y);
	face = abs(face) / max(length(face), 1e-20);
	vec3 axes = abs(normal) * smoothstep(0.15, 0.45, face) + 0.1 * face + vec3(0.0, 0.01, 0.0);
	axes *= axes * vec3(1.0, 1.2, 1.0);
	axes /= axes.x + axes.y + axes.z;
	axes *= axes;
	axes = max(axes * axes / dot(axes, axes) - 0.2, 0.0);
	// Cliffs have ledges and bands of colour, which the pages cannot hold since they are seen from above.
	vec4 strata = vec4(0.0);
	if (normal.y < 0.85) {
		vec2 along_wall = vec2((place.x + place.z) * 0.125, place.y + cover.details.w * 5.0);
		strata = karst_noise(along_wall, 8.0) + karst_noise(along_wall, 2.0) * 0.6 * (1.0 - smoothstep(0.5, 2.0, pixel));
		strata *= (1.0 - smoothstep(0.6, 0.85, normal.y)) * (1.0 - smoothstep(2.0, 8.0, pixel));
	}
	float dryness = clamp(cover.details.w + strata.x * 0.9, 0.0, 1.0);
	KarstGround ground = KarstGround(vec3(0.0), normal, 0.0, 0.0, 0.0, dryness, cover.surfaces.x);
	vec3 rise = vec3(0.0);
	float total = 0.0;
	float best = 0.0;
	do {
		vec3 slot = shares.x > 0.0 ? vec3(1.0, 0.0, 0.0) : (shares.y > 0.0 ? vec3(0.0, 1.0, 0.0) : vec3(0.0, 0.0, 1.0));
		int surface = int(dot(vec3(cover.surfaces), slot));
		float share = dot(shares, slot);
		shares *= 1.0 - slot;
		KarstTexel texel = karst_texel(surface, place, along_x, along_y, axes, view_height * 0.65);
		vec4 lush = karst_lush_tints[surface];
		vec4 dry = karst_dry_tints[surface];
		vec3 albedo = texel.albedo_height.rgb;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
		albedo = albedo * (albedo * (albedo * 0.305306 + 0.682171) + 0.012523);
#endif
		float weight = pow(share * (0.25 + 1.5 * texel.albedo_height.a), 2.0 / band);
		ground.albedo += albedo * mix(lush.rgb, dry.rgb, ground.dryness) * weight;
		ground.roughness += texel.roughness_occlusion.x * lush.a * weight;
		ground.occlusion += texel.roughness_occlusion.y * weight;
		rise += texel.rise * dry.a * weight;
		total += weight;
		ground.surface = weight > best ? surface : ground.surface;
		best = max(best, weight);
	} while (any(greaterThan(shares, vec3(0.0))));
	total = max(total, 1e-20);

	// Banks are wet, and water lies flat over the stones.
	float stream = cover.details.z * (1.0 - inside);
	ground.water = smoothstep(0.35, 0.8, stream) * 0.85;
	ground.albedo = min(ground.albedo / total * (1.0 + 0.35 * strata.y) * (1.0 - 0.45 * smoothstep(0.0, 0.4, stream)), vec3(1.0));
	ground.roughness = min(ground.roughness / total, 1.0);
	// The sky does not shine into a cave. Lamps do.
	ground.occlusion *= (0.06 + 0.94 * exp(-0.16 * depth_level.x)) / total;
	rise = rise * (1.0 - ground.water) / total + vec3(strata.w * 0.5, strata.z * 1.3, strata.y * 0.5);
	ground.normal = normalize(to_view * (normal - rise + normal * dot(rise, normal)));
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	ground.albedo = max(1.055 * pow(ground.albedo, vec3(0.41667)) - 0.055, 0.0);
#endif
	return ground;
}
#endif
