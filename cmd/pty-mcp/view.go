package main

import (
	"context"

	"github.com/spf13/cobra"

	"pty-mcp/internal/brake"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/internal/sys/cli"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
	"pty-mcp/viewer"
)

func viewCommands() []*cobra.Command {
	place := tmuxd.Place{SSH: sessions.SSHOptions{Asker: ask.New(nil).ForLogin()}}
	var asJSON bool
	view := &cobra.Command{
		Use:   "view [ID]",
		Short: "Watch a session live, and take it over",
		Long: `Watch a session live, and take it over.

ID is a session's id, a unique prefix of one, or its name. Without it, choose from a live list.
Watching changes nothing. Press t to take over, Ctrl+] to hand back, ? for all keys and q to quit.
An open viewer is where agents ask for a password, an approval or help. While you
are typing, a question is only flagged, and Tab opens it. p pauses all agents.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			directory := tmuxd.NewDirectory(place)
			defer directory.Close()
			return viewer.View(cmd.Context(), directory, append(args, "")[0])
		},
	}
	view.ValidArgsFunction = cli.CompleteSession(func(ctx context.Context) (choices []cli.Choice) {
		directory := tmuxd.NewDirectory(place)
		defer directory.Close()
		all, _ := directory.List(ctx) // there is nowhere to show an error
		for _, found := range all {
			choices = append(choices, cli.Choice{ID: found.ID, Name: found.Name, Target: found.Target})
		}
		return choices
	})
	ls := &cobra.Command{
		Use:   "ls",
		Short: "List the sessions of every pty-mcp process and daemon of this user",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return listSessions(cmd, place, asJSON) },
	}
	ls.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	for _, cmd := range []*cobra.Command{view, ls} {
		cmd.Flags().StringVar(&place.SSH.Host, "host", "", "look at the daemon on this SSH host or `alias`")
	}
	return []*cobra.Command{view, ls, {
		Use:   "play FILE",
		Short: "Replay an asciicast v2 or v3 recording, with pause, speed and seeking",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return viewer.Play(cmd.Context(), args[0]) },
	}}
}

func listSessions(cmd *cobra.Command, place tmuxd.Place, asJSON bool) error {
	directory := tmuxd.NewDirectory(place)
	defer directory.Close()
	all, err := directory.List(cmd.Context())
	if err != nil {
		return err
	}
	if brake.Engaged() {
		cmd.PrintErrln("PAUSED: no agent can type, or open a session, until pty-mcp resume")
	}
	if !asJSON {
		return cli.PrintTable(cmd.OutOrStdout(), viewer.Table(all))
	}
	type row struct {
		sessions.Summary
		Where       string `json:"where,omitempty"`
		LastCommand string `json:"last_command,omitempty"`
	}
	rows := []row{}
	for _, found := range all {
		rows = append(rows, row{found.Summary, found.Where, found.LastCommand})
	}
	return cli.PrintJSON(cmd.OutOrStdout(), rows)
}
