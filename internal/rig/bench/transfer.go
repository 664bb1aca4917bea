package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// engine makes a database, which does not exist until it is created.
type engine func(title string) database

func (l *lab) onSourceServer(title string) database {
	return postgresDatabase{server: l.source, name: l.newName(title)}
}
func (l *lab) onTargetServer(title string) database {
	return postgresDatabase{server: l.target, name: l.newName(title)}
}
func (l *lab) onDistantSource(title string) database {
	return postgresDatabase{l.source, l.newName(title), l.toSource}
}
func (l *lab) onDistantTarget(title string) database {
	return postgresDatabase{l.target, l.newName(title), l.toTarget}
}
func (l *lab) inSQLite(title string) database { return sqliteDatabase{l.newPath(title) + ".db"} }

// workload is some source tables, and how they change.
type workload struct {
	tables []table // parents first
	churn  churn
	// engine is nil where the source tables live in the target's database.
	engine engine
	// extensions are statements that a contender needs in the source and in the target.
	extensions []string
}

func newWorkload(e engine, c churn, tables ...table) *workload {
	return &workload{tables: tables, churn: c, engine: e}
}

func (w *workload) local() bool { return w.engine == nil }

const sourceSuffix = "_source"

// sourceName is the name of the source table for a target table.
func (w *workload) sourceName(target string) string {
	if w.local() {
		return target + sourceSuffix
	}
	return target
}

// start is what a target holds before a run.
type start string

const (
	empty     start = "first load"
	yesterday start = "churn"
	today     start = "no change"
)

// transfer is the job of bringing a target in step with a workload.
type transfer struct {
	*workload
	lab            *lab
	name           string
	start          start
	module         module
	source, target database

	expected []expectation
}

func (l *lab) newTransfer(name string, w *workload, to engine, s start, m module) *transfer {
	t := &transfer{workload: w, lab: l, name: name, start: s, module: m, target: to(name)}
	if t.source = t.target; !w.local() {
		t.source = w.engine("source")
	}
	return t
}

func (t *transfer) scenario(contenders ...contender) scenario {
	size := count(t.churn.rows-t.churn.rows/t.churn.block+t.churn.added, "row")
	if len(t.tables) > 1 {
		size = count(len(t.tables), "table") + " of " + size
	}
	return scenario{
		name: t.name, size: size, contenders: contenders, restoreLine: t.target.restoreLine(),
		setUp: func(ctx context.Context) error {
			return inOrder(ctx, t.createTarget, t.createSource, t.runEarlier, t.changeSource, t.target.save, t.expect)
		},
		restore:  func(ctx context.Context) error { return inOrder(ctx, t.target.restore, t.source.warm, t.target.warm) },
		verify:   t.verify,
		tearDown: t.dropBoth,
	}
}

func (t *transfer) targetTables() []table {
	var tables []table
	for _, source := range t.tables {
		target := source.with(t.module.columns...)
		if t.module.key != nil {
			target.key = t.module.key
		}
		tables = append(tables, target)
	}
	return tables
}

func (t *transfer) createTarget(ctx context.Context) error {
	statements := slices.Concat(t.extensions, ddlOf(t.targetTables()), t.module.indexes)
	if t.local() {
		statements = append(statements, ddlOf(t.sourceTables())...)
	}
	return t.target.create(ctx, statements)
}

func (t *transfer) sourceTables() []table {
	tables := slices.Clone(t.tables)
	for i := range tables {
		tables[i].name = t.sourceName(tables[i].name)
	}
	return tables
}

func (t *transfer) createSource(ctx context.Context) error {
	if !t.local() {
		if err := t.source.create(ctx, slices.Concat(t.extensions, ddlOf(t.tables))); err != nil {
			return err
		}
	}
	if t.start == yesterday {
		return t.source.fill(ctx, t.sourceTables(), t.churn.yesterday)
	}
	return t.source.fill(ctx, t.sourceTables(), t.churn.today)
}

// runEarlier has km fill the target, as it would have on an earlier night.
func (t *transfer) runEarlier(ctx context.Context) error {
	if t.start == empty {
		return nil
	}
	dir, setUp := t.project("")
	if err := setUp(ctx); err != nil {
		return err
	}
	if err := t.lab.runKM(ctx, dir, "run"); err != nil {
		return err
	}
	return t.target.fill(ctx, nil, nil) // what autovacuum would have done since
}

func (t *transfer) changeSource(ctx context.Context) error {
	if t.start != yesterday {
		return nil
	}
	gone := func(source table) lines { return t.churn.before(source, deleted) }
	return t.source.change(ctx, t.sourceTables(), gone, t.churn.written)
}

func (t *transfer) dropBoth(ctx context.Context) error {
	if t.local() {
		return t.target.drop(ctx)
	}
	return errors.Join(t.source.drop(ctx), t.target.drop(ctx))
}

// expectation is what a part of the target has to hold after a run.
type expectation struct {
	selection
	checksum
}

// expect reads the source, and adds the old rows that the module keeps.
func (t *transfer) expect(ctx context.Context) error {
	var selections []selection
	for _, table := range t.tables {
		selections = append(selections, selection{t.sourceName(table.name), table.columnNames(), everyRow})
	}
	sums, err := t.source.checksums(ctx, selections)
	if err != nil {
		return err
	}
	for i, table := range t.tables {
		var old checksum
		if t.start == yesterday {
			old = checksumOf(t.churn.before(table, t.module.keeps...))
		}
		where := func(condition string) selection { return selection{table.name, table.columnNames(), condition} }
		if live := t.module.live; live == "" {
			t.expected = append(t.expected, expectation{where(everyRow), sums[i].plus(old)})
		} else {
			t.expected = append(t.expected, expectation{where(live), sums[i]}, expectation{where("(" + live + ") is not true"), old})
		}
	}
	return nil
}

var errWrongResult = errors.New("wrong result")

func (t *transfer) verify(ctx context.Context) error {
	var selections []selection
	for _, want := range t.expected {
		selections = append(selections, want.selection)
	}
	sums, err := t.target.checksums(ctx, selections)
	if err != nil {
		return err
	}
	for i, want := range t.expected {
		if sums[i] != want.checksum {
			return fmt.Errorf("%w: %s, where %s, has %s and should have %s", errWrongResult, want.table, want.where, sums[i], want.checksum)
		}
	}
	return nil
}
