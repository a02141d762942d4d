use glam::{DVec2, DVec3, I64Vec2};
use karst_base::Progress;
use karst_terrain::chunks::Tile;
use karst_terrain::cover::{MAX_PAGES, PAGE_CELLS, Page, PageLayout};
use karst_terrain::masks::{Mask, MaskInput};
use karst_terrain::{
    Brush, BrushTool, EditKinds, Edits, Landscape, Overlay, PaintKind, Preset, ScatterMask, ScatterSettings,
};

use crate::{fingerprint, generated, largest_step};

const THREE_SURFACES: &str =
    "surfaces: [(), (masks: [(kind: Height, height_range: (4, 1000), height_falloff: 2)]), ()]";
const HOT_AND_COLD: &str = "climate: (climate_size: 150, climate_cooling: 0),
    biomes: [(temperature_range: (0, 0.5)), (temperature_range: (0.5, 1))]";

/// Decodes the index and the share of each surface at a quad's first corner, as the shader does.
fn surfaces_at(page: &Page, quad: I64Vec2) -> [(usize, f32); 3] {
    const FULL_SHARE: u32 = 63;
    let control = page.controls[quad.y as usize * PAGE_CELLS + quad.x as usize].map(|number| number as u32);
    let share = |slot: usize| (control[slot] & FULL_SHARE) as f32 / FULL_SHARE as f32;
    [0, 1, 2].map(|slot| ((control[3] >> (8 * slot) & 255) as usize, share(slot)))
}

fn preset(parts: &str) -> Preset {
    Preset::parse(&format!("TerrainPreset(version: 1, {parts})")).unwrap()
}

fn covered(preset: &Preset) -> Landscape {
    let settings = preset.settings();
    let land = generated(&settings);
    land.with_cover(preset.cover().cover_of(&settings, &land, land.centre()))
}

fn finite_and_endless(parts: &str) -> [Landscape; 2] {
    [false, true].map(|endless| covered(&preset(&format!("endless: {endless}, {parts}"))))
}

fn places() -> impl Iterator<Item = DVec3> {
    (0..900).map(|index| {
        DVec3::new(f64::from(index % 30) * 8.0 - 119.5, 1e3, f64::from(index / 30) * 8.0 - 119.25)
    })
}

fn cell_of(land: &Landscape, place: DVec3) -> DVec2 {
    land.cell_at(DVec2::new(place.x, place.z))
}

fn painted(land: &Landscape, kind: PaintKind, index: Option<u8>, radius: f32, strength: f32) -> Landscape {
    let tool = BrushTool::Paint(kind, index);
    let brush = Brush { tool, cell: land.centre(), radius, strength, falloff: 0.3, image: None };
    land.with_overlay(Overlay { edits: land.brushed(&brush).unwrap(), ..Overlay::default() })
}

fn page(land: &Landscape, level: u32, place: I64Vec2) -> Page {
    Page::compute(land, Tile { level, place }, &Progress::default()).unwrap()
}

#[test]
fn a_surface_lies_where_its_masks_say_and_one_without_masks_nowhere() {
    for land in finite_and_endless(THREE_SURFACES) {
        let mut counts = [0; 3];
        for place in places() {
            let height = land.surface_at(DVec2::new(place.x, place.z)).unwrap().position.y;
            let surface = land.strongest_surface_at(place).unwrap();
            assert!((land.surface_shares_at(place).iter().sum::<f32>() - 1.0).abs() < 1e-4);
            assert!((1.5..4.5).contains(&height) || surface == usize::from(height > 4.0), "{height}");
            counts[surface] += 1;
        }
        assert!(counts[0] > 100 && counts[1] > 100 && counts[2] == 0, "{counts:?}");
    }
}

#[test]
fn pages_hold_what_queries_give_also_among_32_surfaces() {
    let patches = |seed| {
        format!("(masks: [(kind: Noise, noise_frequency: 0.02, noise_coverage: 0.08, noise_seed: {seed})]),")
    };
    let surfaces: String = (0..32).map(patches).collect();
    for land in finite_and_endless(&format!("terrain: (offset: (1000, -77)), surfaces: [{surfaces}]")) {
        let place = (land.centre() / PAGE_CELLS as f64).floor().as_i64vec2();
        let page = page(&land, 0, place);
        let mut seen = std::collections::BTreeSet::new();
        for quad in (0..1024).map(|index| I64Vec2::new(index % 32, index / 32) * 4) {
            let position = (place * PAGE_CELLS as i64 + quad).as_dvec2() - land.centre();
            let shares = land.surface_shares_at(DVec3::new(position.x, 1e3, position.y));
            let (index, share) =
                surfaces_at(&page, quad).into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            assert!((shares[index] - share).abs() < 0.02 && shares.iter().all(|other| *other < share + 0.1));
            seen.insert(index);
        }
        assert!(seen.len() > 5, "{seen:?}");
    }
}

