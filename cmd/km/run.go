package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"km/internal/app/scaffold"
	"km/internal/app/workflow"
	"km/km"
	"km/km/plan"
	"km/runner"
)

// defaultJobs keeps a few mappings under way, since each spends most of its time waiting for a database.
const defaultJobs = 4

func sharedRunFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "jobs", Aliases: []string{"j"}, Value: defaultJobs, Usage: "run `N` mappings at once"},
		&cli.DurationFlag{Name: "timeout", Usage: "cancel after `TIME`, such as 90m", DefaultText: "none"},
		&cli.BoolFlag{Name: "quiet", Aliases: []string{"q"}, Usage: "print only what went wrong", DisableDefaultText: true},
		boolFlag("verbose", "show every step, not only those that did something"),
	}
}

func limitFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "max-deletes", Usage: "allow `LIMIT` deletes: 500 or 40%"},
		&cli.StringFlag{Name: "max-updates", Usage: "allow `LIMIT` updates"},
		&cli.StringFlag{Name: "max-rejects", Usage: "allow `LIMIT` rejected rows"},
		boolFlag("allow-cascade", "let deletes cascade to other rows"),
	}
}

func runIDFlag() cli.Flag {
	return &cli.StringFlag{Name: "run-id", Usage: "name the run; repeat the `ID` to resume"}
}

func fullFlag() cli.Flag { return boolFlag("full", "read all rows, whatever marks and watermarks say") }

const selectorHelp = "A selector is a name, a pattern such as dim_*, or tag:WORD. +NAME adds what\n" +
	"it waits for, and NAME+ what waits for it. With none, every mapping."

func (a *app) action(action workflow.Action) cli.ActionFunc {
	return a.inProject(func(c *cli.Context, project *km.Project) error {
		return a.execute(c, project, workflow.Request{Selection: selection(c), Action: action, Frozen: c.Bool("frozen")})
	})
}

func (a *app) runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "execute mappings and procedures", ArgsUsage: "[SELECTOR…]", Description: selectorHelp, Action: a.action(workflow.Load),
		Flags: slices.Concat([]cli.Flag{excludeFlag(), runIDFlag(), fullFlag(), boolFlag("frozen", "refuse a plan that is not its golden file")},
			limitFlags(), sharedRunFlags()),
	}
}

func (a *app) planCommand() *cli.Command {
	return &cli.Command{
		Name: "plan", Usage: "show what a run would insert, update, delete and reject", ArgsUsage: "[SELECTOR…]", Description: selectorHelp,
		Flags: slices.Concat([]cli.Flag{excludeFlag(), fullFlag()}, limitFlags(), sharedRunFlags()), Action: a.action(workflow.Preview),
	}
}

func (a *app) checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", Usage: "apply the mappings' rules to their targets as they stand", ArgsUsage: "[SELECTOR…]", Description: selectorHelp,
		Flags: append([]cli.Flag{excludeFlag()}, sharedRunFlags()...), Action: a.action(workflow.Check),
	}
}

func (a *app) syncCommand() *cli.Command {
	return &cli.Command{
		Name: "sync", Usage: "sync tables between two databases, with no project", ArgsUsage: "--from URL --to URL TABLE…",
		Description: "A table may be a pattern such as '*'. Keep a password off the command line by\ngiving the URL in " + workflow.FromVariable + " or " + workflow.ToVariable + ".",
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "from", Usage: "the source's `URL`", EnvVars: []string{workflow.FromVariable}},
			&cli.StringFlag{Name: "to", Usage: "the target's `URL`", EnvVars: []string{workflow.ToVariable}},
			&cli.StringFlag{Name: "from-schema", Usage: "the source's `SCHEMA`"},
			&cli.StringFlag{Name: "to-schema", Usage: "the target's `SCHEMA`"},
			&cli.StringFlag{Name: "ikm", Value: km.DefaultIKM, Usage: "the `MODULE`"},
			listFlag("key", "match rows by `COLUMN,…`"), listFlag("option", "set a module's option: `NAME=VALUE`"),
			listFlag("exclude", "leave out tables like `PATTERN`"), boolFlag("create", "make the tables that are missing"),
			boolFlag("evolve", "add and widen the target's columns"), boolFlag("keyless", "reload a table with no key when it differs"),
			&cli.StringFlag{Name: "work-schema", Usage: "keep km's own tables in `SCHEMA`"},
			boolFlag("row-security", "mean only the rows that policies show"),
			listFlag("skip", "leave alone `[TABLE.]COLUMN,…`"),
			&cli.StringFlag{Name: "watermark", Usage: "read from the last value of `COLUMN` on"},
			&cli.StringFlag{Name: "overlap", Usage: "and begin so much earlier: `15m`"}, fullFlag(),
			boolFlag("dry-run", "only show what would change"),
			&cli.StringFlag{Name: "save", Usage: "also write the project into `DIR`"}, runIDFlag(),
		}, limitFlags(), sharedRunFlags()),
		Action: a.sync,
	}
}

