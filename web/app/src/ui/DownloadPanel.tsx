import { signal } from "@preact/signals";
import { Download, X } from "lucide-preact";
import type { VNode } from "preact";
import type { Choice } from "../media/choices.js";
import { cancelDownload, download, downloading } from "../model/download.js";
import { recordings } from "../model/files.js";
import type { Recording } from "../model/recording.js";
import { Button, Panel } from "./controls.js";
import { useTimeLeft } from "./Status.js";

/** Until the user picks one, each file gets its own format. */
const picked = signal<Choice["kind"] | undefined>(undefined);

export function DownloadPanel({ recording }: { recording: Recording }): VNode {
  const { choices, hasVideo, otherSoundTracks } = recording.details.value!;
  const choice = choices.find((it) => it.kind === picked.value) ?? choices[0]!;
  const busy = downloading.value;
  const all = recordings.value.filter((it) => !it.failure.value);
  const pick = (kind: Choice["kind"]): void => void (picked.value = kind);
  return (
    <Panel title="Download">
      <label class="field wide">
        Format
        <select value={choice.kind} onChange={(event) => pick(event.currentTarget.value as Choice["kind"])}>
          {choices.map(({ kind, label }) => (
            <option key={kind} value={kind}>
              {label}
            </option>
          ))}
        </select>
      </label>
      {hasVideo && <p class="quiet">{aboutPicture(choice, choices)}</p>}
      {otherSoundTracks > 0 && (
        <p class="quiet">
          Only the main sound track is cleaned. Any other is {choice.kind === "same" ? "copied as it is" : "left out"}.
        </p>
      )}
      {busy ? (
        <Button label="Cancel the download" icon={X} onClick={cancelDownload} />
      ) : (
        <Button
          label="Download"
          icon={Download}
          look="primary"
          onClick={() => void download([recording], choice.kind)}
        />
      )}
      {busy && <Progress name={busy.recording.file.name} written={busy.written} />}
      {!busy && all.length > 1 && (
        <Button label={`Download all ${all.length}`} onClick={() => void download(all, picked.value)} />
      )}
    </Panel>
  );
}

function aboutPicture(choice: Choice, choices: Choice[]): string {
  if (choice.kind === "same") return "The picture is copied untouched. Subtitles are left out.";
  if (choices.some((it) => it.kind === "same")) return "This has the sound only.";
  return "This has the sound only, as this kind of video cannot be written here. The declack command can write it.";
}

function Progress({ name, written }: { name: string; written: number | undefined }): VNode {
  const left = useTimeLeft(written ?? 0, written === undefined || name);
  return (
    <div class="writing">
      <progress value={written ?? 0} aria-label="Written so far" />
      <p class="quiet">
        <span role="status">{written === undefined ? `It starts when “${name}” is cleaned` : `Writing “${name}”`}</span>
        {left}
      </p>
    </div>
  );
}
