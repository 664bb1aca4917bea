package session

import (
	"context"

	"km/km/plan"
	"km/runner/driver"
)

// role is what a connection is needed for. Each role has its own, so that a
// long read, the transaction and the reserving of numbers do not meet.
type role string

const (
	mainRole   role = "main"
	sourceRole role = "source"
	workRole   role = "work" // reads work tables, which a snapshot would be too old to see
	sideRole   role = "side"
)

// borrowed is a connection that a Set holds until it is released.
type borrowed struct {
	driver.Source
	from       plan.Connection
	inSnapshot bool
}

// Set is the connections and locks of the mappings that share one transaction.
type Set struct {
	// Main is the connection of that transaction. It is nil before Connect, and after it was lost.
	Main driver.Conn

	pool          *Pool
	snapshots     bool
	borrowed      map[string]*borrowed
	wanted        []Lock
	held          []driver.Lock
	inTransaction bool
}

// NewSet returns a Set that has borrowed nothing yet. With snapshots, each source is read as of one moment.
func NewSet(pool *Pool, snapshots bool) *Set {
	return &Set{pool: pool, snapshots: snapshots, borrowed: map[string]*borrowed{}}
}

func (s *Set) borrow(ctx context.Context, c plan.Connection, role role, create bool) (*borrowed, error) {
	key := Dictionary(c) + "\x00" + string(role)
	if c.Dialect.OneWriter() {
		key = Database(c)
	}
	if s.borrowed[key] == nil {
		source, err := s.pool.take(ctx, c, create)
		if err != nil {
			return nil, err
		}
		s.borrowed[key] = &borrowed{Source: source, from: c}
	}
	return s.borrowed[key], nil
}

// Side returns a connection for statements outside the transaction. On a database with one writer, that is Main too.
func (s *Set) Side(ctx context.Context, c plan.Connection) (driver.Conn, error) {
	b, err := s.borrow(ctx, c, sideRole, false)
	if err != nil {
		return nil, err
	}
	return AsConn(c, b.Source)
}

// Reader returns a connection that sees all that is committed, work tables included.
func (s *Set) Reader(ctx context.Context, c plan.Connection) (driver.Source, error) {
	b, err := s.borrow(ctx, c, workRole, false)
	if err != nil {
		return nil, err
	}
	return b.Source, nil
}

// Source returns the connection on which to read a source.
func (s *Set) Source(ctx context.Context, c plan.Connection) (driver.Source, error) {
	b, err := s.borrow(ctx, c, sourceRole, false)
	if err != nil {
		return nil, err
	}
	if conn, ok := b.Source.(driver.Conn); ok && s.snapshots && conn != s.Main && !b.inSnapshot {
		err = conn.Begin(ctx, driver.Snapshot)
		b.inSnapshot = err == nil
	}
	return b.Source, err
}

// InOneSnapshot makes the sources be read as of one moment from now on. undo goes back to how they were read before.
func (s *Set) InOneSnapshot() (undo func(context.Context)) {
	before := s.snapshots
	s.snapshots = true
	return func(ctx context.Context) {
		if s.snapshots = before; !before {
			s.EndSnapshots(ctx)
		}
	}
}

// EndSnapshots lets the sources' servers forget the moment that they were read at.
func (s *Set) EndSnapshots(ctx context.Context) {
	for _, b := range s.borrowed {
		if conn, ok := b.Source.(driver.Conn); ok && b.inSnapshot {
			if b.inSnapshot = false; conn.Rollback(ctx) != nil {
				s.discard(conn)
			}
		}
	}
}

func (s *Set) discard(conn driver.Source) {
	for key, b := range s.borrowed {
		if b.Source == conn {
			_ = conn.Close() // it is being given up for lost
			delete(s.borrowed, key)
		}
	}
}

func (s *Set) discardMain() {
	s.unlock(context.Background())
	s.discard(s.Main)
	s.Main = nil
}

// Works reports whether Main can still be used.
func (s *Set) Works() bool { return s.Main != nil && !s.Main.Broken() }

// Release frees the locks and gives the connections back.
func (s *Set) Release(ctx context.Context) {
	if !s.unlock(ctx) {
		s.discardMain() // closing it frees them
	}
	for _, b := range s.borrowed {
		s.pool.give(b.from, b.Source)
	}
}
