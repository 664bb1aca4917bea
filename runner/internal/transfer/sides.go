package transfer

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"km/runner/driver"
	"km/runner/internal/rowdiff"
)

// Once a source has far more rows than all of its target, most of the rest are new. Keeping them
// until the end would only delay them, so the reading pauses until they can be staged as they come.
const leadToPause = 5000

// side is a query, and how its rows are converted.
type side struct {
	Query
	fit *converter
}

// reading is two queries that are being read at the same time.
type reading struct {
	source  Query
	ended   chan error
	paused  chan struct{}
	resumed chan func(*driver.Batch) error
	cancel  func()
}

func (d *Destination) readBoth(ctx context.Context, diff *rowdiff.Diff, source, target side) *reading {
	ctx, cancel := context.WithCancel(ctx)
	r := &reading{
		source: source.Query, cancel: cancel,
		ended: make(chan error, 1), paused: make(chan struct{}), resumed: make(chan func(*driver.Batch) error, 1),
	}
	all, ctx := errgroup.WithContext(ctx)
	var others atomic.Int32 // the goroutines that are still at work beside the source's
	beside := func(work func() error) {
		others.Add(1)
		all.Go(func() error {
			err := work()
			if err == nil {
				others.Add(-1)
			}
			return err
		})
	}
	addSource, addTarget, endSource, endTarget := diff.Source.Add, diff.Target.Add, func() {}, func() {}
	if d.KeysAreUnique {
		pairing := diff.Pairing()
		addSource, addTarget, endSource, endTarget = pairing.Source.Add, pairing.Target.Add, pairing.Source.End, pairing.Target.End
		beside(func() error { return pairing.Run(ctx) })
	}
	beside(func() error {
		defer endTarget()
		return target.read(ctx, target.fit, addTarget)
	})

	var read int64
	var passOn func(*driver.Batch) error
	take := func(batch *driver.Batch) error {
		if passOn == nil && d.MayPause && others.Load() == 0 && read > 2*diff.Target.Count()+leadToPause {
			close(r.paused)
			select {
			case passOn = <-r.resumed:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		read += int64(batch.Len())
		if d.Progress(read); passOn == nil {
			return addSource(batch)
		}
		return errors.Join(diff.Source.AddKeys(batch), passOn(batch))
	}
	all.Go(func() error {
		defer endSource()
		return source.read(ctx, source.fit, take)
	})
	go func() {
		defer close(r.ended)
		defer cancel()
		r.ended <- all.Wait()
	}()
	return r
}

// untilEndOrPause waits. After a pause, the source's query stays open until resume or abandon.
func (r *reading) untilEndOrPause() (paused bool, err error) {
	select {
	case err := <-r.ended:
		return false, err
	case <-r.paused:
		*r.source.kept = true
		return true, nil
	}
}

func (r *reading) resume(passOn func(*driver.Batch) error) error {
	r.resumed <- passOn
	return <-r.ended
}

func (r *reading) abandon() {
	r.cancel()
	<-r.ended //nolint:errcheck // nobody wants its rows, or its error
	*r.source.kept = false
	r.source.Close()
}
