/**
 * Each script hands the words typed so far to `spindrift __complete`, and so never goes out of date. The
 * answer's first line is `words`, `files` or `folders`. Each further line is a word, a tab and its help.
 */
const COMPLETION_SCRIPTS = {
  bash: String.raw`# Add to ~/.bashrc: eval "$(spindrift completion bash)"
_spindrift() {
  local kind word typed=() i
  # bash makes three words of --out=json.
  for ((i = 1; i <= COMP_CWORD; i++)); do
    if ((i > 1)) && [[ @{COMP_WORDS[i]} == = || @{COMP_WORDS[i - 1]} == = ]]; then
      typed[@{#typed[@]} - 1]+=@{COMP_WORDS[i]}
    else
      typed+=("@{COMP_WORDS[i]}")
    fi
  done
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\t' read -r word _; do
      printf -v word %q "$word"
      COMPREPLY+=("@{word//\\,/,}")
    done
  } < <(spindrift __complete -- "@{typed[@]}" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}
complete -F _spindrift spindrift`,

  zsh: String.raw`#compdef spindrift
# Add to ~/.zshrc, after compinit: eval "$(spindrift completion zsh)"
_spindrift() {
  local -a lines described
  local line
  lines=("@{(@f)$(spindrift __complete -- "@{(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  [[ $PREFIX == --*=* ]] && compset -P 1 '*='
  case $lines[1] in
    files) _files ;;
    folders) _files -/ ;;
    *)
      for line in "@{(@)lines[2,-1]}"; do
        line=@{@{line//\\/\\\\}//:/\\:}
        described+=("@{@{line%$'\t'}/$'\t'/:}")
      done
      _describe spindrift described
      ;;
  esac
}
if [[ $funcstack[1] == _spindrift ]]; then _spindrift "$@"; else compdef _spindrift spindrift; fi`,

  fish: String.raw`# spindrift completion fish > ~/.config/fish/completions/spindrift.fish
function __spindrift_complete
    set -l current (commandline -ct)
    set -l typed (commandline -opc)
    set -e typed[1]
    set -l lines (spindrift __complete -- $typed "$current" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]+=' "$current")
    set -l value (string replace -r -- '^--[^=]+=' '' "$current")
    switch "$lines[1]"
        case files
            set lines (__fish_complete_path "$value")
        case folders
            set lines (__fish_complete_directories "$value")
        case '*'
            set -e lines[1]
    end
    for line in $lines
        printf '%s\n' "$flag$line"
    end
end
complete -c spindrift -f -a '(__spindrift_complete)'`,
} as const;

export type Shell = keyof typeof COMPLETION_SCRIPTS;

/** Above, `@{` stands for the shell's dollar and brace, which a template literal would take for its own. */
export function completionScript(shell: Shell): string {
  return `${COMPLETION_SCRIPTS[shell].replaceAll("@{", () => "${")}\n`;
}
