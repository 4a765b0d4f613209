_subtab() {
    local word=${COMP_WORDS[COMP_CWORD]} lines line
    [[ $word == = ]] && word=
    mapfile -t lines < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "$word" 2>/dev/null)
    COMPREPLY=()
    for line in "${lines[@]:1}"; do
        [[ $word == [\"\']* ]] || printf -v line %q "$line"
        COMPREPLY+=("${line//\\,/,}")
    done
    if [[ ${lines[0]} == files ]]; then
        compopt -o default
        if ((${#COMPREPLY[@]})); then
            compopt -o filenames
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
        fi
    fi
}
complete -F _subtab subtab
