// Fetching and compiling the modules, once for each page, worker or process.

import { Native } from "./native.js";
import type { Method } from "./options.js";

/** The bytes at an address. In Node, a string or `file:` address is a file. */
export async function read(address: string | URL): Promise<Uint8Array<ArrayBuffer>> {
  const files = nodeFiles();
  if (files && (typeof address === "string" || address.protocol === "file:")) {
    return new Uint8Array(await files.readFile(address));
  }
  const response = await fetch(address).catch((cause: unknown) => {
    throw new Error(`could not fetch ${String(address)}`, { cause });
  });
  if (!response.ok) throw new Error(`could not fetch ${String(address)}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

interface Files {
  readFile(path: string | URL): Promise<Uint8Array>;
  writeFile(path: string | URL, bytes: Uint8Array): Promise<void>;
}

/** Node's file system, without an import that bundlers or type checkers would follow. */
export function nodeFiles(): Files | undefined {
  return (globalThis as { process?: Partial<NodeJS.Process> }).process?.getBuiltinModule?.("node:fs/promises");
}

export interface Loaded {
  module: WebAssembly.Module;
  native: Native;
}

const loads = new Map<string, Promise<Loaded>>();

/** The module that has a method. The larger one, with `studio`, is fetched only for that. */
export function load(method: Method): Promise<Loaded> {
  // Bundlers copy the files that are named in just this way.
  const address =
    method === "studio"
      ? new URL("../dist/studio.wasm", import.meta.url)
      : new URL("../dist/live.wasm", import.meta.url);
  let loading = loads.get(address.href);
  if (!loading) {
    loading = compile(address);
    loads.set(address.href, loading);
    // After a failure, the next call tries again.
    loading.catch(() => loads.delete(address.href));
  }
  return loading;
}

async function compile(address: URL): Promise<Loaded> {
  const bytes = await read(address);
  try {
    const { module, instance } = await WebAssembly.instantiate(bytes);
    return { module, native: new Native(instance) };
  } catch (cause) {
    throw new Error(`could not compile ${address.href}, which needs WebAssembly with SIMD: ${String(cause)}`, {
      cause,
    });
  }
}
