use crate::support::*;

fn tree() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in/one.wav", plain_wav(&noise(30_000)));
    scratch.write("in/deep/er/TWO.WAV", plain_wav(&noise(20_000)));
    scratch.write("in/deep/take.3", plain_wav(&noise(10_000)));
    scratch.write("in/talk.flac", std::fs::read(sample("talk.flac")).unwrap());
    scratch.write("in/notes.txt", "not audio");
    scratch.write("in/._one.wav", noise(100));
    scratch
}

const CLEANED: [&str; 4] = ["deep/er/TWO.WAV", "deep/take.3.wav", "one.wav", "talk.flac"];

#[test]
fn keeps_the_tree_and_gives_what_single_runs_give() {
    let scratch = tree();
    scratch
        .declack("clean in -o out")
        .ok()
        .says(&["4 files cleaned", "2 other files ignored"]);
    assert_eq!(scratch.files("out"), CLEANED);
    // One worker reuses its engine from file to file.
    scratch.declack("clean in -o serial --jobs 1").ok();
    scratch
        .declack("clean in/deep/er/TWO.WAV -o alone.wav")
        .ok();
    assert!(scratch.read("serial/deep/er/TWO.WAV") == scratch.read("alone.wav"));
    for name in CLEANED {
        assert!(
            scratch.read(&format!("out/{name}")) == scratch.read(&format!("serial/{name}")),
            "{name}"
        );
    }
}

#[test]
fn one_bad_file_does_not_stop_the_rest_and_a_rerun_does_only_that() {
    let scratch = tree();
    scratch.write("in/bad.wav", "oops");
    scratch.declack("clean in -o out").fails(
        1,
        &["bad.wav: is text", "4 files cleaned", "1 of 5 files failed"],
    );
    assert_eq!(scratch.files("out"), CLEANED);

    scratch.write("in/bad.wav", plain_wav(&noise(100)));
    let report = scratch.declack("clean in -o out --json").ok().json();
    assert_eq!(
        [&report["cleaned"], &report["skipped"], &report["failed"]],
        [1, 4, 0]
    );
    assert_eq!(report["ignored"], 2);
    assert_eq!(
        scratch
            .declack("clean in -o out --json --force")
            .ok()
            .json()["cleaned"],
        5
    );
}

#[test]
fn clashing_names_are_refused_before_any_work() {
    let scratch = tree();
    scratch.write("other/one.wav", plain_wav(&noise(100)));
    scratch
        .declack("clean in/talk.flac in/one.wav other/one.wav -o out")
        .fails(2, &["in/one.wav", "other/one.wav"]);
    scratch.write("in/talk.wav", plain_wav(&noise(100)));
    scratch
        .declack("clean in -o out --format flac")
        .fails(2, &["talk.flac", "talk.wav"]);
    scratch
        .declack("clean in -o in --force")
        .fails(4, &["never replaced"]);
    scratch
        .declack("clean in -o out.wav")
        .fails(2, &["not a folder"]);
    assert!(!scratch.path("out").exists());
}

#[test]
fn several_folders_keep_their_names_and_proof_goes_to_folders() {
    let scratch = tree();
    scratch.write("other/one.wav", plain_wav(&noise(100)));
    scratch
        .declack(
            "clean in/deep/er other in/one.wav -o out --format flac --labels out --removed cut",
        )
        .ok();
    assert_eq!(
        scratch.files("cut"),
        ["er/TWO.flac", "one.flac", "other/one.flac"]
    );
    assert_eq!(
        scratch.files("out")[..2],
        ["er/TWO.flac", "er/TWO.flac.txt"]
    );
}

#[test]
fn an_output_folder_inside_the_input_is_not_cleaned_again() {
    let scratch = tree();
    scratch.declack("clean in -o in/out").ok();
    scratch
        .declack("clean in -o in/out")
        .ok()
        .says(&["0 files cleaned", "4 skipped"]);
    assert_eq!(scratch.files("in/out"), CLEANED);
}

/// The numbers of files cleaned, skipped and failed.
fn rerun(scratch: &Scratch, arguments: &str) -> [u64; 3] {
    let report = scratch
        .declack(&format!("clean {arguments} --json --method neural"))
        .json();
    ["cleaned", "skipped", "failed"].map(|count| report[count].as_u64().unwrap())
}

const DONE_AGAIN: [u64; 3] = [1, 0, 0];
const SKIPPED: [u64; 3] = [0, 1, 0];
const REFUSED: [u64; 3] = [0, 0, 1];

