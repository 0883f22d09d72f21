// Package sshtest gives tests SSH servers on loopback, and a link to them that can be delayed or cut.
package sshtest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"pty-mcp/internal/testkit/testenv"
)

// Channel is a session that a client has started.
type Channel struct {
	ssh.Channel
	// Command is empty for a shell.
	Command string
	// Sizes delivers the terminal's size and its changes. It is nil if no terminal was asked for.
	Sizes <-chan pty.Winsize
}

// Handler serves a session and returns its exit status.
type Handler func(Channel) int

// Password is for a Link that WantsPassword.
const Password = "correct-horse"

// Alias gives a server further names.
func Alias(t testing.TB, alias string, names ...string) {
	path := os.Getenv("PTY_MCP_SSH_CONFIG")
	testenv.Write(t, path, strings.Replace(testenv.Read(t, path), "Host "+alias+"\n", "Host "+alias+" "+strings.Join(names, " ")+"\n", 1))
}

// Serve starts an in-process server that the scratch home's SSH config knows by an alias.
func Serve(t testing.TB, alias string, handle Handler) *Link {
	t.Helper()
	hostKey, userKey := newKey(t, alias+"_host"), newKey(t, alias+"_user")
	link := new(Link)
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), userKey.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	byPassword := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if link.Passwords.Add(1); string(password) != Password {
			return nil, errors.New("wrong password")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	byPassword.AddHostKey(hostKey)
	address := listen(t, func(conn net.Conn) {
		config := config
		if link.WantsPassword.Load() {
			config = byPassword
		}
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		var serving sync.WaitGroup
		serving.Go(func() { ssh.DiscardRequests(requests) })
		for c := range channels {
			link.Channels.Add(1)
			serving.Go(func() { serveSession(c, handle) })
		}
		serving.Wait()
	})
	return link.register(t, alias, address, hostKey.PublicKey())
}

func serveSession(c ssh.NewChannel, handle Handler) {
	channel, requests, err := c.Accept()
	if err != nil {
		return
	}
	var running sync.WaitGroup
	defer running.Wait()
	sizes := make(chan pty.Winsize, 64)
	defer close(sizes)
	session := Channel{Channel: channel}
	for r := range requests {
		var size struct {
			Cols, Rows uint32
			Rest       []byte `ssh:"rest"`
		}
		var text struct {
			Text string
			Rest []byte `ssh:"rest"`
		}
		_ = r.Reply(true, nil)
		_ = ssh.Unmarshal(r.Payload, &text)
		switch r.Type {
		case "pty-req":
			session.Sizes, r.Payload = sizes, text.Rest
			fallthrough
		case "window-change":
			_ = ssh.Unmarshal(r.Payload, &size)
			sizes <- pty.Winsize{Rows: uint16(size.Rows), Cols: uint16(size.Cols)}
		case "break":
			_, _ = io.WriteString(channel, "[break]\r\n")
		case "shell", "exec":
			session.Command = text.Text
			running.Go(func() {
				status := struct{ Code uint32 }{uint32(handle(session))}
				_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
				_ = channel.Close()
			})
		}
	}
}

// Shell is the Handler of an ordinary machine: it runs bash, or the command, in the scratch home.
func Shell(c Channel) int {
	cmd := exec.Command("bash")
	if c.Command != "" {
		cmd = exec.Command("sh", "-c", c.Command)
	}
	cmd.Dir, cmd.Env = os.Getenv("HOME"), append(os.Environ(), "TERM=xterm-256color", "HISTFILE=")
	if c.Sizes == nil {
		cmd.Stdout, cmd.Stderr = c, c.Stderr()
		input, _ := cmd.StdinPipe()
		go func() { // ends with the channel
			_, _ = io.Copy(input, c)
			_ = input.Close()
		}()
		_ = cmd.Run()
		return cmd.ProcessState.ExitCode()
	}
	blocking, err := startOnTerminal(cmd, <-c.Sizes)
	if err != nil {
		return 127
	}
	terminal := testenv.Interruptible(blocking)
	var mu sync.Mutex // Setsize must not race with Close
	go func() {       // ends with the channel
		for size := range c.Sizes {
			mu.Lock()
			_ = pty.Setsize(terminal, &size)
			mu.Unlock()
		}
	}()
	go func() {
		_, _ = io.Copy(terminal, c)
		_ = cmd.Process.Kill()                   // bash can miss a hang-up that comes as it prompts
		_ = terminal.SetReadDeadline(time.Now()) // and one inside it would keep the terminal open
	}()
	_, _ = io.Copy(c, terminal)
	_ = cmd.Wait()
	mu.Lock()
	defer mu.Unlock()
	_ = terminal.Close()
	return cmd.ProcessState.ExitCode()
}

