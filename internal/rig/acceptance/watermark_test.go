package acceptance

import (
	"fmt"
	"testing"

	"km/internal/app/workflow"
	"km/km/dialect"
	"km/runner"
)

const (
	timedColumns = "id <integer>, v <varchar(20)>, changed <timestamp(6)>"
	timedTarget  = "id <integer> not null primary key, v <varchar(20)>, changed <timestamp(6)>"
)

// at spells a row that was changed at some minute.
func at(id int, v string, minute int) string {
	return fmt.Sprintf("%d|%s|2024-03-01 10:%02d:00", id, v, minute)
}

// stamped loads rows 1 to 5, which were changed ten minutes apart.
func (w *world) stamped(target string, lines ...string) {
	w.Helper()
	w.tables(timedColumns, target)
	w.mapping(lines...)
	w.source(at(1, "v", 0), at(2, "v", 10), at(3, "v", 20), at(4, "v", 30), at(5, "v", 40))
	w.goes(runner.InFull, "empty")
}

func (w *world) put(id int, row string) {
	w.Helper()
	w.src.Exec(w.T, fmt.Sprint("delete from s where id = ", id))
	w.add(w.src, "s", row)
}

func (w *world) wantValues(want ...string) { w.Helper(); w.wantRows("select id, v from t", want...) }

func TestWatermarkReadsFromItsMarkOn(t *testing.T) {
	run := func(w *world) {
		w.stamped(timedTarget, "ikm: incremental-update", "watermark: {column: changed, overlap: 15m}")
		w.put(1, at(1, "unseen", 0))
		w.put(2, at(2, "changed", 50))
		w.add(w.src, "s", at(6, "late", 25), at(7, "equal", 40), "8|none|NULL")
		result := w.goes(runner.ByWatermark, "10:25:00")
		w.wantCounts(result, "read 6 +3 ~1 -0")
		w.wantMatch(result.Reading.Mark, "^2024-03-01 10:50:00$")
		w.wantValues("1|v", "2|changed", "3|v", "4|v", "5|v", "6|late", "7|equal", "8|none")
		w.wantCounts(w.goes(runner.ByWatermark, "10:35:00"), "read 4 +0 ~0 -0")
		w.wantCounts(w.goes(runner.InFull, "--full", inFull), "read 8 +0 ~1 -0")
	}
	t.Run("apart", func(t *testing.T) { betweenEachPair(t, run) })
	t.Run("alone", func(t *testing.T) { everywhere(t, run) })
}

func TestWatermarkDeletesOnlyKeysThatLeft(t *testing.T) {
	everywhere(t, func(w *world) {
		w.stamped(timedTarget, "watermark: changed")
		w.src.Exec(w.T, "delete from s where id = 1")
		w.put(2, at(2, "changed", 50))
		w.wantCounts(w.goes(runner.ByWatermark, ""), "read 4 +0 ~1 -1")
		w.wantValues("2|changed", "3|v", "4|v", "5|v")

		w.dst.Exec(w.T, "delete from t where id = 3")
		w.wantCounts(w.goes(runner.ByWatermark, ""), "read 4 +1 ~0 -0")
		w.src.Exec(w.T, "delete from s")
		w.refused("source is empty")
	})
}

func TestWatermarkTriesRejectedRowsAgain(t *testing.T) {
	t.Parallel()
	for name, columns := range map[string]string{"loaded": "", "left out": "columns: {changed: {skip: true}}"} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(w *world) {
				w.stamped(timedTarget, "ikm: incremental-update", "watermark: changed", "checks: {good: v <> 'bad'}", "max_rejects: 30%", columns)
				w.put(1, at(1, "bad", 45))
				w.add(w.src, "s", at(6, "v", 50))
				w.rejects(1)
				w.wantWay(w.rejects(1), runner.ByWatermark, "")
				w.put(1, at(1, "mended", 45))
				w.goes(runner.ByWatermark, "")
				w.wantRows("select v from t where id = 1", "mended")
				w.wantRows("select id from e$_t")
			})
		})
	}
}

