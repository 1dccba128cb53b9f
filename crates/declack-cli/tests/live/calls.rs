//! Whatever happens in a call, it hears the chosen microphone, cleaned, or silence.

use crate::desktop::{Desktop, Kind, wait_until};
use crate::service::{ENTRY, Observe, start_live};
use crate::sound::{Call, HISS_DB, noise, play_hiss};

on_both_servers!(
    settings_change_in_mid_call,
    it_keeps_to_the_chosen_microphone,
    a_microphone_that_is_plugged_in_does_not_take_the_call,
    it_returns_after_a_kill_and_after_a_long_absence_of_the_server,
    stopping_never_hands_a_call_the_real_microphone,
);

/// Hiss this loud has not been cleaned.
const RAW_DB: f32 = HISS_DB - 6.0;

/// Adds a silent microphone that comes first in the server's list.
fn add_webcam(desktop: &Desktop) {
    desktop.unplug("mic");
    desktop.plug_in("webcam", "speakers");
    desktop.plug_in("mic", "room");
}

fn settings_change_in_mid_call(kind: Kind) {
    let desktop = Desktop::new(kind);
    desktop.plug_in("second", "room");
    desktop.make_default("mic");
    let _sound = play_hiss(&desktop);
    desktop.run("declack live --install --limit 20");
    assert_eq!(desktop.open_microphones(), [""; 0]);
    let (modules, pid) = (desktop.our_modules(), desktop.status()["pid"].clone());
    let mut call = Call::start(&desktop);
    call.wait_for_level(HISS_DB - 20.0);

    desktop.run("declack live --install --limit 12");
    call.wait_for_level(HISS_DB - 12.0);
    desktop.run("declack live --install --limit 20 --input second");
    desktop.wait_for_microphone("second");
    call.wait_for_level(HISS_DB - 20.0);
    let profile = declack::learn(&noise(6).repeat(2), 16_000, 1).unwrap();
    desktop.write("declack/default.declack", profile.to_bytes());
    wait_until("the lesson", || desktop.status()["profiles"][0].is_string());
    desktop.write("declack/default.declack", "damaged");
    wait_until("the complaint", || desktop.status()["problem"].is_string());
    desktop.write("declack/default.declack", profile.to_bytes());
    desktop.refusal("declack live --install --input absent");
    desktop.refusal("declack live --install --method omlsa --keep-background");
    call.wait_for_level(HISS_DB - 20.0);
    assert!(call.loudest() < RAW_DB, "{} dB", call.loudest());

    // `omlsa` lets the hiss through until it has learned it.
    desktop.run("declack live --install --limit 9 --method omlsa");
    call.wait_for_level(HISS_DB - 9.0);
    desktop.run("declack live --bypass");
    call.wait_for_level(HISS_DB);
    assert!(desktop.run("declack live --status").contains("Bypassed"));
    desktop.run("declack live --bypass");
    desktop.run("declack live --bypass off");
    call.wait_for_level(HISS_DB - 9.0);

    let status = desktop.status();
    assert_eq!((desktop.our_modules(), &status["pid"]), (modules, &pid));
    assert_eq!(status["microphone"]["id"], "second");
    assert_eq!(status["settings"]["limit_db"], 9.0);
    assert_eq!(status["listeners"][0]["application"], "call");
    assert!((30..500).contains(&status["latency_ms"].as_u64().unwrap()));
    let may_be_real_time = desktop.output("chrt --rr 5 true").status.success();
    assert_eq!(status["real_time"], may_be_real_time);
    drop(call);
    wait_until("the microphone to close", || {
        desktop.open_microphones().is_empty()
    });
}

fn it_keeps_to_the_chosen_microphone(kind: Kind) {
    let mut desktop = Desktop::new(kind);
    add_webcam(&desktop);
    desktop.make_default("mic");
    desktop.run("declack live --install");
    desktop.make_default("declack");
    desktop.run("declack live --install -k");
    let call = Call::start(&desktop);
    desktop.wait_for_microphone("mic");

    desktop.unplug("mic");
    desktop.wait_for_problem("\"USB-mic\" is not connected");
    assert_eq!(desktop.open_microphones(), [""; 0]);
    desktop.plug_in("mic", "room");
    desktop.wait_for_microphone("mic");
    drop(call);

    // The server restarts with the webcam as its default, before the service has seen it go.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let pid = desktop.signal_service("STOP");
    desktop.stop_server();
    desktop.start_server(kind);
    add_webcam(&desktop);
    desktop.make_default("webcam");
    desktop.run(&format!("kill -s CONT {pid}"));
    wait_until("the virtual microphone", || desktop.has_source("declack"));
    let call = Call::start(&desktop);
    desktop.wait_for_microphone("mic");
    drop(call);

    // At the next login the server's default is the webcam, and the microphone is slow to appear.
    desktop.signal_service("TERM");
    wait_until("the service's end", || desktop.status()["running"] == false);
    desktop.stop_server();
    desktop.start_server(kind);
    desktop.unplug("mic");
    desktop.plug_in("webcam", "speakers");
    desktop.make_default("webcam");
    assert!(
        desktop
            .start(&format!("gio launch {ENTRY}"))
            .wait()
            .success()
    );
    desktop.wait_for_problem("\"USB-mic\" is not connected");
    let _call = Call::start(&desktop);
    desktop.plug_in("mic", "room");
    desktop.wait_for_microphone("mic");
    assert_eq!(desktop.status()["settings"]["keep_background"], true);

    // A default that the user chooses is followed.
    wait_until("the webcam to be followed", || {
        desktop.make_default("declack");
        desktop.status();
        desktop.make_default("webcam");
        desktop.status()["microphone"]["id"] == "webcam"
    });
    desktop.wait_for_microphone("webcam");
}

