extends "res://suite.gd"

const OWN_LOOT := """LootTables(version: 1,
	items: [(id: "gem"), (id: "axe", kind: Melee, locked: true)],
	tables: {"chest": (entries: [(item: "gem"), (item: "axe", weight: 3, min_level: 2)])})"""


func ids(loot, count):
	return range(count).map(func(_turn): return loot.roll()[0].id)


func own_loot(file):
	DirAccess.remove_absolute("user://saves/" + file)
	var tables = load(write_file("own_loot.ron", OWN_LOOT))
	return add(KarstLoot.new(), {tables = tables, unlocks_path = "user://saves/" + file, level = 2})


func test_rolls_repeat_by_seed_and_key_and_one_table_does_not_shift_another():
	var loot = add(KarstLoot.new(), {unlocks_path = ""})
	var keyed = loot.roll("chest", "by the door")
	var first = ids(loot, 30)
	loot.reset()
	loot.roll("enemy")
	check_equal([ids(loot, 30), loot.roll("chest", "by the door")], [first, keyed])
	check(ids(with(loot, {seed = 1}), 30) != first)
	check_equal(loot.roll("chset"), [])
	check_contains(loot.get_last_error(), "chest, enemy")


func test_level_and_unlocks_decide_what_is_found_and_unlocks_outlast_the_node():
	var loot = own_loot("kept.ron")
	var heard = record(loot, ["unlocked"])
	check_equal([ids(loot, 50).count("axe"), loot.get_averages()], [0, {"gem": 1.0}])
	check_equal([loot.unlock("axe"), loot.unlock("axe"), heard], [OK, OK, ["unlocked"]])
	var later = add(KarstLoot.new(), {tables = loot.tables, unlocks_path = loot.unlocks_path})
	check_equal(ids(later, 50).count("axe"), 0)
	check_near(ids(with(later, {level = 2}), 1000).count("axe"), 750, 50)
	check_equal([later.lock("axe"), loot.get_unlocks()], [OK, PackedStringArray()])


func test_a_damaged_file_of_unlocks_is_reported_and_left_alone():
	var path = write_file("damaged_unlocks.ron", 'Unlocks(version: 1, ids: ["axe"')
	var loot = with(own_loot("none.ron"), {unlocks_path = path})
	check_equal([ids(loot, 1), loot.unlock("bow")], [["gem"], ERR_PARSE_ERROR])
	check_contains(loot.get_last_error(), "damaged_unlocks.ron, line 1")
	check_equal(FileAccess.get_file_as_string(path), 'Unlocks(version: 1, ids: ["axe"')


func test_an_inventory_piles_up_consumables_and_swaps_by_slot():
	var loot = add(KarstLoot.new(), {unlocks_path = ""})
	var bag = add(KarstInventory.new())
	var dropped = []
	bag.item_replaced.connect(func(old, new): dropped.append([old.id, new.id]))
	for id in ["bread", "tin_ring", "cap", "pick", "sling", "bread", "signet", "sabre"]:
		check_equal(bag.add(loot.get_item(id)), OK)
	check_equal(dropped, [["tin_ring", "signet"], ["pick", "sabre"]])
	check_equal([bag.get_stat("luck"), bag.get_equipped("ranged").id], [3.0, "sling"])
	var saved = bag.save_state()
	var items = bag.get_items()
	var heard = record(bag, ["item_consumed"])
	check_equal([bag.consume("bread").stats.heal, bag.consume("cap"), heard.size()], [1.0, {}, 1])
	check_equal([bag.remove("bread", 2), bag.get_count("bread")], [{}, 1])
	check_contains(bag.get_last_error(), '2 of "bread"')
	bag.clear()
	check_equal([bag.load_state(saved), bag.load_state("?")], [OK, ERR_PARSE_ERROR])
	check_equal(bag.get_items(), items)
	for case in [[{}, "id"], [{id = "a", kind = "hat"}, "melee"], [{id = "a", cuont = 2}, "count"]]:
		check_equal(bag.add(case[0]), ERR_INVALID_PARAMETER)
		check_contains(bag.get_last_error(), case[1])


func test_a_quest_asks_only_for_what_the_game_has():
	var grammar = add(KarstGrammar.new())
	var first = grammar.expand()
	check(first.steps and first.text.begins_with(first.variables.giver))
	check(grammar.expand_text() != first.text)
	var typed: Array[StringName] = [&"{crypt}"]
	for place in ["{crypt}", ["{crypt}"], typed, PackedStringArray(["{crypt}"])]:
		grammar.facts = {monster = [], item = [], place = place}
		for step in grammar.expand().steps:
			check_equal([step.action, step.target], ["visit", "{crypt}"])
	grammar.facts["place"] = []
	check_equal(grammar.expand(), {})
	check_contains(grammar.get_last_error(), "facts empty")


func test_a_misspelt_fact_is_named_and_null_is_no_choice():
	var grammar = add(KarstGrammar.new(), {facts = {monsters = ["rat"]}})
	check_equal(grammar.expand(), {})
	check_contains(grammar.get_last_error(), "monsters")
	check_equal(with(grammar, {facts = {monster = null, item = [], place = [null]}}).expand(), {})
	check_contains(grammar.get_last_error(), "item, monster, place")


func test_an_item_carries_its_data_and_a_count_may_be_one_number():
	var text = """LootTables(version: 1, items: [(id: "gem", data: {"icon": "res://gem.png"})],
		tables: {"chest": (rolls: 2, entries: [(item: "gem", count: 3)])})"""
	var loot = add(KarstLoot.new(), {tables = load(write_file("gems.ron", text))})
	var inventory = add(KarstInventory.new())
	inventory.add(loot.roll()[0])
	inventory.load_state(inventory.save_state())
	var gems = inventory.get_items()[0]
	check_equal([gems.count, gems.data], [6, {icon = "res://gem.png"}])
	for slip in [["misnamed.ron", "l" + text.substr(1)], ["headed.ron", "# mine\n" + text]]:
		check_equal(with(loot, {tables = load(write_file(slip[0], slip[1]))}).roll(), [])
		check_contains(loot.get_last_error(), "must begin with `LootTables(`")


func test_a_grammar_reads_your_own_rules():
	var text = 'Grammar(version: 1, rules: {"hello": ["{x = who|upper} {x}"], "who": ["Zoë"]})'
	var grammar = add(KarstGrammar.new(), {rules = load(write_file("hello.ron", text))})
	check_equal([grammar.expand_text(), grammar.expand_text("who")], ["ZOË Zoë", "Zoë"])
	grammar.rules = load(write_file("misspelt.ron", text.replace("= who", "= how")))
	check_equal(grammar.expand_text(), "")
	check_contains(grammar.get_last_error(), "misspelt.ron, line 1, column 39")


func test_a_chain_makes_new_names_and_sequences_of_events():
	var chain = add(KarstMarkovChain.new())
	var names = {}
	for turn in 100:
		var made = chain.sample()
		check(made.length() in range(4, 11) and made not in chain.examples.split("\n"), made)
		names[made] = true
	check(names.size() > 40 and chain.sample("inn") == chain.sample("inn"))
	with(chain, {examples = "calm rain calm\r\ncalm rain storm rain calm", order = 1})
	chain.unit = KarstMarkovChain.UNIT_WORDS
	for turn in 20:
		var events = chain.sample_sequence()
		check(events[0] == "calm" and events[-1] == "calm" and events.size() >= 4)
		check("calm storm" not in " ".join(events))
	check_equal(with(chain, {examples = ""}).sample(), "")
	check_contains(chain.get_last_error(), "examples")