#[test]
fn neighbouring_pages_agree_along_their_edge_on_each_level() {
    let curved = "surfaces: [(), (masks: [(kind: Curvature, curvature_radius: 9), (kind: Biome, biome: 1)])]";
    for land in finite_and_endless(&format!("terrain: (resolution: (600, 600)), {HOT_AND_COLD}, {curved}")) {
        for level in [0, 1, 2] {
            let [west, east] = [0, 1].map(|x| page(&land, level, I64Vec2::new(x, 0)));
            for row in 0..=PAGE_CELLS {
                let [last, first] = [west.details[row * 129 + 128], east.details[row * 129]];
                assert!(last.iter().zip(first).all(|(a, b)| a.abs_diff(b) <= 1), "{last:?} {first:?}");
            }
        }
    }
}

#[test]
fn a_page_has_the_normals_of_the_land() {
    let land = covered(&preset("terrain: (octaves: 2)"));
    let page = page(&land, 0, I64Vec2::ZERO);
    for (x, z) in [(5, 90), (77, 13), (120, 120)] {
        let normal = land.surface_at(DVec2::new(x as f64, z as f64) - land.centre()).unwrap().normal;
        let [along_x, along_z, ..] = page.details[z * 129 + x].map(|byte| f32::from(byte) / 127.5 - 1.0);
        assert!((normal.x - along_x).abs() < 0.03 && (normal.z - along_z).abs() < 0.03);
    }
}

#[test]
fn paint_covers_the_rules_comes_off_again_and_is_no_change_of_the_ground() {
    for land in finite_and_endless(THREE_SURFACES) {
        let path = painted(&land, PaintKind::Surface, Some(2), 10.0, 1.0);
        assert_eq!(path.surface_shares_at(DVec3::new(3.0, 1e3, 3.0)), [0.0, 0.0, 1.0]);
        assert_eq!(path.surface_shares_at(DVec3::new(11.5, 1e3, 0.0))[2], 0.0);
        assert!(path.change_since(&land).unwrap().rectangles.is_empty());
        let [low, high] = path.change_of(&land, EditKinds::GROUND.with_cover()).unwrap().rectangles[0];
        assert_eq!(high - low, DVec2::splat(20.0));

        let half = painted(&path, PaintKind::Surface, Some(1), 10.0, 0.5).surface_shares_at(DVec3::Y * 1e3);
        assert!((half[1] - 0.5).abs() < 0.01 && (half[2] - 0.5).abs() < 0.01);
        assert!(painted(&path, PaintKind::Surface, None, 20.0, 1.0).edits().is_empty());
    }
}

#[test]
fn paint_is_stored_and_edits_without_it_keep_the_first_version() {
    let [land, _] = finite_and_endless(&format!("{THREE_SURFACES}, {HOT_AND_COLD}"));
    let both =
        painted(&painted(&land, PaintKind::Surface, Some(2), 9.0, 0.7), PaintKind::Biome, Some(1), 50.0, 1.0);
    let bytes = both.edits().to_bytes();
    let loaded =
        land.with_overlay(Overlay { edits: Edits::from_bytes(&bytes).unwrap(), ..Overlay::default() });
    assert!(loaded.change_of(&both, EditKinds::GROUND.with_cover()).unwrap().rectangles.is_empty());
    assert_eq!(loaded.biome_shares_at(land.centre()), [0.0, 1.0]);
    assert_eq!([bytes[8], Edits::default().to_bytes()[8]], [2, 1]);
}

#[test]
fn ranges_that_meet_leave_no_gap_and_claim_about_their_width() {
    let [finite, endless] = finite_and_endless(HOT_AND_COLD);
    let mut hot = 0;
    let mut soft = 0;
    for place in places() {
        let shares = finite.biome_shares_at(cell_of(&finite, place));
        assert!((shares[0] + shares[1] - 1.0).abs() < 1e-3, "{shares:?}");
        assert!((endless.biome_shares_at(cell_of(&endless, place))[1] - shares[1]).abs() < 1e-3);
        soft += usize::from((0.1..0.9).contains(&shares[1]));
        hot += usize::from(endless.climate_at(cell_of(&endless, place * 97.0)).unwrap()[0] > 0.75);
    }
    assert!(soft > 20 && (160..290).contains(&hot), "{soft} {hot}");
}

#[test]
fn height_cools_and_drainage_moistens() {
    let land_with =
        |climate| covered(&preset(&format!("layers: [(kind: Erosion(scales: 2))], climate: ({climate})")));
    let plain = land_with("climate_cooling: 0, climate_drainage: 0");
    let changed = land_with("climate_cooling: 1, climate_drainage: 0.5");
    let mut moister = 0;
    for place in places() {
        let [[warm, dry], [cool, wet]] =
            [&plain, &changed].map(|land| land.climate_at(cell_of(land, place)).unwrap());
        let height = plain.surface_at(DVec2::new(place.x, place.z)).unwrap().position.y as f32;
        assert!(((warm - height / 100.0).clamp(0.0, 1.0) - cool).abs() < 0.02 && wet >= dry);
        moister += usize::from(wet > dry + 0.05);
    }
    assert!((5..450).contains(&moister), "{moister}");
}

