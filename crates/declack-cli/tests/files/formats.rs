use crate::support::*;

#[test]
#[ignore = "needs ffmpeg"]
fn lossless_files_are_read_exactly_and_keep_their_sample_format() {
    let scratch = Scratch::with_samples();
    let files = [
        ("u8.wav", "-c:a pcm_u8", "pcm_u8"),
        ("alaw.wav", "-c:a pcm_alaw", "pcm_alaw"),
        ("mulaw.wav", "-c:a pcm_mulaw", "pcm_mulaw"),
        ("rf64.wav", "-rf64 always -c:a pcm_f32le", "pcm_f32le"),
        ("surround.wav", "-ac 6 -c:a pcm_s24le", "pcm_s24le"),
        (
            "deep.flac",
            "-ac 2 -af volume=0.7 -sample_fmt s32",
            "pcm_s24le",
        ),
        ("plain.aiff", "", "pcm_s16le"),
        ("alac.m4a", "-c:a alac", "pcm_s16le"),
        ("alac.caf", "-c:a alac", "pcm_s16le"),
    ];
    encode(&scratch, &files.map(|(name, options, _)| (name, options)));
    for (name, _, codec) in files {
        scratch
            .without_ffmpeg(&format!("clean {name} -fo out.wav {UNCHANGED}"))
            .ok();
        assert!(
            scratch.decoded("out.wav") == scratch.decoded(name),
            "{name}"
        );
        let stream = &scratch.ffprobe("-show_streams out.wav")["streams"][0];
        assert_eq!(stream["codec_name"], codec, "{name}");
        assert!(name != "surround.wav" || stream["channel_layout"] == "5.1");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn lossy_files_keep_their_length_and_alignment_without_ffmpeg() {
    let scratch = Scratch::with_samples();
    let files = ["a.mp3", "a.ogg", "a.opus", "a.m4a", "a.webm", "live.webm"];
    scratch.ffmpeg("-t 2.3217 -i talk.flac -ar 48000 original.wav");
    let outputs: String = files
        .map(|name| format!(" -b:a 128k -live {} {name}", u8::from(name == "live.webm")))
        .concat();
    scratch.ffmpeg(&format!("-i original.wav {outputs}"));
    let original = scratch.samples("original.wav");
    for name in files {
        let samples = scratch.samples(name);
        assert_eq!(samples.len(), original.len(), "{name}");
        // One sample of lag would bring this below 10 dB.
        assert!(
            snr_db(&original, &samples) > 15.0,
            "{name}: {}",
            snr_db(&original, &samples)
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn files_joined_end_to_end_and_mp3_of_unstated_length_are_read_to_the_end() {
    let scratch = Scratch::with_samples();
    encode(
        &scratch,
        &[
            ("a.ogg", ""),
            ("a.opus", ""),
            ("a.mp3", ""),
            ("dash.m4a", "-movflags dash"),
            ("bare.mp3", "-q:a 4 -write_xing 0"),
        ],
    );
    for name in ["a.ogg", "a.opus", "a.mp3", "dash.m4a"] {
        scratch.write("twice", scratch.read(name).repeat(2));
        assert!(
            scratch.samples("twice").len() >= 2 * scratch.samples(name).len(),
            "{name}"
        );
    }
    assert_eq!(
        scratch.samples("bare.mp3").len(),
        scratch.decoded("bare.mp3").len()
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_fragmented_mp4_is_read_past_its_first_fragment() {
    let scratch = Scratch::with_samples();
    let files = [
        ("whole.mp4", "-use_editlist 0"),
        (
            "first_in_header.mp4",
            "-use_editlist 0 -frag_duration 500000",
        ),
        ("indexed_each.mp4", "-frag_duration 500000 -movflags dash"),
        (
            "indexed_once.mp4",
            "-frag_duration 500000 -movflags dash+global_sidx",
        ),
    ];
    encode(&scratch, &files);
    let whole = scratch.samples("whole.mp4");
    assert!(whole.len() > 2 * 22_050);
    for (name, _) in &files[1..] {
        let samples = scratch.samples(name);
        assert_eq!(samples.len(), whole.len(), "{name}");
        assert!(samples == whole, "{name}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn speex_and_big_endian_wav_are_read_through_ffmpeg() {
    let scratch = Scratch::with_samples();
    let through_ffmpeg = |name| {
        scratch
            .declack(&format!(
                "clean {name} -fo out.wav --sample-format f32 {UNCHANGED}"
            ))
            .ok();
        scratch.samples("out.wav")
    };
    encode(&scratch, &[("a.spx", "-ar 16000")]);
    let (wanted, read) = (scratch.decoded("a.spx"), through_ffmpeg("a.spx"));
    assert_eq!(read.len(), wanted.len());
    // Speex's silence is made of values so small that the engine takes them for zero.
    assert!(snr_db(&wanted, &read) > 150.0);

    let mut wav = plain_wav(&noise(8_000));
    scratch.write("little.wav", &wav);
    wav[3] = b'X';
    let header = [
        4..8,
        16..20,
        20..22,
        22..24,
        24..28,
        28..32,
        32..34,
        34..36,
        40..44,
    ];
    for number in header
        .into_iter()
        .chain((44..wav.len()).step_by(2).map(|at| at..at + 2))
    {
        wav[number].reverse();
    }
    scratch.write("big.wav", wav);
    assert!(through_ffmpeg("big.wav") == scratch.samples("little.wav"));
}

#[test]
#[ignore = "needs ffmpeg"]
fn flac_output_is_exact() {
    let scratch = Scratch::with_samples();
    encode(
        &scratch,
        &[
            ("8.wav", "-c:a pcm_u8"),
            ("16.wav", "-ac 2"),
            ("24.wav", "-af volume=0.7 -c:a pcm_s24le"),
        ],
    );
    scratch.write("0.wav", plain_wav(&[]));
    for name in ["8.wav", "16.wav", "24.wav"] {
        scratch
            .without_ffmpeg(&format!("clean {name} -fo out.flac {UNCHANGED}"))
            .ok();
        assert!(
            scratch.decoded("out.flac") == scratch.samples(name),
            "{name}"
        );
    }
    scratch.declack("clean 0.wav -o empty.flac").ok();
    assert!(scratch.samples("empty.flac").is_empty());
    scratch.write(
        "nine.wav",
        riff(&[&format_chunk(1, 9, 16_000, 16), &chunk("data", &noise(180))]),
    );
    scratch
        .declack("clean nine.wav -o nine.flac")
        .fails(4, &["nine.flac", "8 channels"]);
}

#[test]
#[ignore = "needs flac"]
fn the_reference_decoder_accepts_flac_output_and_packs_it_little_tighter() {
    let scratch = Scratch::with_samples();
    let talk = scratch.samples("talk.flac");
    type InChannel = fn(f32, usize) -> f32;
    let kinds: [(u16, u16, InChannel); 6] = [
        (1, 16, |sample, _| sample),
        (2, 16, |sample, channel| {
            sample * (1.0 - 0.3 * channel as f32)
        }),
        (2, 24, |sample, channel| sample * (0.7 - channel as f32)),
        (1, 24, |sample, _| sample),
        (3, 8, |sample, channel| sample * channel as f32),
        // Full scale and opposite, so that the side channel needs its extra bit.
        (2, 24, |sample, channel| {
            if (sample > 0.0) == (channel == 0) {
                1.0
            } else {
                -1.0
            }
        }),
    ];
    for (index, (channels, bits, value)) in kinds.into_iter().enumerate() {
        let samples = talk.iter().cycle().take(310_001).flat_map(|&sample| {
            (0..channels.into()).map(move |channel| value(sample, channel).clamp(-1.0, 1.0))
        });
        scratch.write("in.raw", Vec::from_iter(samples.flat_map(f32::to_le_bytes)));
        let format = if bits == 8 {
            "u8".to_owned()
        } else {
            format!("s{bits}")
        };
        scratch.declack(&format!("clean in.raw -fo out.flac --raw f32 --rate 22050 --channels {channels} --sample-format {format} {UNCHANGED}")).ok();
        // It checks every checksum as it encodes the file anew.
        let again = scratch
            .command("flac", "-5 --warnings-as-errors -f out.flac -o again.flac")
            .output();
        Run::from(again.unwrap()).ok();
        let ratio = scratch.read("out.flac").len() as f64 / scratch.read("again.flac").len() as f64;
        assert!(index == 5 || ratio < 1.04, "{channels} x {bits}: {ratio}");
    }
}

#[test]
fn flac_output_keeps_its_channels_apart_at_any_length() {
    let scratch = Scratch::new();
    // The encoder's blocks are 2304 frames long.
    for (channels, frames) in [(1, 1), (2, 3), (2, 2304), (3, 2305), (8, 20_000)] {
        let audio = noise(2 * usize::from(channels) * frames);
        let format = format_chunk(1, channels, 192_000, 16);
        scratch.write("in.wav", riff(&[&format, &chunk("data", &audio)]));
        scratch
            .declack(&format!("clean in.wav -fo out.flac {UNCHANGED}"))
            .ok();
        assert!(
            scratch.samples("out.flac") == scratch.samples("in.wav"),
            "{channels} x {frames}"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn tags_and_cover_art_follow_the_audio() {
    let scratch = Scratch::with_samples();
    let tags = "-metadata title=Folge-Ü -metadata artist=Radio";
    encode(
        &scratch,
        &[
            ("a.wav", tags),
            ("a.flac", tags),
            ("a.ogg", tags),
            ("a.m4a", tags),
        ],
    );
    scratch.ffmpeg("-f lavfi -i color=s=16x16 -frames:v 1 cover.png");
    scratch.ffmpeg("-i a.flac -i cover.png -map 0 -map 1 -c:v copy a.mp3");
    for (from, to) in [
        ("wav", "flac"),
        ("flac", "wav"),
        ("flac", "flac"),
        ("m4a", "wav"),
        ("ogg", "mp3"),
        ("flac", "opus"),
        ("mp3", "flac"),
        ("mp3", "mp3"),
    ] {
        scratch
            .declack(&format!("clean a.{from} -fo out.{to} --method omlsa"))
            .ok();
        let found = scratch
            .ffprobe(&format!(
                "-show_entries format_tags:stream_tags:stream=codec_name out.{to}"
            ))
            .to_string();
        assert!(
            found.contains("Folge-Ü") && found.contains("Radio"),
            "{from} to {to}: {found}"
        );
        assert_eq!(
            found.contains("png"),
            from == "mp3",
            "{from} to {to}: {found}"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn other_formats_go_through_ffmpeg_in_time() {
    let scratch = Scratch::with_samples();
    scratch.ffmpeg("-t 2.3217 -i talk.flac -ar 48000 a.au");
    let original = scratch.decoded("a.au");
    for name in ["out.mp3", "out.ogg", "out.opus", "out.m4a", "out.aiff"] {
        scratch
            .declack(&format!("clean a.au -o {name} {UNCHANGED}"))
            .ok();
        let samples = scratch.samples(name);
        assert_eq!(samples.len(), original.len(), "{name}");
        assert!(
            snr_db(&original, &samples) > 12.0,
            "{name}: {}",
            snr_db(&original, &samples)
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn vorbis_and_opus_take_any_layout_and_keep_the_channels_in_order() {
    let scratch = Scratch::new();
    for (layout, channels) in [("2.1", 3), ("4.0", 4), ("5.1(side)", 6)] {
        // Tones low enough for a subwoofer's channel.
        let tones: Vec<_> = (0..channels)
            .map(|channel| format!("0.3*sin({}*t)", 300 + 60 * channel))
            .collect();
        scratch.ffmpeg(&format!(
            "-f lavfi -i aevalsrc={}:c={layout}:s=48000:d=1 in.wav",
            tones.join("|")
        ));
        let original = scratch.samples("in.wav");
        for name in ["out.ogg", "out.opus"] {
            scratch
                .declack(&format!("clean in.wav -fo {name} {UNCHANGED}"))
                .ok();
            // Two channels changing places would bring this below 2 dB.
            let snr = snr_db(&original, &scratch.decoded(name));
            assert!(snr > 10.0, "{layout} to {name}: {snr}");
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_missing_ffmpeg_is_reported_before_any_work() {
    let scratch = Scratch::with_samples();
    encode(&scratch, &[("a.mp3", ""), ("a.au", "")]);
    let before = scratch.files("");
    scratch
        .without_ffmpeg("clean talk.flac -o out.mp3")
        .fails(5, &["out.mp3", "install ffmpeg"]);
    scratch
        .without_ffmpeg("clean talk.flac a.mp3 -o out")
        .fails(5, &["--format flac"]);
    scratch
        .without_ffmpeg("clean a.au -o out.wav")
        .fails(5, &["a.au", "install ffmpeg"]);
    assert_eq!(scratch.files(""), before);
}

#[cfg(unix)]
#[test]
#[ignore = "needs ffmpeg"]
fn a_name_is_never_an_option_a_protocol_or_a_command() {
    let scratch = Scratch::with_samples();
    encode(&scratch, &[("a.au", "")]);
    for name in ["-i", "pipe:0", "$(touch x); 'a' \"b\" %d"] {
        scratch.write(name, scratch.read("a.au"));
        let output = format!("--output={name}.mp3");
        Run::from(
            scratch
                .command(DECLACK, "clean --method omlsa")
                .args([&output, "--", name])
                .output()
                .unwrap(),
        )
        .ok();
        assert!(scratch.read(&format!("{name}.mp3")).len() > 10_000);
    }
    assert!(!scratch.path("x").exists());
}
