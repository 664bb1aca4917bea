package runner

import (
	"cmp"
	"context"
	"slices"

	"km/km/plan"
	"km/runner/driver"
)

// role is what a unit needs a connection for. Each role has its own, so that
// a long read, the transaction and the reserving of numbers do not meet.
type role string

const (
	homeRole   role = "home"
	sourceRole role = "source"
	workRole   role = "work" // reads work tables, which a snapshot would be too old to see
	sideRole   role = "side"
)

// borrowed is a connection that a unit holds until it ends.
type borrowed struct {
	driver.Conn
	from       plan.Connection
	inSnapshot bool
}

func (u *unit) borrow(ctx context.Context, c plan.Connection, role role, create bool) (driver.Conn, error) {
	key := dictionaryOf(c) + "\x00" + string(role)
	if c.Dialect.OneWriter() {
		key = database(c)
	}
	b, held := u.borrowed[key]
	if !held {
		conn, err := u.pool.take(ctx, c, create)
		if err != nil {
			return nil, err
		}
		b = borrowed{Conn: conn, from: c}
		u.borrowed[key] = b
	}
	return b.Conn, nil
}

// reader returns the connection on which to read a source. A group's mappings all read one snapshot.
func (u *unit) reader(ctx context.Context, c plan.Connection) (driver.Conn, error) {
	conn, err := u.borrow(ctx, c, sourceRole, false)
	if err != nil || len(u.jobs) == 1 || conn == u.home {
		return conn, err
	}
	for key, b := range u.borrowed {
		if b.Conn == conn && !b.inSnapshot {
			err = conn.Begin(ctx, driver.Snapshot)
			b.inSnapshot = err == nil
			u.borrowed[key] = b
		}
	}
	return conn, err
}

func (u *unit) endSnapshots(ctx context.Context) {
	for key, b := range u.borrowed {
		if b.inSnapshot {
			b.inSnapshot = false
			if u.borrowed[key] = b; b.Rollback(ctx) != nil {
				u.discard(b.Conn)
			}
		}
	}
}

func (u *unit) discard(conn driver.Conn) {
	for key, b := range u.borrowed {
		if b.Conn == conn {
			_ = conn.Close() // it is being given up for lost
			delete(u.borrowed, key)
		}
	}
}

func (u *unit) discardHome() {
	u.unlock(context.Background())
	u.discard(u.home)
	u.home = nil
}

// lock takes the lock of a mapping's target, unless the unit has it already.
func (u *unit) lock(ctx context.Context, j *job) error {
	var err error
	if u.home == nil {
		if u.home, err = u.borrow(ctx, j.plan.Home(), homeRole, j.plan.Target.Created); err != nil {
			return err
		}
	}
	name := j.lockName()
	if slices.ContainsFunc(u.jobs[:slices.Index(u.jobs, j)], func(earlier *job) bool { return earlier.lockName() == name }) {
		return nil
	}
	lock, err := u.home.Lock(ctx, cmp.Or(j.plan.Home().WorkSchema, u.home.Info().Schema), name)
	if driver.KindOf(err) == driver.Busy {
		return refusef("%s is busy: another run holds its lock", j.result.Target)
	}
	if err == nil {
		u.locks = append(u.locks, lock)
	}
	return err
}

// regainLocks reports whether the work tables may be dropped. After a lost
// connection they may be another run's, unless the locks can be taken again.
func (u *unit) regainLocks(ctx context.Context) bool {
	if u.home != nil && !u.home.Broken() && (u.committed || !slices.ContainsFunc(u.locks, func(l driver.Lock) bool { return l.Check(ctx) != nil })) {
		return true
	}
	if u.home != nil {
		u.discardHome()
	}
	return !slices.ContainsFunc(u.jobs, func(j *job) bool { return u.lock(ctx, j) != nil })
}

func (u *unit) unlock(ctx context.Context) (freed bool) {
	freed = true
	for _, lock := range u.locks {
		freed = lock.Release(ctx) == nil && freed
	}
	u.locks = nil
	return freed
}

func (u *unit) release(ctx context.Context) {
	if !u.unlock(ctx) {
		u.discardHome() // closing it frees them
	}
	for _, b := range u.borrowed {
		u.pool.give(b.from, b.Conn)
	}
}
