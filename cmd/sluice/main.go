// Command sluice is the embedded server, the demo, the API's client and the operator's tools.
package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	JSON    bool             `help:"Print JSON, for scripts."`
	Version kong.VersionFlag `help:"Print the version."`

	Demo demoCommand `cmd:"" group:"Run" help:"Start a throwaway Sluice, run sample transfers, and keep serving."`
	Up   upCommand   `cmd:"" group:"Run" help:"Serve from a data folder until stopped."`
	Bank bankCommand `cmd:"" group:"Run" help:"Serve the reference bank: a gateway, a ledger and four checks to connect to."`

	Send     sendCommand     `cmd:"" group:"Pay" help:"Send a transfer and wait for its outcome."`
	Status   statusCommand   `cmd:"" group:"Pay" help:"Show a transfer and its timeline."`
	List     listCommand     `cmd:"" group:"Pay" help:"List transfers, newest first."`
	Cancel   cancelCommand   `cmd:"" group:"Pay" help:"Cancel a transfer that has not gone to the gateway."`
	Accounts accountsCommand `cmd:"" group:"Pay" help:"Open, fund and read accounts."`

	Batch     batchCommand     `cmd:"" group:"Files" help:"Pay a CSV, pain.001 or NACHA file, and follow it."`
	Inspect   inspectCommand   `cmd:"" group:"Files" help:"Check a payment file offline, and print its count, totals and problems as JSON."`
	Reconcile reconcileCommand `cmd:"" group:"Files" help:"Match a camt.053 bank statement against the books."`

	Review   reviewCommand   `cmd:"" group:"Comply" help:"See the review queue, and decide."`
	Screen   screenCommand   `cmd:"" group:"Comply" help:"Screen a CSV file of names against sanctions lists."`
	Lists    listsCommand    `cmd:"" group:"Comply" help:"See or replace the sanctions lists in force."`
	Backtest backtestCommand `cmd:"" group:"Comply" help:"Try proposed fraud rules on the archived log."`

	Tenant tenantCommand `cmd:"" group:"Administer" help:"Add, check, suspend, export and remove tenants."`
	Audit  auditCommand  `cmd:"" group:"Administer" help:"Export the audit trail."`
	Keys   keysCommand   `cmd:"" group:"Administer" help:"Manage API keys."`
	Secret secretCommand `cmd:"" group:"Administer" help:"Store the secrets that a tenant's file names."`
	Stats  statsCommand  `cmd:"" group:"Operate" help:"Count and sum transfers, with latencies."`
	Smoke  smokeCommand  `cmd:"" group:"Operate" help:"Prove that a deployment takes transfers from end to end."`

	Plan    planCommand    `cmd:"" group:"Operate" help:"Size and price a deployment on AWS."`
	Bench   benchCommand   `cmd:"" group:"Operate" help:"Send sandboxes a steady load, time it, and check the books."`
	Verify  verifyCommand  `cmd:"" group:"Operate" help:"Audit the books, and the table against the log."`
	Rebuild rebuildCommand `cmd:"" group:"Operate" help:"Make the table again from the log, the archive and the keys."`

	Exceptions exceptionsCommand `cmd:"" group:"Mend" help:"List the transfers that need a person."`
	Replay     replayCommand     `cmd:"" group:"Mend" help:"Resume stalled transfers: one, or all that match."`
	Resolve    resolveCommand    `cmd:"" group:"Mend" help:"Record whether a transfer was paid when its gateway cannot say."`
	Return     returnCommand     `cmd:"" group:"Mend" help:"Book the return of a settled transfer."`
	Pause      pauseCommand      `cmd:"" group:"Mend" help:"Hold back a tenant's transfers, or only its gateway calls."`
	Resume     resumeCommand     `cmd:"" group:"Mend" help:"End a pause."`
	Queues     queuesCommand     `cmd:"" group:"Mend" help:"Count the messages of each step's queue."`
	DLQ        dlqCommand        `cmd:"" name:"dlq" group:"Mend" help:"Look into, redrive and discard dead letters."`
	Quarantine quarantineCommand `cmd:"" group:"Mend" help:"Look into and redrive the parts of the log that were set aside."`
}

// terminal is what a command runs in.
type terminal struct {
	context.Context
	out, err io.Writer
	json     bool
}

func (t *terminal) logger() *slog.Logger { return slog.New(slog.NewJSONHandler(t.err, nil)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "sluice:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out, errOut io.Writer) error {
	var all commands
	parser, err := kong.New(&all, kong.Name("sluice"), kong.Writers(out, errOut),
		kong.Description("Funds transfers that are never lost and never paid twice."),
		kong.Vars{"version": version()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}))
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	chosen, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w (see --help)", err)
	}
	err = chosen.Run(&terminal{ctx, out, errOut, all.JSON})
	if fix := advice(err); fix != "" {
		return fmt.Errorf("%w\n%s", err, fix)
	}
	return err
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return "sluice " + build.Main.Version
	}
	return "sluice"
}
