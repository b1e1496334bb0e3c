#!/usr/bin/env node
import module from "node:module";

// Node 22 and later. Its default folder is under /tmp, where another user could plant code for root to run.
const { XDG_CACHE_HOME, HOME } = process.env;
const caches = XDG_CACHE_HOME || (HOME && `${HOME}/.cache`);
if (caches) module.enableCompileCache?.(`${caches}/spindrift/compiled`);

await import("../dist/index.js");
