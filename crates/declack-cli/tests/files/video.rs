use crate::support::*;

/// Seconds from the first picture to the loudest sample.
fn click_time(scratch: &Scratch, name: &str) -> f64 {
    let frames = scratch.ffprobe(&format!(
        "-show_entries frame=media_type,best_effort_timestamp_time,nb_samples {name}"
    ));
    let of = |kind: &'static str| {
        frames["frames"]
            .as_array()
            .unwrap()
            .iter()
            .filter(move |frame| frame["media_type"] == kind)
    };
    let time = |frame: &serde_json::Value| {
        frame["best_effort_timestamp_time"]
            .as_str()
            .unwrap()
            .parse::<f64>()
            .unwrap()
    };
    let samples = scratch.decoded(name);
    let mut peak = (0..samples.len())
        .max_by(|&a, &b| samples[a].total_cmp(&samples[b]))
        .unwrap() as u64;
    let frame = of("audio").find(|frame| {
        peak.checked_sub(frame["nb_samples"].as_u64().unwrap())
            .map(|rest| peak = rest)
            .is_none()
    });
    time(frame.unwrap()) + peak as f64 / 48_000.0 - time(of("video").next().unwrap())
}

#[test]
#[ignore = "needs ffmpeg"]
fn sound_stays_in_sync_with_the_picture() {
    let scratch = Scratch::new();
    click_track(&scratch);
    let late_sound = format!("{PICTURE} -itsoffset 0.4 -i click.wav");
    for (name, inputs, options) in [
        ("a.mp4", format!("{PICTURE} -i click.wav"), ""),
        ("late.mp4", late_sound.clone(), ""),
        (
            "early.mkv",
            format!("-itsoffset 0.4 {PICTURE} -i click.wav"),
            "-c:a aac",
        ),
        ("late.webm", late_sound.clone(), "-c:v libvpx"),
        ("late.ts", late_sound, ""),
        (
            "gap.mkv",
            format!("{PICTURE} -i click.wav"),
            "-af asetpts=PTS+gte(T\\,0.5)*0.3/TB -c:a flac",
        ),
    ] {
        scratch.ffmpeg(&format!("{inputs} -ar 48000 {options} {name}"));
        scratch
            .declack(&format!("clean {name} -o out-{name} {UNCHANGED}"))
            .ok();
        let (before, after) = (
            click_time(&scratch, name),
            click_time(&scratch, &format!("out-{name}")),
        );
        // ffmpeg 5 writes Opus in WebM early by the codec's 6.5 ms of delay, whoever runs it.
        let allowed = if name.ends_with("webm") { 0.008 } else { 0.002 };
        assert!(
            (before - after).abs() < allowed,
            "{name}: {before} s, then {after} s"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn every_other_stream_is_copied_untouched() {
    let scratch = Scratch::with_samples();
    scratch.write("words.srt", "1\n00:00:00,500 --> 00:00:01,500\nHello\n");
    scratch.write("chapters.txt", ";FFMETADATA1\ntitle=Lecture\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=2000\ntitle=Opening\n");
    scratch.ffmpeg(&format!(
        "{PICTURE} -i speech.flac -i talk.flac -i words.srt -i chapters.txt -map 0 -map 1 -map 2 -map 3 -map_metadata 4 \
         -t 3 -c:s mov_text -timecode 01:00:00:00 -metadata:s:a:1 language=deu in.mp4"
    ));
    let run = scratch
        .declack("clean in.mp4 -o out.mp4 --track 2 --method omlsa --quiet")
        .ok();
    assert_eq!(run.stderr, "");
    let hashes = |name| {
        String::from_utf8(scratch.ffmpeg(&format!(
            "-i {name} -map 0:v -map 0:a -map 0:s -c copy -f streamhash -"
        )))
        .unwrap()
    };
    let same: Vec<_> = hashes("in.mp4")
        .lines()
        .zip(hashes("out.mp4").lines())
        .map(|(before, after)| before == after)
        .collect();
    assert_eq!(same, [true, true, false, true]);
    let layout = |name| {
        scratch.ffprobe(&format!("-show_entries chapter=start_time,end_time:chapter_tags:stream=codec_name:stream_tags=language,timecode:format_tags=title {name}"))
    };
    assert_eq!(layout("out.mp4"), layout("in.mp4"));

    scratch
        .without_ffmpeg("clean in.mp4 -o sound.wav --track 2 --method omlsa")
        .ok();
    assert_eq!(scratch.samples("sound.wav").len(), 3 * 22_050);
    scratch
        .declack("clean in.mp4 -o none.wav --track 3")
        .fails(3, &["no audio track 3"]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn the_sound_gets_a_codec_that_the_output_holds() {
    let scratch = Scratch::new();
    click_track(&scratch);
    for (name, options, outputs) in [
        (
            "pcm.mov",
            "-c:a pcm_s16le",
            &[("mov", "pcm_s16le"), ("mkv", "flac")][..],
        ),
        (
            "opus.mp4",
            "-c:a libopus",
            &[("mp4", "opus"), ("mov", "aac"), ("m4a", "aac")],
        ),
        (
            "flac.mp4",
            "-c:a flac -strict experimental",
            &[("mp4", "flac")],
        ),
        ("aac.mkv", "-c:v libvpx -c:a aac", &[("webm", "opus")]),
        (
            "phone.3gp",
            "-s 176x144 -c:v h263 -c:a aac",
            &[("3gp", "aac")],
        ),
        (
            "pcm.m2ts",
            "-r 25 -c:a pcm_bluray",
            &[("MTS", "pcm_bluray")],
        ),
    ] {
        scratch.ffmpeg(&format!(
            "{PICTURE} -i click.wav -ar 48000 {options} {name}"
        ));
        for (extension, codec) in outputs {
            scratch
                .declack(&format!("clean {name} -fo out.{extension} {UNCHANGED}"))
                .ok();
            let found =
                scratch.ffprobe(&format!("-select_streams a -show_streams out.{extension}"));
            assert_eq!(
                found["streams"][0]["codec_name"], *codec,
                "{name} to {extension}"
            );
        }
    }

    // 0x0f is AAC's stream type. ffmpeg would find the sound without it, but players do not.
    scratch
        .declack(&format!("clean click.wav -o out.m2ts {UNCHANGED}"))
        .ok();
    assert_eq!(
        scratch.ffprobe("-show_streams out.m2ts")["streams"][0]["codec_tag"],
        "0x000f"
    );

    scratch
        .declack("clean pcm.mov -o picture.webm")
        .fails(4, &["picture.webm", "keep the input's format"]);
    assert!(!scratch.path("picture.webm").exists());
}
