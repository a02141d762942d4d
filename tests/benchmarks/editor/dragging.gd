@tool
extends "res://suite.gd"
## Run in the editor: what dragging a slider of an eroded terrain costs its main thread.

const DRAGGED_FRAMES := 200
const LATER_FRAMES := 300
const FRAME_USEC := 16667


func test_a_slider_of_an_eroded_terrain():
	var erosion = KarstErosionLayer.new()
	var settings = {layers = [erosion], resolution = Vector2i(1024, 1024)}
	var terrain = add(ProceduralTerrain.new(), settings)
	await worker_done(func(): return terrain.get_mesh() and not terrain.is_generating())
	var heard = record(terrain, ["generated"])
	var times = []
	for frame in DRAGGED_FRAMES + LATER_FRAMES:
		var start = Time.get_ticks_usec()
		if frame < DRAGGED_FRAMES:
			erosion.depth = 0.5 + float(frame) / DRAGGED_FRAMES
		await get_tree().process_frame
		times.append((Time.get_ticks_usec() - start) / 1000.0)
		OS.delay_usec(maxi(FRAME_USEC - (Time.get_ticks_usec() - start), 0))
	check(not heard.is_empty() and not terrain.is_generating(), "the last land is not in place")
	times.sort()
	var figures = [times[times.size() / 2], times[times.size() * 99 / 100], times[-1]]
	print("Frames while a slider is dragged: median %.1f ms, 99%% %.1f ms, most %.1f ms" % figures)
