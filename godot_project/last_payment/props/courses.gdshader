// Rows of roof tiles or of stone blocks, on any mesh and without UVs.
shader_type spatial;

uniform vec3 color : source_color;
uniform vec2 block_size = vec2(0.6, 0.3);

varying vec3 place;
varying vec3 facing;

float hash(vec2 cell) {
	return fract(sin(dot(cell, vec2(12.9898, 78.233))) * 43758.547);
}

void vertex() {
	place = VERTEX;
	facing = abs(NORMAL);
}

void fragment() {
	vec2 side = vec2(facing.x > facing.z ? place.z : place.x, place.y);
	vec2 blocks = (facing.y > 0.95 ? place.xz * vec2(0.7, 0.5) : side) / block_size;
	float sharpness = 1.0 - smoothstep(0.15, 0.7, length(fwidth(blocks)));
	blocks.x += hash(vec2(floor(blocks.y), 1.0));
	vec2 from_joint = (0.5 - abs(fract(blocks) - 0.5)) * block_size;
	float joint = 1.0 - smoothstep(0.004, 0.022, min(from_joint.x, from_joint.y));
	float shade = (hash(floor(blocks)) - 0.5) * 0.36 + (hash(floor(blocks * vec2(19.0, 11.0))) - 0.5) * 0.07;
	ALBEDO = color * (0.95 + (shade - joint * 0.4) * sharpness);
	ROUGHNESS = 0.92;
}
