package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"pty-mcp/internal/brake"
)

func pauseCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "pause",
		Short: "Stop every agent's typing, in all your sessions, until resume",
		Long: `Stop every agent's typing, in all your sessions, until resume.

Input, secrets, new sessions, closing and resizing are refused with HUMAN_IN_CONTROL, also in servers that
start later. Programs that are running go on. Agents can still read, and you can still type in pty-mcp view.`,
		Args: cobra.NoArgs,
		RunE: pause,
	}, {
		Use:   "resume",
		Short: "Let agents type again after pause",
		Args:  cobra.NoArgs,
		RunE:  resume,
	}}
}

func pause(cmd *cobra.Command, _ []string) error {
	if err := brake.Engage(); err != nil && brake.Engaged() {
		return fmt.Errorf("agents are paused, except in a server with another HOME or PTY_MCP_RUNTIME_DIR: %w", err)
	} else if err != nil {
		return fmt.Errorf("agents are NOT paused: %w", err)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), "Agents are paused: they can read, but not type, open, close or resize. Running programs go on.\n"+
		"Take a session over with `pty-mcp view`, and end the pause with `pty-mcp resume`.")
	return err
}

func resume(cmd *cobra.Command, _ []string) error {
	text := "Agents were not paused, and may type."
	if brake.Engaged() {
		text = "Agents may type again. What the pause refused or stopped is not sent again."
	}
	if err := brake.Release(); err != nil {
		return fmt.Errorf("agents are still paused: %w", err)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}
