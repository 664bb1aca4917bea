// Package rowdiff finds the rows in which two tables differ, whatever order
// they arrive in. It is a hash join on 128-bit fingerprints, split into
// partitions that wait in a temporary file, so memory holds only 1/256 of the
// target's keys at a time. The hash is seeded anew for each run.
package rowdiff

import (
	"errors"
	"math/rand/v2"

	"github.com/zeebo/xxh3"
)

// Diff compares the rows that are added to its two sides.
type Diff struct {
	Source, Target *Side
	repeats        bool
}

// New returns an empty Diff. The two layouts list the same columns in the same order.
func New(source, target Layout) *Diff {
	seed := rand.Uint64()
	return &Diff{Source: newSide(source, false, seed), Target: newSide(target, true, seed)}
}

// Close frees the temporary files.
func (d *Diff) Close() error { return errors.Join(d.Source.spool.close(), d.Target.spool.close()) }

// targetKey is what is known of one key of the target.
type targetKey struct {
	values    xxh3.Uint128
	row       int64
	sourceRow int64 // the first source row with this key, or -1
	repeated  bool
}

// Match marks every source row that is new, changed, in doubt or one of several
// with its key, and every target row whose key no source row has.
func (d *Diff) Match() error {
	parts := partitions
	if d.Source.isSmall() && d.Target.isSmall() {
		parts = 1
	} else if err := errors.Join(d.Source.partition(), d.Target.partition()); err != nil {
		return err
	}
	index := make(map[xxh3.Uint128]int, d.Target.count/int64(parts))
	keys := make([]targetKey, 0, d.Target.count/int64(parts))
	var buffer []byte
	for p := range parts {
		clear(index)
		keys = keys[:0]
		err := d.Target.fingerprints(p, &buffer, func(key, values xxh3.Uint128, row int64) {
			if i, known := index[key]; known {
				keys[i].repeated, d.repeats = true, true
				return
			}
			index[key], keys = len(keys), append(keys, targetKey{values: values, row: row, sourceRow: -1})
		})
		err = errors.Join(err, d.Source.fingerprints(p, &buffer, func(key, values xxh3.Uint128, row int64) {
			if i, known := index[key]; known {
				d.match(&keys[i], values, row)
			} else {
				d.Source.marks.set(row)
			}
		}))
		if err != nil {
			return err
		}
		for i := range keys {
			if keys[i].sourceRow < 0 {
				d.Target.marks.set(keys[i].row)
			}
		}
	}
	return nil
}

// Same reports, after Match, whether no source row is marked and no key repeats in the target.
func (d *Diff) Same() bool { return !d.repeats && !d.Source.HasMarks() }

func (d *Diff) match(key *targetKey, values xxh3.Uint128, row int64) {
	if key.sourceRow >= 0 {
		d.Source.marks.set(key.sourceRow)
		d.Source.marks.set(row)
		return
	}
	if key.sourceRow = row; key.repeated || key.values != values {
		d.Source.marks.set(row)
	}
}
