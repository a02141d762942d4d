//! `cargo xtask fuzz` runs libFuzzer on each format. It needs a C++ compiler, but no nightly Rust.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{self, Echo};
use crate::{root, target_folder};

const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares -Coverflow-checks -Cdebug-assertions --cfg fuzzing";
/// These limits apply to one input. The largest allowed elevation file needs most of both.
const LIMITS: [&str; 2] = ["-timeout=60", "-rss_limit_mb=3000"];

pub fn run(seconds: &str, only: Option<&str>) -> Result<()> {
    let seconds: u64 = seconds.parse().context("SECONDS must be a whole number")?;
    // With an explicit target, Cargo does not apply the coverage flags to build scripts.
    let host = process::read(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let build =
        ["build", "--release", "--locked", "-p", "karst-fuzz", "--features", "engine", "--target", &host];
    process::run(process::cargo().args(build).env("RUSTFLAGS", COVERAGE))?;
    let fuzzer = target_folder().join(host).join("release/fuzzer");
    let names = process::read(Command::new(&fuzzer).env_remove("KARST_FORMAT"))?;
    ensure!(only.is_none_or(|only| names.lines().any(|name| name == only)), "the formats are:\n{names}");

    let mut failed = Vec::new();
    for name in names.lines().filter(|name| only.is_none_or(|only| only == *name)) {
        let corpus = target_folder().join("fuzz").join(name);
        std::fs::create_dir_all(&corpus)?;
        let mut command = Command::new(&fuzzer);
        command.env("KARST_FORMAT", name).args(LIMITS).args([
            format!("-max_total_time={}", seconds.max(1)),
            format!("-dict={}", root().join("rust/fuzz/words.dict").display()),
            format!("-artifact_prefix={}-", corpus.display()),
        ]);
        let lines = process::watch(command.arg(corpus), 2 * seconds + 600, Echo::Nothing)?.lines;
        match lines.iter().find(|line| line.starts_with("Done ")) {
            Some(done) => println!("ok   {name}: {done}"),
            None => {
                let last_progress = lines.iter().rposition(|line| line.starts_with('#')).unwrap_or(0);
                println!("FAILED {name}\n{}", lines[last_progress..].join("\n"));
                failed.push(name);
            }
        }
    }
    ensure!(failed.is_empty(), "these formats failed: {}", failed.join(", "));
    Ok(())
}
