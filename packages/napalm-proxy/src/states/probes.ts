import * as z from "zod";
import { readProbes } from "../model/read.ts";
import { type Probes, type ProbeTest, probesWithDefaults, probeTest } from "../model/values.ts";
import { asJson, managed, TESTING, withoutEmpty } from "./managed.ts";

function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

/** The tests of `from` that `keep` accepts, given their namesakes in `other`. */
function select(
  from: Probes,
  other: Probes,
  keep: (test: ProbeTest, namesake?: ProbeTest) => boolean,
): Probes {
  return withoutEmpty(
    mapValues(from, (tests, probe) =>
      Object.fromEntries(Object.entries(tests).filter(([name, test]) => keep(test, other[probe]?.[name]))),
    ),
  );
}

const isAlone = (_: ProbeTest, namesake?: ProbeTest): boolean => !namesake;

/** A field that was left out is not managed. */
function differs(want: ProbeTest, have?: ProbeTest): boolean {
  return !!have && Object.entries(want).some(([key, value]) => have[key as keyof ProbeTest] !== value);
}

export const probes = managed({
  doc: "Makes the RPM or SLA probes exactly those given.",
  args: z
    .object({
      probes: probesWithDefaults.describe(
        "Each probe's tests: probe_type, target, source, probe_count, test_interval",
      ),
      defaults: probeTest.optional().describe("Values for every test"),
    })
    .transform(
      ({ probes, defaults }): Probes =>
        withoutEmpty(
          mapValues(probes, ({ defaults: ofProbe, ...tests }) =>
            mapValues(tests, ({ defaults: ofTest, ...test }) => ({
              ...defaults,
              ...ofProbe,
              ...ofTest,
              ...test,
            })),
          ),
        ),
    )
    .refine(
      (all) => Object.values(all).every((tests) => Object.values(tests).every(({ target }) => target)),
      {
        error: "every test needs a target",
      },
    ),
  says: {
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
    return {
      changes: asJson({ added, updated, removed }),
      edits: [
        {
          do: "deleteProbes",
          probes: mapValues(removed, (tests, probe) => (whole && !wanted[probe] ? {} : tests)),
        },
        { do: "setProbes", probes: changed },
        { do: "scheduleProbes", probes: changed },
      ],
    };
  },
});
