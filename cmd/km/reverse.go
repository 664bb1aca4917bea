package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"km/internal/app/workflow"
	"km/km"
)

func (a *app) reverseCommand() *cli.Command {
	return &cli.Command{
		Name: "reverse", Usage: "write models from a database's dictionary", ArgsUsage: "CONNECTION [TABLE…]",
		Description: "A table may be a view, a pattern such as 'DIM_*', SCHEMA.TABLE, or a mapping\nwhose source is a query. With none, all.",
		Flags: []cli.Flag{
			boolFlag("prune", "remove the models of tables that are gone"), boolFlag("check", "only compare, and exit with 1 on a difference"),
		},
		Action: a.inProject(a.reverse),
	}
}

func (a *app) reverse(c *cli.Context, project *km.Project) error {
	if c.NArg() == 0 {
		return usagef("name a connection: %s", strings.Join(project.Connections.Names(), ", "))
	}
	request := workflow.Reversal{Connection: c.Args().First(), Patterns: c.Args().Tail(), Prune: c.Bool("prune"), Check: c.Bool("check")}
	models, err := workflow.Reverse(c.Context, a.runner(), project, request)
	if err != nil {
		return err
	}
	rows := make([][]string, len(models))
	for i, model := range models {
		rows[i] = []string{harmless(model.File), count(model.Columns), model.State}
		if model.State == workflow.Gone {
			rows[i][2] += "; --prune removes it"
		}
		if model.Error != "" {
			a.warn(model.File + ": " + model.Error)
		}
	}
	if a.json {
		err = a.out.json(map[string][]workflow.Reversed{"models": models})
	} else {
		a.out.table("", []string{"model", "columns", ""}, rows)
	}
	if request.Check && slices.ContainsFunc(models, func(model workflow.Reversed) bool { return model.State != workflow.Unchanged }) {
		return exitCode(exitFailed)
	}
	return err
}
