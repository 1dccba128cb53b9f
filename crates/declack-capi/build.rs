//! Generates the header into `OUT_DIR`. A test holds `include/declack.h` equal to it.

use std::{env, error::Error, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=cbindgen.toml");
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file("cbindgen.toml")?)
        .with_src("src/lib.rs")
        .generate()?
        .write_to_file(Path::new(&env::var("OUT_DIR")?).join("declack.h"));
    Ok(())
}
