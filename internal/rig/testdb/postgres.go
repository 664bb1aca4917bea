package testdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"km/km/dialect"
	"km/runner/driver"
	"km/runner/postgres"
)

// postgresPool lends out the databases of one cluster. Emptying a database
// takes a fraction of the time that creating one does, so they are reused.
type postgresPool struct {
	cluster *Postgres

	mu      sync.Mutex
	created int
	idle    []string
}

var sharedPostgres = sync.OnceValues(func() (*postgresPool, error) {
	dir, err := os.MkdirTemp("", "km-postgres-")
	if err != nil {
		return nil, err
	}
	// The zone is far from UTC and off the hour, so that code that assumes UTC fails.
	cluster, err := StartPostgres(dir, "fsync=off", "full_page_writes=off", "autovacuum=off", "jit=off",
		"max_connections=300", "TimeZone=Asia/Kolkata")
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	onStop(func() {
		cluster.Stop()
		os.RemoveAll(dir)
	})
	return &postgresPool{cluster: cluster}, nil
})

// NewCluster starts a PostgreSQL server for one test alone.
func NewCluster(t testing.TB) *Postgres {
	t.Helper()
	dir, err := os.MkdirTemp("", "km-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	cluster, err := StartPostgres(dir, "fsync=off", "autovacuum=off", "jit=off")
	skipIfMissing(t, err)
	t.Cleanup(cluster.Stop)
	return cluster
}

func skipIfMissing(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNoPostgres) {
		Missing(t, "PostgreSQL's initdb and postgres programs (Debian: apt install postgresql)")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func newPostgres(t testing.TB) *Database {
	t.Helper()
	pool, err := sharedPostgres()
	skipIfMissing(t, err)
	name, err := pool.take()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pool.giveBack(name) })
	return &Database{Dialect: dialect.Postgres, URL: pool.cluster.URL(name), Open: postgres.Open}
}

func (p *postgresPool) take() (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		name := p.idle[last]
		p.idle = p.idle[:last]
		return name, nil
	}
	p.created++
	name := fmt.Sprint("test", p.created)
	return name, p.cluster.Exec("postgres", "create database "+name+" template template0")
}

const emptyDatabase = `do $$
declare
  name text;
begin
  perform pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid();
  for name in select nspname from pg_namespace where nspname !~ '^pg_' and nspname <> 'information_schema' loop
    execute format('drop schema %I cascade', name);
  end loop;
  for name in select pubname from pg_publication loop
    execute format('drop publication %I', name);
  end loop;
  create schema public;
  grant usage on schema public to public;
  execute format('alter database %I reset all', current_database());
end $$`

// giveBack keeps a database for another test, unless it cannot be emptied.
func (p *postgresPool) giveBack(name string) {
	if p.cluster.Exec(name, "set lock_timeout = '5s'", emptyDatabase) != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, name)
}

// Exec runs statements in one database of the cluster.
func (p *Postgres) Exec(database string, statements ...string) error {
	conn, err := postgres.Open(context.Background(), driver.Config{URL: p.URL(database), OnConnect: statements})
	if err != nil {
		return err
	}
	return conn.Close()
}

// IsPostgresBefore reports whether the database is on a PostgreSQL server of an older major version.
func (db *Database) IsPostgresBefore(t testing.TB, major int) bool {
	t.Helper()
	return db.Dialect == dialect.Postgres && db.Rows(t, "show server_version_num")[0] < fmt.Sprint(major*10000)
}
