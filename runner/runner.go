// Package runner executes plans. It knows no template and reads no SQL: all that it
// sends to a user's table, and all that it knows of a step, is in the plan.
package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"km/km/dialect"
	"km/km/plan"
	"km/runner/driver"
	"km/runner/internal/session"
	"km/runner/internal/state"
)

// Drivers holds a way to connect for each database that plans may name.
type Drivers map[dialect.Dialect]driver.Open

// Runner runs plans, and keeps its connections for the next until it is closed.
type Runner struct {
	pool    *session.Pool
	catalog session.Catalog
	stores  state.Stores

	mutex       sync.Mutex
	lastAttempt int64
}

// New returns a Runner that has not connected to anything yet.
func New(drivers Drivers) *Runner {
	r := &Runner{pool: session.NewPool()}
	for d, open := range drivers {
		r.AddSource(d, func(ctx context.Context, config driver.Config) (driver.Source, error) { return open(ctx, config) })
	}
	return r
}

// AddSource lets plans read from a dialect that has no whole driver. It has to be called before any run.
func (r *Runner) AddSource(d dialect.Dialect, open driver.OpenSource) { r.pool.Register(d, open) }

// Close closes the connections.
func (r *Runner) Close() { r.pool.Close() }

// With lends a connection to use. create allows a missing database file to be made.
func (r *Runner) With(ctx context.Context, c plan.Connection, create bool, use func(driver.Conn) error) error {
	return r.pool.With(ctx, c, create, func(source driver.Source) error {
		conn, err := session.AsConn(c, source)
		if err != nil {
			return err
		}
		return use(conn)
	})
}

// ErrUnsetVariable is in the chain of the error for a ${VARIABLE} that the environment lacks.
var ErrUnsetVariable = session.ErrUnsetVariable

// Expand fills in ${VAR} and ${VAR:-default} from the environment.
func Expand(text string) (string, error) { return session.Expand(text) }

// Options steers one run.
type Options struct {
	// RunID names the run. With one that has been used before, the mappings that finished under it are not run again.
	RunID string
	// Jobs is how many mappings, or groups, run at once; one if it is 0.
	Jobs int
	// MaxDeletes, MaxUpdates and MaxRejects, if stated, replace the limits of every mapping.
	MaxDeletes, MaxUpdates, MaxRejects plan.Limit
	AllowCascade                       bool
	// Full makes each mapping read all its rows, whatever its marks or its watermark say.
	Full bool
	// Variables go into the history, so that a resumed run can keep them. Those
	// that are Refreshed are not refreshed again.
	Variables []plan.Variable
	// Observe, if set, is told of progress, from any goroutine.
	Observe func(Event)
}

// MaxRunIDLength is the most characters that a run's id can have.
const MaxRunIDLength = 250

// run is one call of Run, Check or Preview.
type run struct {
	runner   *Runner
	options  Options
	resuming bool // its id was given, and so may have been used before

	refreshing sync.Mutex // guards options.Variables
}

// Run executes plans, each after those that it waits for. A failure skips only
// the mappings that depend on it. The plans have to be in running order.
func (r *Runner) Run(ctx context.Context, plans []*plan.Plan, options Options) *Report {
	return r.start(ctx, plans, options, func(g *group) {
		if g.blockedBy != "" {
			g.skip()
		} else {
			g.load(ctx)
		}
	})
}

// Check executes plans that were rendered for static control.
func (r *Runner) Check(ctx context.Context, plans []*plan.Plan, options Options) *Report {
	return r.start(ctx, plans, options, func(g *group) { g.check(ctx) })
}

// Preview runs the prepare phase of plans that were rendered for scratch tables,
// and reports what a run would do. It leaves every other table as it is.
func (r *Runner) Preview(ctx context.Context, plans []*plan.Plan, options Options) *Report {
	return r.start(ctx, plans, options, func(g *group) { g.preview(ctx) })
}

func (r *Runner) start(ctx context.Context, plans []*plan.Plan, options Options, work func(*group)) *Report {
	resuming := options.RunID != ""
	options.RunID, options.Variables = cmp.Or(options.RunID, NewRunID()), append([]plan.Variable{}, options.Variables...)
	if options.Observe == nil {
		options.Observe = func(Event) {}
	}
	r.prefetch(ctx, plans)
	groups := newGroups(&run{runner: r, options: options, resuming: resuming}, plans)
	schedule(groups, options.Jobs, work)
	r.catalog.Clear()
	report := &Report{Run: options.RunID, Mappings: []*Result{}}
	for _, g := range groups {
		for _, t := range g.tasks {
			report.Mappings = append(report.Mappings, t.result)
		}
	}
	return report
}

// NewRunID returns an id that sorts by time.
func NewRunID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
}

// newAttemptID returns a number that grows with time. It is a number because
// modules written for ODI paste it without quotes.
func (r *Runner) newAttemptID() int64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.lastAttempt = max(r.lastAttempt+1, time.Now().UnixMicro())
	return r.lastAttempt
}
