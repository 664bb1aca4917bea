// Package runner executes plans. It knows no template: whatever it runs on a
// user's table is in the plan, apart from the counts that guard against cascades.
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
)

// Drivers holds a way to connect for each database that plans may name.
type Drivers map[dialect.Dialect]driver.Open

// Runner runs plans, and keeps its connections for the next until it is closed.
type Runner struct {
	pool    *pool
	catalog catalog

	mutex       sync.Mutex
	states      map[string]*stateStatus
	lastAttempt int64
}

// New returns a Runner that has not connected to anything yet.
func New(drivers Drivers) *Runner {
	return &Runner{pool: newPool(drivers), states: map[string]*stateStatus{}}
}

// Close closes the connections.
func (r *Runner) Close() { r.pool.close() }

// Options steers one run.
type Options struct {
	// RunID names the run. With one that has been used before, the mappings that finished under it are not run again.
	RunID string
	// Jobs is how many mappings, or groups, run at once; one if it is 0.
	Jobs int
	// MaxDeletes and MaxRejects, if stated, replace the limits of every mapping.
	MaxDeletes, MaxRejects plan.Limit
	AllowCascade           bool
	// Variables go into the history, so that a resumed run can keep them. Those
	// that are Refreshed are not refreshed again.
	Variables []plan.Variable
	// Observe, if set, is told of progress, from any goroutine.
	Observe func(Event)
}

// MaxRunIDLength is the most characters that a run's id can have.
const MaxRunIDLength = 250

// purpose is what the plans of a run are for.
type purpose uint8

const (
	loading    purpose = iota
	checking           // static control: no history
	previewing         // scratch tables: no state at all
)

// run is one call of Run, Check or Preview.
type run struct {
	*Runner
	Options
	purpose  purpose
	resuming bool

	refreshing sync.Mutex // guards Options.Variables
}

// Run executes plans, each after those that it waits for. A failure skips only
// the mappings that depend on it. The plans have to be in running order.
func (r *Runner) Run(ctx context.Context, plans []*plan.Plan, options Options) *Report {
	return r.start(ctx, plans, options, loading)
}

// Check executes plans that were rendered for static control.
func (r *Runner) Check(ctx context.Context, plans []*plan.Plan, options Options) *Report {
	return r.start(ctx, plans, options, checking)
}

// Preview runs the prepare phase of plans that were rendered for scratch tables,
// and reports what a run would do. It leaves every other table as it is.
func (r *Runner) Preview(ctx context.Context, plans []*plan.Plan, options Options) *Report {
	return r.start(ctx, plans, options, previewing)
}

func (r *Runner) start(ctx context.Context, plans []*plan.Plan, options Options, purpose purpose) *Report {
	run := &run{Runner: r, Options: options, purpose: purpose, resuming: options.RunID != "" && purpose == loading}
	run.RunID = cmp.Or(run.RunID, NewRunID())
	run.Variables = append([]plan.Variable{}, run.Variables...)
	if run.Observe == nil {
		run.Observe = func(Event) {}
	}
	r.prefetch(ctx, plans)
	units := run.units(plans)
	run.schedule(ctx, units)
	r.catalog.clear()
	report := &Report{Run: run.RunID, Mappings: []*Result{}}
	for _, u := range units {
		for _, j := range u.jobs {
			report.Mappings = append(report.Mappings, j.result)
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
