import { useComputed } from "@preact/signals";
import { Circle, GraduationCap, Mic, MicOff, Square, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { ROWS } from "../engine/picture.js";
import { viewer } from "../engine/workers.js";
import { clock } from "../model/clock.js";
import * as microphone from "../model/microphone.js";
import { complain } from "../model/notices.js";
import type { Tapped } from "../model/tap.js";
import { Button, Choices, Switch } from "./controls.js";
import { spectrogram } from "./paint.js";
import { ProfilesPanel } from "./ProfilesPanel.js";
import { SettingsPanel } from "./SettingsPanel.js";
import { SIGNALS } from "./Transport.js";

/** Frames in a column, and columns across: about eight seconds. */
const COLUMN_FRAMES = 512;
const COLUMNS = 750;

export function Microphone(): VNode {
  const { settings, session, starting } = microphone;
  const on = !!session.value;
  return (
    <div class="workspace">
      <div class="stack">
        <section class="card stage">
          <div class="title">
            <div>
              <h1>Microphone</h1>
              <p class="quiet">Talk and type, and watch the keystrokes disappear.</p>
            </div>
            <div class="row">
              {on && <Devices />}
              <Button
                label={on ? "Turn off" : "Turn on the microphone"}
                icon={on ? MicOff : Mic}
                look={on ? undefined : "primary"}
                disabled={starting.value}
                onClick={() => (on ? microphone.stopMicrophone() : void microphone.startMicrophone())}
              />
            </div>
          </div>
          <div class="scopes">
            <Scope label="Microphone" part="raw" />
            <Scope label={SIGNALS[microphone.hearing.value]} part="cleaned" />
            <Countdown />
          </div>
          <div class="transport">
            <Switch
              label="Listen (use headphones)"
              on={microphone.monitoring.value}
              onChange={(listen) => (microphone.monitoring.value = listen)}
            />
            <Choices
              label="Listen to"
              options={SIGNALS}
              value={microphone.hearing.value}
              onChange={(signal) => (microphone.hearing.value = signal)}
            />
          </div>
        </section>
        <Tasks on={on} />
      </div>
      <div class="stack">
        <SettingsPanel
          settings={settings.value}
          onChange={(change) => (settings.value = { ...settings.value, ...change })}
        />
        <ProfilesPanel
          active={settings.value.profiles}
          advice="Optional. A profile tells declack what your own keyboard sounds like."
          onChange={(profiles) => (settings.value = { ...settings.value, profiles })}
        />
      </div>
    </div>
  );
}

function Tasks({ on }: { on: boolean }): VNode {
  const { take, lessonTime } = microphone;
  const teaching = useComputed(() => lessonTime.value !== undefined).value;
  const length = useComputed(() => clock(take.value?.seconds.value ?? 0));
  return (
    <div class="pair">
      <section class="card panel">
        <h2>Record a take {take.value && <span class="count live">{length}</span>}</h2>
        <p class="quiet">When you stop, it opens cleaned, ready to check and download.</p>
        <Button
          label={take.value ? "Stop recording" : "Record"}
          icon={take.value ? Square : Circle}
          look={take.value && "danger"}
          disabled={!on}
          onClick={() => (take.value ? void microphone.finishTake() : microphone.startTake())}
        />
      </section>
      <section class="card panel">
        <h2>Teach it your keyboard</h2>
        <p class="quiet">After a countdown, type as usual for {microphone.LESSON} seconds, without talking.</p>
        <Button
          label={teaching ? "Cancel the lesson" : "Teach"}
          icon={teaching ? X : GraduationCap}
          disabled={!on}
          onClick={() => (teaching ? (lessonTime.value = undefined) : microphone.startLesson())}
        />
      </section>
    </div>
  );
}

function Devices(): VNode | null {
  const devices = microphone.devices.value;
  if (devices.length < 2) return null;
  return (
    <select
      aria-label="Which microphone"
      disabled={!!microphone.take.value}
      value={microphone.session.value?.stream.getTracks()[0]?.getSettings().deviceId}
      onChange={(event) => void microphone.startMicrophone(event.currentTarget.value)}
    >
      {devices.map(({ deviceId, label }) => (
        <option key={deviceId} value={deviceId}>
          {label}
        </option>
      ))}
    </select>
  );
}

function Countdown(): VNode {
  const time = microphone.lessonTime.value;
  const field = useRef<HTMLInputElement>(null);
  const active = time !== undefined;
  // The lesson's keys go into a field, so that Space and Enter press no button.
  useEffect(() => field.current?.focus(), [active]);
  return (
    <div class={active ? "countdown" : undefined}>
      {active && <strong aria-hidden>{Math.ceil(time < 0 ? -time : microphone.LESSON - time)}</strong>}
      <p role="status">{active && (time < 0 ? "Get ready to type" : "Type now, without talking")}</p>
      {active && (
        <input ref={field} type="text" aria-label="Type anything here" autocomplete="off" spellcheck={false} />
      )}
    </div>
  );
}

/** A spectrogram that scrolls as sound arrives. */
function Scope({ label, part }: { label: string; part: keyof Tapped }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const pen = canvas.current!.getContext("2d")!;
    const draw = (columns: Uint8Array): void => {
      const image = spectrogram(columns);
      pen.drawImage(pen.canvas, -image.width, 0);
      pen.putImageData(image, COLUMNS - image.width, 0);
    };
    const listener = (block: Tapped, rate: number): void => {
      if (document.hidden) return;
      viewer
        .call((api) => api.columns(rate, block[part], COLUMN_FRAMES))
        .then(draw, (error: unknown) => {
          microphone.blockListeners.delete(listener);
          complain("The picture could not be drawn", error);
        });
    };
    microphone.blockListeners.add(listener);
    return () => void microphone.blockListeners.delete(listener);
  }, [part]);
  return (
    <figure>
      <canvas ref={canvas} width={COLUMNS} height={ROWS} role="img" aria-label={`Spectrogram: ${label}`} />
      <figcaption aria-hidden>{label}</figcaption>
    </figure>
  );
}