func (a *app) sync(c *cli.Context) error {
	sync := workflow.Sync{
		From: c.String("from"), To: c.String("to"), FromSchema: c.String("from-schema"), ToSchema: c.String("to-schema"), Dir: a.path("."),
		Tables: c.Args().Slice(), Exclude: listOf(c, "exclude"), IKM: c.String("ikm"), Options: listOf(c, "option"), Create: c.Bool("create"),
		Evolve: c.Bool("evolve"), Keyless: c.Bool("keyless"), WorkSchema: c.String("work-schema"), RowSecurity: c.Bool("row-security"),
		Watermark: c.String("watermark"), Overlap: c.String("overlap"),
		Key:  strings.FieldsFunc(strings.Join(listOf(c, "key"), ","), func(r rune) bool { return r == ',' }),
		Skip: strings.FieldsFunc(strings.Join(listOf(c, "skip"), ","), func(r rune) bool { return r == ',' }),
	}
	if sync.From == "" || sync.To == "" || len(sync.Tables) == 0 {
		return usagef("km sync needs --from URL, --to URL and at least one table, or '*' for all")
	}
	dir := a.path(c.String("save"))
	if c.IsSet("save") {
		if err := scaffold.EmptyDir(dir); err != nil {
			return err
		}
	}
	project, err := sync.Project(c.Context, a.runner(), dir)
	if err != nil {
		return err
	}
	request := workflow.Request{}
	if c.Bool("dry-run") {
		request.Action = workflow.Preview
	}
	if err = a.execute(c, project, request); c.IsSet("save") {
		if err := sync.Save(c.Context, a.runner(), project); err != nil {
			return err
		}
		a.log.printf("The project is in %s.\n", dir)
	} else if problems := workflow.WithoutPlaces(err); problems != nil {
		return problems
	}
	return err
}

func runOptions(c *cli.Context) (runner.Options, error) {
	options := runner.Options{RunID: c.String("run-id"), Jobs: c.Int("jobs"), AllowCascade: c.Bool("allow-cascade"), Full: c.Bool("full")}
	limits := map[string]*plan.Limit{
		"max-deletes": &options.MaxDeletes, "max-updates": &options.MaxUpdates, "max-rejects": &options.MaxRejects,
	}
	for flag, limit := range limits {
		if !c.IsSet(flag) {
			continue
		}
		if err := limit.UnmarshalText([]byte(c.String(flag))); err != nil {
			return options, usagef("--%s: %s", flag, err)
		}
	}
	switch {
	case options.Jobs < 1:
		return options, usagef("--jobs is at least 1")
	case utf8.RuneCountInString(options.RunID) > runner.MaxRunIDLength || !utf8.ValidString(options.RunID):
		return options, usagef("--run-id is text of at most %d characters", runner.MaxRunIDLength)
	}
	return options, nil
}

func (a *app) execute(c *cli.Context, project *km.Project, request workflow.Request) (err error) {
	if request.Options, err = runOptions(c); err != nil {
		return err
	}
	ctx := c.Context
	if timeout := c.Duration("timeout"); timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the timeout of %s ran out", timeout))
		defer cancel()
	}
	request.Warn = func(problem km.Problem) { a.warn(problem.Error()) }
	if !c.Bool("quiet") && (request.Action == workflow.Load || c.Bool("verbose")) {
		shown := &progress{screen: a.log, verbose: c.Bool("verbose")}
		request.Starting, request.Observe = shown.start, shown.observe
	}
	restore, starting := favourRendering(), request.Starting
	request.Starting = func(plans []*plan.Plan) {
		if restore(); starting != nil {
			starting(plans)
		}
	}
	report, err := workflow.Do(ctx, a.runner(), project, request)
	if err != nil {
		return err
	}
	for _, result := range report.Mappings {
		a.completeIn(result)
	}
	s := summary{app: a, command: c, report: report}
	s.troubles(request.Action)
	switch {
	case a.json:
		err = a.out.json(report)
	case c.Bool("quiet") && worst(report) == 0:
	case request.Action == workflow.Preview:
		s.preview()
	case request.Action == workflow.Check:
		s.check()
	default:
		s.load()
	}
	if code := worst(report); code != 0 {
		return code
	}
	return err
}

func worst(report *runner.Report) exitCode {
	for _, outcome := range []struct {
		status runner.Status
		code   exitCode
	}{{runner.Failed, exitFailed}, {runner.Refused, exitRefused}, {runner.Rejects, exitRejects}} {
		if slices.ContainsFunc(report.Mappings, func(r *runner.Result) bool { return r.Status == outcome.status }) {
			return outcome.code
		}
	}
	return 0
}
