// Each way of installing, tried outside the checkout. npm fetches third-party packages here, which is why
// this does not run under vitest and its loopback guard. What gets installed is run with the guard on.
import { describe, test } from "node:test";
import { pack } from "../src/pack.ts";
import { fromGit } from "./git.ts";
import { newDriver } from "./new-driver.ts";
import { tarballs } from "./support.ts";
import { fromTarballs } from "./tarballs.ts";

await pack(tarballs);

describe("installing", { concurrency: 2 }, () => {
  for (const [title, check] of Object.entries({ ...fromGit, ...newDriver, ...fromTarballs }))
    test(title, check);
});
