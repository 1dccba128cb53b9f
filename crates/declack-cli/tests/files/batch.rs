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
        .says(&["4 files cleaned", "1 other file ignored"]);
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
    scratch.write("out/one.wav", "left alone");
    let report = scratch.declack("clean in -o out --json").ok().json();
    assert_eq!(
        [&report["cleaned"], &report["skipped"], &report["failed"]],
        [1, 4, 0]
    );
    assert_eq!(scratch.read("out/one.wav"), b"left alone");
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
