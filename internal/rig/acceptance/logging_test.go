package acceptance

import "testing"

const loggingModule = `extends: sync
steps:
  - name: Log
    phase: finish
    sql: |
      insert into log values (:KM_READ, :KM_INSERTED + :KM_UPDATED, {{getNbDelete}}, '{{getNbErrors}} bad in #{PLACE}_1')
  - name: Log the failure
    phase: failure
    sql: insert into log values (:KM_READ, :KM_INSERTED, :KM_DELETED, substr(:KM_ERROR, 1, 20))
`

func (w *world) logging() {
	w.usual(numbered(1, 10), nil)
	w.ddl(w.dst, "create table log (seen <integer>, written <integer>, gone <integer>, note <varchar(40)>)")
	w.settings("variables: {PLACE: EU}")
	w.write("modules/logging.yaml", loggingModule)
	w.mapping("ikm: logging")
}

func TestModuleLogsItsTotals(t *testing.T) {
	everywhere(t, func(w *world) {
		w.logging()
		w.source(append(numbered(3, 12), "2|new")...)
		w.all("ok")
		w.wantRows("select * from log", "11|3|1|0 bad in EU_1")
	})
}

func TestFailurePhaseRunsBehindTheRollback(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.logging()
		w.source("1|v")
		w.refused("would delete 9", maxDeletes("1"))
		w.wantRows("select * from log", "1|0|0|the run would delete")

		w.fill(w.dst, "log")
		w.source(numbered(1, 11)...)
		w.write("modules/logging.yaml", loggingModule+"  - {name: Fail, phase: apply, order: last, sql: delete from missing}\n")
		w.stops("missing")
		w.wantRows("select seen, written, substr(note, 1, 11) from log", `11|0|step "Fail"`)
	})
}

func TestFailurePhaseRunsWhenTheLockIsHeld(t *testing.T) {
	onEachDriver(t, func(w *world) {
		w.logging()
		w.source(numbered(1, 10)...)
		w.all("ok", after("Load data", func() { w.all("refused") }))
		w.wantRows("select substr(note, 6, 8) from log where seen = 0", " is busy")
	})
}
