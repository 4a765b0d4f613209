function __subtab
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l lines ($words[1] --complete $words[2..] "$word" 2>/dev/null)
    test "$lines[1]" = files; and __fish_complete_path "$word"
    string join \n -- $lines[2..]
end
complete -c subtab -f -a '(__subtab)'
