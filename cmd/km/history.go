package main

import (
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"km/internal/app/workflow"
	"km/km"
	"km/runner"
)

func (a *app) historyCommand() *cli.Command {
	return &cli.Command{
		Name: "history", Usage: "list past runs, or show one step by step", ArgsUsage: "[RUN [MAPPING…]]",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "limit", Value: 20, Usage: "list the last `N` runs"},
			boolFlag("no-sql", "leave out the steps' SQL"),
		},
		Action: a.inProject(a.history),
	}
}

func (a *app) history(c *cli.Context, project *km.Project) error {
	mappings, err := project.Mappings()
	if err != nil {
		return err
	}
	id := c.Args().First()
	records, err := workflow.History(c.Context, a.runner(), project, mappings, id)
	if err != nil && len(records) == 0 {
		return err
	} else if err != nil {
		a.warn(err.Error())
	}
	if id == "" {
		runs := workflow.Runs(records)
		return a.listRuns(runs[max(0, len(runs)-c.Int("limit")):])
	}
	if c.NArg() > 1 {
		wanted := km.Matcher(c.Args().Tail()...)
		records = slices.DeleteFunc(records, func(r runner.Record) bool { return !wanted(r.Name) })
	}
	switch {
	case len(records) == 0:
		return usagef("the history has no run %q with such mappings; `km history` lists the runs", id)
	case a.json:
		return a.out.json(struct {
			Run      string          `json:"run"`
			Mappings []runner.Record `json:"mappings"`
		}{id, records})
	}
	for i, record := range records {
		if i > 0 {
			a.out.printf("\n")
		}
		a.showAttempt(record, !c.Bool("no-sql"))
	}
	return nil
}

func (a *app) listRuns(runs []workflow.Run) error {
	slices.Reverse(runs)
	if a.json {
		return a.out.json(map[string][]workflow.Run{"runs": runs})
	}
	if len(runs) == 0 {
		a.out.printf("No runs yet.\n")
		return nil
	}
	rows := make([][]string, len(runs))
	for i, run := range runs {
		rows[i] = []string{harmless(run.ID), run.Started.Local().Format("2006-01-02 15:04"), a.out.status(run.Status),
			count(run.Mappings), count(run.Inserted + run.Updated + run.Deleted), duration(run.Seconds)}
	}
	a.out.table("", []string{"run", "started", "status", "mappings", "changes", "time"}, rows)
	return nil
}

func (a *app) showAttempt(record runner.Record, withSQL bool) {
	a.out.printf("%s%s, %s, %s\n", a.out.paint(bold, harmless(record.Name)), strings.TrimSuffix(" -> "+harmless(record.Target), " -> "),
		record.Started.Local().Format(time.DateTime), duration(record.Seconds))
	a.out.paragraph(a.out.status(record.Status)+": ", strings.TrimSuffix(outcome(&record.Result)+"; "+record.Error, "; "))
	if r := record.Reading; r != nil {
		a.out.paragraph("  ", harmless(reading(r)))
		if r.Mark != "" {
			a.out.paragraph("  ", "Mark: "+harmless(r.Mark))
		}
	}
	longest := 1e-4
	for _, step := range record.Steps {
		longest = max(longest, step.Seconds)
	}
	const barWidth = 14
	for _, step := range record.Steps {
		bar := strings.Repeat("█", int(step.Seconds/longest*barWidth+0.5))
		a.out.printf("  %s %16s %8s %s\n", column(step.Name, 36), plural(step.Rows, "row"), duration(step.Seconds), a.out.paint(cyan, bar))
		if withSQL && step.SQL != "" {
			a.out.printf("%s\n", a.out.paint(faint, "    "+strings.ReplaceAll(step.SQL, "\n", "\n    ")))
		}
		if step.Error != "" {
			a.out.paragraph("    "+a.out.paint(red, "error: "), step.Error)
		}
	}
	for _, warning := range record.Warnings {
		a.out.paragraph(a.out.paint(yellow, "warning: "), warning)
	}
}
