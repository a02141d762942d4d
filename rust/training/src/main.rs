//! Writes training data to its standard output, for the scripts in `training/`.

mod guide;
mod maps;
mod policy;
mod terrain;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, bail};
use glam::IVec3;
use karst_base::Stream;

const USAGE: &str = "usage: guide SEED COUNT X Y Z | watch SEED COUNT MODEL | play SEED COUNT MODEL
    | elevation FILE CELL_SIZE RAW_WIDTH RELIEF | pyramid | finished MODEL SEED SIDE | network MODEL SEED SIDE
    | speed MODEL SIDE";

fn main() -> ExitCode {
    // The messages of the readers name properties, which are options here.
    let report =
        |cause: anyhow::Error| eprintln!("{}", format!("{cause:#}").replace("raw_width", "--raw-width"));
    run().map_err(report).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let mut out = std::io::BufWriter::with_capacity(1 << 20, std::io::stdout());
    let arguments = arguments.iter().map(String::as_str).collect::<Vec<_>>();
    match arguments[..] {
        ["guide", seed, count, x, y, z] => {
            let mut random = Stream::new(seed.parse()?, "guide lessons");
            let blocks = IVec3::new(x.parse()?, y.parse()?, z.parse()?);
            let samples = std::iter::repeat_with(|| guide::samples(&mut random, blocks)).flatten();
            samples.take(count.parse()?).try_for_each(|sample| out.write_all(&sample))?;
        }
        [mode @ ("watch" | "play"), seed, count, model] => {
            let mut random = Stream::new(seed.parse()?, mode);
            let policy = karst_nav::team::Policy::read(&std::fs::read(model)?)?;
            let mut left = count.parse::<isize>()?;
            let uses_teacher = mode == "watch";
            while left > 0 {
                left -= policy::write_episode(&mut random, &policy, uses_teacher, &mut out)? as isize;
            }
        }
        ["elevation", path, cell_size, raw_width, relief] => {
            terrain::elevation(path, cell_size.parse()?, raw_width.parse()?, relief.parse()?, &mut out)?
        }
        ["pyramid"] => terrain::pyramid(&mut out)?,
        [mode @ ("finished" | "network"), model, seed, side] => {
            terrain::land(model, seed.parse()?, side.parse()?, mode == "finished", &mut out)?
        }
        ["speed", model, side] => terrain::speed(model, side.parse()?, &mut out)?,
        _ => bail!(USAGE),
    }
    Ok(out.flush()?)
}
