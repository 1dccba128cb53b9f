//! The library through its public interface, and each stage against a plain reference.

mod audio;
mod editing;
mod engine;
mod harmless;
mod lessons;
mod networks;
mod profiles;
mod reference;
mod removal;
mod replacing;
mod robustness;
mod sounds;
mod stereo;
mod stretches;
mod threads;

#[global_allocator]
static ALLOCATOR: assert_no_alloc::AllocDisabler = assert_no_alloc::AllocDisabler;
