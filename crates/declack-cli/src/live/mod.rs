//! `declack live`: a microphone, cleaned, to an output device or a virtual microphone.

#[cfg(target_os = "linux")]
mod autostart;
mod bridge;
mod host;
mod lesson;
mod meter;
#[cfg(any(not(target_os = "linux"), feature = "alsa"))]
mod native;
#[cfg(target_os = "linux")]
mod pulse;
#[cfg(target_os = "linux")]
mod service;
mod session;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use anyhow::Result;
use declack::Config;

use self::host::{CHECK_INTERVAL, Device, Direction, Host};
pub use self::lesson::MicArgs;
use self::meter::StatusLine;
use self::session::Session;
use crate::args::EngineArgs;
use crate::console::{print, say};
use crate::interrupt::stop_flag;
use crate::{clock, profile};

const EXAMPLES: &str = "\
Without --profile, your default profile is used if you have taught one.

Examples:
  Teach it your keyboard, and listen to the result on headphones:
    declack learn --mic 10
    declack live --output default

  On Linux, offer \"declack microphone\" to calls until Ctrl-C, or for good:
    declack live
    declack live --install";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct LiveArgs {
    /// The microphone: its name, or part of it [default: the system's]
    #[arg(short, long, value_name = "DEVICE")]
    input: Option<String>,

    /// Play to this device, or to `default`; wear headphones. Without it, Linux gets a virtual
    /// microphone
    #[arg(short, long, value_name = "DEVICE", group = "task")]
    #[cfg_attr(not(target_os = "linux"), arg(required_unless_present = "list"))]
    output: Option<String>,

    /// List the inputs and outputs
    #[arg(long, group = "task")]
    list: bool,

    /// Keep the virtual microphone running in the background, now and at each login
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

    #[command(flatten)]
    engine: EngineArgs,
}

impl LiveArgs {
    /// Takes the default profile, if there is one and no other is named.
    fn config(&self) -> Result<Config> {
        let mut config = self.engine.config(declack::Method::FOR_STREAMS)?;
        if config.profiles.is_empty()
            && let Ok(default) = profile::default_path()
            && default.exists()
        {
            config.profiles.push(profile::load(&default)?);
        }
        Ok(config)
    }
}

pub fn run(args: &LiveArgs) -> Result<()> {
    if args.list {
        return list(&mut *host::connect()?);
    }
    #[cfg(target_os = "linux")]
    if args.output.is_none() {
        return virtual_microphone(args);
    }
    let config = args.config()?;
    let mut host = host::connect()?;
    let input = host::choose(&mut *host, Direction::Input, args.input.as_deref())?;
    let output = host::choose(&mut *host, Direction::Output, args.output.as_deref())?;
    watch(&*host, [&input, &output], &config, &*stop_flag()?)
}

#[cfg(target_os = "linux")]
fn virtual_microphone(args: &LiveArgs) -> Result<()> {
    use self::pulse::virtual_mic::VirtualMic;

    if args.install {
        service::install(args)
    } else if args.uninstall {
        service::uninstall()
    } else if args.service {
        service::serve(args, &*stop_flag()?)
    } else {
        let config = args.config()?;
        let mut server = pulse::Server::connect()?;
        let input = host::choose(&mut server, Direction::Input, args.input.as_deref())?;
        let stop = stop_flag()?;
        let _mic = VirtualMic::claim()?;
        watch(&server, [&input, &VirtualMic::feed()], &config, &stop)
    }
}

fn list(host: &mut dyn Host) -> Result<()> {
    print(format!(
        "Inputs:{}\nOutputs:{}\n",
        host::table(&host.devices(Direction::Input)?),
        host::table(&host.devices(Direction::Output)?),
    ))
}

/// Runs a session, with its meter, until `stop` is set.
fn watch(host: &dyn Host, devices: [&Device; 2], config: &Config, stop: &AtomicBool) -> Result<()> {
    let [input, output] = devices;
    let mut session = Session::start(host, input, output, config)?;
    say(format_args!(
        "Cleaning {:?} into {:?}, {}. Ctrl-C stops.",
        input.description,
        output.description,
        if config.profiles.is_empty() {
            "untaught"
        } else {
            "with your profile"
        }
    ));
    let start = Instant::now();
    let mut status = StatusLine::new();
    let mut last = session.read()?;
    while !stop.load(Relaxed) {
        std::thread::sleep(CHECK_INTERVAL);
        let reading = session.read()?;
        status.show(meter::levels(&reading, reading.hits > last.hits));
        last = reading;
    }
    drop(status);
    say(format_args!(
        "Stopped after {}. Hits: {}. Dropouts: {}. Latency: {} ms, of which cleaning takes {} ms.",
        clock::length(start.elapsed().as_secs_f64()),
        last.hits,
        last.dropouts,
        last.latency.as_millis(),
        session.engine_latency.as_millis(),
    ));
    Ok(())
}
