// Command ai-tmux holds terminal sessions that outlive their connections.
package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"pty-mcp/internal/sys/cli"
	"pty-mcp/tmuxd"
)

func main() { cli.Main(rootCommand()) }

// app is what the commands share.
type app struct{ socket string }

func rootCommand() *cobra.Command {
	a := &app{}
	root := &cobra.Command{Use: "ai-tmux", Short: "Terminal sessions that outlive the connection, screen included"}
	root.PersistentFlags().StringVar(&a.socket, "socket", "", "the daemon's socket (default: ai-tmux.sock in the runtime folder)")
	root.AddCommand(a.serverCommand(), &cobra.Command{
		Use:   "client",
		Short: "Bridge the daemon's protocol to stdin and stdout",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return tmuxd.Bridge(cmd.Context(), a.dialer(), os.Stdin, os.Stdout)
		},
	})
	root.AddCommand(a.sessionCommands()...)
	return root
}

func (a *app) dialer() tmuxd.Dialer {
	self, _ := os.Executable() // without it, the daemon is looked for
	return tmuxd.DialLocal(a.socket, self)
}

func (a *app) serverCommand() *cobra.Command {
	var config tmuxd.DaemonConfig
	var seconds float64
	var detach bool
	cmd := &cobra.Command{
		Use:   "server",
		Short: "Run the daemon; the other commands start it on demand",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !(seconds >= 0.1 && seconds <= 1e9) { //nolint:staticcheck // this way round, it refuses NaN too
				return fmt.Errorf("--idle-timeout must be at least 0.1 seconds, not %v", seconds)
			}
			config.Socket, config.IdleTimeout = a.socket, time.Duration(seconds*float64(time.Second))
			if detach {
				return tmuxd.Detach(config)
			}
			err := tmuxd.RunDaemon(cmd.Context(), config)
			if config.OnDemand && errors.Is(err, tmuxd.ErrRunning) {
				return nil
			}
			return err
		},
	}
	cmd.Flags().Float64Var(&seconds, "idle-timeout", tmuxd.DefaultIdleTimeout.Seconds(), "seconds after which a detached session that is idle at its prompt is reaped")
	cmd.Flags().BoolVar(&detach, "detach", false, "run in the background, as --on-demand")
	cmd.Flags().BoolVar(&config.OnDemand, "on-demand", false, "exit after holding nothing for the idle timeout")
	return cmd
}
