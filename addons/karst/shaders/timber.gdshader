// The weathered wood of a KarstRoad's plain bridges. Its grain runs along each beam.
shader_type spatial;

varying vec3 place;

float hash(vec3 point) {
	return fract(sin(dot(point, vec3(12.9898, 78.233, 37.719))) * 43758.547);
}

float noise(vec3 at) {
	vec3 corner = floor(at);
	vec3 blend = smoothstep(0.0, 1.0, at - corner);
	vec2 step_by = vec2(1.0, 0.0);
	vec4 near = vec4(hash(corner), hash(corner + step_by.xyy), hash(corner + step_by.yxy), hash(corner + step_by.xxy));
	vec4 far = vec4(hash(corner + step_by.yyx), hash(corner + step_by.xyx), hash(corner + step_by.yxx), hash(corner + 1.0));
	vec4 square = mix(near, far, blend.z);
	return mix(mix(square.x, square.y, blend.x), mix(square.z, square.w, blend.x), blend.y);
}

void vertex() {
	vec3 size = vec3(length(MODEL_MATRIX[0].xyz), length(MODEL_MATRIX[1].xyz), length(MODEL_MATRIX[2].xyz));
	vec3 is_longest = step(max(size.x, max(size.y, size.z)), size);
	place = VERTEX * size * mix(vec3(45.0), vec3(1.6), is_longest) + float(INSTANCE_ID % 64) * 7.3;
}

void fragment() {
	float sharpness = 1.0 - smoothstep(0.5, 2.0, length(fwidth(place)));
	float grain = (noise(place) - 0.5) * sharpness + (noise(place * 0.3) - 0.5) * 0.7;
	vec3 wood = vec3(0.23, 0.16, 0.105) * COLOR.rgb * (1.0 + 0.6 * grain);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	wood = pow(wood, vec3(0.4545)) * 0.88;
#endif
	ALBEDO = wood;
	ROUGHNESS = 0.9;
	SPECULAR = 0.2;
}
