import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { describeWith, program } from "@spindrift/lab/needs";
import { scratch } from "@spindrift/lab/scratch";
import { expect, onTestFinished, test } from "vitest";
import { start } from "./support.ts";

const prlimit = program("prlimit", "util-linux");
const HEAP_MB = 256;
/** Processor time, which a busy machine does not use up. */
const CPU_SECONDS = 60;

const FILES = {
  "cloud.providers": "lab: {driver: ec2, id: AKIAFAKE, key: fake-secret-key, endpoint: 'http://127.0.0.1:9'}",
  "cloud.profiles": "web: {provider: lab, image: ami-1, size: t3.micro}",
  map: "web: [web1]",
};

/** The kernel ends the process at the cap on time, and V8 at the cap on memory. Neither gives an exit code. */
async function capped(files, ...args) {
  const directory = scratch({ ...FILES, ...files });
  const { child, ended } = start([...args, "-c", directory], {
    cwd: directory,
    node: [`--max-old-space-size=${HEAP_MB}`],
  });
  execFileSync(prlimit.path, [`--pid=${child.pid}`, `--cpu=${CPU_SECONDS}`]);
  const { code, stdout, stderr } = await ended;
  return { code, said: stderr + stdout.slice(0, 1000) };
}

async function listFrom(answer) {
  const server = createServer(async (request, response) => {
    if (!(await text(request)).includes("GetCallerIdentity")) return answer(response);
    response.end("<R><GetCallerIdentityResult><Account>123456789012</Account></GetCallerIdentityResult></R>");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const provider = FILES["cloud.providers"].replace(":9'", `:${server.address().port}', timeout: 100`);
  return capped({ "cloud.providers": provider }, "ls");
}

const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index));
const aliases = numbered(12, (n) => `k${n + 1}: &k${n + 1} [${Array(10).fill(`*k${n}`)}]`);
const chain = numbered(120, (n) => `p${n}: {extends: p${n + 1}}`);
const includes = numbered(25, (n) => [`m${n}`, `include: [m${n + 1}]`]);

describeWith([prlimit], "under caps on memory and time", () => {
  test.each([
    ["the size of a file", () => ({ map: "#".repeat(17 * 2 ** 20) }), /16 MiB/],
    ["nesting", () => ({ map: `web: ${"[".repeat(100_000)}` }), /more than 100 deep/],
    ["aliases", () => ({ map: ["k0: &k0 x", ...aliases].join("\n") }), /limit of 2000000 values/],
    ["includes", () => ({ map: "include: [m0]", ...Object.fromEntries(includes) }), /limit of 20 levels/],
    [
      "a chain of extends",
      () => ({ "cloud.profiles": [...chain, "p120: {provider: lab}"].join("\n"), map: "p0: [a]" }),
      /more than 100 extends/,
    ],
    [
      "machines in a map",
      () => ({ map: `web: [${numbered(100_001, (n) => `m${n}`)}]` }),
      /limit of 100000 machines/,
    ],
    [
      "template loops",
      () => ({ map: "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}" }),
      /loop passes.*1,000,000/,
    ],
    [
      "template recursion",
      () => ({ map: "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}" }),
      /nested too deeply/,
    ],
    [
      "template output",
      () => ({ map: "{% for a in range(9999) %}{{ 'x' * 99999 }}{% endfor %}" }),
      /output.*32,000,000/,
    ],
  ])("the limit on %s is a refusal", async (_, files, message) => {
    const { code, said } = await capped(files(), "config", "map");
    expect({ code, said }).toEqual({ code: 2, said: expect.stringMatching(message) });
  });

  test("a reply that never ends is a gap", async () => {
    const chunk = Buffer.alloc(2 ** 20, " ");
    const listed = await listFrom((response) =>
      response.on("drain", () => response.write(chunk)).write(chunk),
    );
    expect(listed).toEqual({
      code: 1,
      said: expect.stringContaining("larger than the limit of 134217728 bytes"),
    });
  });

  test("pages that never end are a gap", async () => {
    let pages = 0;
    const listed = await listFrom((response) =>
      response.end(
        `<DescribeInstancesResponse><reservationSet/><nextToken>${++pages}</nextToken></DescribeInstancesResponse>`,
      ),
    );
    expect({ ...listed, pages }).toEqual({
      code: 1,
      said: expect.stringContaining("repeats itself or has over 10000 pages"),
      pages: 10_000,
    });
  }, 300_000);
});
