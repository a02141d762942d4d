use glam::{DVec2, I64Vec2, USizeVec2};
use karst_base::{Progress, mix};
use karst_terrain::{
    Brush, BrushTool, Edits, EditsFileError, Landscape, Overlay, ScatterSettings, Surface, SurfacePatch,
};

use crate::{described, endless, fingerprint, generated};

fn with_edits(land: &Landscape, edits: Edits) -> Landscape {
    land.with_overlay(Overlay { edits, ..Overlay::default() })
}

/// One dab that follows from a number, within 50 cells of the land's centre.
fn dabbed(land: &Landscape, number: u64) -> Landscape {
    let unit = |draw: u64| (mix(number * 8 + draw) >> 40) as f32 / (1 << 24) as f32;
    let cell = land.centre() + DVec2::new(unit(0).into(), unit(1).into()) * 100.0 - 50.0;
    let ramp = BrushTool::Ramp { start: land.centre(), heights: [2.0, 9.0] };
    let tools = [
        BrushTool::Raise,
        BrushTool::CutHole,
        BrushTool::Smooth,
        BrushTool::Flatten(3.0),
        ramp,
        BrushTool::Erode,
        BrushTool::FillHole,
        BrushTool::Erase,
    ];
    let tool = tools[number as usize % tools.len()];
    let brush =
        Brush { tool, cell, radius: 2.0 + 20.0 * unit(2), strength: unit(3), falloff: unit(4), image: None };
    with_edits(land, land.brushed(&brush).unwrap())
}

fn heights(land: &Landscape, level: u32) -> Vec<f32> {
    let size = USizeVec2::splat(160 >> level);
    let first = (land.centre().as_i64vec2() - 80) >> level;
    land.heights(level, first, size, &Progress::default()).unwrap().values
}

#[test]
fn a_dab_changes_only_its_rectangle_and_the_same_dabs_give_the_same_bits() {
    let mut land = endless(&described("", ""));
    for number in 0..40 {
        let next = dabbed(&land, number);
        let area = next.change_since(&land).unwrap();
        let pairs = heights(&land, 0).into_iter().zip(heights(&next, 0));
        for (index, _) in (0..).zip(pairs).filter(|(_, (before, after))| before != after) {
            let cell = (land.centre().as_i64vec2() - 80 + I64Vec2::new(index % 160, index / 160)).as_dvec2();
            assert!(
                area.rectangles.iter().any(|[low, high]| low.cmple(cell).all() && cell.cmple(*high).all())
            );
        }
        land = next;
    }
    assert_eq!(fingerprint(&heights(&land, 0)), 1096690923856624372);
}

#[test]
fn coarse_levels_have_the_edits_of_the_vertices_that_they_keep() {
    let flat = endless(&described("amplitude: 0", ""));
    let land = (0..24).fold(flat, |land, number| dabbed(&land, number));
    let fine = heights(&land, 0);
    assert!(fine.iter().any(|&height| height > 1.0));
    for level in 1..=4 {
        let side = 160 >> level;
        let kept = (0..side * side).map(|index| fine[((index / side) * 160 + index % side) << level]);
        assert_eq!(heights(&land, level), kept.collect::<Vec<_>>());
    }
}

#[test]
fn patching_a_surface_gives_the_bytes_of_building_it_again() {
    let build = |land: &Landscape| {
        let open = land.window_caves(&Progress::default()).unwrap().open;
        Surface::<Vec<u8>>::build(land.field(), &open, 1, &Progress::default()).unwrap()
    };
    for resolution in ["resolution: (104, 111)", "resolution: (270, 260)"] {
        let mut land = generated(&described(resolution, ""));
        let mut surface = build(&land);
        for number in 0..16 {
            let next = dabbed(&land, number);
            for [low, high] in next.change_since(&land).unwrap().merged_on_level(0) {
                let vertices = next.vertices_between(low, high).unwrap();
                let piece = next.piece(vertices, false, 1, &Progress::default()).unwrap();
                let patch = SurfacePatch::new(&piece, vertices.0.as_usizevec2(), next.size(), true);
                for (buffer, parts) in
                    [(&mut surface.vertices, patch.vertices), (&mut surface.indices, patch.indices)]
                {
                    for (offset, bytes) in parts {
                        buffer[offset..][..bytes.len()].copy_from_slice(&bytes);
                    }
                }
            }
            land = next;
        }
        let fresh = build(&land);
        assert!(land.has_holes() && surface.vertices == fresh.vertices && surface.indices == fresh.indices);
    }
}

#[test]
fn every_cut_and_every_changed_bit_of_a_file_is_noticed() {
    let land = (0..2).fold(endless(&described("", "")), |land, number| dabbed(&land, number));
    let bytes = land.edits().to_bytes();
    assert_eq!(Edits::from_bytes(&bytes).unwrap().to_bytes(), bytes);
    for at in 0..bytes.len() {
        assert!(Edits::from_bytes(&bytes[..at]).is_err());
        let mut changed = bytes.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(Edits::from_bytes(&changed).is_err());
    }
}

#[test]
fn damage_behind_a_right_checksum_is_refused_or_gives_finite_land() {
    use std::io::{Read, Write};
    let land = (0..2).fold(endless(&described("", "")), |land, number| dabbed(&land, number));
    let bytes = ScatterSettings::default().add(&land, land.centre() + 60.0).unwrap().0.to_bytes();
    let mut plain = Vec::new();
    flate2::read::ZlibDecoder::new(&bytes[20..]).read_to_end(&mut plain).unwrap();
    let mut refusals = 0;
    for at in (0..40).chain((40..plain.len()).step_by(97)).chain(plain.len() - 60..plain.len()) {
        let mut stream = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
        stream.write_all(&[&plain[..at], &[0x7F | (at as u8) << 7], &plain[at + 1..]].concat()).unwrap();
        let body = stream.finish().unwrap();
        let numbers = [body.len() as u32, crc32fast::hash(&body)].map(u32::to_le_bytes);
        match Edits::from_bytes(&[&bytes[..12], numbers.as_flattened(), &body].concat()) {
            Ok(edits) => {
                assert!(heights(&with_edits(&land, edits), 0).iter().all(|height| height.is_finite()))
            }
            Err(cause) => refusals += usize::from(cause == EditsFileError::Damaged),
        }
    }
    assert!(refusals > 20);
}

#[test]
fn an_id_leads_back_to_its_place_from_far_away_and_none_stands_over_a_hole() {
    let land = endless(&described("offset: (70000, -90000)", ""));
    let settings = ScatterSettings { mask_coverage: 1.0, ..ScatterSettings::default() };
    let corners = [land.centre() - 40.0, land.centre() + 40.0];
    let placed = |land: &Landscape| settings.place(land, 0, corners, &Progress::default()).unwrap();
    let all = placed(&land);
    assert!(all.len() > 20);
    for one in &all {
        assert_eq!(settings.locate(&land, one.id, land.centre() + 50_000.0), Some(one.cell));
    }
    assert_eq!(settings.locate(&land, all[0].id + 1, land.centre()), None);
    let hole = Brush {
        tool: BrushTool::CutHole,
        cell: all[0].cell,
        radius: 2.0,
        strength: 1.0,
        falloff: 0.0,
        image: None,
    };
    assert_eq!(placed(&with_edits(&land, land.brushed(&hole).unwrap())), all[1..]);
}
