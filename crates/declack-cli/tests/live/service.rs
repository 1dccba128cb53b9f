//! The login entry and the control socket, and ways to see what a service is doing.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::desktop::{Desktop, Kind, Process, wait_until};
use crate::sound::{Call, HISS_DB, noise, play_hiss};

pub const ENTRY: &str = "autostart/declack.desktop";

pub fn start_live(desktop: &Desktop, options: &str) -> Process {
    let mut live = desktop.start(&format!("declack live {options}"));
    live.wait_to_say("latency");
    live
}

pub trait Observe {
    fn status(&self) -> Value;
    fn our_modules(&self) -> Vec<String>;
    /// The sources that declack records from, by the server's account.
    fn open_microphones(&self) -> Vec<String>;
    /// Returns the service's process ID.
    fn signal_service(&self, signal: &str) -> u64;

    #[track_caller]
    fn wait_for_microphone(&self, name: &str) {
        wait_until(name, || self.open_microphones() == [name]);
    }

    #[track_caller]
    fn wait_for_problem(&self, text: &str) {
        wait_until(text, || {
            (self.status()["problem"].as_str()).is_some_and(|problem| problem.contains(text))
        });
    }
}

impl Observe for Desktop {
    fn status(&self) -> Value {
        serde_json::from_str(&self.run("declack live --status --json")).unwrap()
    }

    fn our_modules(&self) -> Vec<String> {
        let modules = self.run("pactl list short modules");
        let ours = modules
            .lines()
            .filter(|line| line.contains("_name=declack"));
        ours.map(String::from).collect()
    }

    fn open_microphones(&self) -> Vec<String> {
        let list = |what| -> Vec<Value> {
            serde_json::from_str(&self.run(&format!("pactl --format=json list {what}"))).unwrap()
        };
        let (recorders, sources) = (list("source-outputs"), list("sources"));
        let ours =
            (recorders.iter()).filter(|it| it["properties"]["media.name"] == "Noise removal");
        ours.filter_map(|recorder| sources.iter().find(|it| it["index"] == recorder["source"]))
            .map(|source| source["name"].as_str().unwrap().to_owned())
            .collect()
    }

    fn signal_service(&self, signal: &str) -> u64 {
        let pid = self.status()["pid"].as_u64().unwrap();
        self.run(&format!("kill -s {signal} {pid}"));
        pid
    }
}

#[test]
#[ignore = "needs a sound server"]
fn the_login_entry_keeps_its_options_and_starts_even_without_its_profile() {
    const PROFILE: &str = "100% \"my\" $HOME `keys` \\ 'é';%u.declack";
    let desktop = Desktop::new(Kind::PulseAudio);
    let profile = declack::learn(&noise(6).repeat(2), 16_000, 1).unwrap();
    desktop.write(PROFILE, profile.to_bytes());
    let mut install = desktop
        .command("declack live --install --input USB --limit 12 --sensitivity 0.7 --profile");
    assert!(Process::start(install.arg(PROFILE)).wait().success());
    let settings = desktop.status()["settings"].clone();
    assert_eq!(settings["sensitivity"], 0.7);
    let entry = fs::read(desktop.path(ENTRY)).unwrap();
    desktop.run("declack live --uninstall");
    desktop.write(ENTRY, entry);
    fs::remove_file(desktop.path(PROFILE)).unwrap();

    // GLib starts the entry as a desktop does at login.
    assert!(
        desktop
            .start(&format!("gio launch {ENTRY}"))
            .wait()
            .success()
    );
    desktop.wait_for_problem(PROFILE);
    let _sound = play_hiss(&desktop);
    Call::start(&desktop).wait_for_level(HISS_DB - 12.0);
    desktop.write(PROFILE, profile.to_bytes());
    let killed = desktop.signal_service("KILL");
    wait_until("the profile", || {
        let status = desktop.status();
        status["pid"] != killed && status["profiles"][0] == desktop.path(PROFILE).to_str().unwrap()
    });
    assert_eq!(desktop.status()["settings"], settings);
}

#[test]
#[ignore = "needs a sound server"]
fn the_socket_is_private_survives_nonsense_and_goes_with_the_logout() {
    use std::io::{Read, Write};
    let desktop = Desktop::new(Kind::PulseAudio);
    assert!(
        desktop
            .refusal("declack live --bypass")
            .contains("not running")
    );
    fs::create_dir(desktop.path("declack-live")).unwrap();
    let mut service = desktop.start("declack live --service");
    wait_until("the service", || desktop.status()["running"] == true);
    let folder = desktop.path("declack-live");
    assert_eq!(
        folder.metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );

    let connect = || std::os::unix::net::UnixStream::connect(folder.join("microphone")).unwrap();
    let _mute = connect();
    let (mut client, mut reply) = (connect(), String::new());
    client.write_all(b"hello\n").unwrap();
    client.read_to_string(&mut reply).unwrap();
    assert!(reply.contains("not understood"), "{reply}");
    assert_eq!(desktop.status()["running"], true);

    fs::remove_dir_all(folder).unwrap();
    assert!(service.wait().success());
    assert!(desktop.our_modules().is_empty());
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
        assert!(desktop.our_modules().is_empty());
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
