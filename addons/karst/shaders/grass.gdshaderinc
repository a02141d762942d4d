// Lets a KarstGrass's plants fade with distance, sway in the wind and bend from bodies. In vertex(), call
// karst_move_plant(VERTEX, MODEL_MATRIX, INSTANCE_CUSTOM, TIME). The grass sets the uniforms.

#include "wind.gdshaderinc"

uniform int karst_grass_viewer_count = 0;
/** Each viewer's global position. */
uniform vec3 karst_grass_viewers[8];
/** For each viewer, how far each of 8 levels reaches. */
uniform float karst_grass_reaches[64];
/** It turns a global step into one in the terrain's metres. */
uniform mat3 karst_grass_to_terrain;
/** How far the first level reaches, and the last. */
uniform vec2 karst_grass_distances = vec2(10.0, 80.0);
uniform int karst_grass_bender_count = 0;
/** For each body, its feet and its radius, and then the way to the end of its trail. */
uniform vec4 karst_grass_benders[32];
/** For each surface, its linear colour when lush and then when dry. */
uniform vec3 karst_grass_ground_colors[64];
uniform float karst_grass_sway = 1.0;
uniform float karst_grass_mesh_height = 1.0;

struct KarstTuft {
	/** It goes to 0 as the tuft shrinks away. */
	float growth;
	/** The metres to the nearest viewer. */
	float remoteness;
	/** How many times as far apart its blades may stand. */
	float room;
	uint rank;
	uint bloom;
	vec3 ground_color;
	/** It is global. */
	vec3 ground_normal;
};

KarstTuft karst_tuft(mat4 model, vec4 custom) {
	uint look = uint(custom.x + 0.5);
	uint detail = uint(custom.y + 0.5);
	uint rank = detail >> 3u & 31u;
	float nearest = 1e9;
	float share_of_reach = 1e9;
	for (int viewer = 0; viewer < karst_grass_viewer_count; viewer++) {
		float metres = length(karst_grass_to_terrain * (model[3].xyz - karst_grass_viewers[viewer]));
		nearest = min(nearest, metres);
		share_of_reach = min(share_of_reach, metres / max(karst_grass_reaches[viewer * 8 + int(detail & 7u)], 0.001));
	}
	float end = 0.55 + 0.45 * float(rank) / 31.0;
	int surface = int(look & 31u) * 2;
	vec3 color = mix(karst_grass_ground_colors[surface], karst_grass_ground_colors[surface + 1], float(look >> 5u & 15u) / 15.0);
	vec3 normal = vec3(custom.z, sqrt(max(1.0 - dot(custom.zw, custom.zw), 0.0)), custom.w);
	return KarstTuft(
		1.0 - smoothstep(0.78 * end, end, share_of_reach),
		nearest,
		float(1u << (detail >> 8u)),
		rank,
		look >> 9u,
		color,
		normalize(normal * karst_grass_to_terrain));
}

// Turns a linear colour into the ALBEDO that the built-in ground would have for it.
vec3 karst_grass_albedo(vec3 color) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// This renderer takes colours and adds sunlight in sRGB, which would make the same colours garish.
	color = max(1.055 * pow(max(color, 0.0), vec3(1.0 / 2.4)) - 0.055, 0.0);
	color = mix(color, vec3(dot(color, vec3(0.333))), 0.12) * 0.84;
#endif
	return color;
}

// Returns how far bodies press the tip of a plant aside, in shares of its height.
vec3 karst_push_at(vec3 root, vec3 up, float height) {
	vec3 push = vec3(0.0);
	for (int index = 0; index < karst_grass_bender_count; index++) {
		vec4 body = karst_grass_benders[2 * index];
		vec3 trail = karst_grass_benders[2 * index + 1].xyz;
		float age = clamp(dot(root - body.xyz, trail) / max(dot(trail, trail), 0.01), 0.0, 1.0);
		vec3 away = root - body.xyz - trail * age;
		float below = dot(away, up);
		away -= up * below;
		float gap = length(away);
		float nearness = 1.0 - smoothstep(0.7 * body.w, body.w + 0.9 * height, gap);
		// A body that has jumped over the grass leaves it alone, and so does one in a cave below.
		float touch = smoothstep(-height - 0.7 * gap, -0.4 * height - 0.7 * gap, below) * step(below, 1.0 + gap);
		push += away / max(gap, 0.01) * nearness * touch * (1.0 - age * age) * 2.2;
	}
	return push;
}

// Returns how far the wind carries the tip of a plant aside, in shares of its height.
vec3 karst_sway_at(vec3 root, float phase, float time) {
	vec3 wind = karst_wind_at(root, time) * karst_grass_sway * 0.085;
	return wind * (1.0 + 0.22 * sin(time * 4.3 + phase) + 0.12 * sin(time * 7.9 + 2.0 * phase));
}

// Moves a vertex of a plant whose origin is its foot, and returns what is known of the plant.
KarstTuft karst_move_plant(inout vec3 vertex, mat4 model, vec4 custom, float time) {
	KarstTuft tuft = karst_tuft(model, custom);
	vertex *= tuft.growth;
	if (tuft.growth > 0.0) {
		float scale = length(model[1].xyz);
		vec3 up = model[1].xyz / scale;
		vec3 root = (model * vec4(vertex.x, 0.0, vertex.z, 1.0)).xyz;
		vec3 lean = 0.6 * karst_sway_at(root, float(tuft.rank), time) + karst_push_at(root, up, scale * karst_grass_mesh_height);
		float rise = max(vertex.y, 0.0);
		vec3 stem = normalize(up + (lean - up * dot(lean, up)) * rise / karst_grass_mesh_height);
		vertex += inverse(mat3(model)) * (stem - up) * rise * scale;
	}
	return tuft;
}
