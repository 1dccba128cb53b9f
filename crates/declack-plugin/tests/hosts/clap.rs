//! The CLAP plug-ins in clack-host.

use std::time::{Duration, Instant};

use declack::{Controls, Output, Profile, Stream};

use crate::support::clap_host::{Clap, LINKED, LOADED};
use crate::support::{
    RATE, USER_PROFILE, assert_close, config, learn_typing, noisy_voice, streamed, streamed_pair,
    typing,
};

fn mono() -> Clap {
    Clap::new(&LOADED, 1, RATE).unwrap()
}

#[track_caller]
fn assert_cleans_with(plugin: &mut Clap, profile: &Profile, controls: Controls) {
    let mut audio = noisy_voice(RATE, 1.0, 120.0);
    let (expected, _) = streamed(&audio, RATE, &config(Some(profile), controls));
    plugin.reset();
    plugin.process_in_place(&mut [&mut audio]);
    assert_close(&audio, &expected, 0.0);
}

fn switch_learn(plugin: &mut Clap, value: f64) {
    plugin.set("Learn", value, 0);
    plugin.process_in_place(&mut [&mut [0.0]]);
    plugin.idle();
}

fn play(plugin: &mut Clap, audio: &[f32]) {
    for block in audio.to_vec().chunks_mut(4096) {
        plugin.process_in_place(&mut [block]);
        plugin.idle();
    }
}

/// Plays a lesson with Learn on. The plug-in also hears the sample that switches Learn off.
fn teach(plugin: &mut Clap, lesson: &[f32]) {
    switch_learn(plugin, 1.0);
    assert_eq!(plugin.text("Profile"), "Listening: play the noise");
    play(plugin, lesson);
    switch_learn(plugin, 0.0);
}

fn outcome(plugin: &mut Clap) -> String {
    let start = Instant::now();
    while plugin.text("Profile") == "Learning" {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "learning never ended"
        );
        std::thread::sleep(Duration::from_millis(10));
        plugin.idle();
    }
    plugin.text("Profile")
}

#[test]
fn any_rate_and_block_size_gives_the_librarys_output_and_latency() {
    for (rate, block) in [
        (8_000, 1),
        (44_100, 333),
        (192_000, 100_000),
        (768_000, 4096),
    ] {
        let mut inputs = [120.0, 210.0].map(|pitch| noisy_voice(rate, 0.7, pitch));
        let mut outputs = inputs.clone().map(|input| vec![9.0; input.len()]);
        let mut plugin = Clap::new(&LOADED, 2, rate).unwrap();
        for start in (0..inputs[0].len()).step_by(block) {
            let span = start..inputs[0].len().min(start + block);
            plugin.process(
                &mut inputs.each_mut().map(|channel| &mut channel[span.clone()]),
                &mut outputs.each_mut().map(|channel| &mut channel[span.clone()]),
            );
        }
        let (expected, latency) = streamed_pair(&inputs, rate, &USER_PROFILE);
        assert_close(&outputs.concat(), &expected.concat(), 0.0);
        assert_eq!(plugin.latency(), latency);
    }
}

#[test]
fn at_an_unsupported_rate_it_says_that_it_is_off() {
    let mut plugin = Clap::new(&LOADED, 1, 1234).unwrap();
    let mut audio = [0.5; 100];
    plugin.process_in_place(&mut [&mut audio]);
    assert_eq!((audio, plugin.latency()), ([0.5; 100], 0));
    assert_eq!(plugin.text("Profile"), "Off: unsupported sample rate");
}

#[test]
fn a_state_in_the_first_layout_opens_and_fades_in_while_audio_plays() {
    const CHANGE: usize = 20_000;
    let profile = learn_typing(900.0);
    let controls = [9.0_f32, 0.0, 0.0, 0.0].map(f32::to_le_bytes);
    let state = [b"declack1", controls.as_flattened(), &profile.to_bytes()].concat();
    let mut audio = noisy_voice(RATE, 2.0, 120.0);
    let mut expected = audio.clone();
    let new_stream =
        |profile| Stream::new(RATE, 1, &config(Some(profile), Controls::default())).unwrap();
    let mut stream = new_stream(&USER_PROFILE);
    stream.process(&mut expected[..CHANGE]).unwrap();
    stream.replace(&mut new_stream(&profile).into()).unwrap();
    stream
        .set_controls(Controls {
            limit_db: 9.0,
            ..Controls::default()
        })
        .unwrap();
    stream.process(&mut expected[CHANGE..]).unwrap();

    let mut plugin = Clap::new(&LINKED, 1, RATE).unwrap();
    plugin.set("Sensitivity", 0.75, CHANGE as u32);
    plugin.process_in_place(&mut [&mut audio[..CHANGE]]);
    assert_eq!(plugin.text("Sensitivity"), "0.75");
    assert!(plugin.load(&state));
    assert_eq!(plugin.text("Sensitivity"), "0.50");
    let heap = allocation_counter::measure(|| plugin.process_in_place(&mut [&mut audio[CHANGE..]]));
    assert_eq!((heap.count_total, heap.count_current), (0, 0));
    assert_close(&audio, &expected, 0.0);
}

