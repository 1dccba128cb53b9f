import { DeclackNode, type NodeOptions } from "./node.js";

export interface CleanedMicrophone {
  /** The cleaned sound, with any video of the input. */
  readonly stream: MediaStream;
  /** Has the controls and `setProfile`. */
  readonly node: DeclackNode;
  /** Ends the cleaned track, and leaves the microphone's running. */
  stop(): void;
}

/** How long a context may take to start before the browser is taken to have blocked it. */
const START_MS = 5000;

/** Cleans a stream's first audio track, in mono unless `channels` is given. */
export async function cleanMicrophone(input: MediaStream, options: NodeOptions = {}): Promise<CleanedMicrophone> {
  const [microphone] = input.getAudioTracks();
  if (microphone?.readyState !== "live") throw new TypeError("the stream has no live audio track");

  const context = new AudioContext({ latencyHint: "interactive" });
  try {
    const destination = new MediaStreamAudioDestinationNode(context, { channelCount: options.channels ?? 1 });
    const cleaned = destination.stream.getAudioTracks();
    const source = context.createMediaStreamSource(new MediaStream([microphone]));
    const stop = (): void => {
      if (!running.signal.aborted) void context.close();
      running.abort();
      source.disconnect();
      node.close();
      for (const track of cleaned) track.stop();
    };
    /** Tells whoever holds the cleaned track that it has ended, as an unplugged microphone does. */
    const end = (): void => {
      stop();
      for (const track of cleaned) track.dispatchEvent(new Event("ended"));
    };
    const running = new AbortController();

    await start(context);
    const node = await DeclackNode.create(context, {
      ...options,
      onError: (error) => {
        (options.onError ?? reportError)(error);
        end();
      },
    });
    source.connect(node).connect(destination);
    microphone.addEventListener("ended", end, { signal: running.signal });
    return { stream: new MediaStream([...cleaned, ...input.getVideoTracks()]), node, stop };
  } catch (error) {
    void context.close();
    throw error;
  }
}

/** A blocked context never settles `resume`, and would send silence without a word. */
function start(context: AudioContext): Promise<void> {
  return new Promise((resolve, reject) => {
    const message = "the browser did not let audio start; call cleanMicrophone after a click or a key press";
    setTimeout(() => reject(new Error(message)), START_MS);
    context.resume().then(resolve, reject);
  });
}
