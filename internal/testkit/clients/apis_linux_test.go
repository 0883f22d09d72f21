package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

const closingWord = "finished"

// content is a string, or a list of text and image parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(c)) == nil {
		return nil
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if strings.HasSuffix(part.Type, "image") {
			part.Text = "[image]"
		}
		*c += content(part.Text)
	}
	return err
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

// event writes a server-sent event whose JSON repeats its name.
func event(w io.Writer, name, fields string, args ...any) {
	if fields != "" {
		fields = "," + fmt.Sprintf(fields, args...)
	}
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", name, name, fields)
}

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) parse(body []byte) (request, error) {
	var in struct {
		Tools    []struct{ Name string }
		Messages []struct{ Content json.RawMessage }
	}
	err := json.Unmarshal(body, &in)
	r := request{results: map[string]string{}}
	for _, tool := range in.Tools {
		r.offered = append(r.offered, function{name: tool.Name})
	}
	for _, message := range in.Messages {
		var blocks []struct {
			ID      string `json:"tool_use_id"`
			Content content
		}
		_ = json.Unmarshal(message.Content, &blocks) // a plain string holds no result
		for _, block := range blocks {
			r.results[block.ID] = string(block.Content)
		}
	}
	return r, err
}

func (anthropic) reply(w io.Writer, c *call) {
	id, stop := "end", "end_turn"
	block, delta := `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%q}`, closingWord)
	if c != nil {
		id, stop = c.id, "tool_use"
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, c.id, c.name)
		delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(string(c.args)))
	}
	event(w, "message_start", `"message":{"id":"msg_%s","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, id)
	event(w, "content_block_start", `"index":0,"content_block":%s`, block)
	event(w, "content_block_delta", `"index":0,"delta":%s`, delta)
	event(w, "content_block_stop", `"index":0`)
	event(w, "message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":1}`, stop)
	event(w, "message_stop", "")
}

// openAI is the Responses API.
type openAI struct{}

func (openAI) parse(body []byte) (request, error) {
	var in struct {
		Tools []struct {
			Name  string
			Tools []struct{ Name string } // of a namespace
		}
		Input []struct {
			Type   string
			ID     string `json:"call_id"`
			Output content
		}
	}
	err := json.Unmarshal(body, &in)
	r := request{results: map[string]string{}}
	for _, tool := range in.Tools {
		r.offered = append(r.offered, function{name: tool.Name})
		for _, inner := range tool.Tools {
			r.offered = append(r.offered, function{tool.Name, inner.Name})
		}
	}
	for _, item := range in.Input {
		if item.Type == "function_call_output" {
			r.results[item.ID] = string(item.Output)
		}
	}
	return r, err
}

func (openAI) reply(w io.Writer, c *call) {
	item := fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, closingWord)
	if c != nil {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"namespace":%q,"name":%q,"arguments":%s}`, c.id, c.namespace, c.name, quote(string(c.args)))
	}
	event(w, "response.created", `"response":{"id":"mock"}`)
	event(w, "response.output_item.done", `"item":%s`, item)
	event(w, "response.completed", `"response":{"id":"mock"}`)
}

// google is the Gemini API.
type google struct{}

func (google) parse(body []byte) (request, error) {
	type part struct {
		InlineData       *struct{}
		FunctionResponse *struct {
			ID       string
			Response struct{ Output, Error string }
			Parts    []part
		}
	}
	var in struct {
		Tools    []struct{ FunctionDeclarations []struct{ Name string } }
		Contents []struct{ Parts []part }
	}
	err := json.Unmarshal(body, &in)
	r := request{results: map[string]string{}}
	for _, group := range in.Tools {
		for _, tool := range group.FunctionDeclarations {
			r.offered = append(r.offered, function{name: tool.Name})
		}
	}
	var id string // an image comes inside its result, or after it
	var read func([]part)
	read = func(parts []part) {
		for _, p := range parts {
			if result := p.FunctionResponse; result != nil {
				id = result.ID
				r.results[id] = cmp.Or(result.Response.Error, result.Response.Output)
				read(result.Parts)
			} else if p.InlineData != nil {
				r.results[id] += "[image]"
			}
		}
	}
	for _, message := range in.Contents {
		read(message.Parts)
	}
	return r, err
}

func (google) reply(w io.Writer, c *call) {
	part := fmt.Sprintf(`{"text":%q}`, closingWord)
	if c != nil {
		// Gemini CLI adds this argument to every tool's schema, so a real model sends it.
		args := strings.Replace(`{"wait_for_previous":true,`+string(c.args[1:]), ",}", "}", 1)
		part = fmt.Sprintf(`{"functionCall":{"id":%q,"name":%q,"args":%s}}`, c.id, c.name, args)
	}
	fmt.Fprintf(w, "data: {\"candidates\":[{\"content\":{\"role\":\"model\",\"parts\":[%s]},\"finishReason\":\"STOP\"}]}\n\n", part)
}
