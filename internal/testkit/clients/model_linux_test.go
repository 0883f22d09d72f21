package clients

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pty-mcp/internal/secret/cred"
	"pty-mcp/internal/testkit/credtest"
)

// request is what a client asks of the model, whichever API it uses.
type request struct {
	offered []function
	// results holds the text of each tool's result, by the id of its call.
	results map[string]string
}

// function is a tool under the name that a client gave it.
type function struct{ namespace, name string }

// is reports whether the function is a tool of ours. Each client has its own way to put the server's name in front.
func (f function) is(tool string) bool {
	return regexp.MustCompile(`pty.mcp_*` + tool + `$`).MatchString(f.namespace + f.name)
}

type call struct {
	function
	id   string
	args json.RawMessage
}

// api is one maker's wire format.
type api interface {
	parse(body []byte) (request, error)
	// reply streams a call, or for nil a closing word.
	reply(w io.Writer, c *call)
}

// model plays a script, one call for each request, and checks each result.
type model struct {
	t      *testing.T
	api    api
	script []step
	device string

	mu       sync.Mutex
	answered int                          // steps whose result has come
	issued   struct{ Bundle cred.Bundle } // by get_credential_bundle
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	body, err := io.ReadAll(io.LimitReader(r.Body, 32<<20))
	if err != nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	if bytes.Contains(body, []byte(password)) {
		m.t.Error("the password reached the model")
	}
	asked, err := m.api.parse(body)
	if err != nil {
		m.t.Errorf("%s: %v in %.500s", r.URL.Path, err, body)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	m.api.reply(w, m.next(asked))
}

func (m *model) callID() string { return fmt.Sprintf("call_%d", m.answered) }

func (m *model) next(asked request) *call {
	if len(asked.offered) == 0 { // a client's own errand, such as naming the conversation
		return nil
	}
	if result, ok := asked.results[m.callID()]; ok {
		m.check(m.script[m.answered], result)
		m.answered++
	}
	if m.answered == len(m.script) {
		return nil
	}
	step := m.script[m.answered]
	i := slices.IndexFunc(asked.offered, func(f function) bool { return f.is(step.tool) })
	if i < 0 {
		m.t.Errorf("%s is not among the tools that the model is offered: %v", step.tool, asked.offered)
		return nil
	}
	args := strings.ReplaceAll(step.args, "$DEVICE", m.device)
	if strings.Contains(args, "$BOX") {
		if m.issued.Bundle.Sig == nil {
			return nil
		}
		box, _ := json.Marshal(credtest.Seal(m.t, m.issued.Bundle, password))
		args = strings.ReplaceAll(args, "$BOX", string(box))
	}
	return &call{asked.offered[i], m.callID(), json.RawMessage(args)}
}

func (m *model) check(s step, result string) {
	const warning = `"warning"`
	if !regexp.MustCompile("(?s)"+s.want).MatchString(result) || strings.Contains(result, warning) && !strings.Contains(s.want, warning) {
		m.t.Errorf("%s %s\nwant %s and no other warning\n got %.1000s", s.tool, s.args, s.want, result)
	}
	if _, object, ok := strings.Cut(result, "{"); ok && s.tool == "get_credential_bundle" {
		if err := json.NewDecoder(strings.NewReader("{" + object)).Decode(&m.issued); err != nil {
			m.t.Errorf("read the bundle: %v in %s", err, result)
		}
	}
}

// unanswered returns the steps whose result never came.
func (m *model) unanswered() []step {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.script[m.answered:]
}
