// Package clients checks pty-mcp against the real Claude Code, Codex and Gemini CLI, on Linux:
//
//	go test ./internal/testkit/clients -real -v
//
// A mock model has each client make the calls in script_linux_test.go, and checks what the client hands back.
// The clients run only in a network namespace that has nothing but loopback, with an emptied environment, a scratch
// home and a made-up key. Without -real, nothing is installed or run.
package clients
