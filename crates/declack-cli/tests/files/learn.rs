use crate::support::*;

#[test]
fn learns_a_profile_that_info_describes() {
    let scratch = Scratch::with_samples();
    let said = scratch
        .declack("learn keyboard.flac -o keys.declack")
        .ok()
        .text();
    let info = scratch.declack("info keys.declack --json").ok().json();
    assert!(
        info["hits"].as_u64().unwrap() >= 30
            && info["lesson_seconds"].as_f64().unwrap().round() == 10.0,
        "{info}"
    );
    assert!(
        said.contains(&format!("{} hits", info["hits_found"])),
        "{said}"
    );
    assert!(
        scratch
            .declack("info keys.declack")
            .ok()
            .text()
            .contains("Typical hit")
    );
    scratch
        .declack("learn keyboard.flac -o keys.declack")
        .fails(4, &["--force"]);
    let both = scratch
        .declack("learn keyboard.flac keyboard.flac -fo keys.declack --json")
        .ok()
        .json();
    assert_eq!(both["lesson_seconds"].as_f64().unwrap().round(), 20.0);
}

#[test]
fn without_a_name_it_writes_the_default_profile() {
    let scratch = Scratch::with_samples();
    scratch
        .declack("info")
        .fails(3, &["default.declack", "no default profile"]);
    scratch.declack("learn keyboard.flac").ok();
    assert!(
        scratch
            .declack("info")
            .ok()
            .text()
            .contains("default.declack")
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_stretch_teaches_what_the_same_audio_alone_does() {
    let scratch = Scratch::with_samples();
    let typing = scratch.ffmpeg("-i keyboard.flac -ar 16000 -f s16le -");
    scratch.write("alone.wav", plain_wav(&typing));
    scratch.write(
        "long.wav",
        plain_wav(&[noise(65 * 32_000), typing, noise(32_000)].concat()),
    );
    scratch.declack("learn alone.wav -o alone.declack").ok();
    scratch
        .declack("learn long.wav --from 1:05 --to 1:15 -o part.declack")
        .ok();
    assert!(scratch.read("part.declack") == scratch.read("alone.declack"));
    scratch
        .declack("learn alone.wav --from 1:05 -o x.declack")
        .fails(3, &["alone.wav", "0:10.00"]);
    scratch
        .declack("learn alone.wav --from 5 --to 4 -o x.declack")
        .fails(2, &["--to"]);
}

#[test]
fn a_poor_lesson_leaves_no_profile() {
    let scratch = Scratch::with_samples();
    scratch.write("silent.wav", plain_wav(&[0; 160_000]));
    scratch
        .declack("learn silent.wav -o keys.declack")
        .fails(6, &["silent.wav"]);
    scratch
        .declack("learn keyboard.flac --to 0.4 -o keys.declack")
        .fails(6, &["keyboard.flac"]);
    assert_eq!(scratch.files("").len(), 4);
}

#[test]
fn a_wrong_profile_is_refused_by_name() {
    let scratch = Scratch::with_samples();
    scratch.declack("learn keyboard.flac -o keys.declack").ok();
    let good = scratch.read("keys.declack");
    scratch.write("cut.declack", &good[..good.len() / 2]);
    scratch.write(
        "newer.declack",
        [&good[..8], &[99, 0], &good[10..]].concat(),
    );
    scratch.write("huge.declack", good.repeat(2_000_000 / good.len()));
    for (name, cause) in [
        ("cut.declack", "damaged"),
        ("newer.declack", "upgrade"),
        ("huge.declack", "too large"),
        ("speech.flac", "`declack learn` makes one"),
    ] {
        scratch
            .declack(&format!("clean talk.flac -o out.wav --profile {name}"))
            .fails(3, &[name, cause]);
    }
    scratch
        .declack("clean keys.declack -o out.wav")
        .fails(3, &["--profile"]);
    scratch
        .declack("clean talk.flac -fo keys.declack --format wav -p keys.declack")
        .fails(4, &["never replaced"]);
}

#[test]
fn speech_is_no_lesson_unless_the_hits_are_found_in_its_pauses() {
    let scratch = Scratch::with_samples();
    scratch
        .declack("learn speech.flac -o keys.declack")
        .fails(6, &["mostly speech", "--find"]);
    let found = scratch
        .declack("learn talk.flac --find -o keys.declack --json")
        .ok()
        .json();
    assert!(found["hits"].as_u64().unwrap() >= 3, "{found}");
}

#[test]
fn a_fit_is_stored_only_on_request_and_changes_no_sample() {
    let scratch = Scratch::with_samples();
    scratch
        .declack("learn keyboard.flac --to 4 -o plain.declack")
        .ok();
    scratch
        .declack("learn keyboard.flac --to 4 -o fitted.declack --method graph")
        .ok();
    assert!(scratch.read("fitted.declack").len() > scratch.read("plain.declack").len());
    let cleaned = |profile| {
        scratch
            .declack(&format!("clean talk.flac -o - -m graph -p {profile}"))
            .ok()
            .stdout
    };
    assert!(cleaned("plain.declack") == cleaned("fitted.declack"));
}
