// Lets a terrain's chunks slide from one level of detail into the next. In vertex(), call
// karst_slide(VERTEX, NORMAL, CUSTOM0, MODEL_MATRIX). The terrain sets the uniforms.
#ifndef KARST_CHUNKS
#define KARST_CHUNKS

uniform int karst_viewer_count = 0;
/** Each viewer's X and Z on the terrain, and how far it sees. */
uniform vec3 karst_viewers[8];
/** For each viewer, how far each of 16 levels reaches. */
uniform float karst_reaches[128];
uniform mat4 karst_to_terrain;
/** The metres by which endless land sinks at the end of the view. */
uniform float karst_relief = 0.0;
/** Add it to a global X and Z for patterns that stay put when the origin is shifted. */
uniform vec2 karst_origin = vec2(0.0);

// Returns how far the vertex has slid, from 0 to 1.
float karst_slide(inout vec3 vertex, inout vec3 normal, vec4 custom, mat4 model) {
	if (karst_viewer_count == 0) {
		return 0.0;
	}
	vec2 place = (karst_to_terrain * model * vec4(vertex, 1.0)).xz;
	int level = int(max(custom.w, 0.0) + 0.5);
	vec2 remoteness = vec2(1.0);
	for (int viewer = 0; viewer < karst_viewer_count; viewer++) {
		vec2 reaches = vec2(karst_reaches[viewer * 16 + level], karst_viewers[viewer].z);
		remoteness = min(remoteness, distance(place, karst_viewers[viewer].xy) / max(reaches, 0.001));
	}
	vec2 shares = clamp(remoteness * vec2(5.0, 8.0) - vec2(4.0, 7.0), 0.0, 1.0);
	vertex.y += custom.x * shares.x - karst_relief * shares.y * shares.y;
	vec3 coarse = vec3(custom.y, sqrt(max(1.0 - dot(custom.yz, custom.yz), 0.0)), custom.z);
	normal = normalize(mix(normal, coarse, shares.x));
	return shares.x;
}
#endif
