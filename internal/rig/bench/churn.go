package main

import (
	"iter"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// churn says how a table changed from yesterday to today. Yesterday's ids run
// from 1 to rows. In each whole block of them, one row at random has been
// deleted and another updated. The new rows follow.
type churn struct {
	rows, block, added int
}

// churnOf changes a percentage of the rows, a third each by insert, update and delete.
func churnOf(rows, percent int) churn {
	block := min(300/percent, rows)
	return churn{rows: rows, block: block, added: rows / block}
}

type fate uint8

const (
	kept fate = iota
	updated
	deleted
	added
)

// picks returns the two ids that change in the block of an id.
func (c churn) picks(id int) (deletedID, updatedID int) {
	first := id - (id-1)%c.block
	r := int(mix(uint64(first)) >> 34)
	return first + r%c.block, first + (r+1+r/c.block%(c.block-1))%c.block
}

func (c churn) fateOf(id int) fate {
	deletedID, updatedID := c.picks(id)
	switch {
	case id > c.rows:
		return added
	case id > c.rows-c.rows%c.block:
		return kept
	case id == deletedID:
		return deleted
	case id == updatedID:
		return updated
	}
	return kept
}

// survivor returns an id that is not deleted: the same one where it can.
func (c churn) survivor(id int) int {
	if c.fateOf(id) == deleted {
		_, id = c.picks(id)
	}
	return id
}

// lines yields rows in COPY's text format, without the newline. Each is valid until the next.
type lines = iter.Seq[[]byte]

func (c churn) yesterday(t table) lines { return c.before(t, kept, updated, deleted) }

func (c churn) today(t table) lines { return c.generate(t, true, []fate{kept, updated, added}) }

// written returns the rows that were updated or added.
func (c churn) written(t table) lines { return c.generate(t, true, []fate{updated, added}) }

// before returns some of the rows as they were yesterday.
func (c churn) before(t table, fates ...fate) lines { return c.generate(t, false, fates) }

func (c churn) generate(t table, withUpdates bool, fates []fate) lines {
	return func(yield func([]byte) bool) {
		var line []byte
		for id := 1; id <= c.rows+c.added; id++ {
			if fate := c.fateOf(id); slices.Contains(fates, fate) {
				if line = t.appendRow(line[:0], id, withUpdates && fate == updated, withUpdates && fate != kept); !yield(line) {
					return
				}
			}
		}
	}
}

func (t table) appendRow(line []byte, id int, isUpdated, isFresh bool) []byte {
	seed, changed := mix(xxh3.HashString(strings.TrimSuffix(t.name, sourceSuffix))+uint64(id)), -1
	if isUpdated {
		changed = t.columnToUpdate(id, seed)
	}
	for i, c := range t.columns {
		value := c.value(id, mix(seed+uint64(i)))
		for r, old := mix(seed), value; i == changed && value == old; r = mix(r) {
			value = c.value(id, r)
		}
		if isFresh && c.name == t.stamp {
			value = lastNight
		}
		line = append(append(line, value...), '\t')
	}
	return line[:len(line)-1]
}

// columnToUpdate picks a column outside the key whose value is a matter of chance.
func (t table) columnToUpdate(id int, seed uint64) int {
	for r := seed; ; r = mix(r) {
		at := int(r % uint64(len(t.columns)))
		if c := t.columns[at]; !slices.Contains(t.key, c.name) && c.value(id, r) != c.value(id, mix(r)) {
			return at
		}
	}
}
