// The RPCs that read and change configuration.
import type { Commands } from "../commands.ts";
import { Rejection } from "../device.ts";
import type { Tree } from "../tree.ts";
import { loadBraces, loadCommands } from "./load.ts";
import { asCommands, asText, asXml, comparison } from "./render.ts";
import {
  activate,
  candidateOf,
  check,
  isModified,
  lock,
  release,
  rollbackPoint,
  type Session,
  stopTimer,
  writable,
} from "./state.ts";
import { child, type Element, fields, rpcError, tag } from "./xml.ts";

export interface Call {
  readonly session: Session;
  readonly rpc: Element;
}

const OK = "<ok/>";
const DEFAULT_CONFIRM_MINUTES = 10;

function get({ session, rpc }: Call): string {
  const { compare, rollback = "0", database, format } = rpc.attributes;
  const tree = database === "committed" ? session.junos.running : candidateOf(session).tree;
  if (compare) {
    const lines = comparison(rollbackPoint(session.junos, Number(rollback)), tree);
    return tag(
      "configuration-information",
      fields({ "configuration-output": ["", ...lines, ""].join("\n") }),
    );
  }
  if (format === "text") return fields({ "configuration-text": asText(tree) });
  if (format === "set") return fields({ "configuration-set": asCommands(tree) });
  return tag("configuration", asXml(tree, child(rpc, "configuration")?.children));
}

/** The lines before a bad one stay in the candidate. */
function loadInto(tree: Tree, rpc: Element): string {
  const commands = child(rpc, "configuration-set");
  const braces = child(rpc, "configuration-text");
  try {
    if (commands)
      return (
        loadCommands(tree, commands.text)
          .map((warning) => rpcError(warning, "warning"))
          .join("") + OK
      );
    if (!braces) throw new Rejection("only text and set commands are simulated");
    loadBraces(tree, braces.text);
    return OK;
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return rpcError(error) + fields({ "load-error-count": 1 });
  }
}

function load({ session, rpc }: Call): string {
  const { rollback, action } = rpc.attributes;
  if (rollback === undefined) session.junos.chassis.traffic.counts.loads++;
  const candidate = writable(session);
  candidate.loaded = rollback === undefined;
  if (rollback !== undefined) {
    candidate.tree = rollbackPoint(session.junos, Number(rollback));
    return tag("load-configuration-results", OK);
  }
  candidate.tree = action === "override" ? new Map() : structuredClone(candidate.tree);
  return tag("load-configuration-results", loadInto(candidate.tree, rpc));
}

function commit({ session, rpc }: Call): string {
  const candidate = writable(session);
  check(candidate.tree);
  if (session.own && isModified(session.junos)) throw new Rejection("shared configuration database modified");
  if (child(rpc, "check")) {
    stopTimer(session.junos);
    return OK;
  }
  if (candidate.loaded) session.junos.chassis.traffic.counts.commits++;
  candidate.loaded = false;
  const minutes =
    child(rpc, "confirmed") && Number(child(rpc, "confirm-timeout")?.text ?? DEFAULT_CONFIRM_MINUTES);
  const by = `${session.username} via netconf`;
  activate(session.junos, candidate.tree, { by, log: child(rpc, "log")?.text, minutes });
  return OK;
}

function lockDatabase({ session }: Call): string {
  lock(session);
  return OK;
}

function unlockDatabase({ session }: Call): string {
  if (session.junos.lockedBy !== session) throw new Rejection("Configuration database is not open");
  release(session);
  return OK;
}

function openPrivate({ session }: Call): string {
  writable(session);
  if (isModified(session.junos)) throw new Rejection("shared configuration database modified");
  session.own ??= { tree: session.junos.running, loaded: false };
  return OK;
}

function closePrivate({ session }: Call): string {
  session.own = undefined;
  return OK;
}

export const CONFIGURATION: Commands<Call, string> = [
  [/^get-configuration$/, get],
  [/^load-configuration$/, load],
  [/^commit-configuration$/, commit],
  [/^lock-configuration$/, lockDatabase],
  [/^unlock-configuration$/, unlockDatabase],
  [/^open-configuration$/, openPrivate],
  [/^close-configuration$/, closePrivate],
];
