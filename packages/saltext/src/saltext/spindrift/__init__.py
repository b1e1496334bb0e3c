"""Salt's `cloud` functions, run by spindrift."""
