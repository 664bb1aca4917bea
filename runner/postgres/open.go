// Package postgres is the driver for PostgreSQL 12 and later.
//
// pgconn makes the connection. The driver then sends the protocol's messages
// itself, which lets COPY go by the extended protocol and lets small requests
// share a round trip. Locks and settings belong to the server process, so a
// pooler in between has to be in session mode.
package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"km/runner/driver"
)

const (
	connectTimeout = 15 * time.Second
	readBufferSize = 256 << 10
	oldestVersion  = 12
)

// settings make values print in a form that loses nothing and reads back anywhere.
const settings = `set client_encoding = 'UTF8'; set standard_conforming_strings = on; set DateStyle = 'ISO';
set IntervalStyle = 'postgres'; set extra_float_digits = 3; set bytea_output = 'hex'; set synchronous_commit = off;
select pg_catalog.current_schema()`

// cachedPages replaces the planner's stock guess at a random read, made for spinning disks, with which it
// scans a whole target to find a few thousand keys. Any other value is somebody's choice, and stays.
const cachedPages = `select pg_catalog.set_config('random_page_cost', '1.1', false)
where pg_catalog.current_setting('random_page_cost') = '4'`

// watchClient makes the server notice a killed client in the middle of a statement.
const watchClient = "set client_connection_check_interval = 250"

var errBadURL = errors.New("the URL is not of the form postgres://user:password@host:5432/database; " +
	"in a password, write @ as %40, / as %2F, ? as %3F and % as %25")

// Open connects to the server that config.URL names.
func Open(ctx context.Context, config driver.Config) (driver.Conn, error) {
	pgConfig, err := parseURL(config)
	if err != nil {
		return nil, err
	}
	c := &conn{status: idle, locks: map[int64]bool{}}
	pgConfig.DialFunc = c.gatheringDial(pgConfig.DialFunc)
	c.pg, err = pgconn.ConnectConfig(ctx, pgConfig)
	if ctx.Err() != nil && err != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, connectError(err)
	}
	if err := c.setUp(ctx, config.OnConnect); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func parseURL(config driver.Config) (*pgconn.Config, error) {
	scheme, rest, ok := strings.Cut(config.URL, "://")
	if !ok || mayMisplacePassword(rest) {
		return nil, errBadURL
	}
	parsed, err := pgconn.ParseConfig(strings.ToLower(scheme) + "://" + rest)
	if err != nil {
		return nil, urlError(err)
	}
	if config.Password != "" {
		parsed.Password = config.Password
	}
	if parsed.ConnectTimeout == 0 {
		parsed.ConnectTimeout = connectTimeout
	}
	if parsed.RuntimeParams["application_name"] == "" {
		parsed.RuntimeParams["application_name"] = "km"
	}
	parsed.RuntimeParams["client_encoding"] = "UTF8"
	parsed.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, readBufferSize), w)
	}
	return parsed, nil
}

// mayMisplacePassword reports an @ beyond the one that ends the login. Part of
// a password could then be taken for a host or a database, which errors name.
func mayMisplacePassword(afterScheme string) bool {
	last := strings.LastIndexByte(afterScheme, '@')
	if last < 0 {
		return false
	}
	login := afterScheme[:last]
	return strings.Contains(login, ":") && strings.ContainsAny(login, "@/?")
}

func (c *conn) setUp(ctx context.Context, onConnect []string) error {
	version := c.pg.ParameterStatus("server_version")
	major, err := strconv.Atoi(version[:len(version)-len(strings.TrimLeft(version, "0123456789"))])
	if err == nil && major < oldestVersion {
		return fmt.Errorf("the server is PostgreSQL %s, and km needs %d or later", version, oldestVersion)
	}
	for _, sql := range onConnect {
		if _, err := c.Exec(ctx, driver.Statement{SQL: sql}); err != nil {
			return fmt.Errorf("on_connect: %w", err)
		}
	}
	if major >= 14 {
		c.optional = watchClient // a server on Windows refuses it
	}
	results, err := c.ask(ctx, settings+";\n"+cachedPages)
	if err != nil {
		return err
	}
	c.info = driver.Info{Schema: results[0][0][0], StoredLength: storedLength(c.pg.ParameterStatus("server_encoding"))}
	return nil
}
