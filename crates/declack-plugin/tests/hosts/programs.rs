//! The LADSPA plug-ins in ffmpeg, SoX and the LADSPA SDK's tools.

use std::fs;
use std::process::{Command, Output};

use declack::{Controls, Link, Profile};
use tempfile::TempDir;

use crate::support::{
    RATE, USER_PROFILE, assert_close, config, learn_typing, library_path, noisy_voice, streamed,
};

/// SoX carries samples as integers, and rounds floats to 24 bits.
const SOX_TOLERANCE: f32 = 1e-6;
const FFMPEG_MONO: &str = "-v error -y -f f32le -ar 48000 -i in.f32 -af";

/// A user's home, with the plug-in in it as `declack.so` and `input` as `in.f32`.
struct Home {
    folder: TempDir,
    input: Vec<f32>,
}

impl Home {
    fn new(channels: usize) -> Self {
        crate::support::set_up_user();
        let folder = TempDir::new().unwrap();
        std::os::unix::fs::symlink(library_path(), folder.path().join("declack.so")).unwrap();
        let voices = [120.0, 210.0].map(|pitch| noisy_voice(RATE, 1.0, pitch));
        // Sixteen-bit values pass through every host unchanged.
        let input: Vec<f32> = (0..RATE as usize * channels)
            .map(|at| (voices[at % channels][at / channels] * 32768.0).round() / 32768.0)
            .collect();
        fs::write(folder.path().join("in.f32"), bytemuck::cast_slice(&input)).unwrap();
        Self { folder, input }
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn run(&self, line: &str, named_profile: &str) -> Output {
        let mut words = line.split_whitespace();
        let program = words.next().unwrap();
        Command::new(program)
            .args(words)
            .current_dir(&self.folder)
            .env("LADSPA_PATH", self.folder.path())
            .env("XDG_CONFIG_HOME", self.folder.path())
            .env("DECLACK_PROFILE", named_profile)
            .output()
            .unwrap_or_else(|error| panic!("this test needs {program} (see .ci/live.apt): {error}"))
    }

    fn stdout(&self, line: &str, named_profile: &str) -> Vec<u8> {
        let output = self.run(line, named_profile);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    fn samples(&self, line: &str, named_profile: &str) -> Vec<f32> {
        crate::support::floats(&self.stdout(line, named_profile))
    }

    fn cleaned(&self, channels: usize, profile: Option<&Profile>, controls: Controls) -> Vec<f32> {
        declack::clean(&self.input, RATE, channels, &config(profile, controls)).unwrap()
    }
}

#[test]
#[ignore = "needs ffmpeg, SoX and the LADSPA SDK"]
fn ffmpeg_gives_the_librarys_output_in_step() {
    let controls = Controls {
        limit_db: 12.0,
        keep_background: true,
        ..Controls::default()
    };
    for (channels, label) in [(1, "mono"), (2, "mono"), (2, "stereo")] {
        let home = Home::new(channels);
        let line = format!(
            "ffmpeg -v error -f f32le -ar {RATE} -ac {channels} -i in.f32 \
             -af ladspa=declack:declack_{label}:c=c0=12|c1=1:latency=1 -f f32le -"
        );
        // ffmpeg runs one mono plug-in for each channel.
        let link = if label == "mono" {
            Link::Apart
        } else {
            Link::Auto
        };
        assert_close(
            &home.samples(&line, ""),
            &home.cleaned(channels, None, Controls { link, ..controls }),
            0.0,
        );
    }
}

#[test]
#[ignore = "needs ffmpeg, SoX and the LADSPA SDK"]
fn sox_gives_the_librarys_output_in_step() {
    for (channels, label) in [(1, "mono"), (2, "stereo")] {
        let home = Home::new(channels);
        let line = format!(
            "sox -r {RATE} -c {channels} in.f32 -t f32 - ladspa -l declack.so declack_{label}"
        );
        let expected = home.cleaned(channels, None, Controls::default());
        assert_close(&home.samples(&line, ""), &expected, SOX_TOLERANCE);
    }
}

#[test]
#[ignore = "needs ffmpeg, SoX and the LADSPA SDK"]
fn the_sdks_tools_describe_and_run_it() {
    let home = Home::new(1);
    let description = String::from_utf8(home.stdout("analyseplugin declack.so", "")).unwrap();
    for line in [
        "Plugin Label: \"declack_stereo\"",
        "\"Limit (dB)\" input, control, 0 to 100, default 100",
        "\"Bypass\" input, control, toggled, default 0",
        "\"latency\" output, control",
    ] {
        assert!(description.contains(line), "{description}");
    }
    assert!(!description.contains("ERROR"), "{description}");

    home.stdout("sox -D -r 48000 -c 1 in.f32 -b 16 in.wav", "");
    home.stdout(
        "applyplugin in.wav out.wav declack.so declack_mono 100 0 0 0",
        "",
    );
    let (expected, _) = streamed(&home.input, RATE, &config(None, Controls::default()));
    // applyplugin scales its input by 32767.5, so the plug-in hears slightly other samples.
    assert_close(&home.samples("sox out.wav -t f32 -", ""), &expected, 1e-3);
}

#[test]
#[ignore = "needs ffmpeg, SoX and the LADSPA SDK"]
fn the_named_profile_comes_before_the_default() {
    let home = Home::new(1);
    let named = learn_typing(900.0);
    home.write("declack/default.declack", &USER_PROFILE.to_bytes());
    home.write("named.declack", &named.to_bytes());
    let line = format!("ffmpeg {FFMPEG_MONO} ladspa=declack:declack_mono:latency=1 -f f32le -");
    let [with_default, with_named] =
        [&USER_PROFILE, &named].map(|profile| home.cleaned(1, Some(profile), Controls::default()));
    assert!(
        with_default != with_named,
        "the profiles make no difference"
    );
    assert_close(&home.samples(&line, ""), &with_default, 0.0);
    assert_close(&home.samples(&line, "named.declack"), &with_named, 0.0);
}

#[test]
#[ignore = "needs ffmpeg, SoX and the LADSPA SDK"]
fn an_unusable_profile_is_named_and_stops_the_host() {
    let home = Home::new(1);
    home.write("declack/default.declack", b"not a profile");
    let line = format!("ffmpeg {FFMPEG_MONO} ladspa=declack:declack_mono -f null -");
    for (named, blamed) in [("", "default.declack: "), ("absent", "declack: absent: ")] {
        let output = home.run(&line, named);
        assert_eq!(output.status.code().map(|code| code != 0), Some(true));
        assert!(String::from_utf8_lossy(&output.stderr).contains(blamed));
    }
}
