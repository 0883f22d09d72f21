package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pty-mcp/internal/rules"
	"pty-mcp/internal/sys/atomicfile"
	"pty-mcp/internal/sys/cli"
)

var grammars = map[string]rules.Grammar{"shell": rules.Shell, "fish": rules.Fish, "repl": rules.REPL, "device": rules.Other}

func rulesCommand() *cobra.Command {
	group := &cobra.Command{
		Use:   "rules",
		Short: "Write and try the rules for what an agent may enter",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	check := &cobra.Command{
		Use:   "check [flags] COMMAND",
		Short: "Print what the rules do with a line, and which rule decided",
		Long: `Print what the rules do with a line, and which rule decided. Nothing is run.

The first word is allow, ask or deny. The exit code is 0 for all three, and 1 if the rules file is wrong.`,
		Example: `  pty-mcp rules check 'sudo rm -rf build'
  pty-mcp rules check --target router1 --grammar device 'show run | include bgp'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give the line to judge, in quotes: pty-mcp rules check --target local 'rm -rf x'")
			}
			if slices.ContainsFunc(args[1:], func(arg string) bool {
				return strings.HasPrefix(arg, "--target") || strings.HasPrefix(arg, "--grammar")
			}) {
				return errors.New("put --target and --grammar before the line, and the line in quotes")
			}
			return nil
		},
		RunE: checkRules,
	}
	check.Flags().SetInterspersed(false) // the line's own flags are not ours
	check.Flags().StringArray("target", []string{"local"}, "an alias, host name or device; repeat it for each name of one target")
	check.Flags().String("grammar", "shell", "what reads the line: shell, fish, repl or device")
	group.AddCommand(check, &cobra.Command{
		Use:   "init",
		Short: "Write a rules file of recipes to uncomment",
		Args:  cobra.NoArgs,
		RunE:  initRules,
	})
	return group
}

func initRules(cmd *cobra.Command, _ []string) error {
	path, err := rules.Path()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("make the folder of the rules file: %w", err)
	}
	if err := atomicfile.Create(path, []byte(rules.Starter)); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists and was left as it is; edit it, or move it away to get a new starter", path)
	} else if err != nil {
		return fmt.Errorf("write the rules file: %w", err)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s\nNothing in it is on yet. Uncomment a recipe, try it with `pty-mcp rules check`, and restart the MCP server.\n", path)
	return err
}

func checkRules(cmd *cobra.Command, args []string) error {
	names, _ := cmd.Flags().GetStringArray("target") // the flags exist
	grammarName, _ := cmd.Flags().GetString("grammar")
	grammar, known := grammars[strings.ToLower(grammarName)]
	if !known {
		return fmt.Errorf("--grammar must be shell, fish, repl or device, not %q", grammarName)
	}
	for i, name := range names {
		if names[i] = name[strings.LastIndexByte(name, '@')+1:]; names[i] == "" {
			return errors.New("--target needs an alias, a host name, a device or local")
		}
	}
	set, err := rules.Load()
	if err != nil {
		return err
	}
	decisions := set.Judge(names, rules.Line{Text: strings.Join(args, " "), Grammar: grammar})
	slices.SortStableFunc(decisions, func(a, b rules.Decision) int { return int(b.Action - a.Action) })
	var report []string
	for _, d := range decisions {
		report = append(report, describeDecision(set, d))
	}
	if set == nil {
		report = []string{"allow (there is no rules file; `pty-mcp rules init` writes one)"}
	} else if len(report) == 0 {
		report = []string{"allow (no rule in " + cli.Visible(set.Name()) + " matches)"}
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(report, "\n"))
	return err
}

func describeDecision(set *rules.Set, d rules.Decision) string {
	text := fmt.Sprintf("%s `%s`", d.Action, d.Command)
	if d.Line > 0 {
		text += fmt.Sprintf(" by the rule at line %d of %s", d.Line, set.Name())
	}
	if d.Reason != "" {
		text += ": " + d.Reason
	}
	return cli.Visible(text)
}
