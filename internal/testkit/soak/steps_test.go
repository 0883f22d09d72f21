package soak

import (
	"context"
	"fmt"
	"strings"

	"pty-mcp/internal/testkit/testenv"
	"pty-mcp/sessions"
)

// These steps call the session itself, which lets them cancel a call at any moment.

func echo(l *life) {
	word := l.word()
	l.Line("echo " + word).Prints(word).Is(sessions.AtPrompt)
}

func exitCode(l *life) {
	code := l.random.IntN(100)
	l.Line(fmt.Sprintf("(exit %d)", code)).Exits(code)
}

func flood(l *life) {
	n := 1000 + l.random.IntN(10000)
	r := l.Line(fmt.Sprint("seq ", n)).Is(sessions.AtPrompt)
	r.Check(strings.HasPrefix(r.Output, "1\n2\n") && strings.HasSuffix(r.Output, fmt.Sprintf("\n%d\n%d", n-1, n)), "both ends of the flood")
}

func cancelSearch(l *life) {
	l.cancelled(func(ctx context.Context) error {
		_, err := l.Search(ctx, sessions.SearchRequest{Pattern: l.word(), Timeout: testenv.Patience})
		return err
	})
	echo(l)
}

func cancelCommand(l *life) {
	word := l.word()
	l.Until(fmt.Sprintf("sh -c 'echo %s; exec sleep 600'", word), "^"+word+"$")
	l.cancelled(func(ctx context.Context) error {
		wait := sessions.Wait{Timeout: testenv.Patience, For: l.word(), ForTimeout: testenv.Patience}
		_, err := l.Send(ctx, sessions.Input{Kind: sessions.Key, Text: "enter", Wait: wait})
		return err
	})
	l.interrupt()
	echo(l)
}

func interruptFlood(l *life) {
	word := l.word()
	l.Until("yes "+word, "^"+word+"$")
	l.interrupt()
	echo(l)
}

func waitForPattern(l *life) {
	word := l.word()
	r := l.Until("sleep 0.02; echo "+word, "^"+word+"$")
	r.Check(r.MatchLine == word, "a match")
	l.Await(sessions.AtPrompt)
}

// nestShell runs commands in a shell inside the first, which needs hooks of its own for their exit codes.
func nestShell(l *life) {
	l.Line(l.world.shells[l.random.IntN(len(l.world.shells))]).Is(sessions.AtPrompt)
	exitCode(l)
	echo(l)
	l.Line("exit 7").Exits(7)
}

func cutLink(l *life) {
	l.world.links["flaky"].Cut()
	echo(l)
}

func restartConsoleServer(l *life) {
	l.kind.console.Stop()
	testenv.Eventually(l.T, "the loss showing", func() bool { return l.Now().Disconnected })
	l.kind.console.Start(l.T)
	l.wake()
	echo(l)
}
