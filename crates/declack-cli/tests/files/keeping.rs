//! What a file holds is kept, or the output is refused.

use crate::support::*;

fn float_wav(samples: &[f32]) -> Vec<u8> {
    let audio: Vec<_> = samples
        .iter()
        .flat_map(|sample| sample.to_le_bytes())
        .collect();
    riff(&[&format_chunk(3, 1, 16_000, 32), &chunk("data", &audio)])
}

fn at_full_scale(samples: &[f32]) -> usize {
    samples
        .iter()
        .filter(|sample| sample.abs() > 0.9999)
        .count()
}

#[test]
#[ignore = "needs ffmpeg"]
fn the_other_tracks_of_a_sound_only_file_are_copied_or_it_is_refused() {
    let scratch = Scratch::with_samples();
    for name in ["a.mka", "a.m4a", "a.ogg", "a.opus"] {
        scratch.ffmpeg(&format!(
            "-t 2 -i talk.flac -t 2 -i speech.flac -map 0 -map 1 {name}"
        ));
        scratch
            .declack(&format!("clean {name} -o out-{name} -m omlsa"))
            .ok();
        let second =
            |name: &str| scratch.ffmpeg(&format!("-i {name} -map 0:a:1 -c copy -f data -"));
        assert!(second(name) == second(&format!("out-{name}")), "{name}");
        for output in ["one.wav", "one.mp3"] {
            scratch
                .declack(&format!("clean {name} -o {output}"))
                .fails(3, &["2 audio tracks", "--track"]);
        }
    }
    scratch
        .declack("clean a.mka -o one.wav --track 1 -m omlsa")
        .ok();
}