#[test]
fn another_recording_is_never_called_done_and_replaces_nothing() {
    let scratch = Scratch::new();
    let monday = plain_wav(&noise(8_000));
    let tuesday = plain_wav(&noise(8_002)[..8_000]);
    scratch.write("card/take.wav", &monday);
    assert_eq!(rerun(&scratch, "card -o out"), DONE_AGAIN);
    let first = scratch.read("out/take.wav");

    // The same name, size and time, as from a recorder without a clock.
    let time = scratch
        .path("card/take.wav")
        .metadata()
        .unwrap()
        .modified()
        .unwrap();
    for folder in ["card", "other"] {
        let name = format!("{folder}/take.wav");
        scratch.write(&name, &tuesday);
        if cfg!(unix) {
            std::fs::File::open(scratch.path(&name))
                .unwrap()
                .set_modified(time)
                .unwrap();
        }
        scratch
            .declack(&format!("clean {folder} -o out"))
            .fails(1, &["out", "another recording", "--force"]);
    }
    assert!(scratch.read("out/take.wav") == first);

    // A copy of the first recording is known by its contents.
    scratch.write("moved/take.wav", &monday);
    assert_eq!(rerun(&scratch, "moved -o out"), SKIPPED);
    scratch.write("out/take.wav", "edited since");
    assert_eq!(rerun(&scratch, "moved -o out"), REFUSED);
    assert_eq!(scratch.read("out/take.wav"), b"edited since");
    assert_eq!(rerun(&scratch, "moved -o out --force"), DONE_AGAIN);
    assert_eq!(rerun(&scratch, "moved -o out"), SKIPPED);
}

#[test]
fn other_options_are_not_done() {
    let scratch = Scratch::with_samples();
    scratch.write("in/take.wav", plain_wav(&noise(8_000)));
    scratch.write("one.txt", "0\t0.1\n");
    scratch.write("two.txt", "0\t0.2\n");
    scratch.declack("learn keyboard.flac -o long.declack").ok();
    scratch
        .declack("learn keyboard.flac --to 5 -o short.declack")
        .ok();
    for options in [
        "",
        "--limit 6",
        "--limit 7",
        "-k",
        "-k --sensitivity 0.8",
        "--link apart",
        "--remove-music",
        "--sample-format s24",
        "-p long.declack",
        "-p short.declack",
        "--from 0.1",
        "--to 0.1",
        "--only two.txt",
        "--except one.txt",
        "--except two.txt",
        "--labels labels",
        "--labels labels --plot plots",
    ] {
        assert_eq!(
            rerun(&scratch, &format!("in -o out {options}")),
            DONE_AGAIN,
            "{options}"
        );
        assert_eq!(
            rerun(&scratch, &format!("in -o out {options} --jobs 1")),
            SKIPPED,
            "{options}"
        );
    }
    // The output is of the new options, but the labels are still of the old.
    assert_eq!(rerun(&scratch, "in -o out --limit 3"), DONE_AGAIN);
    assert_eq!(
        rerun(&scratch, "in -o out --limit 3 --labels labels"),
        DONE_AGAIN
    );
}

#[test]
fn an_empty_or_salvaged_output_is_not_done() {
    let scratch = Scratch::new();
    let whole = plain_wav(&noise(8_000));
    scratch.write("in/take.wav", &whole[..5_000]);
    scratch.write("out/take.wav", "");
    assert_eq!(rerun(&scratch, "in -o out --salvage"), DONE_AGAIN);
    assert_eq!(rerun(&scratch, "in -o out"), REFUSED);
    // The copy has since been finished.
    scratch.write("in/take.wav", &whole);
    assert_eq!(rerun(&scratch, "in -o out --salvage"), DONE_AGAIN);
    assert_eq!(
        find_chunk(&scratch.read("out/take.wav"), "data").len(),
        8_000
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn recordings_are_found_whatever_their_extension() {
    let scratch = tree();
    scratch.ffmpeg(&format!("{PICTURE} -i in/talk.flac -t 1 -r 25 -ar 48000 in/a.mxf -t 1 -s 176x144 -c:a aac in/b.3g2 -t 1 in/c.asf -t 1 -f mp4 in/d.lrv -frames:v 1 in/photo.bmp"));
    scratch.write("in/index.bin", noise(5_000));
    scratch
        .declack("clean in -o out --method omlsa")
        .ok()
        .says(&["8 files cleaned", "4 other files ignored"]);
    assert_eq!(
        scratch.files("out")[..4],
        ["a.mxf.wav", "b.3g2", "c.asf", "d.lrv.wav"]
    );
}
