import type { ConnectContext, Operation } from "@spindrift/core";
import type { Client } from "./client.ts";
import type { ArgsOf, Host, ProcedureName, ReplyOf } from "./rpc/index.ts";

/** A connection, for the length of one request. It also serves as `CallOptions`. */
export interface Session extends Operation {
  readonly client: Client;
  readonly host: Host;
  readonly context: ConnectContext;
  call<Name extends ProcedureName>(name: Name, args: ArgsOf<Name>): Promise<ReplyOf<Name>>;
}

export function openSession(client: Client, request: Operation, host = client.host()): Session {
  const { signal } = request;
  return {
    client,
    host,
    signal,
    context: client.context,
    call: (name, args) => host.call(name, args, { signal }),
    progress: (message) => request.progress(message),
  };
}
