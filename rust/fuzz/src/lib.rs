//! Each format that Karst reads: samples of it, and a function that opens one, uses it, and panics if a promise is broken.

mod characters;
mod levels;
mod models;
mod nav;
mod terrain;

pub struct Format {
    pub name: &'static str,
    pub samples: fn() -> Vec<Vec<u8>>,
    /// `None` if it is refused.
    pub open: fn(&[u8]) -> Option<()>,
}

fn file(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).expect("it is in the repository")
}

fn frozen(names: &[&str]) -> Vec<Vec<u8>> {
    names.iter().map(|name| file(&format!("tests/frozen/{name}"))).collect()
}

macro_rules! formats {
    ($($module:ident::$name:ident: $samples:expr;)*) => {
        &[$(Format { name: stringify!($name), samples: || $samples, open: $module::$name }),*]
    };
}

pub const FORMATS: &[Format] = formats! {
    characters::tree: frozen(&["tree.ron"]);
    characters::draft: frozen(&["tree.ron"]);
    characters::state: frozen(&["collector.ron", "behavior_player.ron", "perception.ron"]);
    levels::dungeon: frozen(&["dungeon.ron"]);
    levels::platform: frozen(&["platform.ron"]);
    levels::loot: frozen(&["loot.ron"]);
    levels::inventory: frozen(&["inventory.ron"]);
    levels::unlocks: frozen(&["unlocks.ron"]);
    levels::grammar: frozen(&["quests.ron"]);
    nav::map: frozen(&["flat.map", "deep.3dmap"]);
    nav::bake: nav::bakes();
    terrain::preset: frozen(&["preset.ron"]);
    terrain::plant: frozen(&["plant.txt"]);
    terrain::ascii: frozen(&["heights.asc"]);
    terrain::tiff: frozen(&["heights.tif"]);
    terrain::png: frozen(&["heights.png"]);
    terrain::exr: frozen(&["heights.exr"]);
    terrain::raw: frozen(&["heights.r16"]);
    terrain::zip: frozen(&["heights.zip"]);
    models::guide: vec![models::GUIDE.header()];
    models::policy: vec![models::POLICY.header()];
    models::landform: vec![models::LANDFORM.header()];
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_takes_its_samples_and_refuses_rubbish() {
        for format in FORMATS {
            for sample in (format.samples)() {
                assert!((format.open)(&sample).is_some(), "{}", format.name);
            }
            assert!((format.open)(b"(?)").is_none(), "{}", format.name);
        }
    }
}
