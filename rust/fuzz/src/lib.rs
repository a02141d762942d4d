//! The file formats that Karst reads. Each has sample files, and a function that parses a file, uses the
//! result, and panics if an invariant does not hold.

mod characters;
mod levels;
mod models;
mod nav;
mod terrain;

pub struct Format {
    pub name: &'static str,
    pub samples: fn() -> Vec<Vec<u8>>,
    /// Returns `None` if the parser rejects the input.
    pub open: fn(&[u8]) -> Option<()>,
}

fn file(path: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))).expect("it is in the repository")
}

fn frozen(names: &[&str]) -> Vec<Vec<u8>> {
    names.iter().map(|name| file(&format!("tests/frozen/{name}"))).collect()
}

fn from_gdal(names: &[&str]) -> Vec<Vec<u8>> {
    names.iter().map(|name| file(&format!("rust/terrain/tests/elevation_samples/{name}"))).collect()
}

macro_rules! formats {
    ($($module:ident::$name:ident: $samples:expr;)*) => {
        &[$(Format { name: stringify!($name), samples: || $samples, open: $module::$name }),*]
    };
}

pub const FORMATS: &[Format] = formats! {
    characters::tree: frozen(&["tree.ron", "tactics.ron"]);
    characters::query: characters::QUERIES.map(Vec::from).into();
    characters::draft: frozen(&["tree.ron", "tactics.ron"]);
    characters::state: frozen(&["collector.ron", "behavior_player.ron", "perception.ron", "seated.ron"]);
    levels::dungeon: frozen(&["dungeon.ron"]);
    levels::platform: frozen(&["platform.ron"]);
    levels::loot: frozen(&["loot.ron"]);
    levels::inventory: frozen(&["inventory.ron"]);
    levels::unlocks: frozen(&["unlocks.ron"]);
    levels::grammar: frozen(&["quests.ron"]);
    nav::map: frozen(&["flat.map", "deep.3dmap"]);
    nav::bake: nav::bakes();
    terrain::preset: frozen(&["preset.ron", "surfaces.ron"]);
    terrain::edits: frozen(&["land.edits", "painted.edits"]).iter().map(|file| terrain::unpacked_edits(file)).collect();
    terrain::plant: frozen(&["plant.txt"]);
    terrain::ascii: frozen(&["heights.asc"]);
    terrain::tiff: [frozen(&["heights.tif"]), from_gdal(&["mask.tif", "zstd.tif", "lzw.tif", "bits_11.tif", "mercator_custom.tif"])].concat();
    terrain::xyz: vec![b"x,y,z\n0,0,1\n2,0,2\n0,2,3\n2,2,4\n".into()];
    terrain::any_raw: frozen(&["heights.r16"]);
    terrain::sidecar: from_gdal(&["mercator.prj", "world_file.tfw", "baseline.tif.aux.xml"]);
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
