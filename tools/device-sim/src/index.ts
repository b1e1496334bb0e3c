export { type RecordedCase, recordedCases } from "./cases.ts";
export { type Clock, createClock, type Undo } from "./clock.ts";
export type { Device, DeviceOptions, ProxyPillar, Vendor } from "./device.ts";
export { type EosDevice, type EosFleet, type EosOptions, startEos, startEosFleet } from "./eos/start.ts";
export { type IosDevice, type IosOptions, startIos } from "./ios/start.ts";
export { type JunosDevice, startJunos } from "./junos/start.ts";
export type { Counts, Faults } from "./traffic.ts";
