package recipes

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pty-mcp/internal/testkit/sshtest"
	"pty-mcp/internal/testkit/termtest"
	"pty-mcp/internal/testkit/testenv"
)

const password = "correct-horse"

func inHome(name string) string { return filepath.Join(os.Getenv("HOME"), name) }

// askpass plays the person who is asked for the password.
func askpass(t *testing.T) {
	t.Setenv("PTY_MCP_ASKPASS", testenv.Write(t, inHome("askpass"), "#!/bin/sh\necho "+password+"\n"))
}

// console is the equipment's end of a terminal.
type console struct {
	keys   *bufio.Reader
	screen io.Writer
}

func newConsole(line io.ReadWriter) console { return console{bufio.NewReader(line), line} }

func (c console) say(text string) {
	_, _ = io.WriteString(c.screen, strings.ReplaceAll(text, "\n", "\r\n"))
}

// ask prompts and reads a line. It reports false once the other end has gone.
func (c console) ask(prompt string, echo bool) (line string, ok bool) {
	for c.say(prompt); ; {
		key, err := c.keys.ReadByte()
		if err != nil || key == '\r' {
			c.say("\n")
			return line, err == nil
		}
		if line += string(rune(key)); echo {
			c.say(string(rune(key)))
		}
	}
}

// firewall has two levels of numbered menus in front of its command line.
func firewall(channel sshtest.Channel) int {
	c := newConsole(channel)
	for _, menu := range []string{
		"Main Menu\n  1. Network\n  2. Device Management\n  0. Exit\n",
		"Device Management\n  1. Factory Reset\n  2. Device Console\n  0. Exit\n",
	} {
		if choice, _ := c.ask(menu+"Select Menu Number [0-2]: ", true); choice != "2" {
			return 1
		}
	}
	for {
		if line, _ := c.ask("console> ", true); line != "show ha" {
			return 1
		}
		c.say("HA state: active\n")
	}
}

// accessPoint pauses after each row of its table.
func accessPoint(name, firmware string) sshtest.Handler {
	replies := map[string][]string{
		"show version": {"Firmware " + firmware}, "show radios": {"radio 1 up", "radio 2 up", "radio 3 up"}, "show alarms": {"No alarms"},
	}
	return func(channel sshtest.Channel) int {
		for c := newConsole(channel); ; {
			line, _ := c.ask(name+"#", true)
			if replies[line] == nil {
				return 1
			}
			for i, row := range replies[line] {
				if i > 0 {
					c.say(" --More-- ")
					_, _ = c.keys.ReadByte()
					c.say("\r          \r")
				}
				c.say(row + "\n")
			}
		}
	}
}

// serialSwitch serves a console that is silent until Enter, then wants a login. It returns the port's path.
func serialSwitch(t *testing.T) string {
	var serving sync.WaitGroup
	t.Cleanup(serving.Wait)
	wire := termtest.NewWire(t)
	serving.Go(func() {
		c := newConsole(wire)
		_, ok := c.ask("", false)
		for ok {
			var line string
			user, _ := c.ask("login: ", true)
			if line, ok = c.ask("Password: ", false); user != "admin" || line != password {
				c.say("Login incorrect\n")
				continue
			}
			for ok && line != "exit" {
				if line, ok = c.ask("switch#", true); line == "show version" {
					c.say("SwitchOS 4.2\n")
				}
			}
		}
	})
	return wire.Path
}
