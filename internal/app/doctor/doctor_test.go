package doctor_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"km/internal/app/doctor"
	"km/internal/app/workflow"
	"km/internal/rig/testdb"
	"km/km"
	"km/km/dialect"
	"km/runner"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

// patient is a project to examine.
type patient struct {
	*testing.T
	dir     string
	options doctor.Options
}

func newPatient(t *testing.T) *patient {
	return &patient{t, t.TempDir(), doctor.Options{Drivers: workflow.Drivers()}}
}

func (p *patient) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *patient) write(name, format string, args ...any) {
	p.Helper()
	p.must(workflow.WriteFile(filepath.Join(p.dir, name), fmt.Appendf(nil, format, args...)))
}

// loading makes a project that syncs src.items, on SQLite, into dw.items. more is further settings of dw.
func loading(t *testing.T, target *testdb.Database, more string) *patient {
	p, source := newPatient(t), testdb.New(t, dialect.SQLite)
	source.Exec(t, "create table items (id integer primary key, name varchar(20))", "insert into items values (1, 'secret row')")
	p.write("km.yaml", "connections:\n  src: {url: %q}\n  dw: {url: %q, %s}\n", source.URL, target.URL, more)
	p.write("mappings/items.yaml", "{source: src.items, target: dw.items, ikm: sync}")
	return p
}

func createItems(t *testing.T, db *testdb.Database, name string) {
	d := db.Dialect
	db.Exec(t, fmt.Sprintf("create table %s (id %s not null primary key, name %s)", name, d.IntegerType(), d.TextType(20)))
}

func (p *patient) project() *km.Project {
	p.Helper()
	project, err := km.Load(p.dir, km.Options{})
	p.must(err)
	return project
}

func (p *patient) examine() *doctor.Report {
	p.Helper()
	report, err := doctor.Examine(p.Context(), p.project(), p.options)
	p.must(err)
	return report
}

// run loads the project, and returns the first mapping's error.
func (p *patient) run() error {
	r := workflow.NewRunner()
	defer r.Close()
	report, err := workflow.Do(p.Context(), r, p.project(), workflow.Request{})
	if err != nil {
		return err
	}
	for _, result := range report.Mappings {
		if result.Status != runner.OK {
			return fmt.Errorf("%s: %s: %w", result.Name, result.Status, result.Err)
		}
	}
	return nil
}

func spell(report *doctor.Report) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(report) // it holds only text and numbers
	return text.String()
}

func (p *patient) check(report *doctor.Report, connection, name string) doctor.Check {
	p.Helper()
	for _, c := range report.Connections {
		if i := slices.IndexFunc(c.Checks, func(check doctor.Check) bool { return check.Name == name }); c.Name == connection && i >= 0 {
			return c.Checks[i]
		}
	}
	p.Fatalf("%s has no check %q in %s", connection, name, spell(report))
	return doctor.Check{}
}

// want fails unless a check has the verdict, and each of the parts in its words.
func (p *patient) want(report *doctor.Report, connection, name string, verdict doctor.Verdict, parts ...string) {
	p.Helper()
	check := p.check(report, connection, name)
	words := strings.Join(slices.Concat([]string{check.Summary}, check.Faults, check.Notes, check.Remedy), "\n")
	if check.Verdict != verdict || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(words, part) }) {
		p.Errorf("%s of %s is %s:\n%s\nwant %s with %q", name, connection, check.Verdict, words, verdict, parts)
	}
	if verdict == doctor.Failed && report.Verdict != doctor.Failed {
		p.Errorf("%s has failed, and the verdict is %s", name, report.Verdict)
	}
}

func (p *patient) wantHealthy(report *doctor.Report) {
	p.Helper()
	for _, c := range report.Connections {
		for _, check := range append(c.Checks, report.Mappings) {
			if check.Verdict == doctor.Failed || check.Verdict == doctor.Warning {
				p.Errorf("%s: %+v", c.Name, check)
			}
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// contents lists each table of a schema with its rows, and for SQLite what lies beside the file.
func contents(t *testing.T, db *testdb.Database, schemaName string) (all []string) {
	t.Helper()
	tables, err := db.Connect(t).Tables(t.Context(), schemaName, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range tables {
		all = append(all, fmt.Sprint(table.Table, db.Rows(t, "select * from "+table.SQL(db.Dialect))))
	}
	if path, isFile := strings.CutPrefix(db.URL, "sqlite:"); isFile {
		beside, _ := filepath.Glob(path + "*")
		locks, _ := filepath.Glob(path + "*/*")
		all = slices.Concat(all, beside, locks)
	}
	return all
}

// as makes a login that may only log in.
func as(t *testing.T, admin *testdb.Database) (login string, db *testdb.Database) {
	login = admin.Dialect.Fold("u_" + strings.ToLower(rand.Text()[:8]))
	if admin.Dialect == dialect.Postgres {
		admin.Exec(t, "create role "+login+" login password 'open-sesame'")
	} else {
		admin.Exec(t, "create user "+login+` identified by "open-sesame"`, "grant create session to "+login)
	}
	address, err := url.Parse(admin.URL)
	if err != nil {
		t.Fatal(err)
	}
	address.User = url.UserPassword(login, "open-sesame")
	return login, &testdb.Database{Dialect: admin.Dialect, URL: address.String(), Open: admin.Open}
}

func onEachDatabase(t *testing.T, test func(*testing.T, *testdb.Database)) {
	for _, d := range testdb.Dialects() {
		t.Run(string(d), func(t *testing.T) {
			t.Parallel()
			test(t, testdb.New(t, d))
		})
	}
}

func TestHealthyTargetIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, db *testdb.Database) {
		createItems(t, db, "items")
		p := loading(t, db, "")
		for _, when := range []string{"before the first run", "after it"} {
			before, report := contents(t, db, ""), p.examine()
			p.wantHealthy(report)
			for _, name := range []string{"privileges", "tables", "types", "sync", "sync of types", "lock", "cancel", "cleanup"} {
				p.want(report, "dw", name, doctor.Passed)
			}
			equal(t, "the database "+when, contents(t, db, ""), before)
			if strings.Contains(spell(report), "secret row") {
				t.Error("the report shows a row")
			}
			p.must(p.run())
		}
	})
}

func TestCancelledExamRemovesItsTables(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, db *testdb.Database) {
		createItems(t, db, "items")
		before := contents(t, db, "")
		for _, moment := range []string{"set V1", "'U'"} { // in a round trip, and in a run
			p := loading(t, db, "")
			ctx, cancel := context.WithCancel(t.Context())
			p.tamper(db.Dialect, faulty{sending: func(sql string) {
				if strings.Contains(sql, moment) && strings.Contains(strings.ToUpper(sql), "KM0") {
					cancel()
				}
			}})
			if _, err := doctor.Examine(ctx, p.project(), p.options); err == nil || err.Error() != context.Canceled.Error() {
				t.Errorf("got %v, want only the cancellation", err)
			}
			cancel()
			equal(t, "the database", contents(t, db, ""), before)
		}
	})
}

