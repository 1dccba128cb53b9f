// The controls as properties, for `Stream` and `DeclackNode` alike.

import type { Controls } from "./options.js";

/** Gives `target` a property for each control. `change` throws if it refuses the new values. */
export function addControls(target: object, initial: Controls, change: (controls: Controls) => void): void {
  let controls = initial;
  for (const name of Object.keys(initial) as (keyof Controls)[]) {
    Object.defineProperty(target, name, {
      enumerable: true,
      get: () => controls[name],
      set: (value: unknown) => {
        const changed = { ...controls, [name]: value };
        change(changed);
        controls = changed;
      },
    });
  }
}

/** Wraps a change of profile so that the latest call wins, whichever file loads first. */
export function latestOnly<Source, Value>(
  fetch: (source: Source) => Promise<Value>,
  apply: (value: Value) => void,
): (source: Source) => Promise<void> {
  let latest = 0;
  return async (source) => {
    const call = ++latest;
    const value = await fetch(source);
    if (call === latest) apply(value);
  };
}
