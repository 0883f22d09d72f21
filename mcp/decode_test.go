package mcp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pty-mcp/internal/fault"
	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

type everyKind struct {
	timeoutArgs
	Text   string            `arg:"text"`
	Count  int               `arg:"count"`
	Flag   bool              `arg:"flag"`
	Cursor *int64            `arg:"cursor"`
	Env    map[string]string `arg:"env"`
	Box    json.RawMessage   `arg:"box"`
	Names  []string          `arg:"names"`
	answersArgs
}

func decodeAs[Args any](raw string) (args Args, warning string, err error) {
	warning, err = paramsOf(reflect.TypeFor[Args]()).decode(json.RawMessage(raw), &args)
	return args, warning, err
}

func TestDecodeCoerces(t *testing.T) {
	for raw, want := range map[string]everyKind{
		``:                                    {},
		`null`:                                {},
		`{"count":null,"cursor":"","env":""}`: {},
		`{"count":" 5 ","flag":"true"}`:       {Count: 5, Flag: true},
		`{"count":1e3,"text":4.50}`:           {Count: 1000, Text: "4.50"},
		`{"count":1e30}`:                      {Count: maxNumber},
		`{"cursor":0,"text":"null"}`:          {Cursor: new(int64(0)), Text: "null"},
		`{"timeout_ms":"0.5"}`:                {timeoutArgs: timeoutArgs{TimeoutMs: 0.5}},
		`{"env":{"A":1,"B":""}}`:              {Env: map[string]string{"A": "1", "B": ""}},
		`{"env":"{\"A\":\"b\"}"}`:             {Env: map[string]string{"A": "b"}},
		`{"box":"{\"a\":[1]}"}`:               {Box: json.RawMessage(`{"a":[1]}`)},
		`{"names":"a"}`:                       {Names: []string{"a"}},
		`{"names":"[\"a\",2]"}`:               {Names: []string{"a", "2"}},
		`{"answers":{"when":"a","keys":" ","times":"2"}}`: {answersArgs: answersArgs{[]answerArgs{{"a", " ", 2}}}},
		`"{\"count\":2}"`: {Count: 2},
	} {
		got, warning, err := decodeAs[everyKind](raw)
		if err != nil || warning != "" || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %q, %v; want %+v", raw, got, warning, err, want)
		}
	}
}

func TestDecodeNamesWhatItCannotRead(t *testing.T) {
	for name, values := range map[string][]string{
		"text":       {`{}`, `["a"]`},
		"count":      {`"5s"`, `1.5`, `-1`, `true`, `[]`},
		"timeout_ms": {`"soon"`, `"NaN"`, `"Inf"`, `-0.1`, `1e999`},
		"names":      {`[null]`, `{}`},
		"answers":    {`"yes"`, `[null]`, `[{"when":"a"}]`, `[{"when":"a","keys":"b","time":2}]`},
		"flag":       {`"maybe"`, `2`, `{}`},
		"env":        {`"A=b"`, `{"A":{}}`, `{"A":null}`, `3`},
		"box":        {`[]`, `"null"`, `"{"`},
	} {
		for _, value := range values {
			_, _, err := decodeAs[everyKind](`{"` + name + `":` + value + `}`)
			if !fault.Is(err, fault.InvalidParams) || !strings.HasPrefix(err.Error(), name) {
				t.Errorf("%s = %s: got %v", name, value, err)
			}
		}
	}
}

func TestOnlyInputMayBeBlank(t *testing.T) {
	for raw, valid := range map[string]bool{
		`{"session_id":"s","input":""}`:   true,
		`{"session_id":"s","input":null}`: false,
		`{"session_id":"s"}`:              false,
		`{"session_id":"","input":"x"}`:   false,
	} {
		if _, _, err := decodeAs[inputArgs](raw); (err == nil) != valid {
			t.Errorf("%s: got %v", raw, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"text":"a","count":"5","flag":true,"cursor":0,"timeout_ms":1e300,"env":{"A":1},"box":"{}","other":1}`)
	f.Add(`"{\"env\":\"{}\"}"`)
	f.Fuzz(func(t *testing.T, raw string) {
		got, warning, err := decodeAs[everyKind](raw)
		if len(warning) > 2000 {
			t.Errorf("a warning of %d bytes", len(warning))
		}
		if err != nil {
			if !fault.Is(err, fault.InvalidParams) {
				t.Errorf("failed with %v", err)
			}
			return
		}
		if got.Count < 0 || got.timeout() <= 0 || got.timeout() > sessions.MaxTimeout || got.Box != nil && !json.Valid(got.Box) {
			t.Errorf("accepted %+v", got)
		}
	})
}

func TestTimeouts(t *testing.T) {
	for raw, want := range map[string][2]time.Duration{
		`"timeout_ms":0`:                        {5 * time.Second, 0},
		`"timeout_ms":1e15`:                     {600 * time.Second, 0},
		`"timeout_ms":500`:                      {500 * time.Millisecond, 0},
		`"wait_for":"x"`:                        {5 * time.Second, 10 * time.Second},
		`"wait_for":"x","timeout_ms":30000`:     {30 * time.Second, 30 * time.Second},
		`"wait_for":"x","wait_for_timeout":0.5`: {5 * time.Second, 500 * time.Millisecond},
	} {
		args, _, err := decodeAs[typingArgs](`{"session_id":"s",` + raw + `}`)
		w := args.wait(&call{service: &service{}})
		if got := [2]time.Duration{w.Timeout, w.ForTimeout}; err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", raw, got, err, want)
		}
	}
}

func TestLogOptions(t *testing.T) {
	home := testenv.Home(t)
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{"~/a.log": filepath.Join(home, "a.log"), "a~.log": filepath.Join(here, "a~.log")} {
		args := openArgs{LogFile: given, LogMaxSize: 0.5}
		got, err := args.options(&call{service: &service{}})
		if err != nil || got.LogFile != want || got.LogMaxSize != 512<<10 || got.LogMaxFiles != 3 {
			t.Errorf("%s: got %+v, %v", given, got, err)
		}
	}
}

func TestEitherTimeoutIsTaken(t *testing.T) {
	for _, raw := range []string{`{"timeout":1.5}`, `{"timeout_ms":1500}`} {
		acting, warning, _ := decodeAs[timeoutArgs](raw)
		watching, other, _ := decodeAs[watchArgs](raw)
		if want := 1500 * time.Millisecond; acting.timeout() != want || watching.timeout() != want || warning+other != "" {
			t.Errorf("%s gave %v and %v", raw, acting.timeout(), watching.timeout())
		}
	}
}
