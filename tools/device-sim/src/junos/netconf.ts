import type { Duplex } from "node:stream";
import { dispatch } from "../commands.ts";
import { Rejection } from "../device.ts";
import { onMessages } from "../ssh.ts";
import { type Call, CONFIGURATION } from "./configure.ts";
import { replay } from "./replay.ts";
import { OPERATIONAL } from "./show.ts";
import { release, type Session } from "./state.ts";
import { type Element, escapeXml, fields, parseXml, rpcError, tag } from "./xml.ts";

const END = "]]>]]>";
const BASE = "urn:ietf:params:xml:ns:netconf:base:1.0";
const NAMESPACES = `xmlns="${BASE}" xmlns:junos="http://xml.juniper.net/junos/21.4R0/junos"`;
const CAPABILITIES = [
  "urn:ietf:params:netconf:base:1.0",
  "urn:ietf:params:netconf:capability:candidate:1.0",
  "http://xml.juniper.net/netconf/junos/1.0",
];

/** An RPC on one line, such as `commit-configuration confirmed confirm-timeout 2`. */
function summary({ name, attributes, text, children }: Element): string {
  const settings = Object.entries(attributes).filter(([key]) => !key.startsWith("xmlns"));
  const parts = [name, ...settings.map((pair) => pair.join("=")), text.trim(), ...children.map(summary)];
  return parts.filter(Boolean).join(" ");
}

function answer(call: Call): string {
  const { rpc } = call;
  const { traffic, replay: folder } = call.session.junos.chassis;
  try {
    if (traffic.rejects(summary(rpc))) throw new Rejection("operation failed", rpc.name);
    if (rpc.name === "close-session") {
      release(call.session);
      return "<ok/>";
    }
    const reply =
      (folder && replay(folder, call)) ??
      dispatch(CONFIGURATION, call, rpc.name) ??
      dispatch(OPERATIONAL, call, rpc.name);
    if (reply === undefined) throw new Rejection("syntax error", rpc.text.trim() || rpc.name);
    return reply;
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    return rpcError(error);
  }
}

function parseMessage(text: string): Element | undefined {
  try {
    return parseXml(text);
  } catch {
    return undefined;
  }
}

export function serveNetconf(session: Session, channel: Duplex, hangUp: () => void): void {
  const { traffic } = session.junos.chassis;
  const capabilities = tag("capabilities", ...CAPABILITIES.map((capability) => fields({ capability })));
  const id = fields({ "session-id": traffic.counts.connections });
  channel.write(`<hello xmlns="${BASE}">${capabilities}${id}</hello>${END}`);

  let closed = false;
  channel.on("close", () => {
    closed = true;
    release(session);
  });

  onMessages(channel, END, async (text) => {
    const message = parseMessage(text);
    if (message?.name === "hello") return;
    const rpc = message?.children[0];
    if (!message || !rpc) return hangUp();
    const reply = await traffic.exchange([summary(rpc)], () => answer({ session, rpc }));
    // A request that was held up may have taken the lock for a client that has left.
    if (closed) return release(session);
    if (reply === undefined) return hangUp();
    const messageId = escapeXml(message.attributes["message-id"] ?? "");
    channel.write(`<rpc-reply ${NAMESPACES} message-id="${messageId}">${reply}</rpc-reply>${END}`);
  });
}
