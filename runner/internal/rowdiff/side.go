package rowdiff

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"km/km/dialect"
	"km/runner/driver"
)

// Field is a column of a row that is hashed.
type Field struct {
	Index int
	// Type is set where equal values can differ in their bytes.
	Type *dialect.Type
}

// Layout says where one side's rows have the columns that matter.
type Layout struct {
	Width    int
	Key      []Field
	Compared []Field // the key too
	// Doubt is a column that, unless NULL, gets a source row passed on whatever the target has; or -1.
	Doubt int
}

// A fingerprint is the 128-bit hash of a row's key, that of its compared values, and its number.
const (
	fingerprintSize = 40
	partitions      = 256 // one for each value of a hash's first byte
	smallSide       = 20_000 * fingerprintSize
	partitionBuffer = 400 * fingerprintSize
)

// Side collects the rows of the source or of the target. The two sides may be fed at the same time.
type Side struct {
	layout   Layout
	keysOnly bool
	seed     uint64
	key, all selection

	spool      spool
	batches    []storedBatch
	fresh      []byte      // fingerprints that are in no partition yet
	partitions []partition // nil while there are too few rows to need them
	marks      bitset
	count      int64
	paired     int64 // the rows that never got here

	offsets []int
	keys    driver.Batch
	ends    []byte
}

type partition struct {
	buffer []byte
	blocks []block
}

type storedBatch struct {
	data, ends block
	first      int64
	rows       int
}

func newSide(layout Layout, keysOnly bool, seed uint64) *Side {
	s := &Side{layout: layout, keysOnly: keysOnly, seed: seed, key: selectionOf(layout.Key), all: selectionOf(layout.Compared)}
	// Only so many values have to be walked; one that ends the row needs no walking at all.
	walk := max(s.key.reach(layout.Width), s.all.reach(layout.Width))
	for _, f := range layout.Key {
		walk = max(walk, f.Index)
	}
	s.offsets = make([]int, max(walk, layout.Doubt)+1)
	return s
}

// Count is the number of rows added.
func (s *Side) Count() int64 { return s.count + s.paired }

// AddKeys takes in rows that are passed on in any case, and so are never among the Marked.
func (s *Side) AddKeys(batch *driver.Batch) error {
	s.keys.Reset()
	s.marks.grow(s.count + int64(batch.Len()))
	s.fresh = slices.Grow(s.fresh, batch.Len()*fingerprintSize)
	for row := range batch.Rows() {
		s.addRow(row)
		s.count++
	}
	if !s.isSmall() || len(s.fresh) > smallSide {
		return s.partition()
	}
	return nil
}

// Add takes in a batch, and does not keep it.
func (s *Side) Add(batch *driver.Batch) error {
	first := s.count
	if err := s.AddKeys(batch); err != nil || batch.Len() == 0 {
		return err
	}
	if s.keysOnly {
		batch = &s.keys
	}
	s.ends = s.ends[:0]
	for _, end := range batch.Ends {
		s.ends = binary.LittleEndian.AppendUint64(s.ends, uint64(end))
	}
	stored := storedBatch{first: first, rows: batch.Len()}
	var err error
	if stored.data, err = s.spool.write(batch.Data); err == nil {
		stored.ends, err = s.spool.write(s.ends)
	}
	s.batches = append(s.batches, stored)
	return err
}

func isNull(row driver.Row, offset int) bool { return row[offset] == 0xff }

// walk finds where a row's values are.
func (s *Side) walk(row driver.Row) (hasKey, inDoubt bool) {
	for i, rest := 1, row; i < len(s.offsets); i++ {
		_, rest = rest.Next()
		s.offsets[i] = len(row) - len(rest)
	}
	hasKey = true
	for _, f := range s.layout.Key {
		hasKey = hasKey && !isNull(row, s.offsets[f.Index])
	}
	return hasKey, s.layout.Doubt >= 0 && !isNull(row, s.offsets[s.layout.Doubt])
}

