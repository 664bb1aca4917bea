package acceptance

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"km/internal/app/workflow"
	"km/internal/rig/testdb"
	"km/runner"
	"km/runner/driver"
)

// history plays random moves on a source and on two equal targets. One is loaded by its marks, and the other with --full.
type history struct {
	*world
	random *rand.Rand
	open   []driver.Conn
	rounds int
}

var twins = []string{"by_marks", "in_full"}

// TestMarksGiveWhatAFullComparisonDoes has a server to itself, and runs one history at a time, so that marks are as late as they can be.
func TestMarksGiveWhatAFullComparisonDoes(t *testing.T) {
	t.Parallel()
	server := testdb.NewCluster(t)
	if err := server.Exec("postgres", "create database erp", "create database dw"); err != nil {
		t.Fatal(err)
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		for i, ikm := range []string{"sync", "incremental-update", "soft-delete", "scd2"} {
			t.Run(fmt.Sprintf("%s/%d", ikm, seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(seed), uint64(i)))
				w := worldOn(t, testdb.At(server.URL(pick(random, "erp", "dw"))), testdb.At(server.URL("dw")))
				w.ikm = ikm
				(&history{world: w, random: random}).play()
			})
		}
	}
}

func (h *history) setUp() {
	for _, db := range []*testdb.Database{h.src, h.dst} {
		db.Exec(h.T, "drop schema public cascade", "create schema public")
	}
	h.src.Exec(h.T, "create type mood as enum ('m')")
	if h.random.IntN(2) == 0 {
		h.src.Exec(h.T, "create table s (id integer unique, v varchar(20), n integer, m mood)")
	} else {
		h.src.Exec(h.T, "create table s (id integer unique, v varchar(20), n integer, m mood) partition by list (id)",
			"create table s0 partition of s for values in (1, 2, 3, 4, 5)", "create table s1 partition of s default")
	}
	h.src.Exec(h.T, "insert into s select i, 'v', i, 'm' from generate_series(1, 30) i")
	lines, more := []string{"key: id", "max_deletes: 100%", "max_updates: 100%"}, ", primary key (id)"
	switch h.ikm {
	case "soft-delete":
		lines, more = append(lines, `options: {FLAG_COLUMN: mark, TIME_COLUMN: ""}`, "columns: {m: {skip: true}}"), more+", mark text"
	case "scd2":
		lines, more = append(lines, "options: {CLOSE_MISSING: true}", "columns: {mark: {scd: current}}"), ", mark integer"
	case "sync":
		lines = append(lines, pick(h.random, "", "columns: {m: {skip: true}}", "filter: n < 35\nscope: all", "options: {UPDATE: false}"))
	}
	h.dst.Exec(h.T, "create table p (v varchar(20) primary key)", "insert into p values ('v'), ('a')")
	for _, twin := range twins {
		h.dst.Exec(h.T, "create table "+twin+" (id integer not null, v varchar(20) references p, n integer check (n <> 13), m text"+more+")")
		h.named(twin, append(slices.Clone(lines), "target: dst."+twin)...)
	}
}

func (h *history) play() {
	h.setUp()
	const rounds = 25
	byMarks := 0
	for h.rounds = range rounds {
		for range h.random.IntN(4) {
			h.move()
		}
		results := make([]*runner.Result, len(twins))
		for i, twin := range twins {
			report, err := h.attempt(h.Context(), only(twin), func(r *workflow.Request) { r.Full = twin == "in_full" })
			if err != nil || !report.Mappings[0].Status.Done() {
				h.Fatalf("round %d, %s: %v %+v", h.rounds, twin, err, report)
			}
			results[i] = report.Mappings[0]
		}
		if results[0].Totals != results[1].Totals {
			h.Fatalf("round %d: %+v by %+v, and %+v in full", h.rounds, results[0].Totals, results[0].Reading, results[1].Totals)
		}
		h.wantRows("select * from by_marks", h.dst.Rows(h.T, "select * from in_full")...)
		h.wantRows("select id, odi_cons_type from e$_by_marks", h.dst.Rows(h.T, "select id, odi_cons_type from e$_in_full")...)
		if results[0].Reading.Way == runner.ByMarks {
			byMarks++
		}
	}
	if h.endTransactions(); byMarks < rounds/3 {
		h.Fatalf("only %d of %d runs went by the marks", byMarks, rounds)
	}
}

