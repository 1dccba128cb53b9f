//! `--service`, and the two helper processes: a guard that restarts a killed service, and one that
//! removes a silent microphone.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use declack::{Controls, Method};
use declack_live::control::{Address, Inbox, Request};
use declack_live::{Mode, Profiles, Service, Settings, VIRTUAL_MICROPHONE, connect_to_server};

use super::autostart::Entry;
use super::{LiveArgs, remote};
use crate::console::say;
use crate::interrupt::stop_flag;

/// Feeds the virtual microphone until it is stopped.
pub fn serve(args: &LiveArgs) -> Result<()> {
    let stop = stop_flag()?;
    let entry = Entry::locate()?;
    let is_installed = || entry.exists().unwrap_or(false);
    // At login nobody reads errors, and with no virtual microphone calls would take the real one.
    let profiles = if is_installed() {
        Profiles::read_or_none(&args.engine.profiles)
    } else {
        connect_to_server()?;
        args.profiles()?
    };
    // Read now, because it names a deleted file once declack has been upgraded.
    let program = std::env::current_exe()?;
    let mut service = Service::new(Mode::Background, args.settings(), profiles)?;
    let mut guard: Option<Guard> = None;
    let mut last_problem = None;
    while !stop.load(Relaxed) && service.step()? {
        let status = service.status();
        let wanted = command(&program, &status.settings);
        if !guard.as_mut().is_some_and(|guard| guard.would_run(&wanted)) && is_installed() {
            guard = Guard::start(wanted).ok();
        }
        if status.problem != last_problem {
            (status.problem.iter()).for_each(|problem| say(format_args!("declack: {problem}")));
            last_problem = status.problem;
        }
    }
    drop(guard);
    finish(service);
    Ok(())
}

/// The command that runs the service with these settings.
pub fn command(program: &Path, settings: &Settings) -> Vec<OsString> {
    let mut command = vec![program.into(), "live".into(), "--service".into()];
    for profile in &settings.profiles {
        command.extend(["--profile".into(), profile.into()]);
    }
    let Settings {
        method,
        sensitivity,
        ..
    } = settings;
    // `default` is the system's default when it was given, which the service has remembered.
    let input = settings.input.as_ref().filter(|&input| input != "default");
    let options = [
        input.map(|input| format!("--input={input}")),
        (method != Method::FOR_STREAMS.name()).then(|| format!("--method={method}")),
        settings.keep_background.then(|| "--keep-background".into()),
        settings.limit_db.map(|limit| format!("--limit={limit}")),
        (*sensitivity != Controls::default().sensitivity)
            .then(|| format!("--sensitivity={sensitivity}")),
    ];
    command.extend(options.into_iter().flatten().map(OsString::from));
    command
}

/// Starts a command in a process group of its own, so that it outlives the terminal.
pub fn detach(command: &[OsString]) -> std::io::Result<Child> {
    Command::new(&command[0])
        .args(&command[1..])
        .current_dir("/")
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

/// Ends a service. A virtual microphone that is in use stays until it no longer is.
pub fn finish(service: Service) {
    let listeners = service.finish();
    if !listeners.is_empty() {
        say(format_args!(
            "{VIRTUAL_MICROPHONE:?} stays, silent, for as long as it is in use by: {}.",
            remote::listeners(&listeners)
        ));
        // If this fails, the microphone stays until the next run, or `--uninstall`.
        let _ = detach(&["/proc/self/exe", "live", "--remove-when-unused"].map(OsString::from));
    }
}

pub fn remove_when_unused() -> Result<()> {
    const LOOK_AGAIN: Duration = Duration::from_secs(1);
    let mut server = connect_to_server()?;
    while !server.listeners()?.is_empty() {
        if Address::Microphone.ask(&Request::Status)?.is_some() {
            return Ok(());
        }
        server.wait_for_change(LOOK_AGAIN);
    }
    // This fails if a new service has taken the microphone over.
    let _inbox = Inbox::open(Address::Microphone)?;
    server.remove_microphone()?;
    Ok(())
}

/// A shell that reads a command from a pipe, and runs it when the pipe closes. That happens only if
/// this process dies without dropping the guard.
struct Guard {
    shell: Child,
    command: Vec<OsString>,
}

impl Guard {
    /// The pause keeps a service that always crashes from taking a whole core.
    const SCRIPT: &str =
        r#"while IFS= read -r word; do set -- "$@" "$word"; done; sleep 0.3; exec "$@""#;

    fn start(command: Vec<OsString>) -> std::io::Result<Self> {
        let lines = command.iter().map(|word| word.as_bytes());
        if lines.clone().any(|line| line.contains(&b'\n')) {
            return Err(std::io::ErrorKind::InvalidInput.into());
        }
        let text: Vec<u8> = lines.flat_map(|line| [line, b"\n"].concat()).collect();
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", Self::SCRIPT, "declack-guard"]);
        let mut guard = Self {
            shell: shell.stdin(Stdio::piped()).spawn()?,
            command,
        };
        (guard.shell.stdin.iter_mut()).try_for_each(|pipe| pipe.write_all(&text))?;
        Ok(guard)
    }

    fn would_run(&mut self, command: &[OsString]) -> bool {
        self.command == command && matches!(self.shell.try_wait(), Ok(None))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let _ = self.shell.kill();
            let _ = self.shell.wait();
        }
    }
}
