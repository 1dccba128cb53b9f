import { useSignal } from "@preact/signals";
import { AudioLines, Lock, Mic, X } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { changeSettings } from "../model/actions.js";
import { current, openFiles, page } from "../model/files.js";
import { take } from "../model/microphone.js";
import { dismiss, notices, tell } from "../model/notices.js";
import { importProfile } from "../model/profiles.js";
import { Button } from "./controls.js";
import { Editor } from "./Editor.js";
import { Microphone } from "./Microphone.js";
import { Welcome } from "./Welcome.js";

export function App(): VNode {
  const dragging = useDrop();
  const recording = current.value;
  return (
    <>
      <header class="top">
        <span class="brand">
          <img src="icon.svg" alt="" width="28" height="28" /> declack
        </span>
        <nav aria-label="What to clean">
          <button type="button" aria-current={page.value === "files" && "page"} onClick={() => (page.value = "files")}>
            <AudioLines size={18} aria-hidden /> Files
          </button>
          <button
            type="button"
            aria-current={page.value === "microphone" && "page"}
            onClick={() => (page.value = "microphone")}
          >
            <Mic size={18} aria-hidden /> {take.value ? "Recording…" : "Microphone"}
          </button>
        </nav>
        <span class="promise">
          <Lock size={14} aria-hidden /> Nothing leaves this device
        </span>
      </header>
      <main>
        {page.value === "microphone" ? <Microphone /> : recording ? <Editor recording={recording} /> : <Welcome />}
      </main>
      <footer>
        <a href="credits.txt" target="_blank">
          Licences and credits
        </a>
      </footer>
      <Notices />
      {dragging && <div class="drop-cover">Drop to open</div>}
    </>
  );
}

function Notices(): VNode {
  const list = (kind: string): VNode[] =>
    notices.value
      .filter((notice) => notice.kind === kind)
      .map(({ id, text, action }) => (
        <div key={id} class={`notice ${kind}`}>
          <p>{text}</p>
          {action && (
            <Button
              label={action.label}
              onClick={() => {
                dismiss(id);
                action.run();
              }}
            />
          )}
          <Button label="Dismiss" icon={X} look="icon" onClick={() => dismiss(id)} />
        </div>
      ));
  return (
    <div class="notices">
      <div role="status">{list("news")}</div>
      <div role="alert">{list("error")}</div>
    </div>
  );
}

/** Takes files dropped anywhere, and says whether some are being held over the page. */
function useDrop(): boolean {
  const depth = useSignal(0);
  useEffect(() => {
    const listening = new AbortController();
    const on = (type: "dragenter" | "dragleave" | "dragover" | "drop", use?: (files: File[]) => void): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        use?.([...event.dataTransfer.files]);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    on("dragenter", () => depth.value++);
    on("dragleave", () => depth.value--);
    on("dragover");
    on("drop", (files) => {
      depth.value = 0;
      void openDropped(files);
    });
    return () => listening.abort();
  }, [depth]);
  return depth.value > 0;
}

async function openDropped(files: File[]): Promise<void> {
  const isProfile = (file: File): boolean => /\.declack$/i.test(file.name);
  for (const file of files.filter(isProfile)) {
    const profile = await importProfile(file);
    const recording = current.value;
    if (!profile) continue;
    tell(`Imported “${profile.name}”.`);
    if (recording) changeSettings(recording, { profiles: [...recording.history.now.value.settings.profiles, profile] });
  }
  openFiles(files.filter((file) => !isProfile(file)));
}