func (h *history) move() {
	switch r := h.random; r.IntN(16) {
	case 0, 1, 2, 3, 4, 5:
		h.try(h.src, h.change("s"))
	case 6, 7:
		edit := h.change("TWIN")
		h.try(h.dst, strings.ReplaceAll(edit, "TWIN", twins[0]), strings.ReplaceAll(edit, "TWIN", twins[1]))
	case 8:
		h.leaveOpen(h.src, "savepoint a", h.change("s"), "release a", "savepoint b", h.change("s"), "rollback to b", h.change("s"))
	case 9: // on a key that no run waits for
		insert := fmt.Sprintf("insert into %%s (id, v) values (%d, 'v')", 100+h.rounds)
		h.leaveOpen(h.dst, "savepoint a", fmt.Sprintf(insert, twins[0]), fmt.Sprintf(insert, twins[1]))
	case 10, 11:
		h.endTransactions()
	case 12:
		h.src.Exec(h.T, pick(r, "vacuum (skip_locked) s", "vacuum (freeze, skip_locked) s"))
		h.dst.Exec(h.T, "vacuum (freeze, skip_locked) by_marks")
	case 13:
		h.try(h.dst, pick(r, "insert into p values ('b')", "insert into p values ('c')"))
	case 14:
		h.alter()
	case 15:
		h.kill()
	}
}

func (h *history) change(table string) string {
	r := h.random
	id, other := 1+r.IntN(40), 1+r.IntN(40)
	writes := []string{
		fmt.Sprintf("insert into %s (id, v, n) select %d, 'v', %d where not exists (select from %[1]s where id = %[2]d)", table, id, other),
		fmt.Sprintf("delete from %s where id = %d", table, id),
		fmt.Sprintf("update %s set v = '%s' where id = %d", table, pick(r, "a", "b", "c", "v"), id),
		fmt.Sprintf("update %s set n = %d where id between %d and %[3]d + 2", table, pick(r, 13, other, other), id),
		fmt.Sprintf("update %s set id = %d where id = %d and not exists (select from %[1]s where id = %[2]d)", table, other, id),
		fmt.Sprintf("update %s set v = v where id > %d", table, id),
	}
	if r.IntN(12) == 0 {
		return pick(r, "insert into "+table+" (v) values ('v')", "delete from "+table+" where id is null")
	}
	return pick(r, writes...)
}

// begin runs statements in a transaction, and returns nil if the database refuses one or it would have to wait.
func (h *history) begin(db *testdb.Database, statements []string) driver.Conn {
	conn := h.inTransaction(db, "set local lock_timeout = 1")
	for _, sql := range statements {
		if _, err := conn.Exec(h.Context(), driver.Statement{SQL: sql}); driver.KindOf(err) == "" && err != nil {
			h.Fatalf("%s: %v", sql, err)
		} else if err != nil {
			conn.Close()
			return nil
		}
	}
	h.Logf("round %d: %s", h.rounds, strings.Join(statements, "; "))
	return conn
}

func (h *history) try(db *testdb.Database, statements ...string) {
	if conn := h.begin(db, statements); conn != nil {
		h.commit(conn)
		conn.Close()
	}
}

func (h *history) leaveOpen(db *testdb.Database, statements ...string) {
	if conn := h.begin(db, statements); conn != nil {
		h.open = append(h.open, conn)
	}
}

func (h *history) endTransactions() {
	for _, conn := range h.open {
		if h.random.IntN(4) > 0 {
			h.commit(conn)
		}
		conn.Close()
	}
	h.open = nil
}

func (h *history) alter() {
	h.endTransactions()
	label := h.src.Rows(h.T, "select enum_first(null::mood)")[0]
	h.src.Exec(h.T, pick(h.random,
		[]string{fmt.Sprintf("alter type mood rename value '%s' to '%[1]sm'", label)},
		[]string{"alter table s drop n", fmt.Sprint("alter table s add n integer default ", h.rounds)},
		[]string{"alter table s alter n type integer using n + 1"},
		[]string{"vacuum full s"},
	)...)
}

// kill ends the connections of a run with marks, behind one of its steps.
func (h *history) kill() {
	ctx, cancel := context.WithCancel(h.Context())
	defer cancel()
	step := pick(h.random, "Read the marks", "Load changed rows", "Delete previous errors")
	_, err := h.attempt(ctx, only(twins[0]), after(step, func() {
		h.dst.Exec(h.T, "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'km by_marks'")
		cancel()
	}))
	if err != nil {
		h.Fatal(err)
	}
	if ctx.Err() == nil { // the run had no such step
		_, _ = h.attempt(h.Context(), only(twins[1]), inFull) // the next round shows whether both went alike
	}
}