#[test]
fn automation_lands_on_its_sample() {
    const CHANGE: usize = 20_001;
    let mut audio = noisy_voice(RATE, 1.0, 120.0);
    let mut expected = audio.clone();
    let mut controls = Controls {
        limit_db: 9.0,
        ..Controls::default()
    };
    let mut stream = Stream::new(RATE, 1, &config(Some(&USER_PROFILE), controls)).unwrap();
    stream.process(&mut expected[..CHANGE]).unwrap();
    controls.output = Output::Removed;
    stream.set_controls(controls).unwrap();
    stream.process(&mut expected[CHANGE..]).unwrap();

    let mut plugin = mono();
    plugin.set("Limit (dB)", 9.0, 0);
    plugin.set("Listen to removed", 1.0, CHANGE as u32);
    plugin.process_in_place(&mut [&mut audio]);
    assert_close(&audio, &expected, 0.0);
    assert_eq!(plugin.text("Limit (dB)"), "9.0 dB");
    assert_eq!(plugin.text("Listen to removed"), "On");
}

#[test]
fn a_lesson_is_learned_used_and_saved_in_the_project() {
    let lesson = typing(RATE, 8.0, 900.0);
    let profile = declack::learn(&[&lesson[..], &[0.0]].concat(), RATE, 1).unwrap();
    let controls = Controls {
        keep_background: true,
        sensitivity: 0.75,
        ..Controls::default()
    };
    let mut plugin = mono();
    assert_eq!(plugin.text("Profile"), "Default profile");
    plugin.set("Keep background", 1.0, 0);
    plugin.set("Sensitivity", 0.75, 0);
    teach(&mut plugin, &lesson);
    assert_eq!(outcome(&mut plugin), "Taught");
    assert!(plugin.is_dirty());
    assert_cleans_with(&mut plugin, &profile, controls);

    let project = plugin.save();
    assert!(project.ends_with(&profile.to_bytes()));
    let mut reopened = mono();
    assert!(reopened.load(&project));
    assert_cleans_with(&mut reopened, &profile, controls);
    assert_eq!(reopened.save(), project);
}

#[test]
fn saving_straight_after_a_lesson_keeps_it() {
    let mut plugin = mono();
    let before = plugin.save();
    teach(&mut plugin, &typing(RATE, 8.0, 900.0));
    assert_ne!(plugin.save(), before);
    assert_eq!(plugin.text("Profile"), "Taught");
}

#[test]
fn a_lesson_left_on_ends_by_itself() {
    let mut plugin = Clap::new(&LOADED, 1, 16_000).unwrap();
    switch_learn(&mut plugin, 1.0);
    play(&mut plugin, &typing(16_000, 31.0, 900.0));
    assert_eq!(plugin.text("Learn"), "Off");
    assert_eq!(outcome(&mut plugin), "Taught");
}

#[test]
fn a_failed_lesson_says_why_and_keeps_the_profile() {
    let mut plugin = mono();
    teach(&mut plugin, &typing(RATE, 0.3, 900.0));
    assert!(outcome(&mut plugin).starts_with("Not learned: "));
    assert!(!plugin.is_dirty());
    assert_cleans_with(&mut plugin, &USER_PROFILE, Controls::default());
}

#[test]
fn a_damaged_state_is_refused_and_changes_nothing() {
    let mut other = mono();
    other.set("Bypass", 1.0, 0);
    other.process_in_place(&mut [&mut [0.0]]);
    let state = other.save();
    let mut plugin = mono();
    let before = plugin.save();
    for damaged in [&[], &state[..12], &state[..state.len() - 1], &state[1..]] {
        assert!(!plugin.load(damaged));
        assert_eq!(plugin.save(), before);
    }
    assert_eq!(plugin.text("Limit (dB)"), "None");
}

#[test]
fn processing_never_allocates_even_in_a_lesson() {
    let [mut left, mut right] = [120.0, 210.0].map(|pitch| noisy_voice(RATE, 2.0, pitch));
    let mut plugin = Clap::new(&LINKED, 2, RATE).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    plugin.set("Learn", 1.0, 0);
    for (left, right) in left.chunks_mut(480).zip(right.chunks_mut(480)) {
        let switch = random.choice(["Keep background", "Listen to removed", "Bypass"]);
        plugin.set(switch.unwrap(), random.bool().into(), 7);
        plugin.set("Limit (dB)", 100.0 * random.f64(), 300);
        let heap = allocation_counter::measure(|| plugin.process_in_place(&mut [left, right]));
        assert_eq!((heap.count_total, heap.count_current), (0, 0));
        plugin.idle();
    }
    assert_eq!(plugin.text("Profile"), "Listening: play the noise");
}
