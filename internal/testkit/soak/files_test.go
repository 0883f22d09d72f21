package soak

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// path is a name that no other step uses.
func (l *life) path(name string) string { return filepath.Join(l.world.folder, name+"-"+l.word()) }

// roundTrip sends a file of random bytes by a method, and fetches it again.
// For a modem, receiver and sender are the commands that it starts in the far folder.
func (l *life) roundTrip(method, receiver, sender string) {
	l.T.Helper()
	content := make([]byte, 1024*(1+l.random.IntN(40))) // XMODEM would pad any other size
	for i := range content {
		content[i] = byte(l.random.Uint32())
	}
	folder := l.path("files")
	defer os.RemoveAll(folder)
	source, far, back := testenv.Write(l.T, folder+"/near/file", string(content)), folder+"/file", folder+"/back"
	cross := func(a args, command, copied string) {
		l.T.Helper()
		if a.Method = method; command == "" {
			a.RemotePath = far
		} else {
			word := l.word() // a sender may say nothing, so the shell speaks for it
			l.Until(fmt.Sprintf("(cd %s; echo %s; exec %s)", folder, word, command), "^"+word+"$")
		}
		got := call[struct{ Method, SHA256 string }](l, "transfer_file", a)
		l.Await(sessions.AtPrompt)
		if got.Method != method || got.SHA256 != fmt.Sprintf("%x", sha256.Sum256(content)) || testenv.Read(l.T, copied) != string(content) {
			l.T.Fatalf("the %s of %d bytes changed them: %+v", a.Direction, len(content), got)
		}
	}
	cross(args{Direction: "upload", LocalPath: source}, receiver, far)
	cross(args{Direction: "download", LocalPath: back}, sender, back)
	echo(l)
}

func copyBySFTP(l *life)   { l.roundTrip("sftp", "", "") }
func copyByShell(l *life)  { l.roundTrip("shell", "", "") }
func copyByXMODEM(l *life) { l.roundTrip("xmodem", "rx -c file", "sx -k file") }
func copyByYMODEM(l *life) { l.roundTrip("ymodem", "rb", "sb -k file") }
