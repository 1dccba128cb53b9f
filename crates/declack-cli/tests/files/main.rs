//! The `declack` binary, run on files as people have them. Needs ffmpeg to make most of those.

mod batch;
mod damage;
mod formats;
mod learn;
mod manual;
mod mutations;
mod pipes;
mod proof;
#[cfg(unix)]
mod safety;
mod simd;
mod support;
mod video;
mod wav;
