import { CircleAlert, CircleCheck, Plus, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { changeSettings } from "../model/actions.js";
import { clock } from "../model/clock.js";
import { closeFile, current, openFiles, recordings } from "../model/files.js";
import type { Recording } from "../model/recording.js";
import { Button, FileButton } from "./controls.js";
import { DownloadPanel } from "./DownloadPanel.js";
import { ProfilesPanel } from "./ProfilesPanel.js";
import { Regions } from "./Regions.js";
import { Selection } from "./Selection.js";
import { SettingsPanel } from "./SettingsPanel.js";
import { Shortcuts } from "./shortcuts.js";
import { Status } from "./Status.js";
import { Timeline } from "./Timeline.js";
import { Transport } from "./Transport.js";
import { MEDIA } from "./Welcome.js";

export function Editor({ recording }: { recording: Recording }): VNode {
  const problem = recording.failure.value ?? recording.warning.value;
  const isOpen = !recording.failure.value && !!recording.details.value;
  return (
    <>
      <Queue />
      <div key={recording.shelf.owner} class="workspace">
        <div class="stack">
          <section class="card stage">
            <Title recording={recording} />
            {problem && (
              <p class="problem" role="alert">
                <CircleAlert size={20} aria-hidden /> {problem}
              </p>
            )}
            {isOpen && <Timeline recording={recording} />}
            {isOpen && <Transport recording={recording} />}
          </section>
          {isOpen && <Selection recording={recording} />}
        </div>
        {isOpen && <Side recording={recording} />}
        {isOpen && (
          <div class="stack">
            <Regions recording={recording} />
            <Shortcuts />
          </div>
        )}
      </div>
    </>
  );
}

function Side({ recording }: { recording: Recording }): VNode {
  const { settings } = recording.history.now.value;
  const others = recordings.value.filter((it) => it.key.value !== recording.key.value);
  return (
    <div class="stack side">
      <SettingsPanel settings={settings} forFile onChange={(change) => changeSettings(recording, change)}>
        {others.length > 0 && (
          <Button label="Use for all files" onClick={() => others.forEach((it) => changeSettings(it, settings))} />
        )}
      </SettingsPanel>
      <DownloadPanel recording={recording} />
      <ProfilesPanel
        active={settings.profiles}
        advice="Optional. Select a stretch with only your keyboard in it, and choose Teach."
        onChange={(profiles) => changeSettings(recording, { profiles })}
      />
    </div>
  );
}

function Title({ recording }: { recording: Recording }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    // The button that opened the first file is gone, so the keyboard and screen reader go on from here.
    if (!document.activeElement?.closest(".queue li")) heading.current?.focus({ preventScroll: true });
  }, []);
  const details = recording.details.value;
  const facts = details && [
    clock(recording.seconds.value),
    ["mono", "stereo"][details.layout.channels - 1] ?? `${details.layout.channels} channels`,
    `${details.layout.rate / 1000} kHz`,
    ...(details.hasVideo ? ["video"] : []),
  ];
  return (
    <div class="title">
      <div>
        <h1 ref={heading} tabIndex={-1}>
          {recording.file.name}
        </h1>
        <p class="quiet">{facts?.join(" · ")}</p>
      </div>
      {!recording.failure.value && <Status recording={recording} />}
    </div>
  );
}

function close(recording: Recording): void {
  const worked = recording.history.canUndo.value || recording.source === "take";
  const question = `Close “${recording.file.name}”? It has not been downloaded as it is now.`;
  if (!worked || !recording.unsaved.value || confirm(question)) closeFile(recording);
}

function Queue(): VNode {
  return (
    <nav class="queue" aria-label="Open files">
      <ul>
        {recordings.value.map((recording) => (
          <QueueItem key={recording.shelf.owner} recording={recording} />
        ))}
      </ul>
      <FileButton label="Add files" icon={Plus} look="plain" accept={MEDIA} multiple onFiles={openFiles} />
    </nav>
  );
}

function QueueItem({ recording }: { recording: Recording }): VNode {
  const { name } = recording.file;
  return (
    <li>
      <button type="button" aria-current={recording === current.value} onClick={() => (current.value = recording)}>
        {recording.failure.value ? (
          <CircleAlert size={16} class="bad" role="img" aria-label="Failed:" />
        ) : recording.finished.value ? (
          <CircleCheck size={16} class="good" role="img" aria-label="Cleaned:" />
        ) : (
          <small>{Math.floor(recording.progress.value * 100)}%</small>
        )}
        <span>{name}</span>
      </button>
      <Button label={`Close ${name}`} icon={X} look="icon" onClick={() => close(recording)} />
    </li>
  );
}
