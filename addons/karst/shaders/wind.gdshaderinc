// The wind that moves Karst's grass and trees. Karst registers the two global uniforms, and a
// KarstWind node sets them. Without one there is a light breeze.
#ifndef KARST_WIND
#define KARST_WIND

// The velocity in X and Z, the strength of gusts, and 1 while a node moves the gusts.
global uniform vec4 karst_wind;
// How far the gusts have travelled in X and Z, and how far the origin has been shifted.
global uniform vec4 karst_wind_offsets;

// Sines of whole multiples of this repeat every 720 m, and do not change when the origin is shifted.
vec2 karst_wind_place(vec3 global_position) {
	return (global_position.xz + karst_wind_offsets.zw) * (TAU / 720.0);
}

// The level wind in metres a second. `time` is TIME, or a little less for something that lags.
vec3 karst_wind_at(vec3 global_position, float time) {
	vec2 travelled = karst_wind_offsets.xy + 2.0 * karst_wind.xy * (time - TIME * karst_wind.w);
	vec2 place = karst_wind_place(global_position) - travelled * (TAU / 720.0);
	float broad = sin(dot(place, vec2(7.0, -4.0)));
	float across = sin(dot(place, vec2(5.0, 13.0)) + broad);
	float fine = sin(dot(place, vec2(29.0, 11.0)) + 2.0 * across);
	float finest = sin(dot(place, vec2(-19.0, 37.0)) + 2.0 * broad);
	float gust = 0.3 * broad + 0.2 * across + 0.3 * fine + 0.2 * finest;
	vec2 sideways = vec2(-karst_wind.y, karst_wind.x) * 0.15 * (across - finest);
	vec2 wind = karst_wind.xy + (karst_wind.xy * gust + sideways) * karst_wind.z;
	return vec3(wind.x, 0.0, wind.y);
}

#endif
