use karst_ai::*;
use proptest::prelude::*;

const DEFAULT: &str = include_str!("../../../addons/karst/trees/debt_collector.ron");
const UNTIDY: &str = r##"// top
BehaviorTree ( version:1, /* a /* nested */ b */ root:(kind:Sequence,name:Some(r#"a "b" // c"#),children:[
  // first
  (kind:Wait(seconds:1)) , // beside
  (kind /* odd */ : EmitEvent(name: "\"),\\")) // no comma
  // last
]))"##;

fn outline(draft: &TreeDraft) -> Vec<OutlineRow> {
    let (rows, others) = draft.outline("res://a.ron", &mut |path| match path {
        "res://b.ron" => Ok("(version: 1, root: (kind: Subtree(path: \"a.ron\")))".into()),
        _ => Ok("(version: 1, root: (kind: WaitAtStop))".into()),
    });
    assert_eq!(others, [""; 0]);
    rows
}

fn of_root(root: &str) -> TreeDraft {
    TreeDraft::parse(&format!("(version: 1, blackboard: {{\"spot\": Vector}}, root: ({root}))")).unwrap()
}

fn titles(draft: &TreeDraft) -> String {
    let shown =
        |row: &OutlineRow| format!("{}{}", "-".repeat(row.address.matches('/').count() / 2), row.title);
    outline(draft).iter().map(shown).collect::<Vec<_>>().join(" ")
}

fn text(text: &str) -> BlackboardValue {
    BlackboardValue::Text(text.into())
}

#[test]
fn an_untouched_tree_keeps_its_text_and_an_edit_keeps_every_comment() {
    let mut draft = TreeDraft::parse(UNTIDY).unwrap();
    draft.set_field("root/children/0", "seconds", &BlackboardValue::Float(1.0)).unwrap();
    assert_eq!((draft.text(), &*outline(&draft)[0].title), (UNTIDY, "a \"b\" // c"));
    draft.set_field("root/children/0", "seconds", &BlackboardValue::Float(0.1 + 0.2)).unwrap();
    let tidy = r##"// top
BehaviorTree(
    version: 1, /* a /* nested */ b */
    root: (
        kind: Sequence,
        name: r#"a "b" // c"#,
        children: [
            // first
            (kind: Wait(seconds: 0.3)), // beside
            (
                /* odd */
                kind: EmitEvent(name: "\"),\\"),
            ), // no comma
            // last
        ],
    ),
)
"##;
    assert_eq!(draft.text(), tidy);
    BehaviorTree::parse(tidy).unwrap();
}

#[test]
fn a_change_to_one_field_of_the_default_tree_is_a_change_of_one_line() {
    let mut draft = TreeDraft::parse(DEFAULT).unwrap();
    draft.set_field("root/children/0/children/1", "pace", &text("Patrol")).unwrap();
    assert_eq!(
        draft.text(),
        DEFAULT
            .replace("position\", pace: Chase)),\n                ],", "position\")),\n                ],")
    );
}

#[test]
fn what_is_no_tree_or_is_newer_cannot_be_edited() {
    assert!((0..DEFAULT.trim_end().len()).all(|length| TreeDraft::parse(&DEFAULT[..length]).is_err()));
    for text in [&DEFAULT.replace("version: 1", "version: 2"), "(version: 1)", "TerrainPreset(version: 1)"] {
        assert!(TreeDraft::parse(text).is_err());
    }
}

#[test]
fn every_mistake_is_on_its_own_part() {
    let draft = of_root(
        r#"name: "é", kind: Sequence, decorators: [Invert, Blackboard(key: "nope")], services: [(kind: WaitAtStop, interval: 1)],
        children: [(kind: Selector), (kind: MoveTo(key: "searching")), (kind: Dance), (kind: Subtree(path: "b.ron")),
        (kind: Subtree(path: "c.ron")), (kind: Wait())]"#,
    );
    let wanted = [
        "",
        "",
        "no key `nope`",
        "cannot be a service",
        "at least one child",
        "of type Bool",
        "Dance",
        "includes itself",
        "",
        "seconds",
    ];
    let found: Vec<String> = outline(&draft).iter().map(|row| row.mistakes.join(";")).collect();
    assert!(
        found.len() == 10
            && found
                .iter()
                .zip(wanted)
                .all(|(found, wanted)| found.contains(wanted) && found.is_empty() == wanted.is_empty()),
        "{found:#?}"
    );
}

