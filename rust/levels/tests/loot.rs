use karst_base::derive_seed;
use karst_levels::loot::*;

const BUILT_IN: &str = include_str!("../../../addons/karst/data/loot.ron");

fn rolls(level: i64, unlocks: &Unlocks, count: i64) -> Vec<Stack> {
    let tables = Tables::parse(BUILT_IN).unwrap();
    let context = RollContext { level, unlocks };
    (0..count).flat_map(|seed| tables.roll("chest", context, seed, "").unwrap()).collect()
}

fn count_of(stacks: &[Stack], id: &str) -> i64 {
    stacks.iter().filter(|stack| stack.item.id == id).map(|stack| stack.count).sum()
}

fn stack(id: &str, count: i64) -> Stack {
    Stack {
        item: Tables::parse(BUILT_IN).unwrap().items.into_iter().find(|item| item.id == id).unwrap(),
        count,
    }
}

#[test]
fn rolls_come_as_often_as_the_weights_of_their_level_say() {
    let tables = Tables::parse(BUILT_IN).unwrap();
    let unlocks = Unlocks::default();
    let expected_counts =
        |level| tables.expected_counts("chest", RollContext { level, unlocks: &unlocks }).unwrap();
    assert!((expected_counts(1)[0] - 1.5 * 4.0 / 10.5 * 5.5).abs() < 1e-6);
    for level in [1, 4, 12] {
        let found = rolls(level, &unlocks, 40_000);
        for (item, mean) in tables.items.iter().zip(expected_counts(level)) {
            assert!(
                (count_of(&found, &item.id) as f64 / 40_000.0 - mean).abs() <= mean * 0.08,
                "{} {level}",
                item.id
            );
        }
        assert_eq!(
            ["signet", "tin_ring", "bread"].map(|id| count_of(&found, id) > 0),
            [level >= 3, level <= 6, level < 11]
        );
    }
}

#[test]
fn a_locked_item_waits_for_its_unlock_and_an_empty_table_is_passed_over() {
    let unlocks = Unlocks(["helm".into(), "\"é\"\n".into()].into());
    assert_eq!(count_of(&rolls(5, &Unlocks::default(), 2000), "helm"), 0);
    assert!(count_of(&rolls(5, &unlocks, 2000), "helm") > 100);
    assert_eq!(Unlocks::load(&unlocks.save().unwrap()), Ok(unlocks.clone()));
    assert_eq!(Unlocks::load(r#"Unlocks(version: 1, ids: ["helm", "\"é\"\n"])"#), Ok(unlocks.clone()));
    let text = r#"LootTables(version: 1, items: [(id: "a"), (id: "b", locked: true)],
        tables: {"all": (entries: [(item: "a"), (table: "rare", weight: 99)]), "rare": (entries: [(item: "b")])})"#;
    assert_eq!(
        Tables::parse(text).unwrap().expected_counts("all", RollContext { level: 1, unlocks: &unlocks }),
        Ok(vec![1.0, 0.0])
    );
}

#[test]
fn a_seed_keeps_its_loot() {
    let found = rolls(3, &Unlocks::default(), 200);
    assert_eq!(
        found.iter().fold(0, |hash, stack| derive_seed(hash ^ stack.count as u64, &stack.item.id)),
        9990219429767076547
    );
}

#[test]
fn consumables_pile_up_and_the_rest_replace_each_other_by_slot() {
    let mut carried = Inventory::default();
    let taken = [
        ("tonic", 2),
        ("tin_ring", 1),
        ("cap", 1),
        ("pick", 1),
        ("sling", 1),
        ("tonic", 1),
        ("signet", 1),
        ("sabre", 1),
    ];
    let replaced: Vec<_> =
        taken.iter().filter_map(|&(id, count)| carried.add(stack(id, count)).unwrap()).collect();
    assert_eq!(replaced, [stack("tin_ring", 1), stack("pick", 1)]);
    assert_eq!(["luck", "armour", "heal"].map(|name| carried.stat(name)), [3.0, 1.0, 0.0]);
    assert_eq!([4, 0, 3, 1].map(|count| carried.take("tonic", count).is_some()), [false, false, true, false]);
    assert_eq!(Inventory::load(&carried.save().unwrap()), Ok(carried));
    let saved = r#"Inventory(version: 1, stacks: [(item: (id: "coin", name: "Coin", kind: Consumable, slot: "", stats: {}, locked: false), count: 7)])"#;
    assert_eq!(Inventory::load(saved).unwrap().stacks(), [stack("coin", 7)]);
}

#[test]
fn mistakes_are_named_with_their_line() {
    for (old, new, part) in [
        (
            "(item: \"pick\"",
            "(item: \"pik\"",
            "line 40, column 13: there is no item \"pik\"; there are bread, cap",
        ),
        ("(item: \"bread\"", "(table: \"chest\"", "circle"),
        (", slot: \"head\"", "", "\"cap\" is an accessory, and needs a slot"),
        ("id: \"tonic\"", "id: \"bread\"", "two items"),
        ("\"food\": (", "\"enemy\": (", "\"enemy\" is there twice"),
        ("(3, 8)", "(8, 3)", "second number of count is 3"),
        ("(table: \"food\")", "(table: \"food\", count: (1, 99999))", "more than 10000 draws"),
        ("weight: 6", "weight: -6", "weight is -6"),
        ("weight: 6", "wait: 6", "per_level"),
    ] {
        let error = Tables::parse(&BUILT_IN.replacen(old, new, 1)).err().unwrap().to_string();
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn an_inventory_finds_items_by_id_and_by_slot() {
    let mut carried = Inventory::default();
    carried.add(stack("tonic", 2)).unwrap();
    carried.add(stack("cap", 1)).unwrap();
    assert_eq!(["tonic", "cap", "pick"].map(|id| carried.count_of(id)), [2, 1, 0]);
    assert!(carried.has_consumable("tonic") && !carried.has_consumable("cap"));
    assert_eq!(carried.equipped("head"), Some(&stack("cap", 1)));
    assert_eq!(carried.equipped(""), None);
}
