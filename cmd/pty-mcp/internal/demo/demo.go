// Package demo drives a real server through a real MCP client and prints the conversation.
package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	mcpgo "github.com/mark3labs/mcp-go/mcp"

	"pty-mcp/internal/sys/version"
)

// demoTimeout bounds the whole demo, which takes a second or two.
const demoTimeout = 2 * time.Minute

// Run starts the server program and plays the scenes. It fails if an answer is not what a scene expects.
func Run(ctx context.Context, server string, out io.Writer) (err error) {
	if !installed("sh") { // PATH may have nothing but Go
		_ = os.Setenv("PATH", os.Getenv("PATH")+":/usr/bin:/bin")
	}
	ctx, cancel := context.WithTimeout(ctx, demoTimeout)
	defer cancel()
	agent, err := client.NewStdioMCPClient(server, nil)
	if err != nil {
		return fmt.Errorf("start the server: %w", err)
	}
	defer func() { err = errors.Join(err, agent.Close()) }()

	var hello mcpgo.InitializeRequest
	hello.Params.ClientInfo = mcpgo.Implementation{Name: "pty-mcp-demo", Version: version.Version}
	if _, err := agent.Initialize(ctx, hello); err != nil {
		return fmt.Errorf("greet the server: %w", err)
	}
	for _, scene := range scenes() {
		if _, err := fmt.Fprintf(out, "== %s\n\n", scene.title); err != nil {
			return err
		}
		for _, step := range scene.steps {
			if err := step.play(ctx, agent, out); err != nil {
				return fmt.Errorf("%s: %w", step.tool, err)
			}
		}
	}
	return nil
}

func (s step) play(ctx context.Context, agent *client.Client, out io.Writer) error {
	var request mcpgo.CallToolRequest
	request.Params.Name, request.Params.Arguments = s.tool, json.RawMessage(s.arguments)
	result, err := agent.CallTool(ctx, request)
	if err != nil {
		return err
	}
	if len(result.Content) == 0 {
		return errors.New("the answer is empty")
	}
	answer := mcpgo.GetTextFromContent(result.Content[0])
	if _, err := fmt.Fprintf(out, "-> %s %s\n<- %s\n%s\n", s.tool, s.arguments, answer, s.picture(answer)); err != nil {
		return err
	}
	if result.IsError || !strings.Contains(answer, s.expect) {
		return fmt.Errorf("expected %s in the answer", s.expect)
	}
	return nil
}

// picture lays out the answer of get_screen row by row, as JSON hides its shape.
func (s step) picture(answer string) string {
	var view struct{ Screen string }
	if s.tool != "get_screen" || json.Unmarshal([]byte(answer), &view) != nil {
		return ""
	}
	return "   | " + strings.ReplaceAll(view.Screen, "\n", "\n   | ") + "\n"
}
