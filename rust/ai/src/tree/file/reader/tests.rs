use super::*;

#[test]
fn mistakes_name_their_line_and_cause() {
    let wait = "kind: Wait(seconds: 1)";
    for (node, cause) in [
        ("kind: Dance".to_owned(), "Selector"),
        (format!("{wait}, colour: 1"), "decorators"),
        ("kind: Wait(secs: 1)".into(), "seconds"),
        ("kind: Wait(seconds: NaN)".into(), "seconds is NaN"),
        ("kind: Wait(seconds: 1, deviation: 2)".into(), "deviation"),
        ("kind: Wait(10.0)".into(), "`name: value`"),
        ("kind: CallMethod(method: \"\")".into(), "needs a `method`"),
        ("kind: SetKey(key: \"\", value: Unset)".into(), "needs a key"),
        ("kind: Selector".into(), "at least one child"),
        (format!("{wait}, children: [({wait})]"), "can have children"),
        ("kind: MoveTo(key: \"hom\")".into(), "`home_position`"),
        ("kind: MoveTo(key: \"searching\")".into(), "of type Bool, not Vector or Object"),
        ("kind: Steer(behavior: Flee)".into(), "Flee needs a `key`"),
        ("kind: Steer(behavior: Wander, distance: -1)".into(), "distance"),
        ("kind: Subtree(path: \"a.ron\")".into(), "a.ron"),
        (format!("kind: SimpleParallel(), children: [({wait})]"), "two children"),
        (format!("{wait}, weight: 2"), "RandomSelector"),
        (format!("{wait}, decorators: [LoopForever, Loop(times: 2)]"), "one loop"),
        (format!("{wait}, decorators: [Chance(probability: 2)]"), "probability"),
        (
            format!("{wait}, decorators: [Compare(key: \"target\", test: Equals, other: \"suspicion\")]"),
            "Float",
        ),
        (format!("{wait}, services: [({wait}, interval: 1)]"), "cannot be a service"),
        ("kind: FindPatrolPoint(key: \"home_position\")".into(), "built in"),
        (format!("{wait}, decorators: [Blackboard(key: \"target\", aborts: Both)]"), "no priorities"),
        (format!("{wait}, decorators: [Blackboard(key: \"target\", test: Below(1))]"), "not a number"),
        (format!("{wait}, services: [(kind: CatchTarget, interval: -1)]"), "interval"),
    ] {
        let text = format!("(version: 1,\nroot: (kind: Sequence, children: [\n({node})]))");
        let error = BehaviorTree::parse(&text).unwrap_err();
        assert!(error.line == 3 && error.message.contains(cause), "{node}: {error}");
    }
}

#[test]
fn a_newer_file_is_reported_as_newer() {
    assert!(
        BehaviorTree::parse("(novelty: [1], version: 2)").unwrap_err().message.contains("format version 2")
    );
}

#[test]
fn depth_is_allowed_up_to_its_limit() {
    let nested = |depth: usize| {
        let open = "(kind: Selector, children: [".repeat(depth - 1);
        let close = "])".repeat(depth - 1);
        BehaviorTree::parse(&format!("(version: 1, root: {open}(kind: Wait(seconds: 1)){close})"))
    };
    nested(MAX_DEPTH).unwrap();
    assert!(nested(MAX_DEPTH + 1).unwrap_err().message.contains("depth"));
    assert!(nested(100_000).unwrap_err().message.contains("too deeply"));
}

#[test]
fn every_truncation_of_the_default_tree_is_an_error() {
    let text = include_str!("../../../../../../addons/karst/trees/debt_collector.ron").trim_end();
    assert!((0..text.len()).all(|length| BehaviorTree::parse(&text[..length]).is_err()));
    BehaviorTree::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
}

fn parse_among(files: &[(&str, &str)]) -> Result<BehaviorTree, TextError> {
    let text = |root: &str| format!("(version: 1, blackboard: {{\"a\": Int}},\nroot: ({root}))");
    let mut read = |path: &str| {
        files.iter().find(|file| file.0 == path).map(|file| text(file.1)).ok_or("no such file".to_owned())
    };
    BehaviorTree::parse_file(&text(files[0].1), files[0].0, &mut read)
}

#[test]
fn a_subtree_is_found_from_the_file_that_names_it() {
    let tree = parse_among(&[
        ("res://ai/main.ron", r#"kind: Subtree(path: "../parts/./a.ron")"#),
        ("res://parts/a.ron", r#"kind: Subtree(path: "b.ron")"#),
        ("res://parts/b.ron", r#"kind: Script(path: "res://c.gd")"#),
    ]);
    assert_eq!(tree.unwrap().files(), ["res://parts/a.ron", "res://parts/b.ron", "res://c.gd"]);
}

#[test]
fn a_mistake_in_a_subtree_names_both_places() {
    for (inner, cause) in [("kind: Dance", "Dance"), (r#"kind: Subtree(path: "a.ron")"#, "includes itself")] {
        let error =
            parse_among(&[("res://a.ron", r#"kind: Subtree(path: "b.ron")"#), ("res://b.ron", inner)]);
        let error = error.unwrap_err();
        assert!(error.line == 2 && error.message.starts_with("in res://b.ron, line 2"), "{error}");
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn the_idle_tree_is_one_task() {
    assert_eq!(IDLE_TREE.nodes.len(), 1);
}
