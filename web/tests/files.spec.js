// Files in and out of the app.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { clean } from "declack";
import { button, cleaned, download, open, saved, select, test } from "./app.js";
import {
  cleanedNatively,
  decibels,
  ffmpeg,
  furthest,
  likeness,
  make,
  minus,
  samplesOf,
  TALK,
  temporary,
  WITHIN_ROUNDING,
} from "./sound.js";

const probe = (path, entries) =>
  execFileSync("ffprobe", ["-v", "error", "-show_entries", entries, "-of", "csv=p=0", path], {
    encoding: "utf8",
  }).trim();

/** The frames by which one sound is later than another, of those within 60 ms. */
function lag(actual, expected, rate) {
  const lags = Array.from({ length: 0.12 * rate }, (_, index) => index - 0.06 * rate);
  const window = expected.subarray(rate, 1.25 * rate);
  const scores = lags.map((lag) => window.reduce((sum, sample, at) => sum + sample * actual[rate + at + lag], 0));
  return lags[scores.indexOf(Math.max(...scores))];
}

test("a stereo file of three stretches is cleaned as the package and the command clean it", async ({ page }) => {
  // It ends within the second stretch's look-ahead.
  const path = make("long.wav", "-t 59.5 -ar 16000 -c:a pcm_f32le -af pan=stereo|c0=c0|c1=0.5*c0");
  await open(page, path);
  await button(page, "Cancel").click();
  await expect(page.getByText("Stopped")).toBeVisible();
  await button(page, "Resume").click();
  const output = samplesOf(await download(page));
  expect(furthest(output, await clean(samplesOf(path), { rate: 16000, channels: 2 }))).toBe(0);
  expect(likeness(output, cleanedNatively(path))).toBeGreaterThan(WITHIN_ROUNDING);
});

test("lossless files keep their depth, length and title, and what is protected keeps its very samples", async ({
  page,
}) => {
  for (const [name, codec, depth] of [
    ["a.wav", "-c:a pcm_s16le", 16],
    ["b.flac", "-sample_fmt s32", 24],
  ]) {
    const path = make(name, `-t 3.3 -ar 44100 -ac 2 -metadata title=Minutes ${codec}`);
    await open(page, path);
    await expect(page.getByRole("heading", { name })).toBeVisible();
    await select(page, "0", "2");
    await button(page, "Protect").click();
    for (const format of ["wav", "flac"]) {
      const output = await download(page, format);
      expect(probe(output, "stream=bits_per_sample,bits_per_raw_sample")).toContain(String(depth));
      expect(probe(output, "format_tags=title")).toBe("Minutes");
      const [before, after] = [samplesOf(path), samplesOf(output)];
      expect(after).toHaveLength(before.length);
      expect(furthest(after.subarray(0, 4 * 44100), before)).toBe(0);
      expect(furthest(after, before)).toBeGreaterThan(0.05);
    }
  }
});

test("lossy files are read in time with ffmpeg's decoding", async ({ page }) => {
  for (const name of ["a.mp3", "a.m4a", "a.opus", "a.ogg"]) {
    const path = make(name, "-t 3 -ar 48000");
    await open(page, path);
    await expect(page.getByRole("heading", { name })).toBeVisible();
    const output = samplesOf(await download(page, "wav"));
    expect(lag(output, samplesOf(path), 48000), name).toBe(0);
    expect(Math.abs(output.length - 3 * 48000), name).toBeLessThan(1152);
  }
});

