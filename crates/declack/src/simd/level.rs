//! Choosing the instruction set.

use std::sync::OnceLock;

use fearless_simd::Level;

/// Runs a kernel with the widest instructions available: `run!(simd => kernel(simd, ..))`.
///
/// It leaves out SSE4.2, which few CPUs stop at and which would add a third to the build.
#[cfg(target_arch = "x86_64")]
macro_rules! run {
    ($simd:pat => $kernel:expr) => {
        $crate::simd::run!($simd => $kernel, Avx512 Avx2 Sse2)
    };
    ($simd:pat => $kernel:expr, $($level:ident)*) => {
        match $crate::simd::level() {
            $(fearless_simd::Level::$level(token) => fearless_simd::Simd::vectorize(token, #[inline(always)] || {
                let $simd = token;
                $kernel
            }),)*
            _ => unreachable!("`level` returns one of these"),
        }
    };
}
#[cfg(not(target_arch = "x86_64"))]
macro_rules! run {
    ($simd:pat => $kernel:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), $simd => $kernel)
    };
}
pub(crate) use run;

/// The CPU's level, capped by `DECLACK_SIMD` so that the narrower ones can be timed and tested.
#[inline]
pub fn level() -> Level {
    static LEVEL: OnceLock<Level> = OnceLock::new();
    *LEVEL.get_or_init(|| widest(&std::env::var("DECLACK_SIMD").unwrap_or_default()))
}

#[cfg(target_arch = "x86_64")]
fn widest(cap: &str) -> Level {
    let cpu = Level::new();
    let levels = [
        cpu.as_avx512().map(Level::Avx512),
        cpu.as_avx2().map(Level::Avx2),
        cpu.as_sse2().map(Level::Sse2),
    ];
    let skipped = match cap {
        "avx2" => 1,
        "baseline" => 2,
        _ => 0,
    };
    levels
        .into_iter()
        .skip(skipped)
        .flatten()
        .next()
        .expect("x86-64 has SSE2")
}

#[cfg(not(target_arch = "x86_64"))]
fn widest(cap: &str) -> Level {
    if cap == "baseline" {
        Level::baseline()
    } else {
        Level::new()
    }
}