func TestWatermarkMovesOnlyWithItsRows(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.stamped(timedTarget, "watermark: changed", "max_deletes: 0")
		w.add(w.src, "s", at(6, "v", 45), at(7, "v", 50))
		w.src.Exec(w.T, "delete from s where id = 1")
		w.refused("limit of 0")
		w.wantCounts(w.all("ok", maxDeletes("1"), as(workflow.Preview))[0], "read 6 +2 ~0 -1")
		w.wantCounts(w.goes(runner.ByWatermark, "10:40:00", maxDeletes("1")), "read 6 +2 ~0 -1")
	})
}

func TestWatermarkStartsOver(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.stamped(timedTarget, "ikm: incremental-update", "watermark: changed")
		w.mapping("ikm: incremental-update", "watermark: changed", "columns: {v: upper(v)}")
		w.wantCounts(w.goes(runner.InFull, "has changed"), "read 5 +0 ~5 -0")
		w.target()
		w.wantCounts(w.goes(runner.InFull, "empty"), "read 5 +5 ~0 -0")
		w.source(at(9, "v", 0))
		w.wantCounts(w.goes(runner.InFull, "no row at the last mark"), "read 1 +1 ~0 -0")
	})
}

func TestWatermarkStaysOutOfTheFuture(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.stamped(timedTarget, "watermark: changed")
		w.add(w.src, "s", "6|typo|2204-03-01 10:00:00")
		w.wantMatch(w.goes(runner.ByWatermark, "").Reading.Mark, "^2024")
		w.put(1, at(1, "changed", 50))
		w.wantCounts(w.goes(runner.ByWatermark, ""), "read 6 +0 ~1 -0")
	})
}

func TestWatermarkAppendsEachKeyOnce(t *testing.T) {
	everywhere(t, func(w *world) {
		w.stamped(timedTarget, "ikm: append", "watermark: {column: id, overlap: 2}")
		w.add(w.src, "s", at(7, "v", 0))
		w.wantCounts(w.goes(runner.ByWatermark, "from 3 on"), "read 4 +1 ~0 -0")
		w.add(w.src, "s", at(6, "late", 0))
		w.wantCounts(w.goes(runner.ByWatermark, "from 5 on"), "read 3 +1 ~0 -0")
		w.wantCounts(w.goes(runner.InFull, "", inFull), "read 7 +0 ~0 -0")
	})
}

func TestWatermarkAppendsEachRowOnceWithNoKey(t *testing.T) {
	everywhere(t, func(w *world) {
		lines := []string{"ikm: append", "watermark: changed", "checks: {good: v <> 'bad'}"}
		w.stamped(timedColumns, lines...)
		w.wantCounts(w.goes(runner.ByWatermark, "beyond"), "read 0 +0 ~0 -0")
		w.add(w.src, "s", at(6, "v", 45), at(7, "bad", 47), at(8, "v", 50), at(8, "v", 50))
		w.rejects(1)
		w.rejects(1)
		w.put(7, at(7, "mended", 47))
		w.add(w.src, "s", "9|none|NULL")
		w.wantWarning(w.goes(runner.ByWatermark, "", inFull), "1 row of the source with no changed")
		w.wantValues("1|v", "2|v", "3|v", "4|v", "5|v", "6|v", "7|mended", "8|v", "8|v")
		w.wantRows("select id from e$_t")

		w.mapping(append(lines, "columns: {v: upper(v)}")...)
		w.wantCounts(w.goes(runner.ByWatermark, ""), "read 0 +0 ~0 -0")
		w.mapping("ikm: append", "watermark: id")
		w.refused("cannot tell which are loaded")
	})
}

func TestWatermarkNarrowsTheCopyForAJoin(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.ddl(w.dst, "create table names (code <varchar(20)>, name <varchar(20)>)")
		w.add(w.dst, "names", "v|vee")
		w.tables(timedColumns, timedTarget)
		w.mapping("sources: {S: src.s, N: {table: dst.names, join: left, on: N.code = S.v}}", "ikm: incremental-update",
			"columns: {v: N.name}", "watermark: S.changed")
		w.source(at(1, "v", 0), at(2, "v", 10))
		w.goes(runner.InFull, "")
		w.add(w.src, "s", at(3, "v", 20))
		if copied, _ := rowsOfStep(w.goes(runner.ByWatermark, ""), "Load data (C1)"); copied != 2 {
			w.Fatalf("%d rows were copied, want 2", copied)
		}
		w.wantValues("1|vee", "2|vee", "3|vee")
	})
}

