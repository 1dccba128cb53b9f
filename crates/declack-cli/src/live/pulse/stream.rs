//! A mono stream to or from the sound server, on a connection and a thread of its own.

use std::ffi::CString;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{
    ChannelMap, Command, CreatePlaybackStreamReply, CreateRecordStreamReply, LatencyParams,
    PlaybackLatency, PlaybackStreamParams, Prop, Props, ProtocolError, RecordLatency,
    RecordStreamParams, SampleFormat, SampleSpec,
};

use super::connection::{Connection, Message};
use crate::live::host::{BLOCKS_PER_SECOND, Callback, Device, Direction, Health};

const SAMPLE_BYTES: usize = size_of::<f32>();
const FORMAT: SampleFormat = if cfg!(target_endian = "little") {
    SampleFormat::Float32Le
} else {
    SampleFormat::Float32Be
};
/// Blocks that the server and the output device hold between them: one in the device, one being
/// asked for, and two against a late answer.
const OUTPUT_BLOCKS: u32 = 4;
/// The most samples handed to the callback at a time.
const MAX_BLOCK: usize = 8192;
/// Blocks between questions about the latency.
const LATENCY_INTERVAL: u32 = 25;

/// Stops the stream when dropped.
pub struct Stream {
    socket: UnixStream,
    thread: Option<JoinHandle<()>>,
}

impl Stream {
    pub fn start(device: &Device, callback: Callback, health: Arc<Health>) -> Result<Self> {
        let (mut connection, _) = Connection::open(c"declack")?;
        let (channel, wanted_bytes) = create(&mut connection, device)?;
        // The stream's owner notices a silent server.
        connection.socket().set_read_timeout(None)?;
        let socket = connection.socket().try_clone()?;
        let mut pump = Pump {
            connection,
            channel,
            direction: device.direction,
            rate: device.rate,
            callback,
            samples: vec![0.0; MAX_BLOCK],
            blocks: 0,
        };
        let thread = thread::Builder::new().name(format!("declack {}", device.direction));
        let thread = thread.spawn(move || match pump.run(wanted_bytes, &health) {
            Ok(()) => health.fail("it was unplugged or removed"),
            Err(ProtocolError::Io(_)) => health.fail("the sound server stopped"),
            Err(error) => health.fail(error),
        })?;
        Ok(Self {
            socket,
            thread: Some(thread),
        })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // This wakes the thread, unless the server has already hung up.
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Returns the stream's channel, and the bytes that the server wants at once.
fn create(connection: &mut Connection, device: &Device) -> Result<(u32, u32)> {
    let block_bytes = device.rate / BLOCKS_PER_SECOND * SAMPLE_BYTES as u32;
    let sample_spec = SampleSpec {
        format: FORMAT,
        channels: 1,
        sample_rate: device.rate,
    };
    let flags = StreamFlags {
        adjust_latency: true,
        // Moved when its device goes, a stream could put the microphone on the loudspeakers, or
        // record from our own output.
        no_move: true,
        ..StreamFlags::default()
    };
    let mut props = Props::new();
    props.set(Prop::MediaName, c"Noise removal");
    let name = Some(CString::new(device.id.as_str())?);
    Ok(if device.direction == Direction::Input {
        let reply: CreateRecordStreamReply =
            connection.ask(Command::CreateRecordStream(RecordStreamParams {
                sample_spec,
                channel_map: ChannelMap::mono(),
                source_name: name,
                buffer_attr: BufferAttr {
                    fragment_size: block_bytes,
                    ..BufferAttr::default()
                },
                flags,
                props,
                ..RecordStreamParams::default()
            }))?;
        (reply.channel, 0)
    } else {
        let reply: CreatePlaybackStreamReply =
            connection.ask(Command::CreatePlaybackStream(PlaybackStreamParams {
                sample_spec,
                channel_map: ChannelMap::mono(),
                sink_name: name,
                buffer_attr: BufferAttr {
                    target_length: OUTPUT_BLOCKS * block_bytes,
                    minimum_request_length: block_bytes,
                    ..BufferAttr::default()
                },
                flags,
                props,
                ..PlaybackStreamParams::default()
            }))?;
        (reply.channel, reply.requested_bytes)
    })
}

struct Pump {
    connection: Connection,
    channel: u32,
    direction: Direction,
    rate: u32,
    callback: Callback,
    samples: Vec<f32>,
    blocks: u32,
}

impl Pump {
    /// Serves the stream until the server kills it.
    fn run(&mut self, wanted_bytes: u32, health: &Health) -> Result<(), ProtocolError> {
        self.play(wanted_bytes)?;
        loop {
            match self.connection.receive()? {
                Message::Audio(bytes) => {
                    for bytes in bytes.chunks(MAX_BLOCK * SAMPLE_BYTES) {
                        let block = &mut self.samples[..bytes.len() / SAMPLE_BYTES];
                        for (sample, bytes) in block.iter_mut().zip(bytes.as_chunks().0) {
                            *sample = f32::from_ne_bytes(*bytes);
                        }
                        (self.callback)(block);
                    }
                    self.count_block(Command::GetRecordLatency)?;
                }
                Message::Command(Command::Request(request)) => {
                    self.play(request.length)?;
                    self.count_block(Command::GetPlaybackLatency)?;
                }
                Message::Command(Command::Reply) => health.set_latency(self.latency()?),
                Message::Command(
                    Command::PlaybackStreamKilled(_) | Command::RecordStreamKilled(_),
                ) => {
                    return Ok(());
                }
                Message::Command(_) => {}
            }
        }
    }

    fn play(&mut self, bytes: u32) -> Result<(), ProtocolError> {
        let wanted = bytes as usize / SAMPLE_BYTES;
        for start in (0..wanted).step_by(MAX_BLOCK) {
            let block = &mut self.samples[..MAX_BLOCK.min(wanted - start)];
            (self.callback)(block);
            (self.connection).send_audio(self.channel, bytemuck::cast_slice(block))?;
        }
        Ok(())
    }

    fn count_block(&mut self, ask: fn(LatencyParams) -> Command) -> Result<(), ProtocolError> {
        self.blocks = (self.blocks + 1) % LATENCY_INTERVAL;
        if self.blocks == 0 {
            self.connection.send(&ask(LatencyParams {
                channel: self.channel,
                now: SystemTime::now(),
            }))?;
        }
        Ok(())
    }

    /// The device's latency plus the server's queue, from the reply just received.
    fn latency(&self) -> Result<Duration, ProtocolError> {
        let (device_us, queued_bytes) = if self.direction == Direction::Input {
            let reply: RecordLatency = self.connection.reply()?;
            (reply.source_usec, reply.write_offset - reply.read_offset)
        } else {
            let reply: PlaybackLatency = self.connection.reply()?;
            (reply.sink_usec, reply.write_offset - reply.read_offset)
        };
        let queued = queued_bytes.max(0) as u64 / SAMPLE_BYTES as u64;
        Ok(Duration::from_micros(device_us) + Duration::from_secs(queued) / self.rate)
    }
}
