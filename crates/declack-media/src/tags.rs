//! Titles, artists, cover art and the like, carried from the input to the output.

use std::borrow::Cow;

use symphonia::core::meta::{MetadataContainer, MetadataRevision, RawValue, StandardTag, Tag};

use crate::id3;
use crate::riff::{ChunkId, push_chunk};

/// The fields that WAV's INFO list has room for, by their Vorbis comment names.
const INFO_FIELDS: [(&ChunkId, &str); 9] = [
    (b"INAM", "TITLE"),
    (b"IART", "ARTIST"),
    (b"IPRD", "ALBUM"),
    (b"ICMT", "COMMENT"),
    (b"ICRD", "DATE"),
    (b"IGNR", "GENRE"),
    (b"ICOP", "COPYRIGHT"),
    (b"IPRT", "TRACKNUMBER"),
    (b"ITRK", "TRACKNUMBER"),
];

#[derive(Default)]
pub struct Tags {
    /// Names as in Vorbis comments, and values.
    pub fields: Vec<(String, String)>,
    /// Image files.
    pub pictures: Vec<Box<[u8]>>,
    /// A WAV input's own chunks (bext, cue, iXML, LIST...), which a WAV output gets unchanged.
    chunks: Vec<(ChunkId, Vec<u8>)>,
}

/// Whether a tag measures the old samples, so that it would be wrong about the cleaned ones.
pub fn is_stale(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["replaygain_", "r128_", "mp3gain_", "itunnorm", "itunsmpb"]
        .iter()
        .any(|part| name.contains(part))
}

/// An image file as FLAC's picture block, which Ogg's comments also hold.
pub fn picture_block(image: &[u8]) -> Vec<u8> {
    const FRONT_COVER: u32 = 3;
    let media_type = image_type(image);
    let number = |value: usize| (value as u32).to_be_bytes();
    // The zeros are an empty description, and the size and colours, which are optional.
    [
        &FRONT_COVER.to_be_bytes()[..],
        &number(media_type.len()),
        media_type.as_bytes(),
        &[0; 20],
        &number(image.len()),
        image,
    ]
    .concat()
}

pub fn image_type(image: &[u8]) -> &'static str {
    match image {
        [0x89, b'P', ..] => "image/png",
        [b'G', b'I', b'F', ..] => "image/gif",
        [b'B', b'M', ..] => "image/bmp",
        [b'R', b'I', b'F', b'F', ..] => "image/webp",
        _ => "image/jpeg",
    }
}

impl Tags {
    pub fn add_wav_chunk(&mut self, id: ChunkId, mut body: Vec<u8>) {
        if let (b"LIST", Some(list)) = (&id, body.strip_prefix(b"INFO")) {
            self.add_info(list);
        } else if id.eq_ignore_ascii_case(b"id3 ") {
            self.add_id3(&body);
            id3::remove_frames(&mut body, is_stale);
        }
        self.chunks.push((id, body));
    }

    /// Adds an ID3 tag of either version. One that cannot be read costs no sound, so it is no error.
    pub fn add_id3(&mut self, tag: &[u8]) {
        if let Some(revision) = id3::read(tag) {
            self.add_revision(&revision);
        }
    }

    /// Adds a field from a container that spells the common names as Vorbis comments do.
    pub fn add_common(&mut self, name: &str, value: &str) {
        const COMMON: [&str; 8] = [
            "TITLE",
            "ARTIST",
            "ALBUM",
            "COMMENT",
            "DATE",
            "GENRE",
            "COPYRIGHT",
            "COMPOSER",
        ];
        if let Some(name) = COMMON
            .iter()
            .find(|common| common.eq_ignore_ascii_case(name))
        {
            self.add(name, value, self.fields.len());
        }
    }

