//! Each built-in decoder against ffmpeg's, and what is left to ffmpeg.

use crate::support::*;

#[test]
#[ignore = "needs ffmpeg"]
fn every_built_in_route_matches_ffmpeg() {
    const EXACT: f64 = f64::INFINITY;
    let scratch = Scratch::with_samples();
    let layouts = [
        ("mono", 1),
        ("stereo", 2),
        ("3.0", 3),
        ("quad", 4),
        ("5.0", 5),
        ("5.1", 6),
        ("6.1", 7),
        ("7.1", 8),
    ];
    for (layout, channels) in layouts {
        let mut files = vec![
            ("vorbis.ogg", "", 90.0),
            ("vorbis.webm", "-c:a libvorbis", 90.0),
            ("a.flac", "", EXACT),
        ];
        if matches!(channels, 1 | 2 | 6) {
            files.extend([
                ("alac.m4a", "-c:a alac", EXACT),
                ("alac.caf", "-c:a alac -sample_fmt s32p", EXACT),
                ("alac.mka", "-c:a alac -sample_fmt s32p", EXACT),
                ("flac.mka", "-c:a flac", EXACT),
                ("flac.oga", "-c:a flac", EXACT),
                ("flac.mp4", "-c:a flac -strict experimental", EXACT),
            ]);
        }
        if channels <= 2 {
            files.extend([
                ("a.mp3", "", 80.0),
                ("low.mp3", "-ar 8000", 80.0),
                // Each decoder makes its own noise for the bands that AAC fills with noise.
                ("aac.m4a", "-aac_pns 0", 80.0),
                ("low.m4a", "-aac_pns 0 -ar 16000", 80.0),
                ("a.opus", "", 50.0),
                ("opus.webm", "", 50.0),
                ("s16.mka", "-c:a pcm_s16le", EXACT),
                ("s24.mka", "-c:a pcm_s24le", EXACT),
                ("f32.mka", "-c:a pcm_f32le", EXACT),
            ]);
        }
        // Each channel differs, so that none can take another's place.
        let gains: String = (0..channels)
            .map(|channel| format!("|c{channel}=0.{}*c0", 9 - channel))
            .collect();
        let delays: Vec<_> = (0..channels).map(|channel| channel.to_string()).collect();
        scratch.ffmpeg(&format!(
            "-ss 1 -t 0.7 -i talk.flac -ar 48000 -af pan={layout}{gains},adelay={} in.wav",
            delays.join("|")
        ));
        let outputs: String = files
            .iter()
            .map(|(name, options, _)| format!(" {options} {name}"))
            .collect();
        scratch.ffmpeg(&format!("-i in.wav {outputs}"));
        let decoded: String = files
            .iter()
            .zip(0..)
            .map(|((name, ..), index)| format!(" -map {index}:a -f f32le {name}.f32"))
            .collect();
        let inputs: String = files
            .iter()
            .map(|(name, ..)| format!(" -i {name}"))
            .collect();
        scratch.ffmpeg(&(inputs + &decoded));
        for (name, _, least_db) in files {
            let (ours, theirs) = (
                scratch.samples(name),
                floats(&scratch.read(&format!("{name}.f32"))),
            );
            let snr = snr_db(&theirs, &ours);
            assert!(
                snr >= least_db && ours.len().abs_diff(theirs.len()) < 1100 * channels,
                "{layout} {name}: {snr} dB"
            );
        }
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn aiff_and_caf_are_read_in_every_encoding() {
    let scratch = Scratch::with_samples();
    let codecs = [
        "s8", "s16be", "s16le", "s24be", "s32be", "f32be", "f64be", "alaw", "mulaw",
    ];
    let outputs = codecs.map(|codec| {
        ["aiff", "caf"].map(|format| format!("-ac 2 -c:a pcm_{codec} {codec}.{format}"))
    });
    scratch.ffmpeg(&format!(
        "-ss 1 -t 0.2 -i talk.flac {}",
        outputs.as_flattened().join(" ")
    ));
    for codec in codecs {
        let wanted = scratch.decoded(&format!("{codec}.aiff"));
        for format in ["aiff", "caf"] {
            assert!(
                scratch.samples(&format!("{codec}.{format}")) == wanted,
                "{codec}.{format}"
            );
        }
    }
}

#[test]
fn twenty_four_bits_in_four_bytes_are_read_wherever_they_lie() {
    let scratch = Scratch::new();
    let loud = (0..40_000).map(|index| ((f64::from(index) * 0.05).sin() * 4e6) as i32);
    let values: Vec<_> = std::iter::repeat_n(0, 20_000).chain(loud).collect();
    let wanted: Vec<_> = values
        .iter()
        .map(|&value| value as f32 / 8_388_608.0)
        .collect();
    let mut format = format_chunk(1, 1, 16_000, 32);
    format[22] = 24;
    let placings: [fn(&i32) -> i32; 3] = [
        |value| *value,
        |value| value & 0xff_ffff,
        |value| value << 8,
    ];
    for place in placings {
        let audio: Vec<_> = values
            .iter()
            .map(place)
            .flat_map(i32::to_le_bytes)
            .collect();
        scratch.write("in.wav", riff(&[&format, &chunk("data", &audio)]));
        assert!(scratch.samples("in.wav") == wanted);
    }
}

/// Silent mono AAC at 24 kHz, with these bits before the end of each packet.
fn silent_aac(fill: &str) -> Vec<u8> {
    let bits = format!("0000000 01100100 0 00 0 000000 0 000 {fill} 111").replace(' ', "");
    let packet: Vec<_> = bits
        .as_bytes()
        .chunks(8)
        .map(|byte| {
            u8::from_str_radix(&format!("{:0<8}", String::from_utf8_lossy(byte)), 2).unwrap()
        })
        .collect();
    let size = 7 + packet.len() as u8;
    [
        &[0xff, 0xf1, 0x58, 0x40, size >> 3, size << 5 | 0x1f, 0xfc],
        &packet[..],
    ]
    .concat()
    .repeat(40)
}

#[test]
#[ignore = "needs ffmpeg"]
fn he_aac_is_left_to_ffmpeg_even_if_its_header_hides_it() {
    let scratch = Scratch::new();
    let (upper_band, padding) = ("110 0010 1101 000000000000", "110 0010 0001 0000 10100101");
    for (fill, status) in [
        (padding.to_owned(), 0),
        (upper_band.to_owned(), 5),
        (format!("{upper_band} {padding}"), 5),
    ] {
        scratch.write("a.aac", silent_aac(&fill));
        scratch.ffmpeg("-i a.aac -c copy a.m4a");
        let run = scratch.without_ffmpeg("clean a.m4a -fo out.wav -m omlsa");
        run.fails(
            status,
            if status == 0 {
                &[]
            } else {
                &["HE-AAC", "install ffmpeg"]
            },
        );
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_file_that_changes_its_rate_keeps_all_its_sound() {
    let scratch = Scratch::with_samples();
    for (format, options) in [
        ("flac", "-seekable 0"),
        ("mp3", "-write_xing 0 -id3v2_version 0"),
        ("ts", ""),
    ] {
        scratch.ffmpeg(&format!(
            "-t 2 -i talk.flac -ar 48000 {options} a.{format} -ar 32000 {options} b.{format}"
        ));
        let mut second = scratch.read(&format!("b.{format}"));
        if format == "flac" {
            second.drain(
                ..second
                    .windows(2)
                    .position(|pair| pair == [0xff, 0xf8])
                    .unwrap(),
            );
        }
        scratch.write(
            "both",
            [scratch.read(&format!("a.{format}")), second].concat(),
        );
        let report = scratch
            .declack("clean both -fo all.wav -m omlsa --json")
            .ok()
            .json();
        assert_near(
            report["files"][0]["seconds"].as_f64().unwrap(),
            4.0,
            0.15,
            format,
        );
        scratch
            .without_ffmpeg("clean both -o out.wav -m omlsa")
            .fails(5, &["install ffmpeg"]);
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn pcm_in_mp4_is_read_right_or_refused_for_an_old_ffmpeg() {
    let scratch = Scratch::with_samples();
    scratch.ffmpeg("-t 1 -i talk.flac -c:a pcm_s24le a.mov");
    let wanted = scratch.decoded("a.mov");
    if scratch
        .command("ffmpeg", "-i a.mov -c copy a.mp4")
        .output()
        .unwrap()
        .status
        .success()
    {
        assert!(scratch.heard("a.mp4") == wanted);
    } else {
        // An ffmpeg that cannot write it cannot read it. The tag is enough to show that.
        let mut bytes = scratch.read("a.mov");
        let tag = bytes.windows(4).position(|name| name == b"in24").unwrap();
        bytes[tag..tag + 4].copy_from_slice(b"ipcm");
        scratch.write("a.mp4", bytes);
        scratch
            .declack("clean a.mp4 -o out.wav")
            .fails(5, &["a.mp4", "ffmpeg 6.1"]);
    }
}
