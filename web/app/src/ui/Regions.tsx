import { FileDown, FileUp, X } from "lucide-preact";
import type { VNode } from "preact";
import type { Span } from "../engine/types.js";
import { clock } from "../model/clock.js";
import { exportHits, exportRegions, importRegions, type RegionKind } from "../model/labels.js";
import { seek } from "../model/player.js";
import type { Recording } from "../model/recording.js";
import { Button, FileButton } from "./controls.js";

/** More than this many, as an imported track may have, are only counted. */
const MOST_LISTED = 40;

const TITLES: Record<RegionKind, string> = { protect: "Protected", only: "Clean only" };

export function Regions({ recording }: { recording: Recording }): VNode {
  const { only, protect } = recording.history.now.value;
  const count = only.length + protect.length;
  return (
    <details class="card fold">
      <summary>Stretches and labels{count > 0 && <span class="count">{count}</span>}</summary>
      <p class="quiet">Labels are text files in Audacity’s format.</p>
      <RegionList recording={recording} kind="protect" />
      <RegionList recording={recording} kind="only" />
      <div class="spread" role="group" aria-label="Hits">
        <p class="strong">Hits</p>
        <Button
          label="Export labels"
          icon={FileDown}
          look="plain"
          disabled={!recording.finished.value}
          onClick={() => void exportHits(recording)}
        />
      </div>
    </details>
  );
}

function RegionList({ recording, kind }: { recording: Recording; kind: RegionKind }): VNode {
  const { history, viewport } = recording;
  const spans = history.now.value[kind];
  const show = (span: Span): void => {
    viewport.selection.value = span;
    viewport.reveal(span.start);
    seek(recording, span.start);
  };
  return (
    <div role="group" aria-label={TITLES[kind]}>
      <div class="spread">
        <p class="strong">{TITLES[kind]}</p>
        <div class="row">
          {spans.length > 1 && (
            <Button label="Clear" icon={X} look="plain" onClick={() => history.change({ [kind]: [] })} />
          )}
          <FileButton
            label="Import labels"
            icon={FileUp}
            look="plain"
            accept=".txt,text/plain"
            onFiles={([file]) => file && void importRegions(recording, kind, file)}
          />
          <Button
            label="Export labels"
            icon={FileDown}
            look="plain"
            disabled={!spans.length}
            onClick={() => exportRegions(recording, kind)}
          />
        </div>
      </div>
      <ul class="chips">
        {spans.slice(0, MOST_LISTED).map((span) => {
          const name = `${clock(span.start, 2)} to ${clock(span.end, 2)}`;
          return (
            <li key={span.start}>
              <button type="button" onClick={() => show(span)}>
                {name}
              </button>
              <Button
                label={`Remove ${name}`}
                icon={X}
                look="icon"
                onClick={() => history.change({ [kind]: spans.filter((it) => it !== span) })}
              />
            </li>
          );
        })}
      </ul>
      {spans.length > MOST_LISTED && <p class="quiet">and {spans.length - MOST_LISTED} more</p>}
    </div>
  );
}
