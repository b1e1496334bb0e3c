import { expect, test } from "vitest";
import { isAllowed } from "../guard/destinations.js";

test.each(["localhost", "127.0.0.1", "127.9.9.9", "::1"])("%s is allowed", (host) => {
  expect(isAllowed(host)).toBe(true);
});

test.each(["192.0.2.1", "2001:db8::1", "example.invalid", "localhost.invalid"])("%s is not", (host) => {
  expect(isAllowed(host)).toBe(false);
});

test("a test's own network is allowed, and nothing beside it", () => {
  expect(isAllowed("192.0.2.1", "192.0.2.0/28")).toBe(true);
  expect(isAllowed("192.0.2.17", "192.0.2.0/28")).toBe(false);
});
