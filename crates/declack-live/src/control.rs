//! Requests to a running service: a line of JSON each way, on a socket in a folder that only the
//! user can enter.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
#[cfg(unix)]
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
#[cfg(windows)]
use uds_windows::{UnixListener, UnixStream};

use crate::{Error, Settings, Status};

/// How long the service waits for a request's text. Its audio does not wait.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(1);
/// How long a client waits: longer than the service waits for a sound server that hangs.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
/// Far more bytes than any real message has.
const MAX_MESSAGE: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Status,
    /// Takes these settings in place of all the present ones, and ends any bypass.
    Configure(Settings),
    /// Turns a switch on or off. `None` turns it to what it is not.
    Switch(Switch, Option<bool>),
    /// Ends the service, and leaves the virtual microphone in place, silent.
    Stop,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Switch {
    Bypass,
    KeepBackground,
    ListenToRemoved,
}

/// The status after a request, or why it was refused.
type Reply = Result<Status, String>;

/// Which service is meant. One of each can take requests at a time.
#[derive(Clone, Copy)]
pub enum Address {
    Microphone,
    Output,
}

impl Address {
    fn socket(self) -> Result<PathBuf, Error> {
        let folder = dirs::runtime_dir().or_else(dirs::cache_dir);
        let name = match self {
            Self::Microphone => "microphone",
            Self::Output => "output",
        };
        Ok(folder.ok_or(Error::NoHome)?.join("declack-live").join(name))
    }

    /// Returns `None` if no service is running.
    pub fn ask(self, request: &Request) -> Result<Option<Status>, Error> {
        use ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, NotFound, UnexpectedEof};
        let socket = self.socket()?;
        let exchange = || {
            let mut stream = UnixStream::connect(&socket)?;
            write_line(&mut stream, request)?;
            read_line::<Reply>(&mut stream, REPLY_TIMEOUT)
        };
        match exchange() {
            Ok(reply) => reply.map(Some).map_err(Error::Refused),
            Err(error) => match error.kind() {
                NotFound | ConnectionRefused | ConnectionReset | BrokenPipe | UnexpectedEof => {
                    Ok(None)
                }
                _ => Err(Error::NoAnswer(error)),
            },
        }
    }
}

/// The service's end. Only one process at a time can hold an address.
pub struct Inbox {
    listener: UnixListener,
    socket: PathBuf,
    _lock: File,
}

impl Inbox {
    pub fn open(address: Address) -> Result<Self, Error> {
        let socket = address.socket()?;
        let open = || {
            let folder = socket.with_file_name("");
            fs::create_dir_all(&folder)?;
            #[cfg(unix)]
            fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            let lock = File::create(socket.with_extension("lock"))?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => return Ok(None),
                locked => locked?,
            }
            // A service that was killed leaves its socket behind.
            let _ = fs::remove_file(&socket);
            let listener = UnixListener::bind(&socket)?;
            listener.set_nonblocking(true)?;
            Ok(Some((listener, lock)))
        };
        let opened = open().map_err(Error::in_file(&socket))?;
        let (listener, _lock) = opened.ok_or(Error::AlreadyRunning)?;
        Ok(Self {
            listener,
            socket,
            _lock,
        })
    }

    /// The system removes the socket when the user has logged out everywhere.
    pub(crate) fn is_removed(&self) -> bool {
        (self.socket.symlink_metadata()).is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    /// A client that is waiting, if there is one.
    pub(crate) fn accept(&self) -> Option<Client> {
        Some(Client(self.listener.accept().ok()?.0))
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.socket);
    }
}

pub(crate) struct Client(UnixStream);

impl Client {
    pub fn answer(mut self, carry_out: impl FnOnce(Request) -> Result<Status, Error>) {
        let request =
            (self.0.set_nonblocking(false)).and_then(|()| read_line(&mut self.0, REQUEST_TIMEOUT));
        let reply: Reply = match request {
            Ok(request) => carry_out(request).map_err(|error| error.to_string()),
            Err(error) => Err(format!("the request was not understood: {error}")),
        };
        // A client that has left needs no answer.
        let _ = write_line(&mut self.0, &reply);
    }
}

fn write_line(stream: &mut UnixStream, message: &impl Serialize) -> io::Result<()> {
    stream.set_write_timeout(Some(REQUEST_TIMEOUT))?;
    stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

fn read_line<T: DeserializeOwned>(stream: &mut UnixStream, timeout: Duration) -> io::Result<T> {
    stream.set_read_timeout(Some(timeout))?;
    let mut line = String::new();
    BufReader::new(stream.take(MAX_MESSAGE)).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}