// startOnTerminal starts a command on a new terminal, with the variables that sshd sets, and returns the master.
func startOnTerminal(cmd *exec.Cmd, size pty.Winsize) (*os.File, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer slave.Close()
	_ = pty.Setsize(master, &size)
	cmd.Env = append(cmd.Env, "SSH_TTY="+slave.Name(), "SHELL=/bin/bash")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		_ = master.Close()
		return nil, err
	}
	return master, nil
}

// Sshd starts OpenSSH's server, which the scratch home's SSH config knows by an alias.
// settings are further lines for its config.
func Sshd(t testing.TB, alias string, settings ...string) *Link {
	t.Helper()
	sshd := testenv.Need(t, "/usr/sbin/sshd")
	if os.Geteuid() != 0 {
		t.Skip("sshd needs root to check an account and give it a terminal")
	}
	home := os.Getenv("HOME")
	hostKey, userKey := newKey(t, alias+"_host"), newKey(t, alias+"_user")
	testenv.Write(t, filepath.Join(home, ".bash_profile"), "HISTFILE=; . ~/.bashrc\n")
	config := testenv.Write(t, filepath.Join(home, "sshd_config"), fmt.Sprintf(
		"HostKey %s\nAuthorizedKeysFile %s\nStrictModes no\nPermitUserRC no\nPrintMotd no\nPrintLastLog no\n"+
			"SetEnv HOME=%s LANG=C.UTF-8 PTY_MCP_RUNTIME_DIR=%s PATH=%s\n",
		filepath.Join(home, alias+"_host"), testenv.Write(t, filepath.Join(home, "authorized"), string(ssh.MarshalAuthorizedKey(userKey.PublicKey()))),
		home, os.Getenv("PTY_MCP_RUNTIME_DIR"), os.Getenv("PATH"))+strings.Join(settings, "\n"))
	_ = os.MkdirAll("/run/sshd", 0o755) // sshd says so if it is missing
	return new(Link).register(t, alias, inetd(t, sshd, "-i", "-q", "-f", config), hostKey.PublicKey())
}

// inetd runs a server for each connection, so that it needs no free port of its own, and returns the address.
func inetd(t testing.TB, server string, arguments ...string) string {
	t.Helper()
	return listen(t, func(conn net.Conn) {
		socket, err := conn.(*net.TCPConn).File()
		if err != nil {
			return
		}
		cmd := exec.Command(server, arguments...)
		cmd.Stdin, cmd.Stdout = socket, socket
		_ = cmd.Run()
		_ = socket.Close()
	})
}

func newKey(t testing.TB, name string) ssh.Signer {
	t.Helper()
	_, private, _ := ed25519.GenerateKey(nil) // the system's randomness never fails
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		t.Fatal(err)
	}
	testenv.Write(t, filepath.Join(os.Getenv("HOME"), name), string(pem.EncodeToMemory(block)))
	signer, _ := ssh.NewSignerFromKey(private)
	return signer
}

// register puts the link in front of a server, and adds it to the SSH config.
func (l *Link) register(t testing.TB, alias, address string, hostKey ssh.PublicKey) *Link {
	t.Helper()
	l.start(t, address)
	home := os.Getenv("HOME")
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(l.address)
	known := testenv.Write(t, filepath.Join(home, alias+"_known"), knownhosts.Line([]string{l.address}, hostKey)+"\n")
	path := filepath.Join(home, "ssh_config")
	earlier, _ := os.ReadFile(path)
	t.Setenv("PTY_MCP_SSH_CONFIG", testenv.Write(t, path, fmt.Sprintf(
		"%sHost %s\n HostName 127.0.0.1\n Port %s\n User %s\n IdentityFile %s\n UserKnownHostsFile %s\n",
		earlier, alias, port, account.Username, filepath.Join(home, alias+"_user"), known)))
	return l
}
