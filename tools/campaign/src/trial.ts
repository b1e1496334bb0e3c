export const DRIVERS = ["proxmox", "azure", "ec2", "libvirt"] as const;
export type DriverName = (typeof DRIVERS)[number];

export type Command = "apply" | "change" | "replace" | "destroy";

export interface Scenario {
  /** The machines are made first, undisturbed. */
  readonly exists?: boolean;
  /** They are then deleted at the provider's console. */
  readonly deletedByHand?: boolean;
  readonly deploy?: boolean;
  /** The run that is disturbed. */
  readonly command: Command;
  /** The one more run. Default: the same. */
  readonly next?: Command;
}

export const SCENARIOS = {
  create: { command: "apply" },
  "create-then-destroy": { command: "apply", next: "destroy" },
  change: { exists: true, command: "change" },
  replace: { exists: true, command: "replace" },
  destroy: { exists: true, command: "destroy" },
  "destroy-then-create": { exists: true, command: "destroy", next: "apply" },
  deploy: { deploy: true, command: "apply" },
  "deploy-then-destroy": { deploy: true, command: "apply", next: "destroy" },
  "destroy-deployed": { deploy: true, exists: true, command: "destroy" },
  "destroy-then-deploy": { deploy: true, exists: true, command: "destroy", next: "apply" },
  "deploy-successor": { deploy: true, exists: true, deletedByHand: true, command: "apply" },
} as const satisfies Record<string, Scenario>;
export type ScenarioName = keyof typeof SCENARIOS;

/** What `at` counts for each fault: every request, or only those that write. */
export const FAULTS = {
  none: "requests",
  kill: "requests",
  "kill-after-write": "writes",
  "lose-reply": "writes",
  reset: "requests",
  truncate: "requests",
  throttle: "requests",
  expire: "requests",
  "node-down": "requests",
  /** A second run starts from another host at that request. */
  race: "requests",
  /** Two runs start together, and one is killed. */
  "race-and-kill": "writes",
} as const;
export type Fault = keyof typeof FAULTS;

export interface Trial {
  readonly driver: DriverName;
  readonly scenario: ScenarioName;
  readonly fault: Fault;
  /** From 1. */
  readonly at: number;
  /** Picks the kind and number of machines, how long the fault lasts, and the jitter of retries. */
  readonly variant: number;
}

/** All that is needed to run the trial again. */
export function seedOf({ driver, scenario, fault, at, variant }: Trial): string {
  return [driver, scenario, fault, at, variant].join("/");
}

export function namesIn<Table extends object>(table: Table): (keyof Table & string)[] {
  return Object.keys(table) as (keyof Table & string)[];
}

export function oneOf<Name extends string>(names: readonly Name[], given: string | undefined): Name {
  const found = names.find((name) => name === given);
  if (found === undefined) throw new Error(`"${given}" is not one of ${names.join(", ")}`);
  return found;
}

export function trialOf(seed: string): Trial {
  const parts = /^([\w-]+)\/([\w-]+)\/([\w-]+)\/(\d+)\/(\d+)$/.exec(seed);
  if (!parts) throw new Error(`"${seed}" is not a seed. One looks like proxmox/create/kill/12/0`);
  return {
    driver: oneOf(DRIVERS, parts[1]),
    scenario: oneOf(namesIn(SCENARIOS), parts[2]),
    fault: oneOf(namesIn(FAULTS), parts[3]),
    at: Number(parts[4]),
    variant: Number(parts[5]),
  };
}
