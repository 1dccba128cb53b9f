use crate::support::*;

#[test]
fn help_completions_and_man_pages_cover_the_options() {
    let scratch = Scratch::new();
    assert!(
        scratch
            .declack("--help")
            .ok()
            .text()
            .contains("Exit status")
    );
    assert!(
        scratch
            .declack("clean --help")
            .ok()
            .text()
            .contains("Examples")
    );
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            scratch
                .declack(&format!("completions {shell}"))
                .ok()
                .text()
                .contains("keep-background")
        );
    }
    assert!(scratch.declack("man").ok().text().contains(".TH declack 1"));
    scratch.declack("man pages").ok();
    assert!(
        String::from_utf8(scratch.read("pages/declack-clean.1"))
            .unwrap()
            .contains("salvage")
    );
}

#[test]
fn wrong_options_say_what_is_right() {
    let scratch = Scratch::with_samples();
    scratch
        .declack("clean talk.flac -o out.wav --method magic")
        .fails(2, &["omlsa"]);
    scratch
        .declack("clean talk.flac -o out.wav --limit -6")
        .fails(2, &["0 or more"]);
    scratch
        .declack("clean talk.flac -o out.wav --raw s16")
        .fails(2, &["--rate"]);
    scratch
        .declack("clean talk.flac -o out.wav --method omlsa --keep-background")
        .fails(2, &["omlsa"]);
    scratch
        .declack("clean talk.flac -o out.wav --format flac")
        .fails(2, &["disagree"]);
    scratch.write("bare.pcm", noise(4_000));
    scratch
        .declack("clean bare.pcm -o out.wav")
        .fails(3, &["bare.pcm", "--raw and --rate"]);
    scratch
        .declack("clean bare.pcm -o out.wav --raw s16 --rate 8000 --track 2")
        .fails(3, &["no audio track 2"]);
}
