//! One file on several cores.

use crate::support::*;

#[test]
fn any_number_of_threads_gives_the_same_files() {
    let scratch = Scratch::with_samples();
    // Several of the default method's stretches, in samples with more bits than the engine's.
    let talk = scratch.samples("talk.flac");
    let wide = talk
        .iter()
        .cycle()
        .zip(noise(8_000 * 95))
        .map(|(sample, low)| ((sample * 2e9) as i32) ^ i32::from(low));
    let audio: Vec<_> = wide.flat_map(i32::to_le_bytes).collect();
    scratch.write(
        "in.wav",
        riff(&[&format_chunk(1, 1, 8_000, 32), &chunk("data", &audio)]),
    );
    for method in ["", "--method neural"] {
        let made = |jobs: usize| {
            scratch.declack(&format!("clean in.wav -fo out.wav --removed cut.flac --labels hits.txt --from 3 -j {jobs} {method}")).ok();
            ["out.wav", "cut.flac", "hits.txt"].map(|name| scratch.read(name))
        };
        let alone = made(1);
        assert!(find_chunk(&alone[0], "data")[..96_000] == audio[..96_000] && !alone[2].is_empty());
        assert!(made(2) == alone && made(5) == alone, "{method}");
    }
}

#[test]
fn a_recording_may_end_anywhere_around_the_end_of_a_stretch() {
    let scratch = Scratch::new();
    let cleaner = declack::Cleaner::new(8_000, 1, &Default::default()).unwrap();
    let edges = cleaner.stretches().map_or([0, 32_768], |stretches| {
        [stretches.input(1).start, stretches.output(1).start]
    });
    for frames in [edges[0] + 1, edges[1], edges[1] + 7] {
        scratch.write("in.raw", noise(2 * frames as usize));
        let [alone, shared] = [1, 3].map(|jobs| {
            scratch
                .declack(&format!(
                    "clean in.raw -o - --raw s16 --rate 8000 -j {jobs}"
                ))
                .ok()
                .stdout
        });
        assert!(
            alone == shared && alone.len() as u64 == 2 * frames,
            "{frames} frames"
        );
    }
}
