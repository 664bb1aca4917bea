package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"km/km"
	"km/km/schema"
	"km/render"
	"km/runner"
)

// live tells a project what its connections' dictionaries hold.
type live struct {
	runner    *runner.Runner
	project   *km.Project
	renderer  *render.Renderer
	errs      map[*km.Connection]error
	queryErrs map[string]error // by mapping
	found     map[string]bool  // by foundKey
}

func newLive(r *runner.Runner, project *km.Project) *live {
	return &live{runner: r, project: project, errs: map[*km.Connection]error{}, found: map[string]bool{}, queryErrs: map[string]error{}}
}

func foundKey(ref km.TableRef) string { return ref.Connection.Name + "\x00" + ref.Place() }

func refsOf(m *km.Mapping) []km.TableRef {
	if m.TargetRef.Connection == nil || m.Procedure != nil {
		return nil
	}
	refs := []km.TableRef{m.TargetRef}
	for _, source := range m.Sources {
		if source.Value.Ref.Table != "" {
			refs = append(refs, source.Value.Ref)
		}
	}
	return refs
}

// selectMappings is choose, and then reads the chosen mappings' tables, so that their names are spelled as the databases have them.
func (l *live) selectMappings(ctx context.Context, selection Selection, wholeGroups bool) ([]*km.Mapping, error) {
	mappings, err := l.choose(ctx, selection, wholeGroups)
	l.adoptTablesOf(ctx, mappings, func(ref km.TableRef) bool { return !l.found[foundKey(ref)] })
	return mappings, err
}

// choose first reads whatever has no model, since order and groups follow from the whole project.
func (l *live) choose(ctx context.Context, selection Selection, wholeGroups bool) ([]*km.Mapping, error) {
	var wanted []km.TableRef
	creates := l.project.Created()
	for _, pattern := range l.project.Patterns() {
		if source := pattern.Sources[0].Value.Ref; !l.project.HasModels(source.Connection) {
			wanted = append(wanted, km.TableRef{Connection: source.Connection, Schema: source.Schema})
		}
	}
	l.adopt(ctx, wanted, creates)
	all, err := l.project.Mappings()
	if err != nil {
		return nil, err
	}
	l.adoptTablesOf(ctx, all, func(ref km.TableRef) bool { return !l.project.Knows(ref) })
	l.noteReads(ctx, all)
	l.adoptQueries(ctx, all)

	l.renderer = render.New(l.project, render.Options{})
	choose := l.renderer.Graph().Select
	if wholeGroups {
		choose = l.renderer.Graph().SelectGroups
	}
	mappings, err := choose(selection.Names, selection.Exclude)
	for _, ref := range wanted {
		if err != nil && l.errs[ref.Connection] != nil {
			err = errors.Join(err, l.errs[ref.Connection])
		}
	}
	if err == nil && len(mappings) == 0 {
		err = km.Problemf(km.Pos{}, "the project has no mappings; write one in mappings/NAME.yaml")
	}
	return mappings, err
}

func (l *live) adoptTablesOf(ctx context.Context, mappings []*km.Mapping, needed func(km.TableRef) bool) {
	var refs []km.TableRef
	creates := map[string]bool{}
	for _, m := range mappings {
		if len(m.Problems) == 0 {
			refs = append(refs, slices.DeleteFunc(refsOf(m), func(ref km.TableRef) bool { return !needed(ref) })...)
			database := l.project.Database(m.TargetRef.Connection)
			creates[database] = creates[database] || m.Create
		}
	}
	l.adopt(ctx, refs, creates)
}

// adopt reads tables from all their connections at once. A reference with no Table stands for its whole schema.
func (l *live) adopt(ctx context.Context, refs []km.TableRef, creates map[string]bool) {
	names := map[*km.Connection][]schema.Name{}
	for _, ref := range refs {
		if l.errs[ref.Connection] == nil {
			names[ref.Connection] = append(names[ref.Connection], ref.Name())
		}
	}
	var mutex sync.Mutex
	var all sync.WaitGroup
	for c, tables := range names {
		all.Go(func() {
			dictionary, err := l.runner.Describe(ctx, c.ForPlan(l.project.Dir), creates[l.project.Database(c)], tables)
			mutex.Lock()
			defer mutex.Unlock()
			l.errs[c] = err
			for _, table := range dictionary.Tables {
				l.found[foundKey(l.project.Adopt(c, table, dictionary.OwnSchema))] = true
			}
		})
	}
	all.Wait()
}

