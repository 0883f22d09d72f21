// Package cli is what the two programs' command lines share.
package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"

	"pty-mcp/internal/sys/heap"
	"pty-mcp/internal/sys/version"
	"pty-mcp/vt"
)

// Main runs a command until it returns or a signal comes, and exits with 1 if it fails.
func Main(root *cobra.Command) {
	root.SilenceUsage, root.SilenceErrors = true, true
	// Cobra's own flag needs a template for this wording. A template may call any method by its name, so the linker
	// would keep them all, which is megabytes of code.
	root.Flags().BoolFuncP("version", "v", "version for "+root.Name(), func(string) error {
		fmt.Println(root.Name(), version.Version)
		os.Exit(0)
		return nil
	})
	level := root.PersistentFlags().String("log-level", "warn", "diagnostics on stderr: debug, info, warn or error")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		var least slog.Level
		if least.UnmarshalText([]byte(*level)) != nil {
			return fmt.Errorf("--log-level must be debug, info, warn or error, not %q", *level)
		}
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: least})))
		return nil
	}
	heap.Tune()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Left alone, SIGPIPE on stdout would kill the process with its sessions open; ignored, it would
	// stay ignored in every program that they run.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), err)
		os.Exit(1)
	}
}

// PrintJSON prints a value on one line.
func PrintJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// PrintTable aligns rows of cells, which may hold any text.
func PrintTable(out io.Writer, rows [][]string) error {
	var widths []int
	for _, row := range rows {
		for i := range row {
			if row[i] = Visible(row[i]); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], vt.Width(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]-vt.Width(cell)+2)
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// Visible spells out control characters and those that reorder text or take no room, so that it can't act on a terminal or mislead.
func Visible(text string) string {
	var out strings.Builder
	var previous rune
	for _, r := range text {
		joins := unicode.Is(unicode.Join_Control, r) && previous > unicode.MaxASCII // part of an emoji, or of a Persian word
		previous = r
		switch {
		case r < ' ' || r == 0x7f:
			out.WriteString("^" + string(r^0x40))
		case !joins && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&out, "<U+%04X>", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
