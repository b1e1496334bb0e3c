import { expect, test } from "vitest";
import { DriverError, describeError } from "../src/index.ts";

test.each([
  ["Denied", "Denied. Log in."],
  ["Denied.", "Denied. Log in."],
  ["Denied!", "Denied! Log in."],
  ["No quorum?", "No quorum? Log in."],
])("one mark ends %j before its hint", (message, text) => {
  expect(describeError(new DriverError("denied", message, { hint: "Log in." }))).toBe(text);
});
