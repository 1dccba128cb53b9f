import { ChevronLeft, ChevronRight, Eraser, GraduationCap, Scissors, Shield } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { viewer } from "../engine/workers.js";
import { cleanOnly, isSelectionProtected, selectedHit, stepToHit, teach, toggleProtection } from "../model/actions.js";
import { clock } from "../model/clock.js";
import { complain } from "../model/notices.js";
import { seek } from "../model/player.js";
import type { Recording } from "../model/recording.js";
import { Button } from "./controls.js";

export function Selection({ recording }: { recording: Recording }): VNode {
  const { viewport } = recording;
  const selection = viewport.selection.value;
  const hits = recording.hits.value.length;
  const hit = selectedHit(recording);
  const isProtected = isSelectionProtected(recording);
  const [teaching, setTeaching] = useState(false);

  const select = (start: number, end: number): void => {
    viewport.select(start, end);
    seek(recording, start);
    viewport.reveal(viewport.position.value);
  };
  const { start = 0, end = recording.seconds.value } = selection ?? {};
  const learn = async (): Promise<void> => {
    setTeaching(true);
    await teach(recording, { start, end });
    setTeaching(false);
  };
  const advice = selection
    ? `${hit < 0 ? "Selected" : `Hit ${hit + 1} of ${hits}, at`} ${clock(start, 2)}${hit < 0 ? ` to ${clock(end, 2)}` : ""}${isProtected ? ": left as it was" : ""}`
    : "Each orange mark is a hit: a keystroke or a knock. Pick one, or drag across the sound.";
  return (
    <section class="card panel" aria-label="Selection">
      <div class="spread">
        <p role="status" class={selection ? "strong" : "quiet"}>
          {advice}
        </p>
        <div class="row">
          <Button
            label="Previous hit"
            icon={ChevronLeft}
            look="plain"
            shortcut=","
            disabled={!hits}
            onClick={() => stepToHit(recording, -1)}
          />
          <Button
            label="Next hit"
            icon={ChevronRight}
            look="plain"
            shortcut="."
            disabled={!hits}
            onClick={() => stepToHit(recording, 1)}
          />
        </div>
      </div>
      <div class="spread">
        <div class="row">
          <Button
            label={isProtected ? "Clean it again" : hit < 0 ? "Protect" : "Restore this hit"}
            icon={isProtected ? Eraser : Shield}
            shortcut="P"
            disabled={!selection}
            onClick={() => toggleProtection(recording)}
          />
          <Button
            label="Clean only this"
            icon={Scissors}
            disabled={!selection}
            onClick={() => cleanOnly(recording, [{ start, end }])}
          />
          <Button label="Teach" icon={GraduationCap} disabled={!selection || teaching} onClick={() => void learn()} />
        </div>
        <div class="row">
          <TimeField
            label="From"
            time={selection?.start}
            onChange={(time) => select(time, time < end ? end : Infinity)}
          />
          <TimeField label="To" time={selection?.end} onChange={(time) => select(time > start ? start : 0, time)} />
        </div>
      </div>
    </section>
  );
}

function TimeField(props: { label: string; time: number | undefined; onChange: (time: number) => void }): VNode {
  // What is typed is held here, so that progress elsewhere does not overwrite it.
  const [typed, setTyped] = useState<string>();
  const parse = async (text: string): Promise<void> => {
    try {
      if (text.trim()) props.onChange(await viewer.call((api) => api.parseTime(text.trim())));
    } catch (error) {
      complain("Nothing was selected", error);
    }
    setTyped(undefined);
  };
  return (
    <label class="field">
      {props.label}
      <input
        type="text"
        placeholder="0:00.00"
        value={typed ?? (props.time === undefined ? "" : clock(props.time, 2))}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onChange={(event) => void parse(event.currentTarget.value)}
      />
    </label>
  );
}