// noteReads asks what lies behind the views and tables that mappings read, on the databases that some other mapping writes,
// and how those are spelled that {{table}} names.
func (l *live) noteReads(ctx context.Context, mappings []*km.Mapping) {
	mappings = slices.DeleteFunc(slices.Clone(mappings), func(m *km.Mapping) bool { return len(m.Problems) > 0 })
	uses, writers := render.New(l.project, render.Options{}).Uses, map[string]int{}
	hasNoWriter := func(ref km.TableRef) bool { return writers[l.project.Database(ref.Connection)] == 0 }
	countWriter := func(m *km.Mapping, n int) {
		for _, ref := range uses(m).Writes {
			writers[l.project.Database(ref.Connection)] += n
		}
	}
	for _, m := range mappings {
		countWriter(m, 1)
	}
	names := map[*km.Connection][]schema.Name{}
	for _, m := range mappings {
		countWriter(m, -1)
		written := slices.DeleteFunc(slices.Clone(uses(m).Reads), hasNoWriter)
		unknown := slices.DeleteFunc(slices.Clone(uses(m).Spelled), l.project.Knows)
		for _, ref := range append(written, unknown...) {
			if c := ref.Connection; l.errs[c] == nil {
				names[c] = append(names[c], ref.Name())
			}
		}
		countWriter(m, 1)
	}
	for c, tables := range names {
		// A connection that fails here fails again, and is reported, for the mappings that need it.
		dictionary, _ := l.runner.Describe(ctx, c.ForPlan(l.project.Dir), false, tables)
		for _, table := range dictionary.Tables {
			l.project.NoteReads(c, table, dictionary.OwnSchema)
		}
	}
}

func (l *live) isMissing(ref km.TableRef) bool { return !l.found[foundKey(ref)] }

// unreachable returns a report of failure where a connection that did not answer
// leaves a mapping with no plan at all. With models, the runner reports that itself.
func (l *live) unreachable(mappings []*km.Mapping, runID string) (*runner.Report, error) {
	report, stuck := &runner.Report{Run: cmp.Or(runID, runner.NewRunID())}, false
	for _, m := range mappings {
		result := notRun(m.Name, m.Target.Value, runner.Skipped, errors.New("another mapping's tables could not be read"))
		for _, ref := range refsOf(m) {
			switch err := l.errs[ref.Connection]; {
			case errors.Is(err, runner.ErrUnsetVariable):
				return nil, km.Problemf(km.Pos{File: km.ProjectFile}, "%s", err)
			case err != nil && !l.project.Knows(ref):
				result, stuck = notRun(m.Name, m.TargetRef.String(), runner.Failed, err), true
			}
		}
		report.Mappings = append(report.Mappings, result)
	}
	if !stuck {
		return nil, nil
	}
	return report, nil
}

// explainMissing rewords what is no matter of models, since the database was asked too.
func (l *live) explainMissing(mappings []*km.Mapping, problems km.Problems) km.Problems {
	for i, problem := range problems {
		if err := l.queryErrs[problem.Mapping]; err != nil && problem.Code == km.CodeNoQueryModel {
			problems[i].Message += ", once the database can describe it: " + err.Error()
		}
		at := slices.IndexFunc(mappings, func(m *km.Mapping) bool { return m.Name == problem.Mapping })
		if problem.Code != km.CodeNoModel || at < 0 {
			continue
		}
		for k, ref := range refsOf(mappings[at]) {
			if !strings.Contains(problem.Message, " "+ref.String()+";") {
				continue
			}
			missing := fmt.Sprintf("%s does not exist, or this login cannot see it", ref)
			switch maker := l.procedureFor(ref, mappings[at]); {
			case maker != "":
				problems[i].Message = fmt.Sprintf("%s does not exist yet, and has no model; `km run +%s` makes it, and `km reverse %s` then writes one",
					ref, maker, ref.Connection.Name)
			case strings.HasSuffix(problem.Message, "?"):
			case k == 0:
				problems[i].Message = missing + "; create: true, or --create for `km sync`, makes it"
			default:
				problems[i].Message = missing
			}
		}
	}
	return problems
}

// procedureFor names the procedure that creates a table of a mapping, or returns "".
func (l *live) procedureFor(table km.TableRef, m *km.Mapping) string {
	for _, earlier := range l.renderer.Graph().Node(m.Name).After {
		if uses := l.renderer.Uses(earlier.Mapping); table.Among(uses.Resets) && table.Among(uses.Fills) {
			return earlier.Name
		}
	}
	return ""
}

// tablesWithoutModels finds the tables that the chosen patterns would cover, if they had models.
func (l *live) tablesWithoutModels(ctx context.Context, chosen []*km.Mapping) (warnings km.Problems) {
	for _, pattern := range l.project.Patterns() {
		source, covers := pattern.Sources[0].Value.Ref, pattern.Covers()
		c := source.Connection
		if !l.project.HasModels(c) || l.errs[c] != nil || !slices.ContainsFunc(chosen, func(m *km.Mapping) bool { return m.Pos == pattern.Pos }) {
			continue
		}
		// A connection that fails here fails again, and is reported, for the mappings that need it.
		dictionary, _ := l.runner.Describe(ctx, c.ForPlan(l.project.Dir), false, []schema.Name{{Schema: source.SchemaName()}})
		for _, table := range dictionary.Tables {
			if ref := (km.TableRef{Connection: c, Schema: source.Schema, Table: table.Table}); covers(ref.Table, table) && !l.project.Knows(ref) {
				warnings = append(warnings, km.Problem{Pos: pattern.Sources[0].Pos, Code: km.CodeUnmodelledTable, Warning: true, Message: fmt.Sprintf(
					"%s has no model, so it is not loaded; `km reverse %s` writes one, or name it under exclude", ref, strings.Replace(ref.String(), ".", " ", 1))})
			}
		}
	}
	return warnings
}
