package verify_test

import (
	"slices"
	"strings"
	"testing"

	"km/internal/testdb"
	"km/internal/verify"
)

func TestConnectionIsLeftAsItWas(t *testing.T) {
	const module = `
extends: sync
steps:
  - {name: Create archive, ignore: exists, sql: 'create table {{getTable "TARG_NAME"}}_ARC (N integer)'}
  - {name: Archive, after: Insert new rows, sql: 'insert into {{getTable "TARG_NAME"}}_ARC values (#IDS_NEXTVAL)'}
  - {name: Purge log, after: Archive, sql: delete from AUDIT_LOG}
  - {name: Drop log, phase: cleanup, ignore: not-found, sql: drop table AUDIT_LOG}`
	for _, d := range testdb.Dialects() {
		t.Run(string(d), func(t *testing.T) {
			t.Parallel()
			db := testdb.New(t, d)
			db.Exec(t, "create table AUDIT_LOG (N integer)", "insert into AUDIT_LOG values (7)")
			report := trial{module: module, settings: "sequences: {IDS: {connection: dw}}", target: db}.expect(t, verify.NotRun)
			var withheld []string
			for _, obstacle := range report.NotRun {
				withheld = append(withheld, obstacle.Step)
			}
			if want := []string{"Purge log", "Drop log"}; !slices.Equal(withheld, want) {
				t.Errorf("not run: %v, want %q", report.NotRun, want)
			}
			if got, want := checkNamed(t, report, "change").Does, "1 inserted, 2 updated"; got != want {
				t.Errorf("the other steps did %q, not %q", got, want)
			}

			tables, err := db.Connect(t).Tables(t.Context(), "", nil)
			if err != nil {
				t.Fatal(err)
			}
			for _, table := range tables {
				name := strings.ToUpper(table.Table)
				want, expected := map[string]string{"AUDIT_LOG": "1", "KM_FORMAT": "1", "KM_RUNS": "0", "KM_TARGETS": "0", "KM_SEQUENCES": "0", "KM_LOCKS": "0"}[name]
				if got := db.Rows(t, "select count(*) from "+table.SQL(d))[0]; !expected || got != want {
					t.Errorf("%s is left with %s rows", name, got)
				}
			}
			if got := db.Rows(t, "select N from AUDIT_LOG"); !slices.Equal(got, []string{"7"}) {
				t.Errorf("the user's table holds %q", got)
			}
		})
	}
}
