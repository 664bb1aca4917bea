package acceptance

import (
	"fmt"
	"testing"

	"km/km/dialect"
)

// TestCompareIsRightInAnyOrder has enough rows for pairing to give up, and for the source to run far ahead.
func TestCompareIsRightInAnyOrder(t *testing.T) {
	t.Parallel()
	const size = 60_000
	for name, c := range map[string]struct {
		source, target    string
		inserted, updated int
	}{
		"alike":      {"order by i", "order by i", 0, 60},
		"nearly":     {"order by i / 50, md5(i::text)", "order by i", 0, 60},
		"reversed":   {"order by i desc", "order by i", 0, 60},
		"a gap":      {"order by i", "where i not between 1001 and 21000", 20_000, 40},
		"mostly new": {"order by i desc", "where i <= 2000", 58_000, 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, dialect.Postgres, dialect.Postgres, false)
			w.tables(keyedColumns, keyedColumns)
			w.src.Exec(t, fmt.Sprintf("insert into s select i, 'v' from generate_series(1, %d) i %s", size, c.source))
			w.dst.Exec(t, "insert into t values (0, 'gone')",
				fmt.Sprintf("insert into t select i, case when i %% 1000 > 0 then 'v' end from generate_series(1, %d) i %s", size, c.target))
			w.wantCounts(w.ok(), fmt.Sprintf("read %d +%d ~%d -1", size, c.inserted, c.updated))
			w.wantRows("select count(*), min(id) from t where v = 'v'", fmt.Sprint(size, "|1"))
		})
	}
}

func TestCompareFindsARepeatFarAhead(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dialect.Postgres, dialect.Postgres, false)
	w.usual(rows("1|v"), rows("1|v"))
	w.src.Exec(t, "insert into s select i, 'v' from generate_series(2, 100000) i", "insert into s values (1, 'again')")
	w.write("modules/stops.yaml", "extends: compare\naccepts: direct\nsteps: [{name: Stop, before: Load data, sql: select 1, refuse: not now}]")
	w.mapping("lkm: stops")
	w.refused("not now")
	w.mapping()
	w.wantCounts(w.rejects(2), "read 100001 +99999 ~0 -0")
}
