package main

func syncSuite(l *lab) []scenario {
	w := newWorkload(l.onSourceServer, churnOf(l.share(1), 1), queueTable())
	comparator, installed := findComparator()
	if installed {
		w.extensions = []string{comparatorExtension}
	}
	var scenarios []scenario
	for _, s := range []start{empty, yesterday, today} {
		t := l.newTransfer(string(s), w, l.onTargetServer, s, syncModule())
		contenders := []contender{t.km(), t.odi(), t.merge()}
		if s == empty {
			contenders = append(contenders, t.plainCopy())
		} else {
			contenders = append(contenders, t.kmInFull())
		}
		if installed && s != empty { // it inserts row by row, which takes minutes
			contenders = append(contenders, t.comparator(comparator))
		}
		scenarios = append(scenarios, t.scenario(contenders...))
	}
	local := newWorkload(nil, w.churn, queueTable())
	for _, s := range []start{yesterday, today} {
		t := l.newTransfer("one server, "+string(s), local, l.onTargetServer, s, syncModule())
		scenarios = append(scenarios, t.scenario(t.km(), t.odi(), t.kmInFull()))
	}
	return scenarios
}

func scaleSuite(l *lab) []scenario {
	at := func(name string, rows int) scenario {
		w := newWorkload(l.onSourceServer, churnOf(rows, 1), queueTable())
		t := l.newTransfer(name, w, l.onTargetServer, yesterday, syncModule())
		return t.scenario(t.km(), t.kmInFull())
	}
	// The same number of rows is written at either size, half of them new.
	byWatermark := func(name string, rows int) scenario {
		half := max(l.rows/200, 2)
		w := newWorkload(l.onSourceServer, churn{rows: rows, block: rows / half, added: half}, stampedTable())
		m := module{settings: "watermark: changed_at", keeps: []fate{deleted}}
		t := l.newTransfer(name, w, l.onTargetServer, yesterday, m)
		return t.scenario(t.km())
	}
	return []scenario{
		at("churn", l.share(1)), at("churn, tenfold", 10*l.share(1)),
		byWatermark("watermark", l.share(1)), byWatermark("watermark, tenfold", 10*l.share(1)),
	}
}
