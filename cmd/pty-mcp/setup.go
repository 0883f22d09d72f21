package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"pty-mcp/cmd/pty-mcp/internal/setup"
)

func setupCommand() *cobra.Command {
	known := strings.Join(setup.Clients(), ", ")
	return &cobra.Command{
		Use:   "setup CLIENT",
		Short: "Print the command or configuration that adds this server to an MCP client",
		Long: `Print the command or configuration that adds this server to an MCP client.

What to paste goes to stdout, and where to put it to stderr. No file is changed.

Clients: ` + known,
		ValidArgs: setup.Clients(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one client: %s", known)
			}
			return nil
		},
		RunE: runSetup,
	}
}

func runSetup(cmd *cobra.Command, args []string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	instructions, err := setup.For(args[0], setup.Machine{Binary: self, OS: runtime.GOOS, Getenv: os.Getenv})
	if err != nil {
		return err
	}
	cmd.PrintErrln(instructions.Advice + "\n")
	_, err = fmt.Fprintln(cmd.OutOrStdout(), instructions.Paste)
	return err
}
