package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
)

// Choice is a session that an argument could name.
type Choice struct{ ID, Name, Target string }

// CompleteSession completes a command's first argument with the ids of sessions.
func CompleteSession(list func(context.Context) []Choice) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var found []cobra.Completion
		if len(args) == 0 {
			for _, c := range list(cmd.Context()) {
				if strings.HasPrefix(c.ID, prefix) {
					found = append(found, cobra.CompletionWithDesc(Visible(c.ID), Visible(strings.TrimSpace(c.Name+" "+c.Target))))
				}
			}
		}
		return found, cobra.ShellCompDirectiveNoFileComp
	}
}
