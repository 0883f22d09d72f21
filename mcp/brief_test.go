package mcp

import (
	"fmt"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

func briefShell(t *testing.T) *client {
	s := testService(t)
	WithBriefAnswers()(s)
	c := connect(t, s)
	c.shell(testenv.Need(t, "bash"))
	return c
}

func (c *client) send(input string, parts ...string) string {
	c.Helper()
	return c.call("send_input", fmt.Sprintf(`{"session_id":"s","input":%q,"timeout":60}`, input), parts...)
}

func (c *client) press(keys string, parts ...string) string {
	c.Helper()
	return c.call("send_keys", fmt.Sprintf(`{"session_id":"s","keys":%q,"timeout":60}`, keys), parts...)
}

// has checks how often each of some words is in an answer.
func (c *client) has(answer string, counts map[string]int) {
	c.Helper()
	for word, count := range counts {
		if strings.Count(answer, word) != count {
			c.Errorf("want %s %d times in %s", word, count, answer)
		}
	}
}

func TestBriefAnswersTellOnlyWhatIsNew(t *testing.T) {
	c := briefShell(t)
	for _, step := range [][2]string{
		{"cd /", `{"output":"","state":"at_prompt","exit_code":0,"cwd":"/"}`},
		{"echo hi", `{"output":"hi","state":"at_prompt","exit_code":0}`},
		{"PS1='new$ '; cd /usr", `{"output":"","state":"at_prompt","exit_code":0,"cwd":"/usr","last_prompt":"new$"}`},
		{"read -p 'Name: '", `{"output":"Name:","state":"input_prompt","last_prompt":"Name:"}`},
		{"ada", `{"output":"","state":"at_prompt","exit_code":0,"last_prompt":"new$"}`},
	} {
		c.send(step[0], step[1])
	}
	c.send("seq 100000", `"omitted"`, `"cursor_start"`, `"cursor_end"`, `"cursor"`)
	c.has(c.call("get_session_state", `{"session_id":"s"}`), map[string]int{`"cwd":"/usr"`: 1, "new$": 1, "is_alive": 0})
	c.has(c.call("read_output", `{"session_id":"s","since_cursor":0,"max_bytes":10}`), map[string]int{`"cursor"`: 1, "is_alive": 0})
	c.has(c.call("read_output", `{"session_id":"s","wait_for":"none","timeout":0}`), map[string]int{"cursor": 0, "is_alive": 0, "last_prompt": 0})
	c.call("send_input", `{"session_id":"s","input":"sleep 600","timeout_ms":1}`, `"timed_out":true`, `"is_complete":false`)
	c.call("send_control", `{"session_id":"s","key":"ctrl+c","timeout":60}`)
	c.call("send_input", `{"session_id":"s","input":"exit","wait_for":"never","timeout":60}`, `"is_alive":false`)
}

func TestBriefAnswersRepeatWhatAConversationHasNotRead(t *testing.T) {
	c := briefShell(t)
	c.send("cd /usr", `"cwd"`)
	c.meta = stateless + `,"x-codex-turn-metadata":{"thread_id":"child"}`
	c.send("true", `"cwd":"/usr"`, `"last_prompt"`)

	// The batch holds back an answer that is ready, until its call is cancelled.
	c.meta = ""
	c.speak(batchRevision)
	call := `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"send_input","arguments":{"session_id":"s","input":%q,"timeout":60}}}`
	c.write(fmt.Sprintf("["+call+","+call+"]", 101, "cd /", 102, "echo busy$?; sleep 600"))
	c.meta = stateless + `,"x-codex-turn-metadata":{"thread_id":"child"}`
	c.call("get_screen", `{"session_id":"s","wait_for":"busy0","timeout":60}`)
	c.cancel("101")
	c.cancel("102")
	c.meta = ""
	c.call("send_control", `{"session_id":"s","key":"ctrl+c","timeout":60}`, `"cwd":"/"`)
}

func TestBriefMenusAndPagesComeOnce(t *testing.T) {
	testenv.Need(t, "whiptail")
	testenv.Need(t, "less")
	c := briefShell(t)
	c.send("echo older")
	c.has(c.send("echo pear; echo 'mind the pear'; PS3='Fruit? '; select f in apple pear; do break; done", `"menu"`),
		map[string]int{"older": 0, "apple": 1, "Fruit?": 1, `"output":"pear\nmind the pear"`: 1, "screen": 0})
	c.send("1")
	c.has(c.send("whiptail --backtitle 'Wipes the disk' --notags --menu Host 11 40 3 1 core 2 edge 2>/dev/null", `"menu"`),
		map[string]int{"edge": 1, "Host": 1, "Cancel": 1, `"screen":"Wipes the disk"`: 1, "highlights": 0})
	c.has(c.call("get_screen", `{"session_id":"s"}`), map[string]int{"edge": 2})
	c.press("<Enter>")
	c.has(c.send("seq -f page%g. 500 | less -X", `"pager"`), map[string]int{"page7.": 1, "screen": 0, `\n:`: 0})
	c.press("q")
	c.has(c.send("seq -f page%g. 500 | less", `"pager"`), map[string]int{"page7.": 1})
}

func TestBriefHighlightsAreToldWhenTheyChange(t *testing.T) {
	c := briefShell(t)
	const draw = `printf '\e[?1049h\e[H\e[?25lplain words\n\n\e[7m bar \e[m'; read -rsn1; printf '\e[1;1Hother'; read -rsn1; printf '\e[3;1H bar '; read -rsn1`
	c.send(draw, `"highlights":[{`)
	c.has(c.press("a", `"changed_rows"`), map[string]int{"highlights": 0})
	c.press("a", `"highlights":[]`)
}

func TestBriefMenusKeepOutputThatNamesAnOption(t *testing.T) {
	c := briefShell(t)
	c.send("select f in apple pear; do echo $f; done", `"menu"`)
	c.send("2", `"output":"pear"`)
}

func TestBriefAnswersSayThatAQuestionHasGone(t *testing.T) {
	c := briefShell(t)
	c.send("read -p 'Name: '; read", `"last_prompt":"Name:"`)
	c.send("ada", `"last_prompt":""`)
}

func TestBriefAnswersRepeatAQuestionOnASharedConnection(t *testing.T) {
	c := briefShell(t)
	c.meta = stateless
	c.send("read -p 'Name: '", `"last_prompt":"Name:"`)
	c.call("read_output", `{"session_id":"s","timeout":60}`, `"last_prompt":"Name:"`)
}

func TestBriefDialogsKeepTheirSigns(t *testing.T) {
	testenv.Need(t, "whiptail")
	briefShell(t).send(`whiptail --yesno 'Remove these?\n/*\n--force' 12 60`, "/*", "--force")
}
