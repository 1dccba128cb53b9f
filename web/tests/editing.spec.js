// Listening to the result, and overruling it.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect } from "@playwright/test";
import { clean } from "declack";
import { button, choose, cleaned, download, open, saved, select, test } from "./app.js";
import {
  cleanedNatively,
  furthest,
  KEYBOARD,
  likeness,
  make,
  minus,
  ROOT,
  samplesOf,
  temporary,
  WITHIN_ROUNDING,
} from "./sound.js";

const rate = 16000;
const path = make("talk.wav", `-t 5 -ar ${rate} -c:a pcm_f32le`);
const original = samplesOf(path);
const during = (samples, from, to) => samples.subarray(Math.ceil(from * rate), Math.floor(to * rate));

// For the recorder and for axe, which are not the site's own scripts.
test.use({ bypassCSP: true });

/** Gathers in `window.heard` all that the page sends to the loudspeakers. */
async function recordOutput(page) {
  await page.evaluate(async (sampleRate) => {
    const context = new AudioContext({ sampleRate });
    const source = `registerProcessor("ear", class extends AudioWorkletProcessor {
      process([[samples]]) { if (samples) this.port.postMessage(samples); return true; }
    })`;
    await context.audioWorklet.addModule(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
    const ear = new AudioWorkletNode(context, "ear");
    ear.connect(context.destination);
    window.heard = [];
    // Without silence, which a busy machine may put between two chunks.
    ear.port.onmessage = ({ data }) => window.heard.push(...data.filter(Boolean));
    Object.defineProperty(context, "destination", { value: ear });
    window.AudioContext = function () {
      return context;
    };
  }, rate);
}

test("what is heard is the download, and switching goes on from the same sample", async ({ page }) => {
  await recordOutput(page);
  await open(page, path);
  await select(page, "0.2", "0.6");
  await button(page, "Protect").click();
  const output = samplesOf(await download(page));
  await page.getByRole("slider", { name: /Playhead/ }).press("Home");
  // The page switches by itself, so that a slow test cannot miss the moment.
  await page.evaluate((rate) => {
    const keys = ["1", "3"];
    setInterval(() => {
      if (keys.length && window.heard.length > rate * (keys.length === 2 ? 1 : 3)) {
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: keys.shift(), bubbles: true }));
      }
    }, 20);
  }, rate);
  await page.keyboard.press("Space");
  await expect(button(page, "Pause")).toBeVisible();
  await expect(button(page, "Play")).toBeVisible();

  const heard = Float32Array.from(await page.evaluate(() => window.heard));
  expect(furthest(during(heard, 0, 1), output)).toBeLessThan(1e-6);
  expect(furthest(during(heard, 2.5, 3), during(original, 2.5, 3))).toBeLessThan(1e-6);
  expect(furthest(during(heard, 4.5, 4.9), during(minus(original, output), 4.5, 4.9))).toBeLessThan(1e-6);
});

test("a hit is restored by keyboard, and undo and redo bring back the very samples", async ({ page }) => {
  await open(page, path);
  await cleaned(page);
  const plain = samplesOf(await download(page));
  await page.getByText("Stretches and labels").click();
  const labels = await saved(page, button(page.getByRole("group", { name: "Hits" }), "Export labels"));
  const [start, end] = readFileSync(labels, "utf8").split("\t").map(Number);
  expect(furthest(during(plain, start, end), during(original, start, end))).toBeGreaterThan(0.01);

  await page.keyboard.press(".");
  await expect(button(page, "Restore this hit")).toBeEnabled();
  await page.keyboard.press("p");
  const restored = samplesOf(await download(page));
  expect(furthest(during(restored, start, end), during(original, start, end))).toBe(0);
  expect(furthest(during(restored, end + 0.03, 5), during(plain, end + 0.03, 5))).toBe(0);

  await page.keyboard.press("Control+z");
  expect(furthest(samplesOf(await download(page)), plain)).toBe(0);
  await page.keyboard.press("Control+Shift+z");
  expect(furthest(samplesOf(await download(page)), restored)).toBe(0);
});

test("each setting reaches the engine", async ({ page }) => {
  await open(page, path);
  const expectCleanedWith = async (options) =>
    expect(furthest(samplesOf(await download(page)), await clean(original, { rate, ...options }))).toBe(0);
  await page.getByLabel("Keep music").uncheck();
  await page.getByLabel("Strength").fill("3");
  await expectCleanedWith({ removeMusic: true, limit: 12 });
  await page.getByLabel("Clicks only").check();
  await page.getByLabel("Sensitivity").fill("4");
  await expectCleanedWith({ removeMusic: true, limit: 12, keepBackground: true, sensitivity: 1 });
  for (let step = 0; step < 4; step++) await button(page, "Undo").click();
  await expectCleanedWith({});
});

