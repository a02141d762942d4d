// Part of surfaces.gdshaderinc. It finds which surfaces lie at a place, in the pages that the terrain
// has worked out from its rules and its paint.

uniform highp sampler2D karst_page_table : hint_default_transparent, filter_nearest, repeat_disable;
uniform highp sampler2DArray karst_page_controls : filter_nearest, repeat_disable;
uniform sampler2DArray karst_page_details : filter_linear, repeat_disable;
/** For each level, how far across its page the terrain's node is, and which page that is. */
uniform vec4 karst_page_origins[16];
/** The first and the last X and Z that have pages. */
uniform vec4 karst_page_bounds;
/** The size of a cell, the reach of level 0, the first level that is kept whole, and the top level. */
uniform vec4 karst_page_levels = vec4(1.0, 1.0, 0.0, -1.0);

struct KarstCover {
	ivec3 surfaces;
	vec3 shares;
	// X and Z of the normal, the water, and the dryness.
	vec4 details;
	// It is negative where there is no page.
	float level;
};

KarstCover karst_page_cover(vec2 place, int level) {
	vec4 origin = karst_page_origins[level];
	vec2 pages = place / (karst_page_levels.x * float(128 << level)) + origin.xy;
	ivec2 page = ivec2(floor(pages) + origin.zw);
	ivec2 slot = (page & ivec2(63)) + ivec2(0, level * 64);
	ivec4 entry = ivec4(texelFetch(karst_page_table, slot, 0) * 255.0 + 0.5);
	if (entry.w == 0 || entry.yz != ((page >> 6) & ivec2(255))) {
		return KarstCover(ivec3(0), vec3(1.0, 0.0, 0.0), vec4(0.5, 0.5, 0.0, 0.3), -1.0);
	}
	vec2 at = min(fract(pages) * 128.0, 127.999);
	ivec4 control = ivec4(texelFetch(karst_page_controls, ivec3(ivec2(at), entry.x), 0));
	vec2 within = fract(at);
	vec3 near = mix(vec3(control.xyz & ivec3(63)), vec3((control.xyz >> 6) & ivec3(63)), within.x);
	vec3 far = mix(vec3((control.xyz >> 12) & ivec3(63)), vec3(control.xyz >> 18), within.x);
	vec4 details = textureLod(karst_page_details, vec3((at + 0.5) / 129.0, float(entry.x)), 0.0);
	ivec3 surfaces = ivec3(control.w, control.w >> 8, control.w >> 16) & ivec3(31);
	return KarstCover(surfaces, mix(near, far, within.y) / 63.0, details, float(level));
}

// A surface that the cover does not have yet takes the place of its weakest, if it is stronger.
void karst_add_surface(inout KarstCover cover, int surface, float share) {
	vec3 same = vec3(equal(cover.surfaces, ivec3(surface))) * step(1e-6, cover.shares);
	float least = min(cover.shares.x, min(cover.shares.y, cover.shares.z));
	if (same != vec3(0.0)) {
		cover.shares += same * share;
	} else if (share > least) {
		ivec3 weakest = cover.shares.z == least ? ivec3(0, 0, 1) : (cover.shares.y == least ? ivec3(0, 1, 0) : ivec3(1, 0, 0));
		cover.surfaces += weakest * (ivec3(surface) - cover.surfaces);
		cover.shares = mix(cover.shares, vec3(share), vec3(weakest));
	}
}

// `range` is how far away the place is, and `pixel` how wide a pixel is there.
KarstCover karst_cover(vec2 place, float range, float pixel) {
	place = clamp(place, karst_page_bounds.xy, karst_page_bounds.zw);
	// A cell is never much smaller than a pixel, and the finer levels exist only near the viewers.
	float by_size = log2(pixel * 1.5 / karst_page_levels.x);
	float by_range = min(log2(range / karst_page_levels.y) + 1.0, karst_page_levels.z);
	float wanted = clamp(max(by_size, by_range), 0.0, max(karst_page_levels.w, 0.0));
	float toward_next = smoothstep(0.6, 1.0, fract(wanted));
	int level = int(wanted);
	KarstCover cover;
	do {
		cover = karst_page_cover(place, level);
		level++;
	} while (cover.level < 0.0 && level <= int(karst_page_levels.w));
	if (toward_next > 0.0 && cover.level == floor(wanted)) {
		KarstCover next = karst_page_cover(place, level);
		toward_next *= step(0.0, next.level);
		cover.shares *= 1.0 - toward_next;
		cover.details = mix(cover.details, next.details, toward_next);
		karst_add_surface(cover, next.surfaces.x, next.shares.x * toward_next);
		karst_add_surface(cover, next.surfaces.y, next.shares.y * toward_next);
		karst_add_surface(cover, next.surfaces.z, next.shares.z * toward_next);
	}
	return cover;
}
