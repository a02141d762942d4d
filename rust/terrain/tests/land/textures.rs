use glam::{USizeVec2, Vec3};
use karst_terrain::cover::{BuiltInTexture, NormalConvention};
use karst_terrain::textures::{Pixels, TextureMaps, is_direct_x, to_srgb};

fn drawn(width: usize, height: usize, pixel: impl Fn(usize, usize) -> [u8; 4]) -> Option<Pixels> {
    let bytes: Vec<u8> = (0..width * height).flat_map(|index| pixel(index % width, index / width)).collect();
    Pixels::new(USizeVec2::new(width, height), &bytes)
}

fn built_in(set: BuiltInTexture, map: &str) -> Option<Pixels> {
    let path = format!("../../addons/karst/textures/{set:?}_{map}.jpg").to_lowercase();
    Pixels::from_jpeg(&std::fs::read(path).unwrap()).ok()
}

fn texel(layer: &[u8], side: usize, x: usize, y: usize) -> [u8; 4] {
    layer.as_chunks().0[y * side + x]
}

#[test]
fn the_built_in_sets_have_their_stated_colours_and_fit_into_5_mb() {
    for set in BuiltInTexture::ALL {
        let packed = TextureMaps { albedo: built_in(set, "albedo"), ..TextureMaps::default() }
            .pack(64, NormalConvention::Auto);
        assert!(
            Vec3::from(to_srgb(packed.mean_albedo)).abs_diff_eq(set.mean_color().into(), 0.012),
            "{set:?}"
        );
    }
    let files = std::fs::read_dir("../../addons/karst/textures").unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 5_000_000);
}

#[test]
fn either_convention_is_recognised_and_packs_alike() {
    for set in BuiltInTexture::ALL {
        let pack = |normal| {
            TextureMaps { normal, ..TextureMaps::default() }
                .pack(256, NormalConvention::Auto)
                .normal_roughness
        };
        assert!(!is_direct_x(&built_in(set, "normal").unwrap()), "{set:?}");
        let open_gl = pack(built_in(set, "normal"));
        let direct_x = drawn(256, 256, |x, y| {
            let [red, green, ..] = texel(&open_gl, 256, x, y);
            [red, 255 - green, 255, 255]
        });
        assert!(pack(direct_x) == open_gl, "{set:?}");
    }
}

#[test]
fn maps_of_any_sizes_land_in_their_channels() {
    let arm = || drawn(100, 100, |_, _| [200, 90, 0, 255]);
    let maps = TextureMaps {
        albedo: drawn(64, 32, |_, y| if y < 16 { [255, 0, 0, 0] } else { [0, 0, 255, 0] }),
        height: drawn(7, 7, |x, _| [100 + x as u8; 4]),
        roughness: arm(),
        occlusion: arm(),
        normal: None,
    };
    let packed = maps.pack(32, NormalConvention::DirectX);
    assert_eq!(packed.albedo_height.len(), 4 * (1024 + 256 + 64 + 16 + 4 + 1));
    let reds = [4, 12, 20, 28].map(|y| texel(&packed.albedo_height, 32, 9, y)[0]);
    assert_eq!(reds, [255, 0, 255, 0], "an oblong is repeated, not stretched");
    assert!(
        texel(&packed.albedo_height, 32, 2, 0)[3] < 10 && texel(&packed.albedo_height, 32, 29, 0)[3] > 245
    );
    let slopes: Vec<_> = (8..24).map(|x| texel(&packed.normal_roughness, 32, x, 5)).collect();
    assert!(slopes.iter().all(|texel| texel[0] <= 128 && texel[1..] == [128, 90, 200]));
    assert!(slopes.iter().any(|texel| texel[0] < 127), "the normals lean away from the rise");
}
