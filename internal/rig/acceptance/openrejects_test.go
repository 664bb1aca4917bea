package acceptance

import (
	"testing"

	"km/internal/app/workflow"
	"km/km"
)

const requiredColumns = "id <integer> not null primary key, v <varchar(20)> not null"

func (w *world) wantErrors(want ...string) {
	w.Helper()
	w.wantRows("select id from e$_t", want...)
}

// readFrom makes mapping m read the rows behind a mark.
func (w *world) readFrom(mark string) {
	w.settings("variables: {LAST_ID: {default: " + mark + "}}")
	w.mapping("ikm: incremental-update", "filter: id > :LAST_ID")
}

func TestRejectBehindAWatermarkStaysUntilItLoads(t *testing.T) {
	everywhere(t, func(w *world) {
		w.tables(looseColumns, requiredColumns)
		w.source("1|a", "2|NULL", "3|c")
		w.readFrom("0")
		w.rejects(1)
		w.rejects(1)
		w.wantErrors("2")

		w.readFrom("3")
		w.wantWarning(w.ok(), "still holds 1 row")
		w.wantErrors("2")

		w.source("1|a", "2|b", "3|c", "4|NULL")
		if result := w.rejects(1); result.OpenRejects != 1 {
			w.Fatalf("%d rejects are open, want 1", result.OpenRejects)
		}
		w.wantErrors("2", "4")

		w.readFrom("1")
		w.rejects(1)
		w.wantErrors("4")
		w.wantTarget("1|a", "2|b", "3|c")
	})
}

func TestRejectLeavesWhenItLoadsIntoAnEmptyTarget(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.tables(looseColumns, requiredColumns)
		w.source("1|NULL", "2|NULL")
		w.readFrom("0")
		w.rejects(2)
		w.source("1|NULL", "2|b")
		w.readFrom("1")
		w.ok()
		w.wantErrors("1")
	})
}

func TestRejectWithNoKeyIsKnownByItsValues(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.tables(looseColumns, "id <integer>, v <varchar(3)> not null")
		w.source("1|NULL", "2|too long", "3|NULL")
		w.settings("variables: {LAST_ID: {default: 0}}")
		w.mapping("ikm: append", "source: {connection: src, query: 'select id, v from s where id > :LAST_ID'}")
		w.rejects(3)
		w.vars = map[string]string{"LAST_ID": "1"}
		w.rejects(2)
		w.wantErrors("1", "2", "3")
	})
}

func TestRejectOutsideTodaysScopeStays(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.tables(looseColumns, requiredColumns)
		w.source("1|NULL", "5|NULL", "6|f")
		w.settings("variables: {LOW: {default: 0}}")
		w.mapping("filter: id > :LOW", "scope: id > :LOW")
		w.rejects(2)
		w.vars = map[string]string{"LOW": "3"}
		w.source("1|NULL", "6|f")
		w.ok()
		w.wantErrors("1")
	})
}

func TestRejectStaysThroughARefusedRun(t *testing.T) {
	everywhere(t, func(w *world) {
		w.tables(looseColumns, requiredColumns)
		w.source("1|a", "2|NULL", "3|NULL", "4|NULL")
		w.rejects(3)
		w.source("2|b", "3|NULL")
		w.refused("would delete", maxDeletes("0"))
		w.wantErrors("2", "3", "4")
		w.rejects(1)
		w.wantErrors("3")
	})
}

func TestDroppingRejectsSparesOtherMappings(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.tables(looseColumns, requiredColumns)
		w.source("1|NULL", "5|NULL")
		w.readFrom("3")
		w.named("other", "ikm: incremental-update", "filter: id < 3")
		w.all("rejects rejects")
		project, err := km.Load(w.dir, km.Options{})
		if err != nil {
			w.Fatal(err)
		}
		r := workflow.NewRunner()
		defer r.Close()
		found, err := workflow.FindRejects(w.Context(), r, project, workflow.Selection{Names: []string{"m"}})
		if err != nil {
			w.Fatal(err)
		}
		if dropped, err := found[0].Drop(w.Context()); err != nil || dropped != 1 {
			w.Fatalf("%d rows were dropped, want 1: %v", dropped, err)
		}
		w.wantErrors("1")
		w.wantRows("select count(*) from snp_check_tab", "1")
	})
}

func TestRejectLeavesWhenItsRowIsAgainAsTheTargetHasIt(t *testing.T) {
	everywhere(t, func(w *world) {
		w.tables(looseColumns, requiredColumns)
		w.settings("variables: {LAST_ID: {default: 0}}")
		for _, scope := range []string{"", "scope: id > :LAST_ID"} {
			w.mapping("ikm: incremental-update", "filter: id > :LAST_ID", scope)
			w.target("1|a", "2|b")
			w.source("1|a", "2|NULL")
			w.rejects(1)
			w.source("1|a", "2|b")
			w.ok()
			w.wantErrors()
		}
	})
}
