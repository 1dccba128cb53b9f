use crate::support::*;

#[test]
#[ignore = "needs ffmpeg"]
fn output_and_removed_add_up_to_the_input() {
    let scratch = Scratch::with_samples();
    let files = [
        ("8.wav", "-c:a pcm_u8"),
        ("mu.wav", "-c:a pcm_mulaw"),
        ("24.flac", "-ac 2 -sample_fmt s32"),
        ("f.wav", "-c:a pcm_f32le"),
    ];
    encode(&scratch, &files);
    for name in files.map(|(name, _)| name).into_iter().chain(["talk.flac"]) {
        scratch
            .declack(&format!("clean {name} -o out-{name} --removed cut-{name}"))
            .ok();
        let [input, output, removed] =
            ["", "out-", "cut-"].map(|start| scratch.samples(&format!("{start}{name}")));
        assert!(
            output != input && output.len() == input.len() && removed.len() == input.len(),
            "{name}"
        );
        let worst = (0..input.len())
            .map(|at| (output[at] + removed[at] - input[at]).abs())
            .fold(0.0, f32::max);
        assert!(
            worst <= if name == "f.wav" { f32::EPSILON } else { 0.0 },
            "{name}: {worst}"
        );
    }
}

#[test]
fn removed_sound_that_passes_full_scale_is_reported_and_fits_in_floats() {
    let scratch = Scratch::new();
    // Noise that jumps between the two rails overshoots them when part of it is filtered out.
    let rails = noise(48_000)
        .into_iter()
        .map(|byte| if byte < 128 { i16::MIN } else { i16::MAX });
    scratch.write(
        "in.wav",
        plain_wav(&Vec::from_iter(rails.flat_map(i16::to_le_bytes))),
    );
    let clean = "clean in.wav -fo out.wav --removed cut.wav --method omlsa";
    scratch
        .declack(clean)
        .ok()
        .says(&["in.wav", "clipped", "--sample-format f32"]);

    let run = scratch
        .declack(&format!("{clean} --sample-format f32 --quiet"))
        .ok();
    assert_eq!(run.stderr, "");
    let [output, removed] =
        ["out.wav", "cut.wav"].map(|name| floats(find_chunk(&scratch.read(name), "data")));
    assert!(removed.iter().any(|sample| sample.abs() > 1.0));
    for (at, input) in scratch.samples("in.wav").iter().enumerate() {
        assert!((output[at] + removed[at] - input).abs() <= f32::EPSILON);
    }
}

#[test]
fn the_command_gives_the_librarys_samples() {
    let scratch = Scratch::with_samples();
    scratch
        .declack("clean talk.flac -o out.wav --sample-format f32 --limit 12dB")
        .ok();
    let controls = declack::Controls {
        limit_db: 12.0,
        ..Default::default()
    };
    let config = declack::Config {
        controls,
        ..Default::default()
    };
    let wanted = declack::clean(&scratch.samples("talk.flac"), 22_050, 1, &config).unwrap();
    assert!(floats(find_chunk(&scratch.read("out.wav"), "data")) == wanted);
}

#[test]
fn the_summary_is_one_line_with_no_progress_bar_off_a_terminal() {
    let scratch = Scratch::with_samples();
    let run = scratch
        .declack("clean talk.flac -o out.wav")
        .ok()
        .says(&["talk.flac -> out.wav: 8.2 s", "removed"]);
    assert!(
        run.stdout.is_empty()
            && run
                .stderr
                .trim_end()
                .chars()
                .all(|letter| !letter.is_control())
    );
    assert_eq!(
        scratch
            .declack("clean talk.flac -fo out.wav --quiet")
            .ok()
            .stderr,
        ""
    );
    let failure = scratch
        .declack("clean nothing.wav -fo out.wav --json")
        .fails(3, &[])
        .json();
    assert_eq!(failure["files"][0]["status"], "failed");
}

#[test]
fn the_plot_shows_each_signal_at_its_time() {
    let scratch = Scratch::new();
    // Long enough that the plot's columns are merged: silence, then noise for the last quarter.
    let audio = [vec![0; 1_440_000], noise(480_000)].concat();
    scratch.write("in.wav", plain_wav(&audio));
    scratch
        .declack(&format!(
            "clean in.wav -o out.wav --plot plot.png {UNCHANGED}"
        ))
        .ok();
    let mut reader = png::Decoder::new(std::io::Cursor::new(scratch.read("plot.png")))
        .read_info()
        .unwrap();
    let mut shades = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut shades).unwrap().width as usize;
    let lit = |y: usize| [900, 970, 982, 1_270].map(|x| shades[y * width + x] > 150);
    assert_eq!([lit(200), lit(480)], [[false, false, true, true]; 2]);
    assert_eq!(lit(760), [false; 4]);

    scratch.write("empty.wav", plain_wav(&[]));
    scratch
        .declack("clean empty.wav -fo out.wav --plot plot.png --labels hits.txt")
        .ok();
    assert_eq!(scratch.read("hits.txt"), b"");
}

