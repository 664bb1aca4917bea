// Bench times km against what its users would otherwise run, on two private
// PostgreSQL servers, verifies every result, and prints Markdown tables.
//
//	go run ./internal/rig/bench [FLAG…] [SUITE…]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
)

type suite struct {
	name      string
	about     string
	scenarios func(*lab) []scenario
	onRequest bool // too long for the default run
}

func allSuites() []suite {
	return []suite{
		{name: "sync", about: "One table of 20 columns, between two PostgreSQL servers and on one.", scenarios: syncSuite},
		{name: "shapes", about: "Other databases, tables and amounts of change; 1% churn unless stated.", scenarios: shapesSuite},
		{name: "modules", about: "Every built-in IKM, and the cost of a sequence.", scenarios: modulesSuite},
		{name: "night", about: "Many small tables, tied by foreign keys into groups of ten.", scenarios: nightSuite},
		{name: "distant", about: "The same with 5 ms added to each round trip; only when named.", scenarios: distantSuite, onRequest: true},
		{name: "offline", about: "Large projects, large dictionaries and a very wide table.", scenarios: offlineSuite},
		{name: "warehouse", about: "A log of changes through each way to load it, at a tenth of the rows and at all.", scenarios: warehouseSuite},
		{name: "scale", about: "1% churn, and a watermark, at the rows and at ten times as many; only when named.", scenarios: scaleSuite, onRequest: true},
	}
}

type config struct {
	suites   []suite
	km       string
	rows     int
	groups   int
	mappings int
	repeat   int
	only     *regexp.Regexp
	keep     bool
	// settings are the PostgreSQL servers', as name=value.
	settings []string
}

func main() {
	c, err := parseFlags(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, c, os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags(arguments []string) (config, error) {
	c := config{settings: serverSettings()}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&c.km, "km", "", "time the km at this `path` instead of building one")
	flags.IntVar(&c.rows, "rows", 1_000_000, "rows in the sync suite; the other suites take a share of them")
	flags.IntVar(&c.groups, "groups", 30, "groups of ten tables in the night suite")
	flags.IntVar(&c.mappings, "mappings", 1000, "mappings, and tables to reverse, in the offline suite")
	flags.IntVar(&c.repeat, "repeat", 3, "timed runs of each contender")
	flags.BoolVar(&c.keep, "keep", false, "leave the servers and projects in place until interrupted")
	only := flags.String("only", "", "run only where this `regexp` matches SCENARIO/CONTENDER, such as 'churn/km$'")
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "usage: go run ./internal/rig/bench [FLAG…] [SUITE…]")
		for _, s := range allSuites() {
			fmt.Fprintf(flags.Output(), "  %-8s %s\n", s.name, s.about)
		}
		flags.PrintDefaults()
	}
	err := flags.Parse(arguments)
	if err != nil {
		return c, err
	}
	if c.rows < 1 || c.groups < 1 || c.repeat < 1 || c.mappings < 10 {
		return c, errors.New("-rows, -groups and -repeat have to be at least 1, and -mappings at least 10")
	}
	if c.only, err = regexp.Compile(*only); err != nil {
		return c, fmt.Errorf("-only: %w", err)
	}
	c.suites, err = suitesNamed(flags.Args())
	return c, err
}

func suitesNamed(names []string) ([]suite, error) {
	all := allSuites()
	if len(names) == 0 {
		return slices.DeleteFunc(all, func(s suite) bool { return s.onRequest }), nil
	}
	var named []suite
	for _, name := range names {
		at := slices.IndexFunc(all, func(s suite) bool { return s.name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no suite %q; -help lists them, and flags go before them", name)
		}
		named = append(named, all[at])
	}
	return named, nil
}

// run prints the tables to out and its progress to log.
func run(ctx context.Context, c config, out, log io.Writer) error {
	l, err := openLab(ctx, c, log)
	if err != nil {
		return err
	}
	defer l.close()
	if err := l.printSetting(ctx, out); err != nil {
		return err
	}
	err = l.runSuites(ctx, out)
	if c.keep && ctx.Err() == nil {
		l.printKept(log)
		<-ctx.Done()
	}
	return err
}

// runSuites goes on after a scenario has failed, so that one mistake does not cost the other figures.
func (l *lab) runSuites(ctx context.Context, out io.Writer) error {
	var failures []error
	matched := false
	for _, suite := range l.suites {
		var outcomes []outcome
		for _, s := range suite.scenarios(l) {
			if s = s.narrowed(l.only); len(s.contenders) == 0 {
				continue
			}
			matched = true
			o, err := l.measure(ctx, s)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err != nil {
				err = fmt.Errorf("%s: %s: %w", suite.name, s.name, err)
				fmt.Fprintln(l.log, "FAILED", err)
				failures = append(failures, err)
				continue
			}
			outcomes = append(outcomes, o)
		}
		printSuite(out, suite, outcomes)
	}
	if !matched {
		return fmt.Errorf("-only %q matches no SCENARIO/CONTENDER", l.only)
	}
	return errors.Join(failures...)
}
