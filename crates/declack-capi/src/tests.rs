//! The committed files that describe the crate. Its behaviour is tested from C, in `tests/`.

#[test]
fn the_header_is_current() {
    let generated = concat!(env!("OUT_DIR"), "/declack.h");
    assert!(
        include_str!("../include/declack.h")
            .lines()
            .eq(include_str!(concat!(env!("OUT_DIR"), "/declack.h")).lines()),
        "the header is stale: cp {generated} {}/include",
        env!("CARGO_MANIFEST_DIR")
    );
}

#[test]
fn pkg_config_gives_the_crates_version() {
    let line = concat!("Version: ", env!("CARGO_PKG_VERSION"));
    assert!(include_str!("../declack.pc").lines().any(|l| l == line));
}
