use glam::Vec3;
use karst_base::Progress;
use karst_terrain::plants::{LeafStyle, PRESETS, Plant, PlantError, PlantSettings};
use proptest::prelude::*;

use crate::fingerprint;

fn plain(axiom: &str, rules: &str, iterations: i64) -> PlantSettings {
    PlantSettings {
        axiom: axiom.into(),
        rules: rules.into(),
        iterations,
        angle: 90.0,
        variation: 0.0,
        droop: 0.0,
        ..PlantSettings::default()
    }
}

fn grown(settings: &PlantSettings) -> Plant {
    settings.grow(&Progress::default()).unwrap()
}

fn refusal(settings: &PlantSettings) -> String {
    settings.grow(&Progress::default()).err().unwrap().to_string()
}

fn end(word: &str) -> Vec3 {
    grown(&plain(word, "", 0)).skeleton.segments.last().unwrap().to
}

#[test]
fn all_symbols_are_rewritten_at_once_however_the_rules_are_written() {
    for rules in
        ["A -> AB\nB -> A", "\u{feff}# algae\r\nA=AB\r\n\r\n\tB → A # the young", "A : * => A B\nB->A:2"]
    {
        assert_eq!(grown(&plain("A", rules, 4)).word(), "ABAABABA");
    }
}

#[test]
fn parameters_are_worked_out_and_conditions_choose_rules() {
    let rules = "A(x, y) : y <= 3 -> A(x*2, x+y)\nA(x, y) : y > 3 -> B(x) A(x/y, 0)\nB(x) : x < 1 -> C\nB(x) : !(x<1) && 1->B(x-1)";
    assert_eq!(grown(&plain("B(2) A(4, 4) A", rules, 3)).word(), "CB(2)A(4,3)A");
    assert_eq!(
        grown(&plain("X(1+2*3, -2^2, 2^3^2, max(7%4, sqrt(4))) Y(8-2-1, 2^-1)", "", 0)).word(),
        "X(7,-4,512,3)Y(5,0.5)"
    );
}

#[test]
fn rules_are_drawn_by_weight_and_by_seed() {
    let word = |seed| {
        grown(&PlantSettings {
            seed,
            ..plain(&"A".repeat(8000), "A -> B : 0.5\nA -> C : 1.5\nA -> D : 0", 1)
        })
        .word()
    };
    assert!((1850..2150).contains(&word(1).matches('B').count()) && !word(1).contains('D'));
    assert!(word(1) == word(1) && word(1) != word(2));
}

#[test]
fn the_turtle_turns_about_its_own_axes_and_comes_back_at_a_bracket() {
    for (word, place) in [
        ("F+F", [-1.0, 1.0, 0.0]),
        ("−F(2)", [2.0, 0.0, 0.0]),
        ("&F", [0.0, 0.0, -1.0]),
        ("/^F", [1.0, 0.0, 0.0]),
        ("f|G(3)", [0.0, -2.0, 0.0]),
        ("F[+F[&F]]F", [0.0, 2.0, 0.0]),
        ("+/(37)$^F", [0.0, 1.0, 0.0]),
        ("&/(200)$&F", [0.0, -1.0, 0.0]),
    ] {
        assert!(end(word).abs_diff_eq(place.into(), 1e-3), "{word}: {}", end(word));
    }
    let drooping = grown(&PlantSettings { droop: 10.0, ..plain("+FFFF", "", 0) });
    assert!(drooping.skeleton.segments[3].to.y < -0.5);
}

#[test]
fn the_classic_fractals_are_flat_and_have_their_known_shapes() {
    let lines =
        |name: &str| grown(&PRESETS.iter().find(|preset| preset.0 == name).unwrap().1()).skeleton.segments;
    let (koch, hilbert) = (lines("koch"), lines("hilbert"));
    assert!(koch.len() == 3 * 256 && koch[767].to.length() < 1e-3);
    let cells: std::collections::HashSet<_> =
        hilbert.iter().map(|line| (line.to / 0.13).round().as_ivec3()).collect();
    assert!(cells.len() == 1023 && cells.iter().all(|cell| cell.abs().max_element() < 32));
    assert_eq!([lines("dragon").len(), lines("sierpinski").len()], [1024, 729]);
    assert!(lines("weed").iter().all(|line| line.to.z == 0.0));
}

#[test]
fn wood_tapers_and_faces_outward_and_a_seed_keeps_its_plant() {
    let hashes = [0, 1, 2, 3].map(|preset| {
        let settings = PRESETS[preset].1();
        let Plant { skeleton, wood, leaves, .. } = grown(&settings);
        assert!(skeleton.leaves.len() > 100 && wood.indices.len() + leaves.indices.len() < 3 * 20_000);
        assert!(
            skeleton
                .segments
                .iter()
                .all(|line| line.radii[1] < line.radii[0] && line.radii[0] < settings.radius * 1.01)
        );
        for corners in wood.indices.chunks(3) {
            let [a, b, c] = [0, 1, 2].map(|corner| wood.positions[corners[corner] as usize]);
            assert!((c - a).cross(b - a).dot(wood.normals[corners[0] as usize]) > 0.0);
        }
        let own =
            [&wood, &leaves].map(|shape| &shape.positions[..=*shape.indices.iter().max().unwrap() as usize]);
        fingerprint(&own.concat().iter().flat_map(Vec3::to_array).collect::<Vec<_>>())
    });
    assert_eq!(
        hashes,
        [16175613303357846120, 10131155670878439552, 4673228125238688734, 3173176620224394789]
    );
}

