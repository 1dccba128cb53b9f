//! The `declack` program on PulseAudio and on PipeWire.

use std::fs;

use crate::desktop::{Desktop, Kind, Process, wait_until};

const RATE: usize = 16_000;
/// Seconds of the test sound's cycle: speech in the first half, and noise all through.
const CYCLE: usize = 4;
const ENTRY: &str = "autostart/declack.desktop";

macro_rules! on_both_servers {
    ($($test:ident),* $(,)?) => {
        mod pulseaudio { $(#[test] #[ignore = "needs a sound server"] fn $test() { super::$test(super::Kind::PulseAudio) })* }
        mod pipewire { $(#[test] #[ignore = "needs a sound server"] fn $test() { super::$test(super::Kind::PipeWire) })* }
    };
}

on_both_servers!(
    the_virtual_microphone_is_cleaned_and_goes_with_ctrl_c,
    an_output_hears_the_microphone_even_after_a_stall,
    a_vanished_device_or_server_is_reported,
    the_installed_microphone_serves_calls_until_uninstalled,
    a_killed_run_is_taken_over_and_a_running_one_is_not,
    a_lesson_is_recorded_from_the_microphone,
);

/// Keystrokes over a fan's hiss.
fn noise(keys_per_second: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(1);
    let sample = |at: usize| {
        let since_hit = (at % (RATE / keys_per_second)) as f32 / RATE as f32;
        (0.01 + 0.2 * (-since_hit / 0.005).exp()) * (2.0 * random.f32() - 1.0)
    };
    (0..CYCLE * RATE).map(sample).collect()
}

fn play(desktop: &Desktop, cycle: &[f32]) -> Process {
    desktop.write("sound.f32", bytemuck::cast_slice(&cycle.repeat(30)));
    desktop.start("pacat --device=room --format=float32ne --rate=16000 --channels=1 sound.f32")
}

fn play_noisy_speech(desktop: &Desktop) -> Process {
    desktop.write(
        "words.txt",
        "Shall we all meet on Monday morning, around nine, in the long room?",
    );
    desktop.run("espeak-ng -f words.txt -w words.wav");
    desktop.run("sox words.wav -r 16000 words.f32 gain -n -6 trim 0 2");
    let mut sound = noise(1);
    let speech = fs::read(desktop.path("words.f32")).unwrap();
    for (sample, bytes) in sound.iter_mut().zip(speech.as_chunks().0) {
        *sample += f32::from_ne_bytes(*bytes);
    }
    play(desktop, &sound)
}

/// The levels of the speech and of the noise at `source`, in dB.
fn levels(desktop: &Desktop, source: &str) -> [f32; 2] {
    /// Seconds in which the stream starts and the engine finds the noise.
    const SETTLING: usize = 2;
    let recording = desktop.record(source, 1, SETTLING + 2 * CYCLE);
    // A busy machine leaves gaps of digital silence, which must not pass for removed noise.
    let pieces = recording[SETTLING * RATE..].chunks(RATE / 200);
    let sound = pieces.filter(|piece| piece.iter().any(|&sample| sample != 0.0));
    let powers: Vec<f32> = sound
        .map(|piece| piece.iter().map(|x| x * x).sum())
        .collect();
    assert!(powers.len() >= CYCLE * 200, "{source} was mostly silent");

    // Of whole cycles, the quieter frames are noise and the loudest are speech.
    let mut levels: Vec<f32> = (powers.chunks_exact(32))
        .map(|frame| 10.0 * frame.iter().sum::<f32>().log10())
        .collect();
    levels.sort_by(f32::total_cmp);
    [levels[levels.len() * 85 / 100], levels[levels.len() / 4]]
}

/// How many dB louder than at the microphone the speech and the noise are at `source`.
fn gains(desktop: &Desktop, source: &str) -> [f32; 2] {
    std::thread::scope(|scope| {
        let before = scope.spawn(|| levels(desktop, "room.monitor"));
        let (after, before) = (levels(desktop, source), before.join().unwrap());
        [after[0] - before[0], after[1] - before[1]]
    })
}

#[track_caller]
fn assert_cleaned(desktop: &Desktop, source: &str) {
    let [speech, noise] = gains(desktop, source);
    assert!(
        speech.abs() < 4.0 && noise < -10.0,
        "speech {speech} dB, noise {noise} dB"
    );
}

#[track_caller]
fn assert_unchanged(desktop: &Desktop, source: &str) {
    let [speech, noise] = gains(desktop, source);
    assert!(
        speech.abs() < 3.0 && noise.abs() < 3.0,
        "speech {speech} dB, noise {noise} dB"
    );
}

fn start_live(desktop: &Desktop, options: &str) -> Process {
    let mut live = desktop.start(&format!("declack live {options}"));
    live.wait_to_say("latency");
    live
}

fn has_our_modules(desktop: &Desktop) -> bool {
    desktop.run("pactl list short modules").contains("declack")
}

fn microphone_is_open(desktop: &Desktop) -> bool {
    desktop
        .run("pactl list source-outputs")
        .contains("Noise removal")
}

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
    live.signal("INT");
    assert!(live.wait().success());
    assert!(live.stderr().contains("Stopped after"));
    assert!(!live.stderr().contains("Hits: 0."), "{}", live.stderr());
    assert!(!has_our_modules(&desktop));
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
    assert_lost(live, r#"lost the input "USB-mic""#);
    assert!(!has_our_modules(&desktop));
    assert!(
        desktop
            .refusal("declack live")
            .contains("found no microphone")
    );

    let live = start_live(&desktop, "--input room.monitor");
    desktop.stop_server();
    assert_lost(live, "lost the");
}

fn the_installed_microphone_serves_calls_until_uninstalled(kind: Kind) {
    let desktop = Desktop::new(kind);
    let _sound = play_noisy_speech(&desktop);
    // A silent microphone comes first in the server's list, and must not be the one chosen.
    desktop.plug_in("webcam", "speakers");
    desktop.unplug("mic");
    desktop.plug_in("mic", "room");
    desktop.make_default("mic");
    desktop.run("declack live --install --limit 0");
    desktop.run("declack live --install");
    assert!(desktop.path(ENTRY).exists());
    desktop.make_default("declack");
    assert!(!microphone_is_open(&desktop));
    assert_cleaned(&desktop, "declack");
    wait_until("the microphone to close", || !microphone_is_open(&desktop));

    // In a call, an unplugged microphone gives way to another.
    let _call = desktop.start("parec --device=declack call.raw");
    wait_until("the microphone to open", || microphone_is_open(&desktop));
    desktop.unplug("mic");
    let sources = desktop.run("pactl list short sources");
    let webcam = sources
        .lines()
        .find_map(|line| line.split_once("\twebcam\t"));
    let from_webcam = format!("Source: {}\n", webcam.unwrap().0);
    wait_until("the other microphone", || {
        desktop
            .run("pactl list source-outputs")
            .contains(&from_webcam)
    });

    desktop.run("declack live --uninstall");
    assert!(!desktop.path(ENTRY).exists());
    assert!(!has_our_modules(&desktop));
    assert!(
        !desktop
            .run("pactl list clients")
            .contains("declack microphone")
    );
    desktop.run("declack live --uninstall");
}

fn a_killed_run_is_taken_over_and_a_running_one_is_not(kind: Kind) {
    let desktop = Desktop::new(kind);
    let first = start_live(&desktop, "");
    assert!(desktop.refusal("declack live").contains("already running"));
    drop(first);
    assert!(has_our_modules(&desktop));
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
    assert!(!has_our_modules(&desktop));
}

fn a_lesson_is_recorded_from_the_microphone(kind: Kind) {
    let desktop = Desktop::new(kind);
    let _sound = play(&desktop, &noise(6));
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
    assert!(
        start_live(&desktop, "")
            .stderr()
            .contains("with your profile")
    );
}

#[test]
#[ignore = "needs a sound server"]
fn the_login_entry_keeps_its_options_and_outlasts_a_restart_of_the_server() {
    const PROFILE: &str = "100% \"my\" $HOME `keys` \\ 'é';%u.declack";
    let mut desktop = Desktop::new(Kind::PulseAudio);
    let profile = declack::learn(&noise(6).repeat(2), RATE as u32, 1).unwrap();
    desktop.write(PROFILE, profile.to_bytes());
    let mut install = desktop.command("declack live --install --input USB --limit 0 --profile");
    assert!(Process::start(install.arg(PROFILE)).wait().success());
    let entry = fs::read(desktop.path(ENTRY)).unwrap();
    desktop.run("declack live --uninstall");
    desktop.write(ENTRY, entry);

    // GLib starts the entry as a desktop does at login. The service needs the profile to start.
    let mut login = desktop.start(&format!("gio launch {ENTRY}"));
    assert!(login.wait().success());
    wait_until("the virtual microphone", || desktop.has_source("declack"));
    desktop.stop_server();
    desktop.start_server(Kind::PulseAudio);
    wait_until("the virtual microphone's return", || {
        desktop.has_source("declack")
    });
    let _sound = play_noisy_speech(&desktop);
    assert_unchanged(&desktop, "declack");
    desktop.run("declack live --uninstall");
}

#[test]
#[ignore = "needs a sound server"]
fn what_declack_did_not_make_is_left_alone() {
    let desktop = Desktop::new(Kind::PulseAudio);
    desktop.write(ENTRY, "mine");
    for option in ["--install", "--uninstall"] {
        let refusal = desktop.refusal(&format!("declack live {option}"));
        assert!(
            refusal.contains("declack.desktop was not written by declack"),
            "{refusal}"
        );
        assert_eq!(fs::read(desktop.path(ENTRY)).unwrap(), b"mine");
        assert!(!has_our_modules(&desktop));
    }
    fs::remove_file(desktop.path(ENTRY)).unwrap();

    desktop.plug_in("declack", "room");
    assert!(
        desktop
            .refusal("declack live --install")
            .contains("that declack did not make")
    );
    assert!(!desktop.path(ENTRY).exists());
    desktop.run("declack live --uninstall");
    assert!(desktop.has_source("declack"));
}

#[test]
#[ignore = "needs a sound server"]
fn devices_are_listed_and_a_wrong_choice_names_them() {
    let desktop = Desktop::new(Kind::PulseAudio);
    desktop.plug_in("webcam", "speakers");
    desktop.make_default("mic");
    let list = desktop.run("declack live --list");
    let (inputs, outputs) = list.split_once("Outputs:").unwrap();
    assert!(inputs.contains("* USB-mic (44100 Hz)  mic\n"), "{list}");
    assert!(outputs.contains("(48000 Hz)  speakers\n"), "{list}");
    for (options, message) in [
        ("--input usb", "several inputs match \"usb\""),
        ("--input headset", "no input matches \"headset\""),
        ("--install --input headset", "USB-webcam"),
        ("--output mic", "no output matches \"mic\""),
        ("--install --profile absent.declack", "absent.declack"),
    ] {
        let refusal = desktop.refusal(&format!("declack live {options}"));
        assert!(refusal.contains(message), "{refusal}");
    }
    assert!(!has_our_modules(&desktop) && !desktop.path(ENTRY).exists());
}

#[test]
#[ignore = "needs a sound server"]
fn a_missing_server_is_explained() {
    let desktop = Desktop::without_sound();
    assert!(
        desktop
            .refusal("declack live")
            .contains("no PipeWire or PulseAudio server")
    );
    #[cfg(not(feature = "alsa"))]
    assert!(
        desktop
            .refusal("declack learn --mic 5 -o x.declack")
            .contains("--features alsa")
    );
}

#[test]
#[ignore = "needs the plug-in built; .ci/live.sh runs it"]
fn the_manuals_filter_chain_cleans_a_microphone() {
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/plugins.md");
    let manual = fs::read_to_string(manual).unwrap();
    let chain = manual
        .split("```")
        .find(|block| block.contains("module-filter-chain"));
    let plugin =
        std::path::Path::new(env!("CARGO_BIN_EXE_declack")).with_file_name("libdeclack_plugin.so");
    assert!(plugin.exists(), "run `cargo build --release`");
    let chain = chain.unwrap().replace(
        "/home/you/.ladspa/libdeclack_plugin.so",
        plugin.to_str().unwrap(),
    );

    let mut desktop = Desktop::without_sound();
    desktop.write("pipewire/pipewire.conf.d/declack.conf", chain);
    desktop.start_server(Kind::PipeWire);
    let _sound = play_noisy_speech(&desktop);
    assert_cleaned(&desktop, "declack_filter");
}

/// ALSA's devices are the private server's, and declack is not told where that server is.
#[cfg(feature = "alsa")]
#[test]
#[ignore = "needs a sound server"]
fn alsa_devices_work_without_a_server() {
    let desktop = Desktop::new(Kind::PulseAudio);
    let _sound = play_noisy_speech(&desktop);
    let device = |name| {
        let socket = desktop.path("pulse/native");
        format!(
            "pcm.{name} {{ type pulse server \"unix:{}\" device {name} hint.description {name} }}\n",
            socket.display()
        )
    };
    desktop.write(
        "alsa.conf",
        "defaults.namehint.showall on\n".to_owned() + &device("mic") + &device("speakers"),
    );
    let mut command = desktop.command("declack live --input mic --output speakers --limit 0");
    command.env("ALSA_CONFIG_PATH", desktop.path("alsa.conf"));
    command.env(
        "PULSE_SERVER",
        format!("unix:{}", desktop.path("absent").display()),
    );
    let mut live = Process::start(&mut command);
    live.wait_to_say("latency");
    assert_unchanged(&desktop, "speakers.monitor");
    live.signal("INT");
    assert!(live.wait().success());
}
