set -g __pm_n 0
set -g __pm_k @KEY@
set -g __pm_facts ';starts;editor=fish'
set -g fish_history '' #near
if count (abbr --list) (bind --user) >/dev/null
    set __pm_facts "$__pm_facts;rewrites"
end

function __pm_start --on-event fish_preexec
    printf '\e]133;C;key=@KEY@\a'
end

function __pm_done --on-event fish_prompt
    set -l code $status
    set -l jobs ''
    jobs -q; and set jobs ';jobs'
    set -g __pm_n (math $__pm_n + 1)
    printf '\e]7;file://%s\a\e]133;D;%s;key=@KEY@;n=%s%s\a' (string escape --style=url -- $PWD) $code $__pm_n $jobs
    for mode in (bind --list-modes | string match -v paste)
        bind -M $mode \x1e $__pm_enter
    end
    if functions -q fish_prompt; and not functions fish_prompt | string match -q '*__pm_user_prompt*'
        functions -e __pm_user_prompt
        functions -c fish_prompt __pm_user_prompt
        function fish_prompt
            # The user's prompt runs first, so that it sees the command's status.
            set -l text (__pm_user_prompt | string collect)
            printf '\e]133;A;key=%s\a%s\e]133;B;key=%s\a' $__pm_k "$text" $__pm_k
        end
    end
end

# fish refuses a line that doesn't parse, and would leave it in the editor for the next input to run into.
function __pm_refused --on-event fish_posterror
    printf '\e]133;C;key=@KEY@;refused\a'
    commandline -f beginning-of-buffer begin-selection end-of-buffer kill-selection end-selection repaint
end

# A paste goes in as it is. fish would drop its tabs and indents, and escape its quotes.
if string match -q '3.*' $version
    bind -M paste \t 'commandline -i \t'
    for key in ' ' \' \\
        bind -M paste $key self-insert
    end
else
    function __fish_paste
        commandline -i -- (string split \r -- $argv[1])
    end
end

# Enter expands an abbreviation at the cursor. After a space there is none.
function __pm_end_word
    commandline -C 2000000
    if string match -qr '^[^\'"\\\\]+$' -- (commandline -t | string collect)
        commandline -i ' '
    end
end

# fish 3 can't mix our functions with its own in one binding, and fish 4 would name ours in a syntax error.
set -g __pm_enter __pm_end_word execute
string match -q '3.*' $version; and set __pm_enter '__pm_end_word; commandline -f execute'
