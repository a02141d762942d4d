//! Fuzz targets for room templates, loot files and grammars.

use std::sync::{Arc, LazyLock};

use glam::IVec2;
use karst_base::decode_text;
use karst_levels::LevelGenerator;
use karst_levels::grammar::{Facts, Grammar};
use karst_levels::loot::{Inventory, RollContext, Tables, Unlocks};
use karst_levels::{dungeon, platform};

pub fn dungeon(bytes: &[u8]) -> Option<()> {
    let templates = dungeon::Templates::parse(&decode_text(bytes)).ok()?;
    let planner = dungeon::FloorPlanner::new(dungeon::PlanSettings::default()).ok()?;
    let generator = dungeon::Generator::new(planner, templates, dungeon::ContentSettings::default()).ok()?;
    assert_eq!(generator.broken_rule(&generator.generate(bytes.len() as i64)), None);
    Some(())
}

pub fn platform(bytes: &[u8]) -> Option<()> {
    static SOLVER: LazyLock<Arc<platform::Solver>> = LazyLock::new(|| {
        Arc::new(platform::Solver::new(platform::Moves::default()).expect("the defaults work"))
    });
    let mut templates = platform::Templates::parse(&decode_text(bytes)).ok()?;
    let settings = platform::Settings { grid_size: IVec2::new(2, 2), ..platform::Settings::default() };
    let rules = templates.spawns.take().unwrap_or_default();
    let generator = platform::Generator::new(settings, templates, rules, SOLVER.clone()).ok()?;
    assert_eq!(generator.broken_rule(&generator.generate(bytes.len() as i64).ok()?), None);
    Some(())
}

fn check_round_trip(inventory: &Inventory) {
    let text = inventory.save().expect("it can be saved");
    assert_eq!(Inventory::load(&text).expect("a save loads").save(), Ok(text));
}

pub fn loot(bytes: &[u8]) -> Option<()> {
    let tables = Tables::parse(&decode_text(bytes)).ok()?;
    let unlocks = Unlocks::default();
    let context = RollContext { level: 3, unlocks: &unlocks };
    let mut inventory = Inventory::default();
    for name in &tables.names {
        assert!(
            tables.expected_counts(name, context).unwrap_or_default().iter().all(|mean| mean.is_finite())
        );
        for stack in tables.roll(name, context, 1, "").unwrap_or_default() {
            inventory.add(stack).expect("loot fits an inventory");
        }
    }
    check_round_trip(&inventory);
    Some(())
}

pub fn inventory(bytes: &[u8]) -> Option<()> {
    check_round_trip(&Inventory::load(&decode_text(bytes)).ok()?);
    Some(())
}

pub fn unlocks(bytes: &[u8]) -> Option<()> {
    let unlocks = Unlocks::load(&decode_text(bytes)).ok()?;
    assert_eq!(
        Unlocks::load(&unlocks.save().expect("they can be saved")).expect("a save loads").0,
        unlocks.0
    );
    Some(())
}

pub fn grammar(bytes: &[u8]) -> Option<()> {
    let grammar = Grammar::parse(&decode_text(bytes)).ok()?;
    (0..4).try_for_each(|seed| grammar.expand(&grammar.start, seed, &Facts::new()).ok().map(drop))
}
