@tool
extends RefCounted
## The layer beside this finds it by a relative path.


static func wave(x):
	return absf(fposmod(x / 8.0, 2.0) - 1.0)
