import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { describeWith } from "@spindrift/lab/needs";
import { expect, test } from "vitest";
import { python } from "./support.ts";

const COMPARE = `
import json, sys
from spindrift_napalm.platforms.base import config_digest
print(json.dumps([config_digest(one) == config_digest(other) for one, other in json.load(sys.stdin)]))
`;

const CHAIN = "crypto pki certificate chain lab\n certificate self-signed 01";
const MAP = "crypto pki certificate map peers 10\n subject-name co";

/** What runs, what was saved, and whether they are one configuration. */
const PAIRS = [
  ["! Last configuration change at 10:00\nntp clock-period 17179869", "Using 812 out of 262136 bytes", true],
  [`${CHAIN}\n  3082022B 30820194\n  \tquit`, `${CHAIN} nvram:IOS-Self-Sig#1.cer`, true],
  ["banner motd ^Chello^C", "banner motd \x03hello\x03", true],
  ["version 17.9", "version 17.6", true],
  ["memory free low-watermark processor 71507", "memory free low-watermark processor 72329", true],
  ["router rip\n version 2", "router rip\n version 1", false],
  [`${MAP} east`, `${MAP} west`, false],
];

describeWith([python], "two printings of a configuration", () => {
  test("differ only by what a person can have changed", () => {
    const answers = execFileSync(python.path, ["-B", "-c", COMPARE], {
      cwd: fileURLToPath(new URL("../python", import.meta.url)),
      input: JSON.stringify(PAIRS.map((pair) => pair.slice(0, 2).map((text) => `${text}\nhostname r1`))),
      encoding: "utf8",
    });
    expect(JSON.parse(answers)).toEqual(PAIRS.map((pair) => pair[2]));
  });
});
