import type { Undo } from "../clock.ts";
import { type Chassis, Rejection } from "../device.ts";
import { named, type Tree } from "../tree.ts";
import { loadText } from "./load.ts";
import { comparison } from "./render.ts";
import { factoryConfig } from "./schema.ts";

export interface Candidate {
  tree: Tree;
  /** Whether text has been loaded since the last commit or rollback. */
  loaded: boolean;
}

/** The trees are never changed in place, so they can be shared. */
export interface Junos {
  readonly chassis: Chassis;
  running: Tree;
  /** Rollback 1 comes first. */
  earlier: Tree[];
  shared: Candidate;
  lockedBy: Session | undefined;
  committedAt: number;
  timer: { readonly minutes: number; readonly cancel: Undo } | undefined;
}

export interface Session {
  readonly junos: Junos;
  readonly username: string;
  /** Present after `configure private`. */
  own?: Candidate | undefined;
}

const ROLLBACKS_KEPT = 49;

export function createJunos(chassis: Chassis, config: string): Junos {
  const running: Tree = new Map();
  loadText(running, factoryConfig(chassis.hostname, chassis.username));
  loadText(running, config);
  const shared = { tree: running, loaded: false };
  return {
    chassis,
    running,
    earlier: [],
    shared,
    lockedBy: undefined,
    committedAt: chassis.bootedAt,
    timer: undefined,
  };
}

export const below = (tree: Tree | undefined, ...keys: string[]): Tree | undefined =>
  keys.reduce((level, key) => level?.get(key)?.children, tree);

export const isModified = ({ running, shared }: Junos): boolean =>
  comparison(running, shared.tree).length > 0;

export const candidateOf = (session: Session): Candidate => session.own ?? session.junos.shared;

/** The session's candidate, unless somebody else holds the lock. */
export function writable(session: Session): Candidate {
  const { lockedBy } = session.junos;
  if (lockedBy && lockedBy !== session) {
    throw new Rejection(`configuration database locked by:\n  ${lockedBy.username} terminal exclusive`);
  }
  return candidateOf(session);
}

export function lock(session: Session): void {
  writable(session);
  if (isModified(session.junos)) throw new Rejection("configuration database modified");
  session.junos.lockedBy = session;
}

/** Giving up the lock, or the connection that holds it, loses whatever was not committed. */
export function release(session: Session): void {
  const { junos } = session;
  if (junos.lockedBy !== session) return;
  junos.lockedBy = undefined;
  junos.shared = { tree: junos.running, loaded: false };
}

export function rollbackPoint({ running, earlier }: Junos, index: number): Tree {
  const tree = [running, ...earlier][index];
  if (!tree) throw new Rejection(`rollback ${index} does not exist`);
  return tree;
}

export function check(tree: Tree): void {
  for (const [name, { children }] of named(below(tree, "system", "login"), "user")) {
    if (!children.has("class")) throw new Rejection("Missing mandatory statement: 'class'", `user ${name}`);
  }
}

/** Any commit confirms the one before it. */
export function activate(junos: Junos, tree: Tree, confirmMinutes?: number): void {
  const { clock } = junos.chassis;
  const before = junos.running;
  junos.earlier = [before, ...junos.earlier].slice(0, ROLLBACKS_KEPT);
  junos.running = tree;
  junos.shared = { tree, loaded: false };
  junos.committedAt = clock.now();
  junos.timer?.cancel();
  junos.timer = confirmMinutes
    ? { minutes: confirmMinutes, cancel: clock.after(confirmMinutes * 60_000, () => activate(junos, before)) }
    : undefined;
}