#[test]
fn parts_go_where_they_are_dropped_or_to_the_nearest_place_that_takes_them() {
    let mut draft = of_root("kind: WaitAtStop");
    assert_eq!(draft.insert("(kind: Selector)", "root", 0).unwrap(), "root/children/1");
    draft.insert("(kind: CatchTarget)", "root/children/1", 0).unwrap();
    draft.insert("Invert", "root/children/0", 1).unwrap();
    draft.insert("(kind: MakeNoise(), interval: 1)", "root/children/0/decorators/0", -1).unwrap();
    assert_eq!(titles(&draft), "Sequence -WaitAtStop --Invert --MakeNoise -Selector --CatchTarget");
    assert_eq!(
        draft.relocate("root/children/0", "root/children/1/children/0", 1).unwrap(),
        "root/children/0/children/1"
    );
    draft.relocate("root/children/0/children/1/decorators/0", "root", 0).unwrap();
    draft
        .insert(&draft.copy("root/children/0/children/1").unwrap(), "root/children/0/children/0", -1)
        .unwrap();
    draft.remove("root").unwrap();
    assert_eq!(titles(&draft), "Selector -WaitAtStop --MakeNoise -CatchTarget -WaitAtStop --MakeNoise");
    let before = draft.text().to_owned();
    assert!(draft.relocate("root", "root/children/0", 0).is_err() && draft.remove("root").is_err());
    assert!(
        draft.insert("hello", "root", 0).is_err()
            && draft.remove("root/children/9").is_err()
            && draft.text() == before
    );
}

#[test]
fn a_renamed_key_takes_its_uses_along_but_no_other_text() {
    let mut draft = of_root(
        r#"name: "spot", kind: EmitEvent(name: "spot", value: Key("spot")), decorators: [InRange(key: "spot", max: 1)]"#,
    );
    assert!(draft.set_key("spot", "target", ValueType::Vector).is_err());
    draft.set_key("spot", "a \"b\", 1/2", ValueType::Object).unwrap();
    assert_eq!([draft.text().matches("\"spot\"").count(), draft.text().matches("1/2").count()], [2, 3]);
    BehaviorTree::parse(draft.text()).unwrap();
    draft.remove_key("a \"b\", 1/2").unwrap();
    assert!(
        outline(&draft).iter().all(|row| row.mistakes.len() == 1) && !draft.text().contains("blackboard")
    );
}

