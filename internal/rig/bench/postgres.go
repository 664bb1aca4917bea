package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/zeebo/xxh3"

	"km/internal/rig/distance"
	"km/internal/rig/testdb"
)

type postgresDatabase struct {
	server *testdb.Postgres
	name   string
	// through, if set, is how contenders reach the server.
	through *distance.Proxy
}

// maintenance is the database from which the server's others are made and dropped.
func (d postgresDatabase) maintenance() postgresDatabase {
	return postgresDatabase{server: d.server, name: "postgres"}
}

func (d postgresDatabase) url() string {
	if d.through == nil {
		return d.server.URL(d.name)
	}
	return strings.Replace(d.server.URL(d.name), addressOf(d.server), d.through.Address(), 1)
}

func addressOf(server *testdb.Postgres) string { return fmt.Sprint("127.0.0.1:", server.Port) }

// psql is the server's own, since the one on the path may be a slow wrapper.
func (d postgresDatabase) psql(arguments ...string) string {
	return shellLine(append([]string{filepath.Join(d.server.Bin, "psql"), "-Xq", "-v", "ON_ERROR_STOP=1", d.url()}, arguments...)...)
}

func (d postgresDatabase) connected(ctx context.Context, use func(*pgconn.PgConn) error) error {
	conn, err := pgconn.Connect(ctx, d.server.URL(d.name))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(conn)
}

func (d postgresDatabase) exec(ctx context.Context, statements ...string) error {
	return d.connected(ctx, func(conn *pgconn.PgConn) error {
		for _, sql := range append([]string{"set synchronous_commit = off"}, statements...) {
			if err := conn.Exec(ctx, sql).Close(); err != nil {
				return err
			}
		}
		return nil
	})
}

// number runs a query for one whole number.
func (d postgresDatabase) number(ctx context.Context, query string) (n int, err error) {
	err = d.connected(ctx, func(conn *pgconn.PgConn) error {
		results, err := conn.Exec(ctx, query).ReadAll()
		if err == nil {
			n, err = strconv.Atoi(string(results[0].Rows[0][0]))
		}
		return err
	})
	return n, err
}

func (d postgresDatabase) create(ctx context.Context, statements []string) error {
	if err := d.maintenance().exec(ctx, "create database "+d.name+d.sameOID()); err != nil {
		return err
	}
	return d.exec(ctx, append([]string{"create extension pg_prewarm"}, statements...)...)
}

func (d postgresDatabase) fill(ctx context.Context, tables []table, rows func(table) lines) error {
	return d.connected(ctx, func(conn *pgconn.PgConn) error {
		for _, t := range tables {
			if err := copyIn(ctx, conn, t.name, rows(t)); err != nil {
				return err
			}
		}
		return conn.Exec(ctx, "vacuum analyze").Close()
	})
}

func (d postgresDatabase) change(ctx context.Context, tables []table, gone, written func(table) lines) error {
	return d.connected(ctx, func(conn *pgconn.PgConn) error {
		return changeEach(tables, gone, written, func(temporary string, like table, rows lines, sql string) error {
			if err := conn.Exec(ctx, temporaryLike(temporary, like)).Close(); err != nil {
				return err
			}
			if err := copyIn(ctx, conn, temporary, rows); err != nil {
				return err
			}
			return conn.Exec(ctx, sql+"; drop table "+temporary).Close()
		})
	})
}

func copyIn(ctx context.Context, conn *pgconn.PgConn, table string, rows lines) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		buffered := bufio.NewWriterSize(writer, 1<<16)
		for line := range rows {
			if _, err := buffered.Write(append(line, '\n')); err != nil {
				break
			}
		}
		writer.CloseWithError(buffered.Flush())
	}()
	_, err := conn.CopyFrom(ctx, reader, "copy "+table+" from stdin")
	return err
}

func (d postgresDatabase) checksums(ctx context.Context, selections []selection) ([]checksum, error) {
	sums := make([]checksum, len(selections))
	return sums, d.connected(ctx, func(conn *pgconn.PgConn) error {
		for i, s := range selections {
			if _, err := conn.CopyTo(ctx, rowSummer{&sums[i]}, "copy ("+s.sql()+") to stdout"); err != nil {
				return err
			}
		}
		return nil
	})
}

// rowSummer relies on the protocol, by which each row of a COPY is a message, and so a Write, of its own.
type rowSummer struct{ *checksum }

func (s rowSummer) Write(row []byte) (int, error) {
	s.add(bytes.TrimSuffix(row, []byte("\n")))
	return len(row), nil
}

func (d postgresDatabase) saved() string { return d.name + "_start" }

// sameOID makes a restored database the very one that was saved, to km's marks too.
func (d postgresDatabase) sameOID() string {
	const billion = 1_000_000_000
	return fmt.Sprint(" oid ", billion+xxh3.HashString(d.name)%billion)
}

func cloning(from, to string) string {
	return "create database " + to + " template " + from + " strategy file_copy"
}

func dropping(name string) string { return "drop database if exists " + name + " with (force)" }

func (d postgresDatabase) save(ctx context.Context) error {
	return d.maintenance().exec(ctx, cloning(d.name, d.saved()))
}

func (d postgresDatabase) restore(ctx context.Context) error {
	return d.maintenance().exec(ctx, dropping(d.name), cloning(d.saved(), d.name)+d.sameOID())
}

func (d postgresDatabase) restoreLine() string {
	return d.maintenance().psql("-c", dropping(d.name), "-c", cloning(d.saved(), d.name)+d.sameOID())
}

func (d postgresDatabase) warm(ctx context.Context) error {
	return d.exec(ctx, "select pg_prewarm(oid) from pg_class where relkind in ('r', 'i', 't')", "checkpoint")
}

func (d postgresDatabase) drop(ctx context.Context) error {
	return d.maintenance().exec(ctx, dropping(d.name), dropping(d.saved()))
}
