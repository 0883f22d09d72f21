package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"pty-mcp/cmd/pty-mcp/internal/install"
	"pty-mcp/internal/secret/ask"
	"pty-mcp/internal/ssh/sshconn"
	"pty-mcp/internal/sys/cli"
	"pty-mcp/tmuxd"
)

func installRemoteCommand() *cobra.Command {
	var archive string
	cmd := &cobra.Command{
		Use:   "install-remote HOST",
		Short: "Copy ai-tmux to ~/.local/bin on an SSH host, for persistent sessions there",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			binary, err := daemonBinary(archive)
			if err != nil {
				return err
			}
			installed, err := install.Remote(cmd.Context(), sshconn.Options{Host: args[0], Asker: ask.New(nil).ForLogin()}, binary)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Installed %s in ~/.local/bin on %s.\nA daemon already running there keeps its sessions and its version until it exits.\n",
				cli.Visible(installed), args[0])
			return err
		},
	}
	cmd.Flags().StringVar(&archive, "from", "", "take ai-tmux from this release `ARCHIVE` instead of from beside pty-mcp")
	return cmd
}

func daemonBinary(archive string) (install.Binary, error) {
	if archive != "" {
		return install.FromArchive(archive)
	}
	path, err := tmuxd.FindDaemon()
	if err != nil {
		return install.Binary{}, err
	}
	return install.FromFile(path)
}
