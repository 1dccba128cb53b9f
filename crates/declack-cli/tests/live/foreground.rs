//! `declack live` and `declack learn --mic` in a terminal.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::desktop::{Desktop, Kind, Process, wait_until};
use crate::service::{ENTRY, Observe, start_live};
use crate::sound::{assert_cleaned, assert_unchanged, noise, play, play_noisy_speech};

on_both_servers!(
    the_virtual_microphone_is_cleaned_and_goes_with_ctrl_c,
    an_output_hears_the_microphone_even_after_a_stall,
    a_vanished_device_or_server_is_reported,
    a_killed_run_is_taken_over_and_a_running_one_is_not,
    a_lesson_is_recorded_from_the_microphone,
);

fn the_virtual_microphone_is_cleaned_and_goes_with_ctrl_c(kind: Kind) {
    let desktop = Desktop::new(kind);
    let _sound = play_noisy_speech(&desktop);
    let mut live = start_live(&desktop, "");
    assert!(
        live.stderr()
            .contains(r#"Cleaning "USB-mic" into "declack microphone""#)
    );
    assert!(
        desktop
            .run("pactl list sources")
            .contains("Description: declack microphone")
    );
    // Servers move streams to a new default, which would have declack listen to itself.
    desktop.make_default("declack");
    assert_cleaned(&desktop, "declack");
    wait_until("the recorder to leave", || {
        desktop.status()["listeners"][0].is_null()
    });
    live.signal("INT");
    assert!(live.wait().success());
    assert!(live.stderr().contains("Stopped after"));
    assert!(desktop.our_modules().is_empty());
    assert!(!desktop.path(ENTRY).exists());
}

fn an_output_hears_the_microphone_even_after_a_stall(kind: Kind) {
    let desktop = Desktop::new(kind);
    let _sound = play_noisy_speech(&desktop);
    let mut live = start_live(&desktop, "--input usb --output speakers --limit 0");
    live.signal("STOP");
    desktop.record("room.monitor", 1, 2);
    live.signal("CONT");
    assert_unchanged(&desktop, "speakers.monitor");
    live.signal("TERM");
    assert!(live.wait().success());
    assert!(!live.stderr().contains("Dropouts: 0."), "{}", live.stderr());
}

fn a_vanished_device_or_server_is_reported(kind: Kind) {
    let mut desktop = Desktop::new(kind);
    let assert_lost = |mut live: Process, what: &str| {
        assert_eq!(live.wait().code(), Some(1));
        assert!(live.stderr().contains(what), "{}", live.stderr());
    };
    let live = start_live(&desktop, "--output speakers");
    desktop.unplug("speakers");
    assert_lost(live, "lost the output");

    let live = start_live(&desktop, "");
    desktop.unplug("mic");
    assert_lost(live, r#""USB-mic""#);
    assert!(desktop.our_modules().is_empty());
    assert!(
        desktop
            .refusal("declack live")
            .contains("found no microphone")
    );

    let live = start_live(&desktop, "--input room.monitor");
    desktop.stop_server();
    assert_lost(live, "declack: ");
}

fn a_killed_run_is_taken_over_and_a_running_one_is_not(kind: Kind) {
    let desktop = Desktop::new(kind);
    let first = start_live(&desktop, "");
    assert!(desktop.refusal("declack live").contains("already running"));
    drop(first);
    assert!(!desktop.our_modules().is_empty());
    let mut second = start_live(&desktop, "");
    assert_eq!(
        desktop
            .run("pactl list short sources")
            .matches("declack")
            .count(),
        2
    );
    second.signal("TERM");
    assert!(second.wait().success());
    assert!(desktop.our_modules().is_empty());
}

fn a_lesson_is_recorded_from_the_microphone(kind: Kind) {
    let desktop = Desktop::new(kind);
    let sound = play(&desktop, &noise(6));
    let mut learn = desktop.start("declack learn --mic 5");
    assert!(learn.wait().success(), "{}", learn.stderr());
    assert!(
        learn
            .stderr()
            .contains("do not speak.\n3...\n2...\n1...\nGo.\n")
    );
    let bytes = fs::read(desktop.path("declack/default.declack")).unwrap();
    let summary = declack::Profile::from_bytes(&bytes).unwrap().summary();
    assert!((summary.lesson_seconds - 5.0).abs() < 0.1);
    assert!(
        (24..=33).contains(&summary.hits_found),
        "{} hits",
        summary.hits_found
    );
    let live = start_live(&desktop, "");
    assert!(live.stderr().contains("with your profile"));
    drop(sound);
    desktop.write(
        "keys.flac",
        include_bytes!("../../../../samples/keyboard.flac"),
    );
    let _keys = desktop.start("paplay --device=room keys.flac");
    wait_until("hits", || desktop.status()["hits"].as_u64() > Some(5));
}

#[test]
#[ignore = "needs a sound server"]
fn keys_turn_the_switches_and_start_a_lesson() {
    let desktop = Desktop::new(Kind::PulseAudio);
    let _sound = play(&desktop, &noise(6));
    let earlier = declack::learn(&noise(4).repeat(2), 16_000, 1)
        .unwrap()
        .to_bytes();
    desktop.write("declack/default.declack", &earlier);
    // `script` gives it a terminal.
    let mut command = desktop.command("script --quiet --flush --return screen --command");
    let (keyboard, mut keys) = std::io::pipe().unwrap();
    command.arg(r#"stty -g; "$DECLACK" live --output speakers; stty -g"#);
    command.env("DECLACK", env!("CARGO_BIN_EXE_declack"));
    let mut terminal = Process::start(command.stdin(keyboard).stdout(Stdio::null()));
    let screen = || fs::read_to_string(desktop.path("screen")).unwrap_or_default();
    wait_until("the keys", || screen().contains("Keys:"));

    for (key, field) in [
        ("b", "/bypass"),
        ("r", "/listen_to_removed"),
        ("k", "/settings/keep_background"),
    ] {
        for is_on in [true, false] {
            keys.write_all(key.as_bytes()).unwrap();
            wait_until(field, || desktop.status().pointer(field).unwrap() == is_on);
        }
    }
    keys.write_all(b"l").unwrap();
    wait_until("the lesson", || screen().contains("do not speak"));
    keys.write_all(b"q").unwrap();
    wait_until("the lesson's end", || screen().contains("Learned from"));
    assert_eq!(
        fs::read(desktop.path("declack/previous.declack")).unwrap(),
        earlier
    );
    let learned = declack_profiles::read(&desktop.path("declack/default.declack")).unwrap();
    assert!((learned.summary().lesson_seconds - 10.0).abs() < 0.1);

    wait_until("the key that quits", || {
        std::thread::sleep(std::time::Duration::from_secs(3));
        let _ = keys.write_all(b"q");
        screen().contains("Stopped after")
    });
    assert!(terminal.wait().success());
    let screen = screen();
    let modes: Vec<&str> = screen
        .lines()
        .filter(|line| line.matches(':').count() > 20)
        .collect();
    assert!(modes[1].ends_with(modes[0]), "{modes:?}");
}
