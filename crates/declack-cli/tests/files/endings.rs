//! Files that end untidily are read, with a warning at most.

use crate::support::*;

/// The offset of each Ogg page.
fn pages(ogg: &[u8]) -> Vec<usize> {
    let next = |&at: &usize| {
        let sizes = &ogg[at + 27..][..ogg[at + 26].into()];
        Some(at + 27 + sizes.len() + sizes.iter().map(|&size| usize::from(size)).sum::<usize>())
            .filter(|&at| at < ogg.len())
    };
    std::iter::successors(Some(0), next).collect()
}

fn quietly(scratch: &Scratch, name: &str) -> Run {
    scratch
        .declack(&format!(
            "clean {name} -fqo out.wav --sample-format f32 {UNCHANGED}"
        ))
        .ok()
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_voice_note_without_an_end_of_stream_flag_is_read_without_a_word() {
    let scratch = Scratch::with_samples();
    let files = [
        ("a.opus", "-b:a 16k -page_duration 1000000"),
        ("a.ogg", "-page_duration 1000000"),
    ];
    encode(&scratch, &files);
    for (name, _) in files {
        let (bytes, whole) = (scratch.read(name), scratch.samples(name));
        // After one page of sound, and after all but the last.
        for end in [pages(&bytes)[3], *pages(&bytes).last().unwrap()] {
            scratch.write("note", &bytes[..end]);
            assert_eq!(quietly(&scratch, "note").stderr, "");
            let note = scratch.samples("note");
            assert!(
                whole.starts_with(&note) && note.len() == scratch.decoded("note").len(),
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_stream_saved_to_the_middle_of_a_frame_is_read_up_to_there() {
    let scratch = Scratch::with_samples();
    let pages = "-page_duration 200000";
    let files = [
        ("bare.mp3", "-write_xing 0"),
        ("a.mp2", ""),
        ("a.ogg", pages),
        ("a.opus", pages),
        ("live.webm", "-live 1"),
        ("live.flac", "-seekable 0"),
        ("live.m4a", "-movflags empty_moov -frag_duration 500000"),
        ("a.aac", ""),
        ("a.ac3", "-ar 48000"),
        ("a.ts", ""),
        ("live.flv", "-c:a aac -flvflags no_duration_filesize"),
    ];
    encode(&scratch, &files);
    for (name, _) in files {
        let (bytes, whole) = (scratch.read(name), scratch.heard(name));
        scratch.write("cut", &bytes[..bytes.len() * 8 / 10 + 1]);
        quietly(&scratch, "cut");
        let saved = scratch.samples("out.wav");
        // The last frame may be part noise.
        let sure = whole.len() / 2;
        assert!(
            saved.len() > sure && snr_db(&whole[..sure], &saved) > 60.0,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_stream_saved_from_the_middle_of_a_frame_is_read_from_there() {
    let scratch = Scratch::with_samples();
    for name in ["a.mp3", "a.aac", "a.ts"] {
        scratch.ffmpeg(&format!("-i talk.flac {name}"));
        let bytes = scratch.read(name);
        scratch.write(&format!("cut-{name}"), &bytes[bytes.len() / 4 + 1..]);
        let seconds = scratch.heard(&format!("cut-{name}")).len() as f64 / 22_050.0;
        assert_near(seconds, 6.1, 0.5, name);
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_flac_cut_without_encoding_is_read_exactly() {
    let scratch = Scratch::with_samples();
    for cut in ["-t 4", "-ss 2", "-ss 2 -t 3"] {
        scratch.ffmpeg(&format!("{cut} -i talk.flac -c copy cut.flac"));
        assert!(
            scratch.samples("cut.flac") == scratch.decoded("cut.flac"),
            "{cut}"
        );
    }
    // The middle taken out.
    scratch.ffmpeg("-t 1 -i talk.flac -c copy start.flac");
    let end = scratch.read("cut.flac");
    let frames = &end[end
        .windows(2)
        .position(|pair| pair == [0xff, 0xf8])
        .unwrap()..];
    scratch.write(
        "spliced.flac",
        [&scratch.read("start.flac"), frames].concat(),
    );
    assert!(
        scratch.samples("spliced.flac")
            == [scratch.samples("start.flac"), scratch.samples("cut.flac")].concat()
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn tags_and_padding_around_a_file_cost_no_sound() {
    let scratch = Scratch::with_samples();
    let files = ["a.flac", "a.mp3", "a.opus", "a.webm", "a.aiff"].map(|name| (name, ""));
    encode(&scratch, &files);
    let id3v1 = [b"TAG", &[b' '; 125][..]].concat();
    for (name, _) in files {
        for tail in [&id3v1[..], &[0; 700]] {
            scratch.write("tagged", [&scratch.read(name), tail].concat());
            assert!(scratch.samples("tagged") == scratch.samples(name), "{name}");
        }
    }
    for name in ["a.flac", "a.mp3"] {
        scratch.write(
            "tagged",
            [&b"ID3\x03\0\0\0\0\0\x14"[..], &[0; 20], &scratch.read(name)].concat(),
        );
        assert!(scratch.samples("tagged") == scratch.samples(name), "{name}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn what_was_saved_from_a_pipe_is_read_to_its_end() {
    let scratch = Scratch::with_samples();
    let whole = scratch.samples("talk.flac");
    for format in ["aiff", "caf", "wav", "flac", "au"] {
        let bytes = scratch.ffmpeg(&format!("-i talk.flac -f {format} -"));
        scratch.write("saved", &bytes);
        assert!(scratch.heard("saved") == whole, "{format}");
        if format != "au" {
            let piped = scratch.piped(
                &format!("clean - -o - --format raw --sample-format f32 {UNCHANGED}"),
                &bytes,
            );
            assert!(floats(&piped.ok().stdout) == whole, "{format}");
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_caf_header_that_sox_repeats_in_a_pipe_is_not_taken_for_sound() {
    let scratch = Scratch::with_samples();
    let caf = scratch.ffmpeg("-i talk.flac -f caf -");
    let header = &caf[..caf.windows(4).position(|name| name == b"data").unwrap() + 16];
    for trailer in [header, &[]] {
        scratch.write("saved", [header, &caf, trailer].concat());
        assert!(scratch.samples("saved") == scratch.samples("talk.flac"));
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_browsers_recording_is_cleaned_without_a_word() {
    let scratch = Scratch::with_samples();
    scratch.ffmpeg(&format!(
        "{PICTURE} -t 3 -i talk.flac -c:v libvpx -live 1 a.webm"
    ));
    assert_eq!(
        scratch
            .declack("clean a.webm -qo out.webm -m omlsa")
            .ok()
            .stderr,
        ""
    );
    assert_near(
        scratch.samples("out.webm").len() as f64 / 48_000.0,
        3.0,
        0.02,
        "length",
    );
}
