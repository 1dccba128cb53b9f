//! `declack live`: a microphone, cleaned, to an output device or a virtual microphone.

#[cfg(target_os = "linux")]
mod autostart;
#[cfg(target_os = "linux")]
mod background;
mod foreground;
#[cfg(target_os = "linux")]
mod install;
mod keys;
mod lesson;
mod meter;
mod remote;

use anyhow::Result;
use declack::Method;
use declack_live::{Direction, Mode, Profiles, Settings, device};

pub use self::lesson::MicArgs;
use crate::args::EngineArgs;
use crate::console::print;
use crate::profile;

const EXAMPLES: &str = "\
Without --profile, your default profile is used if you have taught one.

Examples:
  Teach it your keyboard, and listen to the result on headphones:
    declack learn --mic 10
    declack live --output default

  On Linux, offer \"declack microphone\" to calls until Ctrl-C, or for good:
    declack live
    declack live --install

  Change a setting in mid-call, see what is running, and turn cleaning off or on again:
    declack live --install --limit 30
    declack live --status
    declack live --bypass";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct LiveArgs {
    /// The microphone: its name, or part of it [default: the system's]
    #[arg(short, long, value_name = "DEVICE")]
    input: Option<String>,

    /// Play to this device, or to `default`; wear headphones. Without it, Linux gets a virtual
    /// microphone
    #[arg(short, long, value_name = "DEVICE", group = "task")]
    #[cfg_attr(not(target_os = "linux"), arg(required_unless_present_any = ["list", "status", "bypass"]))]
    output: Option<String>,

    /// List the inputs and outputs
    #[arg(long, group = "task")]
    list: bool,

    /// Say what is running, on which microphone, with which settings
    #[arg(long, group = "task")]
    status: bool,

    /// Print the status as JSON
    #[arg(long, requires = "status")]
    json: bool,

    /// Have the running declack pass the microphone on as it is, or clean it again
    #[arg(long, value_name = "STATE", group = "task")]
    #[arg(num_args = 0..=1, default_missing_value = "toggle")]
    bypass: Option<remote::Turn>,

    /// Keep the virtual microphone running in the background, now and at each login. Run it again
    /// to change the options, even in a call
    #[cfg(target_os = "linux")]
    #[arg(long, group = "task")]
    install: bool,

    /// Stop the virtual microphone, and undo --install
    #[cfg(target_os = "linux")]
    #[arg(long, group = "task")]
    uninstall: bool,

    /// Run as --install does: no meter, and the microphone open only while something records
    #[cfg(target_os = "linux")]
    #[arg(long, group = "task")]
    service: bool,

    /// Remove a silent virtual microphone once nothing listens to it
    #[cfg(target_os = "linux")]
    #[arg(long, group = "task", hide = true)]
    remove_when_unused: bool,

    #[command(flatten)]
    engine: EngineArgs,
}

impl LiveArgs {
    fn settings(&self) -> Settings {
        let engine = &self.engine;
        let method = engine.method.unwrap_or(Method::FOR_STREAMS);
        Settings::new(
            self.input.clone(),
            engine.profiles.clone(),
            method,
            engine.controls(),
        )
    }

    fn profiles(&self) -> Result<Profiles> {
        Profiles::read_with(&self.engine.profiles, profile::load)
    }
}

pub fn run(args: &LiveArgs) -> Result<()> {
    #[cfg(target_os = "linux")]
    if args.install {
        return install::install(args);
    } else if args.uninstall {
        return install::uninstall();
    } else if args.service {
        return background::serve(args);
    } else if args.remove_when_unused {
        return background::remove_when_unused();
    }
    if args.list {
        list()
    } else if args.status {
        remote::status(args.json)
    } else if let Some(turn) = args.bypass {
        remote::bypass(turn)
    } else {
        let mode = args.output.clone().map_or(Mode::Foreground, Mode::Output);
        let mut service = declack_live::Service::new(mode, args.settings(), args.profiles()?)?;
        let outcome = foreground::watch(&mut service);
        #[cfg(target_os = "linux")]
        background::finish(service);
        outcome
    }
}

fn list() -> Result<()> {
    let mut host = declack_live::connect()?;
    print(format!(
        "Inputs:{}\nOutputs:{}\n",
        device::table(&host.devices(Direction::Input)?),
        device::table(&host.devices(Direction::Output)?),
    ))
}
