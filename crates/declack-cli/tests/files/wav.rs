use crate::support::*;

fn unchanged(scratch: &Scratch, wav: &[u8]) -> (Vec<u8>, String) {
    scratch.write("in.wav", wav);
    let run = scratch
        .without_ffmpeg(&format!(
            "clean in.wav -o out.wav --force --quiet {UNCHANGED}"
        ))
        .ok();
    (scratch.read("out.wav"), run.stderr)
}

#[test]
fn what_the_engine_leaves_alone_is_bit_identical_in_every_encoding() {
    let scratch = Scratch::new();
    let values = || (0..60_000).map(|index| (f64::from(index) * 0.37).sin() * 1.2);
    let singles: Vec<_> = values()
        .flat_map(|value| (value as f32).to_le_bytes())
        .collect();
    let doubles: Vec<_> = values().flat_map(f64::to_le_bytes).collect();
    let integers = noise(240_000);
    for (tag, bits, audio) in [
        (1, 8, &integers),
        (1, 16, &integers),
        (1, 24, &integers),
        (1, 32, &integers),
        (6, 8, &integers),
        (3, 32, &singles),
        (3, 64, &doubles),
    ] {
        let format = format_chunk(tag, 2, 44_100, bits);
        let (out, _) = unchanged(&scratch, &riff(&[&format, &chunk("data", audio)]));
        assert_eq!(
            find_chunk(&out, "fmt ")[..16],
            format[8..],
            "format {tag}, {bits} bits"
        );
        assert!(
            find_chunk(&out, "data") == &audio[..],
            "format {tag}, {bits} bits"
        );
    }
}

#[test]
fn any_length_comes_back_exactly() {
    let scratch = Scratch::new();
    for frames in [0, 1, 479, 481, 32_768, 32_769] {
        let wav = plain_wav(&noise(2 * frames));
        assert!(
            unchanged(&scratch, &wav) == (wav, String::new()),
            "{frames} frames"
        );
    }
    let odd = riff(&[&format_chunk(1, 1, 8_000, 8), &chunk("data", &noise(101))]);
    assert_eq!(unchanged(&scratch, &odd).0, odd);
}

#[test]
fn thirty_two_channels_keep_their_places() {
    let audio = noise(64 * 2_000);
    let (out, _) = unchanged(
        &Scratch::new(),
        &riff(&[&format_chunk(1, 32, 16_000, 16), &chunk("data", &audio)]),
    );
    assert!(find_chunk(&out, "data") == audio);
}

#[test]
fn chunks_before_and_after_the_audio_are_kept() {
    let audio = noise(20_000);
    let list = [b"INFO", &chunk("INAM", b"Take one\0")[..]].concat();
    let format = format_chunk(1, 1, 16_000, 16);
    let unpadded = &chunk("iXML", b"<a/>\n")[..13];
    let wav = riff(&[
        &chunk("JUNK", &[0; 27]),
        &chunk("bext", &noise(603)),
        unpadded,
        &format,
        &chunk("data", &audio),
        &chunk("LIST", &list),
    ]);
    let (out, warnings) = unchanged(&Scratch::new(), &wav);
    assert_eq!(warnings, "");
    assert_eq!(find_chunk(&out, "bext"), noise(603));
    assert_eq!(find_chunk(&out, "iXML"), b"<a/>\n");
    assert_eq!(find_chunk(&out, "LIST"), list);
    assert!(find_chunk(&out, "data") == audio);
}

#[test]
fn a_header_that_was_never_finished_loses_no_audio() {
    let scratch = Scratch::new();
    let whole = plain_wav(&noise(40_000));
    // Nothing, the guesses of ffmpeg, sox and arecord, and a size that was last updated early on.
    for size in [0, u32::MAX, 0x7fff_f000, 0x8000_0000, 8_000] {
        let mut wav = whole.clone();
        wav[4..8].copy_from_slice(&size.saturating_add(36).to_le_bytes());
        wav[40..44].copy_from_slice(&size.to_le_bytes());
        wav.push(7);
        let (out, warning) = unchanged(&scratch, &wav);
        assert!(out == whole, "{size:#x}");
        assert!(warning.contains("never finished"), "{warning}");
    }
}

#[test]
fn a_tag_or_padding_after_the_audio_is_not_taken_for_audio() {
    let scratch = Scratch::new();
    let whole = plain_wav(&noise(40_000));
    for tail in [
        [b"TAG", &[b' '; 125][..]].concat(),
        [b"ID3\x03", &noise(9_000)[..]].concat(),
        vec![0; 916],
    ] {
        assert!(
            unchanged(&scratch, &[&whole[..], &tail].concat()) == (whole.clone(), String::new())
        );
    }
}

#[test]
fn the_contents_decide_how_a_file_is_read_not_its_name() {
    let scratch = Scratch::with_samples();
    let wanted = scratch.samples("talk.flac");
    for name in ["TALK.WAV", "talk.mp3", "talk", "größe.dat"] {
        scratch.write(name, scratch.read("talk.flac"));
        assert!(scratch.samples(name) == wanted, "{name}");
    }
    scratch
        .declack("clean talk -o OUT.FLAC --method omlsa")
        .ok();
    assert!(scratch.read("OUT.FLAC").starts_with(b"fLaC"));
    scratch
        .declack("clean talk -o out.xyz")
        .fails(2, &["out.xyz", "--format"]);
}
