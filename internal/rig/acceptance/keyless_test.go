package acceptance

import (
	"testing"

	"km/internal/app/workflow"
)

func TestKeylessTableIsReloadedWhenItDiffers(t *testing.T) {
	everywhere(t, func(w *world) {
		w.tables(looseColumns, "id <integer>, v <varchar(3)>")
		w.source("1|a", "1|a", "NULL|NULL", "2|b")
		w.stops("keyless: true")
		w.mapping("keyless: true")
		w.ok()
		w.wantCounts(w.all("ok", as(workflow.Preview))[0], "read 4 +0 ~0 -0")

		w.source("1|a", "2|b", "NULL|NULL", "2|b")
		w.wantCounts(w.all("ok", as(workflow.Preview))[0], "read 4 +4 ~0 -4")
		w.wantCounts(w.ok(), "read 4 +4 ~0 -4")
		w.wantInStep()

		w.add(w.src, "s", "3|too long")
		w.refused("a full reload would drop them")
		w.mapping("keyless: true", "max_rejects: 1")
		w.wantCounts(w.rejects(1), "read 5 +0 ~0 -0")
		w.source()
		w.refused("source is empty")
	})
}

func TestKeylessLeavesATableWithAKeyAlone(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.usual(numbered(1, 3), numbered(1, 4))
		w.mapping("keyless: true")
		w.wantCounts(w.ok(), "read 4 +1 ~0 -0")
	})
}
