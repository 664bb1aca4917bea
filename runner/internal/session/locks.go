package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"km/km/plan"
)

// Lock names a lock in the work schema of a connection.
type Lock struct {
	Connection plan.Connection
	Name       string
}

// Connect makes sure that there is a Main connection. create allows a missing database file to be made.
func (s *Set) Connect(ctx context.Context, c plan.Connection, create bool) error {
	if s.Main != nil {
		return nil
	}
	b, err := s.borrow(ctx, c, mainRole, create)
	if err == nil {
		s.Main, err = AsConn(c, b.Source)
	}
	return err
}

// Lock takes a lock on Main, unless the set has it already. It fails with an error of kind Busy where another run has it.
func (s *Set) Lock(ctx context.Context, lock Lock) error {
	if slices.ContainsFunc(s.wanted, func(other Lock) bool { return other.Name == lock.Name }) {
		return nil
	}
	s.wanted = append(s.wanted, lock)
	return s.take(ctx, lock)
}

func (s *Set) take(ctx context.Context, lock Lock) error {
	held, err := s.Main.Lock(ctx, cmp.Or(lock.Connection.WorkSchema, s.Main.Info().Schema), lock.Name)
	if err == nil {
		s.held = append(s.held, held)
	}
	return err
}

// CheckLocks fails if one has been lost.
func (s *Set) CheckLocks(ctx context.Context) error {
	for _, lock := range s.held {
		if err := lock.Check(ctx); err != nil {
			return fmt.Errorf("the target's lock was lost, so another run may have begun: %w", err)
		}
		if oldest, ok := lock.(interface{ VouchesForLater() bool }); ok && oldest.VouchesForLater() {
			break
		}
	}
	return nil
}

// Regain connects anew and takes the locks again, and reports whether that worked.
func (s *Set) Regain(ctx context.Context) bool {
	if s.Main != nil {
		s.discardMain()
	}
	return !slices.ContainsFunc(s.wanted, func(lock Lock) bool {
		return s.Connect(ctx, lock.Connection, false) != nil || s.take(ctx, lock) != nil
	})
}

// Reconnect gives the set a new Main, which has none of the locks.
func (s *Set) Reconnect(ctx context.Context, c plan.Connection) error {
	if s.Main != nil {
		s.discardMain()
	}
	return s.Connect(ctx, c, false)
}

func (s *Set) unlock(ctx context.Context) (freed bool) {
	freed = true
	for _, lock := range s.held {
		freed = lock.Release(ctx) == nil && freed
	}
	s.held = nil
	return freed
}
