package viewer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pty-mcp/internal/sys/cli"
	"pty-mcp/tmuxd"
)

// View shows the session that has this id, name or id prefix, or with none the list of all, until the person
// quits or ctx ends.
func View(ctx context.Context, directory *tmuxd.Directory, wanted string) error {
	// Asking before the screen is taken leaves a failure to connect on the person's terminal.
	all, err := directory.List(ctx)
	if err != nil {
		return err
	}
	if wanted == "" {
		return inTerminal(ctx, supervising(directory, func(a *app) page { return &listPage{app: a, all: all} }))
	}
	found, err := resolve(all, wanted)
	if err != nil {
		return err
	}
	return inTerminal(ctx, supervising(directory, func(a *app) page { return newSessionPage(a, found, nil) }))
}

// resolve fails with a list of the sessions to choose from.
func resolve(all []tmuxd.Found, wanted string) (tmuxd.Found, error) {
	if len(all) == 0 {
		return tmuxd.Found{}, fmt.Errorf("no session matches %q: there are no sessions", wanted)
	}
	problem, choices := "no session matches", all
	for _, fits := range []func(tmuxd.Found) bool{
		func(f tmuxd.Found) bool { return f.ID == wanted },
		func(f tmuxd.Found) bool { return f.Name == wanted && f.IsAlive },
		func(f tmuxd.Found) bool { return f.Name == wanted },
		func(f tmuxd.Found) bool { return strings.HasPrefix(f.ID, wanted) },
	} {
		matches := slices.DeleteFunc(slices.Clone(all), func(f tmuxd.Found) bool { return !fits(f) })
		if len(matches) == 1 {
			return matches[0], nil
		}
		if len(matches) > 1 {
			problem, choices = "more than one session matches", matches
			break
		}
	}
	var table strings.Builder
	_ = cli.PrintTable(&table, Table(choices)) // a Builder never fails
	return tmuxd.Found{}, fmt.Errorf("%s %q\n%s", problem, wanted, strings.TrimSuffix(table.String(), "\n"))
}
