//! Plays each situation that can stall a frame, on this version and on the first release.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::addon::{self, LibraryKind};
use crate::engine::Godot;
use crate::platform::Platform;
use crate::process::{self, Echo};
use crate::{root, target_folder};

const RELEASED_COMMIT: &str = "43e8de5";
const SCRIPTS: [&str; 2] = ["stalls.gd", "frame_meter.gd"];
const LONGEST_SECONDS: u64 = 60;

/// Each has its name in `stalls.gd`, what its size counts, and its sizes. The last is about ten times the work of the
/// first, where that is legal.
const SITUATIONS: [(&str, &str, &[u32]); 14] = [
    ("generate", "vertices a side", &[1025, 4097]),
    ("generate_under_grid", "m", &[160, 512]),
    ("spawn", "collectors", &[500, 5000]),
    ("left_behind", "collectors", &[50, 500]),
    ("worker_path", "m", &[128, 400]),
    ("obstacles", "obstacles", &[200, 2000]),
    ("reachable", "m", &[640, 2048]),
    ("long_search", "m", &[128, 400]),
    ("scattered_heights", "heights", &[20, 200]),
    ("far_height", "erosion layers", &[1, 2, 3, 10]),
    ("shift", "collectors", &[200, 2000]),
    ("first_view", "m", &[1000]),
    ("coarse_start", "m", &[1000]),
    ("second_start", "m", &[1000]),
];

/// Builds the release from the repository's history. Returns the folder of its addon.
fn released_addon() -> Result<PathBuf> {
    let source = target_folder().join("released");
    let library =
        source.join("addons/karst").join(Platform::of_this_machine()?.library_name(LibraryKind::Editor));
    if !library.exists() {
        let archive = target_folder().join("released.tar");
        fs::create_dir_all(&source)?;
        process::run(
            Command::new("git").current_dir(root()).args(["archive", RELEASED_COMMIT, "-o"]).arg(&archive),
        )?;
        process::run(Command::new("tar").arg("-xf").arg(&archive).arg("-C").arg(&source))?;
        let build = ["build", "--release", "--locked", "-p", "karst", "--target-dir", "target"];
        process::run(process::cargo().current_dir(&source).args(build))?;
        addon::replace(
            &fs::read(source.join(format!("target/release/{DLL_PREFIX}karst{DLL_SUFFIX}")))?,
            &library,
        )?;
    }
    Ok(source.join("addons/karst"))
}

fn new_project(godot: &Godot, project: &Path, addon: &Path) -> Result<()> {
    addon::copy_folder(addon, &project.join("addons/karst"))?;
    let settings = "config_version=5\n[application]\nconfig/name=\"Karst stalls\"\n[physics]\n3d/physics_engine=\"Jolt Physics\"\n";
    fs::write(project.join("project.godot"), settings)?;
    for script in SCRIPTS {
        fs::copy(root().join("tests/benchmarks").join(script), project.join(script))?;
    }
    godot.import(project)
}

fn play(godot: &Godot, project: &Path, situation: &str, size: u32) -> Result<String> {
    let arguments = ["--script", SCRIPTS[0], "--", situation, &size.to_string()];
    let printed = process::watch(godot.headless(project).args(arguments), LONGEST_SECONDS, Echo::Nothing)?;
    let result = printed.lines.iter().find_map(|line| line.strip_prefix("RESULT ").map(String::from));
    Ok(result.or_else(|| printed.problem()).unwrap_or_default())
}

/// Plays those whose name contains `filter`. The addon must have been built.
pub fn run(godot: &Godot, filter: &str) -> Result<()> {
    let projects = [tempfile::tempdir()?, tempfile::tempdir()?];
    new_project(godot, projects[0].path(), &addon::folder())?;
    new_project(godot, projects[1].path(), &released_addon()?)?;
    println!(
        "\nFrames are given as the 99th percentile and the longest in the thread's own time, and the longest on the clock."
    );
    for (situation, unit, sizes) in SITUATIONS.into_iter().filter(|(name, ..)| name.contains(filter)) {
        for &size in sizes {
            println!("{situation}, {size} {unit}");
            for (version, project) in ["now", RELEASED_COMMIT].into_iter().zip(&projects) {
                println!("  {version:8} {}", play(godot, project.path(), situation, size)?);
            }
        }
    }
    Ok(())
}
