import { startSshd } from "@spindrift/lab/sshd";
import { play, type Result, type Stage } from "./play.ts";
import { pick, seeded } from "./random.ts";
import type { Site } from "./site.ts";
import {
  type DriverName,
  FAULTS,
  type Fault,
  namesIn,
  SCENARIOS,
  type ScenarioName,
  type Trial,
} from "./trial.ts";

interface Entry {
  load(): Promise<{ startSite(): Promise<Site> }>;
  /** Its part of the random trials. moto and libvirtd cost several times what the simulators do. */
  readonly share: number;
  readonly workers: number;
  /** Faults that its protocol has no form of. */
  readonly lacks?: readonly Fault[];
}

export const SITES: Readonly<Record<DriverName, Entry>> = {
  proxmox: { load: () => import("./sites/proxmox.ts"), share: 0.46, workers: 2 },
  azure: { load: () => import("./sites/azure.ts"), share: 0.46, workers: 2 },
  ec2: { load: () => import("./sites/ec2.ts"), share: 0.04, workers: 1 },
  libvirt: {
    load: () => import("./sites/libvirt.ts"),
    share: 0.04,
    workers: 1,
    lacks: ["truncate", "throttle", "expire"],
  },
};

export async function openStage(driver: DriverName): Promise<Stage & { close(): Promise<void> }> {
  const [site, sshd] = await Promise.all([SITES[driver].load().then((one) => one.startSite()), startSshd()]);
  return { site, sshd, close: () => site.close().finally(sshd.stop) };
}

/** Undisturbed runs, which say how many requests there are to strike at. */
type Lengths = ReadonlyMap<ScenarioName, Result>;

const deploys = (scenario: ScenarioName): boolean => scenario.includes("deploy");

/** A kill at each request and after each write. A read changes nothing, so dear trials take only the writes. */
function* sweep(driver: DriverName, lengths: Lengths): Generator<Trial> {
  const cheap = SITES[driver].share > 0.25;
  for (const [scenario, clean] of lengths) {
    const faults: Fault[] = [];
    if (
      cheap ||
      ["create", "create-then-destroy", "change", "destroy", "destroy-then-create"].includes(scenario)
    )
      faults.push("kill-after-write");
    if (cheap && ["create", "change", "destroy"].includes(scenario)) faults.push("kill");
    if (["create", "change", "destroy"].includes(scenario)) faults.push("lose-reply");
    // The deployer's steps are the same on every driver.
    if (driver !== "proxmox" && ["deploy-then-destroy", "deploy-successor"].includes(scenario)) continue;
    for (const fault of faults)
      for (let at = 1; at <= clean[FAULTS[fault]]; at++) yield { driver, scenario, fault, at, variant: 0 };
  }
}

function randomTrial(driver: DriverName, lengths: Lengths, random: () => number): Trial {
  const any = <Item>(items: readonly Item[]): Item => pick(items, random() * items.length);
  const deploy = random() < 0.05;
  const scenario = any(namesIn(SCENARIOS).filter((name) => deploys(name) === deploy));
  // Undoing a killed run's later writes to the master's files would undo its rival's too.
  const unfit = ["none", ...(SITES[driver].lacks ?? []), ...(deploy ? ["race-and-kill"] : [])];
  const fault = any(namesIn(FAULTS).filter((name) => !unfit.includes(name)));
  const length = lengths.get(scenario)?.[FAULTS[fault]] ?? 1;
  // Two runs collide hardest when they start together.
  const at = fault === "race" && random() < 0.5 ? 1 : 1 + Math.floor(random() * length);
  return { driver, scenario, fault, at, variant: Math.floor(random() * 1000) };
}

export interface CampaignOptions {
  readonly seed: string;
  /** Random trials over all drivers. One whose run ends before the fault's turn is judged, but not counted. */
  readonly random: number;
  readonly sweep: boolean;
}

/** One worker's part of a driver's trials. Workers count from 0. */
export async function* campaign(
  stage: Stage,
  driver: DriverName,
  worker: number,
  options: CampaignOptions,
): AsyncGenerator<Result> {
  const lengths = new Map<ScenarioName, Result>();
  for (const scenario of namesIn(SCENARIOS)) {
    const clean = await play(stage, { driver, scenario, fault: "none", at: 1, variant: 0 });
    lengths.set(scenario, clean);
    yield { ...clean, struck: false };
  }
  const { share, workers } = SITES[driver];
  for (const trial of options.sweep ? sweep(driver, lengths) : [])
    if (trial.at % workers === worker) yield await play(stage, trial);

  const random = seeded(`${options.seed}/${driver}/${worker}`);
  for (let left = Math.round((options.random * share) / workers); left > 0; ) {
    const result = await play(stage, randomTrial(driver, lengths, random));
    if (result.struck || result.faults.length > 0) left--;
    yield result;
  }
}
