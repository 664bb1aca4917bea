package acceptance

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"km/internal/app/workflow"
	"km/internal/rig/testdb"
	"km/km"
	"km/km/dialect"
	"km/km/plan"
	"km/runner"
)

// world is a project with the connections src and dst. Unless a test says
// otherwise, mapping m syncs table s to table t, both of (id, v).
type world struct {
	*testing.T
	src, dst *testdb.Database
	dir      string
	ikm      string
	vars     map[string]string
}

func newWorld(t *testing.T, from, to dialect.Dialect, oneServer bool) *world {
	t.Helper()
	dst := testdb.New(t, to)
	src := dst
	if !oneServer {
		src = testdb.New(t, from)
	}
	return worldOn(t, src, dst)
}

func worldOn(t *testing.T, src, dst *testdb.Database) *world {
	t.Helper()
	w := &world{T: t, src: src, dst: dst, dir: t.TempDir(), ikm: "sync"}
	w.settings("")
	module, err := os.ReadFile("../../../testdata/example/modules/with-deletes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	w.write("modules/with-deletes.yaml", string(module))
	return w
}

// onEachDriver runs a case with source and target on two servers of each kind.
func onEachDriver(t *testing.T, run func(*world)) {
	t.Helper()
	t.Parallel()
	for _, d := range testdb.Dialects() {
		t.Run(string(d), func(t *testing.T) { run(newWorld(t, d, d, false)) })
	}
}

// everywhere runs a case on two servers of each kind, and on one.
func everywhere(t *testing.T, run func(*world)) {
	t.Helper()
	onEachDriver(t, run)
	for _, d := range testdb.Dialects() {
		t.Run(string(d)+"-alone", func(t *testing.T) { run(newWorld(t, d, d, true)) })
	}
}

// betweenEachPair runs a case from every kind of database to every kind.
func betweenEachPair(t *testing.T, run func(*world)) {
	t.Helper()
	t.Parallel()
	for _, from := range testdb.Dialects() {
		for _, to := range testdb.Dialects() {
			t.Run(fmt.Sprint(from, "-to-", to), func(t *testing.T) { run(newWorld(t, from, to, false)) })
		}
	}
}

// withBothModules runs a case with sync and with a user's own delete steps.
func withBothModules(t *testing.T, run func(*world)) {
	t.Helper()
	t.Parallel()
	for _, ikm := range []string{"sync", "with-deletes"} {
		t.Run(ikm, func(t *testing.T) {
			everywhere(t, func(w *world) {
				w.ikm = ikm
				run(w)
			})
		})
	}
}

func (w *world) write(name, text string) {
	w.Helper()
	path := filepath.Join(w.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		w.Fatal(err)
	}
}

func (w *world) settings(more string) {
	w.write("km.yaml", fmt.Sprintf("name: test\nconnections:\n  src: {url: %q}\n  dst: {url: %q}\n%s\n", w.src.URL, w.dst.URL, more))
}

// mapping writes mapping m. Its lines win over the usual ones.
func (w *world) mapping(lines ...string) { w.named("m", lines...) }

func (w *world) named(name string, lines ...string) {
	for _, usual := range []string{"source: src.s", "target: dst.t", "ikm: " + w.ikm} {
		key, _, _ := strings.Cut(usual, ":")
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, key) }) {
			lines = append(lines, usual)
		}
	}
	w.write("mappings/"+name+".yaml", strings.Join(lines, "\n")+"\n")
}

var portableType = regexp.MustCompile(`<([^>]+)>`)

// ddl runs statements in which <varchar(3)> stands for that PostgreSQL type's counterpart.
func (w *world) ddl(db *testdb.Database, statements ...string) {
	w.Helper()
	for _, statement := range statements {
		db.Exec(w.T, portableType.ReplaceAllStringFunc(statement, func(match string) string {
			return db.Dialect.Convert(dialect.Postgres.MustParseType(strings.Trim(match, "<>"))).Name
		}))
	}
}

const (
	looseColumns = "id <integer>, v <varchar(20)>"
	keyedColumns = "id <integer> not null primary key, v <varchar(20)>"
)

// tables makes s and t, and mapping m.
func (w *world) tables(source, target string) {
	w.Helper()
	w.ddl(w.src, "create table s ("+source+")")
	w.ddl(w.dst, "create table t ("+target+")")
	w.mapping()
}

