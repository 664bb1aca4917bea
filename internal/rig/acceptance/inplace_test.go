package acceptance

import (
	"testing"

	"km/internal/rig/testdb"
	"km/km/dialect"
)

func onOneServer(t *testing.T, run func(*world)) {
	t.Helper()
	t.Parallel()
	for _, d := range testdb.Dialects() {
		t.Run(string(d), func(t *testing.T) { run(newWorld(t, d, d, true)) })
	}
}

func TestOneServerStagesOnlyWhatDiffers(t *testing.T) {
	onOneServer(t, func(w *world) {
		w.tables(keyedColumns, keyedColumns)
		w.src.Exec(w.T, "create view sv as select * from s")
		for _, source := range []string{"source: src.s", "source: src.sv"} {
			w.mapping(source)
			w.target(numbered(1, 30)...)
			w.source(append(numbered(3, 31), "2|NULL")...)
			result := w.all("ok", inFull)[0]
			w.wantCounts(result, "read 30 +1 ~1 -1")
			w.wantInStep()
			if staged, _ := rowsOfStep(result, "Load data"); staged != 4 {
				w.Fatalf("%s staged %d rows, want the three differences and the tally", source, staged)
			}
		}
	})
}

func TestOneServerBelievesOnlyTheLiveConstraint(t *testing.T) {
	onOneServer(t, func(w *world) {
		w.tables(keyedColumns, keyedColumns)
		w.reverse("src")
		w.ddl(w.src, "drop table s", "create table s ("+looseColumns+")")
		w.target("1|v")
		w.source("1|v", "1|other")
		for _, w.ikm = range []string{"sync", "with-deletes"} {
			w.mapping()
			w.rejects(2)
			w.wantTarget("1|v")
		}
	})
}

func TestOneServerComparesWhateverTheCollations(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.Postgres, dialect.Postgres, true)
	w.tables(`id text collate "C" primary key, v text collate "C"`, `id text collate "POSIX" primary key, v text collate "POSIX"`)
	w.target("a|x", "b|x")
	w.source("a|X")
	w.wantCounts(w.ok(), "read 1 +0 ~1 -1")
}

func TestOneServerTakesAnyColumnName(t *testing.T) {
	onOneServer(t, func(w *world) {
		columns := "\"i\nd\" <integer> not null primary key, \"v\nw\" <varchar(20)>"
		w.tables(columns, columns)
		w.target(numbered(1, 20)...)
		w.source(append(numbered(3, 21), "2|new")...)
		w.wantCounts(w.ok(), "read 20 +1 ~1 -1")
	})
}

func TestOneServerAvoidsNestedLoopsForJustOneStatement(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.Postgres, dialect.Postgres, true)
	w.tables(keyedColumns, keyedColumns+", later text default current_setting('enable_nestloop')")
	w.src.Exec(t, "create view sv as select id, current_setting('enable_nestloop')::varchar(20) as v from s")
	w.mapping("source: src.sv")
	w.target("1|v|on")
	w.source("1|v", "2|v")
	w.ok()
	w.wantTarget("1|off|on", "2|off|on")
}