#[test]
#[ignore = "needs ffmpeg"]
fn pictures_stay_in_files_that_are_named_as_sound() {
    let scratch = Scratch::with_samples();
    scratch.ffmpeg("-f lavfi -i color=s=16x16 -frames:v 1 cover.png");
    scratch.ffmpeg(
        "-t 1 -i talk.flac -i cover.png -map 0 -map 1 -c:v copy -disposition:v attached_pic 0.flac",
    );
    // Each is made from the one before.
    let chain = [
        "0.flac", "1.ogg", "2.ogg", "3.opus", "4.mka", "5.mka", "6.m4a", "7.aiff", "8.mp3",
        "9.flac",
    ];
    for pair in chain.windows(2) {
        scratch
            .declack(&format!("clean {} -o {} -m omlsa", pair[0], pair[1]))
            .ok();
        let cover = scratch.ffmpeg(&format!("-i {} -map 0:v -c copy -f image2pipe -", pair[1]));
        assert!(cover == scratch.read("cover.png"), "{}", pair[1]);
    }
    scratch.ffmpeg(&format!("{PICTURE} -t 3 -i talk.flac -f mp4 film.m4a"));
    scratch.declack("clean film.m4a -o out.m4a -m omlsa").ok();
    assert_eq!(scratch.streams("out.m4a", "codec_type"), ["video", "audio"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn no_microphone_becomes_a_subwoofer() {
    let scratch = Scratch::new();
    for channels in [3, 4, 5, 6, 7] {
        // A tone of its own in each channel, and no word of loudspeakers.
        let tone = |index: usize| {
            (((index / channels * (3 + index % channels)) as f64 * 0.03).sin() * 8_000.0) as i16
        };
        let audio: Vec<_> = (0..channels * 24_000)
            .map(tone)
            .flat_map(i16::to_le_bytes)
            .collect();
        scratch.write(
            "in.wav",
            riff(&[
                &format_chunk(1, channels as u16, 48_000, 16),
                &chunk("data", &audio),
            ]),
        );
        for output in ["out.m4a", "out.ogg", "out.opus", "out.mka", "out.mp3"] {
            let run = scratch.declack(&format!("clean in.wav -fo {output} {UNCHANGED}"));
            match (output, channels) {
                ("out.mp3", _) => drop(run.fails(4, &["two channels"])),
                ("out.m4a" | "out.ogg", 6..) => drop(run.fails(4, &["channel 4", "subwoofer"])),
                _ => {
                    run.ok();
                    let snr = snr_db(&scratch.samples("in.wav"), &scratch.decoded(output));
                    assert!(snr > 12.0, "{channels} to {output}: {snr}");
                }
            }
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn lossless_sound_stays_lossless() {
    let scratch = Scratch::with_samples();
    for (name, options, output) in [
        (
            "flac.m4a",
            "-vn -c:a flac -strict experimental -f mp4",
            "out.m4a",
        ),
        ("wavpack.mkv", "-c:a wavpack", "out.mkv"),
        ("float.mka", "-vn -c:a pcm_f32le -af volume=4", "out.mka"),
        ("pcm.mov", "-c:a pcm_s24le", "out.mp4"),
        ("pcm.mov", "-c:a pcm_s24le", "out.mkv"),
        ("flac.mkv", "-c:a flac", "out.mov"),
        ("flac.oga", "-vn -c:a flac", "out.oga"),
    ] {
        scratch.ffmpeg(&format!("{PICTURE} -t 1 -i talk.flac {options} {name}"));
        scratch
            .declack(&format!("clean {name} -fo {output} {UNCHANGED}"))
            .ok();
        assert!(
            scratch.decoded(output) == scratch.decoded(name),
            "{name} to {output}"
        );
    }
}

#[test]
fn samples_past_full_scale_are_kept_or_refused_or_turned_down_on_request() {
    let scratch = Scratch::new();
    let hot: Vec<_> = (0..8_000)
        .map(|index| (index as f32 * 0.1).sin() * if index < 4_000 { 0.5 } else { 4.0 })
        .collect();
    scratch.write("hot.wav", float_wav(&hot));
    scratch
        .declack(&format!("clean hot.wav -o kept.wav {UNCHANGED}"))
        .ok();
    assert!(scratch.samples("kept.wav") == hot);
    let to_flac = format!("clean hot.wav -o out.flac {UNCHANGED}");
    scratch
        .declack(&to_flac)
        .fails(4, &["out.flac", "12.0 dB past full scale", "write WAV"]);
    scratch
        .declack(&format!("{to_flac} --sample-format s24"))
        .ok()
        .says(&["turned down by up to 12 dB"]);
    let limited = scratch.samples("out.flac");
    assert_eq!(at_full_scale(&limited), 0);
    assert!(snr_db(&hot[..3_900], &limited) > 120.0);
}

#[test]
fn cleaning_adds_no_clipping() {
    let scratch = Scratch::new();
    // Noise that jumps between two levels overshoots them when part of it is filtered out.
    let levels = noise(48_000)
        .into_iter()
        .map(|byte| if byte < 128 { -32_700i16 } else { 32_700 });
    scratch.write(
        "in.wav",
        plain_wav(&Vec::from_iter(levels.flat_map(i16::to_le_bytes))),
    );
    scratch
        .declack("clean in.wav -o float.wav -m omlsa --limit 3 --sample-format f32")
        .ok();
    scratch
        .declack("clean in.wav -o out.wav -m omlsa --limit 3")
        .ok();
    assert!(at_full_scale(&scratch.samples("float.wav")) > 0);
    assert!(at_full_scale(&scratch.samples("out.wav")) <= 1);
}

#[test]
#[ignore = "needs ffmpeg"]
fn aiff_past_four_gigabytes_is_refused_before_any_work() {
    let scratch = Scratch::new();
    // A pipe's header may promise any length. These samples would be four times as large.
    let mut wav = plain_wav(&noise(4_000));
    wav[40..44].copy_from_slice(&1_200_000_000u32.to_le_bytes());
    scratch
        .piped("clean - -o out.aiff --sample-format f64", &wav)
        .fails(4, &["out.aiff", "4 GB"]);
    assert_eq!(scratch.files(""), [""; 0]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_cameras_tags_are_kept() {
    let scratch = Scratch::with_samples();
    let tags = "-metadata com.apple.quicktime.model=Pocket -metadata com.android.version=14 -metadata creation_time=2020-02-03T04:05:06Z";
    for name in ["a.mov", "a.mp4"] {
        scratch.ffmpeg(&format!(
            "{PICTURE} -t 3 -i talk.flac {tags} -movflags use_metadata_tags {name}"
        ));
        scratch
            .declack(&format!("clean {name} -o out-{name} -m omlsa"))
            .ok();
        let found = &scratch.ffprobe(&format!("-show_format out-{name}"))["format"]["tags"];
        assert_eq!(
            [
                &found["com.apple.quicktime.model"],
                &found["com.android.version"]
            ],
            ["Pocket", "14"]
        );
        assert!(
            found["creation_time"]
                .as_str()
                .unwrap()
                .starts_with("2020-02-03T04:05:06"),
            "{found}"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn stale_loudness_tags_go() {
    let scratch = Scratch::with_samples();
    let tags = "-metadata title=Kept -metadata REPLAYGAIN_TRACK_GAIN=-7.5dB -metadata R128_TRACK_GAIN=-512";
    let names = ["a.flac", "a.mp3", "a.ogg", "a.opus", "a.mka"];
    encode(&scratch, &names.map(|name| (name, tags)));
    let mp3 = scratch.read("a.mp3");
    let id3 = &mp3[..10 + usize::from(mp3[8]) * 128 + usize::from(mp3[9])];
    scratch.write(
        "a.wav",
        riff(&[
            &format_chunk(1, 1, 16_000, 16),
            &chunk("data", &noise(800)),
            &chunk("id3 ", id3),
        ]),
    );
    for name in names.into_iter().chain(["a.wav"]) {
        scratch
            .declack(&format!("clean {name} -o out-{name} -m omlsa"))
            .ok();
        let text = String::from_utf8_lossy(&scratch.read(&format!("out-{name}"))).to_uppercase();
        assert!(
            text.contains("KEPT") && !text.contains("TRACK_GAIN"),
            "{name}"
        );
    }
}
