// Package sandbox runs plans as they are, but on scratch tables. A database that is a file is replaced by a temporary one.
// On a server, every table that a statement names becomes a scratch table in a work schema, on its way to the driver.
package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"km/internal/app/workflow"
	"km/internal/base/sqlscan"
	"km/km"
	"km/km/plan"
	"km/runner"
	"km/runner/driver"
)

// Sandbox is a set of empty databases, one in place of each real one.
type Sandbox struct {
	// Runner reaches only scratch tables. It takes the connections that Connection returns.
	Runner *runner.Runner

	trusts func(function string) bool
	dir    string

	mutex   sync.Mutex
	files   []string           // the real ones, by the number in their replacement's name
	servers map[string]*server // by expanded URL
}

// New returns a sandbox that has connected to nothing yet. trusted has patterns for the users' functions that statements may call.
func New(trusted ...string) (*Sandbox, error) {
	dir, err := os.MkdirTemp("", "km-sandbox-")
	s := &Sandbox{trusts: km.Matcher(trusted...), dir: dir, servers: map[string]*server{}}
	drivers := workflow.Drivers()
	for d, open := range drivers {
		drivers[d] = func(ctx context.Context, config driver.Config) (driver.Conn, error) {
			config.Create = d.IsFile()
			opened, err := open(ctx, config)
			if err != nil {
				return nil, err
			}
			s.mutex.Lock()
			defer s.mutex.Unlock()
			if d.IsFile() {
				return fileConn{opened, d}, nil
			}
			here := s.servers[config.URL]
			others := slices.DeleteFunc(slices.Collect(maps.Values(s.servers)), func(other *server) bool { return other == here })
			return &serverConn{opened, here, slices.Clip(others)}, nil
		}
	}
	s.Runner = runner.New(drivers)
	return s, err
}

// Connection returns what stands in for a connection. The first of a server's decides on the work schema.
func (s *Sandbox) Connection(c plan.Connection) (plan.Connection, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if c.Dialect.IsFile() {
		return s.inFile(c), nil
	}
	if c.KeepsTables {
		return c, fmt.Errorf("scratch tables need DDL, and connection %s has work_tables: kept; use a context in which it does not", c.Name)
	}
	c.OnConnect = slices.DeleteFunc(slices.Clone(c.OnConnect), func(sql string) bool { // it sets the session up, and may write nothing
		parsed, err := sqlscan.Parse(c.Dialect, sql)
		return err == nil && (parsed.Kind.IsDML() || parsed.Kind == sqlscan.DDL || parsed.Kind == sqlscan.Truncate)
	})
	url, err := runner.Expand(c.URL)
	if err != nil {
		return c, fmt.Errorf("connection %s: %w", c.Name, err)
	}
	if s.servers[url] == nil {
		s.servers[url] = &server{home: c, tag: c.Dialect.Fold("KMT" + rand.Text()[:7]), trusts: s.trusts}
	}
	return c, nil
}

func (s *Sandbox) inFile(c plan.Connection) plan.Connection {
	replacement := func(url string) string {
		path := c.Dialect.Identity(url, c.Dir)
		if !slices.Contains(s.files, path) {
			s.files = append(s.files, path)
		}
		return filepath.Join(s.dir, fmt.Sprint(slices.Index(s.files, path), ".db"))
	}
	onConnect := []string{"pragma journal_mode = memory"} // the file need not survive a crash
	for _, sql := range c.OnConnect {
		parsed, err := sqlscan.Parse(c.Dialect, sql)
		if err == nil && parsed.OpensFile() {
			i := slices.IndexFunc(parsed.Tokens, func(t sqlscan.Token) bool { return t.Kind == sqlscan.String })
			if i < 0 {
				continue
			}
			path := parsed.Tokens[i].Text
			parsed.Tokens[i].Text = c.Dialect.Literal(replacement("sqlite:" + path[1:len(path)-1]))
			sql = parsed.String()
		}
		onConnect = append(onConnect, sql)
	}
	c.URL, c.OnConnect = "sqlite:"+replacement(c.URL), onConnect
	return c
}

// Admit points plans at the sandbox. Scratch tables go into the work schemas of their targets, where they can.
func (s *Sandbox) Admit(plans ...*plan.Plan) (err error) {
	for _, p := range plans {
		if _, err := s.Connection(p.OwnConnection()); err != nil {
			return err
		}
	}
	for _, p := range plans {
		p.DropMarks() // they are about the real tables
		for name, c := range p.Connections {
			if p.Connections[name], err = s.Connection(c); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweepTime bounds the removal of the scratch tables, which goes on after a cancellation.
const sweepTime = 2 * time.Minute

// Close removes all that was made.
func (s *Sandbox) Close(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sweepTime)
	defer cancel()
	for _, server := range s.servers {
		if server.isUnused() {
			continue
		}
		failure := s.Runner.With(ctx, server.home, false, func(conn driver.Conn) error { return server.sweep(ctx, conn.(*serverConn).Conn) })
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("tables whose names start with %s may be left on %s: %w", server.tag, server.home.Name, failure))
		}
	}
	s.Runner.Close()
	return errors.Join(err, os.RemoveAll(s.dir))
}
