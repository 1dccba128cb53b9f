//! A user's home with a private sound server, which has only null devices.
//!
//! Sound played into `room` comes out of the microphone `mic`, and `speakers` is an output.
//! The servers are those first on `PATH`. A background service ends when the home is removed.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const DECLACK: &str = env!("CARGO_BIN_EXE_declack");
/// Far longer than anything takes, even on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(40);

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    PulseAudio,
    PipeWire,
}

/// A child that is killed when dropped.
pub struct Process {
    child: Child,
    log: tempfile::NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let child = command.stderr(log.reopen().unwrap()).spawn();
        let child = child.unwrap_or_else(|error| panic!("{}", missing(command, error)));
        Self { child, log }
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn wait_to_say(&mut self, text: &str) {
        wait_until(text, || {
            self.stderr().contains(text) || self.child.try_wait().unwrap().is_some()
        });
        assert!(self.stderr().contains(text), "{}", self.stderr());
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, name: &str) {
        let id = self.id().to_string();
        assert!(
            Command::new("kill")
                .args(["-s", name, &id])
                .status()
                .unwrap()
                .success()
        );
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        wait_until("the program's end", || {
            self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprint!("{}", self.stderr());
        }
    }
}

pub struct Desktop {
    servers: Vec<Process>,
    home: TempDir,
}

impl Desktop {
    pub fn without_sound() -> Self {
        Self {
            servers: Vec::new(),
            home: TempDir::new().unwrap(),
        }
    }

    pub fn new(kind: Kind) -> Self {
        let mut desktop = Self::without_sound();
        desktop.start_server(kind);
        desktop
    }

    pub fn start_server(&mut self, kind: Kind) {
        match kind {
            Kind::PulseAudio => self.daemon(
                "pulseaudio -n --exit-idle-time=-1 --use-pid-file=no \
 -L module-native-protocol-unix",
            ),
            Kind::PipeWire => {
                // WirePlumber 0.4 and 0.5, each with nothing that looks for real hardware.
                self.write(
                    "wireplumber/main.lua.d/90-enable-all.lua",
                    "load_module('metadata') device_defaults.enable()",
                );
                self.write("wireplumber/bluetooth.lua.d/90-enable-all.lua", "");
                self.write(
                    "wireplumber/wireplumber.conf.d/null.conf",
                    "wireplumber.profiles = { main = { hardware.audio = disabled \
                     hardware.bluetooth = disabled hardware.video-capture = disabled } }",
                );
                self.daemon("pipewire");
                wait_until("PipeWire", || self.output("pw-cli info 0").status.success());
                self.daemon("wireplumber");
                self.daemon("pipewire-pulse");
            }
        }
        wait_until("the sound server", || {
            self.output("pactl info").status.success()
        });
        for sink in [
            "room rate=44100 channels=1",
            "speakers rate=48000 channels=1",
        ] {
            self.add_sink(sink);
        }
        self.plug_in("mic", "room");
        self.make_default("mic");
    }

    pub fn stop_server(&mut self) {
        self.servers.clear();
    }

    /// Adds an output, given its name and any further arguments.
    pub fn add_sink(&self, sink: &str) {
        // Without this, PulseAudio's idle sinks take two seconds to start.
        let is_pipewire = self.run("pactl info").contains("PipeWire");
        let extra = if is_pipewire { "" } else { "norewinds=1" };
        self.run(&format!(
            "pactl load-module module-null-sink {extra} sink_name={sink} "
        ));
    }

    /// Adds a microphone that hears a sink.
    pub fn plug_in(&self, name: &str, sink: &str) {
        self.run(&format!(
            "pactl load-module module-remap-source master={sink}.monitor source_name={name} \
             channels=1 channel_map=mono master_channel_map=mono \
             source_properties=device.description=USB-{name}"
        ));
        wait_until(name, || self.has_source(name));
    }

    /// Unloads the module that made a device.
    pub fn unplug(&self, name: &str) {
        let modules = self.run("pactl list short modules");
        let line = modules
            .lines()
            .find(|line| line.contains(&format!("_name={name} ")));
        let index = line.unwrap().split('\t').next().unwrap();
        self.run(&format!("pactl unload-module {index}"));
    }

    pub fn make_default(&self, source: &str) {
        wait_until("the new default", || {
            self.output(&format!("pactl set-default-source {source}"));
            self.run("pactl get-default-source").trim() == source
        });
    }

    pub fn has_source(&self, name: &str) -> bool {
        self.run("pactl list short sources")
            .contains(&format!("\t{name}\t"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// A command, split at spaces, that can reach no server or bus but this desktop's.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = match words.next().unwrap() {
            "declack" => Command::new(DECLACK),
            program => Command::new(program),
        };
        let address = |scheme, name| format!("{scheme}{}", self.path(name).display());
        command
            .args(words)
            .current_dir(&self.home)
            .stdin(Stdio::null())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .envs(
                ["HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"].map(|name| (name, self.home.path())),
            )
            .env("ALSA_CONFIG_PATH", self.path("alsa.conf"))
            .env("LADSPA_PATH", self.path("ladspa"))
            .env("PULSE_SERVER", address("unix:", "pulse/native"))
            .env("DBUS_SESSION_BUS_ADDRESS", address("unix:path=", "no-bus"))
            .env("DBUS_SYSTEM_BUS_ADDRESS", address("unix:path=", "no-bus"));
        command
    }

    pub fn start(&self, line: &str) -> Process {
        Process::start(&mut self.command(line))
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        let output = self.output(line);
        assert!(
            output.status.success(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// The standard error of a command that must fail.
    #[track_caller]
    pub fn refusal(&self, line: &str) -> String {
        let mut process = self.start(line);
        assert!(!process.wait().success(), "{line} succeeded");
        process.stderr()
    }

    /// Records a source at 16 kHz, as a calling application would.
    pub fn record(&self, source: &str, channels: usize, seconds: usize) -> Vec<f32> {
        let path = self.path(&format!("{source}.f32"));
        let mut command = self.command(&format!(
            "parec --device={source} --format=float32le --rate=16000 --channels={channels} --latency-msec=30"
        ));
        let _recorder = Process::start(command.stdout(File::create(&path).unwrap()));
        let bytes = 4 * 16_000 * channels * seconds;
        wait_until("the recording", || {
            path.metadata().unwrap().len() >= bytes as u64
        });
        let recording = fs::read(path).unwrap();
        recording[..bytes]
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .collect()
    }

    pub fn output(&self, line: &str) -> Output {
        let mut command = self.command(line);
        command
            .output()
            .unwrap_or_else(|error| panic!("{}", missing(&command, error)))
    }

    fn daemon(&mut self, line: &str) {
        self.servers.push(self.start(line));
    }
}

fn missing(command: &Command, error: std::io::Error) -> String {
    format!(
        "this test needs {:?} (see .ci/live.apt): {error}",
        command.get_program()
    )
}

#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < TIMEOUT, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
