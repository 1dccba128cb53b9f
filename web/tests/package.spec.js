// The built package, in Node.

import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "@playwright/test";
import { clean, learn, LearnError, Profile, ProfileError, Stream } from "declack";
import {
  cleanedNatively,
  decibels,
  declack,
  furthest,
  KEYBOARD,
  likeness,
  make,
  minus,
  ROOT,
  samplesOf,
  TALK,
  temporary,
  WITHIN_ROUNDING,
} from "./sound.js";

const rate = 22050;
const talk = samplesOf(TALK);
const typing = samplesOf(KEYBOARD);

for (const [method, rate, channels, seconds] of [
  ["neural", 48000, 1, 4],
  ["neural", 44100, 2, 4],
  ["omlsa", 16000, 1, 4],
  [undefined, 16000, 1, 34],
]) {
  test(`${method ?? "the default"} at ${rate} Hz in ${channels} channels gives the command's samples`, async () => {
    const pan = channels === 2 ? " -af pan=stereo|c0=c0|c1=0.5*c0" : "";
    const path = make("in.wav", `-t ${seconds} -ar ${rate} -c:a pcm_f32le${pan}`);
    const cleaned = await clean(samplesOf(path), { rate, channels, method });
    const native = cleanedNatively(path, ...(method ? ["--method", method] : []));
    expect(likeness(cleaned, native)).toBeGreaterThan(WITHIN_ROUNDING);
  });
}

test("a stream gives the clip's samples in blocks of any length, and again after flush", async () => {
  const expected = await clean(talk, { rate, method: "neural" });
  const stream = await Stream.create({ rate });
  for (const size of [128, 1, 50_000]) {
    const samples = talk.slice();
    for (let at = 0; at < samples.length; at += size) stream.process(samples.subarray(at, at + size));
    const whole = Float32Array.from([...samples, ...stream.flush()]);
    expect(furthest(whole.subarray(stream.latency), expected)).toBe(0);
  }
});

test("controls change while a stream runs, and a bad one changes nothing", async () => {
  const stream = await Stream.create({ rate });
  const samples = talk.slice(0, 3 * rate);
  stream.process(samples.subarray(0, rate));
  stream.output = "bypass";
  expect(() => (stream.limit = -1)).toThrow(/limit is -1 dB/);
  expect(() => (stream.output = "raw")).toThrow(/cleaned, removed, bypass/);
  expect([stream.limit, stream.output]).toEqual([null, "bypass"]);
  stream.process(samples.subarray(rate));
  const late = (from, to) => talk.subarray(from - stream.latency, to - stream.latency);
  expect(furthest(samples.subarray(2 * rate), late(2 * rate, 3 * rate))).toBe(0);
  expect(furthest(samples.subarray(rate / 2, rate), late(rate / 2, rate))).toBeGreaterThan(0.01);
});

test("a stream moves over to a new profile", async () => {
  const profile = await learn(typing, { rate });
  const [changed, taught, untaught] = await Promise.all(
    [null, profile, null].map((it) => Stream.create({ rate, profile: it })),
  );
  await changed.setProfile(profile);
  const [a, b, c] = [changed, taught, untaught].map((it) => it.process(talk.slice()).subarray(3 * rate));
  expect(decibels(minus(a, b))).toBeLessThan(decibels(minus(a, c)) - 20);
});

test("profiles are the command's files, in both directions", async () => {
  declack("learn", KEYBOARD, "-o", temporary("native.declack"), "--force");
  const [native, ours] = await Promise.all([Profile.load(temporary("native.declack")), learn([typing], { rate })]);
  expect([ours.hits, ours.lessonSeconds, ours.bandwidthHz]).toEqual([native.hits, native.lessonSeconds, rate / 2]);

  await ours.save(temporary("ours.declack"));
  const path = make("in.wav", "-t 4 -c:a pcm_f32le");
  const cleaned = await clean(samplesOf(path), { rate, method: "neural", profile: temporary("ours.declack") });
  const expected = cleanedNatively(path, "--method", "neural", "--profile", temporary("ours.declack"));
  expect(likeness(cleaned, expected)).toBeGreaterThan(WITHIN_ROUNDING);
  expect((await Profile.load(`${ROOT}/crates/declack/tests/data/format-1.declack`)).hits).toBeGreaterThan(0);
});

test("bad input is refused with its cause", async () => {
  await expect(Stream.create({ rate: 4000 })).rejects.toThrow(/4000 Hz/);
  await expect(Stream.create({ rate: 44100.5 })).rejects.toThrow(/rate must be a whole number/);
  await expect(Stream.create({ rate, channels: 0 })).rejects.toThrow(/0 channels/);
  await expect(Stream.create({ rate, method: "graph" })).rejects.toThrow(/studio, neural, omlsa/);
  await expect(Stream.create({ rate, keep_background: true })).rejects.toThrow(/no option named "keep_background"/);
  await expect(clean(new Int16Array(4), { rate })).rejects.toThrow(TypeError);
  await expect(learn(new Float32Array(rate), { rate })).rejects.toThrow(LearnError);
  await expect(Profile.load(new Uint8Array(100))).rejects.toThrow(ProfileError);
  await expect(Profile.load(TALK)).rejects.toThrow(/talk\.flac: /);

  const stream = await Stream.create({ rate, channels: 2 });
  expect(() => stream.process(new Float32Array(3))).toThrow(/3 samples/);
  expect(stream.process(new Float32Array(8192).fill(NaN)).every(Number.isFinite)).toBe(true);
  stream.close();
  expect(() => stream.process(new Float32Array(2))).toThrow(/closed/);
  expect(await clean(new Float32Array(0), { rate })).toHaveLength(0);
});

test("live use takes under 800 kB gzipped", () => {
  const dist = `${ROOT}/web/package/dist`;
  const files = readdirSync(dist).filter((name) => name.endsWith(".js") || name === "live.wasm");
  expect(gzipSync(Buffer.concat(files.map((name) => readFileSync(`${dist}/${name}`)))).length).toBeLessThan(800_000);
});

test("the package has the workspace's version", () => {
  const { version } = JSON.parse(readFileSync(`${ROOT}/web/package/package.json`));
  expect(readFileSync(`${ROOT}/Cargo.toml`, "utf8")).toContain(`\nversion = "${version}"`);
});
