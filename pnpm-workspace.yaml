packages:
  - packages/*
  - apps/*
  - tools/*

catalog:
  undici: ^7.30.5
  zod: ^4.6.7

engineStrict: true

onlyBuiltDependencies:
  - esbuild

# These work without their install scripts.
ignoredBuiltDependencies:
  - "@swc/core"
  - cpu-features
  - protobufjs
  - ssh2

# The CLI depends on no driver. Hoisting puts the workspace's drivers beside it, as an install would.
publicHoistPattern:
  - "@spindrift/*"