// usual makes the usual tables with these rows in t and s.
func (w *world) usual(target, source []string) {
	w.Helper()
	w.tables(looseColumns, keyedColumns)
	w.target(target...)
	w.source(source...)
}

func rows(list ...string) []string { return list }

func numbered(from, to int) []string {
	var list []string
	for id := from; id <= to; id++ {
		list = append(list, fmt.Sprint(id, "|v"))
	}
	return list
}

var looksLikeTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:`)

// add inserts rows, each written as its values joined by |.
func (w *world) add(db *testdb.Database, table string, list ...string) {
	w.Helper()
	var statements []string
	for _, row := range list {
		values := strings.Split(row, "|")
		for i, value := range values {
			if value != "NULL" {
				values[i] = db.Dialect.Literal(value)
			}
			if looksLikeTime.MatchString(value) && db.Dialect == dialect.Oracle {
				values[i] = "timestamp " + values[i]
			}
		}
		statements = append(statements, fmt.Sprintf("insert into %s values (%s)", table, strings.Join(values, ", ")))
	}
	db.Exec(w.T, statements...)
}

func (w *world) fill(db *testdb.Database, table string, list ...string) {
	w.Helper()
	db.Exec(w.T, "delete from "+table)
	w.add(db, table, list...)
}

func (w *world) source(list ...string) { w.Helper(); w.fill(w.src, "s", list...) }
func (w *world) target(list ...string) { w.Helper(); w.fill(w.dst, "t", list...) }

func (w *world) wantRows(query string, want ...string) {
	w.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), w.dst.Rows(w.T, query), cmpopts.EquateEmpty()); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", query, diff)
	}
}

func (w *world) wantTarget(want ...string) { w.Helper(); w.wantRows("select * from t", want...) }

// option changes a request.
type option func(*workflow.Request)

func limit(text string) (l plan.Limit) {
	if err := l.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return l
}

func maxDeletes(text string) option { return func(r *workflow.Request) { r.MaxDeletes = limit(text) } }
func only(names ...string) option   { return func(r *workflow.Request) { r.Names = names } }
func runID(id string) option        { return func(r *workflow.Request) { r.RunID = id } }
func as(action workflow.Action) option {
	return func(r *workflow.Request) { r.Action = action }
}

// after calls do once, when the step of that name has ended.
func after(step string, do func()) option {
	done := false
	return func(r *workflow.Request) {
		r.Observe = func(e runner.Event) {
			if e.Ended != nil && e.Step == step && !done {
				done = true
				do()
			}
		}
	}
}

func (w *world) attempt(ctx context.Context, options ...option) (*runner.Report, error) {
	project, err := km.Load(w.dir, km.Options{Variables: w.vars})
	if err != nil {
		return nil, err
	}
	var request workflow.Request
	for _, change := range options {
		change(&request)
	}
	r := workflow.NewRunner()
	defer r.Close()
	return workflow.Do(ctx, r, project, request)
}

// all runs the project, and expects each mapping's status, in running order.
func (w *world) all(want string, options ...option) []*runner.Result {
	w.Helper()
	report, err := w.attempt(w.Context(), options...)
	if err != nil {
		w.Fatal(err)
	}
	var got, errs []string
	for _, r := range report.Mappings {
		got = append(got, string(r.Status))
		for _, step := range r.Steps {
			errs = append(errs, step.SQL)
		}
		errs = append(errs, r.Name+": "+r.Error)
	}
	if strings.Join(got, " ") != want {
		w.Fatalf("the statuses are %q, want %q\n%s", got, want, strings.Join(slices.Compact(errs), "\n"))
	}
	return report.Mappings
}

// ok expects a clean run, and that a second one writes nothing.
func (w *world) ok(options ...option) *runner.Result {
	w.Helper()
	first := w.all("ok", options...)[0]
	if second := w.all("ok", options...)[0]; second.Effect != runner.Unchanged {
		w.Fatalf("a second run wrote again: %s", counts(second))
	}
	w.wantNoWorkTables()
	return first
}

func (w *world) rejects(want int64, options ...option) *runner.Result {
	w.Helper()
	result := w.all("rejects", options...)[0]
	if result.Rejected != want {
		w.Fatalf("%d rows were rejected, want %d", result.Rejected, want)
	}
	return result
}

// stops expects the run to end with t as it was, and a message that matches cause.
func (w *world) stops(cause string, options ...option) runner.Status {
	w.Helper()
	before := w.dst.Rows(w.T, "select * from t")
	report, err := w.attempt(w.Context(), options...)
	status := runner.Status("invalid")
	if err == nil {
		i := slices.IndexFunc(report.Mappings, func(r *runner.Result) bool { return r.Err != nil })
		if i < 0 {
			w.Fatalf("the run went through (%s), want it to stop with %q", counts(report.Mappings[0]), cause)
		}
		status, err = report.Mappings[i].Status, report.Mappings[i].Err
	}
	w.wantMatch(err.Error(), cause)
	w.wantTarget(before...)
	return status
}

func (w *world) wantMatch(message, pattern string) {
	w.Helper()
	if !regexp.MustCompile("(?is)" + pattern).MatchString(message) {
		w.Fatalf("the message is %q, want %q", message, pattern)
	}
}

func (w *world) wantNoTable(name string) {
	w.Helper()
	if slices.ContainsFunc(w.tableNames(), func(table string) bool { return strings.EqualFold(table, name) }) {
		w.Fatalf("the table %s is left", name)
	}
}

func (w *world) refused(cause string, options ...option) {
	w.Helper()
	if status := w.stops(cause, options...); status != runner.Refused {
		w.Fatalf("the status is %s, want refused", status)
	}
}

func counts(r *runner.Result) string {
	return fmt.Sprintf("read %d +%d ~%d -%d", r.Read, r.Inserted, r.Updated, r.Deleted)
}

func (w *world) wantCounts(r *runner.Result, want string) {
	w.Helper()
	if got := counts(r); got != want {
		w.Fatalf("the counts are %q, want %q", got, want)
	}
}

func (w *world) wantWarning(r *runner.Result, part string) {
	w.Helper()
	if !strings.Contains(strings.Join(r.Warnings, "\n"), part) {
		w.Fatalf("the warnings are %q, want one with %q", r.Warnings, part)
	}
}

func (w *world) tableNames() []string {
	w.Helper()
	conn := w.dst.Connect(w.T)
	defer conn.Close()
	tables, err := conn.Tables(w.Context(), "", nil)
	if err != nil {
		w.Fatal(err)
	}
	var names []string
	for _, table := range tables {
		names = append(names, table.Table)
	}
	return names
}

func (w *world) wantNoWorkTables() {
	w.Helper()
	for _, name := range w.tableNames() {
		if upper := strings.ToUpper(name); strings.HasPrefix(upper, "C$_") || strings.HasPrefix(upper, "I$_") {
			w.Fatalf("the work table %s is left", name)
		}
	}
}

func (w *world) reverse(connections ...string) {
	w.Helper()
	for _, connection := range connections {
		w.reverseWith(workflow.Reversal{Connection: connection})
	}
}

func (w *world) reverseWith(request workflow.Reversal) (models []workflow.Reversed) {
	w.Helper()
	r := workflow.NewRunner()
	defer r.Close()
	project, err := km.Load(w.dir, km.Options{})
	if err == nil {
		models, err = workflow.Reverse(w.Context(), r, project, request)
	}
	if err != nil {
		w.Fatal(err)
	}
	return models
}

// by picks the text for the target's kind of database.
func (w *world) by(sqlite, postgres, oracle string) string {
	return map[dialect.Dialect]string{dialect.SQLite: sqlite, dialect.Postgres: postgres, dialect.Oracle: oracle}[w.dst.Dialect]
}

// needsPostgres skips a test whose target is a PostgreSQL server of an older major version.
func (w *world) needsPostgres(major int) {
	w.Helper()
	if w.dst.IsPostgresBefore(w.T, major) {
		w.Skip("it needs PostgreSQL", major)
	}
}

// firstWithMerge is the first version of PostgreSQL that has MERGE.
const firstWithMerge = 15

// plans renders the project from its files alone.
func (w *world) plans() []*plan.Plan {
	w.Helper()
	project, err := km.Load(w.dir, km.Options{})
	if err != nil {
		w.Fatal(err)
	}
	renderer, mappings, err := workflow.Selection{}.Offline(project)
	if err != nil {
		w.Fatal(err)
	}
	plans, err := renderer.Plans(mappings...)
	if err != nil {
		w.Fatal(err)
	}
	return plans
}
