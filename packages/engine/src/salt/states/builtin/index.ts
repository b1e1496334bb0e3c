import type { ScriptedState } from "../../job/job.ts";
import { MODULE_STATES } from "./module.ts";
import { TEST_STATES } from "./test.ts";

/** The states that every target has, beside its driver's. */
export const BUILT_IN_STATES: Readonly<Record<string, ScriptedState>> = { ...TEST_STATES, ...MODULE_STATES };
