// Keeps the workers busy with what the user will want soonest.

import { computed, effect, signal } from "@preact/signals";
import { proxy } from "comlink";
import type { CleanedPiece, CleanerApi, Job } from "../engine/cleaner.worker.js";
import type { Helper } from "../engine/helper.js";
import { stretchAt } from "../engine/layout.js";
import { newCleaner } from "../engine/workers.js";
import { current, recordings } from "./files.js";
import { complain } from "./notices.js";
import { read } from "./reading.js";
import type { Recording } from "./recording.js";

/** Each cleaner holds about 60 MB. */
const MOST_CLEANERS = 6;

interface Task {
  recording: Recording;
  job: Job;
  key: string;
  cancelled: boolean;
}

interface Cleaner {
  worker: Helper<CleanerApi>;
  task: Task | undefined;
}

const cleaners: Cleaner[] = Array.from({ length: Math.min(navigator.hardwareConcurrency || 2, MOST_CLEANERS) }, () => ({
  worker: newCleaner(),
  task: undefined,
}));
const tasksEnded = signal(0);

/** The stretch under the playhead. */
const focus = computed(() => {
  const recording = current.value;
  const details = recording?.details.value;
  if (!recording || !details) return 0;
  const stretch = stretchAt(details.layout, recording.viewport.position.value * details.layout.rate);
  return Math.max(Math.min(stretch, recording.stretches.value - 1), 0);
});

/** The recordings that have work left, the one in view first. */
const wanting = computed(() => {
  const open = recordings.value.filter((it) => !it.failure.value && !it.paused.value && !it.finished.value);
  return open.toSorted((a, b) => Number(b === current.value) - Number(a === current.value));
});

export function startScheduler(): void {
  effect(() => {
    // Reading runs one file ahead of cleaning, which saves disk and memory when many are queued.
    for (const recording of wanting.value.slice(0, 2)) {
      if (recording.reading.value === "waiting") void read(recording);
    }
  });
  effect(() => {
    void tasksEnded.value;
    cancelUnwanted();
    for (const cleaner of cleaners) {
      const task = cleaner.task ? undefined : nextTask();
      if (task) void run(cleaner, task);
    }
  });
}

function isRunning(recording: Recording, stretch: number): boolean {
  return cleaners.some(({ task }) => task?.recording === recording && task.job.stretch === stretch);
}

function cancelUnwanted(): void {
  for (const cleaner of cleaners) {
    const { task } = cleaner;
    if (task && (!wanting.value.includes(task.recording) || task.key !== task.recording.key.value)) cancel(cleaner);
  }
  // The stretch under the playhead does not wait for another to end.
  if (cleaners.some(({ task }) => !task || task.cancelled)) return;
  const next = nextTask();
  if (next && next.recording === current.value && next.job.stretch === focus.value) cancel(cleaners.at(-1)!);
}

function cancel({ task, worker }: Cleaner): void {
  if (!task || task.cancelled) return;
  task.cancelled = true;
  // If the worker has failed, the task's own call says so.
  worker.call((api) => api.cancel()).catch(() => {});
}

function nextTask(): Task | undefined {
  for (const recording of wanting.value) {
    const count = recording.stretches.value;
    const first = recording === current.value ? focus.value : 0;
    for (let offset = 0; offset < count; offset++) {
      const stretch = (first + offset) % count;
      const job =
        recording.isStretchDone(stretch) || isRunning(recording, stretch) ? undefined : recording.job(stretch);
      if (job) return { recording, job, key: recording.key.value, cancelled: false };
    }
  }
  return undefined;
}

async function run(cleaner: Cleaner, task: Task): Promise<void> {
  const { recording, job, key } = task;
  cleaner.task = task;
  const onPiece = (index: number, piece: CleanedPiece): void => recording.addCleaned(job, index, piece, key);
  try {
    const end = await cleaner.worker.call((api) => api.clean(job, proxy(onPiece)));
    if (end) recording.endStretch(job.stretch, end, key);
  } catch (error) {
    recording.paused.value = true;
    complain(`Cleaning “${recording.file.name}” stopped`, error);
  }
  cleaner.task = undefined;
  tasksEnded.value++;
}
