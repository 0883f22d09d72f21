// Command pty-mcp is an MCP server that gives agents real terminals.
package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"pty-mcp/cmd/pty-mcp/internal/demo"
	"pty-mcp/cmd/pty-mcp/internal/doctor"
	"pty-mcp/internal/audit"
	"pty-mcp/internal/rules"
	"pty-mcp/internal/sys/cli"
	"pty-mcp/internal/sys/version"
	"pty-mcp/mcp"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

const defaultSessionLimit = 50

func main() { cli.Main(rootCommand()) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pty-mcp",
		Short: "An MCP server that gives agents real terminals",
		Long: `An MCP server that gives agents real terminals.

With no arguments it serves MCP on stdin and stdout, so have your MCP client start it.

Environment:
  PTY_MCP_MAX_SESSIONS   live sessions allowed (default 50)
  PTY_MCP_BUFFER_SIZE    bytes of raw output kept per session, 64 KiB to 32 MiB (default 1 MiB, consoles 16)`,
		Args: cobra.NoArgs,
		RunE: serve,
	}
	root.AddCommand(&cobra.Command{
		Use:   "demo",
		Short: "Drive the server through an MCP client, and print each call and answer",
		Args:  cobra.NoArgs,
		RunE:  runDemo,
	})
	root.Flags().Bool("brief", false, "leave out of each answer what says nothing new")
	addAuditFlags(root)
	root.AddCommand(viewCommands()...)
	root.AddCommand(pauseCommands()...)
	root.AddCommand(auditCommand(), rulesCommand(), setupCommand(), installRemoteCommand(), &cobra.Command{
		Use:   "doctor",
		Short: "Try each thing that pty-mcp depends on, and say how to cure what fails",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return doctor.Run(cmd.Context(), cmd.OutOrStdout(), func() (audit.Settings, bool, error) { return auditSettings(cmd) })
		},
	})
	return root
}

func serve(cmd *cobra.Command, _ []string) error {
	manager, err := sessions.NewManager(defaultSessionLimit)
	if err != nil {
		return err
	}
	set, err := rules.Load()
	if err != nil {
		return err
	}
	options := []mcp.Option{mcp.WithRules(set)}
	if brief, _ := cmd.Flags().GetBool("brief"); brief { // the flag exists
		options = append(options, mcp.WithBriefAnswers())
	}
	settings, audited, err := auditSettings(cmd)
	if err != nil {
		return err
	}
	if audited {
		trail, err := audit.Open(settings)
		if err != nil {
			return fmt.Errorf("open the audit spool: %w", err)
		}
		defer trail.Close()
		options = append(options, mcp.WithAudit(trail))
	}
	if published, err := tmuxd.Publish(manager); err != nil {
		slog.Warn("pty-mcp view will not find this server's sessions", "error", err)
	} else {
		defer published.Close()
		options = append(options, mcp.WithViewers(published))
	}
	defer manager.Shutdown()
	slog.Info("serving MCP on stdio", "version", version.Version, "audit", audited)
	return mcp.Serve(cmd.Context(), manager, os.Stdin, os.Stdout, options...)
}

func runDemo(cmd *cobra.Command, _ []string) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	return demo.Run(cmd.Context(), self, cmd.OutOrStdout())
}
