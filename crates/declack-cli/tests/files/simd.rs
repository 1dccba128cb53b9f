//! Every instruction set gives the same audio, within rounding.

use crate::support::{DECLACK, Run, Scratch, floats};

#[test]
fn every_level_gives_the_same_audio() {
    let scratch = Scratch::with_samples();
    // A fit made at each level would differ by more than rounding.
    scratch
        .declack("learn keyboard.flac -o keys.declack --method graph")
        .ok();
    for method in declack::Method::ALL {
        let [widest, narrower @ ..] = ["widest", "avx2", "baseline"].map(|level| -> Vec<f32> {
            let arguments = format!("clean talk.flac -o - --format raw --sample-format f32 -p keys.declack --method {method}");
            let run = Run::from(scratch.command(DECLACK, &arguments).env("DECLACK_SIMD", level).output().unwrap());
            floats(&run.ok().stdout)
        });
        let energy: f32 = widest.iter().map(|sample| sample * sample).sum();
        for other in narrower {
            let error: f32 = widest
                .iter()
                .zip(&other)
                .map(|(a, b)| (a - b).powi(2))
                .sum();
            assert!(
                other.len() == widest.len() && error < energy * 1e-5,
                "{method}: {error} in {energy}"
            );
        }
    }
}
