import type { Backend } from "./backend.ts";

export const fromEnvironment: Backend = ({ key, at, globals: { env } }) => {
  const value = Object.hasOwn(env, key) ? env[key] : undefined;
  return value === undefined ? { advice: `Export ${key}` } : { kind: "scalar", at, value };
};
