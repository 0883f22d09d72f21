// Package mcptest is a client for a real pty-mcp process. It does little, so that a benchmark measures the server.
package mcptest

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"pty-mcp/internal/testkit/testenv"
)

// Options say how the server is started. The zero value runs the pty-mcp on PATH.
type Options struct {
	// Program may be a wrapper, provided that it execs the server.
	Program string
	Args    []string
	// Env is added to this process's environment.
	Env []string
}

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	cmd     *exec.Cmd // nil for a server in this process
	in      io.WriteCloser
	reading sync.Mutex // held during a stall
	// ended is closed when no more replies can come, and err then says why.
	ended chan struct{}
	err   error

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan reply
}

type request[P any] struct {
	Version string `json:"jsonrpc"`
	ID      int    `json:"id,omitempty"`
	Method  string `json:"method"`
	Params  P      `json:"params"`
}

type reply struct {
	ID     int
	Result json.RawMessage
	Error  *struct{ Message string }
}

const greeting = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"mcptest","version":"1"}}`

// Start runs a server and greets it.
func Start(o Options) (*Client, error) {
	cmd := exec.Command(cmp.Or(o.Program, "pty-mcp"), o.Args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), o.Env...), os.Stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return greet(cmd, in, out)
}

// Connect greets a server that runs in this process. The client has no PID.
func Connect(conn io.ReadWriteCloser) (*Client, error) { return greet(nil, conn, conn) }

func greet(cmd *exec.Cmd, in io.WriteCloser, out io.Reader) (*Client, error) {
	c := &Client{cmd: cmd, in: in, ended: make(chan struct{}), waiting: map[int]chan reply{}}
	go c.read(out)
	_, err := ask(c, "initialize", json.RawMessage(greeting))
	if err == nil {
		err = send(c, 0, "notifications/initialized", struct{}{})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("greet the server: %w", err), c.Close())
	}
	return c, nil
}

// PID returns the server's process id.
func (c *Client) PID() int { return c.cmd.Process.Pid }

// ToolsList returns the result of tools/list as the server wrote it.
func (c *Client) ToolsList() (json.RawMessage, error) { return ask(c, "tools/list", struct{}{}) }

// Stall stops reading the server's output, after the line being read, until resume is called.
func (c *Client) Stall() (resume func()) {
	c.reading.Lock()
	return sync.OnceFunc(c.reading.Unlock)
}

// Close ends the server's input and waits for it to exit. One that stays is killed, which is an error.
func (c *Client) Close() error {
	_ = c.in.Close() // the exit status says more
	if c.cmd == nil {
		return nil
	}
	defer time.AfterFunc(testenv.Patience, func() { _ = c.cmd.Process.Kill() }).Stop()
	return c.cmd.Wait()
}

func (c *Client) read(out io.Reader) {
	defer close(c.ended)
	for lines := bufio.NewReader(out); ; {
		var line []byte
		var r reply
		if line, c.err = lines.ReadBytes('\n'); c.err == nil {
			c.err = json.Unmarshal(line, &r)
		}
		if c.err != nil {
			return
		}
		c.reading.Lock()
		if answered := c.take(r.ID); answered != nil {
			answered <- r
		}
		c.reading.Unlock()
	}
}

func (c *Client) take(id int) chan reply {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer delete(c.waiting, id)
	return c.waiting[id]
}

// send relies on a file's Write being whole, even among goroutines.
func send[P any](c *Client, id int, method string, params P) error {
	line, err := json.Marshal(request[P]{"2.0", id, method, params})
	if err == nil {
		_, err = c.in.Write(append(line, '\n'))
	}
	return err
}

func ask[P any](c *Client, method string, params P) (json.RawMessage, error) {
	answered := make(chan reply, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = answered
	c.mu.Unlock()
	defer c.take(id)
	if err := send(c, id, method, params); err != nil {
		return nil, err
	}
	select {
	case r := <-answered:
		if r.Error != nil {
			return nil, errors.New(r.Error.Message)
		}
		return r.Result, nil
	case <-c.ended:
		return nil, fmt.Errorf("read from the server: %w", c.err)
	case <-time.After(2 * testenv.Patience): // outlasts a call that waits for Patience
		return nil, fmt.Errorf("no reply: %w", context.DeadlineExceeded)
	}
}
