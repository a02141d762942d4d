// What the shaders of bark, leaves and impostors share.
#include "wind.gdshaderinc"

/** The plant's height in metres, and its flexibility. */
uniform vec2 karst_bending = vec2(1.0, 0.0);
/** Between these distances, a scatter's meshes give way to its impostors. At 0 they never do. */
uniform vec2 karst_changeover = vec2(0.0);

// Three numbers from -1 to 1 that differ from one plant to the next.
vec3 karst_plant_random(vec3 foot) {
	vec2 place = karst_wind_place(foot);
	vec3 phases = vec3(dot(place, vec2(173.0, 97.0)), dot(place, vec2(-131.0, 211.0)), dot(place, vec2(59.0, -149.0)));
	return sin(phases + 2.0 * sin(phases.yzx));
}

// Plants differ in brightness and in yellowness, each by itself and in broad stands.
vec3 karst_plant_tint(vec3 foot, float variation) {
	vec2 place = karst_wind_place(foot);
	float stand = sin(dot(place, vec2(5.0, 2.0)) + 2.0 * sin(dot(place, vec2(-3.0, 4.0))));
	vec3 random = karst_plant_random(foot);
	return exp2(variation * (0.6 * random.x + vec3(0.55, 0.15, -0.15) * (random.y + 0.6 * stand)));
}

// Returns how far the wind moves a vertex, in the plant's own space. `wind` is in that space too.
vec3 karst_plant_bend(vec3 vertex, vec3 foot, vec3 wind) {
	float height = max(karst_bending.x, 0.01);
	float phase = PI * karst_plant_random(foot).z;
	float share = clamp(vertex.y / height, 0.0, 1.0);
	// Whole hundredths of a hertz do not jump when TIME starts again.
	float swing = TAU * TIME * round(100.0 / sqrt(height + 0.5)) / 100.0 + phase;
	vec3 lean = wind * (1.0 + 0.45 * sin(swing)) + vec3(-wind.z, 0.0, wind.x) * 0.2 * sin(2.0 * swing + phase);
	float bough = sin(TAU * TIME * 0.63 + phase + dot(vertex, vec3(9.0, 5.0, 7.0)) / height);
	vec3 offset = lean * 0.011 * sqrt(height) * share * share;
	offset.y += 0.004 * length(wind) * length(vertex.xz) * bough;
	offset *= karst_bending.y;
	// No storm tears it from the ground.
	return offset / (1.0 + 3.0 * length(offset) / height);
}

vec3 karst_plant_wind(mat4 model) {
	return karst_wind_at(model[3].xyz, TIME) * mat3(model) / max(length(model[1].xyz), 1e-6);
}

// Returns how much of a plant its impostor draws, from 0 to 1.
float karst_impostor_share(vec3 foot, vec3 camera) {
	return karst_changeover.y > 0.0 ? smoothstep(karst_changeover.x, karst_changeover.y, distance(foot, camera)) : 0.0;
}

// An impostor draws the pixels at which this is below its share, and the mesh draws the rest.
float karst_dither(vec2 pixel) {
	return 0.001 + 0.998 * fract(dot(floor(pixel), vec2(0.7548777, 0.5698403)));
}

// The Compatibility renderer hands colours over in sRGB, and takes ALBEDO in it.
vec3 karst_linear(vec3 color) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	color = pow(color, vec3(2.2));
#endif
	return color;
}

// That renderer also adds sunlight in sRGB, which would make the same colours garish. `toning` makes up for that.
vec3 karst_albedo(vec3 linear, float toning) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	vec3 color = pow(max(linear, vec3(0.0)), vec3(1.0 / 2.2));
	linear = mix(color, mix(color, vec3(dot(color, vec3(0.333))), 0.12) * 0.8, toning);
#endif
	return linear;
}
