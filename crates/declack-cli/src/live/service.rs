//! The virtual microphone in the background, and the commands that install and remove it.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use declack::Config;

use super::LiveArgs;
use super::autostart::{self, Entry};
use super::host::{self, CHECK_INTERVAL, Device, Direction, Host};
use super::pulse::Server;
use super::pulse::virtual_mic::{DESCRIPTION, VirtualMic};
use super::session::Session;
use crate::args::EngineArgs;
use crate::console::say;

/// The wait before trying a server or a microphone again, and between looks for a signal when idle.
const RETRY: Duration = Duration::from_secs(1);
/// Tries at a missing server: enough for a login or a restart, and an end after a logout.
const SERVER_TRIES: u32 = 30;
/// Looks, one each [`CHECK_INTERVAL`], for another declack process to start or to stop.
const HANDOVER_CHECKS: u32 = 100;

pub fn install(args: &LiveArgs) -> Result<()> {
    // All that can be checked is checked before a working microphone is replaced.
    let entry = Entry::locate()?;
    entry.exists()?;
    let mut server = Server::connect()?;
    let input = host::choose(&mut server, Direction::Input, args.input.as_deref())?;
    declack::Stream::new(input.rate, 1, &args.config()?)?;
    let command = service_command(args, &input)?;
    let text = autostart::text(&command)?;

    entry.remove()?;
    stop_running(&mut server)?;
    // Made here, a microphone that cannot be made is reported to the user; the service adopts it.
    server.add_microphone()?;
    let started = entry
        .create(&text)
        .and_then(|()| start(&mut server, &command));
    if started.is_err() {
        server.remove_microphone()?;
        entry.remove()?;
    }
    started?;
    say(format_args!(
        "Choose {DESCRIPTION:?} in your calls. It cleans {:?}.\n\
         It starts at each login, from {}. `declack live --uninstall` removes it.",
        input.description,
        entry.path.display()
    ));
    Ok(())
}

pub fn uninstall() -> Result<()> {
    // The entry goes first, or the service would take the loss for a fault and start again.
    let had_entry = Entry::locate()?.remove();
    let was_running = match Server::connect() {
        Ok(mut server) => stop_running(&mut server)?,
        // The microphone lives in the server, so it has gone with it.
        Err(_) => false,
    };
    say(if had_entry? || was_running {
        "The virtual microphone is removed."
    } else {
        "There is no virtual microphone to remove."
    });
    Ok(())
}

/// The service with the user's options, in a form that means the same from any folder.
fn service_command(args: &LiveArgs, input: &Device) -> Result<Vec<OsString>> {
    let EngineArgs {
        profiles,
        method,
        keep_background,
        limit,
        sensitivity,
        link,
    } = &args.engine;
    let mut command = vec![
        std::env::current_exe()?.into(),
        "live".into(),
        "--service".into(),
    ];
    for profile in profiles {
        let path = std::path::absolute(profile)?;
        ensure!(
            path.is_file(),
            "{profile:?} is not a file that can be read at each login"
        );
        command.extend(["--profile".into(), path.into()]);
    }
    let is_named = args
        .input
        .as_ref()
        .is_some_and(|wanted| wanted != "default");
    let options = [
        is_named.then(|| format!("--input={}", input.id)),
        method.map(|method| format!("--method={method}")),
        sensitivity.map(|value| format!("--sensitivity={value}")),
        (*link != Default::default()).then(|| format!("--link={link}")),
        keep_background.then(|| "--keep-background".into()),
        limit.map(|limit| format!("--limit={limit}")),
    ];
    command.extend(options.into_iter().flatten().map(OsString::from));
    Ok(command)
}

fn start(server: &mut Server, command: &[OsString]) -> Result<()> {
    // In a process group of its own, it outlives the terminal.
    Command::new(&command[0])
        .args(&command[1..])
        .current_dir("/")
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .context("cannot start the background process")?;
    wait_for_owner(server, true)
        .context("`declack live --service` did not start; run it to see why")
}

/// Says whether there was a microphone. Its owner stops when it sees that it has gone.
fn stop_running(server: &mut Server) -> Result<bool> {
    let removed = server.remove_microphone()?;
    wait_for_owner(server, false).context("the running `declack live` did not stop")?;
    Ok(removed)
}

fn wait_for_owner(server: &mut Server, present: bool) -> Result<()> {
    for _ in 0..HANDOVER_CHECKS {
        if server.microphone_owner()?.is_some() == present {
            return Ok(());
        }
        sleep(CHECK_INTERVAL);
    }
    bail!("timed out")
}

/// Feeds the virtual microphone until it is removed or `stop` is set. Once installed, it waits for
/// a server that has not started yet or is restarting.
pub fn serve(args: &LiveArgs, stop: &AtomicBool) -> Result<()> {
    let mut service = Service {
        args,
        config: args.config()?,
        usual_input: None,
        last_complaint: String::new(),
    };
    let mut tries = 0;
    while !stop.load(Relaxed) {
        let outcome = VirtualMic::claim().and_then(|mic| {
            tries = 0;
            service.feed(mic, stop)
        });
        if outcome.is_ok() {
            break;
        }
        tries += 1;
        sleep(RETRY);
        if tries == SERVER_TRIES || !Entry::locate()?.exists().unwrap_or(false) {
            return outcome;
        }
    }
    Ok(())
}

struct Service<'a> {
    args: &'a LiveArgs,
    config: Config,
    /// The latest real microphone to be the default, for when the virtual one is made the default.
    usual_input: Option<String>,
    last_complaint: String,
}

impl Service<'_> {
    /// The real microphone is open only while an application records from the virtual one.
    fn feed(&mut self, mut mic: VirtualMic, stop: &AtomicBool) -> Result<()> {
        let mut session = None;
        // This notes the default. There need not be a microphone yet.
        let _ = self.input(&mut mic.server);
        while !stop.load(Relaxed) {
            match mic.is_in_use()? {
                None => break,
                Some(false) => {
                    session = None;
                    mic.wait_for_change(RETRY)?;
                }
                Some(true) => match self.keep_running(session.take(), &mut mic.server) {
                    Ok(running) => {
                        session = Some(running);
                        sleep(CHECK_INTERVAL);
                    }
                    Err(error) => {
                        self.complain(&error);
                        sleep(RETRY);
                    }
                },
            }
        }
        Ok(())
    }

    fn keep_running(&mut self, session: Option<Session>, server: &mut Server) -> Result<Session> {
        if let Some(mut session) = session {
            session.read()?;
            return Ok(session);
        }
        // Read afresh, a newly taught profile serves from the next call on.
        match self.args.config() {
            Ok(config) => self.config = config,
            Err(error) => self.complain(&error),
        }
        let input = self.input(server)?;
        Session::start(server, &input, &VirtualMic::feed(), &self.config)
    }

    fn input(&mut self, server: &mut Server) -> Result<Device> {
        let chosen = host::choose(server, Direction::Input, self.args.input.as_deref())?;
        if chosen.is_default || self.args.input.is_some() {
            self.usual_input = Some(chosen.id.clone());
            return Ok(chosen);
        }
        let mut inputs = server.devices(Direction::Input)?.into_iter();
        let usual = inputs.find(|input| Some(&input.id) == self.usual_input.as_ref());
        Ok(usual.unwrap_or(chosen))
    }

    fn complain(&mut self, error: &anyhow::Error) {
        let complaint = format!("declack: {error:#}");
        if complaint != self.last_complaint {
            say(&complaint);
            self.last_complaint = complaint;
        }
    }
}
