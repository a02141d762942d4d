//! Runs libFuzzer on the format that `KARST_FORMAT` names. The last argument is the corpus folder. If the
//! variable names no format, the program lists the formats.

#![no_main]

use std::path::PathBuf;
use std::sync::OnceLock;

use karst_fuzz::{FORMATS, Format};

static CHOSEN: OnceLock<&Format> = OnceLock::new();

fn choose() -> &'static Format {
    let name = std::env::var("KARST_FORMAT").unwrap_or_default();
    let Some(format) = FORMATS.iter().find(|format| format.name == name) else {
        for format in FORMATS.iter() {
            println!("{}", format.name);
        }
        std::process::exit(0);
    };
    if let Some(corpus) = std::env::args_os().next_back().map(PathBuf::from).filter(|last| last.is_dir()) {
        for (index, sample) in (format.samples)().into_iter().enumerate() {
            std::fs::write(corpus.join(format!("sample-{index}")), sample).expect("the corpus is writable");
        }
    }
    format
}

libfuzzer_sys::fuzz_target!(init: { CHOSEN.get_or_init(choose); }, |bytes: &[u8]| {
    (CHOSEN.get_or_init(choose).open)(bytes);
});
