// Sound for the tests, made and read by ffmpeg, and cleaned for comparison by the native command.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");
export const TALK = join(ROOT, "samples/talk.flac");
export const KEYBOARD = join(ROOT, "samples/keyboard.flac");

const folder = mkdtempSync(join(tmpdir(), "declack-web-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

export const temporary = (name) => join(folder, name);

export function ffmpeg(...args) {
  return execFileSync("ffmpeg", ["-v", "error", "-y", ...args.map(String)], { maxBuffer: 1 << 30 });
}

/** Makes a file from the sample, which loops. `options` are ffmpeg's, and must give a length. */
export function make(name, options, source = TALK) {
  ffmpeg("-stream_loop", -1, "-i", source, ...options.split(" "), temporary(name));
  return temporary(name);
}

export function samplesOf(path, ...options) {
  return new Float32Array(new Uint8Array(ffmpeg("-i", path, ...options, "-f", "f32le", "-")).buffer);
}

export function declack(...args) {
  const command = process.env.DECLACK ?? join(ROOT, "target/release/declack");
  execFileSync(command, args, { env: { ...process.env, XDG_CONFIG_HOME: folder }, stdio: "pipe" });
}

export function cleanedNatively(path, ...options) {
  declack("clean", path, "-o", temporary("native.wav"), "--force", ...options);
  return samplesOf(temporary("native.wav"));
}

export function decibels(samples) {
  return 10 * Math.log10(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length);
}

export const minus = (a, b) => a.map((sample, at) => sample - b[at]);

/** How far the difference between two sounds lies below the second, in dB. */
export function likeness(actual, expected) {
  if (actual.length !== expected.length) throw new Error(`${actual.length} samples, and not ${expected.length}`);
  return decibels(expected) - decibels(minus(actual, expected));
}

export function furthest(actual, expected) {
  return minus(actual, expected).reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
}

/** The networks round their activations to 16 bits, so two instruction sets agree to about 90 dB. */
export const WITHIN_ROUNDING = 70;
