import { addControls, latestOnly } from "./controlled.js";
import { Engine } from "./engine.js";
import { type Command, PROCESSOR, type ProcessorOptions, type Report } from "./messages.js";
import type { Controls, Link, Output } from "./options.js";
import { type Options, prepare } from "./prepare.js";
import { profileBytes, type Taught } from "./profile.js";

export interface NodeOptions extends Omit<Options, "rate" | "method"> {
  /** `studio` works in bursts, which an audio thread cannot wait for. */
  method?: "neural" | "omlsa";
  /** Called if cleaning fails, after which the output is silent. By default the error is reported as uncaught. */
  onError?: (error: Error) => void;
}

// Workers and Node have no AudioWorkletNode, and must still be able to import this file.
const Base = (globalThis as Partial<typeof globalThis>).AudioWorkletNode ?? (Object as never);

/** Cleans what is connected to it, `latency` frames late. The controls change without a click. */
export class DeclackNode extends Base implements Controls {
  declare limit: number | null;
  declare keepBackground: boolean;
  declare removeMusic: boolean;
  declare sensitivity: number;
  declare link: Link;
  declare output: Output;

  /** The fixed delay, in frames at the context's rate. */
  readonly latency: number;
  /** Fades over to other profiles, or with `null` to none, about a second from now. */
  readonly setProfile: (profile: Taught) => Promise<void>;
  /** A stream like the audio thread's, which refuses bad controls at once. */
  readonly #checker: Engine;

  private constructor(context: BaseAudioContext, checker: Engine, module: WebAssembly.Module) {
    const { setup } = checker;
    super(context, PROCESSOR, {
      channelCount: setup.channels,
      channelCountMode: "explicit",
      outputChannelCount: [setup.channels],
      processorOptions: { module, setup } satisfies ProcessorOptions,
    });
    this.#checker = checker;
    this.latency = checker.latency;
    this.setProfile = latestOnly(profileBytes, (profiles) => this.#send({ profiles }));
    addControls(this, setup.controls, (controls) => {
      checker.setControls(controls);
      this.#send({ controls });
    });
  }

  /** Resolves once the node is ready to clean, and rejects if it cannot. */
  static async create(context: BaseAudioContext, options: NodeOptions = {}): Promise<DeclackNode> {
    const { onError = (error: Error) => reportError(error), ...rest } = options;
    if ((rest as Partial<Options>).method === "studio") {
      throw new RangeError("studio works in bursts, so it cannot run on the audio thread; use clean or Stream");
    }
    if (!("audioWorklet" in context)) {
      throw new Error("audio worklets are missing; they need a page served over HTTPS or from localhost");
    }
    const [{ module, native, setup }] = await Promise.all([
      prepare({ ...rest, rate: context.sampleRate }, "neural"),
      addWorklet(context),
    ]);
    const node = new DeclackNode(context, new Engine(native, setup), module);
    return new Promise((resolve, reject) => {
      let report: (error: Error) => void = reject;
      const fail = (cause: string): void => {
        node.close();
        report(new Error(`declack has stopped, and its output is silent: ${cause}`));
      };
      node.addEventListener("processorerror", () => fail("its processor failed"));
      node.port.onmessage = ({ data }: MessageEvent<Report>) => {
        if ("error" in data) return fail(data.error);
        report = onError;
        resolve(node);
      };
    });
  }

  /** Disconnects the node and frees its memory. */
  close(): void {
    this.disconnect();
    this.#send({ close: true });
    this.#checker.close();
  }

  #send(command: Command): void {
    this.port.postMessage(command);
  }
}

async function addWorklet(context: BaseAudioContext): Promise<void> {
  const address = new URL("../dist/worklet.js", import.meta.url);
  await context.audioWorklet.addModule(address).catch((cause: unknown) => {
    throw new Error(`could not load ${address.href}`, { cause });
  });
}
