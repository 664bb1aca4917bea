// Package workflow joins a project, the renderer and the runner into what the
// commands do: it reads the dictionaries that rendering needs, selects, renders and runs.
package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"km/km"
	"km/km/dialect"
	"km/km/plan"
	"km/render"
	"km/render/golden"
	"km/runner"
	"km/runner/oracle"
	"km/runner/postgres"
	"km/runner/sqlite"
)

// NewRunner returns a runner for all three databases.
func NewRunner() *runner.Runner { return runner.New(Drivers()) }

// Drivers returns the drivers of all three databases.
func Drivers() runner.Drivers {
	return runner.Drivers{dialect.Oracle: oracle.Open, dialect.Postgres: postgres.Open, dialect.SQLite: sqlite.Open}
}

// Selection says which mappings a command is for.
type Selection struct {
	Names   []string
	Exclude []string
}

// Whole reports whether it is all of the project.
func (s Selection) Whole() bool { return len(s.Names)+len(s.Exclude) == 0 }

// Offline selects mappings from the project's files alone.
func (s Selection) Offline(project *km.Project) (*render.Renderer, []*km.Mapping, error) {
	if _, err := project.Mappings(); err != nil {
		return nil, nil, err
	}
	r := render.New(project, render.Options{})
	mappings, err := r.Graph().Select(s.Names, s.Exclude)
	return r, mappings, err
}

// Action is what to do with the selected mappings.
type Action uint8

// The actions.
const (
	Load Action = iota
	Preview
	Check
)

// Request is one run, plan or check.
type Request struct {
	Selection
	Action Action
	// Frozen refuses to run anything if a plan differs from its golden file.
	Frozen bool
	runner.Options
	// Warn, if set, is told what is odd about the project before anything runs.
	Warn func(km.Problem)
	// Starting, if set, is told the plans that are about to run.
	Starting func([]*plan.Plan)
}

// scratchMark goes into the names of the tables that a preview makes.
const scratchMark = "plan"

// Do carries out a request. An error means that nothing ran.
func Do(ctx context.Context, r *runner.Runner, project *km.Project, request Request) (*runner.Report, error) {
	if request.Warn == nil {
		request.Warn = func(km.Problem) {}
	}
	live := newLive(r, project)
	mappings, err := live.selectMappings(ctx, request.Selection, request.Action != Check)
	if err != nil {
		return nil, err
	}
	if report, err := live.unreachable(mappings, request.RunID); report != nil || err != nil {
		return report, err
	}
	if request.Action == Load {
		if request.Variables, err = keepVariables(ctx, r, project, mappings, request); err != nil {
			return nil, err
		}
	}
	plans, err := live.render(mappings, request)
	if err != nil {
		return nil, err
	}
	for _, warning := range live.tablesWithoutModels(ctx, mappings) {
		request.Warn(warning)
	}
	if report := refuseChangedPlans(project, plans, request); report != nil {
		return report, nil
	}
	if request.Starting != nil {
		request.Starting(plans)
	}
	switch request.Action {
	case Preview:
		report := r.Preview(ctx, plans, request.Options)
		for _, result := range report.Mappings {
			if result.Sample != nil && result.Sample.Rejects != nil {
				result.Sample.Rejects = errorRows(result.Sample.Rejects)
			}
		}
		return report, nil
	case Check:
		return r.Check(ctx, plans, request.Options), nil
	}
	return r.Run(ctx, plans, request.Options), nil
}

func (l *live) render(mappings []*km.Mapping, request Request) ([]*plan.Plan, error) {
	renderer := l.renderer
	if request.Action == Preview {
		renderer = render.New(l.project, render.Options{Scratch: scratchMark, Missing: l.isMissing})
	}
	build := renderer.Render
	if request.Action == Check {
		build = renderer.Checks
	}
	plans, problems := build(mappings)
	problems = append(l.explainMissing(mappings, problems), strayVariables(l.project, plans, problems)...)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	for _, warning := range problems {
		if warning.Code != km.CodeNarrowingColumn { // that is lint's to say once, not a run's to say every night
			request.Warn(warning)
		}
	}
	return plans, nil
}

// strayVariables finds a --var that nothing declares or uses, which is likely a misspelt one.
func strayVariables(project *km.Project, plans []*plan.Plan, problems km.Problems) km.Problems {
	var stray km.Problems
	for _, entry := range project.Variables {
		used := slices.ContainsFunc(plans, func(p *plan.Plan) bool {
			return slices.ContainsFunc(p.Variables, func(v plan.Variable) bool { return v.Name == entry.Name })
		})
		if entry.Pos == km.CommandLine && !used && problems.Err() == nil {
			stray.Addf(entry.Pos, "km.yaml declares no variable %s, and no selected mapping uses one", entry.Name)
		}
	}
	return stray
}

// refuseChangedPlans reports the plans that differ from their golden files, if that is to stop the run.
func refuseChangedPlans(project *km.Project, plans []*plan.Plan, request Request) *runner.Report {
	if !request.Frozen {
		return nil
	}
	report, refused := &runner.Report{Run: request.RunID}, false
	for _, p := range plans {
		result := notRun(p.Name, p.Label(), runner.Skipped, errors.New("another plan differs from its golden file"))
		if err := golden.Verify(project, p); err != nil {
			result, refused = notRun(p.Name, p.Label(), runner.Refused, err), true
		}
		report.Mappings = append(report.Mappings, result)
	}
	if !refused {
		return nil
	}
	return report
}

func notRun(name, target string, status runner.Status, err error) *runner.Result {
	return &runner.Result{Name: name, Target: target, Status: status, Effect: runner.Unchanged, Err: err, Error: err.Error(),
		Steps: []runner.StepResult{}}
}

// keepVariables gives the project the variables that the run had in its earlier attempts, and returns all that this one has.
func keepVariables(ctx context.Context, r *runner.Runner, project *km.Project, mappings []*km.Mapping, request Request) ([]plan.Variable, error) {
	var records []runner.Record
	if request.RunID != "" {
		records, _ = History(ctx, r, project, mappings, request.RunID) // a target that cannot be reached fails its own mappings later on
	}
	var variables []plan.Variable
	has := func(name string) bool {
		return slices.ContainsFunc(variables, func(v plan.Variable) bool { return v.Name == name })
	}
	for _, record := range records {
		for _, kept := range record.Variables {
			// Until something is committed, a correction in km.yaml cannot make the run disagree with itself.
			if has(kept.Name) || !kept.Given && !record.Committed {
				continue
			}
			if variables = append(variables, kept); kept.Refreshed {
				continue
			}
			now := project.Variables.Get(kept.Name)
			if now != nil && now.Default.Value != kept.Value && (!kept.Given || now.Default.Pos == km.CommandLine) {
				message := fmt.Sprintf("run %s keeps %s=%s from its earlier attempt", request.RunID, kept.Name, kept.Value)
				request.Warn(km.Problem{Warning: true, Message: message})
			}
			project.Keep(kept)
		}
	}
	for _, entry := range project.Variables {
		if value := entry.Value.Default; !has(entry.Name) && value.Stated() && !entry.Value.Refresh.Stated() {
			variables = append(variables, plan.Variable{Name: entry.Name, Value: value.Value, Number: value.Kind == km.NumberScalar,
				Given: value.Pos == km.CommandLine})
		}
	}
	return variables, ctx.Err()
}
