//! The profile file, as `docs/profile-format.md` describes it.

use super::{Contents, MAX_FRAMES, MAX_HIT_FRAMES, MAX_HITS, Profile, Source};
use crate::bands::BANDS;

const MAGIC: &[u8; 8] = b"DECLACK\0";

/// Why some bytes are not a usable profile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// The bytes are something else.
    #[error("not a declack profile")]
    NotAProfile,
    /// There are more than [`Profile::MAX_BYTES`].
    #[error(
        "too large for a declack profile, which is at most {} bytes",
        Profile::MAX_BYTES
    )]
    TooLarge,
    /// A later release wrote it.
    #[error("the profile has format version {0}, and this declack reads up to {newest}; upgrade declack", newest = Profile::FORMAT_VERSION)]
    Newer(u16),
    /// It was cut short or altered.
    #[error("the profile is damaged ({0}); copy or learn it again")]
    Damaged(&'static str),
}

impl Profile {
    /// The contents of a `.declack` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Contents { hits, source, .. } = &*self.0;
        let mut bytes = MAGIC.to_vec();
        bytes.extend(Self::FORMAT_VERSION.to_le_bytes());
        bytes.extend(source.hits_found.to_le_bytes());
        for value in [source.seconds, source.bandwidth_hz, source.above_floor_db] {
            bytes.extend(value.to_le_bytes());
        }
        bytes.extend((hits.len() as u16).to_le_bytes());
        for hit in hits {
            bytes.push(hit.len() as u8);
            bytes.extend(hit.as_flattened());
        }
        bytes.extend(&self.0.stored_fit);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// Reads the contents of a `.declack` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ProfileError> {
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or(ProfileError::NotAProfile)?);
        let version = u16::from_le_bytes(reader.take()?);
        if version > Self::FORMAT_VERSION {
            return Err(ProfileError::Newer(version));
        }
        if bytes.len() > Self::MAX_BYTES {
            return Err(ProfileError::TooLarge);
        }
        let (body, checksum) = reader.0.split_last_chunk().ok_or(CUT_SHORT)?;
        require(
            crc32fast::hash(&bytes[..bytes.len() - 4]) == u32::from_le_bytes(*checksum),
            "its checksum is wrong",
        )?;
        reader.0 = body;

        let source = Source {
            hits_found: u32::from_le_bytes(reader.take()?),
            seconds: reader.within(0.0, f32::MAX)?,
            bandwidth_hz: reader.within(4_000.0, 24_000.0)?,
            above_floor_db: reader.within(0.0, 400.0)?,
        };
        let count = usize::from(u16::from_le_bytes(reader.take()?));
        require(
            (1..=MAX_HITS).contains(&count),
            "the number of hits is out of range",
        )?;
        let hits = (0..count)
            .map(|_| reader.hit())
            .collect::<Result<Vec<_>, _>>()?;
        require(
            hits.iter().map(Vec::len).sum::<usize>() <= MAX_FRAMES,
            "the hits are too long",
        )?;
        Ok(Self::assemble(hits, source, reader.0.to_vec()))
    }
}

const CUT_SHORT: ProfileError = ProfileError::Damaged("it is cut short");

fn require(holds: bool, otherwise: &'static str) -> Result<(), ProfileError> {
    if holds {
        Ok(())
    } else {
        Err(ProfileError::Damaged(otherwise))
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N], ProfileError> {
        let (first, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*first)
    }

    fn within(&mut self, least: f32, most: f32) -> Result<f32, ProfileError> {
        let value = f32::from_le_bytes(self.take()?);
        require((least..=most).contains(&value), "a number is out of range")?;
        Ok(value)
    }

    fn hit(&mut self) -> Result<Vec<[u8; BANDS]>, ProfileError> {
        let [frames] = self.take()?;
        require(
            (1..=MAX_HIT_FRAMES).contains(&usize::from(frames)),
            "a hit's length is out of range",
        )?;
        (0..frames).map(|_| self.take()).collect()
    }
}
