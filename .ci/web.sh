#!/usr/bin/env bash
# The npm package and the web app, in Node and in Chromium. The native command is their reference.
set -euo pipefail
web/run pack
cd web
npm run --silent lint
npm test --silent
