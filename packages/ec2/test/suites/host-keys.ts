import { expect, test } from "vitest";
import driver from "../../src/index.ts";
import { open, sent } from "../support.ts";

const block = (...lines) =>
  ["-----BEGIN SSH HOST KEY KEYS-----", ...lines, "-----END SSH HOST KEY KEYS-----", ""].join("\r\n");

export function describeHostKeys(sim) {
  test("host keys are those that the console shows last, once it shows them whole", async () => {
    const aws = open(sim());
    const machine = await aws.create("web");
    async function keysIn(text) {
      const output = `<output>${Buffer.from(text).toString("base64")}</output>`;
      const rewrite = (body) => body.replace(/<output>.*<\/output>/s, output);
      const lift = sim().inject({ action: "GetConsoleOutput", effect: { rewrite } });
      const request = { machine, signal: new AbortController().signal, progress: () => undefined };
      return driver.machines.hostKeys(aws.client, request).finally(lift);
    }
    const boot = block("[ 9.1] cloud-init: ssh-ed25519 AAAAC3+/= root@web", "eth0: up", "ssh-rsa AAAAB3 ");
    expect(await keysIn("")).toEqual([]);
    expect(await keysIn(boot.slice(0, -20))).toEqual([]);
    expect(await keysIn(`ssh-rsa AAAAuser\n${block("ssh-rsa AAAAold")}${boot}`)).toEqual([
      "ssh-ed25519 AAAAC3+/=",
      "ssh-rsa AAAAB3",
    ]);

    sim().inject({
      action: "GetConsoleOutput",
      times: 1,
      effect: { status: 400, code: "UnsupportedOperation" },
    });
    expect(await keysIn(boot)).toHaveLength(2);
    expect(
      sent(sim(), "GetConsoleOutput")
        .slice(-2)
        .map(({ params }) => params.Latest),
    ).toEqual(["true", undefined]);
  });
}
