"""Writes bash's completion. It works with or without the package bash-completion."""

from string import Template

from help_text import Command

SCRIPT = Template("""\
# Made from $name --help.
$function() {
  local word=$$2 before=$$3 subcommand= options= operands=file words= at
  local -A values=()
$tables
  # Bash splits --option=value at the sign.
  [[ $$word == = ]] && word=
  [[ $$before == = ]] && before=$${COMP_WORDS[COMP_CWORD - 2]}
$program
  if [[ $${values[$$before]+set} ]]; then
    words=$${values[$$before]}
  elif [[ $$word == -* ]]; then
    words=$$options
  else
    words=$$operands
  fi
  case $$words in
    file) compopt -o default 2>/dev/null; COMPREPLY=() ;;
    program)
      compopt -o default -o filenames 2>/dev/null
      mapfile -t COMPREPLY < <(compgen -c -- "$$word")
      ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$$words" -- "$$word") ;;
  esac
}
complete -F $function $name
""")

# What follows the program's name is the program's own.
PROGRAM = """\
  operands=program
  for ((at = 1; at < COMP_CWORD; at++)); do
    if [[ ${values[${COMP_WORDS[at]}]+set} ]]; then
      [[ ${COMP_WORDS[++at]} == = ]] && ((++at))
    elif [[ ${COMP_WORDS[at]} != -* ]]; then
      compopt -o default 2>/dev/null
      COMPREPLY=()
      return
    fi
  done"""


def bash_completion(command: Command) -> str:
    lines = tables(command)
    if command.subcommands:
        names = " ".join(each.name for each in command.subcommands)
        lines += ["((COMP_CWORD > 1)) && subcommand=${COMP_WORDS[1]}", "case $subcommand in"]
        for each in command.subcommands:
            lines += [f"  {each.name})", *(f"    {line}" for line in tables(each)), "    ;;"]
        lines += [f"  *) operands='{names}' ;;", "esac"]
    return SCRIPT.substitute(
        name=command.name,
        function="_" + command.name.replace("-", "_"),
        tables="\n".join(f"  {line}" for line in lines),
        program=PROGRAM if command.runs_a_program else "",
    )


def tables(command: Command) -> list[str]:
    names = [name for option in command.options for name in option.names]
    lines = [f"options='{' '.join(names)}'"]
    for option in command.options:
        if option.value:
            words = "file" if option.takes_file else " ".join(option.choices)
            lines += [f"values[{name}]='{words}'" for name in option.names]
    return lines
