package demo

import "os/exec"

type scene struct {
	title string
	steps []step
}

// step is a call as a model would write it, and some text that its answer must hold.
type step struct{ tool, arguments, expect string }

func scenes() []scene {
	all := []scene{shell, interrupt, menu}
	if installed("python3") {
		all = append(all, python)
	}
	if installed("vim") {
		return append(all, vim)
	}
	return append(all, drawing)
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

var shell = scene{"A shell keeps its state between calls", []step{
	{"create_local_session", `{"name":"shell","command":"sh","env":{"PS1":"$ "}}`, `"session_id"`},
	{"send_input", `{"session_id":"shell","input":"cd /usr && colour=teal"}`, `"at_prompt"`},
	{"send_input", `{"session_id":"shell","input":"echo $PWD $colour"}`, `"output":"/usr teal"`},
}}

var interrupt = scene{"ctrl+c stops a stuck command, and the shell lives on", []step{
	{"send_input", `{"session_id":"shell","input":"sleep 600","timeout_ms":500}`, `"running"`},
	{"send_control", `{"session_id":"shell","key":"ctrl+c"}`, `"at_prompt"`},
	{"send_input", `{"session_id":"shell","input":"echo still $colour"}`, `"output":"still teal"`},
	{"close_session", `{"session_id":"shell"}`, `"success":true`},
}}

var menu = scene{"A menu, answered by label", []step{
	{"create_local_session", `{"name":"menu","command":"printf '1) Status\\n2) Restart\\n3) Quit\\nChoice: '; read n; echo you chose $n"}`, `"session_id"`},
	{"select_option", `{"session_id":"menu","option":"restart"}`, `you chose 2`},
	{"close_session", `{"session_id":"menu"}`, `"success":true`},
}}

var python = scene{"A REPL", []step{
	{"create_local_session", `{"name":"python","command":"python3 -q","env":{"PYTHON_HISTORY":"/dev/null"}}`, `"session_id"`},
	{"read_output", `{"session_id":"python","wait_for":">>>","timeout":30}`, `"matched":true`},
	{"send_input", `{"session_id":"python","input":"sum(range(101))"}`, `5050`},
	{"close_session", `{"session_id":"python"}`, `"success":true`},
}}

var vim = scene{"A full-screen program: vim", []step{
	{"create_local_session", `{"name":"vim","command":"vim -u NONE -i NONE -N -n","rows":6,"cols":50}`, `"session_id"`},
	{"get_screen", `{"session_id":"vim","wait_for":"~","timeout":30}`, `"matched":true`},
	{"send_keys", `{"session_id":"vim","keys":"iHello from an agent<Esc>"}`, `"is_alive":true`},
	{"get_screen", `{"session_id":"vim","wait_until_gone":"INSERT"}`, `Hello from an agent`},
	{"close_session", `{"session_id":"vim"}`, `"success":true`},
}}

var drawing = scene{"A full-screen program, drawn by sh", []step{
	{"create_local_session", `{"name":"form","rows":6,"cols":50,"command":"printf '\\033[?1049h\\033[2;5HName: '; read name; printf '\\033[4;5HHello from %s' \"$name\"; read name"}`, `"session_id"`},
	{"get_screen", `{"session_id":"form","wait_for":"Name:","timeout":30}`, `"matched":true`},
	{"send_input", `{"session_id":"form","input":"an agent"}`, `"is_alive":true`},
	{"get_screen", `{"session_id":"form","wait_for":"Hello"}`, `Hello from an agent`},
	{"close_session", `{"session_id":"form"}`, `"success":true`},
}}
