package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"

	"km/internal/app/workflow"
	"km/km"
)

func (a *app) graphCommand() *cli.Command {
	return &cli.Command{
		Name: "graph", Usage: "show what each mapping reads, writes and waits for", ArgsUsage: "[SELECTOR…]",
		Flags: []cli.Flag{&cli.StringFlag{Name: "format", Value: "tree", Usage: "tree, mermaid or json"}, excludeFlag()},
		Action: a.inProject(func(c *cli.Context, project *km.Project) error {
			format, err := formatOf(c, "tree", "mermaid", "json")
			if err != nil {
				return err
			}
			lineage, err := workflow.FindLineage(c.Context, a.runner(), project, selection(c))
			switch {
			case err != nil:
				return err
			case a.json || format == "json":
				return a.out.json(lineage)
			case format == "mermaid":
				a.mermaid(lineage)
			default:
				a.tree(lineage)
			}
			return nil
		}),
	}
}

// tree prints each mapping once, under the last of those that it waits for.
func (a *app) tree(lineage *workflow.Lineage) {
	below := map[string][]workflow.Link{}
	for _, link := range lineage.Mappings {
		parent := ""
		if len(link.After) > 0 {
			parent = link.After[len(link.After)-1]
		}
		below[parent] = append(below[parent], link)
	}
	var branch func(parent, indent string)
	branch = func(parent, indent string) {
		for i, link := range below[parent] {
			twig, deeper := "├─ ", "│  "
			if parent == "" {
				twig, deeper = "", ""
			} else if i == len(below[parent])-1 {
				twig, deeper = "└─ ", "   "
			}
			note := tablesOf(link)
			if link.Group != "" {
				note += "; group " + link.Group
			}
			if len(link.After) > 1 {
				note += "; also after " + strings.Join(link.After[:len(link.After)-1], ", ")
			}
			a.out.printf("%s%s%s  %s\n", indent, twig, a.out.paint(bold, harmless(link.Name)), a.out.paint(faint, harmless(note)))
			branch(link.Name, indent+deeper)
		}
	}
	branch("", "")
}

// mermaidText writes all but plain characters as entities, so that a name stays a label.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ._-", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return `"` + out.String() + `"`
}

func (a *app) mermaid(lineage *workflow.Lineage) {
	a.out.printf("flowchart LR\n")
	mappings, tables, writes := map[string]string{}, map[string]string{}, map[string][]string{}
	table := func(name string) string {
		key := strings.ToLower(name) // SQL may spell it otherwise than a mapping does
		if tables[key] == "" {
			tables[key] = fmt.Sprint("t", len(tables)+1)
			a.out.printf("  %s[(%s)]\n", tables[key], mermaidText(name))
		}
		return tables[key]
	}
	for i, task := range lineage.Tasks {
		if len(task.Mappings) > 1 {
			a.out.printf("  subgraph g%d [%s]\n", i+1, mermaidText("one transaction"))
		}
		for _, name := range task.Mappings {
			mappings[name] = fmt.Sprint("m", len(mappings)+1)
			a.out.printf("  %s[%s]\n", mappings[name], mermaidText(name))
		}
		if len(task.Mappings) > 1 {
			a.out.printf("  end\n")
		}
	}
	for _, link := range lineage.Mappings {
		for _, source := range link.Sources {
			a.out.printf("  %s --> %s\n", table(source), mappings[link.Name])
		}
		for _, written := range link.Writes {
			a.out.printf("  %s --> %s\n", mappings[link.Name], table(written))
			writes[link.Name] = append(writes[link.Name], table(written))
		}
		for _, earlier := range link.After {
			if !slices.ContainsFunc(link.Sources, func(source string) bool { return slices.Contains(writes[earlier], table(source)) }) {
				a.out.printf("  %s -.-> %s\n", mappings[earlier], mappings[link.Name])
			}
		}
	}
}

// tablesOf says what a task reads and writes. A procedure may show neither.
func tablesOf(link workflow.Link) string {
	tables := strings.Join(link.Sources, ", ")
	if len(link.Writes) > 0 {
		tables = strings.TrimSpace(tables + " -> " + strings.Join(link.Writes, ", "))
	}
	switch {
	case !link.Procedure:
		return tables
	case tables == "":
		return "procedure"
	}
	return "procedure: " + tables
}
