package local

import (
	"bytes"
	"encoding/binary"
	"strings"
	"syscall"
	"testing"

	"pty-mcp/sessions/internal/link"
)

// These answers were built from the layouts in macOS's headers. None was recorded on a Mac.
// The bytes that we don't read are 0xAA, so a wrong offset shows.

type macProcess struct {
	pid, threads, running int32
	name, command         string
	zombie, anotherUsers  bool
}

type mockMac []macProcess

func filler(n int) []byte { return bytes.Repeat([]byte{0xAA}, n) }

func (m mockMac) processGroup(int) (records []byte, _ error) {
	for _, p := range m {
		record := filler(648)
		record[36] = 2 // SRUN, even while it sleeps
		if p.zombie {
			record[36] = 5
		}
		binary.LittleEndian.PutUint32(record[40:], uint32(p.pid))
		copy(record[243:], p.name+"\x00")
		records = append(records, record...)
	}
	return records, nil
}

func (m mockMac) own(pid int) (macProcess, error) {
	for _, p := range m {
		if int(p.pid) == pid && !p.anotherUsers {
			return p, nil
		}
	}
	return macProcess{}, syscall.EPERM
}

func (m mockMac) taskInfo(pid int) ([]byte, error) {
	p, err := m.own(pid)
	if err != nil {
		return nil, err
	}
	return binary.Append(filler(6*8+9*4), binary.LittleEndian, []int32{p.threads, p.running, 31})
}

func (m mockMac) arguments(pid int) ([]byte, error) {
	p, err := m.own(pid)
	words := strings.Fields(p.command)
	data := binary.LittleEndian.AppendUint32(nil, uint32(len(words)))
	return append(data, "/bin/"+p.name+"\x00\x00\x00\x00"+strings.Join(words, "\x00")+"\x00HOME=/Users/ada\x00\x00"...), err
}

func TestMacJobs(t *testing.T) {
	const group = 500
	shell := macProcess{pid: group, threads: 1, name: "zsh", command: "-zsh -i"}
	for name, c := range map[string]struct {
		job  mockMac
		want link.Facts
	}{
		"a sleeper may be reading": {mockMac{{pid: group, threads: 1, name: "cat", command: "cat"}}, link.Facts{Foreground: "cat", PID: group}},
		"running": {
			mockMac{{pid: group, threads: 1, running: 1, name: "sixteen-letters!"}},
			link.Facts{Foreground: "sixteen-letters!", PID: group, Activity: link.Working},
		},
		"another thread may be reading": {mockMac{{pid: group, threads: 7, running: 1, name: "node"}}, link.Facts{Foreground: "node", PID: group}},
		"another process may be reading": {
			mockMac{{pid: 501, threads: 1, name: "less"}, {pid: group, threads: 1, running: 1, name: "yes"}}, link.Facts{Foreground: "yes", PID: group},
		},
		"the leader has ended": {
			mockMac{{pid: 502, threads: 1, running: 1, name: "gzip"}, {pid: 501, threads: 1, running: 1, name: "sort"}, {pid: group, name: "ls", zombie: true}},
			link.Facts{Foreground: "sort", PID: 501, Activity: link.Working},
		},
		"another user's":      {mockMac{{pid: group, threads: 1, running: 1, name: "sudo", anotherUsers: true}}, link.Facts{Foreground: "sudo", PID: group}},
		"a shell":             {mockMac{shell}, link.Facts{Foreground: "zsh", PID: group, Shell: true}},
		"a shell and a child": {mockMac{{pid: 501, threads: 1, name: "sleep"}, shell}, link.Facts{Foreground: "zsh", PID: group}},
		"a script":            {mockMac{{pid: group, threads: 1, name: "sh", command: "sh menu.sh"}}, link.Facts{Foreground: "sh", PID: group}},
		"between two jobs":    {nil, link.Facts{Activity: link.Working}},
	} {
		var got link.Facts
		if (macJobReader{c.job}).inspect(group, &got); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

// sameAnswer gives the same bytes for every question.
type sameAnswer []byte

func (a sameAnswer) processGroup(int) ([]byte, error) { return a, nil }
func (a sameAnswer) taskInfo(int) ([]byte, error)     { return a, nil }
func (a sameAnswer) arguments(int) ([]byte, error)    { return a, nil }

func FuzzMacAnswers(f *testing.F) {
	mac := mockMac{{pid: 1, threads: 1, name: "zsh", command: "zsh -i"}}
	for _, ask := range []func(int) ([]byte, error){mac.processGroup, mac.taskInfo, mac.arguments} {
		data, _ := ask(1)
		f.Add(data)
		f.Add(data[:len(data)/2])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var facts link.Facts
		reader := macJobReader{sameAnswer(data)}
		if reader.inspect(1, &facts); facts.Activity > link.Working || !bytes.Contains(data, reader.commandLine(1)) {
			t.Errorf("got %+v and %q", facts, reader.commandLine(1))
		}
	})
}