#[test]
fn the_catalog_has_each_kind_field_and_option_that_the_reader_has() {
    let expected = |root: String| {
        let message = BehaviorTree::parse(&format!("(version: 1, root: ({root}))")).unwrap_err().message;
        let mut names: Vec<String> = message.split('`').skip(1).step_by(2).map(String::from).collect();
        names.drain(..names.len().min(2));
        names.sort();
        names
    };
    for is_decorator in [false, true] {
        let node = |part: &str| {
            if is_decorator {
                format!("kind: WaitAtStop, decorators: [{part}]")
            } else {
                format!("kind: {part}")
            }
        };
        let entries =
            CATALOG.iter().filter(|entry| (entry.category == PartCategory::Decorator) == is_decorator);
        let sorted = |mut names: Vec<&'static str>| {
            names.sort();
            names
        };
        assert_eq!(expected(node("Unknown")), sorted(entries.clone().map(|entry| entry.kind).collect()));
        for entry in entries.filter(|entry| !entry.fields.is_empty()) {
            assert_eq!(
                expected(node(&format!("{}(unknown: 1)", entry.kind))),
                sorted(entry.fields.iter().map(|field| field.name).collect())
            );
            let draft = of_root(&node(&entry.template()));
            let address = if is_decorator { "root/decorators/0" } else { "root" };
            for field in draft.form(address) {
                let values = match field.widget {
                    FormWidget::Ron => vec![text(r#"{"a": 1.0}"#)],
                    FormWidget::Options(options) => {
                        options.into_iter().map(|(name, _)| BlackboardValue::Text(name)).collect()
                    }
                    _ => [
                        BlackboardValue::Bool(true),
                        BlackboardValue::Int(2),
                        BlackboardValue::Float(0.5),
                        text("a"),
                    ]
                    .into_iter()
                    .filter(|value| std::mem::discriminant(value) == std::mem::discriminant(&field.value))
                    .collect::<Vec<_>>(),
                };
                for value in values {
                    let mut changed = draft.clone();
                    changed.set_field(address, &field.name, &value).unwrap();
                    assert_eq!(
                        changed.form(address).iter().find(|other| other.name == field.name).unwrap().value,
                        value
                    );
                    let mistakes =
                        outline(&changed).into_iter().flat_map(|row| row.mistakes).collect::<String>();
                    assert!(!mistakes.contains("xpected"), "{}: {mistakes}", changed.text());
                }
            }
        }
    }
}

#[test]
fn values_lists_and_script_properties_are_set_field_by_field() {
    let mut draft = of_root(r#"kind: CallMethod(method: "go"), decorators: [Script(path: "a.gd")]"#);
    for (name, value) in [
        ("arguments", BlackboardValue::Int(2)),
        ("argument_2_type", text("Vector")),
        ("argument_2", BlackboardValue::Vector([1.0, 2.5, 0.0].into())),
    ] {
        draft.set_field("root", name, &value).unwrap();
    }
    draft.set_field("root/decorators/0", "properties/limit", &BlackboardValue::Int(3)).unwrap();
    assert!(
        draft.text().contains("arguments: [Unset, Vector(1.0, 2.5, 0.0)]")
            && draft.text().contains("{\"limit\": Int(3)}")
    );
    draft.set_field("root/decorators/0", "properties/limit", &BlackboardValue::Unset).unwrap();
    assert!(
        draft.set_field("root", "method", &BlackboardValue::Int(1)).is_err()
            && !draft.text().contains("properties")
    );
}

proptest! {
    #[test]
    fn moves_lose_no_part(moves in prop::collection::vec((0..99_usize, 0..99_usize, -1..=1), 1..20)) {
        let mut draft = TreeDraft::parse(DEFAULT).unwrap();
        let kinds = |draft: &TreeDraft| {
            let mut kinds: Vec<_> = outline(draft).into_iter().map(|row| row.kind).collect();
            kinds.sort();
            kinds
        };
        let before = kinds(&draft);
        for (from, to, side) in moves {
            let rows = outline(&draft);
            let from = &rows[from % rows.len()];
            let to = &rows[to % rows.len()];
            if let Ok(address) = draft.relocate(&from.address, &to.address, side) {
                prop_assert_eq!(&outline(&draft).into_iter().find(|row| row.address == address).unwrap().title, &from.title);
            }
            prop_assert_eq!(&kinds(&draft), &before);
        }
    }
}

#[test]
fn a_key_keeps_its_sharing_and_its_starting_value_when_it_is_renamed() {
    let mut draft = of_root("kind: WaitAtStop");
    draft.set_key("", "mood", ValueType::Float).unwrap();
    draft.set_key_shared("mood", true).unwrap();
    draft.set_field("root", "starting_values/mood_type", &text("Float")).unwrap();
    draft.set_field("root", "starting_values/mood", &BlackboardValue::Float(0.5)).unwrap();
    draft.set_key("mood", "morale", ValueType::Float).unwrap();
    let tree = BehaviorTree::parse(draft.text()).unwrap();
    let key = tree.keys().iter().find(|key| key.name == "morale").unwrap();
    assert!(key.is_shared && key.starting_value == BlackboardValue::Float(0.5));
    draft.remove_key("morale").unwrap();
    BehaviorTree::parse(draft.text()).unwrap();
}
