extends RefCounted
## Measures frames in real time: the main thread's own processor time, and the time on the clock.

const FRAME_USEC := 16667

var _tree
var _own = []
var _clock = []


func _init(tree):
	_tree = tree


## Only Linux says how long a thread has run. Elsewhere the clock stands in for that.
static func thread_msec():
	# The kernel brings the count up to date when the thread sleeps.
	OS.delay_usec(1)
	var file = FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ)
	return int(file.get_line().split(" ")[0]) / 1e6 if file else Time.get_ticks_usec() / 1e3


## Plays one frame, in which `work` runs first.
func frame(work = null):
	var own = thread_msec()
	var clock = Time.get_ticks_usec()
	if work:
		work.call()
	await _tree.process_frame
	var took = Time.get_ticks_usec() - clock
	# Reading the count takes time too, which is no part of the frame.
	_own.append(minf(thread_msec() - own, took / 1e3))
	_clock.append(took / 1e3)
	OS.delay_usec(maxi(FRAME_USEC - took, 0))


func frames(count, work = null):
	for index in count:
		await frame(work)


## Plays until `is_busy` has been false for a while, since work can follow its end.
func until_idle(is_busy, more_frames = 30):
	while is_busy.call():
		await frame()
	await frames(more_frames)


func own_total():
	return _own.reduce(func(sum, time): return sum + time)


## The 99th percentile and the longest frame in the thread's time, and the longest on the clock.
func summary():
	var sorted = _own.duplicate()
	sorted.sort()
	return "%.1f / %.1f / %.1f ms" % [sorted[sorted.size() * 99 / 100], sorted[-1], _clock.max()]
