set -g __pm_n 0

function __pm_start --on-event fish_preexec
    printf '\e]133;C;key=@KEY@\a'
end

function __pm_done --on-event fish_prompt
    set -l code $status
    set -l jobs ''
    jobs -q; and set jobs ';jobs'
    set -g __pm_n (math $__pm_n + 1)
    printf '\e]7;file://%s\a\e]133;D;%s;key=@KEY@;n=%s;starts;editor=fish%s\a' (string escape --style=url -- $PWD) $code $__pm_n $jobs
    if functions -q fish_prompt; and not functions fish_prompt | string match -q '*__pm_user_prompt*'
        functions -e __pm_user_prompt
        functions -c fish_prompt __pm_user_prompt
        function fish_prompt
            # The user's prompt runs first, so that it sees the command's status.
            set -l text (__pm_user_prompt | string collect)
            printf '\e]133;A;key=@KEY@\a%s\e]133;B;key=@KEY@\a' "$text"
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

# Runs the line without expanding an abbreviation, which fish would do to the word at the cursor.
function __pm_enter
    if string match -qr '^3\.[0-3]\.' $version # it can't say whether the line is complete
        commandline -f execute
        return
    end
    commandline --is-valid
    switch $status
        case 0
            commandline -a ' '
            commandline -C 2000000
        case 2
            commandline -i \n
            return
    end
    commandline -f execute
end
for mode in default insert
    bind -M $mode \x1e __pm_enter
end
