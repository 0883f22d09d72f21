package sshtest

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"testing"
	"time"
)

func TestDelayedLinkDeliversEverythingLate(t *testing.T) {
	const oneWay = 50 * time.Millisecond
	answer := make([]byte, 1<<20)
	_, _ = rand.Read(answer)
	var link Link
	link.start(t, listen(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 1))
		_, _ = conn.Write(answer)
	}))
	link.Delay(oneWay)
	conn, err := net.Dial("tcp", link.address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	asked := time.Now()
	_, _ = io.WriteString(conn, "?")
	got, err := io.ReadAll(conn)
	if took := time.Since(asked); err != nil || !bytes.Equal(got, answer) || took < 2*oneWay {
		t.Errorf("got %d bytes after %v, %v", len(got), took, err)
	}
}