test("a dragged stretch and imported labels act as the command's --only and --except", async ({ page }) => {
  await open(page, path);
  await cleaned(page);
  const { x, y, width } = await page.locator(".timeline").boundingBox();
  await page.mouse.move(x + 0.2 * width, y + 100);
  await page.mouse.down();
  await page.mouse.move(x + 0.9 * width, y + 100, { steps: 3 });
  await page.mouse.up();
  await button(page, "Clean only this").click();

  await page.getByText("Stretches and labels").click();
  const only = await saved(page, button(page.getByRole("group", { name: "Clean only" }), "Export labels"));
  expect(
    readFileSync(only, "utf8")
      .split("\t", 2)
      .map((time) => Number(time).toFixed(1)),
  ).toEqual(["1.0", "4.5"]);
  const importer = button(page.getByRole("group", { name: "Protected" }), "Import labels");
  writeFileSync(temporary("bad.txt"), "2\t3\ta\nnonsense\n");
  await choose(page, importer, temporary("bad.txt"));
  await expect(page.getByRole("alert")).toContainText(/“bad.txt” could not be imported: .*line 2/);
  writeFileSync(temporary("except.txt"), "\uFEFF2.0\t2.5\tlaugh\r\n", "utf16le");
  await choose(page, importer, temporary("except.txt"));
  await expect(page.getByText("Imported 1 label.")).toBeVisible();

  const native = cleanedNatively(path, "--only", only, "--except", temporary("except.txt"));
  expect(likeness(samplesOf(await download(page)), native)).toBeGreaterThan(WITHIN_ROUNDING);
});

test("a taught profile is used, renamed, exported, and there at the next visit", async ({ page }) => {
  const typing = make("typing.wav", `-t 6 -ar ${rate} -c:a pcm_f32le`, KEYBOARD);
  await open(page, typing);
  await select(page, "0", "0.02");
  await button(page, "Teach").click();
  await expect(page.getByRole("alert")).toContainText("Nothing could be learned: select a longer stretch");
  await select(page, "1", "6");
  await button(page, "Teach").click();
  await page.getByLabel("Profile name").fill("<b>desk");
  await page.keyboard.press("Enter");
  const profile = await saved(page, button(page, "Export <b>desk"));
  expect(furthest(samplesOf(await download(page)), await clean(samplesOf(typing), { rate, profile }))).toBe(0);

  await page.reload();
  await open(page, path);
  await expect(page.getByLabel("Use <b>desk")).toBeChecked();
  await choose(page, button(page, "Import a profile"), [path, `${ROOT}/crates/declack/tests/data/format-1.declack`]);
  await expect(page.getByRole("alert")).toContainText("“talk.wav” could not be imported");
  await button(page, "Delete format-1").click();
  await button(page, "Bring it back").click();
  await expect(page.getByLabel("Use format-1")).toBeVisible();
});

test("a profile stored by the first release opens whole", async ({ page }) => {
  const bytes = readFileSync(`${ROOT}/crates/declack/tests/data/format-1.declack`);
  await page.goto("credits.txt");
  await page.evaluate(
    async (bytes) => {
      await new Promise((resolve) => (indexedDB.deleteDatabase("declack").onsuccess = resolve));
      const request = indexedDB.open("declack", 1);
      request.onupgradeneeded = () => {
        const record = { id: "1", name: "Old", bytes: Uint8Array.from(bytes), hits: 9, created: 0, usual: true };
        request.result.createObjectStore("profiles", { keyPath: "id" }).put(record);
      };
      await new Promise((resolve) => (request.onsuccess = resolve));
      request.result.close();
    },
    [...bytes],
  );
  await page.goto("");
  await open(page, path);
  await cleaned(page);
  await expect(page.getByLabel("Use Old")).toBeChecked();
  expect(readFileSync(await saved(page, button(page, "Export Old"))).equals(bytes)).toBe(true);
});

test("every screen passes axe in light and dark, and fits a phone", async ({ page }) => {
  await page.addScriptTag({ path: createRequire(import.meta.url).resolve("axe-core") });
  const check = async () => {
    for (const [colorScheme, width] of [
      ["light", 1280],
      ["dark", 340],
    ]) {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      await page.setViewportSize({ width, height: 720 });
      const { violations } = await page.evaluate(() => window.axe.run());
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html)}`)).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    }
  };
  await check();
  await open(page, make(`${"long name ".repeat(12)}.wav`, "-t 2"));
  await cleaned(page);
  await page.getByText("Stretches and labels").click();
  for (const key of [".", "p", "+"]) await page.keyboard.press(key);
  await check();
  await button(page, "Microphone").click();
  await check();
});
