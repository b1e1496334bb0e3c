import { anything, define, type SaltModule } from "../define.ts";

const quiet = define("Do nothing, as at Salt's usual log level.", { message: anything }, () => true);

const shown = define("Show a warning.", { message: anything }, (caller, { message: { value } }) => {
  caller.warn(typeof value === "string" ? value : JSON.stringify(value));
  return true;
});

export const log: SaltModule = {
  debug: quiet,
  info: quiet,
  warning: shown,
  error: shown,
  critical: shown,
  exception: shown,
};
