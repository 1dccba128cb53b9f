// Checks the browser before anything that needs it is loaded.

/** A module that only names a function type with a vector in it. */
const SIMD = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123);

function lack(): string | undefined {
  if (!isSecureContext)
    return "Open this page at an https:// address, or from localhost. Browsers allow its features nowhere else.";
  const needs = {
    "WebAssembly with SIMD": "WebAssembly" in window && WebAssembly.validate(SIMD),
    "Web Audio": "AudioWorkletNode" in window,
    "storage for web apps": "locks" in navigator && "indexedDB" in window && "databases" in indexedDB,
    "recent JavaScript": "toSorted" in Array.prototype,
  };
  const missing = Object.entries(needs).find(([, present]) => !present)?.[0];
  return missing && `This browser lacks ${missing}. Open this page in a current version of Chrome, Edge or Firefox.`;
}

const root = document.getElementById("app")!;

function refuse(text: string): void {
  root.replaceChildren(
    Object.assign(document.createElement("p"), { className: "lacking", role: "alert", textContent: text }),
  );
}

const problem = lack();
if (problem) refuse(problem);
else {
  import("./start.js")
    .then(({ start }) => start(root))
    .catch((error: unknown) =>
      refuse(`declack could not start (${String(error)}). Allow this site to store data, and reload.`),
    );
}
