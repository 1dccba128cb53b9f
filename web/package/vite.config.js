// Bundles the worklet into one file, since users' bundlers copy it without following its imports.

import { defineConfig } from "vite";

export default defineConfig({
  build: { lib: { entry: "src/worklet.ts", formats: ["es"], fileName: "worklet" }, emptyOutDir: false, minify: false },
});
