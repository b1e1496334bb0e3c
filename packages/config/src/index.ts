export { matchesGlob } from "@spindrift/jinja/python";
export { confine } from "./confinement.ts";
export { COMMAND_LINE } from "./data.ts";
export { describeConfig, isUserDataKey } from "./describe.ts";
export type { Device, DeviceInventory } from "./devices/inventory.ts";
export { moduleFolders, snapshotModules, type UserModule } from "./devices/modules.ts";
export type { Caller } from "./functions/caller.ts";
export { callFunction, type SaltFunction } from "./functions/define.ts";
export { findFunction, SALT_FUNCTIONS, TEMPLATE_FUNCTIONS } from "./functions/index.ts";
export { adviceOnFunction, whyUnavailable } from "./functions/unavailable.ts";
export { withGatewayKeys } from "./gateway.ts";
export { fetchingAfresh } from "./git/view.ts";
export { forOneReading, type ReadingOptions, renderTemplate } from "./host.ts";
export { loadConfig } from "./load.ts";
export { loadMap } from "./map.ts";
export { deepMerge } from "./merge.ts";
export { loadMachines, machinesFromProfile } from "./named-machines.ts";
export { saltOpts } from "./opts.ts";
export { resolveUserPath } from "./paths.ts";
export type { WithPython } from "./pillar/external.ts";
export { credentialsIn } from "./pillar/secrets.ts";
export { placeVariables } from "./place.ts";
export { findCycles } from "./requires.ts";
export { adviceOnDriver, OWN_DRIVERS, overridingLocation } from "./salt-drivers.ts";
export { isCredentialName } from "./secrets.ts";
export { parseArguments } from "./sls/arguments.ts";
export type { Chunk } from "./sls/chunks.ts";
export { type CompiledStates, openSaltFiles, type SaltFiles, type StateSelection } from "./sls/files.ts";
export type { Audience } from "./sls/reader.ts";
export { usesGitfs } from "./sls/sources.ts";
export {
  follow,
  namesInSls,
  namesInTemplate,
  type Reference,
  type Start,
  whyNoFilter,
} from "./survey/references.ts";
export { openSite, type Site } from "./survey/site.ts";
export { readTree, settingsFiles, type WrittenTarget, type WrittenTree } from "./survey/trees.ts";
export { CLOUD_FUNCTIONS, type CloudUse } from "./survey/uses/calls.ts";
export { findCloudUses } from "./survey/uses/find.ts";
export type { Unread } from "./survey/walk.ts";
export type { MatcherName } from "./targeting/expression.ts";
export { compileTarget, type Matcher, type Subject } from "./targeting/matcher.ts";
export { traverse, traverseTyped } from "./tree.ts";
export type * from "./types.ts";
export { faultsIn, findingOf, guardFaults, type PlacedFault, requireUsable } from "./unusable.ts";
export { dumpYaml } from "./yaml/dump.ts";
export { parseYaml } from "./yaml/read.ts";
