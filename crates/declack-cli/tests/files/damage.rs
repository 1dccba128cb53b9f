use crate::support::*;

/// The `m:ss.cc` after "at", in seconds.
fn place(message: &str) -> f64 {
    message
        .split_once(" at 0:")
        .unwrap_or_else(|| panic!("no time in: {message}"))
        .1[..5]
        .parse()
        .unwrap()
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_truncated_file_is_refused_and_can_be_salvaged() {
    let scratch = Scratch::with_samples();
    let files = [
        ("a.wav", ""),
        ("rf64.wav", "-rf64 always"),
        ("a.flac", ""),
        ("a.aiff", ""),
        ("a.caf", ""),
        ("a.mp3", ""),
        ("a.webm", ""),
    ];
    encode(&scratch, &files);
    for (name, _) in files {
        let (bytes, whole) = (scratch.read(name), scratch.samples(name));
        scratch.write("cut", &bytes[..bytes.len() * 7 / 10 + 1]);
        let run = scratch
            .without_ffmpeg("clean cut -o out.wav --method omlsa")
            .fails(3, &["cut: ", "--salvage"]);
        // WebM is refused at once, by its size.
        assert!(
            name == "a.webm" || (1.0..2.0).contains(&place(&run.stderr)),
            "{name}: {}",
            run.stderr
        );
        assert!(!scratch.path("out.wav").exists());

        let run = scratch
            .declack(&format!(
                "clean cut -fo saved.wav --salvage --json --sample-format f32 {UNCHANGED}"
            ))
            .ok();
        assert_eq!(run.says(&["warning"]).json()["files"][0]["salvaged"], true);
        let saved = floats(find_chunk(&scratch.read("saved.wav"), "data"));
        assert!(
            saved.len() > whole.len() / 3 && whole.starts_with(&saved),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_file_smaller_than_its_container_says_is_refused() {
    let scratch = Scratch::with_samples();
    let files = [
        ("late.m4a", ""),
        ("a.w64", ""),
        ("ac3.mka", "-ar 48000 -c:a ac3"),
        ("a.avi", ""),
        ("early.m4a", "-movflags faststart"),
    ];
    encode(&scratch, &files);
    for (name, _) in files {
        let bytes = scratch.read(name);
        let kept = bytes.len() * 7 / 10;
        scratch.write("cut", &bytes[..kept]);
        scratch
            .declack("clean cut -o out.wav")
            .fails(3, &["cut: truncated", &kept.to_string()]);
    }
    scratch
        .declack("clean cut -o out.wav --salvage --method omlsa")
        .ok()
        .says(&["warning"]);
    assert!(scratch.samples("out.wav").len() > 22_050);
}

#[test]
#[ignore = "needs ffmpeg"]
fn the_first_of_two_joined_files_is_not_taken_for_the_whole() {
    let scratch = Scratch::with_samples();
    let files = [("a.m4a", ""), ("a.webm", "")];
    encode(&scratch, &files);
    for (name, _) in files {
        scratch.write("twice", scratch.read(name).repeat(2));
        scratch
            .declack("clean twice -o none.wav")
            .fails(3, &["at 0:02.3", "joined", "--salvage"]);
        scratch
            .declack(&format!(
                "clean twice -fo first.wav --salvage --sample-format f32 {UNCHANGED}"
            ))
            .ok();
        assert!(
            scratch.samples("first.wav") == scratch.samples(name),
            "{name}"
        );
    }
}

#[test]
fn salvage_is_not_offered_where_nothing_comes_before_the_damage() {
    let scratch = Scratch::with_samples();
    let bytes = scratch.read("talk.flac");
    let first_frame = bytes
        .windows(2)
        .position(|pair| pair == [0xff, 0xf8])
        .unwrap();
    scratch.write(
        "end.flac",
        [&bytes[..first_frame + 50], &bytes[first_frame + 60..]].concat(),
    );
    let run = scratch
        .declack("clean end.flac -o out.wav")
        .fails(3, &["at 0:00.00"]);
    assert!(!run.stderr.contains("--salvage"), "{}", run.stderr);
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_hole_in_the_middle_is_found() {
    let scratch = Scratch::with_samples();
    let pages = "-page_duration 200000";
    let files = [
        ("a.flac", ""),
        ("a.mp3", ""),
        ("bare.mp3", "-write_xing 0"),
        ("a.ogg", pages),
        ("a.opus", pages),
        ("a.m4a", ""),
        ("a.webm", ""),
    ];
    encode(&scratch, &files);
    for (name, _) in files {
        let mut bytes = scratch.read(name);
        let at = bytes.len() * 6 / 10;
        bytes[at..at + 1_000].copy_from_slice(&noise(1_000));
        scratch.write("holed", bytes);
        let run = scratch
            .declack("clean holed -o out.wav --method omlsa")
            .fails(3, &["holed: damaged"]);
        assert!(
            (0.6..1.8).contains(&place(&run.stderr)),
            "{name}: {}",
            run.stderr
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn what_is_not_audio_gets_its_name_and_the_cause() {
    let scratch = Scratch::new();
    let with_format = |format: Vec<u8>| riff(&[&format, &chunk("data", &noise(4_000))]);
    let mut huge_chunk = plain_wav(&noise(4_000));
    huge_chunk[16..20].copy_from_slice(&0xffff_fff0u32.to_le_bytes());
    let mut huge_audio = plain_wav(&noise(4_000));
    huge_audio[40..44].copy_from_slice(&3_000_000_000u32.to_le_bytes());
    for (bytes, cause) in [
        (Vec::new(), "is empty"),
        (b"Notes for Tuesday\r\n".to_vec(), "is text"),
        (b"#EXTM3U\nother.wav\n".to_vec(), "is text"),
        (noise(5_000), "not audio"),
        (plain_wav(&[])[..30].to_vec(), "header ends"),
        (
            [&b"RIFF\0\0\0\0WAVE"[..], &[0; 100_000]].concat(),
            "no audio",
        ),
        (huge_chunk, "4294967280 bytes"),
        (huge_audio, "truncated"),
        (plain_wav(&noise(9_000)).repeat(2), "end to end"),
        (with_format(format_chunk(1, 0, 16_000, 16)), "0 channels"),
        (with_format(format_chunk(1, 33, 16_000, 16)), "33 channels"),
        (
            with_format(format_chunk(1, 65_535, 16_000, 16)),
            "65535 channels",
        ),
        (with_format(format_chunk(1, 1, 7_999, 16)), "7999 Hz"),
        (
            with_format(format_chunk(1, 1, u32::MAX, 16)),
            "4294967295 Hz",
        ),
        (with_format(format_chunk(1, 1, 16_000, 0)), "0 bits"),
        (with_format(format_chunk(3, 1, 16_000, 24)), "24 bits"),
    ] {
        scratch.write("bad.wav", bytes);
        scratch
            .declack("clean bad.wav -o out.wav")
            .fails(3, &["bad.wav: ", cause]);
        assert_eq!(scratch.files(""), ["bad.wav"]);
    }
    scratch
        .declack("clean missing.wav -o out.wav")
        .fails(3, &["missing.wav"]);
    scratch.ffmpeg("-f lavfi -i testsrc=s=32x32:d=1 mute.mp4");
    scratch
        .declack("clean mute.mp4 -o out.mp4")
        .fails(3, &["mute.mp4", "no sound"]);
    scratch
        .without_ffmpeg("clean mute.mp4 -o out.wav")
        .fails(3, &["mute.mp4", "no sound"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_hole_in_a_broadcast_is_refused_and_salvaged_as_silence() {
    let scratch = Scratch::with_samples();
    scratch.ffmpeg("-i talk.flac -ar 48000 a.ts");
    let mut bytes = scratch.read("a.ts");
    let at = bytes.len() / 2;
    bytes[at..at + 10_000].copy_from_slice(&noise(10_000));
    scratch.write("holed.ts", bytes);
    scratch
        .declack("clean holed.ts -o out.wav --method omlsa")
        .fails(3, &["holed.ts: damaged at 0:0", "--salvage"]);
    scratch
        .declack("clean holed.ts -o out.wav --method omlsa --salvage")
        .ok()
        .says(&["warning"]);
    let [salvaged, whole] = [scratch.samples("out.wav"), scratch.decoded("a.ts")]
        .map(|samples| samples.len() as f64 / 48_000.0);
    assert_near(salvaged, whole, 0.05, "length");
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_truncated_video_is_salvaged_with_its_picture() {
    let scratch = Scratch::with_samples();
    for (name, options) in [("a.mkv", "-c:a aac"), ("a.mp4", "-movflags faststart")] {
        scratch.ffmpeg(&format!("{PICTURE} -t 3 -i talk.flac {options} {name}"));
        let bytes = scratch.read(name);
        scratch.write("cut", &bytes[..bytes.len() * 8 / 10]);
        let clean = format!("clean cut -o out-{name} --method omlsa");
        scratch
            .declack(&clean)
            .fails(3, &["truncated", "--salvage"]);
        scratch.declack(&format!("{clean} --salvage")).ok();
        assert_eq!(
            scratch.streams(&format!("out-{name}"), "codec_type"),
            ["video", "audio"]
        );
        assert!(
            scratch.decoded(&format!("out-{name}")).len() > 22_050,
            "{name}"
        );
    }
}
