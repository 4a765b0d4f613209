function __subtab
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l lead (string match -r -- '^--[^=]+=' "$word"; or echo)
    if test -n "$lead"
        set -a words (string trim -r -c = -- $lead)
        set word (string replace -- $lead '' "$word")
    end
    set -l lines ($words[1] --complete $words[2..] "$word" 2>/dev/null)
    test "$lines[1]" = files; and set -a lines (__fish_complete_path "$word")
    string join \n -- $lead$lines[2..]
end
complete -c subtab -f -a '(__subtab)'
