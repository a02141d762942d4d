use glam::{DVec2, DVec3, IVec2, Vec3Swizzles};
use karst_base::{Cancelled, Progress, mix};
use karst_terrain::LayerCache;
use karst_terrain::{Fractal, NoiseKind, Surface, TerrainSettings};

const KINDS: [NoiseKind; 5] = [
    NoiseKind::Perlin,
    NoiseKind::Simplex,
    NoiseKind::OpenSimplex,
    NoiseKind::SuperSimplex,
    NoiseKind::Value,
];
const FRACTALS: [Fractal; 3] = [Fractal::Fbm, Fractal::Ridged, Fractal::Billow];

fn settings(noise: NoiseKind, width: i32, depth: i32) -> TerrainSettings {
    TerrainSettings { noise, resolution: IVec2::new(width, depth), ..TerrainSettings::default() }
}

fn heights(settings: &TerrainSettings) -> Vec<f32> {
    let bytes: Vec<u8> =
        settings.check().unwrap().heightmap(&LayerCache::default(), &Progress::default()).unwrap();
    bytemuck::cast_slice(&bytes).to_vec()
}

fn correlation(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// The mean size of the second difference along X: how much fine detail there is.
fn roughness(heights: &[f32], width: usize) -> f32 {
    let bends =
        heights.chunks(width).flat_map(|row| row.windows(3).map(|h| (h[0] - 2.0 * h[1] + h[2]).abs()));
    bends.sum::<f32>() / heights.len() as f32
}

#[test]
fn a_seed_keeps_its_world() {
    let hash = |noise| {
        let all = FRACTALS.into_iter().flat_map(|fractal| {
            heights(&TerrainSettings {
                fractal,
                seed: -7,
                offset: IVec2::new(-900, 31),
                ..settings(noise, 150, 140)
            })
        });
        all.fold(0, |hash, height| mix(hash ^ u64::from(height.to_bits())))
    };
    assert_eq!(
        KINDS.map(hash),
        [
            3426855751524431358,
            18160917734916407980,
            4748120465956547175,
            10551556946245139114,
            9655397402120605246
        ]
    );
}

#[test]
fn the_thread_count_changes_nothing() {
    for noise in KINDS {
        let on = |threads| heights(&TerrainSettings { threads, ..settings(noise, 40, 600) });
        assert_eq!(on(1), on(0));
    }
}

#[test]
fn one_octave_uses_most_of_the_amplitude_without_being_cut_off() {
    for noise in KINDS {
        let one =
            TerrainSettings { octaves: 1, frequency: 0.173, amplitude: 1.0, ..settings(noise, 600, 600) };
        let heights = heights(&one);
        let largest = heights.iter().fold(0.0f32, |largest, height| largest.max(height.abs()));
        assert!(largest > 0.85 && largest <= 1.0, "{noise:?} reaches {largest}");
        assert!(heights.iter().filter(|height| height.abs() == 1.0).count() < 20, "{noise:?} is clipped");
        assert!((heights.iter().sum::<f32>() / heights.len() as f32).abs() < 0.05, "{noise:?} is biased");
    }
}

#[test]
fn noise_has_no_jumps() {
    for noise in KINDS {
        let one = TerrainSettings { octaves: 1, amplitude: 1.0, ..settings(noise, 500, 500) };
        let heights = heights(&one);
        for index in (0..499 * 500).filter(|index| index % 500 != 499) {
            let step = (heights[index + 1] - heights[index])
                .abs()
                .max((heights[index + 500] - heights[index]).abs());
            assert!(step < 0.08, "{noise:?} jumps by {step}");
        }
    }
}

#[test]
fn overlapping_windows_agree_bit_for_bit_even_far_away() {
    for noise in KINDS {
        for start in [0, -1_000_000_000, i32::MAX - 200] {
            let at =
                |x, z| heights(&TerrainSettings { offset: IVec2::new(x, z), ..settings(noise, 130, 130) });
            let (here, east, south) = (at(start, start), at(start + 129, start), at(start, start + 129));
            assert!((0..130).all(|z| here[z * 130 + 129] == east[z * 130]));
            assert_eq!(here[129 * 130..], south[..130]);
        }
    }
}

#[test]
fn detail_is_the_same_a_billion_cells_away() {
    for noise in KINDS {
        let at = |offset| {
            roughness(
                &heights(&TerrainSettings { offset: IVec2::splat(offset), ..settings(noise, 256, 256) }),
                256,
            )
        };
        let ratio = at(1_000_000_000) / at(0);
        assert!((0.8..1.25).contains(&ratio), "{noise:?}: {ratio}");
    }
}

#[test]
fn the_land_does_not_repeat_after_a_power_of_two() {
    for noise in KINDS {
        let one = TerrainSettings { octaves: 1, frequency: 0.25, ..settings(noise, 600, 600) };
        let here = heights(&one);
        // The library's kinds only drift against their period, so narrow strips still line up.
        let most = if matches!(noise, NoiseKind::Perlin | NoiseKind::Simplex) { 0.05 } else { 0.4 };
        for shift in [1 << 10, 1 << 12, 1 << 18, 1 << 26] {
            for offset in [IVec2::new(shift, 0), IVec2::new(0, shift), IVec2::splat(shift)] {
                let likeness = correlation(&here, &heights(&TerrainSettings { offset, ..one.clone() }));
                assert!(likeness.abs() < most, "{noise:?} at {offset}: {likeness}");
            }
        }
    }
}

#[test]
fn neighbouring_and_extreme_seeds_give_unrelated_land() {
    let seeds = [0, 1, -1, 1 << 32, i64::from(u32::MAX), i64::MAX, i64::MIN];
    for noise in KINDS {
        let worlds =
            seeds.map(|seed| heights(&TerrainSettings { seed, frequency: 0.3, ..settings(noise, 128, 128) }));
        for (index, a) in worlds.iter().enumerate() {
            assert!(worlds[..index].iter().all(|b| correlation(a, b).abs() < 0.15), "{noise:?}");
        }
    }
}

#[test]
fn settings_at_their_limits_stay_within_the_amplitude() {
    for (noise, fractal) in KINDS.into_iter().flat_map(|noise| FRACTALS.map(|fractal| (noise, fractal))) {
        for (frequency, lacunarity, persistence) in
            [(1000.0, 16.0, 4.0), (1e-30, 1e-30, 0.0), (0.37, 15.9, 1.0)]
        {
            let extreme = TerrainSettings {
                fractal,
                frequency,
                lacunarity,
                persistence,
                octaves: 16,
                cell_size: 9999.7,
                offset: IVec2::new(i32::MIN, i32::MAX),
                ..settings(noise, 9, 9)
            };
            assert!(heights(&extreme).iter().all(|height| height.abs() <= extreme.amplitude));
        }
    }
}

#[test]
fn bad_settings_name_their_property() {
    let good = TerrainSettings::default;
    let cases = [
        ("resolution.x", TerrainSettings { resolution: IVec2::new(1, 9), ..good() }),
        ("resolution.y", TerrainSettings { resolution: IVec2::new(9, i32::MIN), ..good() }),
        ("vertices", TerrainSettings { resolution: IVec2::splat(16_000), ..good() }),
        ("cell_size", TerrainSettings { cell_size: 0.0, ..good() }),
        ("amplitude", TerrainSettings { amplitude: f32::NAN, ..good() }),
        ("frequency", TerrainSettings { frequency: f32::INFINITY, ..good() }),
        ("octaves", TerrainSettings { octaves: 100, ..good() }),
        ("lacunarity", TerrainSettings { lacunarity: -2.0, ..good() }),
        ("persistence", TerrainSettings { persistence: f32::NAN, ..good() }),
    ];
    for (name, settings) in cases {
        assert!(settings.check().err().unwrap().to_string().contains(name));
    }
}

#[test]
fn cancelled_work_stops() {
    let progress = Progress::default();
    progress.cancel();
    assert_eq!(
        TerrainSettings::default().check().unwrap().generate(&LayerCache::default(), &progress, 0).err(),
        Some(Cancelled)
    );
}

#[test]
fn queries_lie_on_the_triangles_of_the_mesh() {
    let settings = TerrainSettings { cell_size: 2.5, frequency: 0.1, ..settings(NoiseKind::Simplex, 7, 4) };
    let land = crate::generated(&settings);
    let field = &land.field();
    let surface = Surface::<Vec<u8>>::build(field, &[], 0, &Progress::default()).unwrap();
    assert_eq!(field.rows().flatten().copied().collect::<Vec<_>>(), heights(&settings));
    let positions: &[[f32; 3]] = bytemuck::cast_slice(&surface.vertices[..surface.vertex_count * 12]);
    for triangle in bytemuck::cast_slice::<u8, [u16; 3]>(&surface.indices) {
        let [a, b, c] = triangle.map(|index| DVec3::from(positions[usize::from(index)].map(f64::from)));
        let inside = a * 0.2 + b * 0.3 + c * 0.5;
        let found = land.surface_at(inside.xz()).unwrap();
        assert!(found.position.abs_diff_eq(inside, 1e-5));
        assert!(found.normal.as_dvec3().abs_diff_eq((c - a).cross(b - a).normalize(), 1e-5));
    }
    assert!(land.surface_at(DVec2::new(7.5, 3.75)).is_some());
    assert_eq!(land.surface_at(DVec2::new(7.6, 0.0)), None);
    assert_eq!(land.surface_at(DVec2::new(f64::NAN, 0.0)), None);
}

#[test]
fn a_slanted_line_meets_the_surface_where_it_crosses_it() {
    let land = crate::generated(&settings(NoiseKind::Perlin, 65, 65));
    let aim = land.surface_at(DVec2::new(3.3, -7.1)).unwrap().position;
    for direction in [DVec3::new(0.3, -1.0, 0.2), DVec3::new(1e-5, -1.0, 0.0), DVec3::new(0.0, -1.0, -0.4)] {
        let met = karst_terrain::meet_line(&land, aim + direction * 500.0, direction).unwrap();
        assert!(met.position.abs_diff_eq(aim, 1e-6), "{direction}");
    }
    assert_eq!(karst_terrain::meet_line(&land, DVec3::new(0.0, 0.0, 99.0), DVec3::new(0.1, -1.0, 0.0)), None);
}

#[test]
fn collision_tiles_are_squares_that_hold_each_quad_once() {
    for (width, depth, count) in [(20, 8, 1), (129, 128, 1), (40, 200, 5), (700, 2, 22), (65, 65, 1)] {
        let land = crate::generated(&TerrainSettings {
            cell_size: 2.0,
            ..settings(NoiseKind::Perlin, width, depth)
        });
        let tiles = land.field().collision_tiles(true);
        assert_eq!(tiles.len(), count);
        let mut quads = 0;
        for tile in tiles {
            let side = tile.size.x;
            assert_eq!(side, tile.size.y);
            let first = tile.centre.xz().as_dvec2() - (side - 1) as f64;
            for (x, z) in (1..side).flat_map(|z| (1..side).map(move |x| (x, z))) {
                let ground = land.surface_at(first + DVec2::new(x as f64, z as f64) * 2.0);
                let height =
                    Some(f64::from(tile.heights[z * side + x]) * 2.0).filter(|height| !height.is_nan());
                assert_eq!(height.is_some(), ground.is_some());
                assert!(
                    height
                        .zip(ground)
                        .is_none_or(|(height, ground)| (height - ground.position.y).abs() < 1e-4)
                );
                quads += i32::from(height.is_some());
            }
        }
        assert_eq!(quads, (width - 1) * (depth - 1));
    }
}
