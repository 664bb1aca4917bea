// Package render turns a mapping and its modules into a plan. It never connects
// to a database.
package render

import (
	"cmp"
	"slices"
	"sync"

	"km/internal/base/parallel"
	"km/km"
	"km/km/plan"
	"km/km/schema"
	"km/render/graph"
	"km/render/internal/helper"
)

// Renderer renders the mappings of one project. It is safe for concurrent use.
type Renderer struct {
	project *km.Project
	options Options
	graph   func() *graph.Graph
	writers func() map[string][]*km.Mapping // by the place of their target

	outlines memo[*km.Mapping, outline]
	uses     memo[*km.Mapping, km.Uses]
	checked  memo[*km.Module, km.Problems]

	mutex sync.Mutex
	idle  []*helper.Engine
}

// Options changes what the plans are for.
type Options struct {
	// Scratch, if set, goes into the names of all work and error tables, so that
	// the prepare phase can run without touching those of a real run.
	Scratch string
	// Missing tells which targets do not exist yet. With Scratch, they become scratch tables too.
	Missing func(km.TableRef) bool
}

// New returns a Renderer for a project.
func New(project *km.Project, options Options) *Renderer {
	r := &Renderer{project: project, options: options}
	r.writers = sync.OnceValue(func() map[string][]*km.Mapping { return writersOf(project) })
	r.graph = sync.OnceValue(func() *graph.Graph {
		return graph.New(project, r.Uses, func(m *km.Mapping) graph.Deeds { return r.outline(m).Deeds })
	})
	return r
}

// Graph returns the order of the project's mappings, and their groups.
func (r *Renderer) Graph() *graph.Graph { return r.graph() }

// Plans renders mappings, in the order given. The error, of type km.Problems,
// holds the mistakes of them all.
func (r *Renderer) Plans(mappings ...*km.Mapping) ([]*plan.Plan, error) {
	plans, problems := r.Render(mappings)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return plans, nil
}

// Render is Plans with the warnings too. A mapping with mistakes has no plan.
func (r *Renderer) Render(mappings []*km.Mapping) ([]*plan.Plan, km.Problems) {
	return r.each(mappings, (*builder).load)
}

// Checks renders, for each mapping, a plan that only applies the CKM's rules to the target as it stands. A procedure has none.
func (r *Renderer) Checks(mappings []*km.Mapping) ([]*plan.Plan, km.Problems) {
	return r.each(km.WithTargets(mappings), (*builder).staticCheck)
}

// Each renders mappings on all processors and keeps no plan: it passes each to
// visit, from any goroutine. A mapping with mistakes is not visited.
func (r *Renderer) Each(mappings []*km.Mapping, visit func(i int, p *plan.Plan)) km.Problems {
	return r.visit(mappings, (*builder).load, visit)
}

func (r *Renderer) each(mappings []*km.Mapping, build func(*builder)) ([]*plan.Plan, km.Problems) {
	plans := make([]*plan.Plan, len(mappings))
	problems := r.visit(mappings, build, func(i int, p *plan.Plan) { plans[i] = p })
	return slices.DeleteFunc(plans, func(p *plan.Plan) bool { return p == nil }), problems
}

func (r *Renderer) visit(mappings []*km.Mapping, build func(*builder), visit func(int, *plan.Plan)) km.Problems {
	order := r.graph()
	problems := make([]km.Problems, len(mappings))
	parallel.Each(len(mappings), func(i int) {
		b := r.build(mappings[i], order.Node(mappings[i].Name), build)
		if problems[i] = b.problems; b.ok() {
			visit(i, b.plan)
		}
	})
	return slices.Concat(problems...).Merged()
}

func (r *Renderer) borrowEngine() *helper.Engine {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.idle) == 0 {
		return helper.NewEngine()
	}
	e := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	return e
}

func (r *Renderer) returnEngine(e *helper.Engine) {
	e.Tokens.Reset()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.idle = append(r.idle, e)
}

// ErrorQueries reads a mapping's rows in its error table.
type ErrorQueries struct {
	Plan   *plan.Plan // has no steps
	ByRule string
	Rows   string
	// Drop deletes them, and DropCounts their summary.
	Drop, DropCounts string
}

// ErrorQueries renders the queries behind `km rejects`. Rows needs the columns that the error table has now.
func (r *Renderer) ErrorQueries(m *km.Mapping, columns []schema.Column) (ErrorQueries, error) {
	var queries ErrorQueries
	b := r.build(m, nil, func(b *builder) {
		queries = ErrorQueries{
			Plan: b.plan, ByRule: b.ownQuery("rejects by rule").SQL, Rows: b.readErrors("rejected rows", columns).SQL,
			Drop: b.ownQuery("drop rejects").SQL, DropCounts: b.ownQuery("drop reject counts").SQL,
		}
	})
	return queries, b.problems.Err()
}

// SelectList spells some columns of a table on any connection so that km reads them exactly. m is a mapping of the project.
func (r *Renderer) SelectList(m *km.Mapping, on *km.Connection, columns []schema.Column) (list string, err error) {
	b := r.build(m, nil, func(b *builder) {
		scope := b.scope(b.IKM)
		scope.Elsewhere = on
		list, err = b.engine.ReadableList(scope, columns)
	})
	return list, cmp.Or(err, b.problems.Err())
}
