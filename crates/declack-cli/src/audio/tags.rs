//! Titles, artists, cover art and the like, carried from the input to the output.

use std::borrow::Cow;
use std::io::Cursor;

use symphonia::core::io::MediaSourceStream;
use symphonia::core::meta::{
    MetadataContainer, MetadataReader, MetadataRevision, RawValue, StandardTag, Tag,
};
use symphonia::default::meta::Id3v2Reader;

use super::wav::{ChunkId, push_chunk};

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

impl Tags {
    pub fn add_wav_chunk(&mut self, id: ChunkId, body: Vec<u8>) {
        if let (b"LIST", Some(list)) = (&id, body.strip_prefix(b"INFO")) {
            self.add_info(list);
        } else if id.eq_ignore_ascii_case(b"id3 ") {
            let stream =
                MediaSourceStream::new(Box::new(Cursor::new(&body[..])), Default::default());
            let read = || Id3v2Reader::try_new(stream, Default::default())?.read_all();
            if let Ok(id3) = super::packets::guarded(read) {
                self.add_revision(&id3.revision);
            }
        }
        self.chunks.push((id, body));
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
    pub fn add(&mut self, name: &str, value: &str, earlier: usize) {
        let field = (name.to_owned(), value.to_owned());
        let legal = name
            .bytes()
            .all(|byte| matches!(byte, b' '..=b'}') && byte != b'=');
        let known = self.fields[..earlier]
            .iter()
            .any(|(other, _)| other.eq_ignore_ascii_case(name));
        if legal && !known && !value.is_empty() && self.fields.last() != Some(&field) {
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
