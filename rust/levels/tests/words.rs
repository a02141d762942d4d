use std::collections::BTreeSet;

use karst_base::{Stream, derive_seed};
use karst_levels::grammar::*;
use karst_levels::markov::*;

const QUESTS: &str = include_str!("../../../addons/karst/data/quests.ron");

fn expanded(rules: &str, seed: i64) -> Result<Expansion, String> {
    let grammar = Grammar::parse(&format!("Grammar(version: 1, rules: {{\n{rules}}})"))
        .map_err(|cause| cause.to_string())?;
    let facts: Facts =
        rules.contains("{player").then(|| ("player".into(), vec!["{x}".into()])).into_iter().collect();
    grammar.expand(&grammar.start, seed, &facts).map_err(|cause| cause.0)
}

fn chain(examples: &str, order: i64, lengths: (i64, i64), allows_copies: bool) -> Result<Chain, String> {
    let examples = examples.split(',').map(String::from).collect();
    let (min_length, max_length) = lengths;
    Chain::new(&ChainSettings { examples, order, min_length, max_length, allows_copies, unit: Unit::Letters })
        .map_err(|cause| cause.0)
}

fn draws(chain: &Chain, count: u64) -> Vec<String> {
    (0..count).map(|seed| chain.text(&mut Stream::new(seed, "test"))).collect()
}

#[test]
fn variables_filters_braces_and_steps_work_together() {
    let expansion = expanded(r#""a": ["{who = b|a|capital} {n = 7..7|hidden}{{met}} {n} {meet: who|plural}, {player|upper} {player}"], "b": ["ally"]"#, 0).unwrap();
    assert_eq!(expansion.text, "An ally {met} 7 allies, {X} {x}");
    let [Step { action, target, variables }] = &expansion.steps[..] else { panic!("{expansion:?}") };
    assert_eq!([action, target, &variables["n"]], ["meet", "ally", "7"]);
    let texts = |rule: &str| -> BTreeSet<_> {
        (0..60)
            .map(|seed| expanded(&format!(r#""a": ["{rule}"], "b": ["1", "2"]"#), seed).unwrap().text)
            .collect()
    };
    assert_eq!(Vec::from_iter(texts("{b = b}{b}")), ["11", "22"]);
    assert_eq!(texts("{b = b}{b = b}").len(), 4);
}

#[test]
fn recursion_ends_within_the_depth_however_it_is_weighted() {
    assert_eq!(
        expanded(r#""a": [(text: "x{a}", weight: 1000000), "y"]"#, 1).unwrap().text,
        "x".repeat(11) + "y"
    );
    let bushy = expanded(r#""a": [(text: "{a}{a}{a}{a}{a}{a}", weight: 1000000), "y"]"#, 1).unwrap().text;
    assert!((1000..3000).contains(&bushy.len()), "{}", bushy.len());
    let doubling: String = (0..11)
        .map(|level| format!("\"r{level}\": [\"{}\"],", format!("{{r{}}}", level + 1).repeat(9)))
        .collect();
    assert!(expanded(&(doubling + r#""r11": ["y"]"#), 0).unwrap_err().contains("too much text"));
}

#[test]
fn a_quest_asks_only_for_what_the_game_says_there_is() {
    let facts =
        Facts::from([("monster".into(), vec![]), ("place".into(), vec!["attic".into(), "crypt".into()])]);
    let grammar = Grammar::parse(QUESTS).unwrap();
    let expansions: Vec<_> = (0..500).map(|seed| grammar.expand("quest", seed, &facts).unwrap()).collect();
    let steps =
        expansions.iter().flat_map(|expansion| &expansion.steps).filter(|step| step.action != "fetch");
    assert_eq!(
        BTreeSet::from_iter(steps.map(|step| format!("{} {}", step.action, step.target))),
        ["visit attic".into(), "visit crypt".into()].into()
    );
    assert!(expansions.iter().all(|expansion| !expansion.steps.is_empty()
        && expansion.text.matches(&expansion.variables["giver"]).count() == 2));
    let nothing = ["monster", "place", "item"].map(|name| (name.into(), vec![])).into();
    assert!(grammar.expand("quest", 0, &nothing).unwrap_err().0.contains("item, monster, place"));
    assert_eq!(
        expansions.iter().fold(0, |hash, expansion| derive_seed(hash, &expansion.text)),
        15161070928288134657
    );
}

#[test]
fn mistakes_in_a_grammar_are_named() {
    for (rules, part) in [
        (
            r#""a": [(text: "x", weight: 9999), "{bb}"], "b": []"#,
            "line 2, column 34: there is no rule, variable or fact \"bb\"",
        ),
        (r#""a": ["{a}"]"#, "cannot end"),
        (r#""a": ["{b"]"#, "no partner"),
        (r#""a": ["b}"]"#, "no partner"),
        (r#""a": ["{a|big}"]"#, "no filter \"big\"; there are a, capital"),
        (r#""a": ["{5..2}"]"#, "lower first"),
        (r#""a": ["{n}{n = 1..2}"]"#, "before it is set"),
        (r#""a b": ["x"]"#, "no name"),
        (r#""a": ["x"], "a": ["y"]"#, "twice"),
        ("", "no rule"),
    ] {
        let error = expanded(rules, 0).unwrap_err();
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn a_chain_makes_just_what_its_examples_allow_and_as_often() {
    let made = |allows_copies| draws(&chain("abc,abc,abc,xbz", 1, (1, 9), allows_copies).unwrap(), 8000);
    let share = |made: &[String], text: &str| made.iter().filter(|it| *it == text).count() as f64 / 8000.0;
    for (allows_copies, shares) in [(true, [9.0, 3.0, 3.0, 1.0]), (false, [0.0, 8.0, 8.0, 0.0])] {
        let made = made(allows_copies);
        for (text, sixteenths) in ["abc", "abz", "xbc", "xbz"].into_iter().zip(shares) {
            assert!((share(&made, text) * 16.0 - sixteenths).abs() <= sixteenths * 0.1, "{text}");
        }
    }
    assert!(
        draws(&chain("aab,ab", 1, (150, 152), false).unwrap(), 50)
            .iter()
            .all(|text| (150..=152).contains(&text.len()))
    );
    assert_eq!(
        draws(&chain("e\u{301}x, ,ex\u{301}", 1, (1, 2), true).unwrap(), 50)
            .iter()
            .collect::<BTreeSet<_>>()
            .len(),
        2
    );
}

#[test]
fn a_chain_that_can_make_nothing_says_why() {
    for (result, part) in [
        (chain("abc,xyz", 2, (1, 9), false), "only copies"),
        (chain("abc", 2, (5, 9), true), "makes nothing"),
        (chain(" ,", 2, (1, 9), true), "number of examples"),
        (chain("abc", 0, (1, 9), true), "order"),
        (chain("abc", 1, (5, 4), true), "max_length"),
    ] {
        assert!(result.err().unwrap().contains(part), "{part}");
    }
}
