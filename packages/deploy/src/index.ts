export { type BootstrapRequest, bootstrapHost, createDeployer } from "./deployer.ts";
export { createEventBus, type EventBus } from "./events.ts";
export { announceChanges, type ProviderNodes } from "./node-cache.ts";
export { type BootstrapUpdate, updateBootstrapScript } from "./script.ts";
export { openShell, type ShellOptions } from "./shell.ts";
