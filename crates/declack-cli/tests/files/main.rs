//! The `declack` binary, run on files as people have them. Needs ffmpeg to make most of those.

mod batch;
mod damage;
mod editing;
mod endings;
mod formats;
mod keeping;
mod learn;
mod manual;
mod mutations;
mod pipes;
mod proof;
mod routes;
#[cfg(unix)]
mod safety;
mod simd;
mod support;
mod threads;
mod time;
mod video;
mod wav;
