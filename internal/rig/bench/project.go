package main

import (
	"context"
	"fmt"
	"os/exec"

	"km/internal/app/workflow"
	"km/km"
	"km/render"
	"km/runner"
)

// firstSurrogate lies above every surrogate key that a target starts with.
const firstSurrogate = 1_000_000_000

// projectFile is km.yaml, with the connections src and dw.
func projectFile(sourceURL, targetURL string) string {
	return fmt.Sprintf(`name: bench
connections:
  src: {url: %q}
  dw: {url: %q}
sequences:
  SURROGATE: {type: standard, connection: dw, start: %d}
`, sourceURL, targetURL, firstSurrogate)
}

func mappingFile(source, target, settings string) string {
	return fmt.Sprintf("source: src.%s\ntarget: dw.%s\n%s\n", source, target, settings)
}

func (l *lab) kmCommand(project string, arguments ...string) []string {
	return append([]string{l.km, "-C", project}, arguments...)
}

// runKM runs km outside the timing.
func (l *lab) runKM(ctx context.Context, project string, arguments ...string) error {
	command := l.kmCommand(project, arguments...)
	if _, err := output(exec.CommandContext(ctx, command[0], command[1:]...)); err != nil {
		return fmt.Errorf("km %s: %w", shellLine(arguments...), err)
	}
	return nil
}

// writeProject writes one mapping: for the one table, or a wildcard for several.
func (t *transfer) writeProject(dir, settings string) error {
	target := t.tables[0].name
	if len(t.tables) > 1 {
		target = "*"
	}
	return writeFiles(dir, map[string]string{
		km.ProjectFile:       projectFile(t.source.url(), t.target.url()),
		"mappings/load.yaml": mappingFile(t.sourceName(target), target, t.module.settings+"\n"+settings),
	})
}

// project returns a folder, and the step that puts a project there with its models, as a user's has them.
func (t *transfer) project(settings string) (string, step) {
	dir := t.lab.newPath(t.name)
	return dir, func(ctx context.Context) error {
		if err := t.writeProject(dir, settings); err != nil {
			return err
		}
		if err := t.lab.runKM(ctx, dir, "reverse", "src"); err != nil {
			return err
		}
		return t.lab.runKM(ctx, dir, "reverse", "dw")
	}
}

// km is `km run` with default settings.
func (t *transfer) km() contender { return t.kmWith("km", "") }

func (t *transfer) kmInFull() contender { return t.kmWith("km --full", "", "--full") }

// kmWith is `km run` with more lines in the mapping, or with flags.
func (t *transfer) kmWith(name, settings string, flags ...string) contender {
	dir, setUp := t.project(settings)
	return contender{name: name, setUp: setUp, command: append(t.lab.kmCommand(dir, "run"), flags...)}
}

// goAPI loads, renders and runs in this process. It times the checkout's code, whatever -km says.
func (t *transfer) goAPI() contender {
	dir, setUp := t.project("")
	return contender{name: "Go API", setUp: setUp, inProcess: func(ctx context.Context) error {
		project, err := km.Load(dir, km.Options{})
		if err != nil {
			return err
		}
		mappings, err := project.Mappings()
		if err != nil {
			return err
		}
		plans, err := render.New(project, render.Options{}).Plans(mappings...)
		if err != nil {
			return err
		}
		r := workflow.NewRunner()
		defer r.Close()
		for _, result := range r.Run(ctx, plans, runner.Options{}).Mappings {
			if result.Status != runner.OK {
				return fmt.Errorf("%s: %s: %s", result.Name, result.Status, result.Error)
			}
		}
		return nil
	}}
}
