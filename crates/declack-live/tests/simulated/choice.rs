//! Which microphone is cleaned as devices come and go.

use std::time::{Duration, Instant};

use declack_live::{Choice, Device, Direction, Error, Kind, Rule};

/// Inputs from their names. `*` marks the default, and `-` a socket with nothing in it. A
/// `+` after a name marks a device that has gone and come back unseen.
fn inputs(names: &str) -> Vec<Device> {
    let device = |name: &str| {
        let id = name.trim_matches(['*', '-', '+']).to_owned();
        Device {
            direction: Direction::Input,
            kind: match &*id {
                "declack" => Kind::Own,
                "monitor" => Kind::Monitor,
                _ if name.contains('-') => Kind::Unplugged,
                _ => Kind::Real,
            },
            serial: id.bytes().map(u32::from).sum::<u32>() + u32::from(name.ends_with('+')),
            description: id.clone(),
            id,
            rate: 48_000,
            is_default: name.contains('*'),
        }
    };
    names.split(' ').map(device).collect()
}

/// Each step is the inputs, and the one chosen or "" for silence. A step that starts with `+` comes
/// straight after the one before, as the server's own reactions do; the others come a minute later.
#[track_caller]
fn play(choice: &mut Choice, steps: &[(&str, &str)]) {
    let mut now = Instant::now();
    for (names, expected) in steps {
        now += Duration::from_millis(if names.starts_with('+') { 200 } else { 60_000 });
        let chosen = choice.update(&inputs(names.trim_start_matches('+')), now);
        assert_eq!(
            chosen.map(|it| it.id).unwrap_or_default(),
            *expected,
            "{names}"
        );
    }
}

#[test]
fn no_choice_of_the_servers_is_followed() {
    play(
        &mut Choice::new(Rule::Usual),
        &[
            ("webcam *mic", "mic"),
            ("*webcam", ""),
            ("*webcam mic", "mic"),
            ("+webcam *mic", "mic"),
            ("webcam mic *headset", "mic"),
            ("webcam *mic", "mic"),
            ("webcam *mic headset", "mic"),
            ("+webcam mic *headset", "mic"),
            ("webcam *mic", "mic"),
            ("*webcam -mic", "mic"),
            ("webcam mic *declack", "mic"),
            ("*webcam mic", "mic"),
            ("webcam mic *declack", "mic"),
            ("*webcam mic declack+", "mic"),
            ("webcam *mic", "mic"),
            ("*webcam mic+", "mic"),
        ],
    );
}

#[test]
fn the_users_choice_of_default_is_followed_unless_a_microphone_is_named() {
    let steps = |after| {
        [
            ("webcam *mic declack monitor", "mic"),
            ("webcam mic declack *monitor", "mic"),
            ("webcam mic *declack monitor", "mic"),
            ("*webcam mic declack monitor", after),
            ("webcam mic *declack monitor", after),
        ]
    };
    play(&mut Choice::new(Rule::Usual), &steps("webcam"));
    play(&mut Choice::new(Rule::Named("mic".into())), &steps("mic"));
}

#[test]
fn a_later_run_knows_a_stand_in_default_from_a_chosen_one() {
    for (last_seen, rule, expected) in [
        ("webcam mic *declack", Rule::Usual, "mic"),
        ("webcam mic *declack", Rule::SystemDefault, "webcam"),
        ("webcam *mic declack", Rule::Usual, "webcam"),
        ("webcam *mic declack", Rule::Remembered, "mic"),
    ] {
        let mut choice = Choice::new(Rule::Usual);
        play(
            &mut choice,
            &[("webcam *mic", "mic"), (last_seen, "mic"), ("monitor", "")],
        );
        choice.set_rule(rule);
        play(&mut choice, &[("*webcam mic", expected)]);
    }
}

#[test]
fn a_missing_microphone_is_not_confused_with_one_of_a_like_name() {
    let mut choice = Choice::new(Rule::Named("mic".into()));
    play(
        &mut choice,
        &[("*webcam_mic mic", "mic"), ("*webcam_mic", "")],
    );
    choice.set_rule(Rule::Named("mic".into()));
    play(
        &mut choice,
        &[("*webcam_mic", ""), ("*webcam_mic mic", "mic")],
    );
}

#[test]
fn with_nothing_remembered_it_does_not_guess_among_several() {
    let first = |names| Choice::new(Rule::Usual).update(&inputs(names), Instant::now());
    assert!(matches!(
        first("webcam mic *declack"),
        Err(Error::NoDefaultMicrophone(_))
    ));
    assert!(matches!(
        first("*monitor declack"),
        Err(Error::NoMicrophone)
    ));
    assert_eq!(first("monitor mic *declack").unwrap().id, "mic");
}
