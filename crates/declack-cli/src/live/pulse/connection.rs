//! A blocking connection in PulseAudio's protocol, which PipeWire serves too.

use std::ffi::CStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Context, Result};
use pulseaudio::protocol::{
    self, AuthParams, AuthReply, Command, CommandReply, DESCRIPTOR_SIZE, Descriptor, Prop, Props,
    ProtocolError, SetClientNameReply,
};

/// The oldest protocol that has all we use; PulseAudio has spoken it since version 10.
const VERSION: u16 = 32;
/// How long the server may take to answer a request.
const TIMEOUT: Duration = Duration::from_secs(10);
/// Bytes reserved for messages: servers split audio into pieces no larger than this.
const MESSAGE_BYTES: usize = 1 << 17;
/// The channel of messages that are not audio.
const COMMANDS: u32 = u32::MAX;

#[expect(
    clippy::large_enum_variant,
    reason = "boxing would allocate on the audio thread"
)]
pub enum Message<'a> {
    Audio(&'a [u8]),
    Command(Command),
}

/// Once open, it sends and receives a stream's messages without allocating.
pub struct Connection {
    socket: BufReader<UnixStream>,
    /// The latest message, with its descriptor.
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
    /// Whether news came while we waited for a reply.
    has_news: bool,
}

impl Connection {
    /// Connects under a client name, and returns the client's index too.
    pub fn open(name: &CStr) -> Result<(Self, u32)> {
        const NO_SERVER: &str = "no PipeWire or PulseAudio server is running for this user \
                                 (PipeWire needs its pipewire-pulse service)";
        let path = pulseaudio::socket_path_from_env().context(NO_SERVER)?;
        let socket = UnixStream::connect(&path)
            .with_context(|| path.display().to_string())
            .context(NO_SERVER)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        // The kernel then vouches for our user in each message, and the server needs no cookie.
        rustix::net::sockopt::set_socket_passcred(&socket, true)?;
        let mut connection = Self {
            socket: BufReader::new(socket),
            incoming: Vec::with_capacity(MESSAGE_BYTES),
            outgoing: Vec::with_capacity(MESSAGE_BYTES),
            has_news: false,
        };
        // Only another user's server reads the cookie, but every server checks its length.
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let _: AuthReply = connection.ask(Command::Auth(AuthParams {
            version: VERSION,
            supports_shm: false,
            supports_memfd: false,
            cookie: cookie.unwrap_or_else(|| vec![0; 256]),
        }))?;
        let mut props = Props::new();
        props.set(Prop::ApplicationName, name);
        let client: SetClientNameReply = connection.ask(Command::SetClientName(props))?;
        Ok((connection, client.client_id))
    }

    pub fn socket(&self) -> &UnixStream {
        self.socket.get_ref()
    }

    pub fn ask<Reply: CommandReply>(&mut self, command: Command) -> Result<Reply> {
        self.tell(command)?;
        Ok(self.reply()?)
    }

    /// Sends a command and waits until the server has carried it out.
    pub fn tell(&mut self, command: Command) -> Result<()> {
        const LOST: &str = "lost the sound server";
        self.send(&command).context(LOST)?;
        loop {
            match self.receive().context(LOST)? {
                Message::Command(Command::Reply) => return Ok(()),
                Message::Command(Command::Error(error)) => {
                    anyhow::bail!("the sound server refused {:?} ({error:?})", command.tag())
                }
                _ => self.has_news = true,
            }
        }
    }

    /// Waits for the server to announce a change that was subscribed to, or for the time to pass.
    pub fn wait_for_news(&mut self, longest: Duration) -> Result<()> {
        if !std::mem::take(&mut self.has_news) {
            self.socket().set_read_timeout(Some(longest))?;
            // News, a timeout and a failure are all dealt with by the next request.
            let _ = self.socket.fill_buf();
            self.socket().set_read_timeout(Some(TIMEOUT))?;
        }
        Ok(())
    }

    pub fn send(&mut self, command: &Command) -> Result<(), ProtocolError> {
        self.outgoing.clear();
        // One request is open at a time, so replies need no sequence numbers to tell them apart.
        protocol::encode_command_message(&mut self.outgoing, 0, command, VERSION)?;
        Ok(self.socket.get_mut().write_all(&self.outgoing)?)
    }

    pub fn send_audio(&mut self, channel: u32, bytes: &[u8]) -> Result<(), ProtocolError> {
        self.outgoing.clear();
        protocol::write_memblock(&mut self.outgoing, channel, bytes, 0)?;
        Ok(self.socket.get_mut().write_all(&self.outgoing)?)
    }

    pub fn receive(&mut self) -> Result<Message<'_>, ProtocolError> {
        self.incoming.resize(DESCRIPTOR_SIZE, 0);
        self.read_from(0)?;
        let Descriptor {
            length, channel, ..
        } = protocol::read_descriptor(&mut &self.incoming[..])?;
        self.incoming.resize(DESCRIPTOR_SIZE + length as usize, 0);
        self.read_from(DESCRIPTOR_SIZE)?;
        Ok(if channel == COMMANDS {
            Message::Command(protocol::read_command_message(&mut &self.incoming[..], VERSION)?.1)
        } else {
            Message::Audio(&self.incoming[DESCRIPTOR_SIZE..])
        })
    }

    /// The content of the `Command::Reply` just received.
    pub fn reply<Reply: CommandReply>(&self) -> Result<Reply, ProtocolError> {
        Ok(protocol::read_reply_message(&mut &self.incoming[..], VERSION)?.1)
    }

    fn read_from(&mut self, start: usize) -> io::Result<()> {
        self.socket.read_exact(&mut self.incoming[start..])
    }
}
