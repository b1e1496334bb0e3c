/** Functions of Salt's napalm modules that are not offered, each with the cause and what does the job. */
const ABSENT: readonly (readonly [RegExp, string])[] = [
  [/^netacl\./, "it needs Capirca. Render the filter in a template of net.load_template"],
  [/^napalm_yang\./, "napalm-yang does not work with NAPALM 5"],
  [
    /^napalm\.(netmiko|pyeapi)_conn$/,
    "a connection cannot be handed on. Use napalm.netmiko_call or napalm.pyeapi_call",
  ],
  [/^napalm\.junos_commit$/, "it would commit other people's edits too. Use net.commit"],
  [/^napalm\.junos_copy_file$/, "use napalm.scp_put"],
  [
    /^(napalm\.junos_(call|install_os)$|junos\.)/,
    "it needs Salt's junos module. Use napalm.junos_rpc or napalm.junos_cli",
  ],
  [
    /^(netmiko|pyeapi|nxos_api|scp)\./,
    "it logs in for itself. Use its counterpart under napalm, such as napalm.netmiko_call",
  ],
  [/^(napalm_)?net\.patch$/, "use net.replace_pattern or net.load_config"],
  [/^(napalm_)?net\.save_config$/, "write what net.config returns to the file"],
];

export function whyAbsent(name: string): string | undefined {
  const reason = ABSENT.find(([pattern]) => pattern.test(name))?.[1];
  return reason && `spindrift does not offer ${name}: ${reason}`;
}
