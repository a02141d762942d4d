extends "res://formats_suite.gd"
## Damaged files are refused with a cause, or work. KARST_FUZZ_SEED and KARST_FUZZ_CASES try others.

const NUMBERS = [
	"0",
	"-1",
	"1",
	"2",
	"0.0001",
	"255",
	"65536",
	"2147483647",
	"-2147483648",
	"4294967295",
	"9223372036854775807",
	"1e38",
	"1e-40",
	"1e300",
	"inf",
	"NaN"
]
const WORDS = ["(", ")", "[", "]", "{", "}", '"', "\\", ",", ":", "\n", "/*", "|", "->", "é"]

var random = RandomNumberGenerator.new()
var number = RegEx.create_from_string(r"-?[0-9][0-9.]*")
var token = RegEx.create_from_string(r'"[^"\n]*"|\w+')


func any_of(list):
	return list[random.randi() % list.size()]


func damaged_text(text):
	var at = random.randi() % (text.length() + 1)
	var pattern = any_of([number, number, number, token, token, null, null])
	var found = pattern.search_all(text) if pattern else []
	if found:
		var one = any_of(found)
		var other = any_of(NUMBERS) if pattern == number else any_of(found).get_string()
		return text.left(one.get_start()) + other + text.substr(one.get_end())
	var lines = text.split("\n")
	match random.randi() % 4:
		0:
			lines.insert(random.randi() % lines.size(), any_of(lines))
		1:
			lines.remove_at(random.randi() % lines.size())
		2:
			return text.insert(at, any_of(WORDS))
		3:
			return text.erase(at, random.randi_range(1, 9))
	return "\n".join(lines)


func damaged_bytes(bytes):
	# Headers are short, and decide most.
	var at = random.randi() % mini(bytes.size(), any_of([64, 400, 1 << 30]))
	if random.randi() % 10 == 0:
		return bytes.slice(0, at + 1)
	bytes[at] = any_of([0, 1, 127, 128, 255, bytes[at] ^ 1, random.randi() % 256])
	return bytes


func mix(value):
	value += -7046029254386353131
	value = (value ^ (value >> 30 & (1 << 34) - 1)) * -4658895280553007687
	value = (value ^ (value >> 27 & (1 << 37) - 1)) * -7723592293110705685
	return value ^ (value >> 31 & (1 << 33) - 1)


## With the checksum of a bake, so that the damage reaches the reader behind that.
func signed(body):
	var padded = body + PackedByteArray([0, 0, 0, 0, 0, 0, 0])
	var sum = body.size()
	for at in range(0, body.size(), 8):
		sum = mix(sum ^ padded.decode_s64(at))
	return body + PackedInt64Array([sum]).to_byte_array()


## Edits with their checksum put right, which is the one that ends a gzip stream.
func repacked_edits(file):
	var plain = damaged_bytes(file.slice(20).decompress_dynamic(-1, FileAccess.COMPRESSION_DEFLATE))
	var body = plain.compress(FileAccess.COMPRESSION_DEFLATE)
	var checksum = body.compress(FileAccess.COMPRESSION_GZIP).slice(-8, -4)
	return file.slice(0, 12) + PackedInt32Array([body.size()]).to_byte_array() + checksum + body


func damaged(sample):
	var bytes = FileAccess.get_file_as_bytes(path_of(sample))
	if sample.ends_with(".edits"):
		return repacked_edits(bytes)
	if sample == "cells.res":
		return signed(damaged_bytes(load(path_of(sample)).data.slice(0, -8)))
	if sample.ends_with(".safetensors"):
		bytes[bytes.slice(8, 200).get_string_from_ascii().find("crc32") + 8] = ord("x")
	var is_text = sample.get_extension() in ["ron", "txt", "asc", "map", "3dmap"]
	for change in random.randi_range(1, 3):
		if is_text:
			bytes = damaged_text(bytes.get_string_from_utf8()).to_utf8_buffer()
		else:
			bytes = damaged_bytes(bytes)
	return bytes


func opened(sample, bytes):
	var path = "user://fuzz_" + sample
	FileAccess.open(path, FileAccess.WRITE).store_buffer(bytes)
	return await open(sample, path)


func test_a_damaged_file_is_refused_or_works():
	random.seed = int(OS.get_environment("KARST_FUZZ_SEED"))
	var cases = maxi(int(OS.get_environment("KARST_FUZZ_CASES")), 100)
	# These two are the engine's own format around one of the others.
	for sample in READERS.keys().filter(func(it): return it not in ["map.res", "edits.res"]):
		var refused = 0
		for index in cases / 5 if sample.ends_with(".safetensors") else cases:
			note_case("%s, case %d" % [sample, index])
			refused += int(await opened(sample, damaged(sample)) == null)
		check(refused > 0 and refused < cases, "%s: %d are refused" % [sample, refused])
		await frames(1)


func test_deep_nesting_is_refused():
	for sample in READERS.keys().filter(func(it): return it.get_extension() in ["ron", "txt"]):
		var text = text_of(path_of(sample))
		for opening in ["(", "[", '{"a":', "Some(", "/*", "(children: [", "-", "(root: "]:
			for start in [text.find("(") + 1, text.find(": ") + 2, text.rfind(": ") + 2]:
				note_case("%s with %s at %d" % [sample, opening, start])
				var nested = text.insert(start, opening.repeat(60000 / opening.length()))
				var result = await opened(sample, nested.to_utf8_buffer())
				check(
					result == null or sample == "plant.txt" or '"' in text.substr(start - 3, 2),
					case_name
				)
