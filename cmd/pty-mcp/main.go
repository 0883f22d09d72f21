// Command pty-mcp is an MCP server that gives agents real terminals.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"pty-mcp/internal/demo"
	"pty-mcp/internal/version"
	"pty-mcp/mcp"
	"pty-mcp/sessions"
)

const defaultSessionLimit = 50

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "pty-mcp:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Left alone, SIGPIPE on stdout would kill the process with its sessions open; ignored, it would
	// stay ignored in every program that they run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return rootCommand().ExecuteContext(ctx)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pty-mcp",
		Short: "An MCP server that gives agents real terminals",
		Long: `An MCP server that gives agents real terminals.

With no arguments it serves MCP on stdin and stdout, so have your MCP client start it.

Environment:
  PTY_MCP_MAX_SESSIONS   live sessions allowed (default 50)
  PTY_MCP_BUFFER_SIZE    bytes of raw output kept per session, 64 KiB to 32 MiB (default 1 MiB)`,
		Version:           version.Version,
		Args:              cobra.NoArgs,
		RunE:              serve,
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.AddCommand(&cobra.Command{
		Use:   "demo",
		Short: "Drive the server through an MCP client, and print each call and answer",
		Args:  cobra.NoArgs,
		RunE:  runDemo,
	})
	return root
}

func serve(cmd *cobra.Command, _ []string) error {
	manager, err := sessions.NewManager(defaultSessionLimit)
	if err != nil {
		return err
	}
	defer manager.Shutdown()
	return mcp.Serve(cmd.Context(), manager, os.Stdin, os.Stdout)
}

func runDemo(cmd *cobra.Command, _ []string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	return demo.Run(cmd.Context(), self, cmd.OutOrStdout())
}
