// KarstWater's built-in material. Copy it to write your own. The water sets all uniforms.
// UV is a place in metres, UV2 the flow in metres a second, and CUSTOM0.x the depth.
shader_type spatial;
render_mode blend_premul_alpha, cull_disabled, depth_draw_always;

uniform vec3 deep_color : source_color = vec3(0.04, 0.17, 0.22);
uniform vec3 shallow_color : source_color = vec3(0.2, 0.42, 0.38);
uniform float clarity = 3.0;
uniform float foam = 1.0;
/** Endless land sinks away at this distance, and the water fades before it does. 0 is never. */
uniform float reach = 0.0;

/** UV repeats after this many metres. */
const float PERIOD = 2048.0;
/** The ripples drift with the flow for this many seconds, and then fade into fresh ones. */
const float CYCLE = 1.5;

varying float depth;
varying vec3 up;

float hash(vec2 point, float period) {
	uvec2 bits = uvec2(mod(point + 0.5, period));
	uint mixed = bits.x * 2654435769u ^ bits.y * 2246822507u;
	mixed = (mixed ^ (mixed >> 15u)) * 3266489909u;
	return float(mixed >> 16u) / 65535.0;
}

// Returns a smooth noise from 0 to 1 in Z, and its slope in X and Y.
vec3 noise(vec2 place, float size) {
	vec2 corner = floor(place / size);
	vec2 within = place / size - corner;
	float period = PERIOD / size;
	vec4 values = vec4(hash(corner, period), hash(corner + vec2(1.0, 0.0), period), hash(corner + vec2(0.0, 1.0), period), hash(corner + 1.0, period));
	vec2 blend = within * within * (3.0 - 2.0 * within);
	float twist = values.x - values.y - values.z + values.w;
	vec2 slope = 6.0 * within * (1.0 - within) * (values.yz - values.x + twist * blend.yx);
	return vec3(slope, values.x + dot(values.yz - values.x, blend) + twist * blend.x * blend.y);
}

// Each size is turned against the next, which hides their grids. `pixel` is a pixel's width.
vec3 ripples(vec2 place, float pixel) {
	mat2 turn = mat2(vec2(1.0, 1.0), vec2(-1.0, 1.0));
	vec3 large = noise(place + TIME * vec2(0.23, 0.11), 1.0) - vec3(0.0, 0.0, 0.5);
	vec3 small = noise(turn * place - TIME * vec2(0.17, 0.29), 0.5) - vec3(0.0, 0.0, 0.5);
	small.xy = small.xy * turn * 0.6;
	return 0.6 * large * (1.0 - smoothstep(0.3, 1.2, pixel)) + 0.5 * small * (1.0 - smoothstep(0.1, 0.45, pixel));
}

void vertex() {
	depth = CUSTOM0.x;
	up = NORMAL;
}

void fragment() {
	float pixel = length(fwidth(UV)) * 0.5;
	float speed = length(UV2);
	vec3 swell = noise(UV + TIME * vec2(0.5, -0.3), 8.0);
	float phase = fract(TIME / CYCLE + swell.z);
	float share = abs(2.0 * phase - 1.0);
	vec2 first = UV - UV2 * CYCLE * (phase - 0.5);
	vec2 second = UV - UV2 * CYCLE * (fract(phase + 0.5) - 0.5);
	vec3 waves = mix(ripples(first, pixel), ripples(second, pixel), share);

	float rapids = smoothstep(1.5, 3.6, speed);
	vec2 slope = waves.xy * (0.09 + 0.09 * min(speed, 2.5)) + swell.xy * 0.025 * (1.0 - smoothstep(2.0, 10.0, pixel));
	vec3 normal = normalize(mat3(VIEW_MATRIX) * MODEL_NORMAL_MATRIX * (normalize(up) - vec3(slope.x, 0.0, slope.y)));
	float facing = clamp(abs(dot(normal, VIEW)), 0.0, 1.0);

	// Light that enters at a slant crosses more water on its way to the bed.
	float murk = 1.0 - exp(-2.6 * max(depth, 0.0) / (clarity * (0.45 + 0.55 * facing)));
	float mirror = 0.03 + 0.97 * pow(1.0 - facing, 5.0);
	float at_bank = 1.0 - smoothstep(0.0, 0.1 + 0.06 * speed, depth);
	float froth = max(0.5 * at_bank, 0.68 * rapids) * foam;
	float white = smoothstep(0.0, 0.3, waves.z * 1.5 + froth - 0.52) * min(froth * 2.0, 0.9);
	float opacity = FRONT_FACING ? 1.0 - (1.0 - murk) * (1.0 - mirror) * (1.0 - white) : smoothstep(0.8, 0.5, facing) * 0.75 + 0.15;

	float shown = smoothstep(0.0, 0.03, depth);
	if (reach > 0.0) {
		shown *= 1.0 - smoothstep(0.8, 0.92, length((INV_VIEW_MATRIX * vec4(VERTEX, 0.0)).xz) / reach);
	}
	vec3 body = FRONT_FACING ? mix(shallow_color, deep_color, murk * murk) * murk : shallow_color * opacity;
	ALBEDO = mix(body, vec3(0.8), white);
	EMISSION = FRONT_FACING ? vec3(0.0) : shallow_color * 0.6 * opacity;
	NORMAL = FRONT_FACING ? normal : -normal;
	// Ripples that are too small to see still scatter the light.
	ROUGHNESS = mix(0.05 + 0.13 * smoothstep(0.1, 2.0, pixel), 0.7, white);
	SPECULAR = 0.3;
	ALPHA = opacity * shown;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// No shader with PREMUL_ALPHA_FACTOR compiles there.
	if (shown <= 0.0) {
		discard;
	}
	ALBEDO *= shown;
	EMISSION *= shown;
	SPECULAR *= shown;
#else
	PREMUL_ALPHA_FACTOR = shown;
#endif
}
