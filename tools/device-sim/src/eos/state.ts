import type { Undo } from "../clock.ts";
import type { Commands } from "../commands.ts";
import { type Chassis, Rejection } from "../device.ts";
import { merged } from "../lines.ts";
import type { Tree } from "../tree.ts";
import { factoryConfig, GRAMMAR } from "./grammar.ts";

/** A session keeps its edits, not their outcome, so that changes made beside it survive its commit. */
export interface Session {
  clean: boolean;
  lines: string[];
}

/** The trees are never changed in place, so they can be shared. */
export interface Eos {
  readonly chassis: Chassis;
  running: Tree;
  startup: Tree;
  readonly flash: Map<string, Tree>;
  readonly sessions: Map<string, Session>;
  timer: { readonly session: string; readonly due: number; readonly before: Tree; cancel: Undo } | undefined;
}

const MAX_PENDING_SESSIONS = 5;

export function createEos(chassis: Chassis, config: string): Eos {
  const lines = [...factoryConfig(chassis.hostname, chassis.username), "end", ...config.split("\n")];
  const running = merged(new Map(), GRAMMAR, lines);
  return { chassis, running, startup: running, flash: new Map(), sessions: new Map(), timer: undefined };
}

export function openSession({ sessions }: Eos, name: string): Session {
  if (!sessions.has(name) && sessions.size >= MAX_PENDING_SESSIONS) {
    throw new Rejection("Maximum number of pending sessions has been reached");
  }
  const session = sessions.get(name) ?? { clean: false, lines: [] };
  sessions.set(name, session);
  return session;
}

export function candidate(eos: Eos, name: string): Tree {
  if (eos.timer?.session === name) return eos.running;
  const session = eos.sessions.get(name);
  if (!session) throw new Rejection(`Session ${name} does not exist`);
  return merged(session.clean ? new Map() : eos.running, GRAMMAR, session.lines);
}

export function stopTimer(eos: Eos): void {
  eos.timer?.cancel();
  eos.timer = undefined;
}

function abort(eos: Eos, name: string): string {
  eos.sessions.delete(name);
  if (eos.timer?.session === name) {
    eos.running = eos.timer.before;
    stopTimer(eos);
  }
  return "";
}

export function startTimer(eos: Eos, session: string, before: Tree, ms: number): void {
  const { clock } = eos.chassis;
  eos.timer = { session, due: clock.now() + ms, before, cancel: clock.after(ms, () => abort(eos, session)) };
}

function commit(eos: Eos, name: string, timer: string): string {
  const { traffic } = eos.chassis;
  if (eos.timer && eos.timer.session !== name) {
    throw new Rejection(`Cannot commit while session ${eos.timer.session} is pending a commit timer`);
  }
  const before = eos.timer?.before ?? eos.running;
  eos.running = candidate(eos, name);
  if (eos.sessions.delete(name)) traffic.counts.commits++;
  stopTimer(eos);
  const seconds = timer.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);
  if (timer) startTimer(eos, name, before, 1000 * seconds);
  return "";
}

function save(eos: Eos): string {
  eos.startup = eos.running;
  return "Copy completed successfully.\n";
}

function backUp(eos: Eos, source: string, file: string): string {
  eos.flash.set(file, source === "startup" ? eos.startup : eos.running);
  return "Copy completed successfully.\n";
}

export function onFlash(eos: Eos, file: string): Tree {
  const saved = eos.flash.get(file);
  if (!saved) throw new Rejection(`Error opening flash:${file} (No such file or directory)`);
  return saved;
}

function restore(eos: Eos, file: string): string {
  eos.running = onFlash(eos, file);
  return "";
}

export const CHANGES: Commands<Eos, string> = [
  [/^configure session (\S+) abort$/, abort],
  [/^configure session (\S+) commit(?: timer (\d\d:\d\d:\d\d))?$/, commit],
  [/^(?:write(?: memory)?|copy running-config startup-config)$/, save],
  [/^copy (startup|running)-config flash:(\S+)$/, backUp],
  [/^configure replace flash:(\S+)$/, restore],
];