/// With no other microphone, most servers make the virtual one their default for a while.
fn a_microphone_that_is_plugged_in_does_not_take_the_call(kind: Kind) {
    let desktop = Desktop::new(kind);
    let _sound = play_hiss(&desktop);
    desktop.run("declack live --install --limit 20");
    let unplug = || {
        desktop.unplug("mic");
        wait_until("the stand-in default", || {
            desktop.run("pactl get-default-source") != "mic\n"
        });
    };
    let plug_in = |call: &mut Call| {
        call.wait_for_silence();
        desktop.plug_in("mic", "room");
        wait_until("the usual default", || {
            desktop.run("pactl get-default-source") == "mic\n"
        });
        call.wait_for_level(HISS_DB - 20.0);
    };
    let mut call = Call::start(&desktop);
    call.wait_for_level(HISS_DB - 20.0);
    unplug();
    plug_in(&mut call);
    assert!(call.loudest() < RAW_DB, "{} dB", call.loudest());

    // A call that begins with the microphone unplugged is moved to it, and must be fetched back.
    drop(call);
    unplug();
    plug_in(&mut Call::start(&desktop));
}

fn it_returns_after_a_kill_and_after_a_long_absence_of_the_server(kind: Kind) {
    let mut desktop = Desktop::new(kind);
    let sound = play_hiss(&desktop);
    desktop.run("declack live --install --limit 12");
    desktop.run("declack live --install --limit 20");
    let mut call = Call::start(&desktop);
    for _ in 0..2 {
        call.wait_for_level(HISS_DB - 20.0);
        let killed = desktop.signal_service("KILL");
        wait_until("a new service", || {
            (desktop.status()["pid"].as_u64()).is_some_and(|pid| pid != killed)
        });
    }
    call.wait_for_level(HISS_DB - 20.0);
    assert!(call.loudest() < RAW_DB, "{} dB", call.loudest());
    drop((call, sound));

    desktop.stop_server();
    desktop.wait_for_problem("no PipeWire or PulseAudio server");
    std::thread::sleep(std::time::Duration::from_secs(36));
    desktop.start_server(kind);
    let _sound = play_hiss(&desktop);
    wait_until("the virtual microphone", || desktop.has_source("declack"));
    Call::start(&desktop).wait_for_level(HISS_DB - 20.0);
}

fn stopping_never_hands_a_call_the_real_microphone(kind: Kind) {
    let desktop = Desktop::new(kind);
    let _sound = play_hiss(&desktop);
    let mut live = start_live(&desktop, "--limit 20");
    let mut call = Call::start(&desktop);
    call.wait_for_level(HISS_DB - 20.0);
    desktop.unplug("mic");
    live.wait_to_say("is silent for now");
    call.wait_for_silence();
    desktop.plug_in("mic", "room");
    call.wait_for_level(HISS_DB - 20.0);

    // The background takes over from the terminal, and the terminal from a stopped service.
    desktop.run("declack live --install --limit 12");
    assert!(live.wait().success());
    call.wait_for_level(HISS_DB - 12.0);
    desktop.signal_service("TERM");
    wait_until("the service's end", || desktop.status()["running"] == false);
    call.wait_for_silence();
    let mut live = start_live(&desktop, "--limit 20");
    call.wait_for_level(HISS_DB - 20.0);
    live.signal("INT");
    assert!(live.wait().success());
    assert!(
        live.stderr().contains("in use by: call."),
        "{}",
        live.stderr()
    );
    call.wait_for_silence();
    assert!(call.loudest() < RAW_DB, "{} dB", call.loudest());
    drop(call);
    wait_until("the microphone's removal", || {
        desktop.our_modules().is_empty()
    });

    desktop.run("declack live --install");
    let mut call = Call::start(&desktop);
    wait_until("the call", || desktop.status()["microphone_open"] == true);
    desktop.run("declack live --uninstall");
    call.process.wait();
    assert!(call.loudest() < RAW_DB, "{} dB", call.loudest());
    assert!(desktop.our_modules().is_empty() && !desktop.path(ENTRY).exists());
    assert_eq!(desktop.status()["running"], false);
    desktop.run("declack live --uninstall");
}
