//! The committed files that describe the crate. Its behaviour is tested from C, in `tests/`.

#[test]
fn the_header_is_current() {
    let mut generated = Vec::new();
    let builder = cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file("cbindgen.toml").unwrap())
        .with_src("src/lib.rs");
    builder.generate().unwrap().write(&mut generated);
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write("include/declack.h", &generated).unwrap();
    }
    let committed = std::fs::read_to_string("include/declack.h").unwrap();
    assert!(
        committed
            .lines()
            .eq(str::from_utf8(&generated).unwrap().lines()),
        "the header is stale: run this test with UPDATE_HEADER=1"
    );
}

#[test]
fn pkg_config_gives_the_crates_version() {
    let line = concat!("Version: ", env!("CARGO_PKG_VERSION"));
    assert!(include_str!("../declack.pc").lines().any(|l| l == line));
}