#[test]
fn growth_past_the_limit_is_refused_at_the_iteration_that_would_pass_it() {
    let error = PlantSettings { max_symbols: 1000, ..plain("F", "F -> FFFFFFFFFF", 64) }
        .grow(&Progress::default())
        .err();
    assert_eq!(error, Some(PlantError::TooLong { iteration: 4, length: 10_000, limit: 1000 }));
    assert!(refusal(&plain("F", "F -> FFFFFFFFFF", 6)).contains("vertices"));
}

#[test]
fn a_bad_rule_names_its_line_and_column() {
    for (rule, place) in [
        ("FF -> F", "column 2: expected `->`"),
        ("F -> F[+F", "column 7: this `[` is never closed"),
        ("F -> é]", "column 7: this `]`"),
        ("F(a) -> F(a*b)", "column 13: `b` is none of a, abs"),
        ("F(a) -> F(a", "column 12: expected a comma"),
        ("F -> F(1.2.3)", "column 8: `1.2.3`"),
        ("F -> F : 0,5", "column 11: expected the end"),
        ("F -> F(min(1))", "column 8: min takes 2"),
    ] {
        let message = refusal(&plain("F", &format!("A -> A\n{rule}"), 1));
        assert!(message.starts_with(&format!("in the rules, line 2, {place}")), "{message}");
    }
    assert!(refusal(&plain("F(", "", 0)).starts_with("in the axiom, line 1, column 3"));
    assert!(refusal(&plain("F(0)", "\nF(x) -> F(1/x)", 1)).starts_with("line 2 of the rules gives F(inf)"));
    assert!(refusal(&plain(&format!("F{}", "(".repeat(9000)), "", 0)).contains("200 parts"));
}

proptest! {
    #[test]
    fn any_text_gives_an_error_or_a_finite_plant(axiom in r"[FL\[\]+&/$!|f]{0,9}(\(-?[0-9]\))?F", rules in r"(F(\(x\))?(:x>1)?->([FLf+&$!|](\([x0-9][-*/^]?[x0-9]?\))?|\[F\]|.){0,6}\n){0,3}") {
        if let Ok(plant) = (PlantSettings { droop: 30.0, ..plain(&axiom, &rules, 3) }).grow(&Progress::default()) {
            prop_assert!([plant.wood, plant.leaves].iter().all(|shape| shape.positions.iter().chain(&shape.normals).all(|point| point.is_finite())));
        }
    }
}

#[test]
fn a_distant_tree_has_few_triangles_and_about_the_same_crown() {
    for preset in [0, 1] {
        let Plant { wood, leaves, .. } = grown(&PRESETS[preset].1());
        let middle = |indices: &[u32]| {
            indices.iter().map(|&index| leaves.positions[index as usize]).sum::<Vec3>() / indices.len() as f32
        };
        let [(_, trunk), (_, crown)] = [&wood, &leaves].map(|shape| shape.lods.last().unwrap());
        assert!(trunk.len() + crown.len() < 3 * 200 && middle(crown).distance(middle(&leaves.indices)) < 0.3);
        assert!(leaves.lods.is_sorted_by(|a, b| a.0 < b.0 && a.1.len() > b.1.len()));
        for corners in trunk.chunks(3) {
            let [a, b, c] = [0, 1, 2].map(|corner| wood.positions[corners[corner] as usize]);
            assert!((c - a).cross(b - a).dot(wood.normals[corners[0] as usize]) > 0.0);
        }
    }
}

#[test]
fn the_textured_species_are_light_and_a_seed_keeps_each() {
    let hash = |(name, settings, _): &(&str, fn() -> PlantSettings, _)| {
        let Plant { wood, leaves, .. } = grown(&settings());
        assert!((3 * 500..3 * 5000).contains(&(wood.indices.len() + leaves.indices.len())), "{name}");
        fingerprint(
            &wood.positions.iter().chain(&leaves.positions).flat_map(Vec3::to_array).collect::<Vec<_>>(),
        )
    };
    assert_eq!(
        PRESETS[9..].iter().map(hash).collect::<Vec<_>>(),
        [
            11828949503388331391,
            13020183998718712014,
            11849872835290286489,
            12250061304765454846,
            13662406453734221566,
            16383500241418621615,
            7041158317152855861
        ]
    );
}

#[test]
fn a_crown_of_cards_is_darker_inside_and_its_normals_lean_out() {
    let Plant { leaves, .. } = grown(&PRESETS.iter().find(|preset| preset.0 == "spruce").unwrap().1());
    let mean = |radii: std::ops::Range<f32>, value: &dyn Fn(usize) -> f32| {
        let is_within = |&vertex: &usize| {
            let position = leaves.positions[vertex];
            position.y < 8.0 && radii.contains(&position.with_y(0.0).length())
        };
        let values: Vec<f32> = (0..leaves.positions.len()).filter(is_within).map(value).collect();
        values.iter().sum::<f32>() / values.len() as f32
    };
    let shade = |vertex: usize| leaves.shades[vertex];
    assert!(mean(0.0..1.0, &shade) < 0.7 * mean(2.5..9.0, &shade));
    let outward =
        |vertex: usize| leaves.normals[vertex].dot(leaves.positions[vertex].with_y(0.0).normalize());
    assert!(mean(2.5..9.0, &outward) > 0.4);
}

#[test]
fn a_card_covers_about_as_much_on_each_mipmap() {
    for style in &LeafStyle::ALL[1..] {
        let texture = style.texture().unwrap();
        let mut rest = &texture.bytes[..];
        let shares = [0, 1, 2, 3, 4, 5].map(|level| {
            let bytes = rest.split_off(..4 * (texture.width >> level).pow(2)).unwrap();
            bytes.chunks(4).filter(|texel| texel[3] > 127).count() as f32 / (bytes.len() / 4) as f32
        });
        assert!(
            shares[0] > 0.15 && shares.iter().all(|share| (0.9..1.35).contains(&(share / shares[0]))),
            "{shares:?}"
        );
    }
}
