package shellcopy

import (
	"bytes"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pty-mcp/internal/testkit/testenv"
)

func TestAMessageIsFoundAnywhereInAFrame(t *testing.T) {
	const message = "usb1\r\n[ 1.5] two lines\r\n"
	for _, width := range []int{4, frameWidth} {
		text := strings.Repeat("usb1", width/4)
		whole := string(opensData) + text + string(closesFrame)
		for at := range len(whole) {
			output := whole[:at] + message + whole[at:]
			if f, end := cutFrame([]byte(output), width); string(f.text) != text || string(f.foreign) != message || end != len(output) {
				t.Fatalf("%q gave %q", output, f)
			}
		}
	}
}

func FuzzFramesLoseAndChangeNothing(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		seed := make([]byte, random.IntN(200))
		for i := range seed {
			seed[i] = "AAAAAAAAAAAAAAAAAAAA \r\n\x1c\x1d\x1f"[random.IntN(26)]
		}
		f.Add(seed, uint8(random.IntN(frameWidth+1)))
	}
	f.Fuzz(func(t *testing.T, output []byte, width uint8) {
		before := bytes.Clone(output)
		got, end := cutFrame(output, int(width))
		kept := len(got.foreign)
		if got.opener != 0 {
			kept += len(got.text)
		}
		if !bytes.Equal(output, before) || end > 0 && kept < end-2 {
			t.Fatalf("%q gave %q", before, got)
		}
	})
}

func TestAnyTextIsAssignedAsItIs(t *testing.T) {
	every := make([]byte, 255)
	for i := range every {
		every[i] = byte(i + 1)
	}
	for _, shell := range [][]string{{"dash"}, {"bash", "--posix"}, {"busybox", "ash"}} {
		for _, text := range []string{"", "-n", "end\n\n", "'$(exit)'.", "\x011", string(every)} {
			script := assign("p", text) + `printf %s "$p"`
			got, err := exec.Command(testenv.Need(t, shell[0]), append(shell[1:], "-c", script)...).Output()
			if err != nil || string(got) != text {
				t.Errorf("%s made %q of %q: %v", shell, got, text, err)
			}
		}
	}
}

func TestNothingSentHasAnEnterOrAControlThatALineActsOn(t *testing.T) {
	script := farScript(pathSetting("~/é\r\n")+uploadSettings("\x11\x13", 0o644, true), uploadScript+downloadScript)
	for _, b := range slices.Concat([]byte(script), putRequest(1<<45, bytes.Repeat([]byte("A"), 3*runLength))) {
		if (b < ' ' || b > '~') && b != killLine[0] {
			t.Fatalf("it has the byte %#x", b)
		}
	}
}

func TestARequestHasOneSizeAtAnyOffset(t *testing.T) {
	if longest := request("put", 1<<60, 2*maxBlock, 2*maxBlock); len(longest) != requestSize {
		t.Errorf("%q has %d bytes", longest, len(longest))
	}
}
