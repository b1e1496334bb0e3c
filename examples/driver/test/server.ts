import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export const TOKEN = "example-token";
export const SECOND_TOKEN = "second-example-token";
const PAGE_SIZE = 2;
const ACTION_MS = 20;
const LABEL = /^([a-z\d]([\w.-]{0,61}[a-z\d])?)?$/i;

export type Fault =
  | "outage"
  | "hang"
  | "lose the next create's reply"
  /** An action is accepted and ends in an error. Any other change to a server is refused. */
  | "fail the next write"
  | "fail later pages"
  /** The server with this id is listed in a broken form. */
  | `spoil ${string}`;

export interface Api {
  readonly url: string;
  readonly writes: readonly string[];
  /** Makes something go wrong until the returned function is called. */
  inject(fault: Fault): () => void;
  /** A server's labels as they are now, to read or to change. */
  labelsOf(id: string): Record<string, string>;
  close(): void;
}

interface Server {
  readonly project: string;
  readonly id: string;
  readonly name: string;
  readonly image: string;
  readonly ip: string;
  size: string;
  status: "on" | "off";
  labels: Record<string, string>;
}

interface Action {
  readonly id: number;
  readonly server: string;
  status: "running" | "succeeded" | "error";
  message: string;
}

type Body = Partial<Pick<Server, "name" | "image" | "size" | "labels">>;
type Reply = [status: number, body?: object];

const refusal = (status: number, code: string, message: string): Reply => [status, { code, message }];
const NOT_FOUND = refusal(404, "not_found", "There is no such thing");

/** A small hosting API on loopback. */
export async function startApi(): Promise<Api> {
  const servers = new Map<string, Server>();
  const actions: Action[] = [];
  const writes: string[] = [];
  const faults = new Set<Fault>();
  let serial = 0;

  function list(own: Server[], after: string | null): Reply {
    if (after && faults.has("fail later pages")) return refusal(500, "server_error", "The page is lost");
    const rest = own.filter(({ id }) => id > (after ?? ""));
    const records = rest
      .slice(0, PAGE_SIZE)
      .map((one) => (faults.has(`spoil ${one.id}`) ? { id: one.id } : one));
    return [200, { records, next: rest.length > PAGE_SIZE ? records.at(-1)?.id : null }];
  }

  function create(project: string, own: Server[], { name, image, size = "small", labels = {} }: Body): Reply {
    if (!name || !image) return refusal(400, "invalid_input", "A server needs a name and an image");
    if (own.some((one) => one.name === name)) return refusal(409, "name_taken", `${name} exists already`);
    const id = `srv-${String(++serial).padStart(4, "0")}`;
    servers.set(id, { project, id, name, image, size, labels, status: "off", ip: `192.0.2.${serial}` });
    return [201, servers.get(id)];
  }

  function act(server: Server, name: string, { size = server.size }: Body): Reply {
    const [on, off] = [{ status: "on" }, { status: "off" }];
    const effect = { start: on, reboot: on, stop: off, poweroff: off, resize: { size } }[name];
    if (!effect) return NOT_FOUND;
    if (actions.some((one) => one.server === server.id && one.status === "running"))
      return refusal(423, "locked", "Another action is running");
    if (name === "resize" && server.status !== "off")
      return refusal(422, "not_stopped", "Stop the server first");
    const action: Action = { id: actions.length, server: server.id, status: "running", message: "" };
    actions.push(action);
    const fails = faults.delete("fail the next write");
    setTimeout(() => {
      if (!fails) Object.assign(server, effect);
      Object.assign(
        action,
        fails ? { status: "error", message: "The host failed" } : { status: "succeeded" },
      );
    }, ACTION_MS);
    return [201, action];
  }

  function answer({ method, url, headers }: IncomingMessage, body: Body): Reply {
    if (faults.has("outage")) return [503];
    if (![TOKEN, SECOND_TOKEN].some((token) => headers.authorization === `Bearer ${token}`))
      return refusal(401, "unauthorized", "The token is not known");
    const invalid = Object.entries(body.labels ?? {}).find(
      (label) => !label.every((part) => LABEL.test(part)),
    );
    if (invalid) return refusal(400, "invalid_input", `The label ${invalid[0]} is not valid`);

    const { pathname, searchParams } = new URL(String(url), "http://localhost");
    const [, , project = "", resource, id, , action] = pathname.split("/");
    const own = [...servers.values()].filter((one) => one.project === project);
    if (resource === "quota") return [200, { used: own.length, limit: 100 }];
    if (resource === "actions") return actions[Number(id)] ? [200, actions[Number(id)]] : NOT_FOUND;
    if (!id) return method === "GET" ? list(own, searchParams.get("after")) : create(project, own, body);

    const server = own.find((one) => one.id === id);
    if (!server) return NOT_FOUND;
    if (method === "GET") return [200, server];
    if (action) return act(server, action, body);
    if (faults.delete("fail the next write")) return refusal(422, "protected", "The server is protected");
    if (method === "PATCH") return [200, Object.assign(server, { labels: body.labels ?? server.labels })];
    servers.delete(id);
    return [204];
  }

  const listener = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || "{}");
    if (request.method !== "GET") writes.push(`${request.method} ${request.url}`);
    if (faults.has("hang")) return;
    const [status, reply] = answer(request, body);
    if (request.method === "POST" && faults.delete("lose the next create's reply")) response.destroy();
    else response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    writes,
    inject(fault) {
      faults.add(fault);
      return () => void faults.delete(fault);
    },
    labelsOf: (id) => servers.get(id)?.labels ?? {},
    close: () => listener.close().closeAllConnections(),
  };
}
