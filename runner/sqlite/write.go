package sqlite

import (
	"context"
	"errors"

	"km/runner/driver"
)

func (c *conn) Write(ctx context.Context, load driver.Load, next func() (*driver.Batch, error)) (int64, error) {
	var l *loader
	var ownTransaction bool
	err := c.use(ctx, func() (err error) {
		if l, err = c.db.newLoader(load); err != nil || c.db.inTransaction() {
			return err
		}
		if err = c.db.run("begin immediate"); err == nil {
			ownTransaction, c.transaction = true, new(driver.Durable)
		}
		return err
	})
	if l != nil {
		defer c.tidy(l.close)
	}
	if err == nil {
		err = c.writeBatches(ctx, l, next)
	}
	if ownTransaction {
		err = c.conclude(ctx, err)
	}
	if err != nil {
		return 0, err
	}
	return l.changed, nil
}

func (c *conn) writeBatches(ctx context.Context, l *loader, next func() (*driver.Batch, error)) error {
	for {
		batch, err := next()
		if batch == nil || err != nil {
			return err
		}
		if err := c.use(ctx, func() error { return c.db.nameForeignKeys(l.write(batch), l.source.Table.Table) }); err != nil {
			return err
		}
	}
}

// conclude ends the transaction that a Write opened for itself.
func (c *conn) conclude(ctx context.Context, err error) error {
	if err == nil {
		if err = c.Commit(ctx); err == nil {
			return nil
		}
	}
	if failed := c.Rollback(ctx); failed != nil {
		return errors.Join(err, failed)
	}
	return err
}
