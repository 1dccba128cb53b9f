//! `--install` and `--uninstall`.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use declack_live::control::{Address, Request};
use declack_live::{
    Choice, Direction, Error, Rule, Settings, Status, VIRTUAL_MICROPHONE, connect_to_server,
};

use super::autostart::{self, Entry};
use super::{LiveArgs, background};
use crate::console::say;

/// How long another declack process may take to start or to stop, and how often that is checked.
const HANDOVER: Duration = Duration::from_secs(20);
const LOOK_AGAIN: Duration = Duration::from_millis(50);

/// Starts the service, or sends the settings to the one that is running. The virtual microphone is
/// never removed on the way.
pub fn install(args: &LiveArgs) -> Result<()> {
    // All that can be checked is checked before anything is changed.
    let entry = Entry::locate()?;
    let was_installed = entry.exists()?;
    let mut settings = lasting_settings(args)?;
    let mut server = connect_to_server()?;
    let running = Address::Microphone.ask(&Request::Status)?;
    let otherwise = match was_installed || running.is_some() {
        true => Rule::Remembered,
        false => Rule::Usual,
    };
    let mut choice = Choice::load(Rule::new(args.input.as_deref(), otherwise));
    match choice.update(&server.devices(Direction::Input)?, Instant::now()) {
        Ok(_) | Err(Error::Absent(_)) => {}
        Err(error) => return Err(error.into()),
    }
    if let Some(name) = settings.input.as_mut().filter(|name| *name != "default")
        && let Some(microphone) = choice.microphone()
    {
        name.clone_from(&microphone.id);
    }
    let command = background::command(&std::env::current_exe()?, &settings);
    let text = autostart::text(&command)?;

    let is_current =
        |status: &Status| status.background && status.version == env!("CARGO_PKG_VERSION");
    let status = if running.as_ref().is_some_and(is_current) {
        let status = Address::Microphone.ask(&Request::Configure(settings))?;
        entry.write(&text)?;
        status.context("the running `declack live` has just stopped; try again")?
    } else {
        stop_running()?;
        // Made here, so that a failure reaches the user. The service takes it over.
        server.keep_microphone()?;
        drop(server);
        let started = start(&mut choice, &entry, &text, &command);
        if started.is_err() && !was_installed {
            entry.remove()?;
            let mut server = connect_to_server()?;
            if server.listeners()?.is_empty() {
                server.remove_microphone()?;
            }
        }
        started?
    };
    say(format_args!(
        "Choose {VIRTUAL_MICROPHONE:?} in your calls. It cleans {:?}.\n\
         It starts at each login, from {}. `declack live --uninstall` removes it.",
        status
            .microphone
            .map(|it| it.description)
            .unwrap_or_default(),
        entry.path.display()
    ));
    (status.problem.iter()).for_each(|problem| say(format_args!("declack: warning: {problem}")));
    Ok(())
}

pub fn uninstall() -> Result<()> {
    let had_entry = Entry::locate()?.remove();
    let mut was_running = stop_running()?;
    // With no server there is no microphone either.
    if let Ok(mut server) = connect_to_server() {
        let listeners = server.listeners()?;
        if server.remove_microphone()? {
            was_running = true;
            if !listeners.is_empty() {
                let names = super::remote::listeners(&listeners);
                say(format_args!("It was in use, and is cut off from: {names}."));
            }
        }
    }
    Choice::forget();
    say(if had_entry? || was_running {
        "The virtual microphone is removed."
    } else {
        "There is no virtual microphone to remove."
    });
    Ok(())
}

/// The user's options, checked, in a form that means the same from any folder.
fn lasting_settings(args: &LiveArgs) -> Result<Settings> {
    let mut settings = args.settings();
    settings.check()?;
    args.profiles()?;
    for profile in &mut settings.profiles {
        ensure!(
            profile.is_file(),
            "{profile:?} is not a file that can be read at each login"
        );
        *profile = std::path::absolute(&profile)?;
    }
    Ok(settings)
}

fn start(
    choice: &mut Choice,
    entry: &Entry,
    text: &str,
    command: &[std::ffi::OsString],
) -> Result<Status> {
    choice.save()?;
    entry.write(text)?;
    background::detach(command).context("cannot start the background process")?;
    let has_started = |status: &Status| status.microphone.is_some();
    wait_for(|| {
        Ok(Address::Microphone
            .ask(&Request::Status)?
            .filter(has_started))
    })
    .context("`declack live --service` did not start; run it to see why")
}

/// Says whether a service was running. The virtual microphone stays, silent.
fn stop_running() -> Result<bool> {
    let was_running = Address::Microphone.ask(&Request::Stop)?.is_some();
    wait_for(|| {
        Ok(Address::Microphone
            .ask(&Request::Stop)?
            .is_none()
            .then_some(()))
    })
    .context("the running `declack live` did not stop")?;
    Ok(was_running)
}

fn wait_for<T>(look: impl Fn() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    while start.elapsed() < HANDOVER {
        if let Some(found) = look()? {
            return Ok(found);
        }
        sleep(LOOK_AGAIN);
    }
    bail!("timed out")
}
