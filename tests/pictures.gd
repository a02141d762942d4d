extends RefCounted
## For tests and benchmarks that draw.


## Draws one frame, and waits for its pixels.
static func take(viewport):
	RenderingServer.force_draw(false)
	return viewport.get_texture().get_image()
