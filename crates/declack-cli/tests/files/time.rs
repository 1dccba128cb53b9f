//! Sound stays at its time, whichever way it is read and written.

use crate::support::*;

/// When each click sounds in mono audio at 48 kHz, in seconds.
fn clicks(samples: &[f32]) -> Vec<f64> {
    let mut times: Vec<_> = (0..samples.len())
        .filter(|&at| samples[at] > 0.25)
        .map(|at| at as f64 / 48_000.0)
        .collect();
    times.dedup_by(|later, earlier| *later - *earlier < 0.1);
    times
}

/// When each click sounds, by the timestamps, counted from the first picture.
fn clicks_in_video(scratch: &Scratch, name: &str) -> Vec<f64> {
    let start: f64 = scratch.streams(name, "start_time")[0].parse().unwrap();
    let filter = format!(
        "aresample=async=1:min_hard_comp=0.01:first_pts={}",
        (start * 48_000.0).round()
    );
    clicks(&floats(
        &scratch.ffmpeg(&format!("-copyts -i {name} -af {filter} -f f32le -")),
    ))
}

#[track_caller]
fn assert_times(actual: &[f64], wanted: &[f64], allowed: f64, what: &str) {
    let is_near = actual
        .iter()
        .zip(wanted)
        .all(|(actual, wanted)| (actual - wanted).abs() <= allowed);
    assert!(
        actual.len() == wanted.len() && is_near,
        "{what}: {actual:?}, not {wanted:?}"
    );
}

