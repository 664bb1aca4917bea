package acceptance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"km/internal/app/workflow"
	"km/km/dialect"
)

// dated keeps the history of v, and overwrites note. The source has each row's day.
func (w *world) dated(more ...string) {
	w.tables("id <integer>, v <varchar(9)>, note <varchar(9)>, at <timestamp(6)>",
		"id <integer>, v <varchar(9)>, note <varchar(9)>, since <timestamp(6)>, until <timestamp(6)>, latest <integer>, primary key (id, since)")
	w.mapping(append(more, "ikm: scd2",
		"columns: {note: {scd: overwrite}, since: {scd: start, expr: at}, until: {scd: end}, latest: {scd: current}}")...)
}

// days spells each @N as that day of January 2020.
func days(list ...string) (spelled []string) {
	for _, row := range list {
		values := strings.Split(row, "|")
		for i, value := range values {
			if day, isDay := strings.CutPrefix(value, "@"); isDay {
				values[i] = fmt.Sprintf("2020-01-%02s 00:00:00", day)
			}
		}
		spelled = append(spelled, strings.Join(values, "|"))
	}
	return spelled
}

func TestVersionsOfOneLoadBecomePeriods(t *testing.T) {
	everywhere(t, func(w *world) {
		w.dated()
		w.source(days("1|c|n|@7", "1|a|n|@1", "1|b|first|@3", "1|b|second|@5", "2|x|n|@2")...)
		w.ok()
		w.wantTarget(days("1|a|n|@1|@3|0", "1|b|second|@3|@7|0", "1|c|n|@7|NULL|1", "2|x|n|@2|NULL|1")...)

		w.add(w.src, "s", days("1|c|third|@8", "1|a|n|@9", "2|y|n|@4", "2|x|n|@6")...)
		w.wantCounts(w.all("ok", as(workflow.Preview))[0], "read 9 +3 ~3 -0")
		w.wantCounts(w.ok(), "read 9 +3 ~3 -0")
		w.wantTarget(days("1|a|n|@1|@3|0", "1|b|second|@3|@7|0", "1|c|third|@7|@9|0", "1|a|n|@9|NULL|1",
			"2|x|n|@2|@4|0", "2|y|n|@4|@6|0", "2|x|n|@6|NULL|1")...)
	})
}

func TestOlderVersionIsRejected(t *testing.T) {
	everywhere(t, func(w *world) {
		w.dated()
		w.source(days("1|a|n|@5", "2|a|n|@5", "3|a|n|@5")...)
		w.ok()
		w.source(days("1|older|n|@4", "2|mended|n|@5", "3|a|n|@6", "4|a|n|NULL", "5|a|n|@1", "5|b|n|@1")...)
		w.rejects(4)
		w.wantRows("select odi_err_mess from e$_t where id = 1", "the version is older than the latest one that the target has")
		w.wantTarget(days("1|a|n|@5|NULL|1", "2|mended|n|@5|NULL|1", "3|a|n|@5|NULL|1")...)
	})
}

func TestKeyThatIsBackGoesByTheSourcesDates(t *testing.T) {
	everywhere(t, func(w *world) {
		w.dated("options: {CLOSE_MISSING: true, FIRST_START: 1900-01-01}")
		w.source(days("1|a|n|@5", "2|a|n|@5", "2|b|n|@6")...)
		w.ok()
		w.source(days("1|a|n|@5")...)
		w.wantCounts(w.ok(), "read 1 +0 ~0 -1")
		w.source(days("2|a|n|@5", "2|c|n|@7")...)
		w.wantCounts(w.ok(), "read 2 +1 ~1 -1")
		w.source(days("1|a|n|@5", "2|c|n|@7")...)
		w.wantCounts(w.ok(), "read 2 +0 ~1 -0")
		w.source(days("1|a|new|@5", "2|c|n|@7")...)
		w.ok()
		const first = "1900-01-01 00:00:00"
		w.wantTarget(days("1|a|new|"+first+"|NULL|1", "2|a|n|"+first+"|@6|0", "2|b|n|@6|@7|0", "2|c|n|@7|NULL|1")...)

		w.source(days("1|a|new|@5", "2|b|n|@6")...)
		w.rejects(1)
	})
}

func TestFirstStartWithTheRunsTime(t *testing.T) {
	everywhere(t, func(w *world) {
		w.tables(looseColumns, "id <integer>, v <varchar(9)>, since <timestamp(6)>, until <timestamp(6)>")
		w.mapping("ikm: scd2", "key: id", "columns: {since: {scd: start}, until: {scd: end}}", "options: {FIRST_START: 1900-01-01}")
		w.source("1|a")
		w.ok()
		w.source("1|b", "2|c")
		w.ok()
		w.wantRows("select v from t where since = (select min(since) from t)", "a", "c")
		w.wantRows("select a.v, b.v from t a, t b where a.until = b.since", "a|b")
	})
}

// However a log is cut into nights, and whether or not it is read again, the history is that of one load.
func TestHistoryDoesNotDependOnTheNights(t *testing.T) {
	everywhere(t, func(w *world) {
		random := rand.New(rand.NewPCG(18, 3))
		w.dated()
		var log []string
		for day := 1; day <= 24; day++ {
			for id := 1; id <= 6; id++ {
				if random.IntN(2) == 0 {
					log = append(log, days(fmt.Sprintf("%d|%c|%c|@%d", id, 'a'+random.IntN(2), 'x'+random.IntN(2), day))...)
				}
			}
		}
		w.source(log...)
		w.ok()
		want := w.dst.Rows(w.T, "select * from t")
		for _, keepsPast := range []bool{true, false} {
			w.target()
			for from, to := 0, 0; to < len(log); from = to {
				if to = min(to+1+random.IntN(25), len(log)); keepsPast {
					from = 0
				}
				w.source(log[from:to]...)
				w.ok()
			}
			w.wantTarget(want...)
		}
	})
}

func TestEffectiveDatesOfSQLiteAreOrderedAsTimes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.SQLite, dialect.SQLite, false)
	w.dated()
	w.source("1|a|n|2024-10-27 02:30:00+02:00", "1|b|n|2024-10-27T02:10:00+01:00")
	w.ok()
	w.wantTarget("1|a|n|2024-10-27 00:30:00|2024-10-27 01:10:00|0", "1|b|n|2024-10-27 01:10:00|NULL|1")
}

func TestLogCanBeReadAgainWithANewColumn(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.dated("evolve: true")
		w.source(days("1|a|n|@1", "1|b|n|@2")...)
		w.ok()
		w.ddl(w.src, "alter table s add more <integer> default 5")
		w.wantCounts(w.ok(), "read 2 +0 ~1 -0")
		w.wantRows("select v, more from t", "a|NULL", "b|5")
	})
}

func TestKeyIsNotClosedBeforeItsVersionBegins(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.dated("options: {CLOSE_MISSING: true}")
		w.source(days("1|a|n|2999-01-01 00:00:00", "2|a|n|@1", "3|a|n|@1")...)
		w.ok()
		w.source(days("3|a|n|@1")...)
		w.wantWarning(w.ok(), "stays current until its last version has begun")
		w.wantRows("select id from t where latest = 1", "1", "3")
	})
}
