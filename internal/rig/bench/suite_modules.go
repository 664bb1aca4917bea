package main

import (
	"context"
	"fmt"
)

// module is an IKM: how a mapping asks for it, the target it needs, and what it leaves there.
type module struct {
	name     string
	settings string // lines of the mapping

	columns []column // that the target has and the source lacks, with their values before a run
	key     []string // the target's primary key, if it is not the source's
	indexes []string

	keeps []fate // of yesterday's rows that stay in the target
	live  string // the condition that tells the source's rows from those, if there is one
}

func syncModule() module { return module{name: "sync", settings: "ikm: sync"} }

const (
	surrogateRule = `sk: {expr: ":SURROGATE_NEXTVAL", execute_on: target, update: false}`
	longAgo       = "2020-01-01 00:00:00"
)

func builtInModules() []module {
	surrogate := idColumn()
	surrogate.name = "sk"
	return []module{
		{name: "incremental-update", settings: "ikm: incremental-update", keeps: []fate{deleted}},
		syncModule(),
		{
			name: "soft-delete", settings: "ikm: soft-delete",
			columns: []column{constant("change_flag", "varchar(1)", "I"), constant("changed_at", "timestamp", longAgo)},
			keeps:   []fate{deleted}, live: "change_flag <> 'D'",
		},
		{name: "append", settings: "ikm: append\noptions: {DELETE_ALL: true}"},
		{
			name: "scd2",
			settings: `ikm: scd2
key: [id, host]
options: {CLOSE_MISSING: true}
columns:
  valid_from: {scd: start}
  valid_to: {scd: end}
  is_current: {scd: current}
  ` + surrogateRule,
			columns: []column{
				surrogate, constant("valid_from", "timestamp", longAgo), constant("valid_to", "timestamp", null), constant("is_current", "smallint", "1"),
			},
			key: []string{"sk"}, indexes: []string{"create index on queues (id, host)"},
			keeps: []fate{deleted, updated}, live: "is_current = 1",
		},
	}
}

func modulesSuite(l *lab) []scenario {
	w := newWorkload(l.onSourceServer, churnOf(l.share(5), 1), queueTable())
	var scenarios []scenario
	for _, m := range builtInModules() {
		for _, s := range []start{empty, yesterday} {
			t := l.newTransfer(m.name+", "+string(s), w, l.onTargetServer, s, m)
			contenders := []contender{t.km(), t.goAPI()}
			if s == yesterday {
				contenders = append(contenders, t.kmInFull())
			}
			scenarios = append(scenarios, t.scenario(contenders...))
		}
	}
	return append(scenarios, sequenceScenario(l))
}

// sequenceScenario loads the same table twice, once leaving its surrogate key NULL.
func sequenceScenario(l *lab) scenario {
	m := syncModule()
	m.columns = []column{constant("sk", "bigint", null)}
	w := newWorkload(l.onSourceServer, churnOf(l.share(1), 1), queueTable())
	t := l.newTransfer("sequence, first load", w, l.onTargetServer, empty, m)
	numbered := t.kmWith("km, with a sequence", "columns:\n  "+surrogateRule)
	numbered.verify = func(ctx context.Context, _ string) error {
		lacking, err := t.target.(postgresDatabase).number(ctx, "select count(*) - count(distinct sk) from queues")
		if err == nil && lacking > 0 {
			return fmt.Errorf("%w: %s have no surrogate key of their own", errWrongResult, count(lacking, "row"))
		}
		return err
	}
	return t.scenario(t.km(), numbered)
}
