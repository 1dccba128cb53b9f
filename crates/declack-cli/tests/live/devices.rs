//! Servers and devices as they really are.

use std::fs;

use crate::desktop::{Desktop, Kind, wait_until};
use crate::service::{ENTRY, Observe};
use crate::sound::{Call, HISS_DB, assert_cleaned, play_hiss, play_noisy_speech};

on_both_servers!(
    the_server_is_found_as_pactl_finds_it,
    one_microphone_on_eight_inputs_keeps_its_level,
    the_virtual_microphone_mends_itself,
);

fn the_server_is_found_as_pactl_finds_it(kind: Kind) {
    let desktop = Desktop::new(kind);
    fs::create_dir(desktop.path("elsewhere")).unwrap();
    for (name, value) in [
        ("PULSE_SERVER", "pulse/native"),
        ("PULSE_RUNTIME_PATH", "pulse"),
    ] {
        let mut command = desktop.command("declack live --list");
        command
            .env_remove("PULSE_SERVER")
            .env("XDG_RUNTIME_DIR", desktop.path("elsewhere"));
        let output = command.env(name, desktop.path(value)).output().unwrap();
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("USB-mic"),
            "{name}: {output:?}"
        );
    }
}

fn one_microphone_on_eight_inputs_keeps_its_level(kind: Kind) {
    let desktop = Desktop::new(kind);
    let channels = "channels=8 channel_map=aux0,aux1,aux2,aux3,aux4,aux5,aux6,aux7";
    desktop.unplug("mic");
    desktop.unplug("room");
    desktop.add_sink(&format!("interface rate=48000 {channels}"));
    desktop.run(
        "pactl load-module module-remap-sink sink_name=room master=interface channels=1 \
         channel_map=aux2 master_channel_map=aux2 remix=no",
    );
    wait_until("the room", || desktop.has_source("room.monitor"));
    let _sound = play_hiss(&desktop);
    desktop.run("declack live --install --input interface.monitor --limit 0");
    Call::start(&desktop).wait_for_level(HISS_DB);
}

fn the_virtual_microphone_mends_itself(kind: Kind) {
    let desktop = Desktop::new(kind);
    let _sound = play_hiss(&desktop);
    desktop.run("declack live --install --limit 20");
    // PipeWire after 1.6 refuses arguments that only PulseAudio has.
    let has_norewinds = desktop.our_modules().concat().contains("norewinds");
    assert_eq!(has_norewinds, matches!(kind, Kind::PulseAudio));
    for part in ["declack_feed", "declack"] {
        desktop.unplug(part);
        wait_until("both parts", || {
            desktop.our_modules().len() == 2 && desktop.has_source("declack")
        });
        Call::start(&desktop).wait_for_level(HISS_DB - 20.0);
    }
}

#[test]
#[ignore = "needs a sound server"]
fn another_device_in_error_changes_nothing() {
    let desktop = Desktop::new(Kind::PipeWire);
    let _sound = play_hiss(&desktop);
    desktop.run("declack live --install --limit 20");
    let mut call = Call::start(&desktop);
    call.wait_for_level(HISS_DB - 20.0);
    let pid = desktop.status()["pid"].clone();

    // An ALSA device that is listed, and then cannot be opened.
    desktop.write("alsa.conf", "pcm.broken { type null }");
    desktop.run(
        "pw-cli create-node adapter factory.name=api.alsa.pcm.sink node.name=broken \
         media.class=Audio/Sink api.alsa.path=broken audio.format=S16LE audio.rate=48000 \
         audio.channels=2 object.linger=true",
    );
    wait_until("the device", || desktop.has_source("broken.monitor"));
    desktop.write("empty.conf", "# Nothing");
    fs::rename(desktop.path("empty.conf"), desktop.path("alsa.conf")).unwrap();
    let _player = desktop.start("pacat --device=broken /dev/zero");
    wait_until("the error", || {
        desktop
            .run("pw-cli info broken")
            .contains(r#"state: "error""#)
    });

    assert!(desktop.run("declack live --list").contains("  broken\n"));
    desktop.run("declack live --install --limit 12");
    call.wait_for_level(HISS_DB - 12.0);
    assert_eq!(desktop.status()["pid"], pid);
    assert!(call.loudest() < HISS_DB - 6.0, "{} dB", call.loudest());
}

#[test]
#[ignore = "needs a sound server"]
fn a_television_that_offers_truehd_changes_nothing() {
    let desktop = Desktop::new(Kind::PulseAudio);
    desktop.add_sink("tv formats=pcm;truehd-iec61937;dtshd-iec61937");
    assert!(desktop.run("pactl list sinks").contains("truehd"));
    assert!(desktop.run("declack live --list").contains("  tv\n"));
    let _sound = play_hiss(&desktop);
    desktop.run("declack live --install --limit 20");
    Call::start(&desktop).wait_for_level(HISS_DB - 20.0);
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
    assert!(desktop.our_modules().is_empty() && !desktop.path(ENTRY).exists());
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

    let mut desktop = Desktop::without_sound();
    desktop.write("ladspa/libdeclack_plugin.so", fs::read(plugin).unwrap());
    desktop.write("pipewire/pipewire.conf.d/declack.conf", chain.unwrap());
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
    command.env(
        "PULSE_SERVER",
        format!("unix:{}", desktop.path("absent").display()),
    );
    let mut live = crate::desktop::Process::start(&mut command);
    live.wait_to_say("latency");
    crate::sound::assert_unchanged(&desktop, "speakers.monitor");
    live.signal("INT");
    assert!(live.wait().success());
}