func TestSourceIsOnlyRead(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, func(t *testing.T, db *testdb.Database) {
		createItems(t, db, "items")
		p := newPatient(t)
		p.write("km.yaml", "connections:\n  src: {url: %q}\n  spare: {url: %[1]q}\n  dw: {url: 'sqlite:new.db'}\n", db.URL)
		p.write("mappings/items.yaml", "{source: src.items, target: dw.items, create: true}")
		p.tamper(db.Dialect, faulty{onlyAt: db.URL, sending: func(sql string) {
			if !strings.HasPrefix(sql, "select") && !strings.HasPrefix(sql, "with") {
				t.Errorf("sent %.80s", sql)
			}
		}})
		report := p.examine()
		p.wantHealthy(report)
		p.want(report, "src", "types", doctor.Passed, "with no table")
		p.want(report, "src", "sync", doctor.NotTried, "nothing on a source")
		p.want(report, "spare", "lock", doctor.NotTried, "--as-target")
		p.want(report, "dw", "sync", doctor.Passed)
		if made, _ := filepath.Glob(filepath.Join(p.dir, "new.db*")); made != nil {
			t.Errorf("%s are left", made)
		}
	})
}

func TestOneBrokenThingHidesNoOther(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, dialect.SQLite)
	createItems(t, db, "items")
	createItems(t, db, "stale")
	db.Exec(t, "create table taken (id integer primary key)", `create table "I$_taken" (id integer)`)
	p := newPatient(t)
	p.write("km.yaml", "connections:\n  db: {url: %q}\n  unset: {url: '${KM_NO_SUCH_URL}', dialect: oracle}\n"+
		"  out: {url: 'sqlite:out.db'}\n  old: {url: 'sqlite:old.db'}", db.URL)
	for name, text := range map[string]string{
		"good":     "{source: db.items, target: out.items, create: true}",
		"misspelt": "{source: db.items, target: db.stale, ikm: synk}",
		"cut_off":  "{source: unset.*, target: out.erp_*, create: true}",
		"lost":     "{source: db.gone, target: out.gone, create: true}",
		"query":    "{source: db.items, target: out.some, create: true, filter: 'no_such_function(id) = 1'}",
		"taken":    "{source: db.items, target: db.taken}",
	} {
		p.write("mappings/"+name+".yaml", "%s", text)
	}
	report := p.examine()
	faults := strings.Join(report.Mappings.Faults, "\n")
	for _, part := range []string{`"synk"`, "db.gone does not exist", "cut_off cannot be read from unset"} {
		if !strings.Contains(faults, part) {
			t.Errorf("no %q in:\n%s", part, faults)
		}
	}
	p.want(report, "unset", "login", doctor.Failed, "KM_NO_SUCH_URL is not set")
	p.want(report, "old", "login", doctor.Warning, "does not exist")
	p.want(report, "db", "tables", doctor.Failed, "query: no such function", "taken: km has never run for db.taken")
	p.want(report, "db", "sync", doctor.Passed)
	p.want(report, "out", "sync", doctor.Passed)
}

func TestTableThatHasLeftItsModel(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, dialect.Postgres)
	createItems(t, db, "items")
	p, r := loading(t, db, ""), workflow.NewRunner()
	defer r.Close()
	_, err := workflow.Reverse(t.Context(), r, p.project(), workflow.Reversal{Connection: "dw"})
	p.must(err)
	db.Exec(t, "alter table items alter name type varchar(5)")
	p.want(p.examine(), "dw", "tables", doctor.Failed, "differs from its model", "km reverse dw items")
}

func TestTablesOfAKilledExamAreNamedAndSpared(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, dialect.SQLite)
	for _, name := range []string{"items", "KM0ABCDEFG_1", "KM0_OF_THE_USER"} {
		createItems(t, db, name)
	}
	before, p := contents(t, db, ""), loading(t, db, "")
	report := p.examine()
	p.want(report, "dw", "cleanup", doctor.Warning)
	equal(t, "remedy", p.check(report, "dw", "cleanup").Remedy, []string{"drop table KM0ABCDEFG_1"})
	equal(t, "the database", contents(t, db, ""), before)
}

func TestBehindAPooler(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, dialect.Postgres)
	createItems(t, db, "items")
	p := loading(t, db.Pooled(t, "pool_mode = transaction"), "")
	report := p.examine()
	p.wantHealthy(report)
	p.want(report, "dw", "pooler", doctor.Passed, "found")
}
