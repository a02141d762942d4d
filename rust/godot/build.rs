//! Sets the options that a platform needs when the library is linked.

fn main() {
    let option = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // Otherwise the library names itself by its path on the machine that built it.
        Ok("macos") => Some("-Wl,-install_name,@rpath/libkarst.dylib"),
        // Android 15 and later can have pages of 16 KB.
        Ok("android") => Some("-Wl,-z,max-page-size=16384"),
        _ => None,
    };
    if let Some(option) = option {
        println!("cargo::rustc-cdylib-link-arg={option}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
