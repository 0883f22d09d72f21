package clients

// step is one call that the model makes.
type step struct {
	tool string
	// args may hold $DEVICE, a serial port with a router on it, and $BOX, the password sealed to the last credential bundle.
	args string
	// want is a regexp for the result as the model gets it. An image reads as [image]. A warning fails the step unless want has one.
	want string
}

const (
	password       = "correct-horse-battery"
	askForPassword = `"read -rsp 'Password: ' p; echo; echo got ${#p}"`
	passwordCame   = `got 21`
)

// script must call every tool. The host "lab" is an SSH server on loopback.
var script = []step{
	{"list_sessions", `{}`, `\[\]`},
	{"create_local_session", `{"name":"sh","env":{"GREETING":"héllo <&>"}}`, `"session_id"`},
	{"send_input", `{"session_id":"sh","input":"echo $GREETING; (exit 3)"}`, `"output":"héllo <&>".*"exit_code":3`},
	{"list_sessions", `{}`, `"name":"sh"`},
	{"get_session_state", `{"session_id":"sh"}`, `"state":"at_prompt"`},
	{"resize_session", `{"session_id":"sh","rows":30,"cols":90}`, `"success":true`},
	{"send_keys", `{"session_id":"sh","keys":"stty size<Enter>"}`, `30 90`},
	{"get_screen", `{"session_id":"sh"}`, `box\$ stty size`},
	{"get_screen", `{"session_id":"sh","format":"png"}`, `\[image\]`},
	{"send_input", `{"session_id":"sh","input":"sleep 600","timeout_ms":200}`, `"timed_out":true`},
	{"send_control", `{"session_id":"sh","key":"ctrl+c"}`, `"exit_code":130`},
	{"send_input", `{"session_id":"sh","input":"sleep 2; echo built; (exit 2)","timeout_ms":200}`, `"timed_out":true`},
	{"wait_for_sessions", `{"sessions":["sh"],"until":"all"}`, `"exit_code":2.*"tail":"built"`},
	{"send_input", `{"session_id":"sh","input":"select f in apple pear plum; do echo took $f; break; done"}`, `"menu"`},
	{"select_option", `{"session_id":"sh","option":"pear"}`, `took pear`},
	{"send_input", `{"session_id":"sh","input":"seq 100000"}`, `100000.*"omitted"`},

	{"send_input", `{"session_id":"sh","input":` + askForPassword + `}`, `"state":"password_prompt"`},
	{"send_secret", `{"session_id":"sh"}`, `"success":true`},
	{"read_output", `{"session_id":"sh","wait_for":"got \\d+"}`, passwordCame},
	{"prepare_secret", `{"session_id":"sh","auto_send":true}`, `"buffered":true`},
	{"send_input", `{"session_id":"sh","input":` + askForPassword + `,"wait_for":"got \\d+"}`, passwordCame},
	{"send_input", `{"session_id":"sh","input":` + askForPassword + `}`, `"state":"password_prompt"`},
	{"get_credential_bundle", `{}`, `"session_pub_key"`},
	{"inject_secret", `{"session_id":"sh","sealed_box":$BOX}`, `"success":true`},
	{"read_output", `{"session_id":"sh","wait_for":"got \\d+"}`, passwordCame},
	{"ask_person", `{"session_id":"sh","message":"Anybody there?","timeout":1}`, `"timed_out":true.*"warning":"no viewer was open`},
	{"transfer_file", `{"session_id":"sh","direction":"upload","local_path":"~/.bashrc","remote_path":"~/copy","overwrite":true}`, `"sha256":"\w{64}","method":"shell"`},
	{"close_session", `{"session_id":"sh"}`, `"success":true`},
	{"send_input", `{"session_id":"nobody","input":"true"}`, `SESSION_NOT_FOUND`},

	{"run_command", `{"command":"echo $((6*7))","hosts":["lab"]}`, `"targets":\["lab"\],"output":"42"`},
	{"create_ssh_session", `{"name":"far","host":"lab","persistent":true}`, `"session_id"`},
	{"send_input", `{"session_id":"far","input":"echo $((6*7))"}`, `"output":"42"`},
	{"detach_session", `{"session_id":"far"}`, `"success":true`},
	{"list_remote_sessions", `{"host":"lab"}`, `"name":"far"`},

	{"create_serial_session", `{"name":"router","device":"$DEVICE","baud_rate":115200,"stop_bits":1}`, `"session_id"`},
	{"configure_session", `{"session_id":"router","baud_rate":57600,"encoding":"latin1"}`, `"success":true`},
	{"send_input", `{"session_id":"router","input":"show clock"}`, `you typed show clock.*Router#`},
}
