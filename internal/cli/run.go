package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/version"
)

// The exit statuses, beside 0 for success.
const (
	StatusFailure     = 1
	StatusUsage       = 2
	StatusInterrupted = 130
)

// Main runs root with the process's arguments and exits. The first interrupt
// cancels the command's context; a second ends the process at once.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, root, os.Args[1:]))
}

// Run runs root, adding --version and shell completion, and returns the exit
// status. A failure is one line on the command's error stream.
func Run(ctx context.Context, root *cobra.Command, args []string) int {
	root.Version = version.String()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(append([]string{}, args...))
	started := false
	noteStart(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status, message := StatusFailure, oneLine(err.Error())
	switch {
	case ctx.Err() != nil:
		status = StatusInterrupted
		message = strings.ReplaceAll(message, context.Canceled.Error(), "interrupted")
	case !started || errors.As(err, new(usageError)):
		status = StatusUsage
		message += fmt.Sprintf(" (see %s --help)", cmd.CommandPath())
	}
	fmt.Fprintf(root.ErrOrStderr(), "%s: %s\n", root.Name(), message)
	return status
}

// noteStart tells errors in the command line, which cobra finds before a
// command starts, from errors in the work.
func noteStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		noteStart(child, started)
	}
}

// oneLine keeps line breaks and terminal controls out of a message.
func oneLine(message string) string {
	return strings.Join(strings.FieldsFunc(message, unicode.IsControl), " ")
}

type usageError struct{ error }

// Usagef returns an error in the command line, which exits with StatusUsage.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Args accepts exactly the named positional arguments, and names a missing one.
func Args(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing %s", strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// Await returns what read returns, or the context's error as soon as it is
// cancelled. It is for reads that may block on a pipe or a terminal; after a
// cancellation read is left running until the process ends.
func Await[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}
