package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"km/km/dialect"
	"km/km/plan"
	"km/runner/driver"
)

// ErrUnsetVariable is in the chain of the error for a ${VARIABLE} that the environment lacks.
var ErrUnsetVariable = errors.New("is not set")

var variablePattern = regexp.MustCompile(`\$\{(\w+)(:-[^}]*)?\}`)

// Expand fills in ${VAR} and ${VAR:-default} from the environment.
func Expand(text string) (string, error) {
	var err error
	expanded := variablePattern.ReplaceAllStringFunc(text, func(match string) string {
		name, otherwise, hasDefault := strings.Cut(match[2:len(match)-1], ":-")
		value := os.Getenv(name)
		if value == "" && !hasDefault {
			err = fmt.Errorf("the environment variable %s %w", name, ErrUnsetVariable)
		}
		if value == "" {
			return otherwise
		}
		return value
	})
	return expanded, err
}

// database is equal for two connections that surely reach one database.
func database(c plan.Connection) string {
	url, _ := Expand(c.URL) // an unset variable is reported when it is opened
	return c.Dialect.Identity(url, c.Dir)
}

// dictionaryOf is equal for two connections to which every name means the same.
func dictionaryOf(c plan.Connection) string {
	return strings.Join(append([]string{database(c)}, c.OnConnect...), "\x00")
}

// pool keeps idle connections, by what makes two of them interchangeable.
type pool struct {
	drivers Drivers
	mutex   sync.Mutex
	logins  map[string]*login
}

type login struct {
	mutex  sync.Mutex
	idle   []driver.Conn
	worked bool
	// err is the first attempt's failure. It is not tried again, since a wrong
	// password, tried for every mapping, would get the account locked.
	err error
}

func newPool(drivers Drivers) *pool { return &pool{drivers: drivers, logins: map[string]*login{}} }

func (p *pool) login(c plan.Connection) *login {
	key := dictionaryOf(c) + "\x00" + c.Password
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.logins[key] == nil {
		p.logins[key] = &login{}
	}
	return p.logins[key]
}

// take returns a connection for the caller alone. create allows a missing database file to be made.
func (p *pool) take(ctx context.Context, c plan.Connection, create bool) (driver.Conn, error) {
	l := p.login(c)
	l.mutex.Lock()
	if last := len(l.idle) - 1; last >= 0 {
		defer l.mutex.Unlock()
		conn := l.idle[last]
		l.idle = l.idle[:last]
		return conn, nil
	}
	if l.worked {
		l.mutex.Unlock()
		return p.open(ctx, c, create)
	}
	defer l.mutex.Unlock()
	if l.err != nil {
		return nil, l.err
	}
	conn, err := p.open(ctx, c, create)
	if l.worked = err == nil; !c.Dialect.OneWriter() && ctx.Err() == nil {
		l.err = err
	}
	return conn, err
}

func (p *pool) open(ctx context.Context, c plan.Connection, create bool) (driver.Conn, error) {
	url, urlErr := Expand(c.URL)
	password, passwordErr := Expand(c.Password)
	err := errors.Join(urlErr, passwordErr)
	var conn driver.Conn
	switch ofURL, _ := dialect.OfURL(url); {
	case err != nil:
	case ofURL != c.Dialect:
		err = fmt.Errorf("its dialect is %s, so its url has to start with %[1]s:", c.Dialect) //nolint:revive,staticcheck // the colon is the URL's
	case p.drivers[c.Dialect] == nil:
		err = fmt.Errorf("the runner was given no driver for %s", c.Dialect)
	default:
		conn, err = p.drivers[c.Dialect](ctx, driver.Config{URL: url, Password: password, Dir: c.Dir, OnConnect: c.OnConnect, Create: create})
	}
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", c.Name, err)
	}
	return conn, nil
}

// give takes back a connection that is outside any transaction, or broken.
func (p *pool) give(c plan.Connection, conn driver.Conn) {
	if conn.Broken() {
		_ = conn.Close() // nothing is left to save
		return
	}
	l := p.login(c)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.idle = append(l.idle, conn)
}

func (p *pool) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, l := range p.logins {
		for _, conn := range l.idle {
			_ = conn.Close() // all work is committed or rolled back by now
		}
		l.idle = nil
	}
}

// With lends a connection to use. create allows a missing database file to be made.
func (r *Runner) With(ctx context.Context, c plan.Connection, create bool, use func(driver.Conn) error) error {
	conn, err := r.pool.take(ctx, c, create)
	if err != nil {
		return err
	}
	defer r.pool.give(c, conn)
	return use(conn)
}
