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

export interface Commit {
  /** Such as `admin via netconf`. */
  readonly by: string;
  readonly log?: string | undefined;
  /** Of a timed commit. The history keeps them after it has been confirmed. */
  readonly minutes?: number | undefined;
}

/** The trees are never changed in place, so they can be shared. */
export interface Junos {
  readonly chassis: Chassis;
  running: Tree;
  /** Rollback 1 comes first. */
  earlier: Tree[];
  shared: Candidate;
  lockedBy: Session | undefined;
  /** The latest comes first. */
  commits: [Commit & { readonly at: number }, ...(Commit & { readonly at: number })[]];
  timer: Undo | undefined;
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
    commits: [{ by: "root via other", at: chassis.bootedAt }],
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

export function stopTimer(junos: Junos): void {
  junos.timer?.();
  junos.timer = undefined;
}

/** Any commit confirms the one before it. */
export function activate(junos: Junos, tree: Tree, commit: Commit): void {
  const { clock } = junos.chassis;
  const before = junos.running;
  junos.earlier = [before, ...junos.earlier].slice(0, ROLLBACKS_KEPT);
  junos.running = tree;
  junos.shared = { tree, loaded: false };
  junos.commits.unshift({ ...commit, at: clock.now() });
  stopTimer(junos);
  if (!commit.minutes) return;
  junos.timer = clock.after(commit.minutes * 60_000, () => activate(junos, before, { by: "root via other" }));
}
