import { signal } from "@preact/signals";

export interface Notice {
  id: number;
  kind: "error" | "news";
  text: string;
  action: { label: string; run: () => void } | undefined;
}

/** How long news stays. Errors, and news with an action, stay until they are dismissed. */
const NEWS_MS = 6000;

export const notices = signal<readonly Notice[]>([]);
let count = 0;

function show(kind: Notice["kind"], text: string, action?: Notice["action"]): number {
  const id = count++;
  const kept = notices.value.filter((it) => it.text !== text && (it.kind === "error" || it.action));
  notices.value = [...kept, { id, kind, text, action }];
  return id;
}

export function dismiss(id: number): void {
  notices.value = notices.value.filter((notice) => notice.id !== id);
}

export function tell(text: string, action?: Notice["action"]): void {
  const id = show("news", text, action);
  if (!action) setTimeout(() => dismiss(id), NEWS_MS);
}

export function isCancellation(error: unknown): boolean {
  return error instanceof Error && error.name === "AbortError" && error.message === "Cancelled";
}

/** A sentence that says what failed, why, and where the cause is known, what to do. */
export function explain(what: string, error: unknown): string {
  const { name, message } = error instanceof Error ? error : new Error(String(error));
  const causes: Record<string, string> = {
    QuotaExceededError: "the browser has run out of disk space. Close other files here, or free some space",
    NotReadableError: "the file has been moved or changed. Open it again",
    RuntimeError: "the engine stopped, perhaps for lack of memory. Close other tabs and try again",
  };
  return `${what}: ${(causes[name] ?? message).replace(/\.$/, "")}.`;
}

export function complain(what: string, error: unknown): void {
  if (!isCancellation(error)) show("error", explain(what, error));
}
