import type { Json } from "@spindrift/core";
import * as z from "zod";
import { readEach, type Session } from "../api/index.ts";
import { either, type Handle, type Kind, lookUp, setActive } from "../model/lifecycle.ts";
import { name, onOff } from "../model/values.ts";
import { command, connectionArgs, type Destroys, hostArgs, query } from "./define.ts";

const named = z.object({ name, ...connectionArgs });

/** What networks and pools both offer. `noun` is for the documentation. */
export function lifecycleFunctions(kind: Kind, noun: string) {
  const listAll = (session: Session) =>
    session.call(kind === "pool" ? "listAllPools" : "listAllNetworks", {});
  const act = (
    doc: string,
    run: (session: Session, handle: Handle) => Promise<void>,
    destroys?: Destroys<{ name: string }>,
  ) =>
    command(
      doc,
      named,
      async (session, args) => run(session, await lookUp(session, kind, args.name)),
      destroys,
    );
  const read = (doc: string, run: (session: Session, handle: Handle) => Promise<Json>) =>
    query(doc, named, async (session, args) => run(session, await lookUp(session, kind, args.name)));
  return {
    act,
    read,
    list: query(`Lists all ${noun}s.`, hostArgs, async (session) =>
      (await listAll(session)).map((each) => each.name).sort(),
    ),
    info: (doc: string, describe: (session: Session, handle: Handle) => Promise<Json>) =>
      query(doc, z.object({ name: name.nullish(), ...connectionArgs }), async (session, args) => {
        const chosen = (await listAll(session)).filter((each) => each.name === (args.name ?? each.name));
        return Object.fromEntries(
          await readEach(chosen, async (each) => [each.name, await describe(session, each)]),
        );
      }),
    getXml: read(`Gives a ${noun}'s XML.`, (session, handle) =>
      session.call(`${kind}GetXml`, either(handle)),
    ),
    start: act(`Starts a ${noun}.`, (session, handle) => setActive(session, kind, handle, true)),
    stop: act(`Stops a ${noun}.`, (session, handle) => setActive(session, kind, handle, false)),
    setAutostart: command(
      `Sets whether a ${noun} starts with its host.`,
      z.object({ name, state: onOff, ...connectionArgs }),
      async (session, args) => {
        const handle = await lookUp(session, kind, args.name);
        await session.call(`${kind}SetAutostart`, { ...either(handle), autostart: args.state });
      },
    ),
  };
}
