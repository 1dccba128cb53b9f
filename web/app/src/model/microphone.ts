// The microphone, cleaned as it speaks.

import { batch, computed, effect, signal } from "@preact/signals";
import { DeclackNode } from "../../../package/src/node.js";
import type { Signal } from "../engine/types.js";
import { viewer } from "../engine/workers.js";
import { counted } from "./clock.js";
import { controlsOf, type Settings } from "./edits.js";
import { openFiles, page, usualSettings } from "./files.js";
import { complain, tell } from "./notices.js";
import { addProfile } from "./profiles.js";
import { Take } from "./take.js";
import { TAP, type Tapped } from "./tap.js";
import tapAddress from "./tap.worklet.ts?worker&url";

/** In seconds. */
const COUNTDOWN = 3;
export const LESSON = 10;

const REFUSALS: Record<string, string> = {
  NotAllowedError:
    "permission was refused. Allow the microphone in this site’s settings, beside the address, and try again",
  NotFoundError: "none was found. Plug one in, and try again",
  OverconstrainedError: "it is no longer there. Plug it in, and try again",
  NotReadableError: "another program may be using it. Close that program, and try again",
};

const OUTPUTS = { original: "bypass", cleaned: "cleaned", removed: "removed" } as const;

interface Session {
  context: AudioContext;
  stream: MediaStream;
  node: DeclackNode;
  monitor: GainNode;
}

export const session = signal<Session | undefined>(undefined);
export const starting = signal(false);
export const devices = signal<readonly MediaDeviceInfo[]>([]);
export const settings = signal<Settings>(usualSettings());
export const hearing = signal<Signal>("cleaned");
/** Off at first, since loudspeakers would howl. */
export const monitoring = signal(false);
export const take = signal<Take | undefined>(undefined);
/** Takes that are stopped but not yet open as files. */
export const takesInHand = signal(0);
/** Seconds into a lesson, which are negative during its countdown. */
export const lessonTime = signal<number | undefined>(undefined);
export const blockListeners = new Set<(block: Tapped, rate: number) => void>();

let lesson: Float32Array<ArrayBuffer>[] = [];

export async function startMicrophone(deviceId?: string): Promise<void> {
  stopMicrophone();
  starting.value = true;
  const context = new AudioContext({ latencyHint: "interactive" });
  let stream: MediaStream | undefined;
  try {
    // The browser's own processing would change the hits before declack hears them.
    const raw = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
    stream = await navigator.mediaDevices.getUserMedia({
      audio: { ...raw, deviceId: deviceId && { exact: deviceId } },
    });
    session.value = await connect(context, stream);
    devices.value = (await navigator.mediaDevices.enumerateDevices()).filter((it) => it.kind === "audioinput");
  } catch (error) {
    release(context, stream);
    complain("The microphone could not be opened", REFUSALS[(error as Error).name] ?? error);
  }
  starting.value = false;
}

async function connect(context: AudioContext, stream: MediaStream): Promise<Session> {
  const fail = (error: unknown): void => {
    stopMicrophone();
    complain("The microphone stopped", error);
  };
  const [node] = await Promise.all([
    DeclackNode.create(context, { onError: fail }),
    context.audioWorklet.addModule(tapAddress),
  ]);
  const mono = { channelCount: 1, channelCountMode: "explicit" } as const;
  const tap = new AudioWorkletNode(context, TAP, { ...mono, numberOfInputs: 2 });
  const monitor = new GainNode(context, { gain: 0 });
  const source = context.createMediaStreamSource(stream);
  source.connect(node).connect(monitor).connect(context.destination);
  source.connect(tap, 0, 0);
  node.connect(tap, 0, 1).connect(context.destination);
  tap.port.onmessage = ({ data }: MessageEvent<Tapped>) => hear(data, context.sampleRate);
  stream.getTracks()[0]!.onended = () => fail("it was unplugged or switched off. Check it, and start it again");
  await context.resume();
  return { context, stream, node, monitor };
}

function release(context: AudioContext, stream: MediaStream | undefined): void {
  for (const track of stream?.getTracks() ?? []) track.stop();
  void context.close();
}

/** A take that is running is kept. */
export function stopMicrophone(): void {
  void finishTake();
  if (session.value) release(session.value.context, session.value.stream);
  batch(() => {
    session.value = lessonTime.value = undefined;
  });
}

function hear(block: Tapped, rate: number): void {
  take.value?.add(block.raw);
  for (const listener of blockListeners) listener(block, rate);
  if (lessonTime.value === undefined) return;
  if (lessonTime.value >= 0) lesson.push(block.raw);
  lessonTime.value += block.raw.length / rate;
  if (lessonTime.value >= LESSON) void finishLesson(rate);
}

export function startLesson(): void {
  lesson = [];
  lessonTime.value = -COUNTDOWN;
}

async function finishLesson(rate: number): Promise<void> {
  lessonTime.value = undefined;
  const heard = new Blob(lesson);
  try {
    const samples = heard.size / Float32Array.BYTES_PER_ELEMENT;
    const learnt = await viewer.call((api) => api.learn({ rate, channels: 1 }, [heard], 0, samples, false));
    const profile = await addProfile("My keyboard", learnt);
    settings.value = { ...settings.value, profiles: [...settings.value.profiles, profile] };
    tell(`Learned from ${counted(profile.hits, "hit")}, and saved as “${profile.name}”.`);
  } catch (error) {
    complain("Nothing could be learned", error);
  }
}

export function startTake(): void {
  if (session.value) take.value = new Take(session.value.context.sampleRate);
}

export async function finishTake(): Promise<void> {
  const finished = take.value;
  take.value = undefined;
  if (finished?.seconds.value) await openTake(finished);
}

async function openTake(finished: Take): Promise<void> {
  takesInHand.value++;
  try {
    openFiles([await finished.toFile()], "take", settings.value);
    takesInHand.value--;
  } catch (error) {
    complain("The take could not be opened", error);
    const run = (): void => void openTake(finished).then(() => takesInHand.value--);
    tell("The take is still held by this page.", { label: "Try again", run });
  }
}

effect(() => {
  if (!session.value) return;
  const { node, monitor, context } = session.value;
  Object.assign(node, controlsOf(settings.value), { output: OUTPUTS[hearing.value] });
  monitor.gain.setTargetAtTime(monitoring.value ? 1 : 0, context.currentTime, 0.01);
});

const taught = computed(() => settings.value.profiles);
effect(() => {
  session.value?.node.setProfile(taught.value.map((profile) => profile.bytes)).catch((error: unknown) => {
    complain("The profile could not be used", error);
  });
});

// The microphone is never left on out of sight, unless it is recording.
effect(() => {
  if (page.value !== "microphone" && session.value && !take.value) stopMicrophone();
});
