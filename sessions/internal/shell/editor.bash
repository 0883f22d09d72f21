# Keys of our own insert a command and run it, so that the person's bindings can't change it. ble.sh has an editor of its own.
if [[ -z ${BLE_VERSION-} ]]; then
	__pm_editor=';editor=quoted'
	if ((__pm_v >= 404)); then __pm_editor=';editor=bound'; fi
	for __pm_map in emacs vi-insert vi-command; do
		bind -m "$__pm_map" '"\C-^e": accept-line' || __pm_editor=
		if ((__pm_v >= 404)); then bind -m "$__pm_map" '"\C-^p": bracketed-paste-begin' || __pm_editor=; fi
	done 2>/dev/null
	bind 'set enable-active-region off' 2>/dev/null # it would draw each command twice
	# Input that is typed ahead can't use those keys, so say whether the person's would change it: a sequence of plain
	# characters, or a macro or command on one of them or on Enter.
	__pm_map=$'\n"[^\\"][^"]|\n"([^\\"]|\\\\C-[jm])": "'
	if [[ $'\n'$({ bind -p; bind -s; bind -X; } 2>/dev/null) =~ $__pm_map ]]; then __pm_editor+=';rewrites'; fi
	__pm_facts+=$__pm_editor
	unset __pm_map __pm_editor
fi
