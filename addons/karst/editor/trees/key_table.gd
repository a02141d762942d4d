@tool
extends VBoxContainer
## Lists the keys of a tree's blackboard. Renaming a key also renames its uses.

const Widgets: GDScript = preload("../widgets.gd")
const Document: GDScript = preload("document.gd")
const TYPES: Array[String] = ["Bool", "Int", "Float", "Text", "Vector", "Object", "Array"]

var table: Tree = Tree.new()
var _document: Document = null


func _ready() -> void:
	Widgets.add_button(self, "Add Blackboard Key", &"Add", add_key)
	Widgets.set_up_table(table, 3, 315)
	table.hide_folding = true
	table.set_column_expand(1, false)
	table.set_column_custom_minimum_width(1, Widgets.scaled(80))
	table.set_column_expand(2, false)
	table.set_column_custom_minimum_width(2, Widgets.scaled(50))
	table.item_edited.connect(_on_edited)
	table.button_clicked.connect(_remove.unbind(3))
	add_child(table)


func show_document(document: Document) -> void:
	_document = document
	table.clear()
	table.create_item()
	for key: Dictionary in document.draft.get_keys():
		var item: TreeItem = table.create_item()
		item.set_text(0, key.name)
		item.set_metadata(0, key.name)
		item.set_autowrap_mode(0, TextServer.AUTOWRAP_ARBITRARY)
		if key.is_built_in:
			item.set_text(1, key.type)
			for column: int in 2:
				item.set_custom_color(column, Color(Widgets.color(&"font_color"), 0.5))
				item.set_tooltip_text(column, key.name + " is set by the character itself.")
			continue
		item.set_cell_mode(1, TreeItem.CELL_MODE_RANGE)
		item.set_text(1, ",".join(TYPES))
		item.set_range(1, maxi(TYPES.find(key.type), 0))
		item.set_editable(0, true)
		item.set_editable(1, true)
		item.set_cell_mode(2, TreeItem.CELL_MODE_CHECK)
		item.set_checked(2, key.is_shared)
		item.set_editable(2, true)
		item.set_tooltip_text(2, "Whether a squad shares this key")
		item.add_button(2, Widgets.icon(&"Remove"), 0, false, "Remove the key")


func add_key() -> void:
	var taken: Array = _document.draft.get_keys().map(
		func(it: Dictionary) -> String: return it.name
	)
	var number: int = 1
	while "key_%d" % number in taken:
		number += 1
	var key: String = "key_%d" % number
	_document.apply("Add Blackboard Key", _document.draft.set_key.bind(key, key, "Bool"))


func _on_edited() -> void:
	var item: TreeItem = table.get_edited()
	if table.get_edited_column() == 2:
		var share: Callable = _document.draft.set_key_shared
		_document.apply(
			"Share Blackboard Key", share.bind(item.get_metadata(0), item.is_checked(2))
		)
		return
	var key: String = item.get_text(0).strip_edges()
	var type: String = TYPES[int(item.get_range(1))]
	var change: Callable = _document.draft.set_key.bind(item.get_metadata(0), key, type)
	_document.apply("Change Blackboard Key", change)


func _remove(item: TreeItem) -> void:
	_document.apply("Remove Blackboard Key", _document.draft.remove_key.bind(item.get_metadata(0)))