    fn add_info(&mut self, mut list: &[u8]) {
        while let Some((id, rest)) = list.split_first_chunk::<4>()
            && let Some((size, rest)) = rest.split_first_chunk()
            && let Some((value, rest)) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)
        {
            if let Some((_, name)) = INFO_FIELDS.iter().find(|(known, _)| *known == id) {
                self.add(
                    name,
                    String::from_utf8_lossy(value).trim_end_matches('\0'),
                    self.fields.len(),
                );
            }
            list = rest.strip_prefix(&[0]).unwrap_or(rest);
        }
    }

    pub fn add_revision(&mut self, revision: &MetadataRevision) {
        let own_names = matches!(revision.info.short_name, "flac" | "vorbis");
        let per_track = revision.per_track.iter().map(|track| &track.metadata);
        for MetadataContainer { tags, visuals } in [&revision.media].into_iter().chain(per_track) {
            let earlier = self.fields.len();
            for tag in tags {
                match (&tag.raw.value, vorbis_field(tag)) {
                    (RawValue::String(value), _) if own_names => {
                        self.add(&tag.raw.key, value, earlier)
                    }
                    (_, Some((name, value))) => self.add(name, &value, earlier),
                    _ => {}
                }
            }
            self.pictures
                .extend(visuals.iter().map(|visual| visual.data.clone()));
        }
    }

    /// Adds a field, unless one of the `earlier` fields, from another block of tags, has its name.
    fn add(&mut self, name: &str, value: &str, earlier: usize) {
        let field = (name.to_owned(), value.to_owned());
        let legal = name
            .bytes()
            .all(|byte| matches!(byte, b' '..=b'}') && byte != b'=');
        let known = self.fields[..earlier]
            .iter()
            .any(|(other, _)| other.eq_ignore_ascii_case(name));
        if legal
            && !known
            && !is_stale(name)
            && !value.is_empty()
            && self.fields.last() != Some(&field)
        {
            self.fields.push(field);
        }
    }

    pub fn wav_chunks(&self) -> Cow<'_, [(ChunkId, Vec<u8>)]> {
        if !self.chunks.is_empty() {
            return Cow::Borrowed(&self.chunks);
        }
        let mut list = Vec::new();
        for (name, value) in &self.fields {
            // FLAC files often hold their comment as DESCRIPTION.
            let name = if name.eq_ignore_ascii_case("DESCRIPTION") {
                "COMMENT"
            } else {
                name
            };
            if let Some((id, _)) = INFO_FIELDS
                .iter()
                .find(|(_, known)| known.eq_ignore_ascii_case(name))
            {
                push_chunk(&mut list, id, &[value.as_bytes(), &[0]].concat());
            }
        }
        (!list.is_empty())
            .then(|| (*b"LIST", [b"INFO", &list[..]].concat()))
            .into_iter()
            .collect()
    }
}

fn vorbis_field(tag: &Tag) -> Option<(&'static str, String)> {
    Some(match tag.std.as_ref()? {
        StandardTag::TrackTitle(text) | StandardTag::MovieTitle(text) => {
            ("TITLE", text.to_string())
        }
        StandardTag::Artist(text) => ("ARTIST", text.to_string()),
        StandardTag::Album(text) => ("ALBUM", text.to_string()),
        StandardTag::AlbumArtist(text) => ("ALBUMARTIST", text.to_string()),
        StandardTag::Composer(text) => ("COMPOSER", text.to_string()),
        StandardTag::Comment(text) => ("COMMENT", text.to_string()),
        StandardTag::Description(text) => ("DESCRIPTION", text.to_string()),
        StandardTag::Copyright(text) => ("COPYRIGHT", text.to_string()),
        StandardTag::Genre(text) => ("GENRE", text.to_string()),
        StandardTag::Lyrics(text) => ("LYRICS", text.to_string()),
        StandardTag::RecordingDate(text) | StandardTag::ReleaseDate(text) => {
            ("DATE", text.to_string())
        }
        StandardTag::RecordingYear(year) | StandardTag::ReleaseYear(year) => {
            ("DATE", year.to_string())
        }
        StandardTag::TrackNumber(number) => ("TRACKNUMBER", number.to_string()),
        StandardTag::DiscNumber(number) => ("DISCNUMBER", number.to_string()),
        _ => return None,
    })
}
