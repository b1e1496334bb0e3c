import * as z from "zod";
import { readProbes } from "../model/read.ts";
import { type Probes, type ProbeTest, probesWithDefaults, probeTest } from "../model/values.ts";
import { asJson, filterValues, managed, mapValues, TESTING, unlessBlank, withoutEmpty } from "./managed.ts";

/** The tests of `from` that `keep` accepts, given their namesakes in `other`. */
function select(from: Probes, other: Probes, keep: (test: ProbeTest, same?: ProbeTest) => boolean): Probes {
  return withoutEmpty(
    mapValues(from, (tests, probe) => filterValues(tests, (test, name) => keep(test, other[probe]?.[name]))),
  );
}

const isAlone = (_: ProbeTest, namesake?: ProbeTest): boolean => !namesake;

/** A field that was left out is not managed. */
function differs(want: ProbeTest, have?: ProbeTest): boolean {
  return !!have && Object.entries(want).some(([key, value]) => have[key as keyof ProbeTest] !== value);
}

const haveTargets = (all: Probes): boolean =>
  Object.values(all).every((tests) => Object.values(tests).every(({ target }) => target));

type Declared = z.output<typeof probesWithDefaults>[string];

function testsOf({ defaults: ofProbe, ...tests }: Declared, ofAll?: ProbeTest): Probes[string] {
  return mapValues(tests, ({ defaults, ...test }) => ({ ...ofAll, ...ofProbe, ...defaults, ...test }));
}

export const probes = managed({
  doc: "Makes the RPM or SLA probes exactly those given.",
  args: z
    .object({
      probes: probesWithDefaults.describe(
        "Each probe's tests: probe_type, target, source, probe_count, test_interval",
      ),
      defaults: unlessBlank(probeTest).describe("Values for every test"),
    })
    .transform(({ probes, defaults }) => withoutEmpty(mapValues(probes, (each) => testsOf(each, defaults))))
    .refine(haveTargets, { error: "every test needs a target" }),
  comments: {
    converged: "Probes already configured as needed.",
    pending: TESTING,
    applied: "Probes updated successfully!",
    cannotRead: "Cannot retrieve the configuration of the probes from the device",
    cannotWrite: "Cannot update the probes",
  },
  async plan(client, operation, wanted) {
    const present = await readProbes(client, operation);
    const added = select(wanted, present, isAlone);
    const updated = select(wanted, present, differs);
    const removed = select(present, wanted, isAlone);
    const changed = select(wanted, present, (want, have) => !have || differs(want, have));
    // On junos a probe that loses every test goes too. Community templates want the tests named.
    const whole = client.device.settings.driver === "junos";
    const deleted = mapValues(removed, (tests, probe) => (whole && !wanted[probe] ? {} : tests));
    return {
      changes: asJson({ added, updated, removed }),
      edits: [
        { do: "deleteProbes", probes: deleted },
        { do: "setProbes", probes: changed },
        { do: "scheduleProbes", probes: changed },
      ],
    };
  },
});
