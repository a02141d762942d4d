@tool
extends RefCounted
## Draws the built-in brush images, and reads the user's own.

const BUILT_IN: PackedStringArray = ["Square", "Peak", "Ridges", "Rocks", "Patches"]
const SIDE: int = 96


static func draw(title: String) -> Image:
	var noise: FastNoiseLite = FastNoiseLite.new()
	noise.frequency = 1.0
	noise.fractal_octaves = 3
	if title == "Rocks":
		noise.noise_type = FastNoiseLite.TYPE_CELLULAR
		noise.fractal_type = FastNoiseLite.FRACTAL_NONE
		noise.cellular_return_type = FastNoiseLite.RETURN_DISTANCE2_SUB
	var values: PackedFloat32Array = []
	for row: int in SIDE:
		for column: int in SIDE:
			var place: Vector2 = Vector2(column, row) * 2.0 / (SIDE - 1) - Vector2.ONE
			values.append(clampf(_value(title, place, noise), 0.0, 1.0))
	return Image.create_from_data(SIDE, SIDE, false, Image.FORMAT_RF, values.to_byte_array())


## Returns `null` if the file holds no picture. It need not have been imported.
static func read(path: String) -> Image:
	var image: Image = null
	if ResourceLoader.exists(path):
		var resource: Resource = load(path)
		image = (resource as Texture2D).get_image() if resource is Texture2D else resource as Image
	elif FileAccess.file_exists(path):
		image = Image.load_from_file(ProjectSettings.globalize_path(path))
	if image == null or image.is_empty():
		return null
	image = image.duplicate()
	if image.is_compressed() and image.decompress() != OK:
		return null
	image.clear_mipmaps()
	# Many brushes are white throughout, and have their shape in the alpha channel.
	if image.detect_alpha() != Image.ALPHA_NONE:
		image.convert(Image.FORMAT_RGBA8)
		image.premultiply_alpha()
	image.convert(Image.FORMAT_RF)
	return image


static func thumbnail(image: Image, side: int) -> Texture2D:
	var small: Image = image.duplicate()
	small.convert(Image.FORMAT_R8)
	small.resize(side, side, Image.INTERPOLATE_LANCZOS)
	return ImageTexture.create_from_image(
		Image.create_from_data(side, side, false, Image.FORMAT_L8, small.get_data())
	)


## `place` goes from -1 to 1.
static func _value(title: String, place: Vector2, noise: FastNoiseLite) -> float:
	var inside: float = maxf(1.0 - place.length(), 0.0)
	var disc: float = smoothstep(0.0, 0.3, inside)
	match title:
		"Round":
			return disc
		"Peak":
			var spurs: float = absf(noise.get_noise_2dv(place.normalized() * 0.8 + place * 0.7))
			return pow(inside, 1.0 + 2.0 * spurs)
		"Ridges":
			return disc * pow(1.0 - absf(noise.get_noise_2dv(place * Vector2(0.6, 1.4))), 3.0)
		"Rocks":
			return disc * sqrt(maxf(1.0 + noise.get_noise_2dv(place * 3.0), 0.0)) * 1.2
		"Patches":
			return disc * smoothstep(-0.2, 0.4, noise.get_noise_2dv(place * 2.0))
	return 1.0
