package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

// FuzzMessages sends any lines. All that comes back is JSON, and the connection still answers afterwards.
func FuzzMessages(f *testing.F) {
	const request = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"nothing","arguments":{"text":"a"},"_meta":{"progressToken":1}}}`
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26"}}` + "\n[" + request + ",7,{}]")
	f.Add(request + "\n" + `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}` + "\n" + `{"id":"x","result":{}}`)
	f.Add(`{"method":"tools/call","params":{"requestState":"a","inputResponses":{"a":1}},"id":"b"}` + "\n{\"id\":[")
	// The real tools would run what the input names.
	nothing := declare(spec{name: "nothing", unaudited: true}, func(context.Context, *call, *everyKind) (success, error) { return success{}, nil })
	s := newService(nil, []*tool{nothing})
	f.Cleanup(s.close)
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		if err := s.serve(t.Context(), strings.NewReader(input+"\n"+`{"jsonrpc":"2.0","id":"the last","method":"ping"}`), &out); err != nil {
			t.Fatal(err)
		}
		// The same text stands for the two ends of a message that is too large.
		out.Write(salvage([]byte(input), []byte(input)).refusal(errors.New("too large")))
		for line := range bytes.Lines(out.Bytes()) {
			if !json.Valid(line) || bytes.Contains(line, []byte("INTERNAL_ERROR")) && !strings.Contains(input, "INTERNAL_ERROR") {
				t.Fatalf("the server wrote %q", line)
			}
		}
		if !strings.Contains(out.String(), `"id":"the last","result"`) {
			t.Fatalf("the ping was not answered: %s", &out)
		}
	})
}
