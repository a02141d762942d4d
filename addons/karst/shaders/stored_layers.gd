@tool
extends Texture2DArray
## A texture array that keeps its layers in its own file. Baked terrains have a copy of this script.

## Each layer is an [Image], or the bytes of a WebP file.
@export_storage var stored: Array = []:
	set(value):
		stored = value
		if not is_waiting:
			unpack()

## While this is set the array stays empty, so that saving it does not store its layers twice.
var is_waiting: bool = false


func unpack() -> void:
	if stored.is_empty() or DisplayServer.get_name() == "headless":
		return
	var layers: Array[Image] = []
	for layer: Variant in stored:
		layers.append(layer if layer is Image else _decode(layer))
	create_from_images(layers)


func _decode(bytes: PackedByteArray) -> Image:
	var image: Image = Image.new()
	image.load_webp_from_buffer(bytes)
	image.convert(Image.FORMAT_RGBA8)
	image.generate_mipmaps()
	return image