fn labels(scratch: &Scratch, name: &str) -> Vec<[f64; 2]> {
    let text = String::from_utf8(scratch.read(name)).unwrap();
    let times = |line: &str| {
        let fields: Vec<_> = line.split('\t').collect();
        assert_eq!(fields.len(), 3, "{line}");
        [fields[0], fields[1]].map(|time| time.parse().unwrap())
    };
    text.lines().map(times).collect()
}

#[test]
fn labels_and_json_say_when_the_keys_were_struck() {
    const STRUCK: [f64; 7] = [1.0, 1.6, 2.5, 3.1, 4.4, 5.0, 6.2];
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(1);
    let sample = |at: i32| {
        let since = STRUCK.map(|struck| f64::from(at) / 16_000.0 - struck);
        let ringing: f64 = since
            .iter()
            .filter(|&&since| since >= 0.0)
            .map(|since| (-since / 0.008).exp())
            .sum();
        ((30.0 + 12_000.0 * ringing) * (2.0 * random.f64() - 1.0)) as i16
    };
    let audio: Vec<_> = (0..7 * 16_000)
        .map(sample)
        .flat_map(i16::to_le_bytes)
        .collect();
    scratch.write("in.wav", plain_wav(&audio));

    // The two look ahead by different times, which the labels must not show.
    for method in ["neural", "graph"] {
        let report = scratch
            .declack(&format!(
                "clean in.wav -fo out.wav -m {method} --labels hits.txt --json"
            ))
            .ok()
            .json();
        let hits = labels(&scratch, "hits.txt");
        assert_eq!(report["files"][0]["hit_times"], serde_json::json!(hits));
        assert_eq!(hits.len(), STRUCK.len(), "{method}: {hits:?}");
        for ([start, end], struck) in hits.iter().zip(STRUCK) {
            assert!(
                (-0.03..0.01).contains(&(start - struck)) && (0.01..0.3).contains(&(end - struck)),
                "{method}: {hits:?}"
            );
        }
    }
}

#[test]
fn a_taught_keyboard_is_taken_out_of_the_sample() {
    let scratch = Scratch::with_samples();
    scratch.declack("learn keyboard.flac -o keys.declack").ok();
    scratch
        .declack("clean talk.flac -o out.wav -p keys.declack")
        .ok();
    let [speech, before, after] =
        ["speech.flac", "talk.flac", "out.wav"].map(|name| scratch.samples(name));
    let gain = snr_db(&speech, &after) - snr_db(&speech, &before);
    assert!(gain > 3.0, "{gain} dB");
}

#[test]
#[ignore = "needs ffmpeg"]
fn with_the_background_kept_only_the_hits_change() {
    let scratch = Scratch::with_samples();
    scratch.declack("learn keyboard.flac -o keys.declack").ok();
    let stereo = "-ac 2 -af pan=stereo|c0=c0|c1=0.7*c0";
    for codec in ["pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le"] {
        scratch.ffmpeg(&format!("-i talk.flac {stereo} -c:a {codec} in.wav"));
        scratch
            .declack("clean in.wav -fo out.wav -p keys.declack --keep-background --labels hits.txt")
            .ok();
        let (hits, input, output) = (
            labels(&scratch, "hits.txt"),
            scratch.read("in.wav"),
            scratch.read("out.wav"),
        );
        let frame_bytes = find_chunk(&input, "fmt ")[12].into();
        let frames = find_chunk(&input, "data")
            .chunks(frame_bytes)
            .zip(find_chunk(&output, "data").chunks(frame_bytes));
        let (mut changed, mut away) = (0, 0);
        for (index, (before, after)) in frames.enumerate() {
            let time = index as f64 / 22_050.0;
            // A frame's window reaches this far from its centre.
            let near = hits
                .iter()
                .any(|[start, end]| (start - 0.03..end + 0.03).contains(&time));
            assert!(near || before == after, "{codec} changed at {time} s");
            changed += usize::from(before != after);
            away += usize::from(!near);
        }
        assert!(
            changed > 5_000 && away > 20_000,
            "{codec}: {changed} changed, {away} away from hits"
        );
    }
}
