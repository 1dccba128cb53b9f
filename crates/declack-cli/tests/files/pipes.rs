use std::io::{Read, Write};
use std::process::Stdio;

use crate::support::*;

#[test]
#[ignore = "needs ffmpeg"]
fn a_pipe_gives_what_a_file_gives() {
    let scratch = Scratch::with_samples();
    scratch.ffmpeg("-i talk.flac -ac 2 talk.wav");
    scratch.declack("clean talk.wav -o out.wav").ok();
    let file = scratch.read("out.wav");
    let wanted = find_chunk(&file, "data");

    assert!(
        scratch
            .piped("clean - -o -", &scratch.read("talk.wav"))
            .ok()
            .stdout
            == file
    );
    let endless = scratch.ffmpeg("-i talk.wav -f wav -");
    assert!(find_chunk(&scratch.piped("clean - -o -", &endless).ok().stdout, "data") == wanted);
    let flac = scratch.ffmpeg("-i talk.wav -f flac -");
    assert!(find_chunk(&scratch.piped("clean - -o -", &flac).ok().stdout, "data") == wanted);
    let raw = find_chunk(&endless, "data");
    assert!(
        scratch
            .piped("clean - -o - --raw s16le --rate 22050 --channels 2", raw)
            .ok()
            .stdout
            == wanted
    );

    scratch.piped("clean - -o saved.wav", &endless).ok();
    let saved = scratch.read("saved.wav");
    assert_eq!(saved[4..8], (saved.len() as u32 - 8).to_le_bytes());
    assert!(find_chunk(&saved, "data") == wanted);
}

#[test]
fn output_flows_while_the_input_is_still_open() {
    let scratch = Scratch::new();
    let mut child = scratch
        .command(
            DECLACK,
            "clean - -o - --raw s16 --rate 16000 --method neural",
        )
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&noise(6_400))
        .unwrap();
    child
        .stdout
        .as_mut()
        .unwrap()
        // Of the 200 ms, all but the method's 30 and the limiter's 2.
        .read_exact(&mut [0; 6_400 - 32 * 32])
        .unwrap();
    Run::from(child.wait_with_output().unwrap()).ok();
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = Scratch::with_samples();
    let mut child = scratch
        .command(DECLACK, "clean talk.flac -o - --labels hits.txt --json")
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 100])
        .unwrap();
    assert_eq!(Run::from(child.wait_with_output().unwrap()).ok().stderr, "");
    assert_eq!(scratch.files("").len(), 3);
}

#[test]
fn a_pipe_that_differs_from_its_header_is_an_error() {
    let scratch = Scratch::new();
    let wav = plain_wav(&noise(64_000));
    scratch
        .piped("clean - -o out.wav", &wav[..32_044])
        .fails(3, &["standard input", "0:01.00", "0:02.00"]);
    scratch
        .piped("clean - -o out.wav", &[&wav[..], &noise(20_000)].concat())
        .fails(3, &["more follows"]);
    scratch
        .piped("clean - -o out.wav", &noise(20_000))
        .fails(3, &["--raw"]);
    assert_eq!(scratch.files(""), [""; 0]);
}

#[test]
fn json_keeps_out_of_piped_audio() {
    let wav = plain_wav(&noise(8_000));
    let run = Scratch::new()
        .piped(&format!("clean - -o - --json {UNCHANGED}"), &wav)
        .ok();
    assert!(run.stdout == wav);
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&run.stderr).unwrap()["files"][0]["frames"],
        4_000
    );
}