for (const [name, options] of [
  ["screen.mp4", "-c:v libx264 -c:a aac"],
  ["camera.mov", "-c:v libx264 -c:a aac"],
  ["screen.webm", "-c:v libvpx -c:a libopus"],
  ["two tracks, late.mkv", "-c:v libx264 -c:a aac -map 1:a"],
]) {
  test(`${name} keeps its picture, and its sound stays in step`, async ({ page }) => {
    const path = temporary(name);
    const offset = name.includes("late") ? 0.5 : 0;
    ffmpeg(
      "-f",
      "lavfi",
      "-i",
      "testsrc=s=64x48:r=10",
      "-itsoffset",
      offset,
      "-i",
      TALK,
      "-map",
      "0:v",
      "-map",
      "1:a",
      ...options.split(" "),
      "-ar",
      48000,
      "-t",
      7,
      path,
    );
    await open(page, path);
    const output = await download(page);
    expect(output.split(".").at(-1)).toBe(name.split(".").at(-1));
    expect(probe(output, "stream=codec_type")).toBe(probe(path, "stream=codec_type"));

    const frames = (file) => String(ffmpeg("-i", file, "-map", "0:v", "-f", "framemd5", "-")).replace(/#.*\n/g, "");
    expect(frames(output)).toBe(frames(path));
    // Padded from the start of the picture, as a player does.
    const [before, after] = [path, output].map((file) =>
      samplesOf(
        file,
        "-map",
        "0:v",
        "-f",
        "null",
        "/dev/null",
        "-map",
        "0:a:0",
        "-af",
        "aresample=async=1:first_pts=0",
      ),
    );
    expect(Math.abs(lag(after, before, 48000))).toBeLessThanOrEqual(48);
    const pause = (samples) => decibels(samples.subarray((offset + 4.2) * 48000, (offset + 4.7) * 48000));
    expect(pause(after)).toBeLessThan(pause(before) - 10);
  });
}

test("bad files get plain messages, their names stay text, and the others in the queue are unharmed", async ({
  page,
}) => {
  const markup = "<img src=x onerror=alert(1)>.wav";
  writeFileSync(temporary(markup), "not sound at all");
  writeFileSync(temporary("empty.wav"), "");
  const whole = readFileSync(make("whole.flac", "-t 8"));
  writeFileSync(temporary("cut.flac"), whole.subarray(0, whole.length / 2));
  ffmpeg("-f", "lavfi", "-i", "testsrc=s=64x48:d=1", temporary("mute.mp4"));
  const unfinished = readFileSync(make("unfinished.wav", "-t 8 -bitexact"));
  unfinished.writeUInt32LE(44100, 40);
  writeFileSync(temporary("unfinished.wav"), unfinished);
  const messages = {
    [markup]: `“${markup}” could not be opened: it is not a kind of sound`,
    "empty.wav": "it is empty",
    "mute.mp4": "no sound was found",
    "slow.wav": "4000 Hz",
    "cut.flac": /could be read only as far as 0:0[34]/,
    "unfinished.wav": "as far as 0:01, because its header says that it ends there",
  };
  make("slow.wav", "-t 1 -ar 4000");
  await open(page, make("good.wav", "-t 1"), ...Object.keys(messages).map(temporary));
  for (const [name, message] of Object.entries(messages)) {
    await page.getByRole("navigation", { name: "Open files" }).getByText(name).click();
    await expect(page.locator(".problem")).toContainText(message);
  }
  const names = [];
  page.on("download", (download) => names.push(download.suggestedFilename()));
  await button(page, "Download all 3").click();
  await expect.poll(() => names).toEqual(["good-clean.wav", "cut-clean.flac", "unfinished-clean.wav"]);
});

test("leaving asks first only while there is work that is not downloaded, and leaves no sound behind", async ({
  page,
}) => {
  let questions = 0;
  page.on("dialog", (dialog) => dialog.dismiss().then(() => questions++));
  await open(page, make("a.wav", "-t 1"));
  await cleaned(page);
  await page.evaluate(() => location.reload());
  await expect.poll(() => questions).toBe(1);
  await download(page);
  await expect(button(page, "Download")).toBeVisible();
  await page.reload();
  expect(questions).toBe(1);
  await expect
    .poll(() => page.evaluate(async () => (await indexedDB.databases()).map((it) => it.name)))
    .toEqual(["declack"]);
});

test.describe(() => {
  test.use({ serviceWorkers: "allow" });

  test("it works offline after one visit", async ({ page, context }) => {
    await page.evaluate(() => navigator.serviceWorker.ready);
    await context.setOffline(true);
    await page.reload();
    await button(page, "Try the sample").click();
    const output = samplesOf(await saved(page, button(page, "Download")));
    const speech = samplesOf(TALK.replace("talk.flac", "speech.flac"));
    expect(decibels(minus(output, speech))).toBeLessThan(decibels(minus(samplesOf(TALK), speech)) - 3);
  });
});
