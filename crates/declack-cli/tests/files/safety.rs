use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use crate::support::*;

fn with_earlier_output() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.wav", plain_wav(&noise(400_000)));
    scratch.write("out.wav", "earlier");
    scratch
}

/// A run that has written part of out.wav, and waits for more input.
fn halfway(scratch: &Scratch) -> Child {
    let mut command = scratch.command(
        DECLACK,
        "clean - -fo out.wav --labels hits.txt --raw s16 --rate 16000",
    );
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so this returns only when work is under way.
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&noise(400_000))
        .unwrap();
    child
}

#[test]
fn an_output_is_replaced_only_with_force() {
    let scratch = with_earlier_output();
    scratch
        .declack("clean in.wav -o out.wav")
        .fails(4, &["out.wav", "--force"]);
    scratch
        .declack("clean in.wav -o new.wav --labels out.wav")
        .fails(4, &["out.wav", "--force"]);
    scratch
        .declack("clean in.wav -o new.wav --removed ./new.wav")
        .fails(2, &["twice"]);
    scratch
        .declack("clean in.wav -o no/folder.wav")
        .fails(4, &["folder does not exist"]);
    assert_eq!(scratch.files(""), ["in.wav", "out.wav"]);
    assert_eq!(scratch.read("out.wav"), b"earlier");

    fs::set_permissions(scratch.path("out.wav"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("out.wav", scratch.path("link.wav")).unwrap();
    scratch.declack("clean in.wav -o link.wav --force").ok();
    assert!(scratch.path("link.wav").is_symlink() && scratch.read("out.wav").starts_with(b"RIFF"));
    assert_eq!(
        fs::metadata(scratch.path("out.wav"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[test]
fn the_input_is_never_an_output_under_any_name() {
    let scratch = with_earlier_output();
    symlink("in.wav", scratch.path("soft.wav")).unwrap();
    symlink(".", scratch.path("here")).unwrap();
    fs::hard_link(scratch.path("in.wav"), scratch.path("hard.wav")).unwrap();
    for output in [
        "in.wav",
        "soft.wav",
        "hard.wav",
        "here/in.wav",
        ".",
        "new.wav --removed in.wav",
        "new.wav --plot soft.wav",
    ] {
        scratch
            .declack(&format!("clean in.wav --force -o {output}"))
            .fails(4, &["never replaced"]);
    }
    scratch
        .declack("learn in.wav --force -o soft.wav")
        .fails(4, &["never replaced"]);
    let input = || {
        fs::File::options()
            .read(true)
            .append(true)
            .open(scratch.path("in.wav"))
            .unwrap()
    };
    Run::from(
        scratch
            .command(DECLACK, "clean - -fo in.wav")
            .stdin(input())
            .output()
            .unwrap(),
    )
    .fails(4, &[]);
    Run::from(
        scratch
            .command(DECLACK, "clean in.wav -o -")
            .stdout(input())
            .output()
            .unwrap(),
    )
    .fails(4, &[]);
    assert!(scratch.read("in.wav") == plain_wav(&noise(400_000)));
}

#[test]
fn a_signal_leaves_the_earlier_output_and_nothing_else() {
    let scratch = with_earlier_output();
    for signal in [2, 15] {
        let mut child = halfway(&scratch);
        scratch
            .command("sh", "-c")
            .arg(format!("kill -{signal} {}", child.id()))
            .status()
            .unwrap();
        // This closes the pipe too, as Ctrl-C does by stopping the program that feeds it.
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(scratch.files(""), ["in.wav", "out.wav"]);
        assert_eq!(scratch.read("out.wav"), b"earlier");
    }
}

#[test]
fn the_next_run_clears_away_what_a_kill_left_but_not_a_running_job() {
    let scratch = with_earlier_output();
    let mut child = halfway(&scratch);
    scratch
        .declack("clean in.wav -fo out.wav")
        .fails(4, &["another declack"]);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(scratch.read("out.wav"), b"earlier");
    scratch
        .declack("clean in.wav -fo out.wav --labels hits.txt")
        .ok();
    assert_eq!(scratch.files(""), ["hits.txt", "in.wav", "out.wav"]);
}

#[test]
fn running_out_of_room_loses_nothing() {
    let scratch = with_earlier_output();
    for output in ["out.wav", "out.flac", "out.mp3"] {
        let mut limited = scratch.command("sh", "-c");
        limited.args([
            "ulimit -f 40 && exec \"$@\"",
            "sh",
            DECLACK,
            "clean",
            "in.wav",
            "-fo",
            output,
        ]);
        Run::from(limited.output().unwrap()).fails(4, &[output]);
        assert_eq!(scratch.files(""), ["in.wav", "out.wav"]);
    }
    assert_eq!(scratch.read("out.wav"), b"earlier");
}

#[test]
fn finished_work_is_kept_if_its_name_was_taken_meanwhile() {
    let scratch = Scratch::new();
    let mut child = scratch
        .command(DECLACK, "clean - -o out.wav --raw s16 --rate 16000")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&noise(400_000))
        .unwrap();
    scratch.write("out.wav", "someone else's");
    Run::from(child.wait_with_output().unwrap()).fails(
        4,
        &["out.wav", "the finished file is", ".declack-unfinished"],
    );
    assert_eq!(scratch.read("out.wav"), b"someone else's");
    assert_eq!(
        find_chunk(&scratch.read(&scratch.files("")[0]), "data").len(),
        400_000
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn all_that_is_made_from_a_private_recording_is_as_private() {
    let scratch = with_earlier_output();
    let mode = |name| {
        fs::metadata(scratch.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    fs::set_permissions(scratch.path("out.wav"), fs::Permissions::from_mode(0o644)).unwrap();
    fs::set_permissions(scratch.path("in.wav"), fs::Permissions::from_mode(0o400)).unwrap();
    scratch
        .declack(
            "clean in.wav -fo out.wav --removed cut.mp3 --plot plot.png --labels hits.txt -m omlsa",
        )
        .ok();
    assert_eq!(
        ["out.wav", "cut.mp3", "plot.png", "hits.txt"].map(mode),
        [0o600; 4]
    );
}
