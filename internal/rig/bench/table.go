package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// null is NULL in COPY's text format, in which all rows are made and compared.
const null = `\N`

type column struct {
	name, sqlType string
	// value makes a row's value from its id and a random number that is the cell's own.
	value func(id int, random uint64) string
}

type table struct {
	name    string
	columns []column
	key     []string
	// parent is the table that the column parent_id refers to, or "".
	parent string
	// stamp, unless "", is an indexed column that is set to lastNight in each row that is written.
	stamp      string
	partitions int // in PostgreSQL
}

const lastNight = "2025-01-01 03:00:00"

func (t table) columnNames() []string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	return names
}

func (t table) with(columns ...column) table {
	t.columns = slices.Concat(t.columns, columns)
	return t
}

// ddl is valid in PostgreSQL and in SQLite.
func (t table) ddl() []string {
	var parts []string
	for _, c := range t.columns {
		parts = append(parts, c.name+" "+c.sqlType)
	}
	parts = append(parts, "primary key ("+strings.Join(t.key, ", ")+")")
	var indexes []string
	if t.parent != "" {
		parts = append(parts, "foreign key (parent_id) references "+t.parent+" (id)")
		indexes = append(indexes, fmt.Sprintf("create index %s_parent on %[1]s (parent_id)", t.name))
	}
	if t.stamp != "" {
		indexes = append(indexes, fmt.Sprintf("create index %s_stamp on %[1]s (%s)", t.name, t.stamp))
	}
	if t.partitions > 0 {
		for i := range t.partitions {
			const partition = "create table %s_%d partition of %[1]s for values with (modulus %[3]d, remainder %[2]d)"
			indexes = append(indexes, fmt.Sprintf(partition, t.name, i, t.partitions))
		}
		return append([]string{fmt.Sprintf("create table %s (%s) partition by hash (id)", t.name, strings.Join(parts, ", "))}, indexes...)
	}
	return append([]string{fmt.Sprintf("create table %s (%s)", t.name, strings.Join(parts, ", "))}, indexes...)
}

func ddlOf(tables []table) []string {
	var statements []string
	for _, t := range tables {
		statements = append(statements, t.ddl()...)
	}
	return statements
}

const shortText = "varchar(200)"

// queueTable is the main workload: statistics of message queues, in 20 columns with a key of two.
func queueTable() table {
	return table{name: "queues", key: []string{"id", "host"}, columns: []column{
		idColumn(),
		{"host", shortText + " not null", func(_ int, r uint64) string { return "wls-host-" + decimal(r%200) + ".example.com" }},
		label("post", "70", 20),
		label("jms_service_name", "JMSServer_", 500),
		label("jms_name", "SOAJMSModule!queue_", 100_000_000),
		label("jms_service_target", "soa_server", 16).nullOneIn(10),
		oneOf("jms_service_health", "OK", "OK", "OK", "WARN", "CRITICAL", null),
		number("messages_current_count", "numeric", 10_000),
		number("messages_pending_count", "numeric", 1000).nullOneIn(10),
		number("consumers_current_count", "numeric", 64),
		number("consumers_high_count", "numeric", 256),
		number("consumers_total_count", "numeric", 100_000),
		number("messages_high_count", "numeric", 1_000_000).nullOneIn(20),
		number("messages_received_count", "numeric", 1_000_000_000),
		number("object_version_number", "numeric", 9),
		moment("creation_date"),
		label("created_by", "user", 100),
		moment("last_update_date").nullOneIn(5),
		label("last_updated_by", "user", 100).nullOneIn(5),
		oneOf("data_status", "NEW", "ACTIVE", "ARCHIVED", null),
	}}
}

// numberedTable is queueTable with a key of one column and, given a parent, a
// foreign key in place of its last column. parentOf gives each row its parent's id.
func numberedTable(name, parent string, parentOf func(id int) int) table {
	t := queueTable()
	t.name, t.key, t.parent = name, []string{"id"}, parent
	if parent != "" {
		t.columns[len(t.columns)-1] = column{"parent_id", "bigint not null", func(id int, _ uint64) string { return strconv.Itoa(parentOf(id)) }}
	}
	return t
}

// textKeyTable is stored in an order that has nothing to do with its key's.
func textKeyTable() table {
	t := queueTable()
	t.key = []string{"code"}
	t.columns[0] = column{"code", "varchar(40) not null", func(id int, r uint64) string { return fmt.Sprintf("%016x-%d", r, id) }}
	return t
}

func partitionedTable() table {
	t := queueTable()
	t.partitions = 32
	return t
}

func stampedTable() table {
	t := queueTable().with(moment("changed_at"))
	t.stamp = "changed_at"
	return t
}

// changing returns the statements that delete and write the rows in the tables gone and written.
func (t table) changing() (deletes, writes string) {
	key, columns := strings.Join(t.key, ", "), strings.Join(t.columnNames(), ", ")
	return fmt.Sprintf("delete from %s where (%s) in (select %[2]s from gone)", t.name, key),
		fmt.Sprintf("insert into %s select * from written where true on conflict (%s) do update set (%s) = (%s)",
			t.name, key, columns, joining(", ")("excluded.@", t.columnNames()))
}

// manyColumnTable has values so short that a thousand of them fit into a page of PostgreSQL.
func manyColumnTable(columns int) table {
	t := table{name: "readings", key: []string{"id"}, columns: []column{idColumn()}}
	for i := 1; i < columns; i++ {
		name := fmt.Sprint("value_", i)
		kinds := []column{number(name, "integer", 1_000_000), label(name, "v", 100).nullOneIn(10), number(name, "numeric", 1000)}
		t.columns = append(t.columns, kinds[i%len(kinds)])
	}
	return t
}

// wideTextTable has about 2 kB of text in a row, some of it too long to be stored in line.
func wideTextTable() table {
	return table{name: "documents", key: []string{"id"}, columns: []column{
		idColumn(), label("title", "Document ", 1_000_000), moment("written_at"),
		{"body", "text", func(_ int, r uint64) string {
			var text []byte
			for length := int(r % 4000); len(text) <= length; r = mix(r) {
				text = append(strconv.AppendUint(text, r>>24, 36), ' ')
			}
			return string(text)
		}},
	}}
}

func idColumn() column {
	return column{"id", "bigint not null", func(id int, _ uint64) string { return strconv.Itoa(id) }}
}

func number(name, sqlType string, below uint64) column {
	return column{name, sqlType, func(_ int, r uint64) string { return decimal(r % below) }}
}

func label(name, prefix string, variants uint64) column {
	return column{name, shortText, func(_ int, r uint64) string { return prefix + decimal(r%variants) }}
}

func oneOf(name string, values ...string) column {
	return column{name, shortText, func(_ int, r uint64) string { return values[r%uint64(len(values))] }}
}

func constant(name, sqlType, value string) column {
	return column{name, sqlType, func(int, uint64) string { return value }}
}

func moment(name string) column {
	const since2018, sixYears = 1_514_764_800, 6 * 365 * 24 * 3600
	return column{name, "timestamp(0)", func(_ int, r uint64) string {
		return time.Unix(since2018+int64(r%sixYears), 0).UTC().Format(time.DateTime)
	}}
}

func (c column) nullOneIn(n uint64) column {
	value := c.value
	c.value = func(id int, r uint64) string {
		if mix(r)%n == 0 {
			return null
		}
		return value(id, r)
	}
	return c
}

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }

// mix is SplitMix64: it turns a number into one that looks random, the same on every machine.
func mix(n uint64) uint64 {
	n += 0x9e3779b97f4a7c15
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}
