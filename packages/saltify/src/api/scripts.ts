// What runs on a host: only sh, sed and grep.

export const MINION_FILE = "/etc/salt/minion";
const MINION_FILES = `${MINION_FILE} /etc/salt/minion.d/*.conf`;
const RECORDS = "/etc/spindrift/saltify";
const KEY_FILES = ["minion.pem", "minion.pub", "minion_master.pub", "master_sign.pub"];

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
const line = (...commands: readonly string[]): string => commands.join("; ");
const has = (program: string): string => `command -v ${program} >/dev/null 2>&1`;

export const fileName = (name: string): string => `${encodeURIComponent(name)}.json`;
export const nameIn = (file: string): string => decodeURIComponent(file.replace(/\.json$/, ""));
export const recordPath = (name: string): string => `${RECORDS}/${fileName(name)}`;

/** A minion's files may hold secrets, so only these keys and the `salt-cloud` grain leave the host. */
const KEYS =
  "/^master:/,/^[^ #-]/s/^ *- /@minion &/p; s/^(id|master|append_domain|pki_dir|root_dir):/@minion &/p";
const GRAIN = "s/^ *(salt-cloud|driver|profile|provider):/@grain &/p";
const ADDRESSES = "s/^[[:space:]]*inet6? (addr: ?)?([0-9a-f.:]+).*/@address \\2/p";

/** Each line of its output starts with a tag, since a login may print anything. */
export function survey(name: string): string {
  const record = quote(recordPath(name));
  return line(
    `if [ -e ${record} ]; then text=$(cat ${record}) || exit 1; printf '@record %s\\n' "$text"; fi`,
    `for f in ${RECORDS}/*.json; do if [ -e "$f" ]; then echo "@file \${f##*/}"; fi; done`,
    'show() { for f; do if [ -r "$f" ]; then cat "$f"; echo; fi; done; }',
    `show ${MINION_FILES} | sed -n -E ${quote(KEYS)} || exit 1`,
    `show ${MINION_FILES} /etc/salt/grains | grep -A3 '^ *salt-cloud:' | sed -n -E ${quote(GRAIN)}`,
    // Only the end of a long answer is kept, and a host of containers may have thousands of addresses.
    `(PATH=$PATH:/sbin:/usr/sbin; ip addr || ifconfig -a) 2>/dev/null | sed -n -E ${quote(ADDRESSES)} | grep -v ' fe80:' | sed 100q`,
    'echo "@end"',
  );
}

/** Stops with `@conflict` unless the record is still `expected`. The lock lasts until the script ends. */
function holding(name: string, expected: string | undefined): string {
  return line(
    "set -e",
    `umask 022; mkdir -p ${RECORDS}; f=${quote(recordPath(name))}`,
    `if ${has("flock")}; then exec 9<${RECORDS}; flock 9; fi`,
    `now=; if [ -e "$f" ]; then now=$(cat "$f"); fi`,
    `if [ "$now" != ${quote(expected ?? "")} ]; then echo "@conflict"; exit 0; fi`,
  );
}

function storing(text: string | undefined): string {
  if (text === undefined) return 'rm -f "$f"';
  return line(`printf '%s\\n' ${quote(text)} >"$f.$$"`, 'mv -f "$f.$$" "$f"');
}

export function swapRecord(name: string, expected: string | undefined, next: string | undefined): string {
  return line(holding(name, expected), storing(next));
}

/** The same, but stops with `@taken FILE` if another name is enrolled as the host's minion. */
export function claimMinion(name: string, expected: string | undefined, next: string): string {
  const rival = `[ "$o" != "$f" ] && grep -q '"minion":' "$o" 2>/dev/null`;
  return line(
    holding(name, expected),
    `for o in ${RECORDS}/*.json; do if ${rival}; then echo "@taken \${o##*/}"; exit 0; fi; done`,
    storing(next),
  );
}

const STOP_MINION = line(
  `if [ -d /run/systemd/system ] && ${has("systemctl")}; then if systemctl cat salt-minion >/dev/null 2>&1; then systemctl disable --now salt-minion; fi`,
  `elif ${has("sysrc")}; then if [ -x /usr/local/etc/rc.d/salt_minion ]; then sysrc salt_minion_enable=NO; service salt_minion onestop || true; fi`,
  // An init script fails when its service is stopped already.
  "elif [ -x /etc/init.d/salt-minion ]; then /etc/init.d/salt-minion stop || true",
  `if ${has("rc-update")}; then rc-update del salt-minion || true; elif ${has("update-rc.d")}; then update-rc.d salt-minion disable; elif ${has("chkconfig")}; then chkconfig salt-minion off; fi`,
  "fi",
);

/** The file that tells whose minion it is goes last, so that a run which is cut short can be repeated. */
export function removeMinion(name: string, expected: string | undefined, keyFolder: string): string {
  // Salt removes the whole of pki_dir, which a master on the same host may share.
  const keys = KEY_FILES.map((file) => quote(`${keyFolder}/${file}`)).join(" ");
  return line(holding(name, expected), STOP_MINION, `rm -f ${keys}`, `rm -f ${MINION_FILE}`);
}

export const SHUT_DOWN = "PATH=$PATH:/sbin:/usr/sbin; shutdown -h now";
export const REBOOT = "PATH=$PATH:/sbin:/usr/sbin; shutdown -r now";
