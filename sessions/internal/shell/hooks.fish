set -g __pm_n 0

function __pm_start --on-event fish_preexec
    printf '\e]133;C;key=@KEY@\a'
end

function __pm_done --on-event fish_prompt
    set -l code $status
    set -l jobs ''
    jobs -q; and set jobs ';jobs'
    set -g __pm_n (math $__pm_n + 1)
    printf '\e]7;file://%s\a\e]133;D;%s;key=@KEY@;n=%s;starts%s\a' (string escape --style=url -- $PWD) $code $__pm_n $jobs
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

# fish 3 drops the tabs in a paste.
bind -M paste \t 'commandline -i \t' 2>/dev/null
