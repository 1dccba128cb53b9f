//! The editor has the last word on where sound is removed.

use std::ops::Range;

use crate::support::*;

const RATE: f64 = 22_050.0;

fn cleaned(scratch: &Scratch, options: &str) -> Vec<f32> {
    scratch
        .declack(&format!("clean talk.flac -fo out.wav {options}"))
        .ok();
    scratch.samples("out.wav")
}

fn part(samples: &[f32], seconds: Range<f64>) -> &[f32] {
    &samples
        [(seconds.start * RATE).ceil() as usize..samples.len().min((seconds.end * RATE) as usize)]
}

#[test]
fn only_the_chosen_stretch_changes() {
    let scratch = Scratch::with_samples();
    let (input, whole) = (scratch.samples("talk.flac"), cleaned(&scratch, ""));
    scratch.write("inside.txt", "2.000000\t5.500000\tbad\n");
    scratch.write("outside.txt", "0\t2\tintro\n5.5\t99\tsong\n");
    let stretch = cleaned(&scratch, "--from 0:02 --to 5.5");
    assert!(
        part(&stretch, 0.0..2.0) == part(&input, 0.0..2.0)
            && part(&stretch, 5.5..99.0) == part(&input, 5.5..99.0)
    );
    assert!(part(&stretch, 2.01..5.49) == part(&whole, 2.01..5.49) && stretch != input);
    assert!(
        cleaned(&scratch, "--only inside.txt") == stretch
            && cleaned(&scratch, "--except outside.txt") == stretch
    );

    // As a spreadsheet saves "Unicode text".
    let text = "\u{feff}Start\tEnd\tLabel\r\n2,0\t5,5\t\"größer\"\r\n";
    scratch.write(
        "sheet.txt",
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    assert!(cleaned(&scratch, "--only sheet.txt") == stretch);
    scratch
        .declack("clean talk.flac -fo out.wav --from 1:00")
        .ok()
        .says(&["warning", "ends at 0:08"]);
}

#[test]
fn deleting_a_label_undoes_that_removal_alone() {
    let scratch = Scratch::with_samples();
    let input = scratch.samples("talk.flac");
    let all = cleaned(&scratch, "--keep-background --labels hits.txt");
    let labels = String::from_utf8(scratch.read("hits.txt")).unwrap();
    assert!(
        labels.lines().all(|line| line.ends_with(" dBFS)")),
        "{labels}"
    );
    assert!(cleaned(&scratch, "--keep-background --only hits.txt") == all);

    let line = labels.lines().nth(2).unwrap();
    let [start, end] = [0, 1].map(|field| line.split('\t').nth(field).unwrap().parse().unwrap());
    scratch.write("fewer.txt", labels.replace(&format!("{line}\n"), ""));
    let fewer = cleaned(&scratch, "--keep-background --only fewer.txt");
    assert!(
        part(&fewer, start..end) == part(&input, start..end)
            && part(&all, start..end) != part(&input, start..end)
    );
    assert!(
        part(&fewer, 0.0..start) == part(&all, 0.0..start)
            && part(&fewer, end..99.0) == part(&all, end..99.0)
    );
}

#[test]
fn a_batch_takes_back_its_folder_of_labels() {
    let scratch = Scratch::with_samples();
    let batch = "clean talk.flac keyboard.flac -o out -k -m neural";
    scratch.declack(&format!("{batch} --labels hits")).ok();
    let keyboard = scratch.read("out/keyboard.flac");
    scratch.write("hits/talk.flac.txt", "");
    scratch.declack(&format!("{batch} --only hits")).ok();
    assert!(
        scratch.samples("out/talk.flac") == scratch.samples("talk.flac")
            && scratch.read("out/keyboard.flac") == keyboard
    );
}

#[test]
fn wrong_choices_are_refused_before_any_work() {
    let scratch = Scratch::with_samples();
    scratch.write("bad.txt", "1\t2\tfine\n5\t4\tbackwards\n");
    scratch.write("good.txt", "1\t2\n");
    for (options, status, words) in [
        ("--only bad.txt", 3, ["bad.txt", "line 2"]),
        ("--except missing.txt", 3, ["missing.txt", ""]),
        ("--from 5 --to 4", 2, ["--to", "--from"]),
        ("--sensitivity 3", 2, ["--sensitivity", "0 to 1"]),
        (
            "--only good.txt --labels good.txt --force",
            4,
            ["good.txt", "never replaced"],
        ),
    ] {
        scratch
            .declack(&format!("clean talk.flac -o out.wav {options}"))
            .fails(status, &words);
    }
    assert!(!scratch.path("out.wav").exists());
}

#[test]
fn sensitivity_and_the_limit_decide_how_much_is_removed() {
    let scratch = Scratch::with_samples();
    let seconds_removed = |options: &str| {
        let report = scratch
            .declack(&format!("clean talk.flac -fo out.wav -k --json {options}"))
            .ok()
            .json();
        let length = |hit: &serde_json::Value| hit[1].as_f64().unwrap() - hit[0].as_f64().unwrap();
        report["files"][0]["hit_times"]
            .as_array()
            .unwrap()
            .iter()
            .map(length)
            .sum::<f64>()
    };
    let removed = ["--limit 0", "--sensitivity 0", "", "--sensitivity 1"].map(seconds_removed);
    assert!(
        removed[0] == 0.0 && removed.is_sorted_by(|less, more| less < more),
        "{removed:?}"
    );
}

#[test]
fn channels_cleaned_apart_are_as_if_alone() {
    let scratch = Scratch::with_samples();
    let [left, right] = ["talk.flac", "keyboard.flac"].map(|name| scratch.samples(name));
    let frames = left
        .iter()
        .zip(&right)
        .flat_map(|(left, right)| [left.to_le_bytes(), right.to_le_bytes()]);
    scratch.write("both.raw", Vec::from_iter(frames.flatten()));
    let left_of = |link| {
        let run = scratch.declack(&format!(
            "clean both.raw -o - --raw f32 --rate 22050 --channels 2 -m neural --link {link}"
        ));
        Vec::from_iter(floats(&run.ok().stdout).into_iter().step_by(2))
    };
    // Reading a file back through the engine would turn its tiniest samples into zeros.
    let alone = scratch.declack("clean talk.flac -o - --format raw --sample-format f32 -m neural");
    let alone = floats(&alone.ok().stdout);
    assert!(left_of("apart") == alone && left_of("together") != alone);
}
