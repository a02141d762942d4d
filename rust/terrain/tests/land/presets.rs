use karst_terrain::Preset;

use crate::{fingerprint, generated};

#[test]
fn the_shipped_presets_survive_saving_and_keep_their_worlds() {
    let hashes = ["plains", "hills", "alpine", "canyon", "island", "learned"].map(|name| {
        let text = std::fs::read_to_string(format!("../../addons/karst/presets/{name}.ron")).unwrap();
        let preset = Preset::parse(&text).unwrap();
        assert_eq!(Preset::parse(&preset.text().unwrap()).unwrap(), preset);
        assert_eq!(Preset::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(), preset);
        fingerprint(&generated(&preset.settings()).field().heights().values)
    });
    assert_eq!(
        hashes,
        [
            16711133748696931655,
            18228007361489567906,
            17546271773433628741,
            18396281882603786302,
            1351486414382702772,
            3950901868856438567
        ]
    );
}

#[test]
fn the_presets_with_biomes_survive_saving_and_keep_their_worlds() {
    let hashes = ["highlands", "frontier"].map(|name| {
        let text = std::fs::read_to_string(format!("../../addons/karst/presets/{name}.ron")).unwrap();
        let preset = Preset::parse(&text).unwrap();
        assert_eq!(Preset::parse(&preset.text().unwrap()).unwrap(), preset);
        fingerprint(&generated(&preset.settings()).field().heights().values)
    });
    assert_eq!(hashes, [16166039127263071592, 18434240657442168933]);
}

#[test]
fn a_layer_without_a_mask_is_saved_as_people_write_it() {
    let preset = Preset::parse("(version: 1, layers: [(kind: Noise(), mixing: (strength: 0.5))])").unwrap();
    assert!(preset.text().unwrap().contains(" mask: None,"));
    assert_eq!(Preset::parse(&preset.text().unwrap()).unwrap(), preset);
}

#[test]
fn a_mistake_has_its_line_and_its_cause() {
    for (rest, cause) in [
        ("2,", "version 2"),
        ("1, terrain: (octaves: 99)", "octaves"),
        ("1, terrain: (octave: 3)", "lacunarity"),
        ("1, layers: [(kind: Erode())]", "Erosion"),
        ("1, layers: [(kind: Noise()), (kind: Terrace(flatness: NaN))]", "in layer 1, flatness"),
        ("1, layers: [(kind: Noise(warp: 1e9))]", "warp"),
        ("1, layers: [(kind: Elevation(region: (0.5, 0, 0, 1)))]", "region"),
    ] {
        let error = Preset::parse(&format!("TerrainPreset(\nversion: {rest}\n)")).unwrap_err();
        assert!(error.line == 2 && error.message.contains(cause), "{error}");
    }
}
