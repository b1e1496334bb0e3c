"""The process that holds NAPALM connections for the driver. src/api/wire.ts gives the protocol."""
