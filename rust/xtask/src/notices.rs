//! Collects the licences of the crates that are compiled into the libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::process;

const HEADER: &str =
    "Karst's libraries contain Rust's standard library (MIT OR Apache-2.0) and the crates below,
unmodified. The source of each is at the address given. The Mozilla Public License 2.0 is at
https://mozilla.org/MPL/2.0/.

The mountain and hill models were trained on elevation data from the Shuttle Radar Topography Mission
of NASA and the USGS, which is in the public domain.

The units and projections of coordinate systems come from the EPSG Geodetic Parameter Dataset, which the
International Association of Oil & Gas Producers owns, by way of PROJ. Its terms are at https://epsg.org/terms-of-use.html.
";

pub fn third_party() -> Result<String> {
    let tree = [
        "tree",
        "--locked",
        "-p",
        "karst",
        "--edges",
        "normal,no-proc-macro",
        "--prefix",
        "none",
        "--target",
        "all",
    ];
    let tree = process::read(process::cargo().args(tree))?;
    let linked: BTreeSet<Vec<&str>> = tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let metadata = ["metadata", "--locked", "--format-version", "1"];
    let metadata: Value = serde_json::from_str(&process::read(process::cargo().args(metadata))?)?;

    let mut notices = format!("{HEADER}\n");
    let mut users_by_text: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = field("name");
        let version = field("version");
        if field("source").is_empty() || !linked.contains(&vec![name, &format!("v{version}")]) {
            continue;
        }
        writeln!(notices, "{name} {version}, {}, {}", field("license"), field("repository"))?;
        for entry in Path::new(field("manifest_path")).with_file_name("").read_dir()? {
            let entry = entry?;
            let file = entry.file_name().to_string_lossy().to_uppercase();
            if ["LICEN", "COPYING", "COPYRIGHT", "NOTICE"].iter().any(|start| file.starts_with(start))
                && entry.path().is_file()
            {
                users_by_text.entry(std::fs::read_to_string(entry.path())?).or_default().push(name);
            }
        }
    }
    for (text, users) in users_by_text {
        write!(notices, "\n{}\n{}\n\n{text}", "=".repeat(80), users.join(", "))?;
    }
    Ok(notices)
}
