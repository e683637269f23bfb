# Completes commands, options and their choices from the command's own help. In zsh, run bashcompinit first.
_ostium() {
    local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words
    if [ "$COMP_CWORD" = 1 ]; then
        words="--help --version $("$program" --help | awk '$1 == "ostium" && $2 ~ /^[a-z]/ { print $2 }')"
    elif [[ $word == -* ]]; then
        words="--help --output $("$program" help "${COMP_WORDS[1]}" | awk '/^  --/ { print $1 }')"
    else
        words=$("$program" help "${COMP_WORDS[1]}" |
            awk -v option="$before" '$1 == option && $2 ~ /^[a-z0-9|-]+$/ && gsub(/\|/, " ", $2) { print $2 }')
    fi
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _ostium ostium
