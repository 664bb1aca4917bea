package main

func shapesSuite(l *lab) []scenario {
	rows := l.share(5)
	usual := churnOf(rows, 1)
	// Rows that are ten times as wide come in a tenth of the number, which makes as many bytes.
	wide := churnOf(l.share(50), 1)
	mostlyNew := churnOf(l.share(100), 1)
	mostlyNew.added = max(rows-mostlyNew.rows, mostlyNew.added)
	inSQLite := newWorkload(l.inSQLite, usual, queueTable())
	onServer := func(c churn, t table) *workload { return newWorkload(l.onSourceServer, c, t) }

	shape := func(name string, w *workload, to engine) scenario {
		t := l.newTransfer(name, w, to, yesterday, syncModule())
		contenders := []contender{t.km(), t.kmWith("km, sql-to-sql", "lkm: sql-to-sql")}
		if isPostgres(t.source) && isPostgres(t.target) {
			contenders = append(contenders, t.kmInFull(), t.odi())
		}
		return t.scenario(contenders...)
	}
	return []scenario{
		shape("SQLite to SQLite", inSQLite, l.inSQLite),
		shape("SQLite to PostgreSQL", inSQLite, l.onTargetServer),
		shape("PostgreSQL to SQLite", onServer(usual, queueTable()), l.inSQLite),
		shape("one SQLite file", newWorkload(nil, usual, queueTable()), l.inSQLite),
		shape("32 partitions", onServer(usual, partitionedTable()), l.onTargetServer),
		shape("50% churn", onServer(churnOf(rows, 50), queueTable()), l.onTargetServer),
		shape("95% new", onServer(mostlyNew, queueTable()), l.onTargetServer),
		shape("random text key", onServer(usual, textKeyTable()), l.onTargetServer),
		shape("200 columns", onServer(wide, manyColumnTable(200)), l.onTargetServer),
		shape("wide text", onServer(wide, wideTextTable()), l.onTargetServer),
		shape("100 rows", onServer(churnOf(100, 1), queueTable()), l.onTargetServer),
	}
}

func isPostgres(d database) bool {
	_, is := d.(postgresDatabase)
	return is
}
