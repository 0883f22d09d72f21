package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pty-mcp/internal/sys/cli"
	"pty-mcp/internal/text/shellword"
	"pty-mcp/sessions"
	"pty-mcp/tmuxd"
)

type action func(ctx context.Context, client *tmuxd.Client, args []string) error

func (a *app) command(use, short string, args cobra.PositionalArgs, run action) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args}
	if strings.Contains(use, " ID") {
		cmd.ValidArgsFunction = cli.CompleteSession(a.choices)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client := tmuxd.NewClient(a.dialer(), false)
		defer client.Close()
		return run(cmd.Context(), client, args)
	}
	return cmd
}

// choices starts no daemon, and has nowhere to show an error.
func (a *app) choices(ctx context.Context) (choices []cli.Choice) {
	usual, _ := tmuxd.DefaultSocket()
	client := tmuxd.NewClient(tmuxd.DialSocket(cmp.Or(a.socket, usual)), false)
	defer client.Close()
	rows, _ := client.List(ctx)
	for _, r := range rows {
		choices = append(choices, cli.Choice{ID: r.ID, Name: r.Name, Target: cmp.Or(r.Command, r.Target)})
	}
	return choices
}

func (a *app) sessionCommands() []*cobra.Command {
	return []*cobra.Command{
		a.listCommand(), a.newCommand(),
		a.inputCommand("send ID TEXT", "Type a line, wait, and print the output", sessions.Text),
		a.inputCommand("keys ID KEYS", "Press keys in vim's notation, such as '<C-c>', and print the answer", sessions.Keys),
		a.command("screen ID", "Print the screen", cobra.ExactArgs(1), func(ctx context.Context, client *tmuxd.Client, args []string) error {
			view, err := client.Session(args[0]).Screen(ctx, sessions.ScreenRequest{})
			if err == nil && view.Screen != nil {
				fmt.Println(*view.Screen)
			}
			return err
		}),
		a.command("kill ID", "Close a session and forget it", cobra.ExactArgs(1), func(ctx context.Context, client *tmuxd.Client, args []string) error {
			return client.Session(args[0]).Close(ctx)
		}),
	}
}

func (a *app) listCommand() *cobra.Command {
	var asJSON bool
	cmd := a.command("list", "List the sessions", cobra.NoArgs, func(ctx context.Context, client *tmuxd.Client, _ []string) error {
		rows, err := client.List(ctx)
		if err != nil {
			return err
		}
		table := [][]string{{"ID", "NAME", "STATUS", "STATE", "LAST USED", "COMMAND"}}
		for i, r := range rows {
			rows[i] = r.Brief()
			table = append(table, []string{r.ID, r.Name, r.Status, string(r.State), r.LastUsed.Local().Format(time.DateTime), cmp.Or(r.Command, r.Target)})
		}
		if asJSON {
			return cli.PrintJSON(os.Stdout, rows)
		}
		return cli.PrintTable(os.Stdout, table)
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func (a *app) newCommand() *cobra.Command {
	var options sessions.Options
	cmd := a.command("new [COMMAND]", "Start a session and print its id", cobra.ArbitraryArgs, func(ctx context.Context, client *tmuxd.Client, args []string) error {
		for i := 0; len(args) > 1 && i < len(args); i++ { // one argument is a command line; several are its words
			args[i] = shellword.Quote(args[i])
		}
		command := strings.Join(args, " ")
		ctx, err := underRules(ctx, command)
		if err != nil {
			return err
		}
		opened, err := client.Open(ctx, options, sessions.LocalOptions{Command: command})
		if err == nil {
			fmt.Println(opened.ID)
			remark(opened.Warning)
		}
		return err
	})
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().StringVar(&options.Name, "name", "", "a name to use in place of the id")
	cmd.Flags().IntVar(&options.Rows, "rows", sessions.DefaultRows, "the window's height")
	cmd.Flags().IntVar(&options.Cols, "cols", sessions.DefaultCols, "the window's width")
	return cmd
}

func (a *app) inputCommand(use, short string, kind sessions.InputKind) *cobra.Command {
	var seconds float64
	var pattern string
	var asJSON bool
	cmd := a.command(use, short, cobra.ExactArgs(2), func(ctx context.Context, client *tmuxd.Client, args []string) error {
		ctx, err := underRules(ctx, "")
		if err != nil {
			return err
		}
		opened, err := client.Attach(ctx, args[0], sessions.Options{})
		if err != nil {
			return err
		}
		timeout := time.Duration(min(seconds, sessions.MaxTimeout.Seconds()) * float64(time.Second))
		wait := sessions.Wait{Timeout: timeout, For: pattern, ForTimeout: timeout, MaxBytes: sessions.MaxMaxBytes}
		o, err := client.Session(opened.ID).Send(ctx, sessions.Input{Kind: kind, Text: args[1], Wait: wait})
		if err != nil {
			return err
		}
		if asJSON {
			return cli.PrintJSON(os.Stdout, o)
		}
		printAnswer(o)
		return nil
	})
	cmd.Flags().Float64Var(&seconds, "timeout", 5, "seconds to wait")
	cmd.Flags().StringVar(&pattern, "wait-for", "", "a regular expression to wait for")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the whole observation as JSON")
	return cmd
}

// printAnswer keeps stdout for what this input printed.
func printAnswer(o sessions.Observation) {
	if o.EarlierOutput != "" {
		fmt.Fprintln(os.Stderr, o.EarlierOutput)
	}
	if o.Screen != nil {
		fmt.Println(*o.Screen)
	} else if text := o.Output + o.Tail; text != "" {
		fmt.Println(text)
	}
	remark(o.Warning)
	if o.State != sessions.AtPrompt {
		remark("the state is " + string(o.State))
	}
	if o.ExitCode != nil && *o.ExitCode != 0 {
		remark(fmt.Sprint("the exit code was ", *o.ExitCode))
	}
}

func remark(text string) {
	if text != "" {
		fmt.Fprintln(os.Stderr, "ai-tmux:", text)
	}
}
