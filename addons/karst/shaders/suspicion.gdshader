shader_type spatial;
render_mode unshaded, cull_disabled, depth_test_disabled, fog_disabled;

uniform float fill = 0.0;
uniform vec4 tint : source_color = vec4(1.0);

void vertex() {
	mat4 facing = mat4(INV_VIEW_MATRIX[0], INV_VIEW_MATRIX[1], INV_VIEW_MATRIX[2], MODEL_MATRIX[3]);
	MODELVIEW_MATRIX = VIEW_MATRIX * facing;
}

void fragment() {
	vec2 place = UV * 2.0 - 1.0;
	float radius = length(place);
	float blur = fwidth(radius);
	float ring = smoothstep(0.66 - blur, 0.66 + blur, radius) * smoothstep(0.9 + blur, 0.9 - blur, radius);
	float turn = fract(atan(place.x, -place.y) / TAU);
	float lit = ring * (turn <= fill ? 1.0 : 0.12);
	ALBEDO = mix(vec3(0.02), tint.rgb, lit);
	ALPHA = smoothstep(1.0, 1.0 - 2.0 * blur, radius) * mix(0.75, 1.0, lit);
}
