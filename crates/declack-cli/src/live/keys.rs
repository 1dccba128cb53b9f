//! Single keys from the terminal, with no wait and no echo.

#[cfg(unix)]
pub use unix::Keys;
#[cfg(windows)]
pub use windows::Keys;

#[cfg(unix)]
mod unix {
    use std::io::stdin;

    use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

    /// Holds the terminal's usual settings, which it puts back when dropped.
    pub struct Keys(Termios);

    impl Keys {
        /// `None` if standard input is not a terminal that this program has to itself.
        pub fn open() -> Option<Self> {
            let usual = termios::tcgetattr(stdin()).ok();
            usual.filter(|_| is_in_front()).map(Self)
        }

        pub fn pressed(&mut self) -> Option<char> {
            // A job that touches the terminal from the background is stopped, and its audio too.
            if !is_in_front() {
                return None;
            }
            // The shell resets the terminal at Ctrl-Z, so it is set before each read.
            let mut instant = self.0.clone();
            instant.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
            instant.special_codes[SpecialCodeIndex::VMIN] = 0;
            instant.special_codes[SpecialCodeIndex::VTIME] = 0;
            termios::tcsetattr(stdin(), OptionalActions::Now, &instant).ok()?;
            // Typing fast must not leave a queue of keys, so all but the first are dropped.
            let mut typed = [0; 64];
            let count = rustix::io::read(stdin(), &mut typed).ok()?;
            typed[..count].first().map(|&byte| byte.into())
        }
    }

    impl Drop for Keys {
        fn drop(&mut self) {
            if is_in_front() {
                let _ = termios::tcsetattr(stdin(), OptionalActions::Flush, &self.0);
            }
        }
    }

    fn is_in_front() -> bool {
        termios::tcgetpgrp(stdin()) == Ok(rustix::process::getpgrp())
    }
}

#[cfg(windows)]
mod windows {
    use std::io::IsTerminal;
    use std::sync::mpsc::{Receiver, channel};

    use ::console::{Key, Term};

    pub struct Keys(Receiver<char>);

    impl Keys {
        /// `None` if standard input is not a terminal.
        pub fn open() -> Option<Self> {
            let terminal = Term::stderr();
            (std::io::stdin().is_terminal() && terminal.is_term()).then(|| {
                let (sender, keys) = channel();
                std::thread::spawn(move || {
                    while let Ok(key) = terminal.read_key() {
                        let _ = match key {
                            Key::Char(key) => sender.send(key),
                            Key::Escape => sender.send('\x1b'),
                            _ => Ok(()),
                        };
                    }
                });
                Self(keys)
            })
        }

        pub fn pressed(&mut self) -> Option<char> {
            self.0.try_iter().reduce(|first, _| first)
        }
    }
}
