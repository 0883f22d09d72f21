package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
)

func callLine(id, params string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"mirror"` + params + `}}`
}

var (
	plainLines = []string{
		callLine(`1`, ``),
		callLine(`"a\"\u00e9"`, `,"arguments":{"text":"<a> \\\"b\n\ud83d\ude00\ud800 `+"\xff"+`","other":[{"}":"]"}]}`),
		callLine(`0`, `,"arguments":{"flag":true},"_meta":{"progressToken":4,"claudecode/toolUseId":"x"}`),
		callLine(`2`, `,"arguments":"{\"names\":[\"a\"]}","_meta":{`+stateless+`}`),
		callLine(`3`, `,"arguments":{"count":"many"},"_meta":{`+stateless+`,"x-codex-turn-metadata":{"thread_id":"t"}}`),
		" {\"params\" : { \"arguments\" : { \"count\" : 1 } , \"name\" : \"mirr\\u006fr\" } ,\t\"method\":\"tools/call\", \"jsonrpc\":\"2.0\",\"id\":7 }\r",
	}
	otherLines = []string{
		callLine(`null`, ``), callLine(`1.5`, ``), callLine(`9007199254740993`, ``), callLine(`{}`, ``), callLine("\"\xff\"", ``),
		callLine(`1,"id":2`, ``), callLine(`1,"ID":2`, ``), callLine(`1,"result":{}`, ``),
		callLine(`1`, `,"name":"other"`), callLine(`1`, `,"Arguments":{}`), callLine(`1`, `,"task":{}`), callLine(`1`, `,"requestState":"a"`),
		callLine(`1`, `,"_meta":[]`),
		callLine(`1`, `,"_meta":{`+strings.Replace(stateless, "2026", "2099", 1)+`}`),
		callLine(`1`, `,"_meta":{`+strings.Replace(stateless, "{}", `{"roots":1}`, 1)+`}`),
		callLine(`1`, `,"_meta":{`+strings.Replace(stateless, "clientCapabilities", "clientcapabilities", 1)+`}`),
		callLine(`1`, `,"_meta":{`+strings.Replace(stateless, "protocolVersion", "protocolversion", 1)+`}`),
		callLine(`1`, ``) + "}",
		"[" + callLine(`1`, ``) + "]",
		strings.Replace(callLine(`1`, ``), "2.0", "1.0", 1),
		strings.Replace(callLine(`1`, ``), "call", "list", 1),
		`{"jsonrpc":"2.0","id":1,"method":"tools/call"}`,
		`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"mirror"}}`,
	}
)

func TestOnlyPlainCallsGoPastTheLibrary(t *testing.T) {
	for want, lines := range map[bool][]string{true: plainLines, false: otherLines} {
		for _, line := range lines {
			if got := readEnvelope([]byte(line)).plain; got != want {
				t.Errorf("plain is %v for %s", got, line)
			}
		}
	}
}

// mirror answers with its text, in each of the shapes that a result can have.
func mirror() *tool {
	return declare(spec{name: "mirror", unaudited: true}, func(_ context.Context, c *call, a *everyKind) (json.RawMessage, error) {
		if a.Flag {
			c.attachments = append(c.attachments, mcpgo.NewImageContent("AA==", "image/png"))
		}
		switch {
		case a.Count == 1:
			return nil, errors.New(a.Text)
		case a.Names != nil:
			return json.Marshal(a.Names)
		}
		return json.Marshal(a.Text)
	})
}

func TestTheLibraryNeverDecodesArguments(t *testing.T) {
	c := connect(t, testService(t, mirror()))
	const arguments = `{"text":12e3456}` // too large for the float that mcp-go would make of it
	c.write(callLine(`-1`, `,"other":`+arguments+`,"arguments":`+arguments))
	c.expect("-1", `"12e3456"`)
}

func TestACallsContextEndsWithIt(t *testing.T) {
	var given context.Context
	keeper := declare(spec{name: "keeper", unaudited: true}, func(ctx context.Context, _ *call, _ *everyKind) (success, error) {
		given = ctx
		return success{}, nil
	})
	(&connection{service: testService(t)}).prepare(keeper, nil, meta{}).answerPlainly(t.Context(), envelope{})
	if given.Err() == nil {
		t.Error("the context outlives the call")
	}
}

// FuzzPlainCall checks that a plain call is read as encoding/json reads it, and answered as mcp-go answers it.
func FuzzPlainCall(f *testing.F) {
	for _, line := range append(plainLines, otherLines...) {
		f.Add([]byte(line))
	}
	c := &connection{service: newService(nil, []*tool{mirror()})}
	f.Cleanup(c.service.close)
	f.Fuzz(func(t *testing.T, line []byte) {
		e, ok := readPlainCall(line)
		if !ok {
			return
		}
		if want := parse[envelope](t, string(line)); !reflect.DeepEqual(e, want) {
			t.Fatalf("read %+v, want %+v", e, want)
		}
		tool := c.service.tools[e.Params.Name]
		if line = withoutArguments(line); tool == nil || json.Unmarshal(line, new(any)) != nil { // mcp-go gives up at 1e999 in _meta
			return
		}
		answer := func(plain bool) any {
			e.plain = plain
			ctx := context.WithValue(t.Context(), callKey{}, c.prepare(tool, e.Params.Arguments, e.Params.Meta))
			reply := c.answer(ctx, e, line)
			if !utf8.Valid(reply) {
				t.Fatalf("answered %q", reply)
			}
			return parse[any](t, string(reply))
		}
		if got, want := answer(true), answer(false); !reflect.DeepEqual(got, want) {
			t.Fatalf("answered %v, want %v", got, want)
		}
	})
}

// FuzzMembers compares the quick ways to read an object and a string with encoding/json.
func FuzzMembers(f *testing.F) {
	for _, line := range plainLines {
		f.Add([]byte(line))
	}
	f.Add([]byte(`{"a":"\\","":-1e3,"b\"":null,"a":"é` + "\xff" + `","c":true}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		var want map[string]json.RawMessage
		if json.Unmarshal(raw, &want) != nil {
			return
		}
		got := maps.Collect(members(raw))
		if isOdd := func(name string) bool { return strings.ContainsRune(name, utf8.RuneError) }; slices.ContainsFunc(slices.Collect(maps.Keys(want)), isOdd) {
			return // the two mend such a name in different ways, and no argument has one
		}
		if len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
		for _, value := range got {
			if text, _ := scalar(value); isString(value) && text != parse[string](t, string(value)) {
				t.Fatalf("read %s as %q", value, text)
			}
		}
	})
}
