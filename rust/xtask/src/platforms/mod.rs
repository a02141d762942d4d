//! `cargo xtask platforms` checks the other platforms as far as Linux on x86-64 can.

mod arm64;
mod binaries;
mod signature;
mod wine;

use std::process::Command;

use anyhow::{Result, ensure};

use crate::platform::Platform;
use crate::{cross, package, process};

pub fn check(platforms: &[Platform]) -> Result<()> {
    ensure!(Platform::of_this_machine()? == Platform::Linux, "these checks run on Linux x86-64");
    // Android is only compiled, which needs no NDK.
    let mut linked: Vec<Platform> =
        Platform::DESKTOP.into_iter().filter(|platform| platforms.contains(platform)).collect();
    // The arm64 game is exported by this machine's editor.
    if linked.contains(&Platform::LinuxArm64) && !linked.contains(&Platform::Linux) {
        linked.push(Platform::Linux);
    }
    let mut missing = cross::missing_tools(&linked)?;
    for (platform, program, package) in
        [(Platform::Windows, "wine", "wine"), (Platform::LinuxArm64, "qemu-aarch64", "qemu-user")]
    {
        if platforms.contains(&platform) && !process::succeeds(Command::new(program).arg("--version")) {
            missing.push(format!("{program}: install the package {package}"));
        }
    }
    cross::require(missing)?;

    let libraries = cross::build(&linked)?;
    libraries.iter().try_for_each(binaries::check)?;
    if !libraries.is_empty() {
        let zip = package::write_zip(&libraries)?;
        if platforms.contains(&Platform::Linux) {
            crate::smoke::check(&zip)?;
        }
        if platforms.contains(&Platform::LinuxArm64) {
            arm64::check(&zip)?;
        }
    }
    if platforms.contains(&Platform::Windows) {
        wine::check(&libraries)?;
    }
    if platforms.contains(&Platform::Android) {
        let check = ["check", "--locked", "-p", "karst", "--no-default-features", "--target"];
        process::run(process::cargo().args(check).args(Platform::Android.rust_targets()))?;
    }
    println!("All checks have passed.");
    Ok(())
}