#[test]
fn one_biome_drives_a_layer_a_surface_and_a_scatter() {
    let hot = "masks: [(kind: Biome, biome: 1)]";
    let parts = format!(
        "terrain: (amplitude: 0), {HOT_AND_COLD}, surfaces: [(), ({hot})],
        layers: [(kind: Noise(amplitude: 0, bias: 10), mixing: ({hot}))]"
    );
    for land in finite_and_endless(&parts) {
        assert!(largest_step(&land.field().heights()) < 9.5);
        for place in places() {
            let share = land.biome_shares_at(cell_of(&land, place))[1];
            let height = land.surface_at(DVec2::new(place.x, place.z)).unwrap().position.y as f32;
            assert!((height / 10.0 - share).abs() < 0.03);
            assert!(
                (0.1..0.9).contains(&share)
                    || land.strongest_surface_at(place) == Some(share.round() as usize)
            );
        }
        for mask in [
            Mask { kind: MaskInput::Biome, biome: 1, ..Mask::default() },
            Mask { kind: MaskInput::Surface, surface: 1, ..Mask::default() },
        ] {
            let scatter =
                ScatterSettings { mask: ScatterMask::None, masks: vec![mask], ..ScatterSettings::default() };
            let placed = scatter
                .place(&land, 0, [land.centre() - 120.0, land.centre() + 120.0], &Progress::default())
                .unwrap();
            assert!(
                placed.len() > 50
                    && placed.iter().all(|instance| land.biome_shares_at(instance.cell)[1] > 0.0)
            );
        }
    }
}

#[test]
fn warnings_name_what_is_missing_or_hidden() {
    let parts = r#"biomes: [(resource_name: "Bog"), (), (paint_only: true)],
        surfaces: [(built_in: Grass), (resource_name: "Mud", masks: [(kind: Biome, biome: 7)])]"#;
    let settings = preset(parts).cover();
    let warnings = settings.warnings(false).join("\n");
    assert!(
        warnings.contains("Surface 1 (Mud) is missing its albedo_texture") && warnings.contains("biome 7")
    );
    assert!(!warnings.contains("Surface 0"));
    for land in finite_and_endless(parts) {
        let unclaimed = settings.unclaimed_warnings(&land);
        assert!(
            unclaimed.len() == 2
                && unclaimed[0].starts_with("Biome 0 (Bog)")
                && unclaimed[1].starts_with("Biome 2")
        );
        assert_eq!(
            settings.unclaimed_warnings(&painted(&land, PaintKind::Biome, Some(2), 2.0, 1.0)).len(),
            1
        );
    }
}

#[test]
fn rules_that_would_read_their_own_result_are_refused() {
    for parts in [
        "surfaces: [(masks: [(kind: Surface)])]",
        "biomes: [(masks: [(kind: Biome)])]",
        "layers: [(kind: Noise(), mixing: (masks: [(kind: Surface)]))]",
    ] {
        let error = Preset::parse(&format!("TerrainPreset(version: 1,\n{parts})")).unwrap_err();
        assert!(error.line == 2 && error.message.contains("cannot have"), "{error}");
    }
}

#[test]
fn any_view_fits_into_the_pages_and_has_its_top_level() {
    let [_, land] = finite_and_endless("");
    let viewers: Vec<_> = (0..8).map(|index| DVec2::new(f64::from(index) * 5e4 + 63.0, -9e8)).collect();
    for (view, count) in [(100.0, 1), (2000.0, 1), (2560.0, 1), (20_000.0, 1), (1e6, 1), (2000.0, 8)] {
        let layout = PageLayout::of_land(&land, view);
        let wanted = layout.wanted(&viewers[..count], 1.0);
        assert!(wanted.len() <= layout.capacity(count) && layout.capacity(count) <= MAX_PAGES);
        for &viewer in &viewers[..count] {
            let seen = layout.tiles.tiles_near(layout.tiles.top, viewer, view.into());
            let under = layout.tiles.tiles_near(0, viewer, 1.0).filter(|_| count == 1);
            assert!(seen.chain(under).all(|tile| wanted.contains(&tile)), "{view} {count}");
        }
    }
}

#[test]
fn a_seed_keeps_its_surfaces_and_its_biomes() {
    let land = covered(&preset(&format!("layers: [(kind: Erosion(scales: 2))], {HOT_AND_COLD}")));
    let surfaces: Vec<_> = places().flat_map(|place| land.surface_shares_at(place)).collect();
    let climates: Vec<_> =
        places().flat_map(|place| land.climate_at(cell_of(&land, place)).unwrap()).collect();
    let biomes: Vec<_> = places().flat_map(|place| land.biome_shares_at(cell_of(&land, place))).collect();
    assert_eq!(
        [surfaces, climates, biomes].map(|values| fingerprint(&values)),
        [7845135442574788094, 1859964600341116137, 14052098274433839255]
    );
}