func TestWatermarkIsRefusedWhereItWouldBeWrong(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.tables(timedColumns, timedTarget)
		for setting, cause := range map[string]string{
			"watermark: chnaged":                                                            `no column "chnaged"`,
			"watermark: {column: id, overlap: 15m}":                                         "give a number",
			"watermark: {column: changed, overlap: 15}":                                     "give a unit",
			"watermark: changed\ngroup_by: id\ncolumns: {v: max(v), changed: max(changed)}": "groups or ranks",
		} {
			w.mapping(setting)
			w.stops(cause)
		}
	})
}

func TestWatermarkLeavesOtherModulesAllRows(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.tables(timedColumns, timedTarget)
		w.mapping("ikm: with-deletes", "watermark: changed")
		w.source(at(1, "v", 0), at(2, "v", 10))
		w.wantWay(w.ok(), runner.InFull, "accepts: changes")
		w.wantValues("1|v", "2|v")
	})
}

func TestWatermarkRetriesNoLoadedRowOfTheSameValue(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ddl(w.dst, "create table good (v <varchar(20)>)")
		w.add(w.dst, "good", "v")
		w.stamped(timedColumns, "ikm: append", "watermark: changed", "checks: {known: v in (select G.v from good G)}")
		w.add(w.src, "s", at(6, "v", 45), at(7, "new", 45))
		w.rejects(1)
		w.dst.Exec(w.T, "update t set v = 'edited' where id = 6")
		w.rejects(1)
		w.add(w.dst, "good", "new")
		w.goes(runner.ByWatermark, "")
		w.wantRows("select id, v from t where id > 5", "6|edited", "7|new")
		w.wantRows("select id from e$_t")
	})
}

func TestWatermarkRetriesARowThatTheTargetRounds(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.tables(looseColumns+", n <numeric(9,2)>", keyedColumns+", n <numeric(9,1)>")
		w.mapping("ikm: incremental-update", "watermark: n", "checks: {good: v <> 'bad'}")
		w.source("1|bad|1.26", "2|v|5")
		w.rejects(1)
		w.rejects(1)
	})
}

func TestWatermarkTakesEverySpellingOfATime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.SQLite, dialect.SQLite, false)
	w.tables("id integer, changed datetime, made datetime", "id integer primary key")
	w.mapping("ikm: incremental-update", "watermark: coalesce(changed, made)")
	w.source("1|2024-01-01T10:00:00|NULL", "2|NULL|2204-01-01")
	w.goes(runner.InFull, "")
	w.add(w.src, "s", "3|2024-01-01 11:00:00|NULL", "4|2024-01-01 09:30:00-01|NULL", "5|1717236000|NULL",
		"6|2024-06-01 10:00:00 +0000 UTC|NULL", "7||NULL", "8|2024-01-01 10:30:00+01:00|NULL")
	w.goes(runner.ByWatermark, "")
	w.wantTarget("1", "2", "3", "4", "5", "6", "7")
}

func TestWatermarkWithNoKeyTellsMicrosecondsApart(t *testing.T) {
	everywhere(t, func(w *world) {
		w.stamped(timedColumns, "ikm: append", "watermark: changed")
		want := []string{"1|v", "2|v", "3|v", "4|v", "5|v"}
		for _, moment := range []string{"40:00.000001", "40:00.1231", "40:00.1232", "40:59.9996", "41:00", "41:00.0001"} {
			row := fmt.Sprint(len(want)+1, "|v")
			w.add(w.src, "s", row+"|2024-03-01 10:"+moment)
			w.wantCounts(w.goes(runner.ByWatermark, "beyond"), "read 1 +1 ~0 -0")
			want = append(want, row)
		}
		w.wantValues(want...)
	})
}

func TestWatermarkOfEachVariableWithNoKey(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.settings("variables: {V: a}")
		w.tables(timedColumns, timedColumns)
		w.mapping("ikm: append", "watermark: id", "filter: v = :V", "scope: v = :V")
		w.source(at(1, "a", 0), at(2, "b", 0))
		for _, v := range []string{"a", "b", "a", "b"} {
			w.vars = map[string]string{"V": v}
			w.all("ok")
		}
		w.wantValues("1|a", "2|b")
	})
}
