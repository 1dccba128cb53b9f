// The tarball, installed in a fresh Vite project, in a browser with a file as its microphone.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { Stream } from "declack";
import { build, createServer, preview } from "vite";
import { chromiumOptions } from "./browser.js";
import { decibels, furthest, KEYBOARD, make, ROOT, samplesOf, TALK, temporary } from "./sound.js";

const root = temporary("project");
const examples = [...readFileSync(`${ROOT}/web/package/README.md`, "utf8").matchAll(/```js\n(.*?)```/gs)].map(
  (it) => it[1],
);
const vite = { root, logLevel: "error", configFile: false };
let built;

test.use({
  launchOptions: chromiumOptions(make("typing.wav", "-t 10 -ar 48000", KEYBOARD)),
  permissions: ["microphone"],
});

test.beforeAll(async () => {
  mkdirSync(root);
  const npm = (cwd, ...args) => execFileSync("npm", [...args, "--silent"], { cwd, encoding: "utf8" }).trim();
  writeFileSync(`${root}/package.json`, `{ "type": "module" }`);
  npm(root, "install", "--offline", `./${npm(`${ROOT}/web/package`, "pack", "--pack-destination", root)}`);
  const expose = (names) => `Object.assign(window, { ${names} });`;
  const scripts = {
    call: examples[0] + examples[1] + expose("microphone, stream, node, stop"),
    samples: examples[2] + expose("cleaned, rest"),
    library: `import * as declack from "declack"; ${expose("declack, inWorker")}
      function inWorker() {
        const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
        return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
      }`,
  };
  writeFileSync(
    `${root}/worker.js`,
    `import { Stream } from "declack"; Stream.create({ rate: 16000 }).then((it) => postMessage(it.latency));`,
  );
  for (const [name, script] of Object.entries(scripts)) {
    writeFileSync(`${root}/${name}.js`, script);
    writeFileSync(`${root}/${name}.html`, `<script type="module" src="/${name}.js"></script>`);
  }
  await build({
    ...vite,
    build: { rolldownOptions: { input: Object.keys(scripts).map((name) => `${root}/${name}.html`) } },
  });
  built = await preview(vite);
});

test.afterAll(() => built.close());

async function open(page, name, global, server = built) {
  const failed = new Promise((_, reject) => page.once("pageerror", reject));
  await page.goto(`${server.resolvedUrls.local[0]}${name}.html`);
  await Promise.race([failed, page.waitForFunction((global) => global in window, global)]);
}

/** Three seconds of each of the page's streams, taken from their tracks. */
async function listen(page, ...names) {
  const record = async (name) => {
    const reader = new MediaStreamTrackProcessor({
      track: window[name].getAudioTracks()[0],
      maxBufferSize: 500,
    }).readable.getReader();
    const samples = [];
    for (let seconds = 0; seconds < 3;) {
      const { value } = await reader.read();
      const block = new Float32Array(value.numberOfFrames);
      value.copyTo(block, { planeIndex: 0, format: "f32-planar" });
      samples.push(...block);
      seconds += value.duration / 1e6;
      value.close();
    }
    await reader.cancel();
    return samples;
  };
  return Promise.all(names.map((name) => page.evaluate(record, name)));
}

test("the README's call takes the typing out of a microphone, and fetches only what it needs", async ({ page }) => {
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await open(page, "call", "stream");
  const [raw, cleaned] = await listen(page, "microphone", "stream");
  expect(decibels(cleaned)).toBeLessThan(decibels(raw) - 10);

  await page.evaluate(() => (window.node.output = "bypass"));
  const [again, bypassed] = await listen(page, "microphone", "stream");
  expect(Math.abs(decibels(bypassed) - decibels(again))).toBeLessThan(4);

  expect(requests.filter((url) => /studio/.test(url) || !url.startsWith(built.resolvedUrls.local[0]))).toEqual([]);
  await page.evaluate(() => window.stop());
  expect(await page.evaluate(() => [window.stream.active, window.microphone.active])).toEqual([false, true]);
});

test("the README's call also works on Vite's development server", async ({ page }) => {
  const server = await (await createServer(vite)).listen();
  try {
    await open(page, "call", "stream", server);
    expect(await page.evaluate(() => window.node.latency / window.node.context.sampleRate)).toBeCloseTo(0.03, 2);
  } finally {
    await server.close();
  }
});

test("the README's samples example runs", async ({ page }) => {
  const inputs = [samplesOf(KEYBOARD, "-ar", 48000, "-t", 4), samplesOf(TALK, "-ar", 48000, "-t", 1)].map((it) => [
    ...it,
  ]);
  await page.addInitScript(([typing, samples]) => {
    Object.assign(window, {
      typing: Float32Array.from(typing),
      samples: Float32Array.from(samples),
      block: new Float32Array(480),
    });
  }, inputs);
  await open(page, "samples", "rest");
  expect(await page.evaluate(() => [window.cleaned.length, window.rest.length])).toEqual([48000, 1440]);
});

test("a node gives a stream's very samples at any rate and in stereo, and the package runs in a worker", async ({
  page,
}) => {
  await open(page, "library", "declack");
  expect(await page.evaluate(() => window.inWorker())).toBe(480);
  for (const [rate, channels] of [
    [48000, 1],
    [44100, 2],
    [16000, 1],
  ]) {
    const mono = samplesOf(TALK, "-ar", rate, "-t", 1.5);
    const planes = [[...mono], [...mono].reverse()].slice(0, channels);
    const rendered = await page.evaluate(
      async ({ rate, planes }) => {
        const shape = { numberOfChannels: planes.length, length: planes[0].length, sampleRate: rate };
        const [context, buffer] = [new OfflineAudioContext(shape), new AudioBuffer(shape)];
        planes.forEach((plane, channel) => buffer.copyToChannel(Float32Array.from(plane), channel));
        const source = new AudioBufferSourceNode(context, { buffer });
        source
          .connect(await window.declack.DeclackNode.create(context, { channels: planes.length }))
          .connect(context.destination);
        source.start();
        const output = await context.startRendering();
        return planes.map((_, channel) => [...output.getChannelData(channel)]);
      },
      { rate, planes },
    );
    const interleave = (planes) =>
      Float32Array.from(planes[0].flatMap((_, frame) => planes.map((plane) => plane[frame])));
    const expected = (await Stream.create({ rate, channels })).process(interleave(planes));
    // The audio thread flushes denormal numbers to zero.
    expect(furthest(interleave(rendered), expected)).toBeLessThan(1e-20);
  }
});

test("failure is loud, and never passes raw sound", async ({ page }) => {
  await open(page, "library", "declack");
  const start = () =>
    page.evaluate(async () => {
      const microphone = await navigator.mediaDevices.getUserMedia({ audio: true });
      const onError = (error) => (window.failure = error.message);
      Object.assign(window, await window.declack.cleanMicrophone(microphone, { onError }));
    });
  await page.route("**/*.wasm", (route) => route.fulfill({ status: 404 }));
  await expect(start()).rejects.toThrow(/could not fetch .*wasm: status 404/);
  await page.unroute("**/*.wasm");
  await start();
  await expect(page.evaluate(() => (window.node.limit = -3))).rejects.toThrow(/limit is -3 dB/);

  // Past the checks, so that it is the audio thread that fails.
  await page.evaluate(() => window.node.port.postMessage({ profiles: [new Uint8Array(9)] }));
  await expect.poll(() => page.evaluate(() => window.failure)).toMatch(/output is silent/);
  expect(await page.evaluate(() => window.stream.active)).toBe(false);
});
