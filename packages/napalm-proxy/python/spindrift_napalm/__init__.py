"""The process that holds NAPALM connections for the driver. src/workers/wire.ts gives the protocol."""
