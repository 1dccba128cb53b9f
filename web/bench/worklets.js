// Times the package's worklet beside RNNoise's, at 48 kHz in blocks of 128, by CPU time.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import { learn, Stream } from "declack";
import { KEYBOARD, samplesOf, TALK } from "../tests/sound.js";

const RATE = 48000;
const ROUNDS = 11;
const require = createRequire(import.meta.url);
const talk = samplesOf(TALK, "-ar", RATE);

/** Runs a worklet's module with stand-ins for its global scope. */
async function processor(path, processorOptions) {
  let Processor;
  Object.assign(globalThis, {
    require,
    __dirname: import.meta.dirname,
    sampleRate: RATE,
    registerProcessor: (_, registered) => (Processor = registered),
    AudioWorkletProcessor: class {
      port = { postMessage() {}, addEventListener() {} };
    },
  });
  await import(`data:text/javascript;base64,${readFileSync(path, "base64")}`);
  const made = new Processor({ processorOptions });
  await sleep(500);
  return made;
}

function speed(worklet) {
  const blocks = Array.from({ length: talk.length >> 7 }, (_, block) => [[talk.slice(block << 7, (block + 1) << 7)]]);
  const outputs = [[new Float32Array(128)]];
  const start = process.cpuUsage();
  for (const inputs of blocks) worklet.process(inputs, outputs);
  const { user, system } = process.cpuUsage(start);
  if (!outputs[0][0].some(Boolean)) throw new Error("the worklet is silent");
  return talk.length / RATE / ((user + system) / 1e6);
}

const dist = `${import.meta.dirname}/../package/dist`;
const { withDefaults } = await import(`${dist}/options.js`);
const peer = (name) => require.resolve(`@sapphi-red/web-noise-suppressor/${name}`);
const worklets = {
  declack: await processor(`${dist}/worklet.js`, {
    module: new WebAssembly.Module(readFileSync(`${dist}/live.wasm`)),
    setup: { rate: RATE, channels: 1, method: "neural", profiles: [], controls: withDefaults({}) },
  }),
  RNNoise: await processor(peer("rnnoiseWorklet.js"), {
    maxChannels: 1,
    wasmBinary: readFileSync(peer("rnnoise_simd.wasm")),
  }),
};
const studio = await Stream.create({ rate: RATE, method: "studio" });
worklets.studio = { process: ([[block]], [[output]]) => output.set(studio.process(block)) };

// They take turns, so that all meet the same machine.
const rounds = Array.from({ length: ROUNDS }, () => Object.values(worklets).map(speed));
for (const [index, name] of Object.keys(worklets).entries()) {
  const median = rounds.map((round) => round[index]).sort((a, b) => a - b)[ROUNDS >> 1];
  console.log(`${name}: ${median.toFixed(0)} times real time, and ${rounds[0][index].toFixed(0)} in the first round`);
}

const profiles = [(await learn(samplesOf(KEYBOARD, "-ar", RATE), { rate: RATE })).toBytes()];
const stalls = Array.from({ length: 3 }, () => {
  const start = performance.now();
  worklets.declack.port.onmessage({ data: { profiles } });
  return (performance.now() - start).toFixed(1);
});
console.log(`A new profile holds the audio thread for ${stalls.join(", ")} ms`);