fn with_click() -> Scratch {
    let scratch = Scratch::new();
    click_track(&scratch);
    scratch.ffmpeg("-i click.wav -ar 48000 in.wav");
    scratch
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_gap_is_filled_on_every_route() {
    let scratch = with_click();
    for (name, options) in [
        ("aac.m4a", ""),
        ("opus.webm", ""),
        ("flac.mka", "-c:a flac -frame_size 1024"),
        ("ac3.m4a", "-c:a ac3"),
        ("ac3.mka", "-c:a ac3"),
        ("a.ts", "-pes_payload_size 0"),
        ("a.flv", "-c:a aac"),
    ] {
        scratch.ffmpeg(&format!(
            "-i in.wav -af asetpts=PTS+gte(T\\,0.5)*1.5/TB {options} {name}"
        ));
        // MPEG-TS and FLV do not state the encoder's delay.
        assert_times(&clicks(&scratch.heard(name)), &[2.5], 0.025, name);
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn sound_that_starts_late_stays_in_line_with_its_picture() {
    let scratch = with_click();
    for (name, options) in [
        ("a.mp4", ""),
        ("a.mkv", "-c:a flac"),
        ("ac3.mkv", "-c:a ac3"),
        ("a.ts", ""),
    ] {
        scratch.ffmpeg(&format!(
            "{PICTURE} -itsoffset 0.7 -i in.wav {options} {name}"
        ));
        assert_times(&clicks(&scratch.heard(name)), &[1.7], 0.01, name);
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn an_edit_list_decides_what_is_heard() {
    let scratch = with_click();
    // The file's index comes last, and ffmpeg writes two edits for a late start.
    scratch.ffmpeg("-itsoffset 0.5 -i in.wav -c:a alac -movie_timescale 1000 late.m4a");
    let (whole, mut bytes) = (scratch.samples("in.wav"), scratch.read("late.m4a"));
    assert!(scratch.samples("late.m4a") == [&[0.0; 24_000], &whole[..]].concat());

    let entries = bytes.windows(4).rposition(|name| name == b"elst").unwrap() + 12;
    let edits =
        [[100, 4_800, 1 << 16], [300, 43_200, 1 << 16]].map(|edit| edit.map(u32::to_be_bytes));
    bytes[entries..entries + 24].copy_from_slice(edits.as_flattened().as_flattened());
    scratch.write("edited.m4a", bytes);
    assert!(
        scratch.samples("edited.m4a") == [&whole[4_800..9_600], &whole[43_200..57_600]].concat()
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn clips_joined_with_cat_keep_all_their_sound_in_sync() {
    let scratch = with_click();
    // The picture ends with the sound, a little after it, and long after it.
    for (seconds, offset) in [(2.0, 0), (2.4, 0), (4.0, 0), (2.0, 5_000)] {
        let picture = format!("-f lavfi -i testsrc=s=32x32:r=25:d={seconds} -i in.wav");
        scratch.ffmpeg(&format!(
            "{picture} -c:a ac3 a.ts -c:a ac3 -output_ts_offset {offset} b.ts"
        ));
        scratch.write(
            "both.ts",
            [scratch.read("a.ts"), scratch.read("b.ts")].concat(),
        );
        assert_eq!(clicks(&scratch.heard("both.ts")).len(), 2);
        for output in ["out.mkv", "out.ts"] {
            scratch
                .declack(&format!("clean both.ts -fo {output} {UNCHANGED}"))
                .ok();
            let found = scratch.ffprobe(&format!(
                "-select_streams v -show_entries frame=best_effort_timestamp_time {output}"
            ));
            let frames = found["frames"].as_array().unwrap();
            let time = |index: usize| {
                frames[index]["best_effort_timestamp_time"]
                    .as_str()
                    .unwrap()
                    .parse::<f64>()
                    .unwrap()
            };
            // Each clip clicks at its 26th picture.
            let wanted = [25, frames.len() / 2 + 25].map(|index| time(index) - time(0));
            assert_times(
                &clicks_in_video(&scratch, output),
                &wanted,
                0.035,
                &format!("{seconds} s to {output}"),
            );
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_clock_that_wraps_or_a_long_dropout_moves_nothing() {
    let scratch = with_click();
    let long_picture = "-f lavfi -i testsrc=s=32x32:r=25:d=15";
    for (options, click) in [
        ("-output_ts_offset 95441.8", 1.0),
        (
            "-af asetpts=PTS+gte(T\\,0.5)*12/TB -pes_payload_size 0 -max_interleave_delta 0",
            13.0,
        ),
    ] {
        scratch.ffmpeg(&format!("{long_picture} -i in.wav {options} a.ts"));
        assert_times(&clicks(&scratch.heard("a.ts")), &[click], 0.025, options);
        scratch
            .declack(&format!("clean a.ts -fo out.mkv {UNCHANGED}"))
            .ok();
        assert_times(
            &clicks_in_video(&scratch, "out.mkv"),
            &[click],
            0.025,
            options,
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_dvds_joined_parts_go_into_another_container() {
    let scratch = with_click();
    scratch.ffmpeg("-f lavfi -i testsrc=s=32x32:r=25:d=2 -i in.wav a.mpg");
    scratch.write("both.mpg", scratch.read("a.mpg").repeat(2));
    scratch
        .declack(&format!("clean both.mpg -o out.mkv {UNCHANGED}"))
        .ok();
    assert_times(
        &clicks_in_video(&scratch, "out.mkv"),
        &[1.0, 3.0],
        0.1,
        "out.mkv",
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn joined_mp3_and_flac_files_follow_each_other_to_the_sample() {
    let scratch = with_click();
    scratch.ffmpeg("-i in.wav a.mp3 a.flac");
    for name in ["a.mp3", "a.flac"] {
        scratch.write("twice", scratch.read(name).repeat(2));
        assert!(
            scratch.samples("twice") == scratch.samples(name).repeat(2),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn joined_videos_that_ffmpeg_cannot_line_up_are_refused() {
    let scratch = with_click();
    for name in ["a.mp4", "a.mkv"] {
        scratch.ffmpeg(&format!("{PICTURE} -i in.wav {name}"));
        scratch.write("twice", scratch.read(name).repeat(2));
        scratch
            .declack(&format!("clean twice -o out-{name} -m omlsa"))
            .fails(3, &["twice", "end"]);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs ffmpeg"]
fn an_output_of_the_wrong_length_gets_no_name() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = with_click();
    // An ffmpeg that drops the second half of what it encodes, and says nothing.
    let script = "#!/bin/bash\nPATH=${PATH#*:}\nexec ffmpeg \"${@:1:$#-1}\" -af \"aselect='lt(t,1)'\" \"${@: -1}\"\n";
    scratch.write("bin/ffmpeg", script);
    std::fs::set_permissions(scratch.path("bin/ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!(
        "{}:{}",
        scratch.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let run = scratch
        .command(DECLACK, "clean in.wav -o out.m4a -m omlsa")
        .env("PATH", path)
        .output();
    Run::from(run.unwrap()).fails(4, &["out.m4a", "0:02.00 was cleaned"]);
    assert!(!scratch.path("out.m4a").exists());
}
