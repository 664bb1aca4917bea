package rowdiff

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"km/runner/driver"
)

// A target that was filled from its source tends to return its rows in much the same order. Where no key can repeat,
// two equal rows settle each other as they arrive, and are neither hashed nor kept. Only the others reach the sides.

// The rows that may wait for their like, on each side.
const (
	waitingRows  = 1 << 13
	waitingBytes = 1 << 20
)

// Pairing stands in front of a Diff's two sides.
type Pairing struct {
	Source, Target *Feed
	over           chan struct{}
	paired         int // since the waiting rows were last passed on
}

// Feed takes the rows of one side.
type Feed struct {
	side    *Side
	over    <-chan struct{}
	batches chan *driver.Batch
	taken   chan struct{}

	batch *driver.Batch // nil between two
	next  int
	value []byte // what is compared of that row, or nil until it is looked at

	waiting driver.Batch
	settled []bool
	byValue map[string]int
}

// Pairing returns one that has to Run while rows are added to its feeds.
func (d *Diff) Pairing() *Pairing {
	over := make(chan struct{})
	feed := func(side *Side) *Feed {
		return &Feed{side: side, over: over, batches: make(chan *driver.Batch), taken: make(chan struct{}, 1), byValue: map[string]int{}}
	}
	return &Pairing{Source: feed(d.Source), Target: feed(d.Target), over: over}
}

// Add takes in a batch, and does not keep it.
func (f *Feed) Add(batch *driver.Batch) error {
	select {
	case f.batches <- batch:
		<-f.taken
		return nil
	case <-f.over:
		return f.side.Add(batch)
	}
}

// End says that no more rows will come.
func (f *Feed) End() { close(f.batches) }

// Run pairs rows until one side ends, or until too few find their like for that to be worth the while.
func (p *Pairing) Run(ctx context.Context) error {
	defer close(p.over)
	s, t := p.Source, p.Target
	var err error
	for worthwhile := true; worthwhile && err == nil && s.look(ctx) && t.look(ctx); {
		switch {
		case bytes.Equal(s.value, t.value):
			s.settle()
			t.settle()
			p.paired++
		case s.findLike(t), t.findLike(s):
			p.paired++
		default:
			s.wait()
			t.wait()
		}
		if s.isFull() || t.isFull() {
			worthwhile, p.paired = p.paired >= s.waiting.Len(), 0
			err = errors.Join(s.passOnWaiting(), t.passOnWaiting())
		}
	}
	return errors.Join(err, s.passOnWaiting(), t.passOnWaiting(), s.passOnRest(), t.passOnRest())
}

func (f *Feed) row() driver.Row {
	if f.next == 0 {
		return f.batch.Data[:f.batch.Ends[0]]
	}
	return f.batch.Data[f.batch.Ends[f.next-1]:f.batch.Ends[f.next]]
}

// look finds the next row that may have a like, and reports false if there is none, or it is too large to wait.
func (f *Feed) look(ctx context.Context) bool {
	for f.value == nil {
		switch {
		case f.batch == nil:
			select {
			case f.batch = <-f.batches:
			case <-ctx.Done():
			}
			if f.next = 0; f.batch == nil {
				return false
			}
		case f.next == f.batch.Len():
			f.release()
		case len(f.row()) > waitingBytes || f.isFull():
			return false
		default:
			row := f.row()
			if hasKey, inDoubt := f.side.walk(row); hasKey && !inDoubt {
				f.value = f.side.all.bytes(row, f.side.offsets)
			} else {
				f.wait()
			}
		}
	}
	return true
}

func (f *Feed) release() {
	f.batch = nil
	f.taken <- struct{}{}
}

func (f *Feed) settle() { f.side.paired, f.next, f.value = f.side.paired+1, f.next+1, nil }

// findLike settles the feed's row with one that waits on the other side.
func (f *Feed) findLike(other *Feed) bool {
	i, found := other.byValue[string(f.value)]
	if found {
		delete(other.byValue, string(f.value))
		other.settled[i] = true
		other.side.paired++
		f.settle()
	}
	return found
}

func (f *Feed) wait() {
	if f.value != nil {
		f.byValue[string(f.value)] = f.waiting.Len()
	}
	f.waiting.Data = append(f.waiting.Data, f.row()...)
	f.waiting.EndRow()
	f.settled, f.next, f.value = append(f.settled, false), f.next+1, nil
}

func (f *Feed) isFull() bool {
	return f.waiting.Len() >= waitingRows || len(f.waiting.Data) >= waitingBytes
}

func (f *Feed) passOnWaiting() error {
	unsettled, i := driver.NewBatch(), 0
	defer unsettled.Release()
	for row := range f.waiting.Rows() {
		if !f.settled[i] {
			unsettled.Data = append(unsettled.Data, row...)
			unsettled.EndRow()
		}
		i++
	}
	f.waiting.Reset()
	clear(f.byValue)
	f.settled, f.value = f.settled[:0], nil // the side is about to use the value's buffer
	return f.side.Add(unsettled)
}

func (f *Feed) passOnRest() error {
	if f.batch == nil {
		return nil
	}
	defer f.release()
	rest := driver.Batch{Data: f.batch.Data, Ends: slices.Clone(f.batch.Ends[f.next:])}
	if f.next > 0 {
		start := f.batch.Ends[f.next-1]
		rest.Data = rest.Data[start:]
		for i := range rest.Ends {
			rest.Ends[i] -= start
		}
	}
	return f.side.Add(&rest)
}
