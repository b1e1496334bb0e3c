import type { Json } from "@spindrift/core";
import { readEach, type Session } from "../api/index.ts";
import { either, type Handle, type Kind, lookUp, setActive } from "../model/lifecycle.ts";
import { name, onOff } from "../model/values.ts";
import { command, type Destroys, query } from "./define.ts";

type Run<Result> = (session: Session, handle: Handle) => Promise<Result>;

/** What networks and pools both offer. `noun` is for the documentation. */
export function lifecycleFunctions(kind: Kind, noun: string) {
  const listAll = (session: Session) =>
    session.call(kind === "pool" ? "listAllPools" : "listAllNetworks", {});
  const named =
    <Result>(run: Run<Result>) =>
    async (session: Session, args: { name: string }) =>
      run(session, await lookUp(session, kind, args.name));
  const act = (doc: string, run: Run<void>, destroys?: Destroys<{ name: string }>) =>
    command(doc, { name }, named(run), destroys);
  const read = (doc: string, run: Run<Json>) => query(doc, { name }, named(run));
  return {
    act,
    read,
    list: query(`Lists all ${noun}s.`, {}, async (session) =>
      (await listAll(session)).map((each) => each.name).sort(),
    ),
    info: (doc: string, describe: Run<Json>) =>
      query(doc, { name: name.nullish() }, async (session, args) => {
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
      { name, state: onOff },
      async (session, args) => {
        const handle = await lookUp(session, kind, args.name);
        await session.call(`${kind}SetAutostart`, { ...either(handle), autostart: args.state });
      },
    ),
  };
}
