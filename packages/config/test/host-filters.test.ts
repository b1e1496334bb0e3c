import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Json, JsonObject } from "@spindrift/core";
import { render } from "@spindrift/jinja";
import { afterAll, expect, test } from "vitest";
import { HOST_FILTERS } from "../src/functions/host-filters.ts";
import { dumpYaml } from "../src/yaml/dump.ts";

const root = mkdtempSync(join(tmpdir(), "host-filters-"));
const at = (name: string) => join(root, name);
mkdirSync(at("sub"));
symlinkSync(root, at("sub/up"));
writeFileSync(at("empty"), "");
writeFileSync(at("text"), `a${"é".repeat(2000)}`);
writeFileSync(at("tool"), "\x7fELF\0", { mode: 0o755 });

const server = createServer(async (request, response) => {
  const { method, url, headers } = request;
  response.writeHead(url === "/gone" ? 404 : 200, { "content-type": "application/json" });
  response.end(JSON.stringify([method, url, headers.authorization, headers["x-a"], await text(request)]));
}).listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = server.address() as AddressInfo;
const base = `http://127.0.0.1:${port}`;

afterAll(() => {
  server.close();
  rmSync(root, { recursive: true });
});

const run = (name: string, args: Json[], kwargs: JsonObject = {}) =>
  HOST_FILTERS.get(`filters.${name}`)?.(args, kwargs, { directory: root, env: { PATH: root } });

test.each<[string, Json[], Json]>([
  ["is_empty", [at("empty")], true],
  ["is_empty", ["empty"], true],
  ["is_empty", [at("none")], false],
  ["is_text_file", [at("text")], true],
  ["is_text_file", [at("tool")], false],
  ["is_text_file", [at("sub")], false],
  ["is_bin_file", [at("tool")], true],
  ["is_bin_file", [at("text")], false],
  ["is_bin_file", [at("none")], false],
  ["file_hashsum", [at("empty"), "md5"], "d41d8cd98f00b204e9800998ecf8427e"],
  ["list_files", [root], [root, ...["empty", "sub", "text", "tool", "sub/up"].map(at)]],
  ["which", ["tool"], at("tool")],
  ["which", ["text"], null],
  ["get_uid", ["root"], 0],
  ["get_uid", ["--no such user"], null],
  ["dns_check", ["127.0.0.1", port], "127.0.0.1"],
])("%s, case %#", async (name, args, expected) => {
  expect(await run(name, args)).toEqual(expected);
});

test("http_query sends what it is given, and a failure is part of its answer", async () => {
  const given = { params: { q: "a b" }, data: "x", header_list: ["X-A: 1:2"], username: "u", password: "p" };
  expect(await run("http_query", [base, "PUT"], { ...given, decode: true, status: true })).toMatchObject({
    status: 200,
    dict: ["PUT", "/?q=a+b", "Basic dTpw", "1:2", "x"],
  });
  expect(await run("http_query", [`${base}/gone`])).toMatchObject({
    status: 404,
    error: "HTTP 404: Not Found",
  });
});

test.each<[string, Json[], JsonObject, string]>([
  ["http_query", [base], { cookie_jar: "a" }, "cookie_jar is not supported"],
  ["http_query", ["file:///a"], {}, "url"],
  ["file_hashsum", [root], {}, "is not a file"],
  ["file_hashsum", [at("empty"), "crc"], {}, "no hash type crc"],
])("%s refuses case %#", async (name, args, kwargs, message) => {
  await expect(run(name, args, kwargs)).rejects.toThrow(message);
});

test.each([
  ["{'b': [1], 'a': odict(z=1, w=2)} | yaml(false)", "a:\n  z: 1\n  w: 2\nb:\n- 1"],
  ["{'name': 'a', 'mode': 1} | dict_to_sls_yaml_params", "- name: a\n- mode: 1"],
])("%s is laid out as Salt does", async (expression, expected) => {
  expect(await render(`{{ ${expression} }}`, { dumpYaml })).toBe(expected);
});
