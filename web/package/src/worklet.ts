// The audio thread's half of `DeclackNode`. It is bundled into one file.

/// <reference types="audioworklet" />

import { Engine } from "./engine.js";
import { type Command, PROCESSOR, type ProcessorOptions, type Report } from "./messages.js";
import { Native } from "./native.js";

/** One instance serves all of a context's nodes. */
let native: Native | undefined;

class Processor extends AudioWorkletProcessor {
  /** Absent once closed or failed. From then on the output is silent, and never the input. */
  #engine: Engine | undefined;
  #block = new Float32Array(0);

  constructor({ processorOptions: { module, setup } }: { processorOptions: ProcessorOptions }) {
    super();
    this.port.onmessage = ({ data }: MessageEvent<Command>) => this.#obey(data);
    try {
      native ??= new Native(new WebAssembly.Instance(module));
      this.#engine = new Engine(native, setup);
      this.#report({ ready: true });
    } catch (error) {
      this.#fail(error);
    }
  }

  process(inputs: Float32Array[][], outputs: Float32Array[][]): boolean {
    const engine = this.#engine;
    if (!engine) return false;
    const input = inputs[0]!;
    const output = outputs[0]!;
    try {
      if (input.length === 1 && output.length === 1) engine.process(input[0]!, output[0]);
      else this.#processPlanes(engine, input, output);
      return true;
    } catch (error) {
      this.#fail(error);
      return false;
    }
  }

  #processPlanes(engine: Engine, input: Float32Array[], output: Float32Array[]): void {
    const channels = output.length;
    const frames = output[0]!.length;
    if (this.#block.length !== frames * channels) this.#block = new Float32Array(frames * channels);
    const block = this.#block;
    // With nothing connected there are no input channels.
    if (!input.length) block.fill(0);
    for (let channel = 0; channel < input.length; channel++) {
      const samples = input[channel]!;
      for (let frame = 0; frame < frames; frame++) block[frame * channels + channel] = samples[frame]!;
    }
    engine.process(block);
    for (let channel = 0; channel < channels; channel++) {
      const samples = output[channel]!;
      for (let frame = 0; frame < frames; frame++) samples[frame] = block[frame * channels + channel]!;
    }
  }

  #obey(command: Command): void {
    try {
      if ("controls" in command) this.#engine?.setControls(command.controls);
      else if ("profiles" in command) this.#engine?.setProfiles(command.profiles);
      else {
        this.#engine?.close();
        this.#engine = undefined;
      }
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.#engine = native = undefined;
    this.#report({ error: String(error) });
  }

  #report(report: Report): void {
    this.port.postMessage(report);
  }
}

registerProcessor(PROCESSOR, Processor);
