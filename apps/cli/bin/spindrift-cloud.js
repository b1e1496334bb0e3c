#!/usr/bin/env node
process.argv.splice(2, 0, "cloud");
await import("./spindrift.js");
