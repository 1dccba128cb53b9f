//! The desktop entry that starts the virtual microphone at each login.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

/// The line by which declack knows a file for its own.
const SIGNATURE: &str = "X-Declack-Generated=true";

pub struct Entry {
    pub path: PathBuf,
}

impl Entry {
    pub fn locate() -> Result<Self> {
        let folder = dirs::config_dir().context("cannot find the configuration folder")?;
        Ok(Self {
            path: folder.join("autostart/declack.desktop"),
        })
    }

    /// Whether declack's entry is there. A file of someone else's at its path is an error.
    pub fn exists(&self) -> Result<bool> {
        let path = self.path.display();
        match std::fs::read_to_string(&self.path) {
            Ok(text) if text.lines().any(|line| line == SIGNATURE) => Ok(true),
            Ok(_) => bail!("{path} was not written by declack, so it is left as it is"),
            Err(error) if error.kind() == ErrorKind::NotFound && !self.path.is_symlink() => {
                Ok(false)
            }
            Err(error) => Err(error).context(format!("cannot read {path}")),
        }
    }

    /// Creates or replaces the file, whole or not at all.
    pub fn write(&self, text: &str) -> Result<()> {
        let write = || {
            let folder = self.path.with_file_name("");
            std::fs::create_dir_all(&folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(text.as_bytes())?;
            file.persist(&self.path).map_err(|failed| failed.error)
        };
        write()
            .map(drop)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// Says whether there was an entry to remove.
    pub fn remove(&self) -> Result<bool> {
        let exists = self.exists()?;
        if exists {
            std::fs::remove_file(&self.path)
                .with_context(|| format!("cannot remove {}", self.path.display()))?;
        }
        Ok(exists)
    }
}

/// An entry that runs `command`: a program and its arguments.
pub fn text(command: &[OsString]) -> Result<String> {
    let words: Vec<String> = command.iter().map(quote).collect::<Result<_>>()?;
    Ok(format!(
        "# `declack live --install` replaces this file, and `declack live --uninstall` removes it.\n\
         [Desktop Entry]\n\
         Type=Application\n\
         Name=declack microphone\n\
         Exec={}\n\
         {SIGNATURE}\n",
        words.join(" ")
    ))
}

/// One word of an `Exec` line. It is escaped twice: as an argument, then as a value in the file.
fn quote(word: &OsString) -> Result<String> {
    let Some(text) = word
        .to_str()
        .filter(|text| !text.contains(char::is_control))
    else {
        bail!("{word:?} cannot go in a login entry, which takes only printable UTF-8");
    };
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '\\' => quoted.push_str(r"\\\"),
            '"' | '`' | '$' => quoted.push_str(r"\\"),
            '%' => quoted.push('%'),
            _ => {}
        }
        quoted.push(character);
    }
    Ok(quoted + "\"")
}
