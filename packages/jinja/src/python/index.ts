// An entry point of its own, so that a command can match targets without loading the interpreter.
export { matchesGlob } from "./glob.ts";
export {
  type Address,
  contains,
  formatAddress,
  isPrivate,
  networkOf,
  parseAddress,
  prefixOf,
} from "./ipaddress.ts";
export { seededBelow } from "./random.ts";
export { compileRegex, type RegexOptions } from "./regex.ts";
