package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"km/internal/app/scaffold"
	"km/km"
)

func (a *app) demoCommand() *cli.Command {
	return &cli.Command{Name: "demo", Usage: "write a working project on SQLite, and run it", ArgsUsage: "[DIR]", Action: a.demo}
}

func (a *app) demo(c *cli.Context) error {
	dir := c.Args().First()
	for n := 1; dir == ""; n++ {
		name := strings.TrimSuffix(fmt.Sprint("km-demo-", n), "-1")
		if _, err := os.Stat(a.path(name)); err != nil {
			dir = name
		}
	}
	scenes, err := scaffold.Demo(c.Context, a.runner(), a.path(dir))
	if err != nil {
		return err
	}
	if a.json {
		return a.out.json(struct {
			Dir    string           `json:"dir"`
			Scenes []scaffold.Scene `json:"scenes"`
		}{a.path(dir), scenes})
	}
	for i, scene := range scenes {
		a.out.printf("%s\n\n", a.out.paint(bold, fmt.Sprintf("%d. %s", i+1, scene.Title)))
		if scene.Module != "" {
			a.out.printf("   %s\n\n", strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(scene.Module), "\n", "\n   "), "\n   \n", "\n\n"))
		}
		a.out.printf("   $ km run\n   %s: %s\n\n", scene.Result.Target, outcome(scene.Result))
		a.out.rows("   ", scene.Target)
		if scene.Moral != "" {
			a.out.printf("\n   %s\n", a.out.paint(yellow, scene.Moral))
		}
		a.out.printf("\n")
	}
	a.out.printf("%s\n\n   cd %s\n", a.out.paint(bold, "The project is yours to change. Try:"), shellWord(a.path(dir)))
	a.out.table("   ", []string{"", ""}, [][]string{
		{`km render --step "Insert deleted rows"`, "# the SQL of your step"},
		{"km module verify with-deletes", "# put it through its paces"},
		{"km golden", "# after an edit: what changed?"},
		{"km plan", "# what would a run do?"},
		{"km history", "# what did the runs do?"},
	})
	return nil
}

func (a *app) initCommand() *cli.Command {
	return &cli.Command{Name: "init", Usage: "make an empty project", ArgsUsage: "[DIR]", Action: func(c *cli.Context) error {
		dir := a.path(cmp.Or(c.Args().First(), "."))
		if err := scaffold.Init(dir); err != nil {
			return err
		}
		if a.json {
			return a.out.json(map[string]string{"dir": dir})
		}
		made := place{}
		if dir != "." {
			made.dir = dir
		}
		a.out.printf("Made a project with %s.\nNext:\n  1. Name your databases in km.yaml.\n  2. Run %s for each.\n"+
			"  3. Write mappings/NAME.yaml, with a source and a target.\n  4. Run %s, %s, %s and %s.\n",
			filepath.Join(dir, km.ProjectFile), made.km("reverse", "CONNECTION"),
			made.km("doctor"), made.km("render"), made.km("plan"), made.km("run"))
		return nil
	}}
}

func (a *app) schemaCommand() *cli.Command {
	return &cli.Command{
		Name: "schema", Usage: "print a JSON Schema, or update the project's", ArgsUsage: "[project|model|mapping|module|test]",
		Action: func(c *cli.Context) error {
			if c.NArg() == 0 {
				return a.inProject(a.updateSchemas)(c)
			}
			schemas, err := km.JSONSchemas()
			if err == nil && schemas[c.Args().First()] == nil {
				return usagef("the kinds of file are project, model, mapping and module")
			}
			a.out.printf("%s", schemas[c.Args().First()])
			return err
		},
	}
}

func (a *app) updateSchemas(_ *cli.Context, project *km.Project) error {
	written, err := scaffold.WriteSchemas(project.Dir)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.json(map[string]int{"written": written})
	}
	a.out.printf("Wrote %s into %s.\n", plural(written, "schema"), scaffold.SchemaFolder)
	return nil
}
