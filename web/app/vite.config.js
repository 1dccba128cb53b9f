import { readFileSync } from "node:fs";
import { defineConfig } from "vite";
import { VitePWA } from "vite-plugin-pwa";

const text = (path) => readFileSync(new URL(path, import.meta.url), "utf8");

/** The libraries that the site carries. Vite's own list would miss those that only workers use. */
const LIBRARIES = [...Object.keys(JSON.parse(text("../package.json")).dependencies), "@preact/signals-core"];

const credits = {
  name: "credits",
  generateBundle() {
    const licences = LIBRARIES.map((name) => {
      const { version } = JSON.parse(text(`../node_modules/${name}/package.json`));
      return `# ${name} ${version}, whose source is on npm\n\n${text(`../node_modules/${name}/LICENSE`)}`;
    });
    const source = [`# declack\n\n${text("../../LICENSE-MIT")}`, text("../../CREDITS.md"), ...licences].join("\n\n");
    // The mark tells browsers that it is UTF-8, whatever the server says.
    this.emitFile({ type: "asset", fileName: "credits.txt", source: `\uFEFF${source}` });
  },
};

export default defineConfig({
  base: "./",
  // The content security policy refuses inlined files.
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 1500, reportCompressedSize: false },
  worker: { format: "es" },
  plugins: [
    credits,
    // A new release waits until the old one's tabs are closed, so that no work is interrupted.
    VitePWA({
      injectRegister: "script-defer",
      manifest: {
        name: "declack",
        short_name: "declack",
        description: "Removes keystrokes, knocks and background noise from speech",
        theme_color: "#0b7569",
        icons: [{ src: "icon.svg", sizes: "any", type: "image/svg+xml" }],
      },
      workbox: {
        globPatterns: ["**/*.{html,css,js,wasm,flac,txt}"],
        maximumFileSizeToCacheInBytes: 10e6,
        inlineWorkboxRuntime: true,
        navigateFallback: null,
        clientsClaim: true,
      },
    }),
  ],
});
