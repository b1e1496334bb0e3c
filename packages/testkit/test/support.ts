import { DriverError } from "@spindrift/core";
import { createCloud } from "../src/memory/index.ts";

/** A harness for the in-memory driver over `cloud`. */
export function memoryHarness(cloud = createCloud()) {
  return {
    start: () => cloud,
    provider: () => ({ password: "main-password" }),
    writes: () => cloud.writes(),
    clock: () => ({ now: Date.now, sleep: async () => undefined }),
    profile: () => ({ image: "debian" }),
    change: () => ({ size: "large", tags: { role: "db" } }),
    wrongLogin: () => ({ password: "wrong-password" }),
    otherAccount: () => ({ account: "other", password: "other-password" }),
    outage: () => cloud.fail({ error: new DriverError("passing", "The cloud is down") }),
    hang: () => cloud.intercept(() => new Promise(() => undefined)),
    spoil(_cloud, { id }) {
      const server = cloud.account().servers.get(id);
      server.damaged = true;
      return () => Object.assign(server, { damaged: false });
    },
    loseCreateReply: () =>
      cloud.fail({
        op: "create",
        afterwards: true,
        times: 1,
        error: new DriverError("outcome-unknown", "No reply"),
      }),
    strand(_cloud, make) {
      cloud.fail({ op: "create", times: 1, error: new DriverError("fatal", "Out of quota") });
      return make();
    },
    states: {
      "note.present": [
        { title: "absent", name: "motd", args: { contents: "hello" } },
        {
          title: "different",
          name: "banner",
          args: { contents: "new" },
          arrange: (_cloud, apply) => apply("note.present", "banner", { contents: "old" }),
        },
      ],
    },
  };
}
