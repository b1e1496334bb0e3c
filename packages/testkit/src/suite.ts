import assert from "node:assert/strict";
import type { Driver } from "@spindrift/core";
import type { Check } from "./check.ts";
import { contractChecks } from "./checks/contract.ts";
import { editChecks } from "./checks/edits.ts";
import { faultChecks } from "./checks/faults.ts";
import { honestyChecks } from "./checks/honesty.ts";
import { machineChecks } from "./checks/resources.ts";
import { runChecks } from "./checks/runs.ts";
import { stateChecks } from "./checks/states.ts";
import { type Harness, isCannot } from "./harness.ts";

/** The checks that apply to a driver. One that the harness has declared impossible gives way to its reason. */
export function checksFor(driver: Driver, harness: Harness<unknown>): Check[] {
  const all = [
    ...contractChecks,
    ...machineChecks,
    ...faultChecks,
    ...honestyChecks,
    ...runChecks,
    ...editChecks,
    ...stateChecks(harness),
  ];
  const checks = all
    .filter(({ applies }) => applies?.(driver) ?? true)
    .map((check) => {
      const { id, needs = [], mayLack = [] } = check;
      const declared = [...needs, ...mayLack].map((name) => harness[name]).find(isCannot);
      if (declared) return excused(id, declared.cannot);
      const lacking = mayLack.find((name) => !harness[name]);
      return lacking ? excused(id, `the harness does not give "${lacking}"`) : check;
    });
  const states = Object.entries(harness.states ?? {});
  return [
    ...checks,
    ...states.flatMap(([state, cases]) => (isCannot(cases) ? excused(state, cases.cannot) : [])),
  ];
}

function excused(id: string, reason: string): Check {
  return {
    id,
    title: `NOT CHECKED, because ${reason}`,
    run: async () => assert(reason?.trim(), "cannot() needs a reason"),
  };
}
