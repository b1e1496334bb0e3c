// The hosts here are folders, and the driver's scripts run on them in a local sh. hosts.test.ts has the real logins.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { DriverError, untilAborted } from "@spindrift/core";
import { writeFiles } from "@spindrift/lab/scratch";
import { cannot, testDriver } from "@spindrift/testkit";
import * as z from "zod";
import driver from "../src/index.ts";

const lab = { root: "", writes: [], fault: undefined };
const isWrite = (line) => line.includes("@conflict");

function hostsOf({ account, login }) {
  const root = join(lab.root, account);
  // All of the machines share one host.
  const settings = { ssh_host: "192.0.2.1", force_minion_config: true };
  async function send({ line, signal }) {
    const local = line.replace(/\/(etc|run)\//g, `${root}/$1/`);
    if (isWrite(line)) lab.writes.push(line);
    return (await untilAborted(promisify(execFile)("sh", ["-c", local]), signal)).stdout;
  }
  return {
    declared: () => ({ profile: "metal", settings }),
    profiles: () => ["metal"],
    inherited: () => settings,
    minions: async () => [],
    directory: () => root,
    async run(command) {
      if (login !== "right") throw new DriverError("denied", "Permission denied");
      return lab.fault ? lab.fault(command, () => send(command)) : send(command);
    },
  };
}

const during = (fault) => () => {
  lab.fault = fault;
  return () => {
    lab.fault = undefined;
  };
};
const lost = () => new DriverError("passing", "The connection was lost");
const UNPAGED = cannot("each host answers for itself");

testDriver(
  {
    ...driver,
    settings: z.object({
      account: z.string().describe("A provider"),
      login: z.string().describe("Its login"),
    }),
    connect: (keys, context) =>
      driver.connect({}, { ...context, target: keys.account, hosts: hostsOf(keys) }),
  },
  {
    start() {
      lab.root = mkdtempSync(join(tmpdir(), "spindrift-saltify-"));
      // A listing that knows of no host asks none, and so would meet no fault.
      writeFiles(lab.root, {
        "one/saltify/one/old.json": '{"version": 1, "own": {"ssh_host": "192.0.2.1"}}',
      });
      return lab;
    },
    stop: () => rmSync(lab.root, { recursive: true }),
    provider: () => ({ account: "one", login: "right" }),
    writes: () => lab.writes,
    profile: () => ({}),
    edits: () => ({}),
    wrongLogin: () => ({ login: "wrong" }),
    otherAccount: () => ({ account: "two" }),
    otherLogin: cannot("a provider has no login of its own"),
    outage: during(() => Promise.reject(lost())),
    hang: during(({ signal }) => untilAborted(new Promise(() => undefined), signal)),
    loseCreateReply: during(async ({ line }, send) => {
      const output = await send();
      if (isWrite(line)) throw lost();
      return output;
    }),
    failWrite: during(({ line }, send) =>
      isWrite(line)
        ? Promise.reject(new DriverError("fatal", "No space left", { code: "exit-code" }))
        : send(),
    ),
    spoil(_, { name }) {
      const path = join(lab.root, `one/etc/spindrift/saltify/${name}.json`);
      const whole = readFileSync(path);
      writeFileSync(path, whole.subarray(0, 20));
      return () => writeFileSync(path, whole);
    },
    smallPages: UNPAGED,
    failLaterPage: UNPAGED,
    addTag: cannot("a host has no tags"),
  },
);
