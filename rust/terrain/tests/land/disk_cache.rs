//! Erosion's results on disk.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use karst_base::Progress;
use karst_terrain::{DiskCache, LayerCache, TerrainSettings};

use crate::described;

const SMALL: &str = "resolution: (65, 65)";
const EROSION: &str = "(kind: Erosion(scales: 2))";

fn heights(settings: &TerrainSettings, folder: Option<(&Path, u64)>) -> Vec<u8> {
    let cache = LayerCache::default();
    cache.set_disk_cache(folder.map(|(folder, limit)| Arc::new(DiskCache::new(folder.into(), limit))));
    settings.check().unwrap().heightmap(&cache, &Progress::default()).unwrap()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_second_run_reads_its_land_from_the_files() {
    let folder = tempfile::tempdir().unwrap();
    let stored = Some((folder.path(), u64::MAX));
    let settings = described(SMALL, EROSION);
    let computed = heights(&settings, stored);
    assert_eq!(computed, heights(&settings, None));

    // A forged entry with a right checksum shows that nothing is computed.
    let [path] = &files(folder.path())[..] else { panic!("finite land has one entry") };
    let mut bytes = vec![0; fs::read(path).unwrap().len() - 4];
    let named = [path.file_name().unwrap().as_encoded_bytes(), &bytes].concat();
    bytes.extend(crc32fast::hash(&named).to_le_bytes());
    fs::write(path, bytes).unwrap();
    assert!(heights(&settings, stored).iter().all(|&byte| byte == 0));
}

#[test]
fn a_damaged_entry_is_computed_again_and_mended() {
    let damages: [fn(&mut Vec<u8>); 3] = [|bytes| bytes[999] ^= 1, |bytes| bytes.truncate(100), Vec::clear];
    for (endless, damage) in
        [false, true].into_iter().flat_map(|endless| damages.map(|damage| (endless, damage)))
    {
        let folder = tempfile::tempdir().unwrap();
        let stored = Some((folder.path(), u64::MAX));
        let settings = TerrainSettings { endless, ..described(SMALL, EROSION) };
        let computed = heights(&settings, stored);
        let path = &files(folder.path())[0];
        let whole = fs::read(path).unwrap();
        let mut damaged = whole.clone();
        damage(&mut damaged);
        fs::write(path, damaged).unwrap();
        assert!(heights(&settings, stored) == computed && fs::read(path).unwrap() == whole);
    }
}

#[test]
fn no_change_brings_back_other_land() {
    let folder = tempfile::tempdir().unwrap();
    let variants = [
        ("", EROSION),
        ("seed: 1", EROSION),
        ("offset: (3, 0)", EROSION),
        ("amplitude: 25", EROSION),
        ("", "(kind: Erosion(scales: 2, depth: 1.1))"),
        ("", "(kind: Erosion(scales: 2, method: Ridges))"),
        ("", "(kind: Erosion(scales: 2), mixing: (seed: 4))"),
        ("", "(kind: Terrace()), (kind: Erosion(scales: 2))"),
    ];
    for (terrain, layers) in variants {
        for endless in [false, true] {
            let settings = TerrainSettings { endless, ..described(&format!("{SMALL}, {terrain}"), layers) };
            let expected = heights(&settings, None);
            assert!(
                (0..2).all(|_| heights(&settings, Some((folder.path(), u64::MAX))) == expected),
                "{terrain} {layers}"
            );
        }
    }
}

#[test]
fn the_folder_keeps_to_its_limit_and_to_its_own_files() {
    let folder = tempfile::tempdir().unwrap();
    let notes = folder.path().join("notes.txt");
    fs::write(&notes, "").unwrap();
    for seed in 0..8 {
        heights(&TerrainSettings { seed, ..described(SMALL, EROSION) }, Some((folder.path(), 200_000)));
        let total: u64 = files(folder.path()).iter().map(|path| fs::metadata(path).unwrap().len()).sum();
        assert!((1..=200_000).contains(&total), "{total}");
    }
    DiskCache::new(folder.path().into(), 0).clear().unwrap();
    assert_eq!(files(folder.path()), [notes.as_path()]);

    // A folder that cannot be made costs only time.
    let settings = described(SMALL, EROSION);
    assert!(heights(&settings, Some((&notes, u64::MAX))) == heights(&settings, None));
}
