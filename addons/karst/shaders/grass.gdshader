// KarstGrass's built-in blades. The mesh only numbers them, and each gets its shape here.
shader_type spatial;
render_mode cull_disabled, skip_vertex_transform;

#include "grass.gdshaderinc"

/** It is linear. */
uniform vec3 karst_grass_tint = vec3(1.0);
uniform float karst_grass_blade_width = 0.017;

varying vec3 color;
varying vec3 shading_normal;
/** How far up its blade, how much it stands out from the ground, and for a flower 1. */
varying vec3 shading;

vec4 four_randoms(uint number) {
	uint mixed = number * 2654435769u + 1013904223u;
	mixed = (mixed ^ (mixed >> 15u)) * 2246822507u;
	mixed = (mixed ^ (mixed >> 13u)) * 3266489909u;
	return vec4(uvec4(mixed, mixed >> 8u, mixed >> 16u, mixed >> 24u) & uvec4(255u)) / 255.0;
}

// A blade leaves the ground along `start`, and `bend` draws it aside more and more.
vec3 along_blade(vec3 start, vec3 bend, float share) {
	return normalize(start + bend * share * (0.4 + 0.6 * share)) * share;
}

void vertex() {
	KarstTuft tuft = karst_tuft(MODEL_MATRIX, INSTANCE_CUSTOM);
	float reaches = tuft.remoteness / karst_grass_distances.x;
	bool is_blade = UV2.y < 0.5;
	float growth = tuft.growth * (is_blade ? 1.0 : float(tuft.bloom > 0u) * (1.0 - smoothstep(1.5, 2.0, reaches)));
	vec3 offset = vec3(0.0);
	vec3 foot = VERTEX * clamp(reaches, 1.0, tuft.room);
	color = vec3(0.0);
	shading = vec3(0.0);
	shading_normal = vec3(0.0, 0.0, 1.0);
	if (growth > 0.0) {
		uint number = uint(UV2.x + 0.5) + 32u * tuft.rank;
		vec4 shape = four_randoms(number);
		vec4 look = four_randoms(number + 4096u);
		float tuft_height = length(MODEL_MATRIX[1].xyz);
		vec3 up = MODEL_MATRIX[1].xyz / tuft_height;
		vec3 root = (MODEL_MATRIX * vec4(foot, 1.0)).xyz;
		vec3 to_eye = normalize(MAIN_CAM_INV_VIEW_MATRIX[3].xyz - root);
		float scale = 1.0 / length(karst_grass_to_terrain * up);

		// Blades lean out of their tuft, and those at its rim are shorter.
		vec3 outward = mat3(MODEL_MATRIX) * (VERTEX + vec3(shape.x - 0.5, 0.0, shape.y - 0.5) * 1.4 + 0.001);
		outward = normalize(outward - up * dot(outward, up));
		float blade_length = tuft_height * (is_blade ? mix(0.5, 1.3, shape.z * shape.z * 0.6 + shape.z * 0.4) : 1.2 + 0.35 * shape.z);
		blade_length *= (1.0 - 0.25 * length(VERTEX)) * sqrt(growth);
		vec3 start = up + outward * (is_blade ? 0.04 + 0.3 * look.x : 0.1);
		vec3 bend = is_blade ? (outward - 0.3 * up) * (0.12 + 1.1 * shape.w * shape.w * shape.w) : outward * 0.2;
		vec3 sway = karst_sway_at(root, look.y * 6.0, TIME);
		vec3 push = tuft.remoteness < 50.0 ? karst_push_at(root, up, tuft_height) : vec3(0.0);
		start += 0.25 * sway + 0.8 * push;
		bend += sway + push;

		// A blade straightens before the level whose blades are single triangles takes over.
		float straightness = smoothstep(1.4, 2.0, reaches);
		float share = UV2.y > 1.5 ? 1.0 : UV.y;
		vec3 tip = along_blade(start, bend, 1.0);
		vec3 spine = mix(along_blade(start, bend, share), tip * share, straightness);
		vec3 tangent = normalize(mix(along_blade(start, bend, share + 0.05) - along_blade(start, bend, share), tip * 0.05, straightness));
		// Far blades turn their faces to the eye, since one that is seen from its edge would flicker.
		vec3 side = cross(up, outward);
		vec3 facing = normalize(cross(tangent, to_eye) + 0.001);
		side = normalize(side + facing * (dot(side, facing) < 0.0 ? -1.0 : 1.0) * (is_blade ? 0.35 + reaches : 8.0));
		float widening = max(1.7 * reaches, 1.0);
		float taper = mix((1.0 - share * share * share) * (0.8 + 0.35 * share), 1.4 * (1.0 - share), straightness);
		float half_width = 0.5 * karst_grass_blade_width * scale * mix(0.65, 1.3, look.z) * widening * growth;
		offset = spine * blade_length - up * 0.08 * tuft_height * (1.0 - share);

		// Far blades have just the ground's colour and normal, so that no edge shows where they end.
		float contrast = 1.0 - smoothstep(0.08, 0.85, tuft.remoteness / karst_grass_distances.y);
		vec3 own = tuft.ground_color * mix(0.8, 1.2, look.w);
		// Each tuft has a hue of its own, between blue green and yellow green.
		own *= mix(vec3(0.7, 0.88, 0.95), vec3(1.3, 1.15, 0.8), four_randoms(tuft.rank + 8192u).x);
		float brightness = dot(own, vec3(0.3, 0.6, 0.1));
		vec3 straw = brightness * vec3(2.1, 1.65, 0.62);
		own = mix(own, straw, look.y > 0.95 ? 0.6 : 0.22 * share * share * look.x);
		vec3 face = cross(side, tangent);
		face *= dot(face, to_eye) < 0.0 ? -1.0 : 1.0;
		vec3 normal = normalize(tuft.ground_normal + (0.7 * face + 0.25 * side * UV.x) * contrast * share);
		shading = vec3(share * blade_length / tuft_height, contrast, 0.0);
		color = mix(tuft.ground_color, own, contrast) * karst_grass_tint;

		if (UV2.y < 1.5) {
			offset += side * UV.x * half_width * (is_blade ? taper : 0.32);
		} else if (tuft.bloom == 1u) {
			offset += (side * UV.x * 0.0055 * widening + tangent * UV.y * 0.045) * scale * growth;
			color = straw * 0.8;
		} else {
			vec3 petals = normalize(tangent + 1.3 * to_eye);
			vec3 across = normalize(cross(tangent, petals) + 0.001);
			offset += (across * UV.x + cross(petals, across) * UV.y) * mix(0.014, 0.024, look.z) * sqrt(widening) * scale * growth;
			color = tuft.bloom == 3u ? vec3(0.8, 0.52, 0.02) : (look.x < 0.75 ? vec3(0.66, 0.65, 0.56) : vec3(0.3, 0.17, 0.62));
			shading = vec3(0.7, contrast, 1.0);
			normal = tuft.ground_normal;
		}
		shading_normal = mat3(VIEW_MATRIX) * normal;
	}
	VERTEX = (MODELVIEW_MATRIX * vec4(foot, 1.0)).xyz + mat3(VIEW_MATRIX) * offset;
	NORMAL = shading_normal;
}

void fragment() {
	// With multisampling, a thin blade's values are read from beyond its rim.
	vec3 amounts = clamp(shading, vec3(0.0), vec3(1.3, 1.0, 1.0));
	vec3 albedo = clamp(color, 0.0, 1.0);
	// Little light gets down between the blades.
	albedo *= mix(1.0, mix(0.3, 1.65, smoothstep(-0.1, 1.1, amounts.x)), amounts.y);
	albedo = mix(albedo, vec3(0.75, 0.42, 0.02), amounts.z * (1.0 - smoothstep(0.25, 0.4, length(UV))));
	vec3 through = vec3(1.2, 1.1, 0.35) * min(amounts.x, 1.0) * amounts.y * (1.0 - amounts.z);
	ALBEDO = karst_grass_albedo(albedo);
	BACKLIGHT = through;
	NORMAL = normalize(shading_normal);
	ROUGHNESS = mix(0.95, 0.6, amounts.y * amounts.x);
	SPECULAR = 0.2;
}
