//! A thread, with a connection of its own, that moves audio between a stream and its callback.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::connection::Connection;
use super::ffi::ChannelMap;
use super::stream::{Buffering, Stream};
use crate::audio::{Cushion, Downmix};
use crate::{Callback, Device, Direction, Error, Health, Loss};

/// Seconds of audio passed at a time: about the least that PipeWire allows its PulseAudio clients.
pub const BLOCK: f64 = 0.005;
/// The server is asked for a new cushion once that has changed by this many seconds.
const CUSHION_STEP: f64 = 0.002;
/// The wait between looks for input that the server is already asking for.
const LOOK_AGAIN: Duration = Duration::from_millis(1);
/// The most seconds that the server keeps for a stalled stream. It bounds the work of catching up.
const MOST_BUFFERED: f64 = 1.0;
/// The most frames handed to the callback at a time.
const MAX_FRAMES: usize = 8192;
/// The longest wait for the server between looks at the stop flag.
const TURN: Duration = Duration::from_millis(50);

/// Stops the stream when dropped.
pub struct Pump {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Pump {
    pub fn start(
        device: &Device,
        callback: Box<dyn Callback>,
        health: Arc<Health>,
    ) -> Result<Self, Error> {
        let stop = Arc::<AtomicBool>::default();
        let mut worker = Worker {
            device: device.clone(),
            callback,
            health,
            stop: stop.clone(),
        };
        let (sender, opened) = mpsc::channel();
        let work = move || {
            worker.health.note_thread();
            let outcome = worker.run(|| drop(sender.send(Ok(()))));
            let cause = match &outcome {
                Ok(()) => "it was unplugged or removed",
                Err(_) => "the sound server stopped",
            };
            worker.health.end(Loss::Gone(cause.into()));
            // This is heard only if the stream never opened.
            let _ = sender.send(outcome);
        };
        let thread = thread::Builder::new().name(format!("declack {}", device.direction));
        let refused = |cause: &dyn std::error::Error| Error::Refused(cause.to_string());
        let pump = Self {
            stop,
            thread: Some(thread.spawn(work).map_err(|error| refused(&error))?),
        };
        opened.recv().map_err(|error| refused(&error))??;
        Ok(pump)
    }
}

impl Drop for Pump {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    device: Device,
    callback: Box<dyn Callback>,
    health: Arc<Health>,
    stop: Arc<AtomicBool>,
}

impl Worker {
    /// Returns when it is stopped or the stream ends.
    fn run(&mut self, on_open: impl FnOnce()) -> Result<(), Error> {
        let connection = Connection::open()?;
        let channels = self.channels(&connection)?;
        let stream = Stream::open(
            &connection,
            &self.device,
            &channels,
            &buffering(Cushion::default().seconds()),
        )?;
        on_open();
        match self.device.direction {
            Direction::Input => self.record(&connection, &stream, channels.channels.into()),
            Direction::Output => self.play(&connection, &stream),
        }
    }

    /// An input is opened with all its channels, because the server would average them.
    fn channels(&self, connection: &Connection) -> Result<ChannelMap, Error> {
        if self.device.direction == Direction::Output {
            return Ok(ChannelMap {
                channels: 1,
                ..ChannelMap::default()
            });
        }
        let inputs = connection.devices(Direction::Input)?;
        let input = inputs.iter().find(|input| input.name == self.device.id);
        (input.map(|input| input.channel_map))
            .ok_or_else(|| Error::Refused("it has been removed".into()))
    }

    fn goes_on(&self, stream: &Stream) -> bool {
        !self.stop.load(Relaxed) && stream.is_on_its_device()
    }

    fn record(
        &mut self,
        connection: &Connection,
        stream: &Stream,
        channels: usize,
    ) -> Result<(), Error> {
        let mut downmix = Downmix::new(self.device.rate, channels);
        let mut interleaved = Vec::with_capacity(MAX_FRAMES * channels);
        let mut mono = vec![0.0; MAX_FRAMES];
        while self.goes_on(stream) {
            while stream.read(&mut interleaved) {
                for frames in interleaved.chunks(MAX_FRAMES * channels) {
                    let mono = &mut mono[..frames.len() / channels];
                    downmix.mix(frames, mono);
                    self.callback.process(mono);
                }
                interleaved.clear();
                self.health.note_activity();
                self.note_latency(stream, 0.0);
            }
            connection.turn(TURN)?;
        }
        Ok(())
    }

    fn play(&mut self, connection: &Connection, stream: &Stream) -> Result<(), Error> {
        let mut block = vec![0.0; MAX_FRAMES];
        let (clock, mut cushion) = (Instant::now(), Cushion::default());
        let mut cushion_asked = cushion.seconds();
        while self.goes_on(stream) {
            let wanted = stream.wanted().min(MAX_FRAMES);
            let count = self.callback.fill_some(&mut block[..wanted]);
            if count > 0 {
                if !stream.write(&block[..count]) {
                    return Ok(());
                }
                self.health.note_activity();
                cushion.note_fed(clock.elapsed().as_secs_f64());
                self.note_latency(stream, cushion_asked);
            }
            if stream.has_run_dry() {
                self.health.count_dropout();
            }
            if (cushion.seconds() - cushion_asked).abs() >= CUSHION_STEP {
                cushion_asked = cushion.seconds();
                stream.set_buffering(&buffering(cushion_asked));
            }
            connection.turn(if stream.wanted() > 0 {
                LOOK_AGAIN
            } else {
                TURN
            })?;
        }
        Ok(())
    }

    fn note_latency(&self, stream: &Stream, queued_seconds: f64) {
        let device = stream
            .device_latency(self.device.direction)
            .unwrap_or_default();
        (self.health).set_latency(device + Duration::from_secs_f64(queued_seconds));
    }
}

fn buffering(cushion: f64) -> Buffering {
    Buffering {
        block: BLOCK,
        output: cushion,
        most: MOST_BUFFERED,
    }
}