func (s *Side) addRow(row driver.Row) {
	hasKey, inDoubt := s.walk(row)
	if s.keysOnly {
		s.keys.Data = s.key.appendRaw(s.keys.Data, row, s.offsets)
		s.keys.EndRow()
	} else if inDoubt || !hasKey {
		s.marks.set(s.count)
	}
	if !hasKey { // it matches nothing, so it is neither unchanged nor vanished
		return
	}
	key := xxh3.Hash128Seed(s.key.bytes(row, s.offsets), s.seed)
	all := xxh3.Hash128Seed(s.all.bytes(row, s.offsets), s.seed)
	for _, word := range [...]uint64{key.Lo, key.Hi, all.Lo, all.Hi, uint64(s.count)} {
		s.fresh = binary.LittleEndian.AppendUint64(s.fresh, word)
	}
}

func (s *Side) isSmall() bool { return s.partitions == nil }

// partition deals the fresh fingerprints out by their keys.
func (s *Side) partition() error {
	if s.partitions == nil {
		s.partitions = make([]partition, partitions)
	}
	for fingerprint := range slices.Chunk(s.fresh, fingerprintSize) {
		p := &s.partitions[fingerprint[0]]
		if p.buffer = append(p.buffer, fingerprint...); len(p.buffer) < partitionBuffer {
			continue
		}
		full, err := s.spool.write(p.buffer)
		if err != nil {
			return err
		}
		p.blocks, p.buffer = append(p.blocks, full), p.buffer[:0]
	}
	s.fresh = s.fresh[:0]
	return nil
}

// fingerprints visits those of one partition, or all of a small side.
func (s *Side) fingerprints(p int, buffer *[]byte, visit func(key, all xxh3.Uint128, row int64)) error {
	blocks := []block{{data: s.fresh}}
	if !s.isSmall() {
		blocks = append(slices.Clip(s.partitions[p].blocks), block{data: s.partitions[p].buffer})
	}
	for _, b := range blocks {
		data, err := s.spool.read(b, buffer)
		if err != nil {
			return err
		}
		for word := binary.LittleEndian.Uint64; len(data) > 0; data = data[fingerprintSize:] {
			visit(xxh3.Uint128{Lo: word(data), Hi: word(data[8:])}, xxh3.Uint128{Lo: word(data[16:]), Hi: word(data[24:])}, int64(word(data[32:])))
		}
	}
	return nil
}

// HasMarks reports whether any row is marked.
func (s *Side) HasMarks() bool {
	return slices.ContainsFunc(s.marks, func(word uint64) bool { return word != 0 })
}

// Marked visits the marked rows in the order in which they came. Of the target's it has only the keys.
func (s *Side) Marked(visit func(driver.Row) error) error {
	var dataBuffer, endsBuffer []byte
	for _, stored := range s.batches {
		var data, ends []byte
		for i := range stored.rows {
			if !s.marks.has(stored.first + int64(i)) {
				continue
			}
			var err error
			if data == nil {
				if data, err = s.spool.read(stored.data, &dataBuffer); err == nil {
					ends, err = s.spool.read(stored.ends, &endsBuffer)
				}
			}
			if err != nil {
				return err
			}
			start := uint64(0)
			if i > 0 {
				start = binary.LittleEndian.Uint64(ends[8*(i-1):])
			}
			if err := visit(data[start:binary.LittleEndian.Uint64(ends[8*i:])]); err != nil {
				return err
			}
		}
	}
	return nil
}

type bitset []uint64

func (b *bitset) grow(size int64) {
	for int64(len(*b))*64 < size {
		*b = append(*b, 0)
	}
}

func (b bitset) set(i int64)      { b[i/64] |= 1 << (i % 64) }
func (b bitset) has(i int64) bool { return b[i/64]&(1<<(i%64)) != 0 }
