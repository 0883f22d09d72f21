package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pty-mcp/cmd/pty-mcp/internal/config"
	"pty-mcp/internal/audit"
	"pty-mcp/internal/audit/collector"
)

const defaultCollectorPort = 9099

func addAuditFlags(root *cobra.Command) {
	root.PersistentFlags().String(config.AuditURL, "", "send an audit trail to the collector at this address")
	root.PersistentFlags().String(config.AuditUser, "", "the user named in audit records (default: the login name)")
	root.PersistentFlags().String(config.AuditMode, "", "best-effort (the default), or strict: type nothing until the collector has the record")
}

// auditSettings lays the flags and the environment over the file. Anything unreadable is an error,
// so that auditing is never silently off.
func auditSettings(cmd *cobra.Command) (s audit.Settings, on bool, err error) {
	file, err := config.Load()
	if err != nil {
		return s, false, err
	}
	given := map[string]string{}
	for _, key := range []string{config.AuditURL, config.AuditUser, config.AuditMode} {
		flag, _ := cmd.Flags().GetString(key) // they are all defined
		if given[key], err = config.Check(key, flag); err != nil {
			return s, false, fmt.Errorf("--%s: %w", key, err)
		}
	}
	setting := func(key string) string { return cmp.Or(given[key], file.Get(key)) }
	s = audit.Settings{
		URL: setting(config.AuditURL), User: cmp.Or(setting(config.AuditUser), os.Getenv("USER")), Strict: setting(config.AuditMode) == "strict",
		Token: cmp.Or(strings.TrimSpace(os.Getenv("PTY_MCP_AUDIT_TOKEN")), file.Get(config.AuditToken)),
	}
	if account, err := user.Current(); err == nil {
		s.User = cmp.Or(s.User, account.Username)
	}
	switchedOff := file.Get(config.AuditEnabled) == "false" && given[config.AuditURL] == "" && given[config.AuditMode] != "strict"
	if s.URL == "" && !switchedOff && (s.Strict || file.Get(config.AuditEnabled) == "true") {
		return s, false, errors.New("auditing is asked for but has no collector; give --audit-url, or run `pty-mcp audit enable --url URL`")
	}
	if info, err := os.Stat(file.Path); err == nil && info.Mode().Perm()&0o077 != 0 && file.Get(config.AuditToken) != "" {
		slog.Warn("others can read the audit token; run chmod 600 on the file", "path", file.Path)
	}
	return s, s.URL != "" && !switchedOff, nil
}

func auditCommand() *cobra.Command {
	enable := &cobra.Command{Use: "enable", Short: "Turn auditing on", Args: cobra.NoArgs}
	url := enable.Flags().String("url", "", "the collector's address")
	enable.RunE = func(*cobra.Command, []string) error { return switchAudit(true, *url) }
	show := &cobra.Command{Use: "show FILE", Short: "Print a log's commands with their output", Args: cobra.ExactArgs(1)}
	session := show.Flags().String("session", "", "only this session's")
	show.RunE = withLog(func(log *os.File) error { return collector.Show(os.Stdout, log, *session) })

	cmd := &cobra.Command{Use: "audit", Short: "Set up, collect and check the audit trail"}
	cmd.AddCommand(
		&cobra.Command{Use: "init", Short: "Write the settings file, with a random token", Args: cobra.NoArgs, RunE: initAudit},
		enable,
		&cobra.Command{Use: "disable", Short: "Turn auditing off, and keep the settings", Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
			return switchAudit(false, "")
		}},
		&cobra.Command{Use: "status", Short: "Show the settings, the collector's health and the backlog", Args: cobra.NoArgs, RunE: auditStatus},
		collectorCommand(),
		&cobra.Command{Use: "verify FILE", Short: "Check a log's hash chain", Args: cobra.ExactArgs(1), RunE: withLog(verifyLog)},
		show,
	)
	return cmd
}

func withLog(use func(*os.File) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		log, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer func() { _ = log.Close() }()
		return use(log)
	}
}

func verifyLog(log *os.File) error {
	lines, hash, err := collector.Verify(log)
	if err == nil {
		fmt.Printf("%d records, chain intact\nlast hash: %s\n", lines, hash)
	}
	return err
}

func initAudit(*cobra.Command, []string) error {
	path, err := config.Init(rand.Text())
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and was left as it is", path)
	}
	if err == nil {
		fmt.Printf("Wrote %s with a new token. Next:\n  pty-mcp audit serve --log FILE\n  pty-mcp audit enable --url http://127.0.0.1:%d\n", path, defaultCollectorPort)
	}
	return err
}

func switchAudit(on bool, url string) error {
	file, err := config.Load()
	if err == nil && url != "" {
		err = file.Set(config.AuditURL, url)
	}
	if err != nil {
		return err
	}
	if on && file.Get(config.AuditURL) == "" {
		return errors.New("no collector is set; give --url")
	}
	readFrom := file.Path
	if err := errors.Join(file.Set(config.AuditEnabled, strconv.FormatBool(on)), file.Save()); err != nil {
		return err
	}
	if file.Path != readFrom {
		fmt.Printf("Copied the settings to %s, which is used from now on. %s was left as it is.\n", file.Path, readFrom)
	}
	fmt.Printf("Auditing is %s for servers started from now on.\n", onOrOff(on))
	return nil
}

func onOrOff(on bool) string { return map[bool]string{true: "on", false: "off"}[on] }

func auditStatus(cmd *cobra.Command, _ []string) error {
	s, on, err := auditSettings(cmd)
	if err != nil {
		return err
	}
	fmt.Printf("auditing:  %s\nurl:       %s\nuser:      %s\nmode:      %s\ntoken:     %s\n", onOrOff(on), cmp.Or(s.URL, "not set"), s.User,
		map[bool]string{true: "strict", false: "best-effort"}[s.Strict], map[bool]string{true: "set", false: "not set"}[s.Token != ""])
	source, _ := config.Source()
	fmt.Printf("settings:  %s\n", source)
	if s.URL == "" {
		return nil
	}
	health := "answers"
	if err := audit.Probe(cmd.Context(), s); err != nil {
		health = "unreachable: " + err.Error()
	}
	backlog, err := audit.Backlog(s)
	fmt.Printf("collector: %s\nbacklog:   %d records\n", health, backlog)
	return err
}

func collectorCommand() *cobra.Command {
	var c collector.Config
	cmd := &cobra.Command{Use: "serve", Short: "Run the collector", Args: cobra.NoArgs}
	port := cmd.Flags().Int("port", defaultCollectorPort, "the port to listen on")
	bind := cmd.Flags().String("bind", "127.0.0.1", "the address to listen on")
	cmd.Flags().StringVar(&c.Log, "log", "", "the file to append to")
	cmd.Flags().StringVar(&c.TLSCert, "tls-cert", "", "serve HTTPS with this certificate")
	cmd.Flags().StringVar(&c.TLSKey, "tls-key", "", "the certificate's key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	_ = cmd.MarkFlagRequired("log") // it exists
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, _, err := auditSettings(cmd)
		if c.Token = s.Token; c.Token == "" {
			return cmp.Or(err, errors.New("there is no token; run `pty-mcp audit init`, or set PTY_MCP_AUDIT_TOKEN"))
		}
		if c.Listener, err = net.Listen("tcp", net.JoinHostPort(*bind, strconv.Itoa(*port))); err != nil {
			return err
		}
		fmt.Fprintf(os.Stderr, "collecting on %s into %s\n", c.Listener.Addr(), c.Log)
		return collector.Serve(cmd.Context(), c)
	}
	return cmd
}
